// node levels.mjs FOLDER COUNT METRIC LOW HIGH: as levels.c. What loading takes goes to stderr, as JSON.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, count, metric, low, high] = process.argv.slice(2), started = performance.now();
const { load } = await import(pathToFileURL(`${folder}/generator.js`));
const generator = await load(), loadMs = performance.now() - started;

for (let seed = 0; seed < count; seed++) {
  const begun = performance.now();
  generator.begin({ seed, targets: { [metric]: [Number(low), Number(high)] } });
  let longest = 0;
  for (let last = begun, isDone = false; !isDone;) {
    isDone = generator.work(1);
    const now = performance.now();
    [longest, last] = [Math.max(longest, now - last), now];
  }
  console.log(`${performance.now() - begun} ${longest} ${generator.level?.level.join("") ?? ""}`);
}

// A generator keeps its memory to itself, so look at another instance's.
const { exports } = (await WebAssembly.instantiate(readFileSync(`${folder}/generator.wasm`))).instance;
exports.pcgrl_create();
console.error(JSON.stringify({ load_ms: loadMs, memory_megabytes: exports.memory.buffer.byteLength / 2 ** 20 }));
