"""A level's rows as the lines of a text file, spelt as that file spells them."""

import re
from collections.abc import Sequence

from pcgrl.errors import InputError
from pcgrl.levels.formats.csv_table import CSV
from pcgrl.levels.formats.format import Destination
from pcgrl.levels.formats.movingai import MOVINGAI
from pcgrl.levels.formats.numbers import NUMBER_TEXT
from pcgrl.levels.formats.puzzlescript.entries import PUZZLESCRIPT
from pcgrl.levels.formats.revising.revision import Revision
from pcgrl.levels.formats.stored import StoredLevel, with_wall
from pcgrl.levels.formats.symbol_table import SymbolTable
from pcgrl.levels.formats.xsb.board import FLOOR, WALL, outlined
from pcgrl.levels.level import Level

_XSB_FAMILY = ("xsb", "sok", "boxoban", "slc")
_CELL = re.compile(r"[^\s,;|]+")


class Boards:
    def __init__(self, revision: Revision) -> None:
        file, self._legend = revision.original.file, revision.legend
        self._format = file.format_for(self._legend, self._legend.blank)
        self._is_xsb = self._format.name in _XSB_FAMILY
        # These are written as CSV is, but for what parts their cells.
        self._has_numbers = self._format in (CSV, NUMBER_TEXT)
        encoder = (CSV if self._has_numbers else self._format).encoder
        to = Destination(self._legend, tile_map=file.tile_map)
        self._encode = encoder(to).encode if encoder and not self._is_xsb else None

    def title_lines(self, title: str) -> list[str]:
        has_titles = self._format not in (CSV, MOVINGAI, PUZZLESCRIPT)
        return [f"; {title}"] if title and has_titles else []

    def whole(self, rows: list[str], model: Sequence[str] | None) -> list[str]:
        """The lines of a level that is written afresh. `model` has the lines that it replaces, if any."""
        lines = self._spelt(rows)
        if self._is_xsb:
            is_rectangle = model and len(set(map(len, model))) == 1 and all(line[0] == WALL for line in model)
            return [line.replace(FLOOR, _floor_in(model)) for line in (lines if is_rectangle else outlined(lines))]
        separator = re.search(r"[\s,;|]+", model[0].strip()) if model and self._has_numbers else None
        return [line.replace(",", separator[0]) for line in lines] if separator else lines

    def with_changed_cells(self, board: Sequence[str], stored: StoredLevel, rows: list[str]) -> list[str] | None:
        """The board with only the edited cells spelt anew. None if its lines are not the level's rows."""
        places = [at for at, line in enumerate(board) if line.strip()]
        known = [row.replace(self._legend.blank, self._legend.floor) for row in stored.rows]
        old, new = ([self._cells(line) for line in self._spelt(each)] for each in (known, rows))
        # Some formats are written with an outer wall, which the file may lack.
        margin = (len(new) - len(rows)) // 2 - stored.border
        if list(map(len, old)) != list(map(len, new)) or len(places) != len(new) - 2 * margin:
            return None
        lines, indent = list(board), min(len(board[at]) - len(board[at].lstrip()) for at in places)
        for y, at in enumerate(places, margin):
            for x in reversed(range(margin, len(new[y]) - margin)):
                column, row = x - margin - stored.border, y - margin - stored.border
                was_open = (
                    min(column, row) >= 0 and "".join(stored.rows[row : row + 1])[column:][:1] == self._legend.blank
                )
                if old[y][x] != new[y][x] or was_open:
                    cell = new[y][x].replace(FLOOR, _floor_in(board)) if self._is_xsb else new[y][x]
                    lines[at] = self._with_cell(lines[at], indent, x - margin, cell)
        return lines

    def _spelt(self, rows: list[str]) -> list[str]:
        if self._is_xsb:
            return with_wall(SymbolTable(self._legend, "xsb").encoded(rows), WALL)
        if self._format is MOVINGAI:
            return ["".join("@" if tile == self._legend.wall else "." for tile in row) for row in rows]
        if self._encode is None:
            raise InputError(f"The {self._format.name} format cannot be written.")
        return str(self._encode(Level(self._legend.name, rows, {}, False, {}, None, []), 1)).split()

    def _cells(self, line: str) -> Sequence[str]:
        return line.split(",") if self._has_numbers else line

    def _with_cell(self, line: str, indent: int, x: int, cell: str) -> str:
        start, end = indent + x, indent + x + 1
        if self._has_numbers and len(spans := [found.span() for found in _CELL.finditer(line)]) > max(1, x):
            start, end = spans[x]
        return line[:start].ljust(start) + cell + line[end:]


def _floor_in(board: Sequence[str] | None) -> str:
    """How an XSB board spells its floor."""
    return next((mark for mark in "-_" if mark in "".join(board or ())), " ")
