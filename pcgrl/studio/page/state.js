// What the page holds, who is told when it changes, and the part that outlives a reload.

const STORAGE_KEY = "pcgrl-studio-1";
const SAVE_MILLISECONDS = 400;
const SAVED_STEPS = 30;

const kept = {
  /** {generator, rows, pins, targets, seed}. It is replaced and never altered, so the history can share it. */
  draft: null,
  past: [],
  future: [],
  /** By the user, until they press play. */
  paused: false,
  /** After an undo, until the next change. Otherwise the generator would redo what was undone. */
  resting: false,
  speed: 4,
  showPath: true,
  format: "txt",
  gallery: { game: null, cards: [], batches: 0 },
};

function restored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

export const state = {
  ...kept,
  ...restored(),
  /** The server's answers: the list of generators, the open one, and the level as last measured. */
  listing: null,
  game: null,
  frame: null,
  isOffline: false,
  /** The server is taking long over a frame. */
  isLate: false,
  /** The level being played or watched. */
  scene: null,
  /** The cell under the pointer or the keyboard's cursor. */
  cell: null,
};

const listeners = [];
let saving = null;

/** Calls `listener` after any of these keys of the state is set. */
export function on(keys, listener) {
  listeners.push([keys.split(" "), listener]);
}

export function set(changes) {
  Object.assign(state, changes);
  for (const [keys, listener] of listeners) if (keys.some((key) => key in changes)) listener();
  if (Object.keys(changes).some((key) => key in kept)) saving ??= setTimeout(save, SAVE_MILLISECONDS);
}

function save() {
  clearTimeout(saving);
  saving = null;
  const all = Object.fromEntries(Object.keys(kept).map((key) => [key, state[key]]));
  const recent = { past: state.past.slice(-SAVED_STEPS), future: state.future.slice(-SAVED_STEPS) };
  // If the browser's quota is short, the level matters most.
  for (const less of [recent, { past: [], future: [], gallery: kept.gallery }]) {
    try {
      return sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ ...all, ...less }));
    } catch {
      continue;
    }
  }
}

addEventListener("pagehide", save);
