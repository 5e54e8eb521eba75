// node puzzlescript.mjs SRC: drives the official PuzzleScript engine, as a judge. SRC is the folder `src` of its repository.
// Each line of input is a request in JSON, and gets one line back. A request has a game's `source`, and may have:
//   entry            the number of a level in LEVELS, from 0 and counting messages
//   moves            letters to play. The reply has `won_at`, a count of moves or null, and the last `board`
//   states           a budget for a breadth-first search. The reply has `fewest`, `complete`, `tried` and `seconds`
//   warm_up          moves to try before that search
// Every reply has the compiler's `errors`, a count, and its `messages`, which include warnings.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { runInThisContext } from "node:vm";

const FILES = `storagewrapper bitvec level languageConstants globalVariables debug font rng riffwave sfxr
  codemirror/stringstream colorhelpers colors engine parser compiler soundbar`;
const PAGE_FUNCTIONS = `canvasResize redraw forceRegenImages consolePrintFromRule consolePrint consoleError consoleCacheDump
  addToDebugTimeline killAudioButton showAudioButton regenSpriteImages jumpToLine printLevel playSound`;
const DIRECTIONS = { u: 0, l: 1, d: 2, r: 3, x: 4 }, MOST_AGAINS = 2000;

const nothing = () => {}, element = () => ({ style: {}, getContext: nothing, classList: { contains: nothing } });
const body = { ...element(), addEventListener: nothing, removeEventListener: nothing };
Object.assign(globalThis, {
  window: globalThis, canvas: null, lastDownTarget: null, input: element(),
  document: { URL: "", body, createElement: element, getElementById: () => null },
  localStorage: { getItem: () => null, setItem: nothing, removeItem: nothing },
}, Object.fromEntries(PAGE_FUNCTIONS.split(/\s+/).map((name) => [name, nothing])));
const text = FILES.split(/\s+/).map((name) => readFileSync(join(process.argv[2], "js", `${name}.js`), "utf8")).join("\n");
const engine = runInThisContext(`${text}
;({ compile, processInput, resetParserErrorState, state: () => state, level: () => level, errors: () => errorCount,
    messages: () => errorStrings, takeAgain() { const was = againing; againing = false; backups.length = 0; return was; },
    prepare(onWin) { unitTesting = true; lazyFunctionGeneration = false; DoWin = onWin; } })`);
let isWon = false;
engine.prepare(() => { isWon = true; });

/** Returns false if `again` never ends. */
function runOut() {
  for (let turns = 0; engine.takeAgain() && !isWon; turns++) {
    if (turns === MOST_AGAINS) return false;
    engine.processInput(-1);
  }
  return true;
}

function makeMove(letter) {
  isWon = false;
  engine.processInput(DIRECTIONS[letter]);
  return runOut();
}

function board() {
  const level = engine.level(), objects = Object.entries(engine.state().objects);
  const namesAt = (cell) => objects.filter(([, { id }]) => level.getCell(cell).get(id)).map(([name]) => name).sort();
  return Array.from({ length: level.height }, (_, y) => Array.from({ length: level.width }, (_, x) => namesAt(x * level.height + y)));
}

function play(moves) {
  let made = 0, isStuck = false;
  while (!isWon && !isStuck && made < moves.length) isStuck = !makeMove(moves[made++]);
  return { won_at: isWon ? made : null, is_stuck: isStuck, board: board() };
}

function search(budget) {
  const letters = "noaction" in engine.state().metadata ? "udlr" : "udlrx", began = process.cpuUsage();
  const keyOf = (objects) => Buffer.from(objects.buffer).latin1Slice();
  const queue = [[engine.level().objects.slice(), 0]], seen = new Set([keyOf(queue[0][0])]);
  let tried = 0, fewest = isWon ? 0 : null, taken = 0;
  for (; fewest === null && taken < queue.length && queue.length < budget; taken++) {
    const [objects, depth] = queue[taken];
    for (const letter of letters) {
      engine.level().objects.set(objects);
      tried++;
      if (!makeMove(letter)) continue;
      if (isWon) { fewest = depth + 1; break; }
      const after = engine.level().objects, key = keyOf(after);
      if (!seen.has(key)) { seen.add(key); queue.push([after.slice(), depth + 1]); }
    }
  }
  const { user, system } = process.cpuUsage(began);
  return { fewest, complete: taken === queue.length, tried, seconds: (user + system) / 1e6 };
}

/** The engine compiles each game's rules to JavaScript, which takes a while to reach its speed. */
function warmSearch(states, warmUp) {
  const start = engine.level().objects.slice(), wasWon = isWon;
  for (let tried = 0; tried < warmUp; isWon = wasWon) {
    tried += Math.max(1, search(warmUp).tried);
    engine.level().objects.set(start);
  }
  return search(states);
}

function answer({ source, entry, moves, states, warm_up: warmUp = 0 }) {
  engine.resetParserErrorState();
  isWon = false;
  let result = {};
  try {
    engine.compile(entry === undefined ? ["restart"] : ["loadLevel", entry], source);
    if (entry !== undefined) result = !runOut() ? { is_stuck: true } : states ? warmSearch(states, warmUp) : play(moves);
  } catch (error) {
    result = { crash: String(error) };
  }
  return { errors: engine.errors(), messages: engine.messages().map((line) => line.replace(/<\/?[a-z][^>]*>/g, "")), ...result };
}

for await (const line of createInterface({ input: process.stdin })) {
  process.stdout.write(`${JSON.stringify(answer(JSON.parse(line)))}\n`);
}
