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
  const menu = (label) => html("select", { "aria-label": label, change: choose });
  const [which, score] = [menu("Evaluation"), menu("Score")];
  const [holder, fullName] = [html("div"), html("p", { class: "note" })];
  function offer(select, names, chosen) {
    select.replaceChildren(...names.map((name) => html("option", { value: name }, name)));
    if (names.includes(chosen)) select.value = chosen;
  }
  function choose({ target }) {
    const scoreName = target === score ? score.value : state.heatmaps[state.game.key]?.[1];
    set({ heatmaps: { ...state.heatmaps, [state.game.key]: [which.value, scoreName] } });
    draw();
  }
  function draw() {
    const [name, scoreName] = state.heatmaps[state.game.key] ?? [];
    const names = heatmaps.map((one) => one.name);
    offer(which, names, name);
    // Each evaluation has its own scores, and the one to judge it by comes first.
    offer(score, Object.keys(heatmaps[which.selectedIndex].cells[0].scores), scoreName);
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
