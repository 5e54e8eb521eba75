// Asking the server for frames: one request at a time, at the display's pace, and none while there is nothing to do.

import { change, newDraft, sameRows } from "./draft.js";
import { complain } from "./notice.js";
import { ask, isCurrent, Offline } from "./socket.js";
import { on, set, state } from "./state.js";

/** Edits a second. */
export const SPEEDS = [2, 5, 15, 30, 60, 150, 400, Infinity];
const FRAME_MILLISECONDS = 15;
const LATE_MILLISECONDS = 2000;
const MOST_EDITS = 4096;
// A slow frame is not made up for by a jump.
const LONGEST_FRAME_SECONDS = 0.05;

/** The draft that `state.frame` is of. */
let measured = null;
/** A draft that the server refused, with nothing to go back to. */
let refused = null;
let isConnected = false;
let isBusy = false;
let credit = 0;
let lastTick = 0;
let steps = 0;
let again = false;

export const isWorking = () => ["policy", "search"].includes(state.frame?.phase);
export const isRunning = () => !state.paused && !state.resting && !state.scene;
export const isStepping = () => steps > 0;
export const isMeasured = () => measured === state.draft;

export function setConnected(value) {
  isConnected = value;
  measured = refused = null;
  wake();
}

export function step() {
  steps = 1;
  again = state.frame?.phase === "stuck";
  change({}, "step");
  set({ paused: true });
}

export function resume() {
  again = state.frame?.phase === "stuck";
  // An undo then leads back to the level as it was before the generator took it on.
  if (again || isWorking()) change({});
  set({ paused: false, resting: false, scene: null });
}

function wake() {
  if (isBusy || !isConnected || !state.draft || state.draft === refused) return;
  if (isMeasured() && !(isWorking() && (isStepping() || isRunning()))) return;
  isBusy = true;
  // A frame that is overdue does not wait for the display, which would halve the rate. A hidden tab never gets one.
  const isOverdue = !document.hidden && performance.now() - lastTick >= FRAME_MILLISECONDS;
  (isOverdue ? queueMicrotask : requestAnimationFrame)(async () => {
    const late = setTimeout(() => set({ isLate: true }), LATE_MILLISECONDS);
    await tick(performance.now()).catch(recover);
    clearTimeout(late);
    if (state.isLate) set({ isLate: false });
    isBusy = false;
    wake();
  });
}

function editsDue(now) {
  const seconds = Math.min(LONGEST_FRAME_SECONDS, (now - lastTick) / 1000);
  const speed = Math.min(SPEEDS[state.speed], MOST_EDITS / LONGEST_FRAME_SECONDS);
  lastTick = now;
  // Whatever the speed, a change is answered at once.
  credit = Math.min(
    Math.max(credit + speed * seconds, isMeasured() ? -1 : 1),
    Math.max(1, speed * LONGEST_FRAME_SECONDS),
  );
  return steps || (isRunning() ? Math.max(0, Math.round(credit)) : 0);
}

async function tick(now) {
  const sent = state.draft;
  // A server that was restarted may have another version of the game.
  if (state.game?.key !== sent.generator || !isCurrent(state.game)) {
    return set({ game: await ask("open", { generator: sent.generator }), frame: null, cell: null });
  }
  const edits = editsDue(now);
  if (isMeasured() && !edits) return;
  const asked = ask("edit", { ...sent, edits, again });
  again = false;
  const frame = await asked;
  credit -= frame.edits;
  const { draft } = state;
  // The user painted, or undid, while this was being made.
  if (draft !== sent && (draft.rows !== sent.rows || draft.pins !== sent.pins || state.resting)) return;
  if (draft.generator !== sent.generator) return;
  if (edits && (frame.edits || !["policy", "search"].includes(frame.phase))) steps = 0;
  const edited = sameRows(frame.rows, sent.rows) ? draft : { ...draft, rows: frame.rows };
  measured = draft === sent ? edited : { ...sent, rows: frame.rows };
  set({ draft: edited, frame });
}

/** Goes back to the last level that the server took, or else to a new one. */
async function recover(error) {
  steps = 0;
  if (error instanceof Offline) return setConnected(false);
  complain(error);
  if (measured && !isMeasured()) {
    return set({ draft: measured, past: state.past.filter((draft) => draft !== measured) });
  }
  if (measured) return set({ paused: true });
  refused = state.draft;
  const game = await ask("open", { generator: state.listing.first }).catch(() => null);
  if (!game || JSON.stringify(newDraft(game)) === JSON.stringify(refused)) return;
  set({ game, frame: null });
  change(newDraft(game));
}

on("draft paused resting scene", wake);
