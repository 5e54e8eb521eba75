"""Annealing that stays within a number of changes from a drawing."""

import math

import numpy as np

from pcgrl.envs.kernels.edits import copy_readings, edited_cell, exchange
from pcgrl.envs.kernels.readings import judge_level
from pcgrl.envs.kernels.step import ROUNDING
from pcgrl.envs.kernels.tables import Meter, Scratch, Setup, State
from pcgrl.generators.annealer import draw_edit
from pcgrl.generators.search_loss import SearchWeights, edit_loss, level_loss, review_weights
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, kernel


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
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    streams: np.ndarray,
    edit_odds: np.ndarray,
    search: SearchWeights,
    drawn: np.ndarray,
    changes: int,
    limit: int,
    return_share: float,
    temperature: float,
    draws: int,
) -> bool:
    """Edit a level until an edit meets its targets, and say whether one did. Only tiles and readings are kept true.

    `drawn` holds the drawing's tiles, or -1 for a blank. The level differs from it in `changes` cells, at most one more
    than `limit`. An edit past the limit restores other cells as it is made, and `return_share` of the draws only
    restore one.
    """
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    writes = scratch.writes
    loss = math.inf if changes > limit else level_loss(meter, setup, state, level, search)
    for _ in range(draws):
        planned = 0
        if changes == 0 or uniform(streams, level) >= return_share:
            planned = draw_edit(meter, setup, state, streams, level, edit_odds, writes)
            if planned == 0:
                continue
        if changes <= limit and review_weights(meter, setup, state, level, search):
            loss = level_loss(meter, setup, state, level, search)
        written, changed, new_changes = 0, 0, changes
        while written < max(1, planned) or new_changes > limit:
            if written >= planned:
                _plan_return(grid, drawn, between(streams, level, 0, new_changes - 1), writes[written])
            changed |= exchange(meter, writes[written : written + 1], grid, boards, counts)
            x, y, old = writes[written, 0], writes[written, 1], writes[written, 2]
            written, new_changes = written + 1, new_changes + int(old == drawn[y, x]) - int(grid[y, x] == drawn[y, x])
        scratch.measurements[level] += 1
        most = loss - math.log(1 - uniform(streams, level)) * temperature + ROUNDING
        edited = edited_cell(meter, writes[:written])
        new_loss = edit_loss(meter, setup, state, scratch, level, search, changed, edited, most)
        if new_loss > most:
            for index in range(written - 1, -1, -1):
                exchange(meter, writes[index : index + 1], grid, boards, counts)
            continue
        copy_readings(scratch.trials[0], readings)
        loss, changes = new_loss, new_changes
        if loss == 0:
            return True
    return False


@entry_point
def settle(meter: Meter, setup: Setup, state: State, scratch: Scratch, level: int, steps: int, edits: int) -> None:
    """Bring up to date all that `mend` leaves stale: the level's counters, its gaps, and whether it is playable."""
    state.steps[level], state.edits[level] = steps, edits
    judge_level(meter, state, level)
