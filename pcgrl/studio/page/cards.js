// One card of the gallery. Its picture and numbers come from the server, so they follow the game's file.

import { html, sentence, setText, update } from "./dom.js";
import { change, hasBlanks, sameRows } from "./draft.js";
import { takenFrom } from "./editing.js";
import { complain } from "./notice.js";
import { chosenCards, deleteCards, moveCards, shownShelf } from "./shelves.js";
import { ask, Offline } from "./socket.js";
import { set, state } from "./state.js";
import { spell } from "./targets.js";

/** By card, so that a new one does not take the keyboard's focus from the others. */
let views = new WeakMap();
let dragged = null;

export function forgetViews() {
  views = new WeakMap();
}

const take = (card) => change(takenFrom(card, state.game, state.draft));

/** A selected card takes the others that are selected with it. */
const withFellows = (card) => (state.selection.has(card) ? chosenCards() : [card]);

function select(card, isSelected) {
  const selection = new Set(state.selection);
  selection[isSelected ? "add" : "delete"](card);
  set({ selection });
}

/** The focus passes to a neighbour, or the keyboard would lose its place. */
function deleteByKey(card) {
  const { element } = views.get(card);
  const [holder, at] = [element.parentElement, [...element.parentElement.children].indexOf(element)];
  deleteCards(withFellows(card));
  (holder.children[at] ?? holder.lastElementChild)?.querySelector("button")?.focus();
}

/** The controls' targets, and any other that the designer set. */
function madeForWords({ targets, madeFor }) {
  const names = new Set([...state.game.sliders, ...Object.keys(madeFor?.targets ?? {})]);
  const spelt = (name) => `${name}\u00a0${spell(targets[name], state.frame?.metrics[name]?.ceiling)}`;
  const words = [...names].filter((name) => Object.hasOwn(targets, name)).map(spelt);
  return words.length ? `for ${words.join(", ")}` : "";
}

function makeView(card) {
  const [picture, title, caption] = [html("img", { alt: "", draggable: false }), html("b"), html("span")];
  const asked = html("span", { class: "asked" });
  const fallbacks = (card.fallbacks ?? []).map((words) => html("span", { class: "warning" }, `It has ${words}.`));
  const edited = html("span", { class: "edited" }, "edited");
  const button = html("button", { click: () => take(card) }, picture, title, caption, asked, edited, ...fallbacks);
  const box = html("input", { type: "checkbox", "aria-label": `Select ${card.title}` });
  box.addEventListener("change", () => select(card, box.checked));
  const element = html(
    "div",
    {
      class: "card",
      keydown: ({ key, repeat }) => !repeat && ["Delete", "Backspace"].includes(key) && deleteByKey(card),
      pointerdown: ({ button }) => (dragged = button ? null : card),
    },
    button,
    box,
  );
  return { element, picture, title, caption, asked, edited, fallbacks, button, box, rows: null };
}

// By the pointer's own events, since Firefox starts no drag from a button.
function cardAt({ clientX, clientY }) {
  const element = document.elementFromPoint(clientX, clientY)?.closest(".card");
  return shownShelf()?.cards.find((card) => card !== dragged && element && views.get(card)?.element === element);
}

function markLanding(card) {
  document.querySelector(".card.landing")?.classList.remove("landing");
  if (card) views.get(card).element.classList.add("landing");
}

addEventListener("pointermove", (event) => dragged && markLanding(cardAt(event)));
for (const name of ["pointerup", "pointercancel"]) {
  addEventListener(name, (event) => {
    const landing = dragged && name === "pointerup" && cardAt(event);
    if (landing) moveCards(withFellows(dragged), shownShelf().cards.indexOf(landing));
    markLanding((dragged = null));
  });
}

function showFace(card, { picture, caption, button }, face) {
  const name = state.game.sliders[0];
  const faults = face.faults.map(sentence).join(" ");
  const numbers = Object.entries(face.metrics).map(([metric, value]) => `${metric} ${value ?? "unknown"}`);
  const isSketch = hasBlanks(card.rows, state.game);
  const isStale = Boolean(state.game.fileError);
  const doubt = Object.values(face.metrics).includes(null) ? "unknown if playable" : "not playable";
  const verdict = isStale ? `${name} ?` : face.playable ? `${name} ${face.metrics[name] ?? "?"}` : doubt;
  setText(caption, isSketch ? "a sketch" : verdict);
  caption.classList.toggle("warning", !isSketch && !isStale && !face.playable);
  button.title = [card.title, ...(isStale ? [] : [faults, numbers.join(", ")])].filter(Boolean).join("\n");
  if (face.picture) picture.src = face.picture;
}

/** One at a time, so that no card waits for the solver to finish a later one. */
async function fetchFace(card) {
  const view = Object.assign(views.get(card), { rows: card.rows });
  const { game } = state;
  try {
    const { faces } = await ask("cards", { generator: game.key, levels: [card.rows] });
    if (state.game === game) showFace(card, view, faces[0]);
  } catch (error) {
    if (!(error instanceof Offline)) complain(error);
  }
}

/** With `first`, the cards are numbered from that. */
export function cardElements(cards, first = null) {
  for (const card of cards) if (!views.has(card)) views.set(card, makeView(card));
  const faceless = cards.filter((card) => views.get(card).rows !== card.rows);
  if (!state.isOffline) faceless.forEach(fetchFace);
  return cards.map((card, at) => {
    const { element, title, box, edited, fallbacks } = views.get(card);
    edited.hidden = !card.original;
    for (const words of fallbacks) words.hidden = !edited.hidden;
    setText(title, first === null ? card.title : `${first + at}. ${card.title}`);
    box.checked = state.selection.has(card);
    return element;
  });
}

/** What depends on the level in hand. */
export function markCards(cards) {
  for (const card of cards) {
    const view = views.get(card);
    if (!view) continue;
    update(view.button, { ariaCurrent: sameRows(card.rows, state.draft.rows) });
    if (state.frame && view.targets !== card.targets) setText(view.asked, madeForWords(card));
    view.targets = state.frame && card.targets;
  }
}
