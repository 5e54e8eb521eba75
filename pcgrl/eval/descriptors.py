"""What an expressive range can describe finished levels by: a game's metrics, and measures that any tile map has."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pcgrl.errors import PcgrlError
from pcgrl.eval.data import EvalData, LevelIndex
from pcgrl.games.game import Game
from pcgrl.metrics.targets import UNKNOWN_VALUE, values_array
from pcgrl.search.measurement import describe_level

log = logging.getLogger("pcgrl")


class Descriptor(NamedTuple):
    """One quantity, for each of some levels."""

    label: str
    values: np.ndarray
    """Whole numbers, or UNKNOWN_VALUE."""
    percent_each: float | None = None
    """For a share, the percentage that 1 stands for. Shares stay counts, so that a histogram's bins are even."""


class TileMeasure(NamedTuple):
    """The share of a map's cells, or pairs of cells, that pass a test."""

    meaning: str
    test: Callable[[np.ndarray], np.ndarray]
    """From a grid (height, width) to a flat mask."""


def _unlike_neighbours(grid: np.ndarray) -> np.ndarray:
    return np.append(grid[:, 1:] != grid[:, :-1], grid[1:] != grid[:-1])


def _like_their_mirror_image(grid: np.ndarray) -> np.ndarray:
    return (grid == grid[:, ::-1])[:, : grid.shape[1] // 2].ravel()


def _holds(tile: int, grid: np.ndarray) -> np.ndarray:
    return grid.ravel() == tile


def tile_measures(game: Game) -> dict[str, TileMeasure]:
    """By name, in the order of preference: the share of the first wall tile, roughness, symmetry, other shares."""
    shares = {
        f"{name}-share": TileMeasure("% of cells", partial(_holds, tile)) for tile, name in enumerate(game.tile_names)
    }
    walls = [name for metric in game.metrics for name in metric.tile_roles().walls or () if name in game.tile_names]
    first = f"{(walls or game.tile_names)[0]}-share"
    measures = {
        first: shares[first],
        "roughness": TileMeasure("% of neighbours that differ", _unlike_neighbours),
        "mirror-symmetry": TileMeasure("% of cells, left to right", _like_their_mirror_image),
    }
    own_names = {metric.name for metric in game.every_metric}
    return {name: measure for name, measure in (measures | shares).items() if name not in own_names}


def descriptor_names(game: Game) -> list[str]:
    return [*(metric.name for metric in game.every_metric), *tile_measures(game)]


class Descriptors:
    """Describes some levels of an evaluation by any of `descriptor_names`, measuring only what was not stored."""

    def __init__(self, data: EvalData, levels: Sequence[LevelIndex]) -> None:
        self._data, self._places = data, tuple(np.array(levels).T)
        self._grids = [data.grid(*index) for index in levels]

    def by(self, name: str) -> Descriptor:
        data = self._data
        if name in data.metrics:
            return Descriptor(name + _target_in_label(data, name), data.metrics[name][self._places])
        if name in data.task.game.optional_names:
            return Descriptor(name, self._optional[:, list(data.task.game.optional_names).index(name)])
        measure = tile_measures(data.terms.game)[name]
        passed, tested = np.array([(mask.sum(), mask.size) for mask in map(measure.test, self._grids)]).T
        # Levels from files may differ in size, so each is counted as if it were the largest.
        most = max(1, tested.max())
        counts = np.round(passed * most / np.maximum(1, tested)).astype(int)
        return Descriptor(f"{name} ({measure.meaning})", counts, 100 / most)

    @cached_property
    def _optional(self) -> np.ndarray:
        """(levels, optional metrics)"""
        task, names = self._data.task, self._data.task.game.optional_names
        budgets = [task.problem.solver_budget]
        try:
            levels = [
                describe_level(task.game, grid, task.settings.rules, solver_budgets=budgets) for grid in self._grids
            ]
        except PcgrlError as error:
            log.warning("The optional metrics are unknown, since levels cannot be measured here. %s", error)
            return np.full((len(self._grids), len(names)), UNKNOWN_VALUE)
        return np.array([values_array(level.metrics, names) for level in levels])


def _target_in_label(data: EvalData, name: str) -> str:
    """What was asked of a metric, in brackets. Empty if any value would do."""
    task, index = data.task, data.task.names.index(name)
    if name in data.ctrl_names and not data.fixed_targets:
        return " (controlled)"
    if name in data.attainment.maximised:
        return " (maximised)"
    low, high = task.fixed_targets[index]
    if not task.weights[index] or (low <= 0 and high >= task.ceilings[index]):
        return ""
    is_from_start = task.game.metrics[index].from_start and name not in task.settings.targets
    if is_from_start and data.agent == "levels":
        return ""
    return f" (target {task.problem.describe_target(name, (low, high))}{' over the start' * is_from_start})"
