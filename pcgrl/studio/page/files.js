// Opening level files, and downloading levels.

import { $, counted, html } from "./dom.js";
import { change, hasBlanks, newDraft, takenUp } from "./draft.js";
import { askMeanings } from "./meanings.js";
import { complain, tell } from "./notice.js";
import { addShelf, chosenCards, showShelf } from "./shelves.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";
import { levelInHand } from "./targets.js";
import { showTab } from "./training.js";

const KEEP_LINK_MILLISECONDS = 60_000;
/** Is given the name and the levels of the files that are being chosen, if those are not to be worked on. */
let afterOpening = null;

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: file.size ? reader.result.split(",").at(-1) : "" });
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}. Open a level file, not a folder.`));
    reader.readAsDataURL(file);
  });

/** Null if the designer would not say what a map's own tiles mean. */
async function read(chosen, keepsGame) {
  const { fileBytes, files: most } = state.listing.limits;
  if (chosen.reduce((sum, file) => sum + file.size, 0) > fileBytes) {
    throw new Error(`The studio opens files of up to ${fileBytes / 2 ** 20} MB. \`pcgrl check\` reads larger ones.`);
  }
  if (chosen.length > most) throw new Error(`The studio opens up to ${most} files at once. Zip them.`);
  const files = await Promise.all(chosen.map(encoded));
  const { generator } = state.draft;
  for (const meanings = {}; ;) {
    const found = await ask("upload", { generator, files, meanings, keeps_game: keepsGame });
    if (!found.unknown) return found;
    const more = await askMeanings(found.name, found.unknown);
    if (!more) return null;
    Object.assign(meanings, more);
  }
}

function shelve(name, levels) {
  showShelf(addShelf(name, levels));
  showTab("gallery");
}

async function open(files, then = null) {
  const found = files.length && (await read(files, Boolean(then)));
  if (!found) return;
  const { name, levels, notes } = found;
  const say = (...words) => tell([`Opened ${name}.`, ...words, ...notes].join(" "), { stays: notes.length > 0 });
  if (then) {
    shelve(name, levels);
    say();
    return then(name, levels);
  }
  const isOwn = found.generator === state.game.key;
  const game = isOwn ? state.game : await ask("open", { generator: found.generator });
  if (!isOwn) set({ game, frame: null });
  const [{ rows, targets }] = levels;
  const base = isOwn ? state.draft : newDraft(game);
  change({ ...base, ...takenUp(rows, game), targets: { ...base.targets, ...targets } });
  const isSketch = hasBlanks(rows, game);
  if (isSketch) set({ paused: false });
  if (levels.length > 1) shelve(name, levels);
  const others = levels.length > 1 ? [`Its ${counted(levels.length, "level")} are in the gallery.`] : [];
  say(...others, isSketch ? "The sketch's drawn cells are pinned." : "The level stays as it is until you press play.");
}

export function chooseFiles(then = null) {
  afterOpening = then;
  $("file").click();
}

async function download(levels) {
  const { levels: most } = state.listing.limits;
  if (levels.length > most) throw new Error(`A download holds up to ${counted(most, "level")}. Select fewer.`);
  if (levels.some(({ rows }) => hasBlanks(rows, state.game))) {
    throw new Error("A sketch is not a level yet. Click it to have it filled, then download that.");
  }
  const { name, data } = await ask("download", { generator: state.draft.generator, format: state.format, levels });
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_LINK_MILLISECONDS);
}

$("open").addEventListener("click", () => chooseFiles());
$("file").addEventListener("change", () => {
  open([...$("file").files], afterOpening).catch(complain);
  $("file").value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  open([...event.dataTransfer.files]).catch(complain);
});
$("download").addEventListener("click", () => state.frame && download([levelInHand()]).catch(complain));
$("download-all").addEventListener("click", () =>
  download(chosenCards().map(({ rows, targets }) => ({ rows, targets }))).catch(complain),
);
for (const id of ["format", "shelf-format"]) $(id).addEventListener("change", () => set({ format: $(id).value }));

on("game format", () => {
  const { formats } = state.game;
  state.format = formats.includes(state.format) ? state.format : formats[0];
  for (const select of [$("format"), $("shelf-format")]) {
    select.replaceChildren(...formats.map((name) => html("option", {}, name)));
    select.value = state.format;
  }
});
