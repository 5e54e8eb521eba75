// The tab's own storage. It holds the id of the tab's desk, and whatever the server had not yet saved at a reload.
// Versions 1 and 2 held all the work here.

import { newId } from "./records.js";

const VERSION = 3;
const KEY = `pcgrl-studio-${VERSION}`;
const [FIRST_KEY, SECOND_KEY] = ["pcgrl-studio-1", "pcgrl-studio-2"];
const SECOND_KEYS = [SECOND_KEY, `${SECOND_KEY}-history`, `${SECOND_KEY}-gallery`];

function read(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

/** Returns whether there was room. */
export function hold(value) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ version: VERSION, ...value }));
    return true;
  } catch {
    return false;
  }
}

/** Steps share most of their rows and their style, so each is written once, and then referred to by its number. */
export function packed(past, future) {
  const numbers = new Map();
  const number = (value) => numbers.get(value) ?? numbers.set(value, numbers.size).size - 1;
  const pack = ({ rows, pins, style, ...rest }) => ({
    ...rest,
    rows: rows.map(number),
    pins: pins.map(number),
    style: number(style ?? null),
  });
  return { past: past.map(pack), future: future.map(pack), shared: [...numbers.keys()] };
}

export function unpacked({ past, future, shared }) {
  const at = (number) => shared[number];
  const unpack = (step) => ({ ...step, rows: step.rows.map(at), pins: step.pins.map(at), style: at(step.style) });
  return { past: past.map(unpack), future: future.map(unpack) };
}

/** Version 1 was one entry, whose gallery was one list of one game's cards. */
function firstAsSecond({ gallery, ...rest }) {
  if (!gallery?.cards.length) return rest;
  const cards = gallery.cards.map(({ rows, targets, madeFor }, index) => ({
    rows,
    targets,
    title: `Level ${gallery.cards.length - index}`,
    madeFor,
  }));
  const shelf = { id: 0, game: gallery.game.split(" ")[0], name: "Made and kept", isMain: true, cards };
  return { ...rest, shelves: [shelf], batches: gallery.batches };
}

/** Version 2 had a list of shelves, each with its list of cards, and the deleted cards apart. */
function secondAsThird({ shelves = [], deletions = [], past = [], future = [], shown, ...state }, desk) {
  const records = {};
  const shelfId = ({ id, isMain, game }) => (isMain ? `shelf/main ${game}` : `shelf/${desk} ${id}`);
  shelves.forEach(({ cards, ...shelf }, order) => {
    const [id, all] = [shelfId(shelf), [...cards]];
    records[id] = JSON.stringify({ ...shelf, id, added: order });
    for (const [number, deletion] of [...deletions.entries()].reverse()) {
      if (deletion.shelf !== shelf.id) continue;
      for (const [place, card] of deletion.cards) all.splice(place, 0, { ...card, deleted: number + 1 });
    }
    // Another tab's cards may be on the main shelf too, and no two may share a place.
    const offset = Math.random() / 2;
    all.forEach((card, place) => {
      const own = `card/${desk} ${shelf.id} ${place}`;
      records[own] = JSON.stringify({ ...card, id: own, shelf: id, place: place + offset });
    });
  });
  const open = shelves.find(({ id }) => id === shown?.shelf);
  if (open) state.shown = { ...shown, shelf: shelfId(open) };
  const history = past.length || future.length ? JSON.stringify(packed(past, future)) : null;
  return { desk, state: JSON.stringify(state), history, records };
}

/** {desk, writers, state, history, records}, each of which may be missing. */
export function heldByTab() {
  const held = read(KEY);
  if (held && !held.isUpgrading) return held;
  const [main, history, gallery] = SECOND_KEYS.map(read);
  const first = read(FIRST_KEY);
  if (!main && !first) return held ?? {};
  const second = main ? { ...main.kept, ...gallery?.kept, ...(history && unpacked(history)) } : firstAsSecond(first);
  // The old entries stay until the server has their work. Upgrading them again then gives the same ids.
  const desk = held?.desk ?? newId();
  hold({ desk, isUpgrading: true });
  return secondAsThird(second, desk);
}

export function dropEarlierVersions() {
  for (const key of [FIRST_KEY, ...SECOND_KEYS]) sessionStorage.removeItem(key);
}
