// Playing the level from the keyboard, or watching its solution. The rules are the server's: it is sent the moves.

import { Controller } from "./controller.js";
import { $, counted, html, setText, update } from "./dom.js";
import { complain } from "./notice.js";
import { ask } from "./socket.js";
import { picturesOf } from "./sprites.js";
import { on, set, state } from "./state.js";

const TICK_MILLISECONDS = 150;
const SLOWEST_MILLISECONDS = 220;
const WATCH_MILLISECONDS = 6000;

/** {level, rules, controller, moves, trail, view, outlook, locks, isWatched}, or null while editing. */
let attempt = null;
/** Each move waits for the answer to the one before. */
let queue = Promise.resolve();
let timer = null;

const showsLocks = () => $("soft-locks").ariaPressed === "true";

function later(work) {
  const own = attempt;
  queue = queue
    .then(() => attempt === own && work())
    .catch((error) => {
      complain(error);
      leave();
    });
}

function outlookWords() {
  const { outlook, locks, moves, view } = attempt;
  if (view.ending) return "";
  if (outlook === false) return moves.length ? "It can no longer be won. Z takes back a move." : "It cannot be won.";
  if (showsLocks() && locks) {
    if (!locks.softLocks) return "This level has too many states to find its soft-locks.";
    return locks.softLocks.length ? locks.softLockWords : "No cell is a soft-lock.";
  }
  return outlook === null ? "The solver cannot tell whether it can still be won." : "";
}

function endingWords() {
  const { moves, view, rules } = attempt;
  if (view.ending === "lost") return `${view.quest}. Z takes back a move, and R starts again.`;
  const fewest = rules.solution?.length;
  const isBest = rules.isShortest && moves.length === fewest;
  const par = isBest ? ", the fewest there can be" : fewest < moves.length ? `. It can be done in ${fewest}` : "";
  return `Solved in ${counted(moves.length, "move")}${par}.`;
}

function show() {
  const { moves, trail, view, rules, locks, hero, isWatched } = attempt;
  set({ scene: { ...view, hero, height: rules.height, trail, marks: (showsLocks() && locks?.softLocks) || [] } });
  const doing = isWatched ? "Watching the solution" : view.quest;
  setText($("quest"), { won: "Solved", lost: "Lost" }[view.ending] ?? doing);
  const fewest = rules.solution?.length;
  const made = `${counted(moves.length, "move")}${fewest ? `. The solution takes ${fewest}.` : ""}`;
  setText($("moves"), isWatched ? `${moves.length} of ${fewest}` : made);
  const counter = ([name, count]) => html("span", {}, `${name} `, html("b", {}, count));
  $("counters").replaceChildren(...Object.entries(view.counters).map(counter));
  setText($("outlook"), outlookWords());
  $("outlook").classList.toggle("bad", attempt.outlook === false);
  $("take-back").hidden = isWatched;
  update($("won"), { hidden: !view.ending || isWatched, className: view.ending ?? "" });
  if (view.ending) setText($("won"), endingWords());
}

/** One question at a time, since the solver may be slower than the player. */
async function foresee() {
  const own = attempt;
  if (own.isForeseeing) return;
  own.isForeseeing = true;
  for (let asked = null; attempt === own && (asked !== own.moves || (showsLocks() && !own.locks));) {
    asked = own.moves;
    const found = await ask("outlook", { ...own.level, moves: asked, soft_locks: showsLocks() && !own.locks });
    if (found.softLockWords) own.locks = found;
    if (asked.every((move, at) => move === own.moves[at])) own.outlook = found.canWin;
    if (attempt === own) show();
  }
  own.isForeseeing = false;
}

/** Returns whether the last move was taken. */
async function goTo(moves) {
  const own = attempt;
  const view = await ask("play", { ...own.level, moves });
  if (attempt !== own || view.taken < moves.length) return false;
  if (moves.length < own.moves.length) own.outlook = undefined;
  Object.assign(own, { moves, view: { ...own.view, ...view }, trail: [...own.trail.slice(0, moves.length), view.at] });
  show();
  foresee().catch(complain);
  return true;
}

const make = (move) => move >= 0 && !attempt.view.ending && goTo([...attempt.moves, move]);

function stopClock() {
  clearInterval(timer);
  timer = null;
}

/** A tick that is late is not made up for. */
function startClock(milliseconds, tick) {
  let isDue = false;
  const beat = () => {
    if (isDue) return;
    isDue = true;
    later(async () => {
      if (timer && !(await tick())) stopClock();
      isDue = false;
    });
  };
  timer = setInterval(beat, milliseconds);
  beat();
}

/** The clock stops while the player stands still. */
async function passTime() {
  const { controller } = attempt;
  const move = controller.next();
  return (
    (await make(move)) || (attempt && move !== controller.idle && (await make(controller.idle))) || !controller.isAtRest
  );
}

function restart() {
  stopClock();
  $("board").focus();
  later(async () => {
    await goTo([]);
    if (!attempt?.isWatched) return;
    const { solution } = attempt.rules;
    const pace = Math.min(SLOWEST_MILLISECONDS, WATCH_MILLISECONDS / solution.length);
    startClock(pace, () => make(solution[attempt.moves.length] ?? -1));
  });
}

export function takeBack() {
  if (attempt.isWatched) return;
  stopClock();
  later(() => goTo(attempt.moves.slice(0, -1)));
}

async function enter(isWatched) {
  const { game, frame } = state;
  const level = { generator: game.key, rows: frame.rows };
  const view = await ask("play", { ...level, moves: [] });
  if (state.game !== game) return;
  const { rules } = view;
  const figure = (rules.hero && picturesOf(game, rules.hero).findLast(Boolean)) || game.sheet[game.hero];
  const hero = rules.isHeroInScene ? null : figure;
  const controller = new Controller(rules.moves);
  attempt = { level, rules, controller, hero, view, isWatched, moves: [], trail: [view.at] };
  const hint = ([keys, name]) => html("span", {}, html("kbd", {}, keys), ` ${name}`);
  $("move-keys").replaceChildren(...(isWatched ? [] : controller.legend.map(hint)));
  show();
  restart();
  // In a narrow window, its buttons lie below the level.
  $("playbar").scrollIntoView({ block: "nearest" });
}

/** Returns whether the key was one of play's. */
export function playKey(key, isRepeat) {
  const action = { z: takeBack, r: restart, Escape: leave, k: toggleLocks }[key];
  if (action) action();
  if (action || attempt.isWatched) return Boolean(action);
  const { controller } = attempt;
  if (!controller.press(key, isRepeat)) return key.startsWith("Arrow");
  if (controller.idle < 0) later(make.bind(null, controller.next()));
  else if (!timer) startClock(TICK_MILLISECONDS, passTime);
  return true;
}

function toggleLocks() {
  $("soft-locks").ariaPressed = !showsLocks();
  show();
  foresee().catch(complain);
}

function leave() {
  set({ scene: null });
  $("board").focus();
}

// It is of this level alone, so it does not stay.
const refuse = (error) => complain(error, { stays: false });

$("play").addEventListener("click", () => enter(false).catch(refuse));
$("watch").addEventListener("click", () => enter(true).catch(refuse));
$("restart").addEventListener("click", restart);
$("take-back").addEventListener("click", takeBack);
$("soft-locks").addEventListener("click", toggleLocks);
$("leave").addEventListener("click", leave);
addEventListener("keyup", ({ key }) => attempt?.controller.release(key.length === 1 ? key.toLowerCase() : key));
addEventListener("blur", () => attempt?.controller.releaseAll());

on("scene", () => {
  const isOn = state.scene !== null;
  document.body.classList.toggle("playing", isOn);
  for (const id of ["toolbar", "status", "transport"]) update($(id), { hidden: isOn });
  for (const id of ["playbar", "play-status"]) update($(id), { hidden: !isOn });
  if (isOn) return;
  stopClock();
  attempt = null;
  $("won").hidden = true;
});
on("frame", () => {
  const { game, frame } = state;
  const isOff = !frame || Boolean(game.fileError);
  update($("play"), { disabled: isOff, hidden: !game.canBePlayed });
  update($("watch"), { disabled: isOff || frame.path.length < 2, hidden: !game.canBePlayed });
});
