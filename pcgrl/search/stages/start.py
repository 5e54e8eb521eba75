"""The first stage of an attempt: its start map, its pins and its targets."""

import numpy as np

from pcgrl.grid.rng import uniform
from pcgrl.runtime.jit import entry_point
from pcgrl.search.compose import PASS, Stage, all_of, assign, if_else, stage
from pcgrl.search.readings import judge_level
from pcgrl.search.stages.attempt import FROM_START, AttemptState
from pcgrl.search.start_maps import StartMaps, draw_map, start_maps
from pcgrl.search.tables import BLANK, VALUE, BatchTable
from pcgrl.search.whole_edits import settle_large_tiles


def start_attempt(attempt: AttemptState, given_maps: np.ndarray | None = None, in_style: Stage = PASS) -> Stage:
    """`in_style` turns a fresh map of noise into one in the problem's style, around the cells that are drawn."""
    batch = attempt.batch
    maps, scratch = start_maps(batch.problem, given_maps), np.zeros_like(attempt.grid)
    is_drawn = np.zeros_like(attempt.pins)
    counts_from_start = any(metric.from_start for metric in batch.problem.game.metrics)
    return all_of(
        attempt.reseed,
        stage(_take_goal, batch.table, attempt.aims, attempt.tiles, is_drawn),
        stage(_draw_start, batch.table, maps, attempt.fresh_share, attempt.tiles, scratch),
        stage(settle_large_tiles, batch.table, is_drawn) if batch.problem.game.legend.large else PASS,
        if_else(attempt.redraws_cells, all_of(assign(batch.pinned[0], is_drawn), in_style)),
        assign(batch.pinned[0], attempt.pins),
        batch.measure,
        stage(_count_from_start, batch.table, attempt.aims) if counts_from_start else PASS,
        assign(attempt.goal, batch.targets[0]),
        attempt.reseed,
    )


@entry_point
def _take_goal(level: int, batch: BatchTable, aims: np.ndarray, tiles: np.ndarray, is_drawn: np.ndarray) -> None:
    for metric in range(len(aims)):
        batch.targets[level, metric, 0], batch.targets[level, metric, 1] = aims[metric].low, aims[metric].high
    for y in range(tiles.shape[0]):
        for x in range(tiles.shape[1]):
            is_drawn[y, x] = tiles[y, x] != BLANK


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
def _count_from_start(level: int, batch: BatchTable, aims: np.ndarray) -> None:
    """Such a metric's range is at first that of a playable level."""
    for metric in range(len(aims)):
        if aims[metric].kind == FROM_START:
            value, target = batch.readings[level, metric, VALUE], batch.targets[level, metric]
            low = value + aims[metric].start_low
            target[0] = max(target[0], low)
            target[1] = max(target[0], min(target[1], value + aims[metric].start_high))
    judge_level(level, batch)
