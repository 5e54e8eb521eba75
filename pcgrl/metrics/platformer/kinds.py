"""The fewest steps across a side-on level, and figures of that route."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout, cell_at, clear, has
from pcgrl.grid.jit import int64, kernel
from pcgrl.levels.level import MAX_STRIP_HEIGHT, MAX_STRIP_WIDTH
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import MOVES, Context, Metric, Tiles
from pcgrl.metrics.outputs import OutputOf
from pcgrl.metrics.plan import MARKED, HintField, Measured, Plan, Planner, Solution
from pcgrl.metrics.platformer.search import (
    COLUMN,
    DELAY,
    GROUND_ROWS,
    PADDING,
    SKY_ROWS,
    START_COLUMN,
    TAKE_OFFS,
    X,
    Y,
    make_strip,
    search,
    trace,
)
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe
from pcgrl.metrics.targets import BOUNDLESS


class _Course(NamedTuple):
    walls: int
    may_drop_in: int
    strip: np.ndarray
    route: np.ndarray
    """(any number, 3): the latest route that hints traced."""


class RunReading(NamedTuple):
    value: int
    outcome: int
    columns_left: int
    """To the flag, from the farthest column in reach."""
    take_offs: int
    longest_run: int


@kernel
def _is_underground(layout: Layout, walls: np.ndarray) -> bool:
    """Whether the first column is one unbroken wall down to the ground, with open sky above it or just behind it."""
    for y in range(layout.height - GROUND_ROWS - 1):
        if has(walls, cell_at(layout, 0, y)) and not has(walls, cell_at(layout, 0, y + 1)):
            return False
    return not (has(walls, cell_at(layout, 0, 0)) and has(walls, cell_at(layout, min(1, layout.width - 1), 0)))


@kernel
def _farthest_front(level: Probe, course: _Course) -> int:
    """A player who cannot get over an underground level's first column drops in from the sky."""
    layout, walls = level.layout, level.boards[course.walls]
    front = search(layout, walls, SKY_ROWS + layout.height - GROUND_ROWS - 1, course.strip)
    if course.may_drop_in and int64(course.strip[front, COLUMN]) < PADDING and _is_underground(layout, walls):
        # From this high, the player is still above the first column on reaching it.
        return search(layout, walls, int64(SKY_ROWS - PADDING + START_COLUMN), course.strip)
    return front


@kernel
def _steps_to(strip: np.ndarray, front: int) -> int:
    return int64(strip[front, COLUMN] + strip[front, DELAY]) - START_COLUMN


@kernel
def _run_and_jump(level: Probe, course: _Course, _before: RunReading) -> RunReading:
    strip, front = course.strip, _farthest_front(level, course)
    left = level.layout.width + PADDING + 1 - int64(strip[front, COLUMN])
    take_offs, longest_run = int64(strip[front, TAKE_OFFS]), trace(level.layout, strip, front, None)
    return RunReading(
        0 if left else _steps_to(strip, front), UNSOLVED if left else SOLVED, left, take_offs, longest_run
    )


@kernel
def _mark_route(level: Probe, course: _Course, _reading: RunReading, fields: np.ndarray) -> None:
    """As far as it gets."""
    clear(fields[0])
    front = _farthest_front(level, course)
    trace(level.layout, course.strip, front, course.route)
    for step in range(_steps_to(course.strip, front) + 1):
        x, y = course.route[step, X], course.route[step, Y]
        if 0 <= x < level.layout.width and y >= 0:
            fields[0, cell_at(level.layout, x, y)] = 1


class Platformer(Metric):
    """The fewest steps in which a player who runs and jumps crosses the level, else 0."""

    searches = True
    solution_is = MOVES
    is_side_on = True
    largest_map = (MAX_STRIP_WIDTH, MAX_STRIP_HEIGHT)

    kind: Literal["platformer"]
    walls: Tiles

    def takes_for_outside(self, tile: str) -> bool:
        return False

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def plan(self, planner: Planner) -> Plan:
        strip = make_strip(planner.layout)
        course = _Course(planner.layer(self.walls), int(planner.is_judge), strip, np.empty((len(strip), 3), np.int32))
        return Plan(_run_and_jump, course, _mark_route)

    def hint_fields(self) -> list[HintField]:
        return [{"route": MARKED}]

    def least_if_solved(self, game: Context) -> int:
        return game.width + PADDING + 1 - START_COLUMN

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        left = level.outputs.get((self.name, ColumnsLeft.output))
        # The flag stands two columns past the last.
        farthest = level.tiles.shape[1] + 1 - (left or 0)
        stop = f": no run gets past x={farthest}" if left else ""
        if farthest < 0:
            stop = ": the first column is shut, and there is no way in from the sky"
        return [] if value else [f"the flag cannot be reached{stop}"]

    def solution(self, measured: Measured) -> Solution:
        steps = measured.arguments.route[: measured.reading.value + 1].tolist()
        moves = "".join(".rjJ"[x - before + 2 * jumps] for (before, _, _), (x, _, jumps) in pairwise(steps))
        return Solution([(x, y) for x, y, _ in steps], moves)


class _RouteFigure(OutputOf):
    source_kind = "platformer"

    def ceiling(self, area: int) -> int:
        # The route takes in a few columns on each side of the map.
        return area + 2 * PADDING


class Jumps(_RouteFigure):
    """The fewest take-offs on a shortest route of the earlier platformer metric `of`."""

    output = "take_offs"

    kind: Literal["jumps"]
    of: str


class LongestRun(_RouteFigure):
    """The most columns without a take-off on that route."""

    output = "longest_run"

    kind: Literal["longest-run"]
    of: str


class ColumnsLeft(_RouteFigure):
    """The columns between the end of that route and the flag."""

    output = "columns_left"

    kind: Literal["columns-left"]
    of: str
