"""PNG. It is written as a picture of a level with its solution, and read, as GIF and BMP are, at a pixel a cell."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from pcgrl.files import MEGABYTE
from pcgrl.levels.formats.format import Contents, Encoder, Format, Source
from pcgrl.levels.formats.numbers import NO_TILE, CellValue, Grid, grid_contents
from pcgrl.levels.formats.stored import BadFile, NoLevel, TooLarge, check_size
from pcgrl.levels.palette import WALL
from pcgrl.levels.pictures import draw_rows, png_bytes
from pcgrl.levels.sprite_files import rgba_pixels

MOST_UNKNOWN_COLOURS = 32
"""A picture with more colours than this that the tile map lacks is art, and no level."""
MOST_PIXELS = 1 << 22
"""A larger picture is not decoded."""
_KINDS = ("PNG", "GIF", "BMP")


def _parse(source: Source) -> Contents:
    path, known = source.path, source.tile_map.colours if source.tile_map else {}
    pixels = _pixels(path, source.data)
    packed, cells = np.unique(pixels, return_inverse=True)
    values: list[CellValue] = [NO_TILE if colour == NO_TILE else f"#{colour:06x}" for colour in packed.tolist()]
    unknown = [value for value in values if value != NO_TILE and value not in known]
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    if WALL in unknown and (edge == int(WALL[1:], 16)).all():
        cause = "this is a picture that pcgrl drew. The levels of such pictures are in the details.jsonl beside them."
        raise NoLevel(path, cause=cause)
    if len(unknown) > MOST_UNKNOWN_COLOURS:
        raise NoLevel(path, cause=f"this picture has {len(values):,} colours. A level's has one pixel for each cell.")
    try:
        check_size(path, None, pixels.shape[1], pixels.shape[0])
    except TooLarge as error:
        if not unknown:
            raise
        raise NoLevel(path, cause=f"a picture is read at one pixel a cell, and {error.cause}") from None
    return grid_contents(source, [Grid(np.array(values, object)[cells.reshape(pixels.shape)])])


def _pixels(path: Path, data: bytes) -> np.ndarray:
    """Each pixel as 0xrrggbb, or NO_TILE where it is wholly transparent."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_KINDS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            if getattr(image, "n_frames", 1) > 1:
                raise BadFile(path, None, "this picture is animated. Save each level as a picture of its own.")
            rgba = rgba_pixels(image).astype(np.int32)
    except Image.DecompressionBombError:
        raise NoLevel(path, cause="this picture is far too large to be a level at one pixel a cell.") from None
    except BadFile:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error):
        raise BadFile(path, None, "this is not a PNG, GIF or BMP, or it is damaged.") from None
    return np.where(rgba[..., 3] == 0, NO_TILE, rgba[..., 0] << 16 | rgba[..., 1] << 8 | rgba[..., 2])


PNG = Format(
    "png",
    (".png", ".gif", ".bmp"),
    parse=_parse,
    is_binary=True,
    max_bytes=16 * MEGABYTE,
    encoder=lambda to: Encoder(lambda level, _: png_bytes(draw_rows(level.rows, to.legend, level.path), 3)),
)
