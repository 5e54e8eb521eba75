// The keyboard's shortcuts, and the sheet that lists them.

import { $, html } from "./dom.js";
import { redo, undo } from "./draft.js";
import { dismiss } from "./notice.js";
import { chooseBrush } from "./painting.js";
import { playKey } from "./play.js";
import { state } from "./state.js";
import { showTab } from "./training.js";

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
  ["B", "Go to the level", () => $("board").focus()],
  ["Arrows", "On the level, choose a cell"],
  ["Enter", "Paint that cell"],
  ["Shift+Arrows", "Paint along the way"],
  ["1 to 9", "Choose a tile"],
  ["L", "Show or hide the solution", press("show-path")],
  ["P", "Pin cells", () => chooseBrush("pin")],
  ["U", "Unpin cells; so does a right click", () => chooseBrush("unpin")],
  ["Ctrl+Z", "Undo"],
  ["Ctrl+Shift+Z", "Redo"],
  ["O", "Open a level file", press("open")],
  ["D", "Download the level", press("download")],
  ["G", "Play the level, with arrows or WASD", press("play")],
  ["V", "Watch its solution", press("watch")],
  ["Z", "In play, take back a move"],
  ["Esc", "Leave play, or dismiss a message"],
];

function actionFor(event, key) {
  if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? redo : undo, y: redo }[key];
  if (key === "Escape") return dismiss;
  if (key === "?") return press("help");
  if (state.scene) return null;
  if (/^[1-9]$/.test(key)) return () => chooseBrush(state.game.tiles[key - 1]?.char);
  if (key === " ") return event.target.matches("button, [type=checkbox]") ? null : press("run");
  return KEYS.find(([name]) => name.length === 1 && name.toLowerCase() === key)?.[2];
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, [type=text], [type=number]");
  if (!state.frame || $("keys").open || event.altKey || (isTyping && event.key !== "Escape")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (state.scene && !event.ctrlKey && !event.metaKey && playKey(key)) return event.preventDefault();
  const action = actionFor(event, key);
  if (!action) return;
  event.preventDefault();
  action();
});

$("help").addEventListener("click", () => $("keys").showModal());
$("keys")
  .querySelector("dl")
  .append(...KEYS.flatMap(([key, what]) => [html("dt", {}, html("kbd", {}, key)), html("dd", {}, what)]));
