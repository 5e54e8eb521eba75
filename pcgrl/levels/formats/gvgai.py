"""The levels of the General Video Game AI framework: text in its own symbols, with the outer wall."""

from collections.abc import Iterator, Sequence
from functools import partial

from pcgrl.levels.formats import text
from pcgrl.levels.formats.format import TELLING_LINES, Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.spelling import Spelling
from pcgrl.levels.formats.stored import Line, StoredLevel, with_wall, without_wall
from pcgrl.levels.level import Legend


def _wall(legend: Legend) -> str:
    return Spelling(legend, "gvgai").encoded([legend.wall])[0] if legend.wall else ""


def _is_dialect(source: Source, legend: Legend, blank: str) -> bool:
    wall = _wall(legend)
    has_wall = any(wall in line.text for line in source.lines[:TELLING_LINES])
    return has_wall and Spelling(legend, "gvgai").fits_better(source.lines, blank)


def _read(source: Source, legend: Legend, blank: str) -> Iterator[StoredLevel]:
    spelling, lines = Spelling(legend, "gvgai"), _without_inner_blanks(source.lines, _wall(legend))
    levels = text.read(source.path, lines, spelling.symbols + blank, f"GVGAI's {legend.name}")
    return (without_wall(level, legend.wall) for level in spelling.decoded(levels))


def _without_inner_blanks(lines: Sequence[Line], wall: str) -> list[Line]:
    """Levels start and end with a row of wall, so a blank line beside another row lies inside one."""
    kept = list(lines[:1])
    for above, line, below in zip(lines, lines[1:], [*lines[2:], Line(0, "")], strict=False):
        between_rows = len(above.text) == len(below.text) and above.text[:1] == below.text[:1] == wall
        if line.text or not between_rows or not (above.text + below.text).strip(wall):
            kept.append(line)
    return kept


def _encoder(to: Destination) -> Encoder:
    spelling = Spelling(to.legend, "gvgai")
    return Encoder(lambda level, _: text.as_lines(spelling.encoded(with_wall(level.rows, to.legend.wall))))


GVGAI = Format(
    "gvgai",
    (".txt",),
    needs="the tiles of one of GVGAI's, given in symbols.gvgai",
    suits=lambda legend: Spelling(legend, "gvgai").is_usable,
    symbols_by="name",
    parse=lambda source: Contents(partial(_read, source)),
    is_dialect=_is_dialect,
    encoder=_encoder,
)
