"""Kinds of metric that are read off the tiles and their neighbours, with no search."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pcgrl.grid.bitboard import NO_CELL, first_cell, has, neighbour_offsets, next_cell, place_of, popcount, window
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import Metric, Tiles
from pcgrl.metrics.probe import SOLVED, OneLayer, Probe, Reading
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.runtime.jit import kernel


@kernel
def _dead_ends(level: Probe, floor_of: OneLayer, _before: Reading) -> Reading:
    layout, floor, total = level.layout, level.boards[floor_of.layer], 0
    for index in range(layout.margin, layout.words - layout.margin):
        cell = 64 * index
        left, right = window(floor, cell - 1), window(floor, cell + 1)
        up, down = window(floor, cell - layout.stride), window(floor, cell + layout.stride)
        total += popcount(floor[index] & (left ^ right ^ up ^ down) & ~(left & right | up & down))
    return Reading(total, SOLVED)


class DeadEnds(Metric):
    """The open cells that have exactly one open neighbour."""

    kind: Literal["dead-ends"]
    walls: Tiles

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_dead_ends, OneLayer(context.floor(self.walls)))


class _Mirror(NamedTuple):
    flips_x: int
    flips_y: int
    classes: np.ndarray
    """(tiles,): two tiles match if they have the same number here."""


@kernel
def _symmetry(level: Probe, mirror: _Mirror, _before: Reading) -> Reading:
    (height, width), grid, same = level.grid.shape, level.grid, 0
    for y in range(height):
        other_y = height - 1 - y if mirror.flips_y else y
        for x in range(width):
            other = grid[other_y, width - 1 - x if mirror.flips_x else x]
            same += mirror.classes[grid[y, x]] == mirror.classes[other]
    return Reading(100 * same // (width * height), SOLVED)


class Symmetry(Metric):
    """The percentage of cells that match their image in the `mirror`.

    That is `"left-right"`, `"top-bottom"` or `"half-turn"`. With `tiles`, two cells match if both or neither hold one
    of those.
    """

    kind: Literal["symmetry"]
    mirror: Literal["left-right", "top-bottom", "half-turn"] = "left-right"
    tiles: Tiles | None = None

    def ceiling(self, area: int) -> int:
        return 100

    def kernels(self, context: KernelContext) -> MetricKernels:
        if self.tiles:
            context.layer(self.tiles)
        else:
            context.watch_every_tile()
        classes = [name in self.tiles if self.tiles else tile for tile, name in enumerate(context.tile_names)]
        flips_x, flips_y = int(self.mirror != "top-bottom"), int(self.mirror != "left-right")
        return MetricKernels(_symmetry, _Mirror(flips_x, flips_y, np.array(classes, np.int64)))


class _Palette(NamedTuple):
    tiles: int
    """How many the game has."""


@kernel
def _noise(level: Probe, palette: _Palette, before: Reading) -> Reading:
    layout, edited = level.layout, level.edited
    differing = 2 * layout.width * layout.height - layout.width - layout.height if edited == NO_CELL else before.value
    for tile in range(palette.tiles):
        board = level.boards[tile]
        if edited == NO_CELL:
            for index in range(layout.margin, layout.words - layout.margin):
                if board[index]:
                    differing -= popcount(board[index] & window(board, 64 * index + 1))
                    differing -= popcount(board[index] & window(board, 64 * index + layout.stride))
        elif level.changed >> tile & 1:
            # This is the edited cell's old tile or its new one.
            for offset in neighbour_offsets(layout):
                differing += has(board, edited + offset) * (-1 if has(board, edited) else 1)
    return Reading(differing, SOLVED)


class Noise(Metric):
    """The pairs of neighbours that hold different tiles."""

    kind: Literal["noise"]

    def ceiling(self, area: int) -> int:
        return 2 * area

    def kernels(self, context: KernelContext) -> MetricKernels:
        context.watch_every_tile()
        return MetricKernels(_noise, _Palette(len(context.tile_names)))


class _Falling(NamedTuple):
    falling: int
    ground: int


@kernel
def _total_drop(level: Probe, layers: _Falling, _before: Reading) -> Reading:
    layout, falling, ground = level.layout, level.boards[layers.falling], level.boards[layers.ground]
    total, cell = 0, first_cell(falling)
    while cell != NO_CELL:
        rows_below, fall = layout.height - 1 - place_of(layout, cell)[1], 0
        while fall < rows_below and not has(ground, cell + (fall + 1) * layout.stride):
            fall += 1
        total += fall if fall < rows_below else layout.height - 1
        cell = next_cell(falling, cell)
    return Reading(total, SOLVED)


class Drop(Metric):
    """How far all `tiles` together would fall to the `floor`.

    A tile with no floor below it counts the map's height less 1.
    The legacy rules take `legacy_floor`, if it is given.
    """

    kind: Literal["drop"]
    tiles: Tiles
    floor: Tiles
    legacy_floor: Tiles | None = None

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        floor = self.floor if context.exact else self.legacy_floor or self.floor
        return MetricKernels(_total_drop, _Falling(context.layer(self.tiles), context.layer(floor)))


class _Runs(NamedTuple):
    layer: int
    length: int
    exact: int


@kernel
def _broken_runs(level: Probe, runs: _Runs, _before: Reading) -> Reading:
    """The legacy rules count both ends of every run that is longer than 1."""
    board = level.boards[runs.layer]
    total, cell = 0, first_cell(board)
    while cell != NO_CELL:
        length = 1
        while has(board, cell + length):
            length += 1
        total += length * (length != runs.length) if runs.exact else 2 * (length > 1)
        cell = next_cell(board, cell + length - 1)
    return Reading(total, SOLVED)


class BrokenRuns(Metric):
    """How many `tiles` lie in a horizontal run whose length is not `length`, such as half of a two-wide pipe."""

    kind: Literal["broken-runs"]
    tiles: Tiles
    length: int = Field(2, ge=1, le=1024)

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_broken_runs, _Runs(context.layer(self.tiles), self.length, int(context.exact)))
