// The bar under the level: play, pause, step, speed, size and seed.

import { $, setIcon, setText, update } from "./dom.js";
import { reseed, resize, sizeOf } from "./draft.js";
import { commit, isEdited, setField, wholeNumber } from "./fields.js";
import { isRunning, resume, SPEEDS, step } from "./pump.js";
import { on, set, state } from "./state.js";

const LARGEST_SEED = 2 ** 32 - 1;

const SIDES = [$("width"), $("height")];

function show() {
  const speed = SPEEDS[state.speed];
  setIcon($("run"), isRunning() ? "pause" : "play");
  const action = isRunning() ? "Pause" : "Play";
  update($("run"), { ariaLabel: action, title: `${action} the generator (Space)` });
  update($("speed"), {
    value: state.speed,
    ariaValueText: speed < Infinity ? `${speed} edits a second` : "as fast as it can",
  });
  setText($("pace"), speed < Infinity ? `${speed}/s` : "max");
  const [width, height] = sizeOf(state.draft.rows);
  for (const [id, value] of Object.entries({ width, height, seed: state.draft.seed })) setField($(id), value);
}

function takeSize() {
  const { cells } = state.listing.limits;
  const width = wholeNumber($("width"), "width", 1, state.game.widest);
  const height = wholeNumber($("height"), "height", 1, state.game.tallest);
  if (width * height > cells) {
    throw new Error(`The studio takes levels of up to ${cells.toLocaleString("en")} cells, so not ${width}x${height}.`);
  }
  resize(width, height);
}

const takeSeed = () => commit([$("seed")], () => reseed(wholeNumber($("seed"), "seed", 0, LARGEST_SEED)));

// The seed that was typed may be the one that was there.
let isSeedTyped = false;

function nextSeed() {
  const step = isSeedTyped ? 0 : 1;
  isSeedTyped = false;
  if (isEdited($("seed"))) return takeSeed();
  reseed((state.draft.seed + step) % (LARGEST_SEED + 1));
}

// The two sides are one entry, so that the generator never works on a size that nobody meant.
$("size").addEventListener("focusout", (event) => SIDES.includes(event.relatedTarget) || commit(SIDES, takeSize));
$("size").addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter") return;
  if (target === $("height") || isEdited($("height"))) return commit(SIDES, takeSize);
  $("height").focus();
  $("height").select();
});
$("seed").addEventListener("change", takeSeed);
$("seed").addEventListener("input", ({ isTrusted }) => (isSeedTyped ||= isTrusted));
$("seed").addEventListener("keydown", ({ key }) => (isSeedTyped &&= key !== "Enter"));
$("seed").addEventListener("blur", ({ relatedTarget }) => (isSeedTyped &&= relatedTarget === $("reseed")));
// Were the field to lose the focus first, its seed would be taken, and the click would then go on to the next.
for (const id of ["reseed", "redraw"]) {
  $(id).addEventListener("mousedown", (event) => (isSeedTyped || isEdited($("seed"))) && event.preventDefault());
}
$("reseed").addEventListener("click", nextSeed);
$("redraw").addEventListener("click", () => {
  nextSeed();
  set({ paused: false });
});
$("run").addEventListener("click", () => (isRunning() ? set({ paused: true }) : resume()));
$("step").addEventListener("click", step);
$("speed").max = SPEEDS.length - 1;
$("speed").addEventListener("input", () => set({ speed: $("speed").valueAsNumber }));

on("draft paused resting speed scene game", () => state.draft && show());
