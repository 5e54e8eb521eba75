"""Kinds of metric that walk out from one cell."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import NO_CELL, copy, popcount
from pcgrl.grid.flood import FAR, FARTHEST, NEAREST, NO_LIMIT, UNSEEN, fill_distances, flood, spread
from pcgrl.levels.cells import cells_of, distances
from pcgrl.metrics.judged_level import JudgedLevel, any_of, in_words
from pcgrl.metrics.kernels import MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.limits import Drawing, Limits, Obstacle
from pcgrl.metrics.machines import RoleRules
from pcgrl.metrics.metric import GameContext, TileRoles, Tiles
from pcgrl.metrics.paths.shortest_paths import mark_path, too_long
from pcgrl.metrics.paths.walkers import Collector
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading, only_cell
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.metrics.targets import Target
from pcgrl.runtime.jit import kernel


class _Walk(NamedTuple):
    floor: int
    source: int
    sought: int
    distances: np.ndarray
    """(cells,): scratch."""


class NearestReading(NamedTuple):
    value: int
    outcome: int
    nearest_cell: int


@kernel
def _nearest(level: Probe, walk: _Walk, _before: NearestReading) -> NearestReading:
    source = only_cell(level, walk.source)
    if source != NO_CELL and level.counts[walk.sought] > 0:
        floor, sought = level.boards[walk.floor], level.boards[walk.sought]
        distance, cell = flood(level.layout, floor, source, sought, NO_LIMIT, NEAREST, level.work)
        if distance >= 0:
            return NearestReading(distance, SOLVED, cell)
    return NearestReading(0, UNSOLVED, NO_CELL)


@kernel
def _mark_way_to_nearest(level: Probe, walk: _Walk, reading: NearestReading, fields: np.ndarray) -> None:
    source = only_cell(level, walk.source) if reading.nearest_cell != NO_CELL else NO_CELL
    fill_distances(level.layout, level.boards[walk.floor], source, level.work, walk.distances)
    mark_path(level.layout, walk.distances, reading.nearest_cell, fields[0], fields[0])


@kernel
def _reach(level: Probe, walk: _Walk, _before: Reading) -> Reading:
    floor, sought, unseen = level.boards[walk.floor], level.boards[walk.sought], level.work[UNSEEN]
    source = only_cell(level, walk.source)
    if source == NO_CELL:
        return Reading(0, UNSOLVED)
    copy(floor, unseen)
    spread(level.layout, unseen, source, floor, NO_LIMIT, FARTHEST, level.work, None)
    total, missed = level.counts[walk.sought], 0
    for index in range(level.layout.words):
        missed += popcount(sought[index] & unseen[index])
    return Reading(100 * (total - missed) // total, UNSOLVED) if missed else Reading(100, SOLVED)


@kernel
def _mark_reached(level: Probe, walk: _Walk, _reading: Reading, fields: np.ndarray) -> None:
    fill_distances(level.layout, level.boards[walk.floor], only_cell(level, walk.source), level.work, fields[0])
    for cell in range(fields.shape[1]):
        fields[0, cell] = fields[0, cell] != FAR


class _FromSource(SolvableMetric):
    source: str
    tiles: Tiles
    walls: Tiles

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        return [("source", self.source), *super().named_tiles()]

    def tile_roles(self) -> TileRoles:
        return TileRoles(single=[self.source], walls=self.walls, player=[self.source])

    def make_player(self, level: PlayedLevel) -> Player | None:
        if level.miscounts([self.source], 1):
            return None
        return Collector(level, self.source, self.tiles, self.walls, needs_all=isinstance(self, Reach))

    def machine(self) -> RoleRules:
        shown_as = {f"tile-{number}": tile for number, tile in enumerate(self.tiles) if tile != self.source}
        sought = [tile for tile in self.tiles if tile != self.source or not isinstance(self, Reach)]
        roles = {"wall": self.walls, "sought": sought} | {role: [tile] for role, tile in shown_as.items()}
        if isinstance(self, Reach):
            rules = ["go ahead", "if here is sought: clear here"]
            return RoleRules(rules, "no sought is left", [self.source], roles, shown_as)
        return RoleRules(["go ahead"], "here is sought", [self.source], roles, {})

    def _walk(self, context: KernelContext) -> _Walk:
        floor, source = context.floor(self.walls), context.layer([self.source])
        sought = context.layer(set(self.tiles) - set(self.walls))
        return _Walk(floor, source, sought, np.zeros(64 * context.layout.words, np.uint16))

    @model_validator(mode="after")
    def _check_sought(self) -> Self:
        if both := [name for name in self.tiles if name in self.walls]:
            raise InputError(f"tiles: {both[0]!r} is in `walls` too, so no walk could enter it. Keep it in one list.")
        return self


class Nearest(_FromSource):
    """Steps from the only `source` to the closest of `tiles` in reach, else 0."""

    is_fewest_moves = True

    kind: Literal["nearest"]

    def ceiling(self, area: int) -> int:
        return area - 1

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_nearest, self._walk(context), _mark_way_to_nearest)

    def hint_fields(self) -> list[HintField]:
        return [{"path": MARKED}]

    def least_if_solved(self, game: GameContext) -> int:
        return int(self.source not in self.tiles)

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if too_far := too_long(self.name, 1, limits):
            return too_far
        sought = limits.count_of(self.tiles)
        if sought and limits.ranges[self.name][0] and not limits.ranges[sought][1]:
            return Obstacle([sought, self.name], f"with no {sought}, {self.name} is 0")
        return None

    def sketch_obstacle(self, allowed: Target, sketch: Drawing) -> str | None:
        sources, sought = cells_of(sketch.holding([self.source])), sketch.holding(self.tiles)
        away = distances(sketch.drawn & ~sketch.holding(self.walls), sources if len(sources) == 1 else [])
        steps = min(away[sought & (away >= 0)], default=allowed[0])
        return f"{{sketch}}'s drawn cells already make it {steps} or less" if steps < allowed[0] else None

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if miscounts := level.miscounts([self.source], 1):
            return miscounts
        return [f"no {any_of(self.tiles)} is in reach"] if value == 0 and self.source not in self.tiles else []


class Reach(_FromSource):
    """The percentage of `tiles` that a walk from the only `source` reaches, rounded down.

    It is 100 if there are none, and 0 unless there is one `source`. It is solved at 100.
    """

    kind: Literal["reach"]

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(to_reach=self.tiles)

    def ceiling(self, area: int) -> int:
        return 100

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_reach, self._walk(context), _mark_reached)

    def hint_fields(self) -> list[HintField]:
        return [{"reached": MARKED}]

    def least_if_solved(self, game: GameContext) -> int:
        return 100

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if miscounts := level.miscounts([self.source], 1):
            return miscounts
        return [f"some {any_of(self.tiles)} cannot be reached from the {self.source}"] if value < 100 else []

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        needed, sought = self.needed_values(*level.size), any_of(self.tiles)
        if needed is None or needed[0] <= value <= needed[1]:
            return super().faults(value, level)
        if needed[1] == 0:
            return (
                [f"the {self.source} can walk straight to the {sought}"]
                if level.holding(self.tiles).any()
                else [f"it has no {sought} tile"]
            )
        return [f"the {self.source} can reach {value}% of the {sought} tiles, and must reach {in_words(needed, 100)}%"]
