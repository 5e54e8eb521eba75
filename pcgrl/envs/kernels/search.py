"""Simulated annealing over the same edits, and on the same loss, that a policy trains with."""

import math

import numpy as np

from pcgrl.envs.kernels.bitboard import NO_CELL, cell_at, place_of
from pcgrl.envs.kernels.jit import entry_point, kernel
from pcgrl.envs.kernels.metrics import gap_to, is_playable, read_metric
from pcgrl.envs.kernels.rng import between, uniform
from pcgrl.envs.kernels.shaping import log_loss
from pcgrl.envs.kernels.stepping import NO_TILE, flip_edit, plan_edit
from pcgrl.envs.kernels.tables import DEPENDS_ON, READING_COLUMNS, VALUE, Meter, Rules, Scratch, State


@kernel
def copy_readings(source: np.ndarray, destination: np.ndarray) -> None:
    for metric in range(len(source)):
        for column in range(READING_COLUMNS):
            destination[metric, column] = source[metric, column]


@kernel
def draw_edit(
    meter: Meter, rules: Rules, state: State, streams: np.ndarray, level: int, edit_odds: np.ndarray
) -> tuple[int, int]:
    """Move the cursor to a random cell, and plan a random edit there."""
    state.cursors[level, 0] = between(streams, level, 0, meter.layout.width - 1)
    state.cursors[level, 1] = between(streams, level, 0, meter.layout.height - 1)
    draw, edit = uniform(streams, level), 0
    for total in edit_odds[:-1]:
        edit += draw >= total
    return plan_edit(meter, rules, state, level, edit)


@entry_point
def anneal(
    meter: Meter,
    rules: Rules,
    state: State,
    scratch: Scratch,
    streams: np.ndarray,
    level: int,
    edit_odds: np.ndarray,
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
    layout, trial = meter.layout, scratch.trials[0]
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    targets, cursor, gaps = state.targets[level], state.cursors[level], state.gaps[level]
    loss = log_loss(meter, rules, readings, targets, counts)
    for _ in range(draws):
        if loss == 0 or state.steps[level] >= tries:
            break
        tile, source = draw_edit(meter, rules, state, streams, level, edit_odds)
        x, y = cursor[0], cursor[1]
        if tile == NO_TILE:
            continue
        state.steps[level] += 1
        changed, cell = meter.tile_layers[tile] ^ meter.tile_layers[grid[y, x]], cell_at(layout, x, y)
        edited = flip_edit(changed, cell, source, boards, counts)
        copy_readings(readings, trial)
        for metric in range(len(trial)):
            if changed & meter.metrics[metric, DEPENDS_ON]:
                read_metric(meter, metric, edited, boards, counts, trial, scratch)
        new_loss = log_loss(meter, rules, trial, targets, counts)
        allowed = -math.log(1 - uniform(streams, level)) * temperature * ((tries - state.steps[level]) % cycle) / cycle
        if new_loss > loss + allowed:
            flip_edit(changed, cell, source, boards, counts)
            continue
        if source != NO_CELL:
            source_x, source_y = place_of(layout, source)
            grid[source_y, source_x] = grid[y, x]
        grid[y, x], loss = tile, new_loss
        state.edits[level] += 1 if source == NO_CELL else 2
        copy_readings(trial, readings)
        for metric in range(len(gaps)):
            gaps[metric] = gap_to(targets[metric], readings[metric, VALUE])
    state.playable[level] = is_playable(meter, readings)
    return loss == 0 or state.steps[level] >= tries
