// Large tiles, such as a building. One is in the top left cell of a rectangle, and its filler is in the others.

const tileOf = (game, char) => game.tiles.find((tile) => tile.char === char);

/** The cells that a tile covers, with its top left at this one. The first is that one. */
export function cellsOf(game, char, [left, top]) {
  const [width, height] = tileOf(game, char)?.size ?? [1, 1];
  return Array.from({ length: width * height }, (_, at) => [left + (at % width), top + Math.floor(at / width)]);
}

/** The cells of each large tile that is whole. */
export function largeTiles(game, rows) {
  const [found, taken] = [[], new Set()];
  const fillers = new Map(game?.tiles.filter(({ size }) => size).map(({ char, filler }) => [char, filler]));
  if (!fillers.size) return found;
  rows.forEach((row, top) =>
    [...row].forEach((char, left) => {
      if (!fillers.get(char)) return;
      const cells = cellsOf(game, char, [left, top]);
      if (!cells.slice(1).every(([x, y]) => rows[y]?.[x] === fillers.get(char) && !taken.has(String([x, y])))) return;
      for (const cell of cells) taken.add(String(cell));
      found.push(cells);
    }),
  );
  return found;
}

/** These cells, and all those of the large tiles that they touch. */
export function withWholeTiles(game, rows, cells) {
  const touched = new Set(cells.map(String));
  return [...cells, ...largeTiles(game, rows).filter((own) => own.some((cell) => touched.has(String(cell)))).flat()];
}
