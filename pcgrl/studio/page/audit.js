// The audit of a shelf: which of its levels are broken, already won, repeats or out of order.

import { $, counted, html, setText } from "./dom.js";
import { change } from "./draft.js";
import { takenFrom } from "./editing.js";
import { complain } from "./notice.js";
import { withProgress } from "./progress.js";
import { showCard, shownShelf } from "./shelves.js";
import { ask } from "./socket.js";
import { set, state } from "./state.js";

const MOST_NAMED = 100;
const dialog = $("audit");

function rowsOf(kind, found, cards) {
  function goTo(card) {
    dialog.close();
    showCard(card);
    change(takenFrom(card, state.game, state.draft));
  }
  function select() {
    dialog.close();
    set({ selection: new Set(found.map(([at]) => cards[at])) });
  }
  const named = found.slice(0, MOST_NAMED).map(([at, words]) => {
    const link = html("button", { class: "link", click: () => goTo(cards[at]) }, cards[at].title);
    return html("li", {}, link, `: ${words}`);
  });
  if (found.length > MOST_NAMED) named.push(html("li", {}, `And ${found.length - MOST_NAMED} more.`));
  const button = html("button", { class: "link", click: select, "aria-label": `Select those: ${kind}` }, "Select");
  return html(
    "tr",
    { class: found.length ? "found" : "" },
    html("th", { scope: "row" }, kind),
    html("td", {}, found.length),
    html("td", {}, html("ul", {}, ...named)),
    html("td", {}, found.length ? button : ""),
  );
}

async function audit(order) {
  const [{ name, cards }, { levels: most }] = [shownShelf(), state.listing.limits];
  if (cards.length > most) throw new Error(`An audit takes up to ${counted(most, "level")}.`);
  const levels = cards.map(({ rows, title }) => ({ rows, title: `"${title}"`, targets: {} }));
  const values = { generator: state.game.key, levels, order };
  const { findings } = await withProgress("Auditing", cards.length, (show) => ask("audit", values, show));
  setText($("audit-title"), `${name}: ${counted(cards.length, "level")}`);
  $("audit-order").replaceChildren(...state.game.metrics.map((metric) => html("option", {}, metric)));
  $("audit-order").value = order;
  const rows = Object.entries(findings).map(([kind, found]) => rowsOf(kind, found, cards));
  dialog.querySelector("tbody").replaceChildren(...rows);
  if (!dialog.open) dialog.showModal();
}

// A pack is meant to rise in what it was ramped by.
const usualOrder = () => [shownShelf().ramped, ...state.game.sliders].find((name) => state.game.metrics.includes(name));

$("audit-shelf").addEventListener("click", () => audit(usualOrder()).catch(complain));
$("audit-order").addEventListener("change", () => audit($("audit-order").value).catch(complain));
