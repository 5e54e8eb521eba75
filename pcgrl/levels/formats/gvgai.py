"""The levels of GVGAI's zelda."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pcgrl.levels.formats import text
from pcgrl.levels.formats.stored import Line, StoredLevel, with_wall, without_wall
from pcgrl.levels.level import Legend, Level

# GVGAI numbers its monsters from quick to slow, and draws them as these.
SYMBOLS = {
    "empty": ".",
    "solid": "w",
    "player": "A",
    "key": "+",
    "door": "g",
    "bat": "1",
    "spider": "2",
    "scorpion": "3",
}
NEEDS = f"the tiles {', '.join(SYMBOLS)}"


def suits(legend: Legend) -> bool:
    return set(legend.tile_names) == set(SYMBOLS)


def _symbols(legend: Legend) -> str:
    return "".join(SYMBOLS[name] for name in legend.tile_names)


def recognises(lines: Sequence[Line], legend: Legend, blank: str) -> bool:
    """Whether more of the lines are written in GVGAI's symbols than in the game's own."""
    theirs, ours = (
        sum(not line.text.strip(" \t" + symbols + blank) for line in lines)
        for symbols in (_symbols(legend), legend.characters)
    )
    return theirs > ours and any(SYMBOLS["solid"] in line.text for line in lines)


def read(path: Path, lines: Sequence[Line], legend: Legend, blank: str) -> Iterator[StoredLevel]:
    ours = str.maketrans(_symbols(legend), legend.characters)
    for level in text.read(path, _without_inner_blanks(lines), _symbols(legend) + blank, "GVGAI's zelda"):
        yield without_wall(replace(level, rows=[row.translate(ours) for row in level.rows]), legend.wall)


def _without_inner_blanks(lines: Sequence[Line]) -> list[Line]:
    """Levels start and end with a row of wall, so a blank line beside another row lies inside one."""
    wall, kept = SYMBOLS["solid"], list(lines[:1])
    for above, line, below in zip(lines, lines[1:], [*lines[2:], Line(0, "")], strict=False):
        between_rows = len(above.text) == len(below.text) and above.text[:1] == below.text[:1] == wall
        if line.text or not between_rows or not (above.text + below.text).strip(wall):
            kept.append(line)
    return kept


def encode(level: Level, legend: Legend) -> str:
    theirs = str.maketrans(legend.characters, _symbols(legend))
    return "\n".join(with_wall(level.rows, legend.wall)).translate(theirs) + "\n"
