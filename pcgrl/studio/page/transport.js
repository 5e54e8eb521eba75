// The bar under the level: play, pause, step, speed, size and seed.

import { $, setField, setIcon, setText, update } from "./dom.js";
import { reseed, resize, sizeOf } from "./draft.js";
import { complain, dismiss } from "./notice.js";
import { isRunning, resume, SPEEDS, step } from "./pump.js";
import { on, set, state } from "./state.js";

const LARGEST_SEED = 2 ** 32 - 1;

const offersPlay = () => !isRunning() || state.frame?.phase === "stuck";

function show() {
  const speed = SPEEDS[state.speed];
  setIcon($("run"), offersPlay() ? "play" : "pause");
  const action = offersPlay() ? "Play" : "Pause";
  update($("run"), { ariaLabel: action, title: `${action} the generator (Space)` });
  update($("speed"), {
    value: state.speed,
    ariaValueText: speed < Infinity ? `${speed} edits a second` : "as fast as it can",
  });
  setText($("pace"), speed < Infinity ? `${speed}/s` : "max");
  const [width, height] = sizeOf(state.draft.rows);
  for (const [id, value] of Object.entries({ width, height, seed: state.draft.seed })) setField($(id), value);
}

function whole(id, least, most) {
  const value = $(id).valueAsNumber;
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new Error(`The ${id} is a whole number from ${least} to ${most.toLocaleString("en")}.`);
}

function onEntry(id, take) {
  $(id).addEventListener("change", () => {
    try {
      take();
      dismiss();
    } catch (error) {
      complain(error);
    }
    delete $(id).dataset.shown;
    show();
  });
}

for (const id of ["width", "height"]) {
  onEntry(id, () => {
    const { cells } = state.listing.limits;
    const [width, height] = [whole("width", 1, state.game.widest), whole("height", 1, state.game.tallest)];
    if (width * height > cells) {
      throw new Error(
        `The studio takes levels of up to ${cells.toLocaleString("en")} cells, so not ${width}x${height}.`,
      );
    }
    resize(width, height);
  });
}
onEntry("seed", () => reseed(whole("seed", 0, LARGEST_SEED)));
$("reseed").addEventListener("click", () => reseed((state.draft.seed + 1) % (LARGEST_SEED + 1)));
$("run").addEventListener("click", () => (offersPlay() ? resume() : set({ paused: true })));
$("step").addEventListener("click", step);
$("speed").max = SPEEDS.length - 1;
$("speed").addEventListener("input", () => set({ speed: $("speed").valueAsNumber }));

on("draft paused resting speed scene", () => state.draft && show());
