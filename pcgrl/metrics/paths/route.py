"""The kind of metric that walks through stops in order, such as from the player to the key and on to the door."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import first_cell
from pcgrl.grid.flood import NEAREST, NO_LIMIT, fill_distances, flood
from pcgrl.levels.cells import cells_of, distances, reached
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import DISTANCE, MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.limits import Drawing, Limits, Obstacle
from pcgrl.metrics.machines import RoleRules
from pcgrl.metrics.metric import PATH, GameContext, TileRoles, Tiles
from pcgrl.metrics.paths.shortest_paths import mark_path, new_trace_fields, too_long, trace_leg
from pcgrl.metrics.paths.walkers import RouteWalker
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading, only_cell
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.metrics.targets import Target
from pcgrl.metrics.trace import Trace
from pcgrl.runtime.jit import kernel

MAX_STOPS = 8


class _Legs(NamedTuple):
    stops: np.ndarray
    """(legs + 1,): layers."""
    floors: np.ndarray
    """(legs,): layers."""
    exact: int
    trace_fields: np.ndarray


@kernel
def _route(level: Probe, legs: _Legs, _before: Reading) -> Reading:
    for stop in legs.stops:
        if level.counts[stop] != 1:
            return Reading(0, UNSOLVED)
    boards, length, outcome = level.boards, 0, SOLVED
    for leg in range(len(legs.floors)):
        start, floor, end = first_cell(boards[legs.stops[leg]]), boards[legs.floors[leg]], boards[legs.stops[leg + 1]]
        steps = flood(level.layout, floor, start, end, NO_LIMIT, NEAREST, level.work)[0]
        if steps < 0:
            if legs.exact:
                return Reading(0, UNSOLVED)
            outcome = UNSOLVED
        length += steps
    return Reading(length, outcome)


@kernel
def _fill_hints(level: Probe, legs: _Legs, _reading: Reading, fields: np.ndarray) -> None:
    count = len(legs.floors)
    for stop in range(count + 1):
        floor = level.boards[legs.floors[max(stop - 1, 0)]]
        fill_distances(level.layout, floor, only_cell(level, legs.stops[stop]), level.work, fields[count + stop])
    for leg in range(count):
        start = only_cell(level, legs.stops[leg])
        mark_path(level.layout, fields[count + leg + 1], start, fields[leg], fields[max(leg - 1, 0)])


@kernel
def _trace(level: Probe, legs: _Legs, _reading: Reading, trace: Trace) -> None:
    for leg in range(len(legs.floors)):
        start, end = only_cell(level, legs.stops[leg]), only_cell(level, legs.stops[leg + 1])
        trace_leg(level, legs.floors[leg], start, end, leg, legs.trace_fields, trace)


class Route(SolvableMetric):
    """The fewest steps through `stops` in order, else 0.

    There are 2 to 8, and each must be on the map once. A leg may end on a wall. `leg_walls` has a list for each leg,
    of walls that only it has.
    """

    solution_is, is_fewest_moves = PATH, True

    kind: Literal["route"]
    stops: list[str] = Field(min_length=2, max_length=MAX_STOPS)
    walls: Tiles
    leg_walls: list[list[str]] | None = None

    @property
    def legs(self) -> int:
        return len(self.stops) - 1

    def walls_of(self, leg: int) -> list[str]:
        return self.walls + (self.leg_walls[leg] if self.leg_walls else [])

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        of_legs = [("leg_walls", name) for names in self.leg_walls or () for name in names]
        return [*(("stops", name) for name in self.stops), *super().named_tiles(), *of_legs]

    def tile_roles(self) -> TileRoles:
        return TileRoles(single=self.stops, walls=self.walls, player=self.stops[:1])

    def with_stacks(self, widened: Callable[[list[str]], list[str]]) -> Self:
        leg_walls = self.leg_walls and list(map(widened, self.leg_walls))
        return super().with_stacks(widened).model_copy(update={"leg_walls": leg_walls})

    def ceiling(self, area: int) -> int:
        return self.legs * (area - 1)

    def kernels(self, context: KernelContext) -> MetricKernels:
        stops, floors = [context.layer(self.stops[:1])], []
        for leg, stop in enumerate(self.stops[1:]):
            floors.append(context.floor(self.walls_of(leg)))
            stops.append(context.layer([stop]))
        fields = new_trace_fields(context.layout)
        legs = _Legs(np.array(stops, np.int64), np.array(floors, np.int64), int(context.exact), fields)
        return MetricKernels(_route, legs, _fill_hints, _trace)

    def hint_fields(self) -> list[HintField]:
        paths = [{f"path to {stop}": MARKED} for stop in self.stops[1:]]
        return [*paths, *({f"from {stop}": DISTANCE} for stop in self.stops)]

    def least_if_solved(self, game: GameContext) -> int:
        return self.legs

    def obstacle(self, limits: Limits) -> Obstacle | None:
        return too_long(self.name, self.legs, limits)

    def sketch_obstacle(self, allowed: Target, sketch: Drawing) -> str | None:
        (low, high), length = allowed, 0
        if not low:
            return None
        stops = [cells_of(sketch.holding([stop])) for stop in self.stops]
        for leg, ((name, starts), (next_name, ends)) in enumerate(pairwise(zip(self.stops, stops, strict=True))):
            floor = ~sketch.holding(self.walls_of(leg))
            if len(starts) + len(ends) == 1:
                if sketch.drawn[reached(floor, starts + ends)].all():
                    return f"{{sketch}} walls in the {name if starts else next_name}"
            elif len(starts) == len(ends) == 1:
                steps = distances(floor | sketch.holding([next_name]), starts)[ends[0][::-1]]
                if steps < 0:
                    return f"{{sketch}} walls off the {next_name} from the {name}"
                length += steps
        if length > high:
            return f"the shortest way that {{sketch}} leaves open takes {length} steps"
        if len(stops[0]) == len(stops[-1]) == 1 and low == high and sum((*stops[0][0], *stops[-1][0], low)) % 2:
            drawn = ", ".join(name for name, cells in zip(self.stops, stops, strict=True) if cells)
            parity = "even" if low % 2 else "odd"
            return f"every path through {{sketch}}'s {drawn} has an {parity} length"
        return None

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if miscounts := [fault for stop in self.stops for fault in level.miscounts([stop], 1)]:
            return miscounts
        faults = []
        for leg, (start, end) in enumerate(pairwise(self.stops)):
            goal = level.holding([end])
            if not reached(goal | ~level.holding(self.walls_of(leg)), cells_of(level.holding([start])))[goal].all():
                faults.append(f"the {end} cannot be reached from the {start}")
        return faults

    def make_player(self, level: PlayedLevel) -> Player | None:
        if any(level.miscounts([stop], 1) for stop in self.stops):
            return None
        return RouteWalker(level, self.stops, [self.walls_of(leg) for leg in range(self.legs)])

    def machine(self) -> RoleRules:
        rules, roles, shown_as = [], dict[str, list[str]](), {}
        for leg, stop in enumerate(self.stops[1:]):
            roles |= {f"stop-{leg}": [stop], f"wall-{leg}": self.walls_of(leg)}
            shown_as[f"stop-{leg}"] = "start position" if stop == self.stops[0] else stop
            # A stop that will bar the way, or must be come back to, stays.
            bars = any(stop in self.walls_of(later) for later in range(leg + 1, self.legs))
            taking = "" if bars or stop in self.stops[leg + 2 :] or leg == self.legs - 1 else "clear here, "
            rules.append(f"if leg = {leg} and ahead is stop-{leg}: go ahead, leg += 1, {taking}stop")
            rules.append(f"if leg = {leg} and ahead is not wall-{leg}: go ahead, stop")
        win = f"leg = {self.legs}"
        return RoleRules(rules, win, self.stops[:1], roles, shown_as, list(shown_as), {"leg": self.legs})

    @field_validator("leg_walls", mode="before")
    @classmethod
    def _check_nesting(cls, value: Any) -> Any:
        if isinstance(value, list) and any(isinstance(names, str) for names in value):
            raise InputError('give a list of tiles for each leg, as in [["gate"], []].')
        return value

    @model_validator(mode="after")
    def _check_legs(self) -> Self:
        if self.leg_walls is not None and len(self.leg_walls) != self.legs:
            raise InputError(f"leg_walls: give a list for each of the {self.legs} legs. One may be [].")
        if any(stop == after for stop, after in pairwise(self.stops)):
            raise InputError("stops: a stop cannot follow itself. Take one of the two out.")
        return self
