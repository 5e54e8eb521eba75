// The gallery's panel: a page of one shelf, and what can be done with its cards.

import { cardElements, forgetViews, markCards } from "./cards.js";
import { onChosen } from "./choosing.js";
import { $, counted, html, setText, update } from "./dom.js";
import { sizeOf } from "./draft.js";
import { tell } from "./notice.js";
import * as shelving from "./shelves.js";
import { on, set, state } from "./state.js";

const SLOTS = 4;
const { chosenCards, shelves, shownShelf, showShelf } = shelving;
let onPage = [];

/** Options that are replaced would close their list under the pointer. */
function offer(select, options) {
  if (select.dataset.options === JSON.stringify(options)) return;
  select.dataset.options = JSON.stringify(options);
  select.replaceChildren(...options.map(([value, label]) => html("option", { value }, label)));
}

function showPager(shelf, page, size) {
  const count = shelf?.cards.length ?? 0;
  $("shelf-bar").hidden = !shelf;
  const label = ({ name, cards, order }) => `${name} (${cards.length}${order ? ` of ${order.count}` : ""})`;
  offer($("shelf"), shelves().map((each) => [each.id, label(each)]));
  update($("shelf"), { value: shelf?.id ?? "", title: shelf?.name ?? "" });
  $("pager").hidden = count <= size;
  setText($("page"), `${page * size + 1}–${page * size + onPage.length} of ${count.toLocaleString("en")}`);
  $("earlier-page").disabled = !page;
  $("later-page").disabled = (page + 1) * size >= count;
  $("earlier-page").onclick = () => set({ shown: { shelf: shelf.id, page: page - 1 } });
  $("later-page").onclick = () => set({ shown: { shelf: shelf.id, page: page + 1 } });
}

function showActions(shelf) {
  const selected = shelf?.cards.filter((card) => state.selection.has(card)).length ?? 0;
  const deletion = shelving.lastDeletion();
  $("gallery-actions").hidden = !shelf;
  update($("select-all"), { checked: selected > 0, indeterminate: selected > 0 && selected < shelf.cards.length });
  setText($("selected"), selected ? `${selected} selected` : "Select all");
  for (const id of ["move-earlier", "move-later", "move-to", "delete"]) $(id).disabled = !selected;
  const others = shelves().filter(({ id, isMain }) => id !== shelf.id && !isMain);
  const main = shelf?.isMain ? [] : [["main", "Made and kept"]];
  offer($("move-to"), [["", "Move to"], ...main, ...others.map(({ id, name }) => [id, name]), ["new", "A new shelf"]]);
  setText($("download-all").lastElementChild, `Download ${counted(chosenCards().length, "level")}`);
  $("undelete").hidden = !deletion.length;
  setText($("undelete").lastElementChild, `Bring back ${counted(deletion.length, "deleted level")}`);
  const games = new Set(shelving.otherShelves().map(({ game }) => game));
  setText($("other-games"), games.size ? `The levels of ${new Intl.ListFormat("en-GB").format(games)} are kept, under their game.` : "");
}

function show() {
  if (!state.game || !state.draft) return;
  const [shelf, size] = [shownShelf(), state.listing.limits.page];
  const cards = shelf?.cards ?? [];
  const page = shelf?.id === state.shown.shelf ? Math.min(state.shown.page, Math.ceil(cards.length / size) - 1) : 0;
  onPage = cards.slice(page * size, (page + 1) * size);
  const [width, height] = sizeOf(onPage[0]?.rows ?? state.draft.rows);
  const slots = Array.from({ length: shelf ? 0 : SLOTS }, () => html("div", { class: "slot" }));
  const elements = [...slots, ...cardElements(onPage, shelf?.isPack ? page * size + 1 : null)];
  // Moving an element would take its focus, and a click that is under way.
  for (const child of [...$("cards").children]) if (!elements.includes(child)) child.remove();
  elements.forEach(
    (element, at) => $("cards").children[at] === element || $("cards").insertBefore(element, $("cards").children[at]),
  );
  $("cards").classList.toggle("strips", width >= 3 * height);
  markCards(onPage);
  showPager(shelf, page, size);
  showActions(shelf);
}

function moveToShelf() {
  const [choice, moved] = [$("move-to").value, chosenCards()];
  $("move-to").value = "";
  if (!choice) return;
  const number = state.shelves.filter(({ name }) => /^Shelf \d+$/.test(name)).length + 1;
  const id = { main: shelving.mainShelf, new: () => shelving.addShelf(`Shelf ${number}`) }[choice]?.() ?? choice;
  shelving.moveToShelf(moved, id);
  tell(`Moved ${counted(moved.length, "level")} to ${shelving.shelfOf(id).name}.`);
}

$("shelf").addEventListener("change", () => showShelf($("shelf").value));
$("select-all").addEventListener("change", () =>
  set({ selection: new Set($("select-all").checked ? shownShelf().cards : []) }),
);
$("move-earlier").addEventListener("click", () => shelving.shiftCards(chosenCards(), -1));
$("move-later").addEventListener("click", () => shelving.shiftCards(chosenCards(), 1));
onChosen($("move-to"), moveToShelf, () => ($("move-to").value = ""));
$("delete").addEventListener("click", () => shelving.deleteCards(chosenCards()));
$("undelete").addEventListener("click", shelving.undoDeletion);

on("game", forgetViews);
on("shelves shown selection game", show);
on("shown", () => $("cards").parentElement.scrollTo(0, 0));
on("draft frame", () => ($("cards").children.length ? markCards(onPage) : show()));
