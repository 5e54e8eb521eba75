// What the page holds, and who is told when it changes.

/** These are the tab's desk, which is saved along with its history. */
const kept = {
  /**
   * {generator, rows, pins, targets, seed, style, area, isHeld, card}. It is replaced and never altered, so the history
   * can share it. The generator edits only within `area`, and leaves a held level alone until the designer starts it.
   */
  draft: null,
  /** By generator: {draft, game}, for the level that it was left with. */
  left: {},
  /** By the user, until they press play. */
  paused: false,
  /** Until the next change. True after an undo, which the generator would redo, and "stuck" once it has given up. */
  resting: false,
  speed: 4,
  showPath: true,
  /** By game: the brush in hand, and the last style that the designer made. */
  brushes: {},
  ownStyles: {},
  pinsPaint: true,
  /** By game: the names of the metrics that the designer added. */
  measures: {},
  format: "txt",
  /** Whether a shelf that was opened from files is downloaded as those, whatever the format. */
  isAsOpened: true,
  shown: { shelf: null, page: 0 },
  batches: 0,
  tab: "gallery",
  /** By generator: the evaluation and the score that its heatmap shows. */
  heatmaps: {},
};

export const DESK_KEYS = Object.keys(kept);

export const state = {
  ...kept,
  past: [],
  future: [],
  /** See shelves.js. */
  shelves: [],
  /** The server's answers: the list of generators, the open one, and the level as last measured. */
  listing: null,
  game: null,
  frame: null,
  isOffline: false,
  /** The server is taking long over a frame. */
  isLate: false,
  /** Why the server gave no frame for the level in hand. */
  refusal: null,
  /** The level being played or watched. */
  scene: null,
  /** The cell under the pointer or the keyboard's cursor. */
  cell: null,
  /** Cards of the shown shelf. */
  selection: new Set(),
};

/** For a draft that was trimmed to fit an edited game: the draft as it was, which is the one to keep. */
export const untrimmed = new WeakMap();
export const whole = (draft) => untrimmed.get(draft) ?? draft;

const listeners = [];

/** Calls `listener` after any of these keys of the state is set. */
export function on(keys, listener) {
  listeners.push([keys.split(" "), listener]);
}

export function set(changes) {
  Object.assign(state, changes);
  for (const [keys, listener] of listeners) if (keys.some((key) => key in changes)) listener();
}
