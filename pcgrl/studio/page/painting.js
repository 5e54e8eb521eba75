// The brushes, and using them on the level with a pointer or the keyboard.

import { cellAt } from "./board.js";
import { $, ARROWS, clamp, html, icon, setText, update } from "./dom.js";
import { change, endGesture, erase, FREE, gesture, mapCells, PINNED, redo, sizeOf, undo, withCell } from "./draft.js";
import { cellsOf, largeTiles, withWholeTiles } from "./large.js";
import { picturesOf } from "./sprites.js";
import { on, set, state } from "./state.js";

const SWATCH_PIXELS = 78;
const board = $("board");
let stroke = null;
let pastAtStart = null;
let lastCell = [0, 0];
/** Of the stroke under way: the cell where it began, and {cell, char, pin} for what its one piece now covers.
 * For a large tile, that is the {rows, pins} from before the stroke. */
let [anchor, covered] = [null, null];

/** A tile's character, "pin", "unpin" or "area". */
const brush = () => $("tools").querySelector(":checked").value;

function check(value) {
  for (const input of $("tools").querySelectorAll("input")) if (input.value === value) input.checked = true;
}

/** Another brush starts another stroke. */
export function chooseBrush(value) {
  check(value);
  anchor = null;
  set({ brushes: { ...state.brushes, [state.game.game]: brush() } });
}

function showBrushes() {
  const { game } = state;
  const tool = (value, name, key, face) =>
    html(
      "label",
      { title: key ? `${name} (${key})` : name },
      html("input", { type: "radio", name: "brush", class: "unseen", value, "aria-label": name }),
      face,
    );
  const tiles = game.tiles.map(({ char, name }, index) => {
    if (game.tiles.some(({ filler }) => filler === char)) return "";
    const swatch = html("canvas", { width: SWATCH_PIXELS, height: SWATCH_PIXELS });
    const context = swatch.getContext("2d");
    context.imageSmoothingQuality = "high";
    for (const image of picturesOf(game, char)) if (image) context.drawImage(image, 0, 0, SWATCH_PIXELS, SWATCH_PIXELS);
    return tool(char, name, index < 9 && index + 1, swatch);
  });
  $("tools").replaceChildren(
    ...tiles,
    tool("pin", "Pin cells", "P", icon("pin")),
    tool("unpin", "Unpin cells", "U", icon("unpin")),
    tool("area", "Choose an area to redraw", "A", icon("area")),
  );
  check(game.wall ?? game.tiles[1].char);
  check(state.brushes[game.game]);
  $("pin-paint").checked = state.pinsPaint;
}

/** Whether nothing but the stroke under way has changed the level since it began. */
const isStroking = () => gesture() === "stroke" || state.past === pastAtStart;

function beginStroke(cell) {
  endGesture();
  [anchor, covered, pastAtStart] = [cell, null, state.past];
}

/** Floor replaces the whole of each large tile that is on one of these cells. */
function withoutLargeTiles({ rows, pins }, cells) {
  for (const cell of withWholeTiles(state.game, rows, cells).slice(cells.length)) {
    [rows, pins] = [withCell(rows, cell, state.game.floor), withCell(pins, cell, FREE)];
  }
  return { rows, pins };
}

/** It lies round the cell, or as near as the map's edges allow. One stroke places one, and drags it about. */
function placeLarge({ char, size, filler, isSingle }, cell) {
  let { rows, pins } = (covered ??= { rows: state.draft.rows, pins: state.draft.pins });
  const room = sizeOf(rows).map((side, axis) => side - size[axis]);
  if (room.some((spare) => spare < 0)) return { rows, pins };
  const corner = cell.map((at, axis) => clamp(at - Math.floor((size[axis] - 1) / 2), 0, room[axis]));
  const cells = cellsOf(state.game, char, corner);
  const others = isSingle ? largeTiles(state.game, rows).filter(([[x, y]]) => rows[y][x] === char) : [];
  ({ rows, pins } = withoutLargeTiles({ rows, pins }, [...cells, ...others.flat()]));
  for (const each of cells) {
    rows = withCell(rows, each, each === cells[0] ? char : filler);
    if ($("pin-paint").checked) pins = withCell(pins, each, PINNED);
  }
  return { rows, pins };
}

/** A level has one of these, so painting it moves it. What it is dragged over comes back, and it stops at no pin but floor's. */
function movePiece({ rows, pins }, piece, cells) {
  const { floor, stacks } = state.game;
  const cell = cells.findLast(([x, y]) => pins[y][x] !== PINNED || rows[y][x] === floor || String([x, y]) === String(anchor));
  if (!cell) return { rows, pins };
  if (covered && rows[covered.cell[1]][covered.cell[0]] === piece) {
    [rows, pins] = [withCell(rows, covered.cell, covered.char), withCell(pins, covered.cell, covered.pin)];
  }
  const left = new Map([
    [piece, floor],
    ...stacks.filter(([, top]) => top === piece).map(([own, , bottom]) => [own, bottom]),
  ]);
  pins = mapCells(pins, (pin, x, y) => (rows[y][x] === piece ? FREE : pin));
  rows = mapCells(rows, (char) => left.get(char) ?? char);
  ({ rows, pins } = withoutLargeTiles({ rows, pins }, [cell]));
  covered = { cell, char: rows[cell[1]][cell[0]], pin: pins[cell[1]][cell[0]] };
  return { rows: withCell(rows, cell, piece), pins: $("pin-paint").checked ? withCell(pins, cell, PINNED) : pins };
}

function apply(tool, stroked) {
  const { game, draft } = state;
  const cells = stroked.filter(([x, y]) => draft.rows[y]?.[x]);
  if (draft.generator !== game.key || !cells.length) return;
  if (tool === "area") {
    const ends = [Math.min, Math.max].flatMap((end) => anchor.map((at, axis) => end(at, cells.at(-1)[axis])));
    return change({ area: ends }, "stroke");
  }
  const tile = game.tiles.find(({ char }) => char === tool);
  if (tile?.size) return change(placeLarge(tile, cells.at(-1)), "stroke");
  if (tile?.isSingle) return change(movePiece(draft, tool, cells), "stroke");
  let { rows, pins } = tile ? withoutLargeTiles(draft, cells) : draft;
  for (const cell of tile ? cells : withWholeTiles(game, rows, cells)) {
    if (tile) rows = withCell(rows, cell, tool);
    if (!tile || $("pin-paint").checked) pins = withCell(pins, cell, tool === "unpin" ? FREE : PINNED);
  }
  change({ rows, pins }, "stroke");
}

/** So that a fast stroke leaves no gaps. */
function line([x0, y0], [x1, y1]) {
  const length = Math.max(1, Math.abs(x1 - x0), Math.abs(y1 - y0));
  const along = (from, to, step) => Math.round(from + ((to - from) * (step + 1)) / length);
  return Array.from({ length }, (_, step) => [along(x0, x1, step), along(y0, y1, step)]);
}

board.addEventListener("pointerdown", (event) => {
  const cell = cellAt(event);
  if (!cell || state.scene || event.button === 1) return;
  board.setPointerCapture(event.pointerId);
  beginStroke(cell);
  stroke = { tool: event.button === 2 ? "unpin" : brush(), last: (lastCell = cell) };
  apply(stroke.tool, [cell]);
});
board.addEventListener("pointermove", (event) => {
  const cell = cellAt(event);
  if (String(cell) !== String(state.cell)) set({ cell });
  if (stroke?.tool === "area") return apply("area", [cellAt(event, true)]);
  if (!stroke || String(cell) === String(stroke.last)) return;
  // From one band of a long level to the next is no line.
  const isNear = cell && stroke.last && Math.abs(cell[0] - stroke.last[0]) <= 24;
  if (cell) apply(stroke.tool, isNear ? line(stroke.last, cell) : [cell]);
  // A fast stroke that leaves the level has passed over its edge.
  const edge = !cell && stroke.last && cellAt(event, true);
  if (edge && Math.abs(edge[0] - stroke.last[0]) <= 24) apply(stroke.tool, line(stroke.last, edge));
  stroke.last = cell;
});
board.addEventListener("lostpointercapture", () => (stroke = null));
board.addEventListener("contextmenu", (event) => event.preventDefault());
for (const name of ["pointerleave", "blur"]) board.addEventListener(name, () => set({ cell: null }));

board.addEventListener("keydown", (event) => {
  const move = ARROWS[event.key];
  if (state.scene || !state.frame || event.altKey || event.ctrlKey || event.metaKey) return;
  if (!move && event.key !== "Enter") return;
  event.preventDefault();
  const size = sizeOf(state.draft.rows);
  const from = state.cell ?? lastCell;
  lastCell = from.map((at, axis) => clamp(at + (move?.[axis] ?? 0), 0, size[axis] - 1));
  set({ cell: lastCell });
  if (!move || !event.shiftKey || !anchor || !isStroking()) beginStroke(move && event.shiftKey ? from : lastCell);
  if (!move || event.shiftKey) apply(brush(), [from, lastCell]);
});
board.addEventListener("focus", () => board.matches(":focus-visible") && set({ cell: state.cell ?? lastCell }));

$("tools").addEventListener("change", () => chooseBrush(brush()));
$("pin-paint").addEventListener("change", () => set({ pinsPaint: $("pin-paint").checked }));
$("undo").addEventListener("click", undo);
$("redo").addEventListener("click", redo);
$("unpin-all").addEventListener("click", () => change({ pins: mapCells(state.draft.pins, () => FREE) }));
$("erase").addEventListener("click", erase);
$("whole-level").addEventListener("click", () => change({ area: null }));
$("show-path").addEventListener("click", () => set({ showPath: !state.showPath }));

on("game", showBrushes);
on("draft showPath", () => {
  update($("undo"), { disabled: !state.past.length });
  update($("redo"), { disabled: !state.future.length });
  update($("unpin-all"), { hidden: !state.draft.pins.some((row) => row.includes(PINNED)) });
  update($("area-actions"), { hidden: !state.draft.area });
  update($("show-path"), { ariaPressed: state.showPath });
});
on("cell draft", () => {
  const [x, y] = state.cell ?? [];
  const name = state.cell && state.game.tiles.find(({ char }) => char === state.draft.rows[y]?.[x])?.name;
  setText($("cell"), name ? `${x}, ${y}: ${state.draft.pins[y][x] === PINNED ? "pinned " : ""}${name}` : "");
});
