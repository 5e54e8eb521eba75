"""The kind of metric that finds the longest of all shortest paths."""

from typing import Literal, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import (
    NO_CELL,
    Layout,
    copy,
    count_of,
    drop,
    first_cell,
    has,
    middle_cell,
    next_cell,
)
from pcgrl.grid.flood import FARTHEST, NO_LIMIT, REMAINING, SPARE, SUSPECTS, UNSEEN, fill_distances, flood, spread
from pcgrl.grid.vectors import both, fits_vector, neighbours, store, vector_of
from pcgrl.metrics.kernels import DISTANCE, MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.machines import RoleRules
from pcgrl.metrics.metric import LONGEST_WALK, Metric, Tiles
from pcgrl.metrics.paths.shortest_paths import mark_path, new_trace_fields, too_long, trace_leg
from pcgrl.metrics.paths.walkers import MazeWalker
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.probe import SOLVED, Probe
from pcgrl.metrics.trace import Trace
from pcgrl.runtime.jit import kernel


class _Maze(NamedTuple):
    floor: int
    exact: int
    trace_fields: np.ndarray


class DiameterReading(NamedTuple):
    """A path's length, and the cells at its ends."""

    value: int
    outcome: int
    one_end: int
    other_end: int


@kernel
def _halfway(layout: Layout, floor: np.ndarray, start: int, end: int, distance: int, work: np.ndarray) -> int:
    """A cell in the middle of a shortest path between two cells that are `distance` apart."""
    unseen, halfway = work[UNSEEN], work[SPARE]
    flood(layout, floor, start, floor, distance // 2, FARTHEST, work)
    copy(unseen, halfway)
    flood(layout, floor, end, floor, distance - distance // 2, FARTHEST, work)
    for index in range(layout.words):
        halfway[index] = floor[index] & ~(halfway[index] | unseen[index])
    return middle_cell(halfway)


@kernel
def _search_region(
    layout: Layout, floor: np.ndarray, seed: int, best: DiameterReading, exact: int, work: np.ndarray
) -> DiameterReading:
    """The longer of `best` and the diameter of the seed's region, which is taken out of work[REMAINING].

    Two sweeps give a lower bound, where the legacy rules stop. For the exact answer, every cell is at first suspected
    of ending a longer path. If no suspect is farther than d from some cell, all cells within best - d of that one are
    cleared. Floods alternate between central cells, which clear many, and outlying ones, which raise `best`.
    """
    radius, cell, size = spread(layout, work[REMAINING], seed, floor, NO_LIMIT, FARTHEST, work, None)
    at_most = min(size - 1, 2 * radius)
    if at_most <= best.value:
        return best
    unseen, suspects = work[UNSEEN], work[SUSPECTS]
    distance, far = flood(layout, floor, cell, floor, NO_LIMIT, FARTHEST, work)
    for index in range(layout.words):
        suspects[index] = floor[index] & ~unseen[index]
    outlying = True
    while True:
        if distance > best.value:
            best = DiameterReading(distance, SOLVED, cell, far)
        if not exact or best.value >= at_most or 2 * distance <= best.value:
            return best
        if distance == best.value:
            drop(suspects, cell)
        else:
            flood(layout, floor, cell, floor, best.value - distance, FARTHEST, work)
            for index in range(layout.words):
                suspects[index] &= unseen[index]
        cell = _halfway(layout, floor, cell, far, distance, work) if outlying else far
        outlying = not outlying
        distance, far = flood(layout, floor, cell, suspects, NO_LIMIT, FARTHEST, work)


@kernel
def _diameter(level: Probe, maze: _Maze, before: DiameterReading) -> DiameterReading:
    layout, floor, work, edited, exact = level.layout, level.boards[maze.floor], level.work, level.edited, maze.exact
    remaining = work[REMAINING]
    copy(floor, remaining)
    best = DiameterReading(0, SOLVED, NO_CELL, NO_CELL)
    if exact and edited != NO_CELL:
        for offset in (0, -1, 1, -layout.stride, layout.stride):
            if has(remaining, edited + offset):
                spread(layout, remaining, edited + offset, floor, NO_LIMIT, FARTHEST, work, None)
        if before.one_end != NO_CELL and has(remaining, before.one_end):
            # The longest path lay in a region that the edit left alone, so only the edited ones can beat it.
            best = before
            for index in range(layout.words):
                remaining[index] ^= floor[index]
        else:
            copy(floor, remaining)
            if before.one_end != NO_CELL and has(floor, before.one_end):
                best = _search_region(layout, floor, before.one_end, best, exact, work)
    if fits_vector(layout):
        # A lone cell holds no path, and a random map has many.
        store(both(vector_of(remaining), neighbours(vector_of(remaining), layout.stride)), remaining)
    seed = first_cell(remaining)
    # A path is shorter than the cells that are left.
    while seed != NO_CELL and count_of(remaining) > best.value + 1:
        best = _search_region(layout, floor, seed, best, exact, work)
        seed = next_cell(remaining, seed)
    return best


@kernel
def _fill_hints(level: Probe, maze: _Maze, reading: DiameterReading, fields: np.ndarray) -> None:
    fill_distances(level.layout, level.boards[maze.floor], reading.one_end, level.work, fields[1])
    fill_distances(level.layout, level.boards[maze.floor], reading.other_end, level.work, fields[2])
    mark_path(level.layout, fields[2], reading.one_end, fields[0], fields[0])


@kernel
def _trace(level: Probe, maze: _Maze, reading: DiameterReading, trace: Trace) -> None:
    trace_leg(level, level.boards[maze.floor], reading.one_end, reading.other_end, 0, maze.trace_fields, trace)


class Diameter(Metric):
    """The greatest distance between two connected cells."""

    solution_is, is_fewest_moves = LONGEST_WALK, True

    kind: Literal["diameter"]
    walls: Tiles

    def ceiling(self, area: int) -> int:
        return area - 1

    def kernels(self, context: KernelContext) -> MetricKernels:
        maze = _Maze(context.floor(self.walls), int(context.exact), new_trace_fields(context.layout))
        return MetricKernels(_diameter, maze, _fill_hints, _trace)

    def hint_fields(self) -> list[HintField]:
        return [{"path": MARKED}, {"from one end": DISTANCE}, {"from the other": DISTANCE}]

    def obstacle(self, limits: Limits) -> Obstacle | None:
        return too_long(self.name, 1, limits)

    def make_player(self, level: PlayedLevel) -> Player | None:
        return MazeWalker(level, self.walls) if len(level.solution.path) > 1 else None

    def machine(self) -> RoleRules:
        roles = {"wall": self.walls, "goal": []}
        return RoleRules(["go ahead"], "here is goal", [], roles, {"goal": "goal position"}, ["goal"])
