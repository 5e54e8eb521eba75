// The side panel's tabs, and the one that shows how a run learned and how it scores.

import { curve } from "./curve.js";
import { $, html, setText } from "./dom.js";
import { heatmap } from "./heatmap.js";
import { complain } from "./notice.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";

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
      { "aria-label": label, change: choose },
      ...names.map((name) => html("option", { value: name }, name)),
    );
  const which = select(
    "Evaluation",
    heatmaps.map(({ name }) => name),
  );
  const score = select("Score", Object.keys(heatmaps[0].cells[0].scores));
  const [holder, fullName] = [html("div"), html("p", { class: "note" })];
  const chosen = state.heatmaps[state.game.key] ?? [];
  [which, score].forEach((select, at) => {
    if ([...select.options].some(({ value }) => value === chosen[at])) select.value = chosen[at];
  });
  function choose() {
    set({ heatmaps: { ...state.heatmaps, [state.game.key]: [which.value, score.value] } });
    draw();
  }
  function draw() {
    setText(fullName, which.value);
    holder.replaceChildren(...heatmap(heatmaps[which.selectedIndex], score.value));
    markCurrent();
  }
  which.hidden = heatmaps.length === 1;
  $("heatmap").replaceChildren(which, fullName, score, holder);
  draw();
}

/** Read afresh each time, since the run may be training. */
async function refresh() {
  const { game } = state;
  if ($("training").hidden || !game) return;
  const found = await ask("charts", { generator: game.key });
  if (game !== state.game) return;
  setText($("run-name"), state.listing.generators.find(({ key }) => key === game.key)?.label ?? "");
  const noCurve = game.isRun ? "This run has logged nothing yet." : "Only a run has one. Train one, and pick it above.";
  $("curve").replaceChildren(
    ...(found.curve?.frames.length ? curve(found.curve) : [note(noCurve, found.trainCommand)]),
  );
  setText($("curve-source"), found.curve?.file ?? "");
  if (found.heatmaps.length) showHeatmaps(found.heatmaps);
  else $("heatmap").replaceChildren(note("There is no heatmap yet. This makes one:", found.evaluateCommand));
  setText($("chart-problems"), found.problems.join(" "));
}

export const showTab = (tab) => set({ tab });

function show() {
  for (const name of TABS) {
    $(name).hidden = name !== state.tab;
    $(`${name}-tab`).ariaSelected = name === state.tab;
  }
  refresh().catch(complain);
}

for (const name of TABS) $(`${name}-tab`).addEventListener("click", () => showTab(name));
show();
on("tab game", show);
on("past", markCurrent);
