// The keyboard's shortcuts, and the sheet that lists them.

import { $, html } from "./dom.js";
import { redo, undo } from "./draft.js";
import { isEdited, revert } from "./fields.js";
import { dismiss } from "./notice.js";
import { chooseBrush } from "./painting.js";
import { playKey, takeBack } from "./play.js";
import { state } from "./state.js";
import { showTab } from "./training.js";

/** A control that was clicked keeps the focus, but only one reached by the keyboard should take Space. */
let isFocusedByPointer = false;
let lastKey = null;

const takesSpace = () => document.activeElement.matches("button, summary, [type=checkbox]");
const press = (id) => () => $(id).hidden || $(id).click();

function more() {
  showTab("gallery");
  $("more").click();
}

/** The key, what it does, and its action unless it is handled elsewhere. */
const KEYS = [
  ["Space", "Play or pause the generator", press("run")],
  [".", "Make one edit", press("step")],
  ["R", "Reseed", press("reseed")],
  ["M", "More like this", more],
  ["K", "Keep the level in the gallery", press("keep")],
  ["B", "Go to the level", () => $("board").focus()],
  ["Arrows", "On the level, choose a cell"],
  ["Enter", "Paint that cell"],
  ["Shift+Arrows", "Paint along the way"],
  ["1 to 9", "Choose a tile"],
  ["L", "Show or hide the solution", press("show-path")],
  ["P", "Pin cells", () => chooseBrush("pin")],
  ["U", "Unpin cells; so does a right click", () => chooseBrush("unpin")],
  ["A", "Choose an area to redraw", () => chooseBrush("area")],
  ["Ctrl+Z", "Undo"],
  ["Ctrl+Shift+Z", "Redo"],
  ["O", "Open a level file", press("open")],
  ["D", "Download the level", press("download")],
  ["G", "Play the level, with arrows or WASD", press("play")],
  ["V", "Watch its solution", press("watch")],
  ["Z", "In play, take back a move"],
  ["K", "In play, show the soft-locks"],
  ["Delete", "Delete the card that has the focus, and any selected with it"],
  ["Enter", "In a closed list, take the choice that the arrows led to"],
  ["Esc", "Leave play, or dismiss a message"],
];

function actionFor(event, key) {
  if ((event.ctrlKey || event.metaKey) && state.scene) return key === "z" && !event.shiftKey ? takeBack : null;
  if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? redo : undo, y: redo }[key];
  if (key === "Escape") return dismiss;
  if (key === "?") return press("help");
  if (state.scene) return null;
  if (/^[1-9]$/.test(key)) return () => chooseBrush(state.game.tiles[key - 1]?.char);
  if (key === " ") return takesSpace() ? null : press("run");
  return KEYS.find(([name]) => name.length === 1 && name.toLowerCase() === key)?.[2];
}

/** In a field that shows the state, undo first takes back the typing, and then acts as it does elsewhere. */
function actionInField(event, key) {
  const isUndoKey = (event.ctrlKey || event.metaKey) && "zy".includes(key);
  const isOurs = event.target.dataset.shown !== undefined;
  if (isOurs && isEdited(event.target) && (isUndoKey || key === "Escape")) return () => revert(event.target);
  const isFree = event.target.matches("input") && !isOurs;
  return key === "Escape" || (isUndoKey && !isFree) ? actionFor(event, key) : null;
}

addEventListener("pointerdown", () => (isFocusedByPointer = true), true);
// A list that was picked from would take the next key for another choice.
addEventListener("change", ({ target }) => isFocusedByPointer && target.matches("select") && target.blur());
addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Tab") isFocusedByPointer = false;
  // A field keeps the focus too, once its entry is finished.
  if (key === " " && lastKey === "Enter" && event.target.dataset.shown && !isEdited(event.target)) event.target.blur();
  lastKey = key;
  if (!state.frame || document.querySelector("dialog[open]") || event.altKey) return;
  if (key === " " && isFocusedByPointer && event.target.matches("button, summary, select, [type=checkbox]")) {
    event.target.blur();
  }
  const isTyping = document.activeElement.matches("select, [type=text], [type=number]");
  const isPlain = !isTyping && !event.ctrlKey && !event.metaKey && !(key === " " && takesSpace());
  if (state.scene && isPlain && playKey(key, event.repeat)) return event.preventDefault();
  const action = (isTyping ? actionInField : actionFor)(event, key);
  if (!action) return;
  event.preventDefault();
  // A held R would push the designer's level out of the history.
  if (!event.repeat || key === "." || event.ctrlKey || event.metaKey) action();
});

$("help").addEventListener("click", () => $("keys").showModal());
$("keys")
  .querySelector("dl")
  .append(...KEYS.flatMap(([key, what]) => [html("dt", {}, html("kbd", {}, key)), html("dd", {}, what)]));
