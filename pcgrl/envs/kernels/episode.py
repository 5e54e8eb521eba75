"""Starting and stepping the levels of a batch. `which` lists the levels to work on."""

import numpy as np

from pcgrl.envs.kernels.bitboard import NO_CELL, cell_at
from pcgrl.envs.kernels.jit import entry_point, kernel
from pcgrl.envs.kernels.metrics import build_layers, flip_layers, gap_to, is_playable, read_metric
from pcgrl.envs.kernels.rng import between, uniform
from pcgrl.envs.kernels.tables import (
    DEPENDS_ON,
    NARROW,
    TURTLE,
    VALUE,
    Draws,
    Meter,
    Rules,
    Scratch,
    State,
)

# Left, right, up, down.
TURTLE_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
# A drawn range spans up to this share of its control's range.
WIDEST_RANGE = 0.25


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


@entry_point
def draw_episodes(draws: Draws, state: State, which: np.ndarray, totals: np.ndarray, from_start: np.ndarray) -> None:
    """Draw maps, cursors and targets. `from_start` gets the targets that count from the start map's value."""
    streams = state.streams
    height, width = draws.pinned.shape
    for row, level in enumerate(which):
        given = between(streams, level, 0, len(draws.start_maps) - 1)
        if len(draws.start_maps) == 0:
            _draw_map(draws.tile_shares, streams, level, totals, state.grids[level])
        for y in range(height):
            for x in range(width):
                state.pinned[level, y, x] = draws.pinned[y, x]
                if len(draws.start_maps):
                    state.grids[level, y, x] = draws.start_maps[given, y, x]
        state.cursors[level, 0] = between(streams, level, 0, width - 1)
        state.cursors[level, 1] = between(streams, level, 0, height - 1)

        for metric in range(len(draws.fixed_targets)):
            low, high = draws.fixed_targets[metric, 0], draws.fixed_targets[metric, 1]
            from_start[row, metric] = draws.from_start[metric]
            if uniform(streams, level) >= draws.fixed_shares[metric]:
                from_start[row, metric] = False
                least, most = draws.control_ranges[metric, 0], draws.control_ranges[metric, 1]
                extent = 0
                if uniform(streams, level) < draws.range_share and most > least:
                    extent = 1 + between(streams, level, 0, max(0, int((most - least) * WIDEST_RANGE) - 1))
                low = least + between(streams, level, 0, most - extent - least)
                high = low + extent
            state.targets[level, metric, 0], state.targets[level, metric, 1] = low, high


@kernel
def _move_to_free_cell(pinned: np.ndarray, cursor: np.ndarray, at_least: int) -> None:
    """Go on in reading order, by `at_least` cells and then past any pinned ones."""
    height, width = pinned.shape
    for moved in range(height * width):
        if moved >= at_least and not pinned[cursor[1], cursor[0]]:
            return
        cursor[0] += 1
        if cursor[0] == width:
            cursor[0], cursor[1] = 0, (cursor[1] + 1) % height


@entry_point
def begin_episodes(
    meter: Meter, rules: Rules, state: State, scratch: Scratch, which: np.ndarray, from_start: np.ndarray
) -> None:
    """Measure the start maps."""
    for row, level in enumerate(which):
        boards, counts, readings = state.boards[level], state.counts[level], state.readings[level]
        build_layers(meter, state.grids[level], boards, counts)
        for metric in range(len(readings)):
            read_metric(meter, metric, NO_CELL, boards, counts, readings, scratch)
            target, value = state.targets[level, metric], readings[metric, VALUE]
            if from_start[row, metric]:
                target[0] += value
                target[1] += value
            state.gaps[level, metric] = state.start_gaps[level, metric] = gap_to(target, value)
        state.playable[level] = is_playable(meter, readings)
        state.steps[level] = state.edits[level] = 0
        if rules.representation == NARROW:
            state.cursors[level, 0] = state.cursors[level, 1] = 0
            _move_to_free_cell(state.pinned[level], state.cursors[level], np.int64(0))


@entry_point
def step_episodes(
    meter: Meter,
    rules: Rules,
    state: State,
    scratch: Scratch,
    stale_layers: np.ndarray,
    which: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    succeeded: np.ndarray,
    timed_out: np.ndarray,
) -> None:
    """Apply one action to each level. `rewards`, which must be zero, gets each metric's fall in weighted distance."""
    layout, tiles = meter.layout, len(meter.tile_layers)
    for row, level in enumerate(which):
        action, cursor = actions[row], state.cursors[level]
        if rules.representation == NARROW:
            tile = action - 1
        elif rules.representation == TURTLE:
            tile = action - len(TURTLE_STEPS)
            if tile < 0:
                cursor[0] = min(max(cursor[0] + TURTLE_STEPS[action][0], 0), layout.width - 1)
                cursor[1] = min(max(cursor[1] + TURTLE_STEPS[action][1], 0), layout.height - 1)
        else:
            tile = action % tiles
            cursor[1], cursor[0] = divmod(action // tiles, layout.width)

        x, y = cursor[0], cursor[1]
        readings, gaps = state.readings[level], state.gaps[level]
        if tile >= 0 and tile != state.grids[level, y, x] and not state.pinned[level, y, x]:
            boards, counts, cell = state.boards[level], state.counts[level], cell_at(layout, x, y)
            changed = meter.tile_layers[tile] ^ meter.tile_layers[state.grids[level, y, x]]
            state.grids[level, y, x] = tile
            state.edits[level] += 1
            stale_layers[level] |= changed
            flip_layers(changed, cell, boards, counts)
            for metric in range(len(readings)):
                if changed & meter.metrics[metric, DEPENDS_ON]:
                    read_metric(meter, metric, cell, boards, counts, readings, scratch)
                    gap = gap_to(state.targets[level, metric], readings[metric, VALUE])
                    rewards[row, metric] = rules.weights[metric] * (abs(gaps[metric]) - abs(gap))
                    gaps[metric] = gap
            state.playable[level] = is_playable(meter, readings)
        if rules.representation == NARROW:
            _move_to_free_cell(state.pinned[level], cursor, np.int64(1))

        state.steps[level] += 1
        met = True
        for metric in range(len(gaps)):
            met &= gaps[metric] == 0 or rules.weights[metric] == 0
        succeeded[row] = met
        timed_out[row] = not met and (
            state.steps[level] >= rules.max_steps or 0 < rules.max_edits <= state.edits[level]
        )
