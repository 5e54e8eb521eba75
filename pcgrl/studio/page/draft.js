// Changing the level, its pins and its targets, with undo and redo.

import { set, state } from "./state.js";

export const FREE = "0";
export const PINNED = "1";
const MOST_STEPS = 200;
let lastGesture = null;

export const sizeOf = (rows) => [rows[0].length, rows.length];

export const sameRows = (a, b) => a === b || (a.length === b.length && a.every((row, y) => row === b[y]));

export const hasBlanks = (rows, game) => rows.some((row) => row.includes(game.blank));

export const gridOf = (width, height, charAt) =>
  Array.from({ length: height }, (_, y) => Array.from({ length: width }, (_, x) => charAt(x, y)).join(""));

export const mapCells = (rows, change) => gridOf(...sizeOf(rows), (x, y) => change(rows[y][x], x, y));

export const withCell = (rows, [x, y], char) => rows.with(y, rows[y].slice(0, x) + char + rows[y].slice(x + 1));

export function newDraft(game) {
  const filled = (char) => gridOf(game.width, game.height, () => char);
  return { generator: game.key, rows: filled(game.blank), pins: filled(FREE), targets: {}, seed: 0 };
}

/** Changes with the same `gesture`, such as the cells of one stroke, are undone together. */
export function change(changes, gesture = null) {
  const { draft, past } = state;
  const isNew = draft && (gesture === null || gesture !== lastGesture);
  lastGesture = gesture;
  set({
    draft: { ...draft, ...changes },
    past: isNew ? [...past, draft].slice(-MOST_STEPS) : past,
    future: [],
    resting: false,
    scene: null,
  });
}

export function endGesture() {
  lastGesture = null;
}

export const setTargets = (targets, gesture) => change({ targets: { ...state.draft.targets, ...targets } }, gesture);

function travel(from, to) {
  if (!state[from].length) return;
  endGesture();
  const lists = { [from]: state[from].slice(0, -1), [to]: [...state[to], state.draft] };
  set({ draft: state[from].at(-1), ...lists, resting: true, scene: null });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

export function reseed(seed) {
  const { rows, pins } = state.draft;
  change({ seed, rows: mapCells(rows, (char, x, y) => (pins[y][x] === PINNED ? char : state.game.blank)) });
}

/** The top left corner stays where it is. */
export function resize(width, height) {
  const { rows, pins } = state.draft;
  change({
    rows: gridOf(width, height, (x, y) => rows[y]?.[x] ?? state.game.blank),
    pins: gridOf(width, height, (x, y) => pins[y]?.[x] ?? FREE),
  });
}
