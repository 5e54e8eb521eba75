// The page that shows the generator working. A game needs only generator.js and generator.wasm.
import { load } from "./generator.js";

const MILLISECONDS_A_FRAME = 8, CELL_PIXELS = 48;
const form = document.querySelector("form"), status = document.querySelector("[role=status]");
const canvas = document.querySelector("canvas"), sprites = Object.assign(new Image(), { src: "tiles.png" });
const [generator] = await Promise.all([load(), sprites.decode()]);
const { game } = generator, fields = new Map();
let frame = 0;

document.title = document.querySelector("h1").textContent = `${game.name}, ${game.width}x${game.height}`;
for (const [name, [low, high]] of Object.entries(game.controls)) {
  const label = Object.assign(document.createElement("label"), { textContent: name });
  const field = Object.assign(document.createElement("input"), { type: "number", min: 0, placeholder: `${low} to ${high}` });
  label.append(field);
  form.querySelector("button").before(label);
  fields.set(name, field);
}

function draw(level) {
  const size = CELL_PIXELS, pen = canvas.getContext("2d");
  Object.assign(canvas, { width: game.width * size, height: game.height * size });
  // Backwards, so that a large tile is drawn over the rest of its cells.
  for (let y = game.height - 1; y >= 0; y--) {
    for (let x = game.width - 1; x >= 0; x--) {
      const id = level.tiles[y][x], { width, height } = game.tiles[id];
      pen.drawImage(sprites, id * sprites.height, 0, sprites.height, sprites.height, x * size, y * size, width * size, height * size);
    }
  }
  Object.assign(pen, { strokeStyle: "#f0801ab0", lineWidth: size / 8, lineJoin: "round" });
  for (const [x, y] of level.path) pen.lineTo((x + 0.5) * size, (y + 0.5) * size);
  pen.stroke();
}

function work(spent) {
  const started = performance.now(), isDone = generator.work(MILLISECONDS_A_FRAME), { level } = generator;
  spent += performance.now() - started;
  canvas.hidden = isDone && !level;
  if (!isDone) {
    status.textContent = "Working.";
    frame = requestAnimationFrame(() => work(spent));
  } else if (level) {
    draw(level);
    const metrics = Object.entries(level.metrics).map(([name, value]) => `${name} ${value ?? "unknown"}`);
    status.textContent = `Made in ${spent.toFixed(1)} ms: ${metrics.join(", ")}.`;
  } else {
    status.textContent = generator.reason;
  }
}

function generate() {
  const given = [...fields].filter(([, field]) => field.value);
  cancelAnimationFrame(frame);
  try {
    const targets = Object.fromEntries(given.map(([name, field]) => [name, field.valueAsNumber]));
    generator.begin({ seed: form.seed.valueAsNumber, targets });
    work(0);
  } catch (error) {
    status.textContent = error.message;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.submitter?.name === "next") form.seed.stepUp();
  generate();
});
generate();
