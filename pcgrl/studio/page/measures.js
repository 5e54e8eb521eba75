// Adding to a game the metrics that its file does not list, such as the measures of difficulty.

import { $, html } from "./dom.js";
import { change } from "./draft.js";
import { complain } from "./notice.js";
import { openGame } from "./opening.js";
import { ask } from "./socket.js";
import { set, state } from "./state.js";

const dialog = $("measures");

async function choose() {
  const { game, key } = state.game;
  const { measures } = await ask("measures", { generator: key });
  function row({ name, words }) {
    const box = html("input", { type: "checkbox", value: name, "aria-label": name });
    box.checked = state.game.added.includes(name);
    return html("label", {}, box, html("b", {}, name), html("span", {}, words));
  }
  const group = (title, rows) => (rows.length ? [html("h2", {}, title), ...rows.map(row)] : []);
  dialog.querySelector(".list").replaceChildren(
    ...group("Difficulty and play", measures.filter(({ isOfPlay }) => isOfPlay)),
    ...group("Shape", measures.filter(({ isOfPlay }) => !isOfPlay)),
  );
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((done) => (dialog.onclose = done));
  if (dialog.returnValue !== "measure") return;
  const names = [...dialog.querySelectorAll(":checked")].map(({ value }) => value);
  const opened = await openGame(key, names);
  const targets = Object.entries(state.draft.targets).filter(([name]) => opened.metrics.includes(name));
  change({ targets: Object.fromEntries(targets) });
  set({ game: opened, frame: null, measures: { ...state.measures, [game]: opened.added } });
  const lacking = names.filter((name) => !opened.added.includes(name));
  if (lacking.length) throw new Error(`${game} has no room for more metrics, so not for ${lacking.join(" or ")}.`);
}

$("add-measure").addEventListener("click", () => choose().catch(complain));
