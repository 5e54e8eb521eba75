"""Pictures of levels, alone and in mosaics."""

import io
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import ceil, isqrt, sqrt
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pcgrl.levels.cells import Cell
from pcgrl.levels.level import Legend, grid_from_rows
from pcgrl.levels.palette import INK, SKY, VERMILION, WALL, WHITE
from pcgrl.levels.sprite_layers import SpriteLayer, sprite_layers, usual_ground_look
from pcgrl.levels.sprites import backdrop, sprite

_READABLE_TILE, _WIDEST_STRIP, _LARGEST_SHEET = 8, 8192, 32_000_000


def is_strip(shape: Sequence[int]) -> bool:
    """Whether a (height, width) is long and low, as a side-scrolling level is."""
    return shape[1] >= max(32, 3 * shape[0])


def tile_size(shape: Sequence[int], pixels: int = 512) -> int:
    """The tile size in pixels at which a grid's longer side, with its frame, measures about `pixels`.

    A strip would be a thread at that size, so it takes the area of a square of `pixels`, and stays readable.
    """
    if is_strip(shape):
        by_area = max(_READABLE_TILE, pixels // isqrt(shape[0] * shape[1]))
        return min(32, by_area, _WIDEST_STRIP // shape[1])
    return max(1, min(96, pixels // (max(shape) + 1)))


def sheet_layout(shape: Sequence[int], count: int, columns: int, pixels: int) -> tuple[int, int]:
    """The columns and tile size of a contact sheet. Square levels would take `columns` of `pixels` each."""
    if not is_strip(shape):
        return columns, tile_size(shape, pixels)
    height, width = shape
    # The sheet comes out about as high as it is wide.
    stacks = max(1, min(columns, round(sqrt(count * height / width))))
    size = min(16, max(_READABLE_TILE, columns * pixels // (stacks * width)))
    return stacks, max(1, min(size, isqrt(_LARGEST_SHEET // (count * height * width))))


def draw_level(
    grid: np.ndarray,
    legend: Legend,
    size: int | None = None,
    *,
    path: Sequence[Cell] = (),
    cursor: Cell | None = None,
    pinned: np.ndarray | None = None,
) -> Image.Image:
    """Draw a level in RGB at `size` pixels a tile, in a frame that stands for the solid outside."""
    size = size or tile_size(grid.shape)
    frame = max(1, size // 4)
    # The path runs over the ground and under the entities that stand on it.
    ground, entities = sprite_layers(grid, legend)
    image = _draw_layer(ground, size)
    is_walk = all(abs(x1 - x0) + abs(y1 - y0) <= 1 for (x0, y0), (x1, y1) in pairwise(path))
    if is_walk and usual_ground_look(legend) == "floor":
        _draw_path(ImageDraw.Draw(image), path, size)
    else:
        _draw_route(image, path, size)
    image.alpha_composite(_draw_layer(entities, size))
    draw = ImageDraw.Draw(image)
    if pinned is not None:
        for y, x in np.argwhere(pinned) * size:
            draw.polygon([(x, y), (x + size * 0.35, y), (x, y + size * 0.35)], fill=WHITE, outline=INK)
    if cursor is not None:
        x, y = cursor[0] * size, cursor[1] * size
        draw.rectangle((x, y, x + size - 1, y + size - 1), outline=VERMILION, width=max(1, size // 9))
    framed = Image.new("RGB", (image.width + 2 * frame, image.height + 2 * frame), WALL)
    framed.paste(image, (frame, frame))
    return framed


def draw_rows(rows: Sequence[str], legend: Legend, path: Sequence[Cell] = ()) -> Image.Image:
    """Draw a level at 32 pixels a tile, or fewer if a side would pass 2,048 pixels (8,192 for a strip)."""
    grid = grid_from_rows(rows, legend.characters)
    return draw_level(grid, legend, min(32, tile_size(grid.shape, 2048)), path=path)


def _draw_layer(layer: SpriteLayer, size: int) -> Image.Image:
    """Draw one layer in RGBA. It is transparent where a cell has no sprite."""
    height, width = layer.cells.shape
    sprites = [np.asarray(sprite(look, size, variant)) for look, variant in layer.sprites]
    # NO_SPRITE is -1, which picks the last.
    sprites.append(np.zeros((size, size, 4), np.uint8))
    return Image.fromarray(np.stack(sprites)[layer.cells].swapaxes(1, 2).reshape(height * size, width * size, 4))


def _draw_route(image: Image.Image, path: Sequence[Cell], size: int) -> None:
    """Draw a path as a line with a white edge, which shows on any ground. It may slant, and leave the picture."""
    if not path:
        return
    # Pillow smooths no edges, so the line is drawn larger and then reduced.
    zoom = 3 if size < 24 else 2
    centres = [((x + 0.5) * size * zoom - 0.5, (y + 0.5) * size * zoom - 0.5) for x, y in path]
    core = max(0.8, size * 0.085) * zoom
    for colour, radius in ((WHITE, core * 1.7), (VERMILION, core)):
        mask = Image.new("L", (image.width * zoom, image.height * zoom))
        draw = ImageDraw.Draw(mask)
        draw.line(centres, 255, round(2 * radius))
        for index, centre in enumerate(centres):
            reach = radius - 0.5 + (1.5 * core if index in (0, len(centres) - 1) else 0)
            draw.ellipse([round(middle + sign * reach) for sign in (-1, 1) for middle in centre], 255)
        image.paste(colour, mask=mask.reduce(zoom))


def _draw_path(draw: ImageDraw.ImageDraw, path: Sequence[Cell], size: int) -> None:
    radius = size * 0.12
    centres = [((x + 0.5) * size - 0.5, (y + 0.5) * size - 0.5) for x, y in path]
    for (x0, y0), (x1, y1) in pairwise(centres):
        box = (min(x0, x1) - radius, min(y0, y1) - radius, max(x0, x1) + radius, max(y0, y1) + radius)
        draw.rectangle([round(edge) for edge in box], fill=SKY)
    for x, y in centres[:1] + centres[-1:]:
        draw.ellipse((x - 2.2 * radius, y - 2.2 * radius, x + 2.2 * radius, y + 2.2 * radius), fill=SKY)


def centred(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """In the middle of a white picture of this size."""
    sheet = Image.new("RGB", size, WHITE)
    sheet.paste(picture, ((size[0] - picture.width) // 2, (size[1] - picture.height) // 2))
    return sheet


def captioned(picture: Image.Image, text: str, colour: str = INK) -> Image.Image:
    size = max(14, picture.height // 10) if picture.width > 3 * picture.height else max(9, picture.width // 11)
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
    """Arrange pictures of one size in a grid, in reading order."""
    margin = max(1, min(pictures[0].width, 2 * pictures[0].height) // 40)
    across, down = pictures[0].width + 2 * margin, pictures[0].height + 2 * margin
    sheet = Image.new("RGB", (columns * across, ceil(len(pictures) / columns) * down), WHITE)
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * across + margin, index // columns * down + margin))
    return sheet


def png_bytes(image: Image.Image, compress_level: int = 6) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=compress_level)
    return buffer.getvalue()


def sprite_strip(looks: Sequence[str], size: int) -> Image.Image:
    """A tileset for entities: every sprite in one row, on a transparent background."""
    return Image.fromarray(np.hstack([np.asarray(sprite(look, size)) for look in looks]))


def tile_strip(looks: Sequence[str], size: int) -> Image.Image:
    """A tileset: every sprite in one row, each on the game's default ground."""
    strip = Image.new("RGBA", (len(looks) * size, size))
    for index, look in enumerate(looks):
        for layer in (backdrop(looks), look):
            strip.alpha_composite(sprite(layer, size), (index * size, 0))
    return strip.convert("RGB")
