// Drawing the level. A long, low one is cut into bands that lie under each other, like lines of text.

import { $, clamp } from "./dom.js";
import { hasBlanks, PINNED, sizeOf } from "./draft.js";
import { drawSprite, picturesOf } from "./sprites.js";
import { on, state } from "./state.js";

const BORDER = 6;
const BAND_GAP = 8;
const LARGEST_TILE = 96;
const GLOW_MILLISECONDS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 350;
const GLOW_FRAME_MILLISECONDS = 40;
const MOST_GLOWS = 64;
const OUTSIDE = "#2b3242";
const [SKY, AMBER, VERMILION, INK, WHITE] = ["#56b4e9", "#f2a100", "#d55e00", "#1b1e28", "#ffffff"];

const canvas = $("board");
const context = canvas.getContext("2d", { alpha: false });
// Few cells change in a frame, so the ground is kept, and only those are drawn again.
const ground = { context: new OffscreenCanvas(1, 1).getContext("2d", { alpha: false }), images: [], layout: "" };
let room = { width: 0, height: 0 };
let layout = null;
let isDue = false;
let drawnRows = [];
let glows = [];
let glowTimer;

/** In the screen's own pixels, so that tiles meet without seams. */
function fit(width, height) {
  const scale = devicePixelRatio;
  const [across, down] = [room.width, room.height].map((side) => (side - 2 * BORDER) * scale);
  const gap = Math.round(BAND_GAP * scale);
  let best = null;
  for (let bands = 1; bands <= (width >= 3 * height && width > 32 ? 16 : 1); bands++) {
    const columns = Math.ceil(width / bands);
    const fitting = Math.min(LARGEST_TILE * scale, across / columns, (down - (bands - 1) * gap) / (bands * height));
    const size = Math.max(1, Math.floor(fitting));
    if (!best || size > best.size) best = { bands, columns, size, pitch: height * size + gap, width, height };
  }
  if (JSON.stringify([best, scale]) === canvas.dataset.fitted) return best;
  canvas.dataset.fitted = JSON.stringify([best, scale]);
  const pixels = { width: best.columns * best.size, height: best.bands * best.pitch - gap };
  for (const side of ["width", "height"]) {
    if (canvas[side] !== pixels[side]) canvas[side] = pixels[side];
    canvas.style[side] = `${pixels[side] / scale}px`;
  }
  return best;
}

/** Null outside the level, or with `isNearest` the cell that is nearest. */
export function cellAt(event, isNearest = false) {
  if (!layout) return null;
  const box = canvas.getBoundingClientRect();
  const across = (event.clientX - box.left - canvas.clientLeft) * devicePixelRatio;
  const down = (event.clientY - box.top - canvas.clientTop) * devicePixelRatio;
  const band = clamp(Math.floor(down / layout.pitch), isNearest ? 0 : -1, layout.bands - 1);
  const [column, y] = [across, down - band * layout.pitch].map((pixels) => Math.floor(pixels / layout.size));
  if (isNearest) {
    const x = band * layout.columns + clamp(column, 0, layout.columns - 1);
    return [Math.min(x, layout.width - 1), clamp(y, 0, layout.height - 1)];
  }
  const x = band * layout.columns + column;
  return band >= 0 && column >= 0 && column < layout.columns && x < layout.width && y < layout.height ? [x, y] : null;
}

function drawLine(path, size, colour, share) {
  context.beginPath();
  for (const [x, y] of path) context.lineTo((x + 0.5) * size, (y + 0.5) * size);
  context.lineCap = context.lineJoin = "round";
  context.strokeStyle = context.fillStyle = colour;
  context.lineWidth = Math.max(1.5, size * share);
  context.stroke();
}

function drawPath(path, size, colour, share) {
  drawLine(path, size, colour, share);
  for (const [x, y] of path.length ? [path[0], path.at(-1)] : []) {
    context.beginPath();
    context.arc((x + 0.5) * size, (y + 0.5) * size, context.lineWidth * 1.1, 0, 2 * Math.PI);
    context.fill();
  }
}

/** An outline around each pinned area, and a folded corner on each of its cells. */
function drawPins(pins, cells, size) {
  const [outline, corners] = [new Path2D(), new Path2D()];
  const edge = Math.round(clamp(size / 16, 1, 3 * devicePixelRatio));
  for (const [x, y] of cells) {
    if (pins[y][x] !== PINNED) continue;
    const [left, top] = [x * size, y * size];
    if (pins[y][x - 1] !== PINNED) outline.rect(left, top, edge, size);
    if (pins[y][x + 1] !== PINNED) outline.rect(left + size - edge, top, edge, size);
    if (pins[y - 1]?.[x] !== PINNED) outline.rect(left, top, size, edge);
    if (pins[y + 1]?.[x] !== PINNED) outline.rect(left, top + size - edge, size, edge);
    corners.moveTo(left, top);
    corners.lineTo(left + size * 0.32, top);
    corners.lineTo(left, top + size * 0.32);
  }
  // Amber alone is lost on bricks.
  context.strokeStyle = INK;
  context.lineWidth = Math.min(edge, 1.5 * devicePixelRatio);
  context.stroke(corners);
  context.fillStyle = AMBER;
  context.fill(outline);
  context.fill(corners);
}

function drawBox([x, y], size, colour, share) {
  const width = (context.lineWidth = Math.max(1, Math.round(size * share)));
  context.strokeStyle = colour;
  context.strokeRect(x * size + width / 2, y * size + width / 2, size - width, size - width);
}

/** All but the chosen area is dimmed. */
function drawArea([left, top, right, bottom], size) {
  const box = [left * size, top * size, (right - left + 1) * size, (bottom - top + 1) * size];
  const outside = new Path2D();
  outside.rect(0, 0, layout.width * size, layout.height * size);
  outside.rect(...box);
  context.fillStyle = `${INK}99`;
  context.fill(outside, "evenodd");
  context.strokeStyle = SKY;
  context.lineWidth = 2 * devicePixelRatio;
  context.strokeRect(...box);
}

function drawCross([x, y], size) {
  context.fillStyle = `${VERMILION}55`;
  context.fillRect(x * size, y * size, size, size);
  // The cross alone is lost on a monster.
  drawBox([x, y], size, VERMILION, 0.07);
  for (const [from, to] of [
    [-0.18, 0.18],
    [0.18, -0.18],
  ]) {
    drawLine(
      [
        [x - 0.18, y + from],
        [x + 0.18, y + to],
      ],
      size,
      VERMILION,
      0.09,
    );
  }
}

/** A player who is off the map is shown faintly at its edge. */
function drawHero({ hero, at, height }, size) {
  const [x, y] = [clamp(at[0], 0, layout.width - 1), clamp(at[1], 0, layout.height - 1)];
  context.globalAlpha = x === at[0] && y === at[1] ? 1 : 0.55;
  context.imageSmoothingQuality = "high";
  context.drawImage(hero, x * size, (y + 1 - height) * size, size, height * size);
  context.globalAlpha = 1;
}

const fitsFrame = (rows) => state.frame?.rows.length === rows.length && state.frame.rows[0].length === rows[0].length;

/** The server's sprites suit their neighbours. A cell that has changed since shows its tile's plain ones. */
function imageAt(rows, x, y, layer) {
  const drawn = state.scene ?? (fitsFrame(rows) ? state.frame : null);
  if (drawn?.rows[y][x] !== rows[y][x]) return picturesOf(state.game, rows[y][x])[layer];
  return drawn.sheet[drawn.layers[layer][y * layout.width + x]];
}

function drawGround(rows) {
  const { size, columns, pitch, width } = layout;
  if (ground.layout !== JSON.stringify(layout)) {
    Object.assign(ground, { images: [], layout: JSON.stringify(layout) });
    Object.assign(ground.context.canvas, { width: canvas.width, height: canvas.height });
    ground.context.fillStyle = OUTSIDE;
    ground.context.fillRect(0, 0, canvas.width, canvas.height);
  }
  rows.forEach((_, y) => {
    for (let x = 0; x < width; x++) {
      const image = imageAt(rows, x, y, 0);
      if (ground.images[y * width + x] === image) continue;
      ground.images[y * width + x] = image;
      drawSprite(ground.context, image, (x % columns) * size, Math.floor(x / columns) * pitch + y * size, size);
    }
  });
  context.drawImage(ground.context.canvas, 0, 0);
}

function drawBand(rows, first, now) {
  const { game, frame, draft, scene, cell } = state;
  const { size, columns, width } = layout;
  const fits = fitsFrame(rows);
  const cells = [];
  rows.forEach((_, y) => {
    for (let x = first; x < Math.min(width, first + columns); x++) cells.push([x, y]);
  });
  const path = scene ? scene.trail : state.showPath && fits && !game.fileError ? frame.path : [];
  if (game.hasJumps) {
    drawPath(path, size, WHITE, 0.3);
    drawPath(path, size, VERMILION, 0.17);
  } else {
    drawPath(path, size, scene ? `${SKY}66` : SKY, 0.22);
  }
  for (const [x, y] of cells) drawSprite(context, imageAt(rows, x, y, 1), x * size, y * size, size);
  if (scene) {
    if (scene.goal) drawBox(scene.goal, size, "#009e73", 0.14);
    for (const mark of scene.marks) drawCross(mark, size);
    return scene.hero && drawHero(scene, size);
  }
  context.fillStyle = SKY;
  for (const { x, y, since } of glows) {
    context.globalAlpha = 0.6 * (1 - (now - since) / GLOW_MILLISECONDS);
    context.fillRect(x * size, y * size, size, size);
  }
  context.globalAlpha = 1;
  drawPins(draft.pins, cells, size);
  if (draft.area) drawArea(draft.area, size);
  if (fits && frame.cursor) drawBox(frame.cursor, size, VERMILION, 0.09);
  if (cell) {
    drawBox(cell, size, INK, 0.12);
    drawBox(cell, size, WHITE, 0.06);
  }
}

function noteChanges(rows, now) {
  const changed = [];
  if (!state.scene && drawnRows.length === rows.length && drawnRows[0].length === rows[0].length) {
    rows.forEach((row, y) => {
      if (row !== drawnRows[y])
        [...row].forEach((char, x) => char === drawnRows[y][x] || changed.push({ x, y, since: now }));
    });
  }
  // A whole new level is no edit.
  glows = changed.length > Math.min(MOST_GLOWS, (rows.length * rows[0].length) / 5) ? [] : [...glows, ...changed];
  glows = glows.filter(({ since }) => now - since < GLOW_MILLISECONDS);
  drawnRows = rows;
}

function draw(now) {
  isDue = false;
  const { game, draft, scene } = state;
  if (!draft || game?.key !== draft.generator || !room.width) return;
  // Blanks are filled within a frame, and drawing them first would flash.
  if (hasBlanks(draft.rows, game)) return;
  const rows = scene?.rows ?? draft.rows;
  layout = fit(...sizeOf(rows));
  noteChanges(draft.rows, now);
  drawGround(rows);
  for (let band = 0; band < layout.bands; band++) {
    context.save();
    context.translate(-band * layout.columns * layout.size, band * layout.pitch);
    context.beginPath();
    context.rect(0, 0, layout.width * layout.size, layout.height * layout.size);
    context.clip();
    drawBand(rows, band * layout.columns, now);
    context.restore();
  }
  canvas.dispatchEvent(new CustomEvent("drawn", { detail: rows }));
  clearTimeout(glowTimer);
  if (glows.length) glowTimer = setTimeout(redraw, GLOW_FRAME_MILLISECONDS);
}

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

new ResizeObserver(([entry]) => {
  room = entry.contentRect;
  redraw();
}).observe($("stage"));
on("draft frame game scene cell showPath", redraw);
