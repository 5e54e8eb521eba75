"""The kind of metric that walks through stops in order, such as from the player to the key and on to the door."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, field_validator, model_validator

from pcgrl.errors import InputError
from pcgrl.levels.cells import cells_of, distances, reached
from pcgrl.metrics.judged_level import JudgedLevel, any_of
from pcgrl.metrics.kernels import DISTANCE, MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.limits import Drawing, Limits, Obstacle
from pcgrl.metrics.machines import RoleRules
from pcgrl.metrics.metric import PATH, GameContext, GameRules, KeyAndGate, Metric, TileRoles, Tiles
from pcgrl.metrics.paths.keyed_route import fill_keyed_hints, keyed_legs, measure_keyed, trace_keyed
from pcgrl.metrics.paths.legs import Legs, fill_leg_hints, measure_legs, trace_legs
from pcgrl.metrics.paths.shortest_paths import new_trace_fields, too_long
from pcgrl.metrics.paths.walkers import KeyWalker, RouteWalker
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.metrics.targets import Target

MAX_STOPS = 8


class Route(SolvableMetric):
    """The fewest steps through `stops` in order, else 0.

    There are 2 to 8 stops, and each must be on the map once. A stop may itself be a wall, as a door is. A leg is the
    walk from one stop to the next, and `leg_walls` has a list of further walls for each leg. If the game has locks,
    the route also fetches the keys that it needs, in the best order.
    """

    solution_is, is_fewest_moves = PATH, True

    kind: Literal["route"]
    stops: list[str] = Field(min_length=2, max_length=MAX_STOPS)
    walls: Tiles
    leg_walls: list[list[str]] | None = None

    _locks: list[KeyAndGate] = PrivateAttr(default_factory=list)
    """Those of the game's `lock` metrics."""

    @property
    def legs(self) -> int:
        return len(self.stops) - 1

    def walls_of(self, leg: int) -> list[str]:
        """With the gates whose keys are later stops."""
        shut = [gate for key, gate in self._locks if key in self.stops and key not in self.stops[: leg + 1]]
        return self._plain_walls + (self.leg_walls[leg] if self.leg_walls else []) + shut

    @property
    def _plain_walls(self) -> list[str]:
        return [wall for wall in self.walls if all(wall != lock.gate for lock in self._locks)]

    @property
    def _free_locks(self) -> list[KeyAndGate]:
        """Those whose keys may be fetched at any time."""
        return [lock for lock in self._locks if lock.key not in self.stops]

    def _locks_of_legs(self) -> list[KeyAndGate]:
        """A tile that is a wall of the first legs, and of no later one, is a gate. The stop after those is its key."""
        locks, leg_walls = [], self.leg_walls or [[]]
        for gate in leg_walls[0]:
            legs = sum(gate in walls for walls in leg_walls)
            if legs < self.legs and gate not in self.walls and all(gate in walls for walls in leg_walls[:legs]):
                locks.append((legs - (self.stops[legs] == gate), gate))
        return [KeyAndGate(self.stops[stop], gate) for stop, gate in sorted(locks) if stop]

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        self._locks = [lock for metric in metrics if metric.kind == "lock" for lock in metric.tile_roles().locks]

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        of_legs = [("leg_walls", name) for names in self.leg_walls or () for name in names]
        return [*(("stops", name) for name in self.stops), *super().named_tiles(), *of_legs]

    def tile_roles(self) -> TileRoles:
        stops, locks = self.stops, self._locks_of_legs()
        return TileRoles(single=stops, walls=self._plain_walls, player=stops[:1], stops=stops, locks=locks)

    def with_stacks(self, widened: Callable[[list[str]], list[str]]) -> Self:
        leg_walls = self.leg_walls and list(map(widened, self.leg_walls))
        return super().with_stacks(widened).model_copy(update={"leg_walls": leg_walls})

    def ceiling(self, area: int) -> int:
        return (self.legs + len(self._free_locks)) * (area - 1)

    def kernels(self, context: KernelContext) -> MetricKernels:
        stops, floors = [context.layer(self.stops[:1])], []
        for leg, stop in enumerate(self.stops[1:]):
            floors.append(context.floor(self.walls_of(leg)))
            stops.append(context.layer([stop]))
        fields = new_trace_fields(context.layout)
        legs = Legs(np.array(stops, np.int64), np.array(floors, np.int64), int(context.exact), fields)
        if not self._free_locks:
            return MetricKernels(measure_legs, legs, fill_leg_hints, trace_legs)
        keys, gates = ([context.layer([tile]) for tile in tiles] for tiles in zip(*self._free_locks, strict=True))
        return MetricKernels(
            measure_keyed, keyed_legs(legs, keys, gates, context.layout), fill_keyed_hints, trace_keyed
        )

    def hint_fields(self) -> list[HintField]:
        paths = [{f"path to {stop}": MARKED} for stop in self.stops[1:]]
        return [*paths, *({f"from {stop}": DISTANCE} for stop in self.stops)]

    def least_if_solved(self, game: GameContext) -> int:
        return self.legs

    def obstacle(self, limits: Limits) -> Obstacle | None:
        return too_long(self.name, self.legs + len(self._free_locks), limits)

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
        if miscounts := self._miscounts(level):
            return miscounts
        faults = []
        for leg, (start, end) in enumerate(pairwise(self.stops)):
            goal = level.holding([end])
            if not reached(goal | ~level.holding(self.walls_of(leg)), cells_of(level.holding([start])))[goal].all():
                faults.append(f"the {end} cannot be reached from the {start}")
        return faults or ([] if value else self._keys_locked_away(level))

    def _miscounts(self, level: JudgedLevel) -> list[str]:
        singles = [*self.stops, *(tile for lock in self._free_locks for tile in lock)]
        return [fault for tile in singles for fault in level.miscounts([tile], 1)]

    def _keys_locked_away(self, level: JudgedLevel) -> list[str]:
        shut, start = self._free_locks, cells_of(level.holding(self.stops[:1]))
        while shut:
            in_reach = reached(~level.holding([*self._plain_walls, *(lock.gate for lock in shut)]), start)
            left = [lock for lock in shut if not in_reach[level.holding([lock.key])].any()]
            if left == shut:
                return [f"no order of keys lets the {self.stops[0]} reach the {any_of([lock.key for lock in shut])}"]
            shut = left
        return ["no order of keys opens the way"] if self._free_locks else []

    def make_player(self, level: PlayedLevel) -> Player | None:
        if self._miscounts(level):
            return None
        walls = [self.walls_of(leg) for leg in range(self.legs)]
        if self._free_locks:
            return KeyWalker(level, self.stops, walls, self._free_locks)
        return RouteWalker(level, self.stops, walls)

    def machine(self) -> RoleRules:
        rules, roles, shown_as = [], dict[str, list[str]](), dict[str, str]()
        counters = {"leg": self.legs}
        for lock, (key, gate) in enumerate(self._free_locks):
            roles |= {f"key-{lock}": [key], f"gate-{lock}": [gate]}
            shown_as |= {f"key-{lock}": key, f"gate-{lock}": gate}
            counters[f"keys-{lock}"] = 1
            rules.append(f"if ahead is gate-{lock} and keys-{lock} = 0: stop")
            rules.append(f"if ahead is key-{lock}: keys-{lock} = 1")
        for leg, stop in enumerate(self.stops[1:]):
            roles |= {f"stop-{leg}": [stop], f"wall-{leg}": self.walls_of(leg)}
            shown_as[f"stop-{leg}"] = "start position" if stop == self.stops[0] else stop
            # A stop that will bar the way, or must be come back to, stays.
            bars = any(stop in self.walls_of(later) for later in range(leg + 1, self.legs))
            taking = "" if bars or stop in self.stops[leg + 2 :] or leg == self.legs - 1 else "clear here, "
            rules.append(f"if leg = {leg} and ahead is stop-{leg}: go ahead, leg += 1, {taking}stop")
            rules.append(f"if leg = {leg} and ahead is not wall-{leg}: go ahead, stop")
        win = f"leg = {self.legs}"
        return RoleRules(rules, win, self.stops[:1], roles, shown_as, list(shown_as), counters)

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
