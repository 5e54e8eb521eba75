// The gallery's levels. A shelf is {id, game, name, cards}: one a game for what is made and kept, and one for each
// opened file and each pack. Nothing leaves a shelf unless the designer deletes it, and that can be undone.
// A card is {rows, title, targets}, with `madeFor` and `fallbacks` if it was made here.

import { sameRows } from "./draft.js";
import { set, state } from "./state.js";

const MOST_DELETIONS = 20;

const isOpen = ({ game, generator }) => game === state.game.game || generator === state.game.key;

/** Those of the open game. */
export const shelves = () => state.shelves.filter((shelf) => shelf.cards.length && isOpen(shelf));
export const otherShelves = () => state.shelves.filter((shelf) => shelf.cards.length && !isOpen(shelf));
export const shownShelf = () => shelves().find(({ id }) => id === state.shown.shelf) ?? shelves().at(-1);

/** The selected cards of the shown shelf, in its order, or all if none is selected. */
export function chosenCards() {
  const cards = shownShelf()?.cards ?? [];
  const selected = cards.filter((card) => state.selection.has(card));
  return selected.length ? selected : cards;
}

export const showShelf = (shelf, page = 0) => set({ shown: { shelf, page }, selection: new Set() });

const shelfOf = (id) => state.shelves.find((shelf) => shelf.id === id);
const withCards = (id, cards) => state.shelves.map((shelf) => (shelf.id === id ? { ...shelf, cards } : shelf));

/** Returns its id. */
export function addShelf(name, cards = [], more = {}) {
  const id = Math.max(-1, ...state.shelves.map(({ id }) => id)) + 1;
  set({ shelves: [...state.shelves, { id, game: state.game.game, generator: state.game.key, name, cards, ...more }] });
  return id;
}

export const mainShelf = () =>
  state.shelves.find((shelf) => shelf.isMain && isOpen(shelf))?.id ?? addShelf("Made and kept", [], { isMain: true });

/** The newest comes first, except in a pack. Returns false if the shelf has that level already. */
export function addCard(id, card) {
  const { cards, isMain } = shelfOf(id);
  if (cards.some(({ rows }) => sameRows(rows, card.rows))) return false;
  const number = cards.reduce((most, { title }) => Math.max(most, parseInt(title.split(" ")[1]) || 0), 0) + 1;
  const titled = { title: `Level ${number}`, ...card };
  set({ shelves: withCards(id, isMain ? [titled, ...cards] : [...cards, titled]) });
  return true;
}

export function deleteCards(doomed) {
  const { id, cards } = shownShelf();
  const gone = new Set(doomed);
  const deletion = { shelf: id, cards: [...cards.entries()].filter(([, card]) => gone.has(card)) };
  set({
    shelves: withCards(
      id,
      cards.filter((card) => !gone.has(card)),
    ),
    deletions: [...state.deletions, deletion].slice(-MOST_DELETIONS),
    selection: new Set([...state.selection].filter((card) => !gone.has(card))),
  });
}

/** The latest of the open game. */
export const lastDeletion = () => state.deletions.findLast(({ shelf }) => isOpen(shelfOf(shelf)));

export function undoDeletion() {
  const deletion = lastDeletion();
  const cards = [...shelfOf(deletion.shelf).cards];
  for (const [place, card] of deletion.cards) cards.splice(place, 0, card);
  set({ shelves: withCards(deletion.shelf, cards), deletions: state.deletions.filter((one) => one !== deletion) });
  showShelf(deletion.shelf, Math.floor(deletion.cards[0][0] / state.listing.limits.page));
}

/** So that the first of them has this place on the shown shelf. */
export function moveCards(moved, place) {
  const { id, cards } = shownShelf();
  const rest = cards.filter((card) => !moved.includes(card));
  const at = Math.max(0, Math.min(place, rest.length));
  const page = Math.floor(at / state.listing.limits.page);
  set({ shelves: withCards(id, rest.toSpliced(at, 0, ...moved)), shown: { shelf: id, page } });
}
