// The gallery: more levels for the targets and pins in hand, or the rest of a file's.

import { $, counted, html, setText, update } from "./dom.js";
import { change, FREE, mapCells, sameRows, sizeOf } from "./draft.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";

const SLOTS = 4;
const HINT = "Playable levels that meet these targets and keep your pins.";
let isFilling = false;
let note = "";
/** By card, so that a new one does not take the keyboard's focus from the others. */
const buttons = new WeakMap();

const kindOf = (game) => `${game.game} ${game.tiles.map(({ char }) => char).join("")}`;

/** Those of the open game. Another game's are kept until this one gets some. */
export const cards = () => (state.gallery.game === kindOf(state.game) ? state.gallery.cards : []);

export function addCards(added, game = state.game) {
  const old = state.gallery.game === kindOf(game) ? state.gallery.cards : [];
  const rest = old.filter(({ rows }) => !added.some((card) => sameRows(card.rows, rows)));
  set({
    gallery: { ...state.gallery, game: kindOf(game), cards: [...added, ...rest].slice(0, state.listing.limits.levels) },
  });
}

function take({ rows, madeFor }) {
  change({ rows, pins: mapCells(rows, () => FREE), ...madeFor });
  // A file's level may be off target, and should not be rewritten on sight.
  if (!madeFor) set({ paused: true });
}

function button(card) {
  if (!buttons.has(card)) {
    const name = state.game.sliders[0];
    const caption = card.playable ? `${name} ${card.metrics[name]}` : "not playable";
    const title = Object.entries(card.metrics)
      .map(([metric, value]) => `${metric} ${value ?? "unknown"}`)
      .join(", ");
    const parts = [html("img", { src: card.picture, alt: "" }), html("span", {}, caption)];
    buttons.set(card, html("button", { title, click: () => take(card) }, ...parts));
  }
  return buttons.get(card);
}

function show() {
  if (!state.game || !state.draft) return;
  const [width, height] = sizeOf(cards()[0]?.rows ?? state.draft.rows);
  const slots = Array.from({ length: cards().length ? 2 * isFilling : SLOTS }, () => html("div", { class: "slot" }));
  const focused = document.activeElement;
  $("cards").replaceChildren(...slots, ...cards().map(button));
  if ($("cards").contains(focused)) focused.focus();
  $("cards").classList.toggle("strips", width >= 3 * height);
  $("cards").ariaBusy = isFilling;
  setText($("more").lastElementChild, isFilling ? "Stop" : "More like this");
  setText($("gallery-note"), note || (cards().length ? "" : HINT));
  $("gallery-actions").hidden = !cards().length;
  setText($("download-all").lastElementChild, `Download ${counted(cards().length, "level")}`);
}

async function fill() {
  const { draft, game } = state;
  const batches = state.gallery.batches + 1;
  const madeFor = { pins: draft.pins, targets: draft.targets };
  [isFilling, note] = [true, ""];
  set({ gallery: { ...state.gallery, batches } });
  try {
    const seed = draft.seed * 2 ** 20 + (batches % 2 ** 20);
    note = (await ask("more", { ...draft, seed }, (card) => addCards([{ ...card, madeFor }], game))).shortfall;
  } catch (error) {
    note = error.message;
  }
  isFilling = false;
  show();
}

// If the server is gone, `fill` says so.
const stop = () => ask("stop").catch(() => {});

$("more").addEventListener("click", () => (isFilling ? stop() : fill()));
$("clear").addEventListener("click", () => set({ gallery: { ...state.gallery, cards: [] } }));

on("game", () => {
  note = "";
  if (isFilling) stop();
});
on("gallery game", show);
on("draft gallery game", () => {
  if (!state.game || !state.draft) return;
  if (!$("cards").children.length) show();
  for (const card of cards()) update(button(card), { ariaCurrent: sameRows(card.rows, state.draft.rows) });
});
