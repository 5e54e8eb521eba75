"""Kinds of metric on the connected areas that walls leave."""

from typing import Literal

import numpy as np

from pcgrl.grid.bitboard import (
    NO_CELL,
    Layout,
    copy,
    drop,
    first_cell,
    has,
    neighbour_offsets,
    next_cell,
    popcount,
    window,
)
from pcgrl.grid.flood import FARTHEST, NO_LIMIT, REMAINING, SPARE, spread
from pcgrl.grid.vectors import paint
from pcgrl.levels.cells import cells_of, reached
from pcgrl.metrics.judged_level import JudgedLevel, in_words
from pcgrl.metrics.kernels import (
    IN_LARGEST,
    LARGEST_LABEL,
    NO_LABEL,
    WITH_CURSOR,
    HintField,
    KernelContext,
    MetricKernels,
)
from pcgrl.metrics.limits import Drawing
from pcgrl.metrics.metric import Metric, Tiles
from pcgrl.metrics.probe import SOLVED, OneLayer, Probe, Reading
from pcgrl.metrics.targets import Target
from pcgrl.runtime.jit import kernel


@kernel
def _count_and_largest(layout: Layout, floor: np.ndarray, work: np.ndarray) -> tuple[int, int]:
    """The number of regions, and the size of the largest."""
    remaining = work[REMAINING]
    copy(floor, remaining)
    regions = largest = 0
    cell = first_cell(remaining)
    while cell != NO_CELL:
        largest = max(largest, spread(layout, remaining, cell, floor, NO_LIMIT, FARTHEST, work, None)[2])
        regions += 1
        cell = next_cell(remaining, cell)
    return regions, largest


@kernel
def _regions_around(layout: Layout, floor: np.ndarray, cell: int, work: np.ndarray) -> int:
    """How many regions touch `cell` when it is a wall. Opening it joins them; closing it parts them."""
    stride = layout.stride
    left, right = has(floor, cell - 1), has(floor, cell + 1)
    up, down = has(floor, cell - stride), has(floor, cell + stride)
    sides = left + right + up + down
    corners = (
        (left and up and has(floor, cell - stride - 1))
        + (right and up and has(floor, cell - stride + 1))
        + (left and down and has(floor, cell + stride - 1))
        + (right and down and has(floor, cell + stride + 1))
    )
    at_most = sides - corners
    if at_most <= 1:
        return min(sides, 1)

    remaining = work[REMAINING]
    copy(floor, remaining)
    drop(remaining, cell)
    regions = 0
    for offset in neighbour_offsets(layout):
        if has(remaining, cell + offset):
            regions += 1
            if regions == at_most:
                break
            spread(layout, remaining, cell + offset, floor, NO_LIMIT, FARTHEST, work, None)
    return regions


@kernel
def _label_regions(level: Probe, floor_of: OneLayer, _reading: Reading, fields: np.ndarray) -> None:
    """Give each region's cells one label: LARGEST_LABEL for the largest, and NO_LABEL for walls."""
    layout, floor, work, labels = level.layout, level.boards[floor_of.layer], level.work, fields[0]
    remaining, unlabelled = work[REMAINING], work[SPARE]
    copy(floor, remaining)
    copy(floor, unlabelled)
    for cell in range(len(labels)):
        labels[cell] = NO_LABEL
    label, largest, largest_size = LARGEST_LABEL, -1, 0
    seed = first_cell(remaining)
    while seed != NO_CELL:
        label += 1
        size = spread(layout, remaining, seed, floor, NO_LIMIT, FARTHEST, work, None)[2]
        if size > largest_size:
            largest, largest_size = label, size
        index = seed >> 6
        while size > 0:
            bits = unlabelled[index] ^ remaining[index]
            unlabelled[index] = remaining[index]
            paint(labels, index, bits, label)
            index, size = index + 1, size - popcount(bits)
        seed = next_cell(remaining, seed)
    for cell in range(len(labels)):
        labels[cell] = LARGEST_LABEL if labels[cell] == largest else labels[cell]


@kernel
def _count_regions(level: Probe, floor_of: OneLayer, before: Reading) -> Reading:
    floor = level.boards[floor_of.layer]
    if level.edited == NO_CELL:
        return Reading(_count_and_largest(level.layout, floor, level.work)[0], SOLVED)
    joined = _regions_around(level.layout, floor, level.edited, level.work) - 1
    return Reading(before.value + (-joined if has(floor, level.edited) else joined), SOLVED)


@kernel
def _largest_region(level: Probe, floor_of: OneLayer, _before: Reading) -> Reading:
    return Reading(_count_and_largest(level.layout, level.boards[floor_of.layer], level.work)[1], SOLVED)


@kernel
def _islands(level: Probe, floor_of: OneLayer, _before: Reading) -> Reading:
    """By Euler's formula: regions - islands = cells - pairs of neighbours + 2x2 squares."""
    layout, floor = level.layout, level.boards[floor_of.layer]
    islands = _count_and_largest(layout, floor, level.work)[0] - level.counts[floor_of.layer]
    for index in range(layout.margin, layout.words - layout.margin):
        cell = 64 * index
        across, down = floor[index] & window(floor, cell + 1), floor[index] & window(floor, cell + layout.stride)
        squares = across & down & window(floor, cell + layout.stride + 1)
        islands += popcount(across) + popcount(down) - popcount(squares)
    return Reading(islands, SOLVED)


_LABELS = {"largest": IN_LARGEST, "with cursor": WITH_CURSOR}


class Regions(Metric):
    """How many connected areas the `walls` leave."""

    counts_regions = True

    kind: Literal["regions"]
    walls: Tiles

    def ceiling(self, area: int) -> int:
        return (area + 1) // 2

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_count_regions, OneLayer(context.floor(self.walls)), _label_regions)

    def hint_fields(self) -> list[HintField]:
        return [_LABELS]

    def sketch_obstacle(self, allowed: Target, sketch: Drawing) -> str | None:
        floor, regions = ~sketch.holding(self.walls), 0
        unseen = floor & sketch.drawn
        while unseen.any():
            unseen &= ~reached(floor, cells_of(unseen)[:1])
            regions += 1
        return f"{{sketch}}'s walls make at least {regions} separate areas" if regions > allowed[1] else None

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        if not super().faults(value, level) or (needed := self.needed_values(*level.size)) is None:
            return []
        if value > 1:
            areas = f"its open cells form {value} separate areas"
        else:
            areas = "its open cells are all joined" if value else "it has no open cell"
        noun = "area" if needed[1] == 1 else "areas"
        return [f"{areas}, and it needs {in_words(needed, self.ceiling(level.tiles.size))} {noun}"]


class LargestRegion(Metric):
    """The cells in the largest connected area that the `walls` leave."""

    kind: Literal["largest-region"]
    walls: Tiles

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_largest_region, OneLayer(context.floor(self.walls)), _label_regions)

    def hint_fields(self) -> list[HintField]:
        return [_LABELS]


class Islands(Metric):
    """How many groups of `walls` the player can walk all the way round. At 0 the level has no loop round a wall."""

    kind: Literal["islands"]
    walls: Tiles

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_islands, OneLayer(context.floor(self.walls)))
