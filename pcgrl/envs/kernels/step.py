"""Applying actions."""

import math

import numpy as np

from pcgrl.envs.kernels.edits import copy_readings, edited_cell, edits_left, exchange, is_banned, plan_edit, remeasure
from pcgrl.envs.kernels.loss import gap_loss, log_gaps
from pcgrl.envs.kernels.readings import gap_of, is_playable
from pcgrl.envs.kernels.tables import (
    CELLULAR,
    HEIGHT,
    MAX_STEPS,
    NARROW,
    NARROW_MULTI,
    TURTLE,
    WIDE,
    WIDTH,
    Hints,
    Meter,
    Scratch,
    Setup,
    State,
)
from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.grid.rng import uniform
from pcgrl.runtime.jit import entry_point, kernel

# Left, right, up, down.
TURTLE_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
BLOCK_SIDE = 3
# Equal losses can be sums of different logarithms.
ROUNDING = 1e-9


@kernel
def sweep_on(setup: Setup, pinned: np.ndarray, cursor: np.ndarray, at_least: int, steps: int) -> None:
    """Move a narrow cursor on, by `at_least` cells and then past any pinned ones."""
    if setup.representation != NARROW and setup.representation != NARROW_MULTI:
        return
    height, width = pinned.shape
    area, stride = height * width, setup.sweep_step
    if setup.back_and_forth and steps // area % 2:
        stride = area - stride
    for moved in range(area):
        if moved >= at_least and not pinned[cursor[1], cursor[0]]:
            return
        cursor[0] += stride
        if cursor[0] >= width:
            cursor[0], cursor[1] = cursor[0] % width, (cursor[1] + cursor[0] // width) % height


@kernel
def _plan_choices(
    setup: Setup,
    choices: np.ndarray,
    cursor: np.ndarray,
    whole_map: bool,
    grid: np.ndarray,
    pinned: np.ndarray,
    room: int,
    writes: np.ndarray,
) -> int:
    """A tile for each cell of the map, or 0 to keep and 1 + a tile for each cell of the block around the cursor."""
    (height, width), planned = grid.shape, 0
    across, left, top = (width, 0, 0) if whole_map else (BLOCK_SIDE, cursor[0] - 1, cursor[1] - 1)
    for index in range(len(choices)):
        x, y, tile = left + index % across, top + index // across, choices[index] - (not whole_map)
        can_change = 0 <= x < width and 0 <= y < height and not pinned[y, x] and planned < room
        if can_change and tile >= 0 and tile != grid[y, x] and not is_banned(setup, tile):
            writes[planned, 0], writes[planned, 1], writes[planned, 2] = x, y, tile
            planned += 1
    return planned


@kernel
def _try_edit(meter: Meter, setup: Setup, state: State, scratch: Scratch, level: int, writes: np.ndarray) -> int:
    """Make and measure an edit. Returns the layers that it changed, which are none if the guard took it back."""
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    allowed = 0.0
    if setup.guard:
        # With the charge for open cells, a maze in pieces could never be joined up by digging.
        allowed = ROUNDING
        for metric, gap in enumerate(state.gaps[level]):
            allowed += setup.log_weights[metric] * gap_loss(meter, metric, abs(gap))
        if setup.guard_temperature:
            allowed -= setup.guard_temperature * math.log(1 - uniform(state.streams, level))
        copy_readings(readings, scratch.trials[0])
    changed = exchange(meter, writes, grid, boards, counts)
    scratch.measurements[level] += 1
    remeasure(meter, changed, edited_cell(meter, writes), grid, boards, counts, readings, scratch)
    if setup.guard and log_gaps(meter, setup, readings, state.targets[level]) > allowed:
        exchange(meter, writes, grid, boards, counts)
        copy_readings(scratch.trials[0], readings)
        return 0
    return changed


@kernel
def _is_met(gaps: np.ndarray, weights: np.ndarray) -> bool:
    missed = 0
    for metric in range(len(gaps)):
        if weights[metric]:
            missed |= gaps[metric]
    return missed == 0


@kernel
def end_step(
    meter: Meter, setup: Setup, state: State, hints: Hints, level: int, changed: int, cells: int, rewards: np.ndarray
) -> tuple[bool, bool]:
    """After an edit of `cells` that `changed` these layers. Returns whether the episode succeeded, or timed out."""
    readings, gaps = state.readings[level], state.gaps[level]
    if changed:
        state.edits[level] += cells
        hints.stale_layers[level] |= changed
        for metric in range(len(readings)):
            gap = gap_of(meter, metric, readings, state.targets[level])
            rewards[metric] = setup.weights[metric] * (abs(gaps[metric]) - abs(gap))
            gaps[metric] = gap
        state.playable[level] = is_playable(meter, readings)
    sweep_on(setup, state.pinned[level], state.cursors[level], 1, state.steps[level])
    state.steps[level] += 1
    met = _is_met(gaps, setup.weights)
    spent = state.steps[level] >= setup.shapes[state.shapes[level], MAX_STEPS] or edits_left(setup, state, level) <= 0
    return met, spent and not met


@entry_point
def step_episodes(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    hints: Hints,
    which: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    succeeded: np.ndarray,
    timed_out: np.ndarray,
) -> None:
    """actions: (levels, parts). `rewards` gets each metric's fall in weighted distance."""
    tiles, representation = len(meter.tile_layers), setup.representation
    clear(rewards)
    for row in range(len(which)):
        level = non_negative(which[row])
        action, cursor, shape = actions[row, 0], state.cursors[level], setup.shapes[state.shapes[level]]
        grid, pinned, edit, planned = state.grids[level], state.pinned[level], -1, 0
        if representation == NARROW:
            edit = action - 1
        elif representation == TURTLE:
            edit = action - len(TURTLE_STEPS)
            if edit < 0:
                cursor[0] = min(max(cursor[0] + TURTLE_STEPS[action][0], 0), shape[WIDTH] - 1)
                cursor[1] = min(max(cursor[1] + TURTLE_STEPS[action][1], 0), shape[HEIGHT] - 1)
        elif representation == WIDE:
            edit = action % tiles
            cursor[1], cursor[0] = divmod(action // tiles, meter.layout.width)
        else:
            room = edits_left(setup, state, level)
            planned = _plan_choices(
                setup, actions[row], cursor, representation == CELLULAR, grid, pinned, room, scratch.writes
            )
        if edit >= 0:
            planned = plan_edit(meter, setup, state, level, edit, scratch.writes)

        changed = _try_edit(meter, setup, state, scratch, level, scratch.writes[:planned]) if planned else 0
        succeeded[row], timed_out[row] = end_step(meter, setup, state, hints, level, changed, planned, rewards[row])
