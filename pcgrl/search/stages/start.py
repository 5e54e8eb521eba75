"""The first stage of an attempt: its start map, its pins and its targets."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.rng import uniform
from pcgrl.runtime.jit import entry_point
from pcgrl.search.compose import PASS, Stage, all_of, assign, if_else, stage
from pcgrl.search.readings import judge_level
from pcgrl.search.stages.attempt import AttemptState
from pcgrl.search.start_maps import StartMaps, draw_map, start_maps
from pcgrl.search.tables import BLANK, VALUE, BatchTable
from pcgrl.search.whole_edits import settle_large_tiles

if TYPE_CHECKING:
    from pcgrl.search.goal import Goal


class _FromStart(NamedTuple):
    """The targets that count from the start map's value."""

    applies: np.ndarray
    """(metrics,)"""
    targets: np.ndarray
    """(metrics, 2)"""


class Start:
    """`aim_at` says what later attempts are for, so one recipe serves any targets and pins."""

    def __init__(self, attempt: AttemptState, given_maps: np.ndarray | None = None, in_style: Stage = PASS) -> None:
        """`in_style` turns a fresh map of noise into one in the problem's style, around the cells that are drawn."""
        batch = attempt.batch
        self._ranges, self._tiles = np.zeros_like(attempt.goal), np.full_like(batch.drawing, BLANK)
        self._is_drawn, self._pins = np.zeros_like(batch.pinned[0]), np.zeros_like(batch.pinned[0])
        self._from_start = _FromStart(np.zeros(len(self._ranges), bool), np.zeros_like(self._ranges))
        maps, scratch = start_maps(batch.problem, given_maps), np.zeros_like(attempt.grid)
        counts_from_start = any(metric.from_start for metric in batch.problem.game.metrics)
        self.stage = all_of(
            attempt.reseed,
            stage(_draw_start, batch.table, maps, attempt.fresh_share, self._tiles, scratch),
            stage(settle_large_tiles, batch.table, self._is_drawn) if batch.problem.game.legend.large else PASS,
            assign(batch.targets[0], self._ranges),
            if_else(attempt.redraws_cells, all_of(assign(batch.pinned[0], self._is_drawn), in_style)),
            assign(batch.pinned[0], self._pins),
            batch.measure,
            stage(_count_from_start, batch.table, self._from_start) if counts_from_start else PASS,
            assign(attempt.goal, batch.targets[0]),
            attempt.reseed,
        )

    def aim_at(self, goal: "Goal") -> None:
        self._ranges[:] = goal.range_array
        self._tiles[:] = BLANK if goal.tiles is None else goal.tiles
        self._is_drawn[:] = self._tiles != BLANK
        self._pins[:] = False if goal.pinned is None else goal.pinned
        for index, name in enumerate(goal.problem.names):
            self._from_start.applies[index] = name in goal.from_start
            self._from_start.targets[index] = goal.from_start.get(name, 0)


@entry_point
def _draw_start(
    level: int, batch: BatchTable, maps: StartMaps, fresh_share: np.ndarray, tiles: np.ndarray, fresh: np.ndarray
) -> None:
    draw_map(batch, level, maps, fresh)
    share = fresh_share[0]
    for y in range(fresh.shape[0]):
        for x in range(fresh.shape[1]):
            if tiles[y, x] != BLANK:
                batch.grids[level, y, x] = tiles[y, x]
            elif share >= 1 or uniform(batch.streams, level) < share:
                batch.grids[level, y, x] = fresh[y, x]


@entry_point
def _count_from_start(level: int, batch: BatchTable, from_start: _FromStart) -> None:
    """Such a metric's range is at first that of a playable level."""
    for metric in range(len(from_start.applies)):
        if from_start.applies[metric]:
            value, target = batch.readings[level, metric, VALUE], batch.targets[level, metric]
            low = value + from_start.targets[metric, 0]
            target[0] = max(target[0], low)
            target[1] = max(target[0], min(target[1], value + from_start.targets[metric, 1]))
    judge_level(level, batch)
