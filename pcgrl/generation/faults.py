"""Why a level is not playable, in words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pcgrl.envs.vocabulary import (
    Count,
    Difference,
    Metric,
    Nearest,
    Platformer,
    PlatformerFigure,
    PushDistance,
    PushMoves,
    Reach,
    Route,
)
from pcgrl.games.game import Game
from pcgrl.levels.cells import Cell, reached
from pcgrl.levels.level import Level


def faults_of(game: Game, level: Level) -> list[str]:
    """Empty for a playable level. One cause is given once, however many metrics it spoils."""
    if level.playable:
        return []
    finder = _Finder(game.with_stacks(), level)
    return list(dict.fromkeys(fault for metric in finder.game.metrics for fault in finder.faults(metric)))


class _Finder:
    def __init__(self, game: Game, level: Level) -> None:
        self.game, self._level = game, level

    def faults(self, metric: Metric) -> Iterator[str]:
        value = self._level.metrics[metric.name]
        if metric.playable is None or metric.playable == value:
            return
        if value is None:
            yield "the solver ran out of budget, so there may or may not be a solution"
        elif isinstance(metric, Count) and isinstance(metric.playable, int):
            yield from self._miscounts(metric.tiles, metric.playable)
        elif isinstance(metric, Difference) and metric.playable == 0:
            yield from self._mismatches(metric.tiles, metric.versus)
        elif metric.playable != "solved":
            yield f"{metric.name} is {value}, and must be {metric.playable}"
        elif isinstance(metric, Route):
            yield from self._route(metric)
        elif isinstance(metric, Nearest) and value == 0:
            yield from list(self._miscounts([metric.source], 1)) or [f"no {self._name(metric.tiles)} is in reach"]
        elif isinstance(metric, PushMoves) and value == 0:
            yield from self._pushes(metric)
        elif isinstance(metric, Reach) and value < 100:
            unreached = f"some {self._name(metric.tiles)} cannot be reached from the {metric.source}"
            yield from list(self._miscounts([metric.source], 1)) or [unreached]
        elif isinstance(metric, Platformer) and value == 0:
            figures = [other for other in self.game.metrics if isinstance(other, PlatformerFigure)]
            left = [
                self._level.metrics[each.name]
                for each in figures
                if (each.kind, each.of) == ("columns-left", metric.name)
            ]
            # The flag stands two columns past the last.
            stop = f": no run gets past x={len(self._level.rows[0]) + 1 - (left[0] or 0)}" if left else ""
            yield f"the flag cannot be reached{stop}"

    def _characters(self, names: Sequence[str]) -> set[str]:
        return {tile.char for tile in self.game.tiles if tile.name in names}

    def _cells(self, names: Sequence[str]) -> list[Cell]:
        wanted = self._characters(names)
        return [(x, y) for y, row in enumerate(self._level.rows) for x, tile in enumerate(row) if tile in wanted]

    def _name(self, names: Sequence[str]) -> str:
        return " or ".join(name for name in names if "-on-" not in name) or " or ".join(names)

    def _counted(self, names: Sequence[str]) -> str:
        count = len(self._cells(names))
        return f"{count or 'no'} {self._name(names)} tile{'s' * (count > 1)}"

    def _miscounts(self, names: Sequence[str], needed: int) -> Iterator[str]:
        if len(self._cells(names)) != needed:
            yield f"it has {self._counted(names)}, and needs {needed}"

    def _mismatches(self, names: Sequence[str], others: Sequence[str]) -> Iterator[str]:
        if len(self._cells(names)) != len(self._cells(others)):
            yield f"it has {self._counted(names)} but {self._counted(others)}"

    def _route(self, metric: Route) -> Iterator[str]:
        if miscounts := [fault for stop in metric.stops for fault in self._miscounts([stop], 1)]:
            yield from miscounts
            return
        for leg, (start, end) in enumerate(pairwise(metric.stops)):
            floor = set(self.game.characters) - self._characters(metric.walls_of(leg))
            (x, y), tiles = self._cells([end])[0], np.array([list(row) for row in self._level.rows])
            if not reached(np.isin(tiles, [*floor, *self._characters([end])]), self._cells([start]))[y, x]:
                yield f"the {end} cannot be reached from the {start}"

    def _pushes(self, metric: PushMoves) -> Iterator[str]:
        crate, goal, crates = self._name(metric.crates), self._name(metric.goals), self._cells(metric.crates)
        if miscounts := [*self._miscounts(metric.player, 1), *self._mismatches(metric.crates, metric.goals)]:
            yield from miscounts
        elif not crates:
            yield f"it has no {crate} tile, and needs at least 1"
        elif set(crates) != set(self._cells(metric.goals)):
            distances = [other for other in self.game.metrics if isinstance(other, PushDistance)]
            # That distance is 1 + the crates that could reach no goal even if they were alone.
            stuck = next(((self._level.metrics[each.name] or 1) - 1 for each in distances if each.of == metric.name), 0)
            if stuck > 0:
                yield f"{stuck} {crate} tile{'s' * (stuck > 1)} can never be pushed to any {goal}"
            else:
                yield f"no order of pushes brings every {crate} to its own {goal}"
