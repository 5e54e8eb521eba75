// node ask.mjs FOLDER < requests.json: prints what one exported generator answers to each request.
// A request with `slice` is made in steps of that many milliseconds, and one with `dropped` is left after one step.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { load } = await import(pathToFileURL(`${process.argv[2]}/generator.js`));
const generator = await load();

function answer({ slice, dropped, ...request }) {
  const started = process.cpuUsage();
  let steps = 1;
  if (slice === undefined) generator.generate(request);
  else for (generator.begin(request); !generator.work(slice) && !dropped;) steps++;
  const { user, system } = process.cpuUsage(started);
  return { level: generator.level, reason: generator.reason, steps, cpu_ms: (user + system) / 1000 };
}

const answers = JSON.parse(readFileSync(0, "utf8")).map((request) => {
  try {
    return answer(request);
  } catch (error) {
    return { error: `${error.name}: ${error.message}` };
  }
});
console.log(JSON.stringify(answers));
