// Opening level files.

import { $, counted } from "./dom.js";
import { change, hasBlanks, newDraft } from "./draft.js";
import { takenFrom } from "./editing.js";
import { askMeanings } from "./meanings.js";
import { complain, tell } from "./notice.js";
import { openGame } from "./opening.js";
import { refreshList } from "./picker.js";
import { addShelf, shelfOf, showShelf } from "./shelves.js";
import { ask } from "./socket.js";
import { set, state } from "./state.js";
import { showTab } from "./training.js";

/** Is given the name and the levels of the files that are being chosen, if those are not to be worked on. */
let afterOpening = null;

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    const name = file.path ?? file.name;
    reader.onload = () => resolve({ name, data: file.size ? reader.result.split(",").at(-1) : "" });
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}.`));
    reader.readAsDataURL(file);
  });

/** The files of a dropped file or folder, each with its `path`. It stops once it has more than the studio opens. */
async function filesIn(entry, found) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return found.push(Object.assign(file, { path: entry.fullPath }));
  }
  const [reader, entries] = [entry.createReader(), []];
  for (let more; (more = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    entries.push(...more.filter(({ name }) => !name.startsWith(".")));
  }
  entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  for (const each of entries) if (found.length <= state.listing.limits.files) await filesIn(each, found);
}

async function dropped({ items, files }) {
  const [entries, found] = [[...items].map((item) => item.webkitGetAsEntry()).filter(Boolean), []];
  if (!entries.some(({ isDirectory }) => isDirectory)) return [...files];
  for (const entry of entries) await filesIn(entry, found);
  return found;
}

/** Null if the designer would not say what a map's own tiles mean. */
async function read(chosen, keepsGame) {
  const { fileBytes, files: most } = state.listing.limits;
  if (chosen.reduce((sum, file) => sum + file.size, 0) > fileBytes) {
    throw new Error(`The studio opens files of up to ${fileBytes / 2 ** 20} MB. \`pcgrl check\` reads larger ones.`);
  }
  if (chosen.length > most) throw new Error(`The studio opens up to ${counted(most, "file")} at once.`);
  const files = await Promise.all(chosen.map(encoded));
  const { generator } = state.draft;
  for (const meanings = {}; ;) {
    const found = await ask("upload", { generator, files, meanings, keeps_game: keepsGame });
    if (!found.unknown) return found;
    const more = await askMeanings(found);
    if (!more) return null;
    Object.assign(meanings, more);
  }
}

/** Returns the shelf. Files that are on one already, just as they are, do not get another. */
function shelve(name, { levels, ...more }) {
  const isAsOpened = (card, at) => !card.original && JSON.stringify(card.origin) === JSON.stringify(levels[at].origin);
  const alike = state.shelves.filter(({ source }) => source === more.source);
  const same = alike.find(({ cards }) => cards.length === levels.length && cards.every(isAsOpened));
  const earlier = state.shelves.filter((shelf) => shelf.fileName === name && shelf.game === more.game).length;
  return same ?? shelfOf(addShelf(earlier ? `${name}, no. ${earlier + 1}` : name, levels, { ...more, fileName: name }));
}

async function open(files, then = null) {
  const found = files.length && (await read(files, Boolean(then)));
  if (!found) return;
  const { name, notes } = found;
  const isMixed = found.shelves.length > 1;
  const [{ id, cards }, ...others] = found.shelves.map((shelf) => shelve(name, { ...shelf, isMixed }));
  const { generator } = found.shelves[0];
  const say = (...words) =>
    tell([`Opened ${name}.`, ...words, ...notes].join(" "), { stays: notes.length + others.length > 0 });
  showShelf(id);
  showTab("gallery");
  set({ isAsOpened: true });
  if (then) {
    say();
    return then(name, cards);
  }
  // A PuzzleScript game that was opened is new to the list, or has new rules.
  if (found.isGame) await refreshList();
  const isOwn = generator === state.game.key && !found.isGame;
  const game = isOwn ? state.game : await openGame(generator);
  if (!isOwn) set({ game, frame: null });
  const base = isOwn ? state.draft : newDraft(game);
  const isSketch = hasBlanks(cards[0].rows, game);
  change({ ...base, ...takenFrom(cards[0], game, base) });
  if (isSketch) set({ paused: false });
  say(
    ...(cards.length > 1 ? [`Its ${counted(cards.length, "level")} are in the gallery.`] : []),
    ...others.map((shelf) => `It also has ${counted(shelf.cards.length, "level")} of ${shelf.game}, kept under that game.`),
    isSketch ? "The sketch's drawn cells are pinned." : "The level stays as it is until you press play.",
  );
}

export function chooseFiles(then = null) {
  afterOpening = then;
  $("file").click();
}

$("open").addEventListener("click", () => chooseFiles());
$("file").addEventListener("change", () => {
  open([...$("file").files], afterOpening).catch(complain);
  [$("file").value, afterOpening] = ["", null];
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  dropped(event.dataTransfer).then(open).catch(complain);
});
