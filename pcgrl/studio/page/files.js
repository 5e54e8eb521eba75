// Opening level files, and downloading levels.

import { $, counted, html } from "./dom.js";
import { change, FREE, hasBlanks, mapCells, newDraft, PINNED } from "./draft.js";
import { addCards, cards } from "./gallery.js";
import { complain, tell } from "./notice.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";
import { targetOf } from "./targets.js";

const KEEP_LINK_MILLISECONDS = 60_000;

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: file.size ? reader.result.split(",").at(-1) : "" });
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}. Open a level file, not a folder.`));
    reader.readAsDataURL(file);
  });

async function open(files) {
  const { fileBytes } = state.listing.limits;
  if (!files.length) return;
  if (files.reduce((sum, file) => sum + file.size, 0) > fileBytes) {
    throw new Error(`The studio opens files of up to ${fileBytes / 2 ** 20} MB. \`pcgrl check\` reads larger ones.`);
  }
  const found = await ask("upload", { generator: state.draft.generator, files: await Promise.all(files.map(encoded)) });
  const isOwn = found.generator === state.game.key;
  const game = isOwn ? state.game : await ask("open", { generator: found.generator });
  const isSketch = hasBlanks(found.rows, game);
  const pins = mapCells(found.rows, (char) => (isSketch && char !== game.blank ? PINNED : FREE));
  if (!isOwn) set({ game, frame: null });
  change({ ...(isOwn ? {} : newDraft(game)), rows: found.rows, pins });
  set({ paused: !isSketch });
  if (found.cards.length) addCards(found.cards);
  const others =
    found.count > 1 ? ` It holds ${counted(found.count, "level")}, and the gallery shows ${found.cards.length}.` : "";
  const next = isSketch ? "Its drawn cells are pinned." : "The generator is paused, so the level stays as it is.";
  tell(`Opened ${found.name}.${others} ${next}`);
}

async function download(levels) {
  const { name, data } = await ask("download", { generator: state.draft.generator, format: state.format, levels });
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_LINK_MILLISECONDS);
}

function drawnLevel() {
  const asked = ([name, [low, high]]) => low > 0 || high < state.frame.metrics[name].ceiling;
  const targets = state.game.metrics.map((name) => [name, targetOf(name)]).filter(asked);
  // Just after a reseed, the board still shows the level before.
  const { rows } = hasBlanks(state.draft.rows, state.game) ? state.frame : state.draft;
  return { rows, targets: Object.fromEntries(targets) };
}

$("open").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", () => {
  open([...$("file").files]).catch(complain);
  $("file").value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  open([...event.dataTransfer.files]).catch(complain);
});
$("download").addEventListener("click", () => state.frame && download([drawnLevel()]).catch(complain));
$("download-all").addEventListener("click", () =>
  download(cards().map(({ rows, targets }) => ({ rows, targets }))).catch(complain),
);
$("format").addEventListener("change", () => set({ format: $("format").value }));

on("game", () => {
  const { formats } = state.game;
  $("format").replaceChildren(...formats.map((name) => html("option", {}, name)));
  $("format").value = state.format = formats.includes(state.format) ? state.format : formats[0];
});
