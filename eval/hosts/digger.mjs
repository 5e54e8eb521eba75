// node digger.mjs ROT_JS COUNT WIDTH HEIGHT LENGTH: rot.js's Digger, redrawn until a route has exactly this length.
// It prints the milliseconds and the maps of each level. ROT_JS is the folder of the package rot-js.
import { createRequire } from "node:module";
import { resolve } from "node:path";

const ROT = createRequire(import.meta.url)(resolve(process.argv[2]));
const [count, width, height, length] = process.argv.slice(3).map(Number);
// Its maps include the outer wall, and ours do not.
const across = width + 2, down = height + 2;

function distances(isWall, from) {
  const found = new Int16Array(isWall.length).fill(-1), queue = [from];
  found[from] = 0;
  for (const cell of queue) {
    for (const next of [cell - 1, cell + 1, cell - across, cell + across]) {
      if (!isWall[next] && found[next] < 0) found[queue[queue.push(next) - 1]] = found[cell] + 1;
    }
  }
  return found;
}

// From the player to the key to the door, each on a random cell of floor. With `searches`, the door may be on any.
function hasRoute(searches) {
  const isWall = new Uint8Array(across * down), floor = [];
  new ROT.Map.Digger(across, down).create((x, y, wall) => {
    isWall[y * across + x] = wall;
    if (!wall) floor.push(y * across + x);
  });
  const [player, key, ...doors] = ROT.RNG.shuffle(floor), fromKey = distances(isWall, key);
  return (searches ? doors : doors.slice(0, 1)).some((door) => fromKey[player] + fromKey[door] === length);
}

for (let seed = 0; seed < count; seed++) {
  ROT.RNG.setSeed(seed + 1);
  const figures = [false, true].flatMap((searches) => {
    const started = performance.now();
    let maps = 1;
    while (!hasRoute(searches)) maps++;
    return [performance.now() - started, maps];
  });
  console.log(figures.join(" "));
}
