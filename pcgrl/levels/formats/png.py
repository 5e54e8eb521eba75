"""PNG: a picture of a level, with its solution."""

from pcgrl.levels.formats.format import Encoder, Format
from pcgrl.levels.pictures import draw_rows, png_bytes

PNG = Format(
    "png",
    (".png",),
    encoder=lambda to: Encoder(lambda level, _: png_bytes(draw_rows(level.rows, to.legend, level.path), 3)),
)
