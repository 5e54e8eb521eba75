"""Drawing and measuring the starts of episodes. `which` lists the levels to work on."""

import numpy as np

from pcgrl.envs.kernels.step import sweep_on
from pcgrl.envs.kernels.tables import HEIGHT, WIDTH, Draws, EnvTable
from pcgrl.grid.bitboard import clear
from pcgrl.grid.rng import between, uniform
from pcgrl.metrics.probe import ALL_LAYERS
from pcgrl.runtime.bound_calls import call_for_status
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.readings import judge_level, measure_level
from pcgrl.search.start_maps import draw_map
from pcgrl.search.tables import VALUE, BatchTable
from pcgrl.search.whole_edits import settle_large_tiles

# A drawn range spans up to this share of its control's range.
WIDEST_RANGE = 0.25
# Random pins cover up to this share of a map.
DENSEST_PINS = 0.15


@kernel
def _draw_pins(batch: BatchTable, level: int, pieces: int) -> None:
    """Pin scattered cells, but at most one of each piece: two pinned players could never make a playable level."""
    density, spent = uniform(batch.streams, level) * DENSEST_PINS, 0
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            tile = 1 << int64(batch.grids[level, y, x])
            if uniform(batch.streams, level) < density and not spent & tile:
                batch.pinned[level, y, x] = True
                spent |= tile & pieces


@entry_point
def draw_maps(batch: BatchTable, env: EnvTable, draws: Draws, which: np.ndarray) -> None:
    for level in which:
        grid, pinned = batch.grids[level], batch.pinned[level]
        env.shape_numbers[level] = shape = between(batch.streams, level, 0, len(env.shapes) - 1)
        width, height = env.shapes[shape, WIDTH], env.shapes[shape, HEIGHT]
        draw_map(batch, level, draws.maps, grid)
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                pinned[y, x] = x >= width or y >= height
                if pinned[y, x]:
                    grid[y, x] = draws.outside_tile
        settle_large_tiles(level, batch, pinned)
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                pinned[y, x] |= draws.pinned[y, x]
        if uniform(batch.streams, level) < draws.pin_share:
            _draw_pins(batch, level, draws.pieces)
        # Narrow starts anywhere too: a sweep from the top would always leave the last player and key at the bottom.
        env.cursors[level, 0] = between(batch.streams, level, 0, width - 1)
        env.cursors[level, 1] = between(batch.streams, level, 0, height - 1)


@entry_point
def draw_targets(batch: BatchTable, env: EnvTable, draws: Draws, which: np.ndarray, from_start: np.ndarray) -> None:
    """`from_start` gets the targets that count from the start map's value."""
    streams = batch.streams
    for row, level in enumerate(which):
        fixed, ranges = draws.fixed_targets[env.shape_numbers[level]], draws.control_ranges[env.shape_numbers[level]]
        for metric in range(len(fixed)):
            low, high = fixed[metric, 0], fixed[metric, 1]
            from_start[row, metric] = draws.from_start[metric]
            if uniform(streams, level) >= draws.fixed_shares[metric]:
                from_start[row, metric] = False
                least, most = ranges[metric, 0], ranges[metric, 1]
                extent = 0
                if uniform(streams, level) < draws.range_share and most > least:
                    extent = 1 + between(streams, level, 0, max(0, int((most - least) * WIDEST_RANGE) - 1))
                low = least + between(streams, level, 0, most - extent - least)
                high = low + extent
            batch.targets[level, metric, 0], batch.targets[level, metric, 1] = low, high


@entry_point
def begin_episode(level: int, batch: BatchTable, env: EnvTable) -> None:
    """Start the budgets of a measured level, whose targets may be new."""
    judge_level(level, batch)
    for metric in range(len(batch.metrics)):
        env.start_gaps[level, metric] = batch.gaps[level, metric]
    batch.steps[level] = batch.edits[level] = 0
    env.stale_layers[level] = ALL_LAYERS
    clear(env.visits[level])
    sweep_on(batch, env, level, 0)


@entry_point
def begin_episodes(batch: BatchTable, env: EnvTable, which: np.ndarray, from_start: np.ndarray) -> None:
    """Measure the maps as they stand, and start their budgets."""
    for row, level in enumerate(which):
        measure_level(level, batch)
        if env.take_up_terrain:
            call_for_status(env.take_up_terrain, (level,))
        for metric in range(len(batch.metrics)):
            if from_start[row, metric]:
                batch.targets[level, metric, 0] += batch.readings[level, metric, VALUE]
                batch.targets[level, metric, 1] += batch.readings[level, metric, VALUE]
        batch.measurements[level] = 0
        begin_episode(level, batch, env)
