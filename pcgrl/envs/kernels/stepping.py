"""Applying actions. An edit either places a tile at the cursor, or swaps a piece from elsewhere onto it."""

import numpy as np

from pcgrl.envs.kernels.bitboard import NO_CELL, cell_at, first_cell, next_cell, place_of
from pcgrl.envs.kernels.jit import entry_point, inlined, int64, kernel
from pcgrl.envs.kernels.metrics import flip_layers, gap_to, is_playable, read_metric
from pcgrl.envs.kernels.tables import (
    COUNT,
    DEPENDS_ON,
    HEIGHT,
    KIND,
    MAX_EDITS,
    MAX_STEPS,
    NARROW,
    TURTLE,
    VALUE,
    WIDTH,
    Meter,
    Rules,
    Scratch,
    State,
)

# Left, right, up, down.
TURTLE_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
NO_TILE = -1


@kernel
def move_to_free_cell(pinned: np.ndarray, cursor: np.ndarray, at_least: int) -> None:
    """Go on in reading order, by `at_least` cells and then past any pinned ones."""
    height, width = pinned.shape
    for moved in range(height * width):
        if moved >= at_least and not pinned[cursor[1], cursor[0]]:
            return
        cursor[0] += 1
        if cursor[0] == width:
            cursor[0], cursor[1] = 0, (cursor[1] + 1) % height


@inlined
def plan_edit(meter: Meter, rules: Rules, state: State, level: int, edit: int) -> tuple[int, int]:
    """The tile that an edit brings to the cursor (NO_TILE if nothing changes), and the cell that a swap takes it from.

    Edits number the tiles, then the pieces. Of several such pieces, each sweep's worth of steps takes the next.
    """
    x, y, tiles = state.cursors[level, 0], state.cursors[level, 1], len(meter.tile_layers)
    tile, source = edit if edit < tiles else rules.swapped_tiles[edit - tiles], NO_CELL
    if tile == state.grids[level, y, x] or state.pinned[level, y, x]:
        tile = NO_TILE
    elif edit >= tiles:
        shape, count = rules.shapes[state.shapes[level]], state.counts[level, tile]
        for metric in range(len(meter.metrics)):
            # A surplus piece must stay put, or swaps could keep it out of the cursor's way for ever.
            counts_it = (
                meter.metrics[metric, KIND] == COUNT
                and meter.metrics[metric, DEPENDS_ON] & meter.tile_layers[tile] != 0
            )
            if counts_it and state.gaps[level, metric] < 0:
                count = 0
        if count and not 0 < shape[MAX_EDITS] < state.edits[level] + 2:
            source = first_cell(state.boards[level, tile])
            for _ in range(state.steps[level] // (shape[WIDTH] * shape[HEIGHT]) % count):
                source = next_cell(state.boards[level, tile], source)
            source_x, source_y = place_of(meter.layout, source)
            if state.pinned[level, source_y, source_x]:
                source = NO_CELL
        if source == NO_CELL:
            tile = NO_TILE
    return tile, source


@kernel
def flip_edit(changed: int, cell: int, source: int, boards: np.ndarray, counts: np.ndarray) -> int:
    """Make an edit in the layers, or undo it. Returns what `read_metric` takes as the edited cell."""
    flip_layers(changed, cell, boards, counts)
    if source == NO_CELL:
        return cell
    flip_layers(changed, source, boards, counts)
    return NO_CELL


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
        action, cursor, shape = actions[row], state.cursors[level], rules.shapes[state.shapes[level]]
        if rules.representation == NARROW:
            edit = action - 1
        elif rules.representation == TURTLE:
            edit = action - len(TURTLE_STEPS)
            if edit < 0:
                cursor[0] = min(max(cursor[0] + TURTLE_STEPS[action][0], 0), shape[WIDTH] - 1)
                cursor[1] = min(max(cursor[1] + TURTLE_STEPS[action][1], 0), shape[HEIGHT] - 1)
        else:
            edit = action % tiles
            cursor[1], cursor[0] = divmod(action // tiles, layout.width)

        grid, readings, gaps = state.grids[level], state.readings[level], state.gaps[level]
        tile, source = NO_TILE, NO_CELL
        if edit >= 0:
            tile, source = plan_edit(meter, rules, state, level, edit)
        if tile != NO_TILE:
            x, y, boards, counts = cursor[0], cursor[1], state.boards[level], state.counts[level]
            changed = meter.tile_layers[tile] ^ meter.tile_layers[grid[y, x]]
            if source != NO_CELL:
                source_x, source_y = place_of(layout, source)
                grid[source_y, source_x] = grid[y, x]
            grid[y, x] = tile
            state.edits[level] += 1 if source == NO_CELL else 2
            stale_layers[level] |= changed
            edited = flip_edit(changed, cell_at(layout, x, y), source, boards, counts)
            for metric in range(len(readings)):
                if changed & meter.metrics[metric, DEPENDS_ON]:
                    read_metric(meter, metric, edited, boards, counts, readings, scratch)
                    gap = gap_to(state.targets[level, metric], readings[metric, VALUE])
                    rewards[row, metric] = rules.weights[metric] * (abs(gaps[metric]) - abs(gap))
                    gaps[metric] = gap
            state.playable[level] = is_playable(meter, readings)
        if rules.representation == NARROW:
            move_to_free_cell(state.pinned[level], cursor, int64(1))

        state.steps[level] += 1
        met = True
        for metric in range(len(gaps)):
            met &= gaps[metric] == 0 or rules.weights[metric] == 0
        spent = state.steps[level] >= shape[MAX_STEPS] or 0 < shape[MAX_EDITS] <= state.edits[level]
        succeeded[row], timed_out[row] = met, spent and not met
