"""Pictures of levels, alone and in mosaics."""

import io
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pcgrl.levels.level import Cell, Legend, grid_from_rows
from pcgrl.levels.sprites import INK, SKY, VERMILION, WALL, WHITE, check_look, sprite


def tile_size(shape: Sequence[int], pixels: int = 512) -> int:
    """The side of a tile at which a grid's longer side, with its frame, takes about `pixels`."""
    return max(1, min(96, pixels // (max(shape) + 1)))


def draw_level(
    grid: np.ndarray,
    looks: Sequence[str],
    size: int | None = None,
    *,
    path: Sequence[Cell] = (),
    cursor: Cell | None = None,
    pinned: np.ndarray | None = None,
) -> Image.Image:
    """RGB, at `size` pixels a tile, in a frame that stands for the solid outside."""
    size = size or tile_size(grid.shape)
    frame = max(1, size // 4)
    height, width = grid.shape

    def tiled(sprites: list[Image.Image]) -> Image.Image:
        pixels = np.stack([np.asarray(image) for image in sprites])[grid]
        return Image.fromarray(pixels.swapaxes(1, 2).reshape(height * size, width * size, 4))

    # The path runs over the ground and under the things that stand on it.
    is_ground, nothing = [check_look(look).is_ground for look in looks], Image.new("RGBA", (size, size))
    image = tiled([sprite(look if ground else "floor", size) for look, ground in zip(looks, is_ground, strict=True)])
    _draw_path(ImageDraw.Draw(image), path, size)
    image.alpha_composite(
        tiled([nothing if ground else sprite(look, size) for look, ground in zip(looks, is_ground, strict=True)])
    )
    draw = ImageDraw.Draw(image)
    for y, x in np.argwhere(pinned) * size if pinned is not None else ():
        draw.polygon([(x, y), (x + size * 0.35, y), (x, y + size * 0.35)], fill=WHITE, outline=INK)
    if cursor is not None:
        x, y = cursor[0] * size, cursor[1] * size
        draw.rectangle((x, y, x + size - 1, y + size - 1), outline=VERMILION, width=max(1, size // 9))
    framed = Image.new("RGB", (image.width + 2 * frame, image.height + 2 * frame), WALL)
    framed.paste(image, (frame, frame))
    return framed


def draw_rows(rows: Sequence[str], legend: Legend, path: Sequence[Cell] = ()) -> Image.Image:
    """At 32 pixels a tile, or fewer where a side would pass 2,048."""
    grid = grid_from_rows(rows, legend.characters)
    return draw_level(grid, legend.looks, min(32, tile_size(grid.shape, 2048)), path=path)


def _draw_path(draw: ImageDraw.ImageDraw, path: Sequence[Cell], size: int) -> None:
    radius = size * 0.12
    centres = [((x + 0.5) * size - 0.5, (y + 0.5) * size - 0.5) for x, y in path]
    for (x0, y0), (x1, y1) in pairwise(centres):
        box = (min(x0, x1) - radius, min(y0, y1) - radius, max(x0, x1) + radius, max(y0, y1) + radius)
        draw.rectangle([round(edge) for edge in box], fill=SKY)
    for x, y in centres[:1] + centres[-1:]:
        draw.ellipse((x - 2.2 * radius, y - 2.2 * radius, x + 2.2 * radius, y + 2.2 * radius), fill=SKY)


def captioned(picture: Image.Image, text: str, colour: str = INK) -> Image.Image:
    size = max(9, picture.width // 11)
    sheet = Image.new("RGB", (picture.width, picture.height + size * 3 // 2), WHITE)
    sheet.paste(picture)
    draw = ImageDraw.Draw(sheet)
    middle = (picture.width / 2, picture.height + size * 0.7)
    while size > 6 and draw.textlength(text, font(size)) > picture.width:
        size -= 1
    draw.text(middle, text, colour, font(size), anchor="mm")
    return sheet


@cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)


def mosaic(pictures: Sequence[Image.Image], columns: int) -> Image.Image:
    """Pictures of one size in reading order, each centred in an equal cell."""
    margin = max(1, pictures[0].width // 40)
    across, down = pictures[0].width + 2 * margin, pictures[0].height + 2 * margin
    sheet = Image.new("RGB", (columns * across, -(-len(pictures) // columns) * down), WHITE)
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * across + margin, index // columns * down + margin))
    return sheet


def png_bytes(image: Image.Image, compress_level: int = 6) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=compress_level)
    return buffer.getvalue()


def tile_strip(looks: Sequence[str], size: int) -> Image.Image:
    """Every tile in one row, each on its floor: a tileset."""
    strip = Image.new("RGBA", (len(looks) * size, size))
    for index, look in enumerate(looks):
        for layer in ("floor", look):
            strip.alpha_composite(sprite(layer, size), (index * size, 0))
    return strip.convert("RGB")
