// The side panel's tabs, and the one that shows how a run learned and how it scores.

import { curve } from "./curve.js";
import { $, html, setText } from "./dom.js";
import { heatmap } from "./heatmap.js";
import { complain } from "./notice.js";
import { ask } from "./socket.js";
import { on, state } from "./state.js";

const TABS = ["gallery", "training"];

const note = (text, command) => html("p", { class: "note" }, text, html("code", {}, command));

function markCurrent() {
  for (const button of $("heatmap").querySelectorAll(".heat button")) {
    const isAsked = ([name, target]) => String(state.draft.targets[name]) === String(target);
    button.ariaCurrent = Object.entries(button.asked).every(isAsked);
  }
}

function showHeatmaps(heatmaps) {
  const select = (label, names) =>
    html(
      "select",
      { "aria-label": label, change: draw },
      ...names.map((name) => html("option", { value: name }, name)),
    );
  const which = select(
    "Evaluation",
    heatmaps.map(({ name }) => name),
  );
  const score = select("Score", Object.keys(heatmaps[0].cells[0].scores));
  const holder = html("div");
  function draw() {
    holder.replaceChildren(...heatmap(heatmaps[which.selectedIndex], score.value));
    markCurrent();
  }
  which.hidden = heatmaps.length === 1;
  $("heatmap").replaceChildren(html("div", { class: "row" }, score, which), holder);
  draw();
}

/** Read afresh each time, since the run may be training. */
async function refresh() {
  const { game } = state;
  if ($("training").hidden || !game) return;
  const found = await ask("charts", { generator: game.key });
  if (game !== state.game) return;
  const noCurve = game.isRun ? "This run has logged nothing yet." : "Only a run has one. Train one, and pick it above.";
  $("curve").replaceChildren(
    ...(found.curve?.frames.length ? curve(found.curve) : [note(noCurve, found.trainCommand)]),
  );
  setText($("curve-source"), found.curve?.file ?? "");
  if (found.heatmaps.length) showHeatmaps(found.heatmaps);
  else $("heatmap").replaceChildren(note("There is no heatmap yet. This makes one:", found.evaluateCommand));
  setText($("chart-problems"), found.problems.join(" "));
}

export function showTab(chosen) {
  for (const name of TABS) {
    $(name).hidden = name !== chosen;
    $(`${name}-tab`).ariaSelected = name === chosen;
  }
  refresh().catch(complain);
}

for (const name of TABS) $(`${name}-tab`).addEventListener("click", () => showTab(name));
showTab(TABS[0]);
on("game", () => showTab(state.game.isRun ? "training" : "gallery"));
on("past", markCurrent);
