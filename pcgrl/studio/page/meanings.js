// Asking which of the game's tiles a Tiled map's own tiles stand for.

import { $, counted, html, setText } from "./dom.js";
import { state } from "./state.js";

const dialog = $("meanings");
/** By game and tile, so that the next map of the same tileset needs no choosing. */
const remembered = new Map();

/** `unknown` lists [tile, cells]. Resolves with the name for each tile, "" for decoration; or null if cancelled. */
export function askMeanings(file, unknown) {
  const { game, tiles, floor } = state.game;
  const selects = unknown.map(([tile]) => {
    const options = tiles.map(({ name }) => html("option", {}, name));
    const select = html(
      "select",
      { "aria-label": `Tile ${tile}` },
      ...options,
      html("option", { value: "" }, "decoration"),
    );
    select.value = remembered.get(`${game} ${tile}`) ?? tiles.find(({ char }) => char === floor).name;
    return select;
  });
  setText(
    $("meanings-note"),
    `${file} has tiles of its own, listed by tileset and by the ID that Tiled shows. Say what each is in ${game}. Decoration is left out.`,
  );
  dialog
    .querySelector(".list")
    .replaceChildren(
      ...unknown.map(([tile, cells], at) =>
        html("label", {}, html("b", {}, tile), html("span", {}, counted(cells, "cell")), selects[at]),
      ),
    );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.returnValue !== "open") return resolve(null);
      unknown.forEach(([tile], at) => remembered.set(`${game} ${tile}`, selects[at].value));
      resolve(Object.fromEntries(unknown.map(([tile], at) => [tile, selects[at].value])));
    };
  });
}
