"""Annealing that stays within a number of changes from a drawing."""

import math

import numpy as np

from pcgrl.envs.kernels.bitboard import NO_CELL, cell_at, place_of
from pcgrl.envs.kernels.jit import entry_point, int64, kernel
from pcgrl.envs.kernels.metrics import flip_layers, read_metric
from pcgrl.envs.kernels.rng import between, uniform
from pcgrl.envs.kernels.search import copy_readings, draw_edit
from pcgrl.envs.kernels.shaping import log_loss
from pcgrl.envs.kernels.stepping import NO_TILE
from pcgrl.envs.kernels.tables import DEPENDS_ON, Meter, Rules, Scratch, State

# A swap writes two cells, and up to three may then have to go back to the drawing.
MAX_WRITES = 5


@kernel
def _write(meter: Meter, state: State, level: int, drawn: np.ndarray, write: np.ndarray) -> tuple[int, int]:
    """Exchange the tile in `write` (x, y, tile) with the map's, so that a second call undoes the first.

    Returns the layers changed, and the rise in the number of cells that differ from the drawing.
    """
    x, y, new = write[0], write[1], write[2]
    old = int64(state.grids[level, y, x])
    state.grids[level, y, x], write[2] = new, old
    layers = meter.tile_layers[new] ^ meter.tile_layers[old]
    flip_layers(layers, cell_at(meter.layout, x, y), state.boards[level], state.counts[level])
    return layers, int(old == drawn[y, x]) - int(new == drawn[y, x])


@kernel
def _plan_return(grid: np.ndarray, drawn: np.ndarray, number: int, write: np.ndarray) -> None:
    """Plan to restore the changed cell with this number, in reading order."""
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if drawn[y, x] >= 0 and drawn[y, x] != grid[y, x]:
                if number == 0:
                    write[0], write[1], write[2] = x, y, drawn[y, x]
                    return
                number -= 1


@entry_point
def mend(
    meter: Meter,
    rules: Rules,
    state: State,
    scratch: Scratch,
    writes: np.ndarray,
    streams: np.ndarray,
    edit_odds: np.ndarray,
    drawn: np.ndarray,
    changes: int,
    limit: int,
    return_share: float,
    temperature: float,
    draws: int,
) -> bool:
    """Edit level 0 until an edit meets its targets, and say whether one did. Only tiles and readings are kept true.

    `drawn` holds the drawing's tiles, or -1 for a blank. The level differs from it in `changes` cells, at most one more
    than `limit`. An edit past the limit restores other cells as it is made, and `return_share` of the draws only
    restore one. `writes` is scratch space of shape (MAX_WRITES, 3).
    """
    level = int64(0)
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    trial, targets = scratch.trials[0], state.targets[level]
    loss = math.inf if changes > limit else log_loss(meter, rules, readings, targets, counts)
    for _ in range(draws):
        planned = 0
        if changes == 0 or uniform(streams, level) >= return_share:
            tile, source = draw_edit(meter, rules, state, streams, level, edit_odds)
            if tile == NO_TILE:
                continue
            x, y, planned = state.cursors[level, 0], state.cursors[level, 1], 1
            writes[0, 0], writes[0, 1], writes[0, 2] = x, y, tile
            if source != NO_CELL:
                writes[1, 0], writes[1, 1] = place_of(meter.layout, source)
                writes[1, 2], planned = grid[y, x], 2
        written, changed, new_changes = 0, 0, changes
        while written < max(1, planned) or new_changes > limit:
            if written >= planned:
                _plan_return(grid, drawn, between(streams, level, 0, new_changes - 1), writes[written])
            layers, rise = _write(meter, state, level, drawn, writes[written])
            written, changed, new_changes = written + 1, changed | layers, new_changes + rise
        edited = cell_at(meter.layout, writes[0, 0], writes[0, 1]) if written == 1 else NO_CELL
        copy_readings(readings, trial)
        for metric in range(len(trial)):
            if changed & meter.metrics[metric, DEPENDS_ON]:
                read_metric(meter, metric, edited, boards, counts, trial, scratch)
        new_loss = log_loss(meter, rules, trial, targets, counts)
        if new_loss > loss - math.log(1 - uniform(streams, level)) * temperature:
            for index in range(written - 1, -1, -1):
                _write(meter, state, level, drawn, writes[index])
            continue
        copy_readings(trial, readings)
        loss, changes = new_loss, new_changes
        if loss == 0:
            return True
    return False
