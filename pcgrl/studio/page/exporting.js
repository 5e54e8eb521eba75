// Exporting the generator in hand, to run inside a game.

import { $, setText, update } from "./dom.js";
import { saveFile } from "./downloading.js";
import { request, sizeOf } from "./draft.js";
import { complain } from "./notice.js";
import { withProgress } from "./progress.js";
import { ask } from "./socket.js";
import { state } from "./state.js";
import { spell } from "./targets.js";

const dialog = $("exporting");

function describe() {
  const { rows, style, targets } = state.draft;
  const own = Object.entries(targets).map(([name, target]) => `${name} ${spell(target)}`);
  setText(
    $("exporting-note"),
    `It makes ${sizeOf(rows).join("x")} levels of ${state.game.game}${style ? `, in the style "${style.name}"` : ""}. ` +
      `The targets here${own.length ? `, such as ${own.join(" and ")},` : ""} hold unless your game gives others. ` +
      "Pins are left out: your game can give its own with each request.",
  );
  dialog.returnValue = "";
  dialog.showModal();
}

async function save(format) {
  update($("export"), { disabled: true });
  const values = { ...request(state.draft), format };
  saveFile(await withProgress("Compiling the generator. The first time takes minutes", null, () => ask("export", values)));
}

$("export").addEventListener("click", () => state.frame && describe());
dialog.addEventListener("close", () => {
  if (!dialog.returnValue) return;
  save(dialog.returnValue)
    .catch(complain)
    .finally(() => update($("export"), { disabled: false }));
});
