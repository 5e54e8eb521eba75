// In words: what the generator is doing, and whether the level can be won.

import { $, counted, setIcon, setText, update } from "./dom.js";
import { isRunning, isWorking } from "./pump.js";
import { on, state } from "./state.js";

const OFFLINE = ["bad", "Offline", "Waiting for the server."];
const LATE = ["idle", "Waiting", "The server is busy. On first use, it compiles a solver."];

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

function doing({ phase, neededSearch, retries, obstacle }) {
  if (isWorking() && !isRunning()) return ["idle", "Paused", "Press play to let the generator go on."];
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
      neededSearch ? `${fellShort}, and a search finished the level.` : "Move a slider, or paint on the level.",
    ],
    stuck: ["bad", "Off target", "The generator gave up. Press play to try again, or ease a target."],
    impossible: ["bad", "Impossible", obstacle],
  }[phase];
}

on("frame paused resting scene isLate isOffline", () => {
  if (!state.frame && !state.isLate && !state.isOffline) return;
  const [mood, title, detail] = state.isOffline ? OFFLINE : state.isLate ? LATE : doing(state.frame);
  update($("phase").dataset, { mood });
  setText($("phase"), title);
  setText($("detail"), detail);
});

on("frame", () => {
  const { frame, game } = state;
  if (!frame) return;
  const isUnknown = Object.values(frame.metrics).some(({ value }) => value === null);
  const verdict = frame.playable ? "Playable" : isUnknown ? "Unknown" : "Not playable";
  if ($("playable").textContent !== verdict) {
    $("playable").textContent = verdict;
    delete $("playable").dataset.shownIcon;
    setIcon($("playable"), frame.playable ? "check" : "cross");
    $("playable").classList.toggle("yes", frame.playable);
  }
  const steps = counted(frame.path.length - 1, game.rules.kind === "push" ? "move" : "step");
  const solution = game.rules.kind === "walk" ? `Its longest walk takes ${steps}.` : `The solution takes ${steps}.`;
  setText($("why"), frame.faults.map(sentence).join(" ") || (frame.path.length > 1 ? solution : ""));
});
