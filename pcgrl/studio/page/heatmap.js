// An evaluation's heatmap. The last control runs across, and the one before it, if any, upward.

import { ARROWS, clamp, html } from "./dom.js";
import { setTargets } from "./draft.js";

const MOST_LABELS = 10;
const GRID_PIXELS = 190;

const axis = (cells, index) => [...new Set(cells.map(({ targets }) => targets.at(index)))].sort((a, b) => a - b);

function label(values, index, kind) {
  const isShown = index % Math.ceil(values.length / MOST_LABELS) === 0;
  return html("span", { class: kind }, isShown ? `${values[index] ?? ""}` : "");
}

/** A score in about three characters. `top` is given for a count, and not for a share. */
function brief(score, top) {
  if (top) return score < 999.5 ? score.toFixed(0) : `${(score / 1000).toFixed(0)}k`;
  return score
    .toFixed(2)
    .replace(/^0/, "")
    .replace(/^1\.00/, "1");
}

function cellButton({ targets, scores }, controls, title, top, hasRoom) {
  const score = scores[title] ?? null;
  const heat = clamp(score / (top ?? 1), 0, 1);
  const asked = Object.fromEntries(controls.map((name, index) => [name, [targets[index], targets[index]]]));
  const value = score?.toFixed(top ? 1 : 2) ?? "no score";
  const words = `${controls.map((name, index) => `${name} ${targets[index]}`).join(", ")}: ${value}`;
  const shown = hasRoom && score !== null ? brief(score, top) : "";
  const button = html(
    "button",
    { title: words, "aria-label": words, tabindex: -1, click: () => setTargets(asked) },
    shown,
  );
  button.style.background = score === null ? "none" : `color-mix(in oklab, var(--hot) ${100 * heat}%, var(--cold))`;
  button.style.color = heat > 0.5 ? "#08202e" : "#f1ede3";
  button.asked = asked;
  return button;
}

export function heatmap({ controls, cells, tops }, title) {
  const across = axis(cells, -1);
  const upward = controls.length === 2 ? axis(cells, 0).reverse() : [undefined];
  const grid = html("div", { class: "heat", role: "group", "aria-label": `${title}, by target` });
  grid.style.setProperty("--columns", across.length);
  grid.style.setProperty("--height", `${clamp(GRID_PIXELS / upward.length, 7, 30)}px`);
  const buttons = upward.map((up, row) => {
    const line = across.map((value) => {
      const cell = cells.find(({ targets }) => targets.at(-1) === value && (up === undefined || targets[0] === up));
      return cell
        ? cellButton(cell, controls, title, tops[title], across.length <= MOST_LABELS && upward.length <= 12)
        : html("span");
    });
    grid.append(label(upward, row, "up"), ...line);
    return line;
  });
  grid.append(html("span"), ...across.map((_, column) => label(across, column, "across")));

  // One stop for the Tab key, and arrows inside.
  buttons[0][0].tabIndex = 0;
  grid.addEventListener("keydown", (event) => {
    const row = buttons.findIndex((line) => line.includes(event.target));
    const [dx, dy] = ARROWS[event.key] ?? [];
    if (dx === undefined) return;
    event.preventDefault();
    const next = buttons[row + dy]?.[buttons[row].indexOf(event.target) + dx];
    if (!next) return;
    for (const button of buttons.flat()) button.tabIndex = button === next ? 0 : -1;
    next.focus();
  });
  const axes = controls.length === 2 ? `${controls[1]} across, ${controls[0]} up` : `${controls[0]} across`;
  return [
    grid,
    html("div", { class: "ramp" }, "0", html("i"), `${tops[title] ?? 1}`),
    html("p", { class: "note" }, `${axes}. Click a cell to set its targets.`),
  ];
}
