"""Edits at the cursor. They number the tiles, then the pieces to swap, then the brushes.

An edit is first planned as writes, each of a cell that it changes, and then made by `exchange`.
"""

import numpy as np

from pcgrl.envs.kernels.readings import probe_of, read_metric
from pcgrl.envs.kernels.tables import (
    ALL_OR_NOTHING,
    BRUSH_CELLS,
    BRUSH_SIZE,
    FIRST_ROW,
    HEIGHT,
    LAST_ROW,
    MAX_EDITS,
    VALUE,
    WIDTH,
    Meter,
    Scratch,
    Setup,
    State,
)
from pcgrl.grid.bitboard import NO_CELL, cell_at, first_cell, lowest_bit, next_cell, place_of
from pcgrl.metrics.probe import READING_COLUMNS, flip_layers
from pcgrl.runtime.jit import int64, kernel

NO_BUDGET = 1 << 30


@kernel
def edits_left(setup: Setup, state: State, level: int) -> int:
    budget = setup.shapes[state.shapes[level], MAX_EDITS]
    return budget - state.edits[level] if budget else NO_BUDGET


@kernel
def is_banned(setup: Setup, tile: int) -> bool:
    return setup.banned_tiles >> tile & 1 != 0


@kernel
def _plan_brush(
    brush: np.ndarray, grid: np.ndarray, pinned: np.ndarray, x: int, y: int, room: int, writes: np.ndarray
) -> int:
    """A block leaves out the cells that are pinned, off the map or past the budget. A stamp then does nothing."""
    planned = 0
    for at in range(BRUSH_CELLS, BRUSH_CELLS + 3 * brush[BRUSH_SIZE], 3):
        column, row, tile = x + brush[at], y + brush[at + 1], brush[at + 2]
        inside = 0 <= column < grid.shape[1] and 0 <= row < grid.shape[0]
        if inside and grid[row, column] == tile:
            continue
        if inside and not pinned[row, column] and planned < room:
            writes[planned, 0], writes[planned, 1], writes[planned, 2] = column, row, tile
            planned += 1
        elif brush[ALL_OR_NOTHING]:
            return 0
    return planned


@kernel
def plan_edit(meter: Meter, setup: Setup, state: State, level: int, edit: int, writes: np.ndarray) -> int:
    """Fill `writes` with what an edit at the cursor would change, and return how many cells that is.

    Where a level has several of a piece, swaps take one for a sweep's worth of steps, and then the next.
    """
    x, y, tiles, planned = state.cursors[level, 0], state.cursors[level, 1], len(meter.tile_layers), 0
    brush = edit - tiles - len(setup.swapped_tiles)
    if brush >= 0:
        if setup.brushes[brush, FIRST_ROW] <= y <= setup.brushes[brush, LAST_ROW]:
            room = edits_left(setup, state, level)
            planned = _plan_brush(setup.brushes[brush], state.grids[level], state.pinned[level], x, y, room, writes)
    else:
        tile = edit if edit < tiles else setup.swapped_tiles[edit - tiles]
        writes[0, 0], writes[0, 1], writes[0, 2] = x, y, tile
        planned = int64(tile != state.grids[level, y, x] and not state.pinned[level, y, x])
        if planned and edit >= tiles:
            shape, count, planned = setup.shapes[state.shapes[level]], state.counts[level, tile], 0
            for metric in range(len(meter.metrics)):
                # A surplus piece must stay put, or swaps could keep it out of the cursor's way for ever.
                counts_it = (
                    meter.metrics[metric].is_count and meter.metrics[metric].depends_on & meter.tile_layers[tile] != 0
                )
                if counts_it and state.gaps[level, metric] < 0:
                    count = 0
            if count and edits_left(setup, state, level) >= 2:
                source = first_cell(state.boards[level, tile])
                for _ in range(state.steps[level] // (shape[WIDTH] * shape[HEIGHT]) % count):
                    source = next_cell(state.boards[level, tile], source)
                source_x, source_y = place_of(meter.layout, source)
                writes[1, 0], writes[1, 1], writes[1, 2] = source_x, source_y, state.grids[level, y, x]
                planned = 0 if state.pinned[level, source_y, source_x] else 2
    if setup.banned_tiles:
        for index in range(planned):
            if is_banned(setup, writes[index, 2]):
                return 0
    return planned


@kernel
def exchange(meter: Meter, writes: np.ndarray, grid: np.ndarray, boards: np.ndarray, counts: np.ndarray) -> int:
    """Exchange the tiles of `writes` with the map's, so that a second call undoes it. Returns the layers changed."""
    changed = 0
    for index in range(len(writes)):
        x, y, new = writes[index, 0], writes[index, 1], writes[index, 2]
        layers = meter.tile_layers[new] ^ meter.tile_layers[grid[y, x]]
        grid[y, x], writes[index, 2] = new, grid[y, x]
        flip_layers(layers, cell_at(meter.layout, x, y), boards, counts)
        changed |= layers
    return changed


@kernel
def edited_cell(meter: Meter, writes: np.ndarray) -> int:
    """The cell that these writes change, or NO_CELL if there are several."""
    return cell_at(meter.layout, writes[0, 0], writes[0, 1]) if len(writes) == 1 else NO_CELL


@kernel
def copy_readings(source: np.ndarray, destination: np.ndarray) -> None:
    for metric in range(len(source)):
        for column in range(READING_COLUMNS):
            destination[metric, column] = source[metric, column]


@kernel
def remeasure(
    meter: Meter,
    changed: int,
    edited: int,
    grid: np.ndarray,
    boards: np.ndarray,
    counts: np.ndarray,
    readings: np.ndarray,
    scratch: Scratch,
) -> None:
    """Update the readings of the metrics that depend on the layers `changed`."""
    probe = probe_of(meter, changed, edited, grid, boards, counts, readings, scratch)
    for metric in range(len(readings)):
        row = meter.metrics[metric]
        if row.is_count:
            # Cheaper than asking whether it has changed, which the CPU cannot guess. It depends on one layer.
            readings[metric, VALUE] = counts[lowest_bit(np.uint64(row.depends_on))]
        elif changed & row.depends_on:
            read_metric(meter, metric, probe, readings)
