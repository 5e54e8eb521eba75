"""The kind of metric that finds small arrangements of tiles, at 64 places at once."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import NO_CELL, ONE, Layout, cell_at, clear, low_bits, lowest_bit, place_of, popcount, window
from pcgrl.metrics.formula import Formula, Span, evaluate_span, place_range, size_names
from pcgrl.metrics.kernels import MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.metric import GameContext, Metric
from pcgrl.metrics.probe import ALL_LAYERS, SOLVED, Probe, Reading, flip_layers
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.runtime.jit import kernel
from pcgrl.validation import StrictModel, known_names, naming_key

MAX_PATTERN_SIDE = 64
ANY_TILE, NOT = "*", "!"

# A pattern's header: what a match counts for, where its top left cell may lie, its size, a mask of the layers that it
# reads, and the length of its whole entry.
WORTH, LEFT, RIGHT, TOP, BOTTOM, COLUMNS, ROWS, LAYERS, LENGTH, HEADER = range(10)


class _Table(NamedTuple):
    entries: np.ndarray
    """The patterns end to end: a header, then each cell's offset and layer."""


@kernel
def _count_matches(layout: Layout, table: np.ndarray, boards: np.ndarray, around: int, layers: int, marks: Any) -> int:
    """The total worth of the matches.

    Only patterns that read one of `layers` count, and only matches that cover the cell `around`, if there is one.
    The first listed cell of each match is set in `marks`, unless that is None.
    """
    (around_x, around_y), total, end = place_of(layout, around), 0, 0
    while end < len(table):
        at, end = end, end + table[end + LENGTH]
        if not table[at + LAYERS] & layers:
            continue
        left, right, top, bottom = table[at + LEFT], table[at + RIGHT], table[at + TOP], table[at + BOTTOM]
        if around != NO_CELL:
            left, right = max(left, around_x + 1 - table[at + COLUMNS]), min(right, around_x)
            top, bottom = max(top, around_y + 1 - table[at + ROWS]), min(bottom, around_y)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1, 64):
                corner, bits, part = cell_at(layout, x, y), low_bits(right + 1 - x), at + HEADER
                while bits and part < end:
                    bits &= window(boards[table[part + 1]], corner + table[part])
                    part += 2
                total += table[at + WORTH] * popcount(bits)
                if marks is not None:
                    while bits:
                        marks[corner + table[at + HEADER] + lowest_bit(bits)] = 1
                        bits &= bits - ONE
    return total


@kernel
def _matches(level: Probe, table: _Table, before: Reading) -> Reading:
    """After one edit, only the matches that cover its cell are counted: as the level is, and as it was."""
    layout, boards, edited = level.layout, level.boards, level.edited
    changed = ALL_LAYERS if edited == NO_CELL else level.changed
    total = _count_matches(layout, table.entries, boards, edited, changed, None)
    if edited != NO_CELL:
        flip_layers(changed, edited, boards, level.counts)
        total += before.value - _count_matches(layout, table.entries, boards, edited, changed, None)
        flip_layers(changed, edited, boards, level.counts)
    return Reading(total, SOLVED)


@kernel
def _mark_matches(level: Probe, table: _Table, _reading: Reading, fields: np.ndarray) -> None:
    clear(fields[0])
    _count_matches(level.layout, table.entries, level.boards, NO_CELL, ALL_LAYERS, fields[0])


class Pattern(StrictModel):
    rows: list[str] = Field(min_length=1, max_length=MAX_PATTERN_SIDE)
    """Cells, separated by spaces: a tile or a group, `!` and one of those for any other tile, or `*` for any."""
    x: Formula | Span = (0, "width")
    y: Formula | Span = (0, "height")
    """Where its top left cell may lie."""
    worth: int = Field(1, ge=1, le=100)

    @property
    def cells(self) -> list[list[str]]:
        return [row.split() for row in self.rows]

    def entry(self, context: KernelContext) -> list[int]:
        """Its part of the kernel's table."""
        (width, height, stride, *_), rows = context.layout, self.cells
        cells = [
            (y * stride + x, _tiles_matching(cell, context))
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
            if cell != ANY_TILE
        ]
        # The cells that are least likely to match come first, since a word with no match left is not read on.
        cells.sort(key=lambda cell: (context.tile_names[0] in cell[1], len(cell[1])))
        across = place_range(self.x, width, height, width - len(rows[0]))
        down = place_range(self.y, width, height, height - len(rows))
        layers = sum({1 << context.layer(tiles) for _, tiles in cells})
        header = [self.worth, *across, *down, len(rows[0]), len(rows), layers, HEADER + 2 * len(cells)]
        return header + [number for offset, tiles in cells for number in (offset, context.layer(tiles))]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if len({len(row) for row in self.cells}) > 1 or not 1 <= len(self.cells[0]) <= MAX_PATTERN_SIDE:
            raise InputError(f"rows: give every row the same number of cells, from 1 to {MAX_PATTERN_SIDE}.")
        if all(cell == ANY_TILE for row in self.cells for cell in row):
            raise InputError("rows: name a tile in at least one cell.")
        return self


def _tiles_matching(cell: str, context: KernelContext) -> set[str]:
    name = cell.removeprefix(NOT)
    named = set(context.groups.get(name, [name]))
    return named if name == cell else set(context.tile_names) - named


class Patterns(Metric):
    """The places at which one of the `patterns` fits, each counted `worth` times.

    There are up to 64 `{ rows, x, y, worth }`. A row's cells are separated by spaces: a tile or group, `!name` for any
    other, or `*`. `x` and `y` limit the top left cell.
    """

    kind: Literal["patterns"]
    patterns: list[Pattern] = Field(min_length=1, max_length=64)

    def check(self, game: GameContext) -> None:
        for number, pattern in enumerate(self.patterns, 1):
            with naming_key(f"patterns[{number}]"):
                names = [cell.removeprefix(NOT) for row in pattern.cells for cell in row if cell != ANY_TILE]
                known_names("tile or group", names, [*game.tile_names, *game.groups])
                for span in (pattern.x, pattern.y):
                    evaluate_span(span, size_names(game.width, game.height))

    def ceiling(self, area: int) -> int:
        return min(BOUNDLESS, area * sum(pattern.worth for pattern in self.patterns))

    def kernels(self, context: KernelContext) -> MetricKernels:
        entries = np.array([number for pattern in self.patterns for number in pattern.entry(context)], np.int64)
        return MetricKernels(_matches, _Table(entries), _mark_matches)

    def hint_fields(self) -> list[HintField]:
        return [{"matches": MARKED}]
