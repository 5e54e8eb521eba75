// Down: fetch the key and reach the door, floor after floor. Each is made in the browser, while the last is played.
//
//     pcgrl export --game zelda_ctrl --like rooms --width 32 --height 24 --format web --out examples/browser/dungeon/
//     python -m http.server --directory examples/browser
import { load } from "./dungeon/generator.js";

const CELL = 40, HEARTS = 5, SIGHT = 7, MILLISECONDS_A_FRAME = 4;
const TURNS_A_MOVE = { bat: 1, scorpion: 2, spider: 3 };
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], " ": [0, 0] };
Object.assign(STEPS, { a: STEPS.ArrowLeft, d: STEPS.ArrowRight, w: STEPS.ArrowUp, s: STEPS.ArrowDown });

const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
const sprites = Object.assign(new Image(), { src: "dungeon/tiles.png" });
const [generator] = await Promise.all([load(), sprites.decode()]);
const { width, height, tiles } = generator.game, names = tiles.map((tile) => tile.name);
// With no seed, everyone has the same dungeon for a day.
const seed = (parseInt(new URLSearchParams(location.search).get("seed")) || Math.floor(Date.now() / 864e5)) >>> 0;
const show = (selector, text) => { document.querySelector(selector).textContent = text; };
let depth, hearts, floor, next, showsRoute = false;

// Deeper floors have a longer route, and more enemies that start nearer.
function request(number) {
  const length = Math.min(30 + 12 * number, 180), enemies = Math.min(1 + number, 16);
  const targets = { "path-length": [length, length + 8], enemies, "nearest-enemy": [Math.max(9 - number, 3), Infinity] };
  return { seed: 1000 * seed + number, targets };
}

async function make(number) {
  generator.begin(request(number));
  while (!generator.work(MILLISECONDS_A_FRAME)) await new Promise(requestAnimationFrame);
  return generator.level;
}

async function descend() {
  floor = null;
  const level = await next;
  if (!level) return show("[role=status]", generator.reason);
  const things = level.things.map((thing) => ({ ...thing }));
  floor = { level, things, player: things.find((thing) => thing.tile === "player"), turn: 0 };
  next = make(++depth + 1);
  draw("Fetch the key, and then reach the door.");
}

async function restart() {
  floor = null;
  await next;
  [depth, hearts, next] = [0, HEARTS, make(1)];
  await descend();
}

const isOpen = (x, y) => x >= 0 && y >= 0 && x < width && y < height && names[floor.level.tiles[y][x]] !== "solid";
const thingAt = (x, y) => floor.things.find((thing) => thing.x === x && thing.y === y);
const distance = (x, y) => Math.abs(x - floor.player.x) + Math.abs(y - floor.player.y);

function play([across, down]) {
  if (!hearts) return restart();
  const x = floor.player.x + across, y = floor.player.y + down, thing = thingAt(x, y);
  if (!isOpen(x, y)) return;
  if (thing?.tile === "door") {
    if (floor.things.some((other) => other.tile === "key")) return draw("The door is locked.");
    hearts = Math.min(HEARTS, hearts + 1);
    return descend();
  }
  const news = [];
  if (thing && thing !== floor.player) {
    floor.things.splice(floor.things.indexOf(thing), 1);
    news.push(thing.tile === "key" ? "You have the key." : `You strike down the ${thing.tile}.`);
  }
  if (!(thing?.tile in TURNS_A_MOVE)) Object.assign(floor.player, { x, y });
  floor.turn++;
  for (const enemy of floor.things.filter(({ tile }) => floor.turn % TURNS_A_MOVE[tile] === 0)) news.push(chase(enemy));
  draw(hearts ? news.join(" ").trim() : `You fell on floor ${depth}. Move to try again.`);
}

function chase(enemy) {
  const away = distance(enemy.x, enemy.y);
  if (away === 1) {
    hearts = Math.max(0, hearts - 1);
    return `The ${enemy.tile} bites.`;
  }
  const nearer = Object.values(STEPS).map(([across, down]) => ({ x: enemy.x + across, y: enemy.y + down }))
    .find(({ x, y }) => away <= SIGHT && distance(x, y) < away && isOpen(x, y) && !thingAt(x, y));
  Object.assign(enemy, nearer);
}

function draw(news) {
  const side = sprites.height, { level } = floor;
  const put = (name, x, y) => pen.drawImage(sprites, names.indexOf(name) * side, 0, side, side, (x + 1) * CELL, (y + 1) * CELL, CELL, CELL);
  Object.assign(canvas, { width: (width + 2) * CELL, height: (height + 2) * CELL });
  for (let y = -1; y <= height; y++) for (let x = -1; x <= width; x++) put(isOpen(x, y) ? "empty" : "solid", x, y);
  for (const { tile, x, y } of floor.things) put(tile, x, y);
  Object.assign(pen, { strokeStyle: "#f0801ab0", lineWidth: CELL / 8, lineJoin: "round" });
  for (const [x, y] of showsRoute ? level.path : []) pen.lineTo((x + 1.5) * CELL, (y + 1.5) * CELL);
  pen.stroke();
  show("#floor", `Floor ${depth}`);
  show("#hearts", "♥".repeat(hearts).padEnd(HEARTS, "♡"));
  show("#steps", `${floor.turn} turns. The shortest route takes ${level.metrics["path-length"]}.`);
  show("[role=status]", news || "\u00a0");
}

addEventListener("keydown", (event) => {
  const key = event.key.length > 1 ? event.key : event.key.toLowerCase();
  if (!floor || event.ctrlKey || event.metaKey || event.altKey || !(key in STEPS || key === "h")) return;
  event.preventDefault();
  if (key !== "h") return play(STEPS[key]);
  showsRoute = !showsRoute;
  draw();
});
canvas.addEventListener("pointerdown", (event) => {
  if (!floor) return;
  const across = Math.floor(event.offsetX / canvas.clientWidth * (width + 2)) - 1 - floor.player.x;
  const down = Math.floor(event.offsetY / canvas.clientHeight * (height + 2)) - 1 - floor.player.y;
  play(Math.abs(across) > Math.abs(down) ? [Math.sign(across), 0] : [0, Math.sign(down)]);
});
restart();
