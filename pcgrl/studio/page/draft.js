// Changing the level, its pins and its targets, with undo and redo.

import { largeTiles } from "./large.js";
import { set, state, untrimmed, whole } from "./state.js";

export const FREE = "0";
export const PINNED = "1";
const MOST_STEPS = 200;
let lastGesture = null;

export const sizeOf = (rows) => [rows[0].length, rows.length];

export const sameRows = (a, b) => a === b || (a.length === b.length && a.every((row, y) => row === b[y]));

export const hasBlanks = (rows, game) => rows.some((row) => row.includes(game.blank));

const gridOf = (width, height, charAt) =>
  Array.from({ length: height }, (_, y) => Array.from({ length: width }, (_, x) => charAt(x, y)).join(""));

export const mapCells = (rows, change) => gridOf(...sizeOf(rows), (x, y) => change(rows[y][x], x, y));

export const withCell = (rows, [x, y], char) => rows.with(y, rows[y].slice(0, x) + char + rows[y].slice(x + 1));

export function newDraft(game, [width, height] = [game.width, game.height]) {
  const [rows, pins] = [game.blank, FREE].map((char) => gridOf(width, height, () => char));
  return { generator: game.key, rows, pins, targets: {}, seed: 0, style: null, area: null, isHeld: false, card: null };
}

/** A level from a file or the gallery. A sketch's drawn cells are pinned, and any other level is held as it is. */
export function takenUp(rows, game) {
  const isSketch = hasBlanks(rows, game);
  const pins = mapCells(rows, (char) => (isSketch && char !== game.blank ? PINNED : FREE));
  return { rows, pins, area: null, isHeld: !isSketch };
}

let lastKept = {};

/** The cells that the generator must keep: the pinned ones, all outside the chosen area, and their large tiles. */
export function keptCells(draft) {
  let kept = pinnedOrOutside(draft);
  for (const cells of largeTiles(state.game, draft.rows)) {
    const free = cells.filter(([x, y]) => kept[y][x] !== PINNED);
    if (free.length < cells.length) for (const cell of free) kept = withCell(kept, cell, PINNED);
  }
  return kept;
}

function pinnedOrOutside({ pins, area }) {
  if (!area) return pins;
  if (lastKept.pins !== pins || lastKept.area !== area) {
    const [left, top, right, bottom] = area;
    const cells = mapCells(pins, (pin, x, y) => (x < left || x > right || y < top || y > bottom ? PINNED : pin));
    lastKept = { pins, area, cells };
  }
  return lastKept.cells;
}

/** As the server takes it. */
export function request(draft) {
  const { generator, rows, targets, seed, style, area } = draft;
  return { generator, rows, pins: keptCells(draft), area, targets, seed, style };
}

/** A step of the history, which leads from `before` to `draft`. With the same `gesture`, steps are undone together. */
export function recorded(before, draft, gesture = null) {
  const isNew = before && (gesture === null || gesture !== lastGesture);
  lastGesture = gesture;
  return { draft, past: isNew ? [...state.past, whole(before)].slice(-MOST_STEPS) : state.past, future: [] };
}

export function change(changes, gesture = null) {
  const { draft } = state;
  const isSame = ([key, value]) => value === draft[key] || JSON.stringify(value) === JSON.stringify(draft[key]);
  if (draft && Object.entries(changes).every(isSame)) return;
  set({ ...recorded(draft, { ...draft, ...changes }, gesture), resting: false, scene: null });
}

export const gesture = () => lastGesture;

export function endGesture() {
  lastGesture = null;
}

export const setTargets = (targets, gesture) => change({ targets: { ...state.draft.targets, ...targets } }, gesture);

function travel(from, to) {
  if (!state[from].length) return;
  endGesture();
  const lists = { [from]: state[from].slice(0, -1), [to]: [...state[to], whole(state.draft)] };
  set({ draft: state[from].at(-1), ...lists, resting: true, scene: null });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

/** By rows with blanks: what the draft goes back to if no level can meet its targets, since the blanks would stay noise. */
export const ifImpossible = new WeakMap();

function withFreeCells(char) {
  const kept = keptCells(state.draft);
  return mapCells(state.draft.rows, (old, x, y) => (kept[y][x] === PINNED ? old : char));
}

/** The changes that have every free cell drawn afresh. Unless that is within an area, it is no longer a card's level. */
export function afresh() {
  const { rows, pins, area, isHeld, card = null } = state.draft;
  const blank = withFreeCells(state.game.blank);
  ifImpossible.set(blank, ifImpossible.get(rows) ?? { rows, pins, area, isHeld, card });
  return { rows: blank, isHeld: false, card: area ? card : null };
}

export const reseed = (seed) => change({ seed, ...afresh() });

export const erase = () => change({ rows: withFreeCells(state.game.floor), isHeld: true });

/**
 * The top left corner stays where it is, except that a level seen from the side gains or loses sky. A held level grows
 * by floor, since the generator will not finish it.
 */
export function resize(width, height) {
  const { floor, blank, hasJumps } = state.game;
  let { rows, pins, isHeld } = state.draft;
  if (String([width, height]) === String(sizeOf(rows))) return;
  const sky = hasJumps ? height - rows.length : 0;
  const isCut = ([x, y]) => x >= width || y + sky >= height || y + sky < 0;
  const cut = largeTiles(state.game, rows).filter((cells) => cells.some(isCut));
  for (const cell of cut.flat()) [rows, pins] = [withCell(rows, cell, floor), withCell(pins, cell, FREE)];
  const grown = (char) => gridOf(width, height, (x, y) => rows[y - sky]?.[x] ?? (y < sky ? floor : char));
  const resized = grown(isHeld ? floor : blank);
  if (hasBlanks(resized, state.game)) ifImpossible.set(resized, { rows: grown(floor) });
  change({ rows: resized, pins: gridOf(width, height, (x, y) => pins[y - sky]?.[x] ?? FREE), area: null });
}

/** Without the tiles and targets that the game's file no longer has. It is the same draft if there are none. */
export function trimmed(draft, game) {
  const known = new Set([game.blank, ...game.tiles.map(({ char }) => char)]);
  const fits = (rows) => rows.every((row) => [...row].every((char) => known.has(char)));
  const trim = (rows) => mapCells(rows, (char) => (known.has(char) ? char : game.floor));
  const targets = Object.entries(draft.targets).filter(([name]) => game.metrics.includes(name));
  const examples = draft.style?.examples ?? [];
  if ([draft.rows, ...examples].every(fits) && targets.length === Object.keys(draft.targets).length) return draft;
  const style = examples.length ? { ...draft.style, examples: examples.map(trim) } : draft.style;
  const fitting = { ...draft, rows: trim(draft.rows), targets: Object.fromEntries(targets), style };
  untrimmed.set(fitting, draft);
  return fitting;
}
