// Choosing a game or a run.

import { compact } from "./curve.js";
import { $, html, setText } from "./dom.js";
import { change, newDraft } from "./draft.js";
import { complain, dismiss } from "./notice.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";
import { showTab } from "./training.js";

const picker = $("generator");
let listed = "";

const tilesOf = (game) => JSON.stringify([game.game, game.tiles.map(({ char }) => char), game.metrics]);

/** Another generator of the same game, at the same size, takes over the level. Any other has its own last level. */
export async function choose(key) {
  const game = await ask("open", { generator: key });
  const old = state.game;
  const isAlike = old && tilesOf(old) === tilesOf(game) && old.width === game.width && old.height === game.height;
  set({ game, frame: null, cell: null });
  const left = !isAlike && state.past.findLast(({ generator }) => generator === key);
  change(isAlike ? { generator: key } : left || newDraft(game));
  // It may have been off target, or paused half done.
  if (left) set({ resting: true });
  else if (!isAlike) set({ paused: false });
  if (game.isRun) showTab("training");
}

export async function refreshList() {
  set({ listing: await ask("list") });
}

function show() {
  const { listing, game } = state;
  if (listed !== JSON.stringify(listing.generators)) {
    listed = JSON.stringify(listing.generators);
    const groups = [
      ["Shipped generators", ({ isRun, isTrained }) => !isRun && isTrained],
      ["Runs", ({ isRun }) => isRun],
      ["Games made by search", ({ isTrained }) => !isTrained],
    ].map(([label, belongs]) =>
      html(
        "optgroup",
        { label },
        ...listing.generators.filter(belongs).map(({ key, label }) => html("option", { value: key }, label)),
      ),
    );
    picker.replaceChildren(...groups.filter((group) => group.children.length));
  }
  if (!game) return;
  picker.value = game.key;
  picker.title = picker.selectedOptions[0]?.label ?? "";
  const policy = `${game.game}, ${game.representation}, ${game.checkpoint} checkpoint at ${compact(game.frames)} frames.`;
  setText($("about"), ($("about").title = game.isRun ? policy : game.description));
  document.title = `${game.game} · pcgrl studio`;
}

picker.addEventListener("change", () => {
  dismiss();
  choose(picker.value).catch(complain).finally(show);
});
// Runs may have been trained since. If the server is gone, the page has said so.
for (const target of [picker, window]) target.addEventListener("focus", () => refreshList().catch(() => {}));
on("listing game", show);
