// Playing the level from the keyboard, or watching its solution.

import { $, ARROWS, counted, setText, update } from "./dom.js";
import { begin } from "./rules.js";
import { picturesOf } from "./sprites.js";
import { on, set, state } from "./state.js";

const WASD = { a: [-1, 0], d: [1, 0], w: [0, -1], s: [0, 1] };
const SLOWEST_MILLISECONDS = 220;
const WATCH_MILLISECONDS = 6000;

/** {move, positions, path, hero, isWatched}, or null while editing. */
let attempt = null;
let timer;

function show() {
  const { positions, path, hero, isWatched } = attempt;
  const [now, moves, fewest] = [positions.at(-1), positions.length - 1, path.length - 1];
  set({ scene: { ...now, hero, trail: positions.map(({ at }) => at) } });
  setText($("quest"), now.quest ? (isWatched ? "Watching the solution" : now.quest) : "Solved");
  setText($("moves"), isWatched ? `${moves} of ${fewest}` : `${counted(moves, "move")}, and ${fewest} can do it`);
  $("take-back").hidden = isWatched;
  $("won").hidden = now.quest !== null || isWatched;
  setText(
    $("won"),
    `Solved in ${counted(moves, "move")}${moves === fewest ? ", the fewest there can be" : `. It can be done in ${fewest}`}.`,
  );
}

function move(step) {
  const now = attempt.positions.at(-1);
  const next = now.quest && attempt.move(now, step);
  if (next) attempt.positions.push(next);
  show();
}

function restart() {
  const { positions, path, isWatched } = attempt;
  positions.length = 1;
  clearInterval(timer);
  show();
  $("board").focus();
  if (!isWatched) return;
  timer = setInterval(
    () => {
      const [from, to] = path.slice(positions.length - 1);
      if (to) move([to[0] - from[0], to[1] - from[1]]);
      else clearInterval(timer);
    },
    Math.min(SLOWEST_MILLISECONDS, WATCH_MILLISECONDS / path.length),
  );
}

function takeBack() {
  if (attempt.positions.length > 1 && !attempt.isWatched) attempt.positions.pop();
  show();
}

function enter(isWatched) {
  const { game, frame } = state;
  const { start, move } = begin(game, frame);
  const own = game.rules.player && picturesOf(game, game.rules.player[0]).findLast(Boolean);
  attempt = { move, positions: [start], path: frame.path, hero: own || game.sheet[game.hero], isWatched };
  restart();
}

/** Returns whether the key was one of play's. */
export function playKey(key) {
  const step = ARROWS[key] ?? WASD[key];
  const action = step ? () => attempt.isWatched || move(step) : { z: takeBack, r: restart, Escape: leave }[key];
  action?.();
  return Boolean(action);
}

function leave() {
  set({ scene: null });
  $("board").focus();
}

$("play").addEventListener("click", () => enter(false));
$("watch").addEventListener("click", () => enter(true));
$("restart").addEventListener("click", restart);
$("take-back").addEventListener("click", takeBack);
$("leave").addEventListener("click", leave);

on("scene", () => {
  const isOn = state.scene !== null;
  document.body.classList.toggle("playing", isOn);
  $("toolbar").hidden = isOn;
  $("playbar").hidden = !isOn;
  if (isOn) return;
  clearInterval(timer);
  attempt = null;
  $("won").hidden = true;
});
on("frame", () => {
  const disabled = !(state.frame?.path.length > 1);
  update($("play"), { disabled, hidden: state.game.rules.kind === "watch" });
  update($("watch"), { disabled });
});
