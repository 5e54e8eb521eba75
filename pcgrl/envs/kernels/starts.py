"""Drawing and measuring the starts of episodes. `which` lists the levels to work on."""

import numpy as np

from pcgrl.envs.kernels.readings import build_layers, judge_level, probe_of, read_metric
from pcgrl.envs.kernels.step import sweep_on
from pcgrl.envs.kernels.tables import HEIGHT, VALUE, WIDTH, Draws, Meter, Scratch, Setup, State
from pcgrl.grid.bitboard import NO_CELL
from pcgrl.grid.rng import between, uniform
from pcgrl.metrics.probe import ALL_LAYERS
from pcgrl.runtime.jit import entry_point, int64, kernel

# A drawn range spans up to this share of its control's range.
WIDEST_RANGE = 0.25
# Random pins cover up to this share of a map.
DENSEST_PINS = 0.15


@kernel
def _draw_map(shares: np.ndarray, streams: np.ndarray, level: int, totals: np.ndarray, grid: np.ndarray) -> None:
    left, takers = 1.0, 0
    for tile in range(len(shares)):
        low, high = shares[tile, 0], shares[tile, 1]
        totals[tile] = low + (high - low) * uniform(streams, level)
        left -= max(totals[tile], 0.0)
        takers += low < 0
    total = 0.0
    for tile in range(len(shares)):
        total += max(left, 0.0) / takers if totals[tile] < 0 else totals[tile]
        totals[tile] = total
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            draw, chosen = uniform(streams, level) * total, 0
            for tile in range(len(shares) - 1):
                chosen += draw >= totals[tile]
            grid[y, x] = chosen


@kernel
def _draw_pins(pieces: int, streams: np.ndarray, level: int, grid: np.ndarray, pinned: np.ndarray) -> None:
    """Pin scattered cells, but at most one of each piece: two pinned players could never make a playable level."""
    density, spent = uniform(streams, level) * DENSEST_PINS, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tile = 1 << int64(grid[y, x])
            if uniform(streams, level) < density and not spent & tile:
                pinned[y, x] = True
                spent |= tile & pieces


@entry_point
def draw_maps(draws: Draws, setup: Setup, state: State, which: np.ndarray, totals: np.ndarray) -> None:
    streams = state.streams
    for level in which:
        grid, pinned = state.grids[level], state.pinned[level]
        state.shapes[level] = shape = between(streams, level, 0, len(setup.shapes) - 1)
        width, height = setup.shapes[shape, WIDTH], setup.shapes[shape, HEIGHT]
        given = between(streams, level, 0, len(draws.start_maps) - 1)
        if len(draws.start_maps) == 0:
            _draw_map(draws.tile_shares, streams, level, totals, grid)
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                pinned[y, x] = draws.pinned[y, x]
                if len(draws.start_maps):
                    grid[y, x] = draws.start_maps[given, y, x]
                if x >= width or y >= height:
                    grid[y, x], pinned[y, x] = draws.outside_tile, True
        if uniform(streams, level) < draws.pin_share:
            _draw_pins(draws.pieces, streams, level, grid, pinned)
        # Narrow starts anywhere too: a sweep from the top would always leave the last player and key at the bottom.
        state.cursors[level, 0] = between(streams, level, 0, width - 1)
        state.cursors[level, 1] = between(streams, level, 0, height - 1)


@entry_point
def draw_targets(draws: Draws, state: State, which: np.ndarray, from_start: np.ndarray) -> None:
    """`from_start` gets the targets that count from the start map's value."""
    streams = state.streams
    for row, level in enumerate(which):
        fixed, ranges = draws.fixed_targets[state.shapes[level]], draws.control_ranges[state.shapes[level]]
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
            state.targets[level, metric, 0], state.targets[level, metric, 1] = low, high


@entry_point
def begin_episodes(
    meter: Meter, setup: Setup, state: State, scratch: Scratch, which: np.ndarray, from_start: np.ndarray
) -> None:
    """Measure the maps as they stand, and start their budgets."""
    for row, level in enumerate(which):
        boards, counts, readings = state.boards[level], state.counts[level], state.readings[level]
        build_layers(meter, state.grids[level], boards, counts)
        probe = probe_of(meter, ALL_LAYERS, NO_CELL, state.grids[level], boards, counts, readings, scratch)
        for metric in range(len(readings)):
            read_metric(meter, metric, probe, readings)
            target, value = state.targets[level, metric], readings[metric, VALUE]
            if from_start[row, metric]:
                target[0] += value
                target[1] += value
        judge_level(meter, state, level)
        for metric in range(len(readings)):
            state.start_gaps[level, metric] = state.gaps[level, metric]
        state.steps[level] = state.edits[level] = scratch.measurements[level] = 0
        sweep_on(setup, state.pinned[level], state.cursors[level], 0, 0)
