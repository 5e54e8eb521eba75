"""One XSB board: from its lines, which may be ragged or run-length encoded, to a level."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pcgrl.levels.cells import beside, cells_of, reached
from pcgrl.levels.formats.stored import (
    MAX_WALLED_SIDE,
    BadFile,
    Line,
    StoredLevel,
    check_rows,
    check_size,
    tidy_title,
    with_wall,
    without_wall,
)
from pcgrl.levels.formats.symbol_table import SymbolTable
from pcgrl.levels.level import Legend

# The format's own alphabet. Which of a game's tiles each one stands for is in the game's file.
WALL, FLOOR, PIECES, STACKS = "#", "-", "@$.", "*+"
OTHER_SPELLINGS = dict(zip(" _WpPbB", "--#@+$*", strict=True))
SYMBOLS = WALL + FLOOR + PIECES + STACKS + "".join(OTHER_SPELLINGS)
RUN_MARKS = "0123456789()|"
MAX_RUN_NESTING = 16

_RUN = re.compile(r"([0-9]*)(.?)")
_STANDARD = str.maketrans(OTHER_SPELLINGS)


class OpenWall(BadFile):
    pass


def suits(legend: Legend) -> bool:
    table = legend.symbols.get("xsb", {})
    is_whole = {WALL, FLOOR, *PIECES} <= table.keys() <= {WALL, FLOOR, *PIECES, *STACKS}
    return is_whole and table[WALL] == legend.wall and set(table.values()) == set(legend.characters)


def outlined(rows: Sequence[str]) -> list[str]:
    """A walled board without the walls that lie outside its outline, which reading it puts back.

    The wall toward each side is as thick as it takes to reach that side, so that the board keeps its size.
    """
    cells = np.array([list(row) for row in rows])
    kept = cells != WALL
    if not kept.any():
        return list(rows)
    for lines in (kept, kept.T, kept[::-1], kept.T[::-1]):
        while not lines[0].any():
            lines[:-1] |= lines[1:].copy()
    outside = reached(np.pad(~kept, 1, constant_values=True), [(0, 0)])[1:-1, 1:-1]
    # One missing cell would be a chip rather than a shape, and a row with no wall would end the board.
    outside &= beside(outside)
    outside[outside.all(axis=1)] = False
    return ["".join(row).rstrip(FLOOR) for row in np.where(outside, FLOOR, cells)]


def read_board(path: Path, board: Sequence[Line], title: str, legend: Legend, blank: str) -> StoredLevel:
    rows = closed_rows(path, board, legend, blank)
    level = StoredLevel(rows, tidy_title(title), board[0].number, last_line=board[-1].number)
    (level,) = SymbolTable(legend, "xsb").decoded([without_wall(level, WALL)])
    return level


def closed_rows(path: Path, board: Sequence[Line], legend: Legend, blank: str, enclosed: str = "@$.+") -> list[str]:
    """A board as a rectangle, with wall all outside it. Raises OpenWall if a symbol of `enclosed` is not walled in."""
    known = "".join(legend.symbols["xsb"]) + blank
    others = "".join(other for other, symbol in OTHER_SPELLINGS.items() if symbol in known)
    rows: list[Line] = []
    for number, text in board:
        rows += [Line(number, row.rstrip()) for row in _expand(path, number, text).removesuffix("|").split("|")]
        if len(rows) > MAX_WALLED_SIDE:
            raise BadFile(path, number, f"the board has more than {MAX_WALLED_SIDE} rows.")
    indent = min((len(row) - len(row.lstrip(" ")) for _, row in rows if row), default=0)
    width = max(len(row) for _, row in rows) - indent
    check_size(path, rows[0].number, width, len(rows), walled=True)
    rows = [Line(number, row[indent:].ljust(width)) for number, row in rows]
    check_rows(path, rows, known, legend.name, also=others)

    padded = with_wall([row.text.translate(_STANDARD) for row in rows], FLOOR)
    cells = [list(row[1:-1]) for row in padded[1:-1]]
    outside = reached(np.array([list(row) for row in padded]) == FLOOR, [(0, 0)])
    for x, y in cells_of(outside | beside(outside)):
        if padded[y][x] in enclosed:
            number, row = rows[y - 1]
            cause = f"the wall is not closed: {row[x - 1]!r} in column {x + indent} can be reached from outside."
            raise OpenWall(path, number, cause)
        if padded[y][x] == FLOOR and 0 < x <= width and 0 < y <= len(rows):
            cells[y - 1][x - 1] = WALL
    return ["".join(row) for row in cells]


def _expand(path: Path, number: int, text: str) -> str:
    """Expand a line's run lengths: 2(#-)3# becomes #-#-###."""
    if not re.search("[0-9()]", text):
        return text
    too_large = BadFile(path, number, f"the run lengths make a board larger than {MAX_WALLED_SIDE} a side.")
    limit = MAX_WALLED_SIDE * (MAX_WALLED_SIDE + 1)
    done = ""
    open_groups: list[tuple[str, int]] = []
    for digits, symbol in _RUN.findall(text):
        if len(digits) > 6:
            raise too_large
        times = int(digits or 1)
        if times == 0 or (digits and symbol in ("", ")")):
            raise BadFile(path, number, f"the run length {digits} repeats nothing.")
        if symbol == "(":
            open_groups.append((done, times))
            done = ""
            if len(open_groups) > MAX_RUN_NESTING:
                raise BadFile(path, number, f"brackets may nest {MAX_RUN_NESTING} deep.")
            continue
        if symbol == ")":
            if not open_groups:
                raise BadFile(path, number, "a ) has no ( before it.")
            symbol, (done, times) = done, open_groups.pop()
        if len(done) + len(symbol) * times > limit:
            raise too_large
        done += symbol * times
    if open_groups:
        raise BadFile(path, number, "a ( is not closed.")
    return done
