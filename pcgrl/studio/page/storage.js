// What outlives a reload, in the tab's own storage. Its parts are written apart, since most seldom change.

const VERSION = 2;
const KEY = `pcgrl-studio-${VERSION}`;
const FIRST_KEY = "pcgrl-studio-1";

function read(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

function write(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify({ version: VERSION, ...value }));
    return true;
  } catch {
    return false;
  }
}

/** Steps share most of their rows and their style, so each is written once, and then referred to by its number. */
function packed(past, future) {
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

function unpacked({ past, future, shared }) {
  const at = (number) => shared[number];
  const unpack = (step) => ({ ...step, rows: step.rows.map(at), pins: step.pins.map(at), style: at(step.style) });
  return { past: past.map(unpack), future: future.map(unpack) };
}

/** Version 1 was one entry, whose gallery was one list of one game's cards. */
function upgraded({ gallery, ...rest }) {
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

export function restored() {
  const [main, history, gallery] = [KEY, `${KEY}-history`, `${KEY}-gallery`].map(read);
  if (!main) return upgraded(read(FIRST_KEY) ?? {});
  return { ...main.kept, ...gallery?.kept, ...(history && unpacked(history)) };
}

let written = {};

/** Returns what there was no room for, in words, if anything. The level matters most, and the oldest steps least. */
export function save({ past, future, shelves, deletions, ...kept }) {
  const attempt = (key, value) => {
    if (write(key, value)) return true;
    for (const spare of [FIRST_KEY, `${KEY}-history`]) sessionStorage.removeItem(spare);
    written.past = null;
    return write(key, value);
  };
  let lost = attempt(KEY, { kept }) ? null : "the level";
  if (shelves !== written.shelves || deletions !== written.deletions) {
    const fits = [deletions, []].some((deletions) => attempt(`${KEY}-gallery`, { kept: { shelves, deletions } }));
    if (!fits) lost ??= "the gallery's latest changes";
  }
  if (past !== written.past || future !== written.future) {
    let steps = Math.max(1, past.length, future.length);
    while (steps && !write(`${KEY}-history`, packed(past.slice(-steps), future.slice(-steps)))) {
      steps >>= 1;
      lost ??= "the oldest undo steps";
    }
  }
  written = { past, future, shelves, deletions };
  return lost;
}
