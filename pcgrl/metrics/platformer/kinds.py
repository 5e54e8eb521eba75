"""The fewest steps across a side-on level, and the metrics that describe that route."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import Layout, cell_at, clear
from pcgrl.levels.level import MAX_STRIP_HEIGHT, MAX_STRIP_WIDTH
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.machines import CourseRules
from pcgrl.metrics.metric import MOVES, GameContext, TileRoles, Tiles
from pcgrl.metrics.outputs import OutputOf
from pcgrl.metrics.platformer.reach import jumping_reach
from pcgrl.metrics.platformer.runner import Runner
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.metrics.trace import Trace, add_cell, add_letter, set_sizes
from pcgrl.play.platformer.bit_search import COLUMN, DELAY, TAKE_OFFS, find_front, make_strip, trace_front
from pcgrl.play.platformer.course import Course
from pcgrl.play.platformer.physics import (
    GROUND_ROWS,
    PADDING,
    START_COLUMN,
    USUAL_JUMP,
    Physics,
    fill_course_map,
    physics_for,
    start_y,
)
from pcgrl.play.platformer.search import HOLDS_JUMP, RouteSearch, X, Y, find_route, make_route_search, trace_route
from pcgrl.runtime.jit import int64, kernel

# For a step to the left, none, and one to the right: without jump, and with it.
_LETTER_CODES = tuple(map(ord, "lL.jrJ"))


class _UsualCourse(NamedTuple):
    """The kernels' arguments under the usual physics, which `bit_search` serves."""

    walls: int
    may_drop_in: bool
    physics: Physics
    strip: np.ndarray
    route: np.ndarray
    """(any number, 3): the route that was last traced."""


class _OwnCourse(NamedTuple):
    """The kernels' arguments for a game with physics of its own, or with deadly or one-way tiles."""

    walls: int
    deadly: int
    one_way: int
    may_drop_in: bool
    search: RouteSearch
    route: np.ndarray


class RunReading(NamedTuple):
    value: int
    outcome: int
    columns_left: int
    """To the flag, from the farthest column in reach."""
    take_offs: int
    longest_run: int


@kernel
def _farthest_front(level: Probe, course: _UsualCourse) -> int:
    layout, walls = level.layout, level.boards[course.walls]
    return find_front(layout, walls, start_y(layout, walls, course.physics, course.may_drop_in), course.strip)


@kernel
def _steps_to(strip: np.ndarray, front: int) -> int:
    return int64(strip[front, COLUMN] + strip[front, DELAY]) - START_COLUMN


@kernel
def _run_usual_course(level: Probe, course: _UsualCourse, _before: RunReading) -> RunReading:
    strip, front = course.strip, _farthest_front(level, course)
    left = level.layout.width + PADDING + 1 - int64(strip[front, COLUMN])
    take_offs, longest_run = int64(strip[front, TAKE_OFFS]), trace_front(level.layout, strip, front, None)
    return RunReading(
        0 if left else _steps_to(strip, front), UNSOLVED if left else SOLVED, left, take_offs, longest_run
    )


@kernel
def _mark_steps(layout: Layout, route: np.ndarray, steps: int, fields: np.ndarray) -> None:
    clear(fields[0])
    for step in range(steps + 1):
        x, y = route[step, X], route[step, Y]
        if 0 <= x < layout.width and y >= 0:
            fields[0, cell_at(layout, x, y)] = 1


@kernel
def _trace_steps(route: np.ndarray, steps: int, trace: Trace) -> None:
    set_sizes(trace, 0, 0)
    add_cell(trace, route[0, X], route[0, Y])
    for step in range(1, steps + 1):
        move = 2 * (route[step, X] - route[step - 1, X] + 1) + route[step, HOLDS_JUMP]
        add_cell(trace, route[step, X], route[step, Y])
        add_letter(trace, _LETTER_CODES[move])


@kernel
def _trace_usual_route(level: Probe, course: _UsualCourse, reading: RunReading, trace: Trace) -> None:
    trace_front(level.layout, course.strip, _farthest_front(level, course), course.route)
    _trace_steps(course.route, reading.value, trace)


@kernel
def _mark_usual_route(level: Probe, course: _UsualCourse, _reading: RunReading, fields: np.ndarray) -> None:
    """The route is marked as far as it gets."""
    front = _farthest_front(level, course)
    trace_front(level.layout, course.strip, front, course.route)
    _mark_steps(level.layout, course.route, _steps_to(course.strip, front), fields)


@kernel
def _farthest_node(level: Probe, course: _OwnCourse) -> int:
    layout, walls, terrain = level.layout, level.boards[course.walls], course.search.terrain
    fill_course_map(terrain, layout, walls, level.boards[course.deadly], level.boards[course.one_way])
    return find_route(course.search, start_y(layout, walls, terrain.physics, course.may_drop_in))


@kernel
def _run_own_course(level: Probe, course: _OwnCourse, _before: RunReading) -> RunReading:
    last = _farthest_node(level, course)
    node, longest_run = course.search.nodes[last], trace_route(course.search, last, None)
    left = level.layout.width + 1 - node.x
    steps = 0 if left else int64(node.steps)
    return RunReading(steps, UNSOLVED if left else SOLVED, left, int64(node.take_offs), longest_run)


@kernel
def _mark_own_route(level: Probe, course: _OwnCourse, _reading: RunReading, fields: np.ndarray) -> None:
    last = _farthest_node(level, course)
    trace_route(course.search, last, course.route)
    _mark_steps(level.layout, course.route, int64(course.search.nodes[last].steps), fields)


@kernel
def _trace_own_route(level: Probe, course: _OwnCourse, reading: RunReading, trace: Trace) -> None:
    trace_route(course.search, _farthest_node(level, course), course.route)
    _trace_steps(course.route, reading.value, trace)


class Platformer(SolvableMetric):
    """The fewest steps in which a player who runs and jumps crosses the level, else 0."""

    solution_is, is_fewest_moves = MOVES, True
    is_side_on = True
    largest_map = (MAX_STRIP_WIDTH, MAX_STRIP_HEIGHT)

    kind: Literal["platformer"]
    walls: Tiles
    jump_height: int = Field(USUAL_JUMP, ge=1, le=10, strict=True)
    jump_reach: int | None = Field(None, ge=1, le=20, strict=True)
    """The most columns that the player passes over between two footholds."""
    player_height: int = Field(1, ge=1, le=8, strict=True)
    deadly: Tiles = Field(default_factory=list)
    one_way: Tiles = Field(default_factory=list)
    flush_ends: bool = False
    may_go_left: bool = False

    @property
    def physics(self) -> Physics:
        return physics_for(self.jump_height, self.jump_reach, self.player_height, self.flush_ends, self.may_go_left)

    def course(self, holding: Callable[[Sequence[str]], np.ndarray]) -> Course:
        """A level to play. `holding` gives a mask of its cells that hold any of some tiles."""
        return Course(self.physics, holding(self.walls), holding(self.deadly), holding(self.one_way))

    def check(self, game: GameContext) -> None:
        super().check(game)
        for other, key in combinations(("walls", "deadly", "one_way"), 2):
            # A stack is in the lists of both of its tiles.
            if shared := [tile for tile in getattr(self, key) if tile in getattr(self, other) and "-on-" not in tile]:
                raise InputError(f"{key}: {shared[0]!r} is in `{other}` too. Keep it in one of them.")

    def tile_roles(self) -> TileRoles:
        return TileRoles(walls=self.walls, deadly=self.deadly)

    def takes_for_outside(self, tile: str) -> bool:
        return False

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        if self.physics != Physics() or self.deadly or self.one_way:
            walls, deadly, one_way = map(context.layer, (self.walls, self.deadly, self.one_way))
            search = make_route_search(context.layout, self.physics)
            route = np.zeros((len(search.nodes), 3), np.int32)
            own = _OwnCourse(walls, deadly, one_way, context.is_judge, search, route)
            return MetricKernels(_run_own_course, own, _mark_own_route, _trace_own_route)
        strip = make_strip(context.layout)
        route = np.zeros((len(strip), 3), np.int32)
        course = _UsualCourse(context.layer(self.walls), context.is_judge, self.physics, strip, route)
        return MetricKernels(_run_usual_course, course, _mark_usual_route, _trace_usual_route)

    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder:
        return jumping_reach(tile_names, (self.walls, self.deadly, self.one_way), self.physics, width, height)

    def hint_fields(self) -> list[HintField]:
        return [{"route": MARKED}]

    def least_if_solved(self, game: GameContext) -> int:
        return game.width + PADDING + 1 - START_COLUMN

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        left = level.outputs.get((self.name, ColumnsLeft.output))
        # The flag stands two columns past the last.
        farthest = level.tiles.shape[1] + 1 - (left or 0)
        stop = f": no run gets past x={farthest}" if left else ""
        if farthest < 0:
            shut = "shut or deadly" if self.deadly else "shut"
            stop = f": the first column is {shut}, and there is no way in from the sky"
            ground_rows = int(level.holding(self.walls)[::-1, 0].argmin())
            if not self.flush_ends and self.physics != Physics() and ground_rows > GROUND_ROWS:
                stop += f" (without flush_ends, the player starts on ground {GROUND_ROWS} rows deep)"
        return [] if value else [f"the flag cannot be reached{stop}"]

    def make_player(self, level: PlayedLevel) -> Player | None:
        return Runner(level, self.course(level.holding))

    def machine(self) -> CourseRules:
        return CourseRules(self.physics, self.walls, self.deadly, self.one_way)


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
