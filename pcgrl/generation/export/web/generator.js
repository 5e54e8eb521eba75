// A level generator that pcgrl exported. generator.d.ts describes it. It runs in browsers, workers and node.

// The numbers of pcgrl.h, and the places of its fields where a pointer takes four bytes.
const WORKING = 1, BAD_ARGUMENT = 4, USUAL_ATTEMPTS = 20, NONE = -1;
const GAME_FIELDS = ["name", "tileNames", "tileCharacters", "tileSizes", "metrics", "width", "height", "tileCount", "metricCount", "formatVersion"];
const LEVEL_FIELDS = ["tiles", "things", "metrics", "path", "moves", "stage", "fallbacks", "thingCount", "pathLength"];
const MOST_INT32 = 2 ** 31 - 1, MOST_SEED = 2n ** 63n - 1n, LONGEST_NAME = 200;
// `work` reads the clock after about this many microseconds.
const WORK_BETWEEN_LOOKS = 100;

const encoder = new TextEncoder(), decoder = new TextDecoder();

export async function load(source = new URL("generator.wasm", import.meta.url)) {
  if (typeof source === "string" || source instanceof URL) source = await read(source);
  const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source);
  return new Generator((await WebAssembly.instantiate(module)).exports);
}

async function read(url) {
  if (globalThis.process?.versions?.node && !/^(https?|data|blob):/.test(url)) {
    // In a variable, so that a bundler for the browser leaves it alone.
    const files = "node:fs/promises";
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return readFile(/^file:/.test(url) ? new URL(url) : url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Cannot load ${url}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}

class Generator {
  #calls; #handle; #game; #characters; #texts = new Map(); #room = { address: 0, size: 0 };
  #isWorking = false;
  level = null;
  reason = "";

  constructor(calls) {
    this.#calls = calls;
    this.#handle = calls.pcgrl_create();
    if (!this.#handle) throw new RangeError("There is not enough memory for the generator.");
    const game = this.#game = this.#fields(calls.pcgrl_game(), GAME_FIELDS);
    const texts = (list) => this.#rows(list, game.tileCount, 1).map(([text]) => this.#name(text));
    this.#characters = texts(game.tileCharacters);
    const sizes = this.#rows(game.tileSizes, game.tileCount, 2).map(([width, height]) => ({ width, height }));
    this.game = {
      name: this.#name(game.name),
      width: game.width,
      height: game.height,
      tiles: texts(game.tileNames).map((name, id) => ({ name, character: this.#characters[id], ...sizes[id] })),
      controls: this.#metrics(game.metrics).ranges,
    };
  }

  generate(request) {
    this.begin(request);
    while (this.#isWorking) this.#note(this.#calls.pcgrl_work(this.#handle, MOST_INT32));
    return this.level;
  }

  begin(request = {}) {
    const { seed = 0, targets = {}, pins = [], attempts = USUAL_ATTEMPTS, ...unknown } = plainObject(request, "A request");
    for (const key of Object.keys(unknown)) throw new TypeError(`A request has seed, targets, pins and attempts, and no ${key}.`);
    if (!Array.isArray(pins)) throw new TypeError("The pins are a list of { x, y, tile }.");
    const targetRows = Object.entries(plainObject(targets, "targets")).map(([name, target]) => [name, ...range(name, target)]);
    const pinRows = pins.map((pin) => [plainObject(pin, "A pin").tile, whole(pin.x, "A pin's x"), whole(pin.y, "A pin's y")]);
    const terms = [checkedSeed(seed), whole(attempts, "attempts")];
    const address = this.#write([...targetRows, ...pinRows]);
    const lists = [address, targetRows.length, address + 12 * targetRows.length, pinRows.length];
    const status = this.#calls.pcgrl_begin(this.#handle, terms[0], ...lists, terms[1]);
    this.#note(status);
    if (status === BAD_ARGUMENT) throw new RangeError(this.reason);
  }

  work(milliseconds) {
    if (typeof milliseconds !== "number" || !(milliseconds >= 0)) throw new TypeError("work takes a number of milliseconds.");
    const end = performance.now() + milliseconds;
    while (this.#isWorking) {
      this.#note(this.#calls.pcgrl_work(this.#handle, WORK_BETWEEN_LOOKS));
      if (performance.now() >= end) break;
    }
    return !this.#isWorking;
  }

  #note(status) {
    if (this.#isWorking && status === WORKING && !this.level) return;
    this.#isWorking = status === WORKING;
    const level = this.#calls.pcgrl_level(this.#handle);
    this.level = level ? this.#record(level) : null;
    this.reason = this.#text(this.#calls.pcgrl_reason(this.#handle));
  }

  #record(address) {
    const { width, height, formatVersion } = this.#game, { buffer } = this.#calls.memory;
    const level = this.#fields(address + 8, LEVEL_FIELDS), seed = new BigUint64Array(buffer, address, 1)[0];
    const tiles = Array.from({ length: height }, (_, y) => Array.from(new Uint8Array(buffer, level.tiles + y * width, width)));
    const path = this.#rows(level.path, level.pathLength, 2), { values, ranges } = this.#metrics(level.metrics);
    const fallbacks = this.#text(level.fallbacks);
    return {
      format_version: formatVersion,
      game: this.game.name,
      level: tiles.map((row) => row.map((id) => this.#characters[id]).join("")),
      metrics: values,
      playable: true,
      targets: ranges,
      seed: seed <= Number.MAX_SAFE_INTEGER ? Number(seed) : seed,
      solution: level.moves ? this.#text(level.moves) : path.length ? path : null,
      stage: this.#name(level.stage),
      ...(fallbacks && { fallbacks: fallbacks.split("\n") }),
      tiles,
      things: this.#rows(level.things, level.thingCount, 3).map(([tile, x, y]) => ({ tile: this.#name(tile), x, y })),
      path,
    };
  }

  #metrics(address) {
    const rows = this.#rows(address, this.#game.metricCount, 4).map(([name, ...rest]) => [this.#name(name), ...rest]);
    return {
      values: Object.fromEntries(rows.map(([name, value]) => [name, value === NONE ? null : value])),
      ranges: Object.fromEntries(rows.filter(([, , low]) => low !== NONE).map(([name, , ...ends]) => [name, ends])),
    };
  }

  // Rows of a name and two numbers, as PcgrlTarget and PcgrlThing have them. The names' bytes come after the rows.
  #write(rows) {
    const names = new Map(rows.map(([name]) => [name, encoder.encode(`${checkedName(name)}\0`)]));
    const size = [...names.values()].reduce((total, bytes) => total + bytes.length, 12 * rows.length);
    if (size > this.#room.size) this.#room = { address: this.#calls.pcgrl_allocate(2 * size), size: 2 * size };
    const { address } = this.#room, { buffer } = this.#calls.memory, places = new Map();
    if (size && !address) {
      this.#room.size = 0;
      throw new RangeError("There is not enough memory for this request.");
    }
    let next = address + 12 * rows.length;
    for (const [name, bytes] of names) {
      new Uint8Array(buffer).set(bytes, next);
      places.set(name, next);
      next += bytes.length;
    }
    new Int32Array(buffer, address, 3 * rows.length).set(rows.flatMap(([name, ...numbers]) => [places.get(name), ...numbers]));
    return address;
  }

  #rows(address, count, columns) {
    const words = new Int32Array(this.#calls.memory.buffer, address, count * columns), rows = [];
    for (let start = 0; start < words.length; start += columns) {
      const row = [];
      for (let column = 0; column < columns; column++) row.push(words[start + column]);
      rows.push(row);
    }
    return rows;
  }

  #fields(address, names) {
    const [words] = this.#rows(address, 1, names.length);
    return Object.fromEntries(names.map((name, index) => [name, words[index]]));
  }

  #text(address) {
    const bytes = new Uint8Array(this.#calls.memory.buffer, address);
    return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  // A text that never changes.
  #name(address) {
    if (!this.#texts.has(address)) this.#texts.set(address, this.#text(address));
    return this.#texts.get(address);
  }
}

function plainObject(value, what) {
  if (Object.prototype.toString.call(value) !== "[object Object]") throw new TypeError(`${what} must be a plain object.`);
  return value;
}

function whole(value, what) {
  if (!Number.isInteger(value)) throw new TypeError(`${what} must be a whole number, not ${typeof value} ${String(value)}.`);
  return Math.max(-MOST_INT32, Math.min(MOST_INT32, value));
}

function range(name, target) {
  const ends = Array.isArray(target) ? target : [target, target];
  if (ends.length !== 2) throw new TypeError(`The target for ${name} is a number, or [low, high].`);
  return [whole(ends[0], `The target for ${name}`), ends[1] === Infinity ? MOST_INT32 : whole(ends[1], `The target for ${name}`)];
}

function checkedName(name) {
  if (typeof name !== "string" || name.length > LONGEST_NAME || name.includes("\0")) {
    throw new TypeError(`A metric or a tile is given by its name, not as ${String(name).slice(0, 40)}.`);
  }
  return name;
}

function checkedSeed(seed) {
  const isWhole = typeof seed === "bigint" || Number.isSafeInteger(seed);
  if (!isWhole || seed < 0 || seed > MOST_SEED) {
    throw new RangeError(`A seed is a whole number from 0 to 2**63 - 1, and a BigInt from 2**53 on, not ${String(seed)}.`);
  }
  return BigInt(seed);
}
