// The gallery's levels. A shelf is {id, game, name, added}: one a game for what is made and kept, and one for each
// opened file and each pack. Nothing leaves a shelf unless the designer deletes it, and that can be undone.
// A card is {id, shelf, place, rows, title, targets}. It has `madeFor` and `fallbacks` if it was made here, `origin` if
// it was opened, `original` rows once it is edited, and the time at which it was `deleted`.

import { sameRows } from "./draft.js";
import { erase, newId, records, write } from "./records.js";
import { set, state } from "./state.js";

const MOST_DELETIONS = 20;

const isOpen = ({ game, generator }) => game === state.game.game || generator === state.game.key;
const all = (kind) => [...records.values()].filter(({ id }) => id.startsWith(kind));

/** Gives the state its `shelves`, each with its `cards` in order and its `deleted` ones, after the records change. */
export function regroup(changes = {}) {
  const shelves = all("shelf/").sort((a, b) => a.added - b.added);
  const byId = new Map(shelves.map((shelf) => [shelf.id, { ...shelf, cards: [], deleted: [] }]));
  for (const card of all("card/").sort((a, b) => a.place - b.place)) {
    byId.get(card.shelf)?.[card.deleted ? "deleted" : "cards"].push(card);
  }
  const isThere = (card) => !card.deleted && records.has(card.id);
  set({ shelves: [...byId.values()], selection: new Set([...state.selection].filter(isThere)), ...changes });
}

/** Those of the open game. */
export const shelves = () => state.shelves.filter((shelf) => shelf.cards.length && isOpen(shelf));
export const otherShelves = () => state.shelves.filter((shelf) => shelf.cards.length && !isOpen(shelf));
export const shownShelf = () => shelves().find(({ id }) => id === state.shown.shelf) ?? shelves().at(-1);
export const shelfOf = (id) => state.shelves.find((shelf) => shelf.id === id);

/** The selected cards of the shown shelf, in its order, or all if none is selected. */
export function chosenCards() {
  const cards = shownShelf()?.cards ?? [];
  const selected = cards.filter((card) => state.selection.has(card));
  return selected.length ? selected : cards;
}

export const showShelf = (shelf, page = 0) => set({ shown: { shelf, page }, selection: new Set() });

const pageOf = (card) => Math.floor(shelfOf(card.shelf).cards.indexOf(card) / state.listing.limits.page);
export const showCard = (card) => set({ shown: { shelf: card.shelf, page: pageOf(card) } });

/** Places before or after all of a shelf's. Two tabs that add a card at once still get different ones. */
function freePlace(id, isFirst) {
  const { cards, deleted } = shelfOf(id);
  const sign = isFirst ? -1 : 1;
  const end = [...cards, ...deleted].reduce((most, { place }) => Math.max(most, sign * place), 0);
  return sign * (Math.floor(end) + 1 + Math.random() / 2);
}

/** Returns its id. */
export function addShelf(name, cards = [], more = {}) {
  const own = { id: `shelf/${newId()}`, game: state.game.game, generator: state.game.key, name, added: Date.now() };
  const { id } = write(own, more);
  cards.forEach((card, place) => write({ ...card, id: `card/${newId()}`, shelf: id, place }));
  regroup();
  return id;
}

export const mainShelf = () =>
  state.shelves.find((shelf) => shelf.isMain && isOpen(shelf))?.id ??
  addShelf("Made and kept", [], { id: `shelf/main ${state.game.game}`, isMain: true });

/** The newest comes first, except in a pack. Returns false if the shelf has that level already. */
export function addCard(id, card) {
  const { cards, deleted, isMain } = shelfOf(id);
  if (cards.some(({ rows }) => sameRows(rows, card.rows))) return false;
  const numberOf = ({ title }) => Number(/^Level (\d+)$/.exec(title)?.[1] ?? 0);
  const number = [...cards, ...deleted].reduce((most, other) => Math.max(most, numberOf(other)), 0) + 1;
  write({ title: `Level ${number}`, ...card, id: `card/${newId()}`, shelf: id, place: freePlace(id, isMain) });
  regroup();
  return true;
}

const deletedCards = () => state.shelves.filter(isOpen).flatMap(({ deleted }) => deleted);

export function deleteCards(doomed) {
  const earlier = deletedCards();
  const times = [...new Set(earlier.map(({ deleted }) => deleted))].sort((a, b) => b - a);
  const deleted = Math.max(Date.now(), (times[0] ?? 0) + 1);
  for (const card of doomed) write(card, { deleted });
  const forgotten = earlier.filter((card) => card.deleted <= times[MOST_DELETIONS - 1]);
  forgotten.forEach(erase);
  // A shelf outlasts its cards while any needs the files that it was opened from.
  for (const shelf of new Set(forgotten.map((card) => records.get(card.shelf)))) {
    const needsIt = (card) => card.shelf === shelf.id || (shelf.source && card.origin?.source === shelf.source);
    if (!shelf.isMain && !all("card/").some(needsIt)) erase(shelf);
  }
  regroup();
}

/** The cards of the open game's latest deletion. */
export function lastDeletion() {
  const cards = deletedCards();
  const latest = cards.reduce((most, { deleted }) => Math.max(most, deleted), 0);
  return cards.filter(({ deleted }) => deleted === latest);
}

export function undoDeletion() {
  const cards = lastDeletion();
  for (const card of cards) write(card, { deleted: undefined });
  regroup();
  showShelf(cards[0].shelf, pageOf(cards[0]));
}

/** The shown shelf's cards trade places, to stand in this order. */
function reorder(cards, first) {
  const places = shownShelf().cards.map(({ place }) => place);
  cards.forEach((card, at) => card.place === places[at] || write(card, { place: places[at] }));
  regroup();
  showCard(first);
}

/** So that the first of them has this place on the shown shelf. */
export function moveCards(moved, place) {
  const rest = shownShelf().cards.filter((card) => !moved.includes(card));
  reorder(rest.toSpliced(Math.max(0, place), 0, ...moved), moved[0]);
}

/** Each by one place, earlier for -1 and later for 1, unless it is at the end or behind one that is. */
export function shiftCards(moved, way) {
  const [cards, isMoved] = [[...shownShelf().cards], new Set(moved)];
  if (way > 0) cards.reverse();
  for (let at = 1; at < cards.length; at++) {
    if (isMoved.has(cards[at]) && !isMoved.has(cards[at - 1])) [cards[at - 1], cards[at]] = [cards[at], cards[at - 1]];
  }
  reorder(way > 0 ? cards.reverse() : cards, moved[0]);
}

/** To the end of another shelf. */
export function moveToShelf(moved, shelf) {
  const first = freePlace(shelf, false);
  moved.forEach((card, at) => write(card, { shelf, place: first + at }));
  regroup({ selection: new Set() });
}
