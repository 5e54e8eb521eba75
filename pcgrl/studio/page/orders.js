// Putting levels in the gallery: the one in hand, more like it, or a pack whose target ramps.

import { $, html, setText, update } from "./dom.js";
import { request, sizeOf } from "./draft.js";
import { wholeNumber } from "./fields.js";
import { complain, tell } from "./notice.js";
import { records, write } from "./records.js";
import { addCard, addShelf, mainShelf, regroup, shelfOf, shownShelf, showShelf } from "./shelves.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";
import { levelInHand } from "./targets.js";

const HINT = "Playable levels that meet these targets and keep your pins.";
const MORE = 8;
const MOST_KNOWN = 100;
const ENDS = [$("ramp-first"), $("ramp-last")];
const LARGEST_TARGET = 999_999_999;
/** {generator, count, made} while levels are being made. */
let order = null;
let note = "";
let rampOf = null;
/** The ends that were last suggested. Others are the designer's. */
let suggested = [];

function show() {
  setText($("more").lastElementChild, order ? `Stop, at ${order.made} of ${order.count}` : "More like this");
  $("cards").ariaBusy = Boolean(order);
  // Levels would be verified by rules that the file no longer has.
  const isStale = Boolean(state.game?.fileError);
  update($("more"), { disabled: isStale && !order });
  update($("make-pack"), { disabled: isStale || Boolean(order) });
  setText($("gallery-note"), note || ($("shelf-bar").hidden ? HINT : ""));
  const unfinished = state.game && !order && shownShelf()?.order;
  update($("unfinished"), { hidden: !unfinished });
  if (unfinished) {
    setText($("unfinished").firstElementChild, `Cut short, at ${unfinished.made.length} of ${unfinished.count}.`);
    update($("finish"), { disabled: isStale });
  }
}

/** What the server is asked for `count` levels like the one in hand, and what their cards note of that. */
function newOrder(count, ramp = {}, known = []) {
  const { draft } = state;
  set({ batches: state.batches + 1 });
  const seed = draft.seed * 2 ** 20 + (state.batches % 2 ** 20);
  const madeFor = { pins: draft.pins, targets: draft.targets, style: draft.style?.name };
  return { values: { ...request(draft), seed, count, ramp, known }, count, madeFor, made: [] };
}

/** Its levels go to the shelf that they were ordered for, whatever is shown by then. */
async function make(shelf, { values, count, madeFor }) {
  [order, note] = [{ generator: values.generator, count, made: 0 }, ""];
  showShelf(shelf);
  const pack = records.get(shelf).order && records.get(shelf);
  const deliver = (card) => {
    const ramped = Object.keys(values.ramp).map((name) => [name, card.targets[name]]);
    const targets = { ...madeFor.targets, ...Object.fromEntries(ramped) };
    // The same order makes the same levels again, and a pack that is being finished has had some of them.
    const isNew = !pack?.order.made.includes(String(card.rows));
    order.made++;
    if (pack && isNew) write(pack, { order: { ...pack.order, made: [...pack.order.made, String(card.rows)] } });
    if (isNew) addCard(shelf, { ...card, madeFor: { ...madeFor, targets } });
    show();
  };
  try {
    note = (await ask("more", values, deliver)).notes.join(" ");
  } catch (error) {
    note = error.message;
  }
  if (pack?.order.made.length >= count) write(pack, { order: undefined });
  if (order.generator !== state.game.key) note = "";
  order = null;
  regroup();
}

/** None of them is one of the shelf's latest, even turned or mirrored. */
function makeMore() {
  const [shelf, size] = [mainShelf(), String(sizeOf(state.draft.rows))];
  const alike = shelfOf(shelf).cards.filter(({ rows }) => String(sizeOf(rows)) === size);
  make(shelf, newOrder(MORE, {}, alike.slice(0, MOST_KNOWN).map(({ rows }) => rows)));
}

function makePack() {
  const name = $("ramp").value;
  const ends = ["first", "last"].map((end) => wholeNumber($(`ramp-${end}`), `${end} value`, 0, LARGEST_TARGET));
  const count = wholeNumber($("pack-size"), "number of levels", 1, state.listing.limits.pack);
  $("pack").parentElement.open = false;
  // A pack keeps its order until it has every level.
  const wanted = newOrder(count, { [name]: ends });
  make(addShelf(`Pack: ${name} ${ends.join(" to ")}`, [], { isPack: true, ramped: name, order: wanted }), wanted);
}

function keep() {
  const { pins, targets, style } = state.draft;
  const shelf = mainShelf();
  const isNew = addCard(shelf, { ...levelInHand(), madeFor: { pins, targets, style: style?.name, isKept: true } });
  showShelf(shelf);
  if (!isNew) tell("The gallery has this level already.");
}

/** The middle of its slider, where generators are surest. */
function suggestRamp() {
  const [low, high] = state.frame.metrics[$("ramp").value].span;
  suggested = [0.1, 0.7].map((share) => Math.round(low + share * (high - low)));
  ENDS.forEach((field, at) => update(field, { value: suggested[at] }));
}

// If the server is gone, `make` says so.
const stop = () => ask("stop").catch(() => {});

$("more").addEventListener("click", () => state.frame && (order ? stop() : makeMore()));
$("finish").addEventListener("click", () => make(shownShelf().id, shownShelf().order));
$("keep").addEventListener("click", () => state.frame && keep());
$("ramp").addEventListener("change", suggestRamp);
$("pack").addEventListener("submit", (event) => {
  event.preventDefault();
  try {
    if (!order) makePack();
  } catch (error) {
    complain(error);
  }
});

on("game", () => {
  note = "";
  if (order) stop();
});
on("frame", () => {
  if (!state.frame) return;
  if (rampOf === state.game) {
    // A level of another size has other lengths.
    if (ENDS.every((field, at) => field.valueAsNumber === suggested[at])) suggestRamp();
    return;
  }
  const { key, sliders, metrics } = state.game;
  const chosen = rampOf?.key === key && metrics.includes($("ramp").value) ? $("ramp").value : null;
  rampOf = state.game;
  $("ramp").replaceChildren(...[...new Set([...sliders, ...metrics])].map((name) => html("option", {}, name)));
  if (chosen) $("ramp").value = chosen;
  else suggestRamp();
});
on("shelves shown game", show);
