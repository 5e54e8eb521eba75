// Sprites at the size that they are drawn. Scaling each once is sharper and faster than on every frame.

const scaled = new WeakMap();

export function drawSprite(context, image, x, y, size) {
  if (!image) return;
  let canvas = scaled.get(image);
  if (canvas?.width !== size) {
    canvas = new OffscreenCanvas(size, size);
    const own = canvas.getContext("2d");
    own.imageSmoothingQuality = "high";
    own.drawImage(image, 0, 0, size, size);
    scaled.set(image, canvas);
  }
  context.drawImage(canvas, x, y);
}

/** A tile's ground, and the entity on it if there is one. */
export const picturesOf = (game, char) =>
  (game.tiles.find((tile) => tile.char === char) ?? game.tiles.find((tile) => tile.char === game.floor)).sprites.map(
    (number) => game.sheet[number],
  );
