// Asking the server for frames: one request at a time, at the display's pace, and none while there is nothing to do.

import { change, ifImpossible, newDraft, recorded, request, sameRows, trimmed } from "./draft.js";
import { complain, tell } from "./notice.js";
import { openGame } from "./opening.js";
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
/** {before, draft, gesture} after Play or Step. It becomes a step of the history only once the generator edits. */
let start = null;
/** The game, rows and targets that were last found to fit each other. */
let fitting = [];

export const isWorking = () => ["policy", "search"].includes(state.frame?.phase);
export const isRunning = () =>
  !state.paused && !state.resting && !state.scene && !state.draft?.isHeld && !state.game?.fileError;
export const isStepping = () => steps > 0;
export const isMeasured = () => measured === state.draft && state.frame !== null;

export function setConnected(value) {
  isConnected = value;
  measured = refused = null;
  wake();
}

const isStuck = () => state.resting === "stuck";

export function step() {
  if (state.game.fileError) return;
  [steps, again, refused] = [1, isStuck(), null];
  start = { before: state.draft, draft: state.draft, gesture: "step" };
  set({ paused: true, resting: false });
}

export function resume() {
  [again, refused] = [isStuck(), null];
  const before = state.draft;
  start = { before, draft: before.isHeld ? { ...before, isHeld: false } : before, gesture: null };
  set({ draft: start.draft, paused: false, resting: false, scene: null });
}

function wake() {
  if (isBusy || !isConnected || !state.draft || state.draft === refused) return;
  if (isMeasured() && !((isWorking() || again) && (isStepping() || isRunning()))) return;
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
    return set({ game: await openGame(sent.generator), frame: null, cell: null });
  }
  if (![state.game, sent.rows, sent.targets].every((part, at) => part === fitting[at])) {
    const unmeasured = String(Object.keys(sent.targets).filter((name) => !state.game.metrics.includes(name)));
    if (unmeasured && unmeasured !== state.game.unmeasured) {
      return set({ game: { ...(await openGame(sent.generator)), unmeasured }, frame: null });
    }
    const draft = trimmed(sent, state.game);
    fitting = [state.game, draft.rows, draft.targets];
    if (draft !== sent) {
      tell("The game's file lacks some of this level's tiles or targets, which are left out until it has them again.");
      return set({ draft, resting: true });
    }
  }
  const edits = editsDue(now);
  if (isMeasured() && !edits) return;
  const asked = ask("edit", { ...request(sent), edits, again });
  again = false;
  const frame = await asked;
  credit -= frame.edits;
  const { draft } = state;
  // The user painted, or undid, while this was being made.
  const isOutdated = ["generator", "rows", "pins", "area", "style"].some((key) => draft[key] !== sent[key]);
  if (draft !== sent && (isOutdated || state.resting || draft.isHeld)) return;
  if (frame.phase === "impossible" && ifImpossible.has(sent.rows)) {
    tell("No level can meet all that is asked, so nothing was drawn afresh.");
    return set({ draft: { ...draft, ...ifImpossible.get(sent.rows) } });
  }
  if (edits && (frame.edits || !["policy", "search"].includes(frame.phase))) steps = 0;
  const edited = sameRows(frame.rows, sent.rows) ? draft : { ...draft, rows: frame.rows };
  measured = draft === sent ? edited : { ...sent, rows: frame.rows };
  fitting[1] = edited.rows;
  const changes = { draft: edited, frame, refusal: null };
  if (edited !== draft && start?.draft === draft) Object.assign(changes, recorded(start.before, edited, start.gesture));
  // Were this not kept, a reload would set the generator on the level again.
  if (frame.phase === "stuck" && draft === sent) changes.resting = "stuck";
  set(changes);
}

/** Goes back to the last level that the server took, or else to a new one. */
async function recover(error) {
  [steps, again] = [0, false];
  if (error instanceof Offline) return setConnected(false);
  complain(error);
  if (measured && measured !== state.draft) {
    return set({ draft: measured, past: state.past.filter((draft) => draft !== measured) });
  }
  if (isMeasured()) return set({ paused: true, refusal: error.message });
  refused = state.draft;
  set({ resting: true, refusal: error.message });
  if (measured) return;
  const game = await openGame(state.listing.first).catch(() => null);
  if (!game || JSON.stringify(newDraft(game)) === JSON.stringify(refused)) return;
  set({ game, frame: null });
  change(newDraft(game));
}

on("game", () => (refused = null));
on("draft game paused resting scene", wake);
