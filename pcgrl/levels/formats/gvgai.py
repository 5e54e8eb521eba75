"""The levels of the General Video Game AI framework: text in its own symbols, with the outer wall."""

from collections.abc import Iterator, Sequence

from pcgrl.levels.formats import text
from pcgrl.levels.formats.format import SAMPLED_LINES, Source
from pcgrl.levels.formats.stored import Line, StoredLevel, without_wall
from pcgrl.levels.formats.symbol_table import SymbolTable, symbol_format
from pcgrl.levels.level import Legend


def _wall(legend: Legend) -> str:
    return SymbolTable(legend, "gvgai").encoded([legend.wall])[0] if legend.wall else ""


def _is_dialect(source: Source, legend: Legend, blank: str) -> bool:
    wall = _wall(legend)
    has_wall = any(wall in line.text for line in source.lines[:SAMPLED_LINES])
    return has_wall and SymbolTable(legend, "gvgai").fits_better(source.lines, blank)


def _read(source: Source, legend: Legend, blank: str) -> Iterator[StoredLevel]:
    table, lines = SymbolTable(legend, "gvgai"), _without_inner_blanks(source.lines, _wall(legend))
    levels = text.read(source.path, lines, table.symbols + blank, f"GVGAI's {legend.name}")
    return (without_wall(level, legend.wall) for level in table.decoded(levels))


def _without_inner_blanks(lines: Sequence[Line], wall: str) -> list[Line]:
    """Drop blank lines inside levels. A level starts and ends with a row of wall, so any other row is inside it."""
    kept = list(lines[:1])
    for above, line, below in zip(lines, lines[1:], [*lines[2:], Line(0, "")], strict=False):
        between_rows = len(above.text) == len(below.text) and above.text[:1] == below.text[:1] == wall
        if line.text or not between_rows or not (above.text + below.text).strip(wall):
            kept.append(line)
    return kept


GVGAI = symbol_format("gvgai", "one of GVGAI's", _read, _is_dialect, has_outer_wall=True)
