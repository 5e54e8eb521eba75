"""The kind of metric that rules out narrow corridors."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pcgrl.grid.bitboard import copy, has, popcount, window
from pcgrl.grid.flood import SPARE
from pcgrl.levels.level import MAX_SIDE
from pcgrl.metrics.kernels import MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.metric import Metric, Tiles
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.runtime.jit import kernel


class _Squares(NamedTuple):
    floor: int
    size: int


@kernel
def _find_roomy_cells(level: Probe, squares: _Squares) -> None:
    """Into work[SPARE]: shrink the floor to the top left corners of open squares, then grow those back into squares."""
    layout, roomy = level.layout, level.work[SPARE]
    first, end = layout.margin, layout.words - layout.margin
    copy(level.boards[squares.floor], roomy)
    for offset in (1, layout.stride):
        for _ in range(squares.size - 1):
            for index in range(first, end):
                roomy[index] &= window(roomy, 64 * index + offset)
    for offset in (1, layout.stride):
        for _ in range(squares.size - 1):
            for index in range(end - 1, first - 1, -1):
                roomy[index] |= window(roomy, 64 * index - offset)


@kernel
def _clearance(level: Probe, squares: _Squares, _before: Reading) -> Reading:
    _find_roomy_cells(level, squares)
    roomy = 0
    for word in level.work[SPARE]:
        roomy += popcount(word)
    return Reading(100 * roomy // max(1, level.counts[squares.floor]), SOLVED)


@kernel
def _mark_cramped(level: Probe, squares: _Squares, _reading: Reading, fields: np.ndarray) -> None:
    _find_roomy_cells(level, squares)
    for cell in range(fields.shape[1]):
        fields[0, cell] = has(level.boards[squares.floor], cell) and not has(level.work[SPARE], cell)


class Clearance(Metric):
    """The percentage of open cells that lie in some fully open square of side `size`, rounded down.

    It is 0 if no cell is open. At 100, with a `size` of 2, no corridor is one cell wide.
    """

    kind: Literal["clearance"]
    walls: Tiles
    size: int = Field(2, ge=1, le=MAX_SIDE)

    def ceiling(self, area: int) -> int:
        return 100

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_clearance, _Squares(context.floor(self.walls), self.size), _mark_cramped)

    def hint_fields(self) -> list[HintField]:
        return [{"cramped": MARKED}]
