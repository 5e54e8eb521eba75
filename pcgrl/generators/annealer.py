"""Simulated annealing over the same edits that a policy makes."""

import math

import numpy as np

from pcgrl.envs.kernels.edits import copy_readings, edited_cell, exchange, plan_edit
from pcgrl.envs.kernels.readings import judge_level
from pcgrl.envs.kernels.step import ROUNDING
from pcgrl.envs.kernels.tables import FIRST_ROW, LAST_ROW, Meter, Scratch, Setup, State
from pcgrl.generators.search_loss import SearchWeights, edit_loss, level_loss, review_weights
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, kernel


@kernel
def draw_edit(
    meter: Meter, setup: Setup, state: State, streams: np.ndarray, level: int, edit_odds: np.ndarray, writes: np.ndarray
) -> int:
    """Move the cursor to a random cell, and plan a random edit there."""
    state.cursors[level, 0] = between(streams, level, 0, meter.layout.width - 1)
    state.cursors[level, 1] = between(streams, level, 0, meter.layout.height - 1)
    draw, edit = uniform(streams, level), 0
    for total in edit_odds[:-1]:
        edit += draw >= total
    brush = edit - len(meter.tile_layers) - len(setup.swapped_tiles)
    if brush >= 0 and setup.brushes[brush, FIRST_ROW] <= setup.brushes[brush, LAST_ROW]:
        state.cursors[level, 1] = between(
            streams, level, setup.brushes[brush, FIRST_ROW], setup.brushes[brush, LAST_ROW]
        )
    return plan_edit(meter, setup, state, level, edit, writes)


@entry_point
def anneal(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    streams: np.ndarray,
    edit_odds: np.ndarray,
    search: SearchWeights,
    tries: int,
    temperature: float,
    cycle: int,
    draws: int,
) -> bool:
    """Try random edits until the targets are met, or pause after `draws` of them. Returns whether the search is over.

    Each edit that changes something is measured, and counts as a step.
    The temperature falls to 0 over every `cycle` tries, the last of which ends with `tries`.
    `edit_odds` holds the running total of each edit's chance, ending at 1.
    """
    grid, boards, counts = state.grids[level], state.boards[level], state.counts[level]
    loss = level_loss(meter, setup, state, level, search)
    for _ in range(draws):
        if loss == 0 or state.steps[level] >= tries:
            break
        writes = scratch.writes[: draw_edit(meter, setup, state, streams, level, edit_odds, scratch.writes)]
        if len(writes) == 0:
            continue
        state.steps[level] += 1
        scratch.measurements[level] += 1
        if review_weights(meter, setup, state, level, search):
            loss = level_loss(meter, setup, state, level, search)
        changed, edited = exchange(meter, writes, grid, boards, counts), edited_cell(meter, writes)
        allowed = -math.log(1 - uniform(streams, level)) * temperature * ((tries - state.steps[level]) % cycle) / cycle
        most = loss + allowed + ROUNDING
        if edit_loss(meter, setup, state, scratch, level, search, changed, edited, most) > most:
            exchange(meter, writes, grid, boards, counts)
            continue
        state.edits[level] += len(writes)
        copy_readings(scratch.trials[0], state.readings[level])
        judge_level(meter, state, level)
        loss = level_loss(meter, setup, state, level, search)
    return loss == 0 or state.steps[level] >= tries
