// In words: what the generator is doing, and whether the level can be won.

import { $, counted, sentence, setIcon, setText, update } from "./dom.js";
import { isRunning, isWorking } from "./pump.js";
import { on, state } from "./state.js";

const OFFLINE = ["bad", "Offline", "Waiting for the server."];
const LATE = ["idle", "Waiting", "The server is busy. On first use, it compiles a solver."];

const STUCK = [
  "bad",
  "Off target",
  "No attempt met every target, and this came nearest. Ease one, or press play to try again.",
];
const HELD = ["idle", "Paused", "The level stays as it is until you press play."];

function doing({ phase, neededSearch, retries, obstacle }) {
  if (state.game.fileError)
    return ["bad", "Paused", "The level is kept, and is measured once the game's file is fixed."];
  if (state.resting === "stuck") return STUCK;
  if (isWorking() && !isRunning()) return HELD;
  const fellShort = "The policy ran out of steps";
  const deadEnd = "The level was a dead end, so free cells were drawn afresh. Undo brings it back.";
  if (retries && phase !== "stuck")
    return phase === "met" ? ["good", "On target", deadEnd] : ["busy", "Retrying", deadEnd];
  return {
    policy: ["busy", "Editing", "The policy is working toward the targets."],
    search: [
      "busy",
      "Searching",
      neededSearch ? `${fellShort}, so a search goes on.` : "A search is working toward the targets.",
    ],
    met: [
      "good",
      "On target",
      neededSearch
        ? `${fellShort}, and a search finished the level.`
        : state.draft.isHeld
          ? HELD[2]
          : "Move a slider, or paint on the level.",
    ],
    stuck: STUCK,
    impossible: ["bad", "Impossible", obstacle],
  }[phase];
}

function currentStatus() {
  if (state.isOffline) return OFFLINE;
  if (state.isLate) return LATE;
  if (state.refusal) return ["bad", "Stopped", `${state.refusal} Press play to try again.`];
  return state.frame && doing(state.frame);
}

on("frame paused resting scene isLate isOffline refusal", () => {
  const status = currentStatus();
  if (!status) return;
  const [mood, title, detail] = status;
  update($("phase").dataset, { mood });
  setText($("phase"), title);
  setText($("detail"), detail);
  if (mood === "bad" || $("status").classList.contains("long")) makeRoom();
});

/** Bad news gets as many lines as it needs. The level shrinks for them, so that waits for the end of a stroke. */
function makeRoom() {
  const [status, detail] = [$("status"), $("detail")];
  if ($("board").matches(":active")) return;
  status.classList.remove("long");
  if ($("phase").dataset.mood === "bad") status.classList.toggle("long", detail.scrollHeight > detail.clientHeight);
}

for (const name of ["pointerup", "resize"]) addEventListener(name, () => requestAnimationFrame(makeRoom));

on("frame", () => {
  const { frame, game } = state;
  if (!frame) return;
  const isPlayable = frame.playable && !game.fileError;
  const isUnknown = game.fileError || Object.values(frame.metrics).some(({ value }) => value === null);
  const verdict = isPlayable ? "Playable" : isUnknown ? "Unknown" : "Not playable";
  if ($("playable").textContent !== verdict) {
    $("playable").textContent = verdict;
    delete $("playable").dataset.shownIcon;
    setIcon($("playable"), isPlayable ? "check" : "cross");
    $("playable").classList.toggle("yes", isPlayable);
  }
  const steps = counted(frame.steps, game.solutionIs === "moves" ? "move" : "step");
  const solution = game.solutionIs === "walk" ? `Its longest walk takes ${steps}.` : `The solution takes ${steps}.`;
  const why = frame.faults.map(sentence).join(" ") || (frame.path.length > 1 ? solution : "");
  setText($("why"), game.fileError ? "The game's file has an error." : why);
});
