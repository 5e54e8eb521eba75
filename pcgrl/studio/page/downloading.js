// Downloading the level in hand, or a shelf. What was opened from files comes back as those files, with its edits.

import { $, counted, html, update } from "./dom.js";
import { hasBlanks } from "./draft.js";
import { cardInHand } from "./editing.js";
import { complain, tell } from "./notice.js";
import { withProgress } from "./progress.js";
import { chosenCards, shownShelf } from "./shelves.js";
import { ask } from "./socket.js";
import { on, set, state } from "./state.js";
import { levelInHand } from "./targets.js";

const AS_OPENED = "as opened";
const KEEP_LINK_MILLISECONDS = 60_000;

/** Hands the browser a file that the server made, and says what the server noted. */
export function saveFile({ name, data, notes }) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_LINK_MILLISECONDS);
  if (notes.length) tell(notes.join(" "), { stays: true });
}

/** The shelf that was opened from the card's file, wherever the card is now. */
const homeOf = (card) => card?.origin && state.shelves.find(({ source }) => source === card.origin.source);

/** Choosing the format that the files have already must not cost them their notes. */
const formatFor = (shelf) =>
  shelf?.source && (state.isAsOpened || state.format === shelf.format) ? AS_OPENED : state.format;

/** A file of two games has a shelf for each, and a download has the changes to only one. */
function editsLeftOut({ fileName, game }) {
  const isChanged = ({ cards, deleted }) => deleted.length || cards.some(({ original }) => original);
  return state.shelves
    .filter((other) => other.fileName === fileName && other.game !== game && other.isMixed && isChanged(other))
    .map((other) => `This download lacks your changes to its levels of ${other.game}. Download those from that game.`);
}

async function download(cards, shelf) {
  const [{ levels: most }, format] = [state.listing.limits, formatFor(shelf)];
  if (cards.length > most) throw new Error(`A download holds up to ${counted(most, "level")}. Select fewer.`);
  if (format !== AS_OPENED && cards.some(({ rows }) => hasBlanks(rows, state.game))) {
    throw new Error("A sketch is not a level yet. Click it to have it filled, then download that.");
  }
  const levels = cards.map(({ rows, targets, title, origin }) => ({ rows, targets, title, origin }));
  const isWhole = shelf?.cards.length === cards.length && cards.every((card) => card.shelf === shelf.id);
  const files = shelf?.source ? { name: shelf.fileName, source: shelf.source, is_whole: isWhole } : {};
  const values = { generator: state.draft.generator, format, levels, ...files };
  const file = await withProgress("Writing", levels.length, (show) => ask("download", values, show));
  saveFile({ ...file, notes: [...file.notes, ...(format === AS_OPENED && isWhole ? editsLeftOut(shelf) : [])] });
}

function showFormats() {
  if (!state.game) return;
  const { formats } = state.game;
  state.format = formats.includes(state.format) ? state.format : formats[0];
  for (const [select, shelf] of [
    [$("format"), homeOf(cardInHand())],
    [$("shelf-format"), shownShelf()],
  ]) {
    const names = [...(shelf?.source ? [AS_OPENED] : []), ...formats];
    if (select.dataset.names !== String(names)) select.replaceChildren(...names.map((name) => html("option", {}, name)));
    select.dataset.names = names;
    update(select, { value: shelf?.source && state.isAsOpened ? AS_OPENED : state.format });
  }
}

$("download").addEventListener("click", () => {
  const card = cardInHand();
  if (state.frame) download([card ?? levelInHand()], homeOf(card)).catch(complain);
});
$("download-all").addEventListener("click", () => download(chosenCards(), shownShelf()).catch(complain));
for (const select of [$("format"), $("shelf-format")]) {
  select.addEventListener("change", () =>
    set(select.value === AS_OPENED ? { isAsOpened: true } : { isAsOpened: false, format: select.value }),
  );
}

let lastCard;
on("game format isAsOpened shelves shown", showFormats);
on("draft", () => lastCard === (lastCard = state.draft.card) || showFormats());
