// Asking which of the game's tiles a file's own tiles stand for.

import { $, counted, html, setText } from "./dom.js";
import { state } from "./state.js";

const dialog = $("meanings");
/** By game and tile, so that the next map of the same tileset needs no choosing. */
const remembered = new Map();
/** By the kind of row: what it means to choose none of the game's tiles. */
const NONE = { terrain: "ask tile by tile", tile: "decoration", object: "decoration", gap: "open, to be filled" };

/** `unknown` has a row for each question. Resolves with a tile's name, or "", for each key; or null if cancelled. */
export function askMeanings({ name: file, unknown, lacking }) {
  const { game, tiles } = state.game;
  const selects = unknown.map(({ key, label, kind, guess }) => {
    const options = tiles.map(({ name }) => html("option", {}, name));
    const select = html("select", { "aria-label": label }, ...options, html("option", { value: "" }, NONE[kind]));
    select.value = remembered.get(`${game} ${key}`) ?? guess;
    return select;
  });
  const pictures = lacking.length ? ` To see every picture, open it along with ${lacking.join(" and ")}.` : "";
  setText(
    $("meanings-note"),
    `${file} has tiles of its own. Check what each is in ${game}: these are guesses. Decoration plays no part, and stays in the map.${pictures}`,
  );
  const row = ({ label, kind, count, picture }, at) =>
    html(
      "label",
      {},
      picture ? html("img", { src: picture, alt: "" }) : html("i"),
      html("b", {}, label),
      html("span", {}, count ? counted(count, kind === "object" ? "object" : "cell") : ""),
      selects[at],
    );
  dialog.querySelector(".list").replaceChildren(...unknown.map(row));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.returnValue !== "open") return resolve(null);
      unknown.forEach(({ key }, at) => remembered.set(`${game} ${key}`, selects[at].value));
      resolve(Object.fromEntries(unknown.map(({ key }, at) => [key, selects[at].value])));
    };
  });
}
