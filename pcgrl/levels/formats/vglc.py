"""The platformer levels of the Video Game Level Corpus, which has several symbols for some of our tiles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pcgrl.levels.formats import text
from pcgrl.levels.formats.stored import Line, StoredLevel
from pcgrl.levels.level import Legend, Level

TILES, TUBE = "-XES?oT", "T"
# A pipe's four parts, an emptied question block, and a cannon's top and bottom.
_THEIRS, _OURS = "<>[]QBb", "TTTT?XX"
NEEDS = f"the tiles {' '.join(TILES)} of a platformer and none of {' '.join(_THEIRS)}"

_TO_OURS = str.maketrans(_THEIRS, _OURS)


def suits(legend: Legend) -> bool:
    return set(TILES) <= set(legend.characters) and not set(_THEIRS) & {*legend.characters, legend.blank}


def symbols(legend: Legend) -> str:
    return legend.characters + _THEIRS


def read(path: Path, lines: Sequence[Line], legend: Legend, blank: str) -> Iterator[StoredLevel]:
    """Our own text is read too."""
    for level in text.read(path, lines, symbols(legend) + blank, legend.name):
        yield replace(level, rows=[row.translate(_TO_OURS) for row in level.rows])


def encode(level: Level) -> str:
    """Each row's tubes pair off from the left, and an odd one is written as a left half."""
    rows = [list(row) for row in level.rows]
    for y, row in enumerate(level.rows):
        for pipe in re.finditer(TUBE + "{1,2}", row):
            for half, x in enumerate(range(*pipe.span())):
                rows[y][x] = ("[]" if y and level.rows[y - 1][x] == TUBE else "<>")[half]
    return "".join("".join(row) + "\n" for row in rows)
