"""Applying actions."""

import math

import numpy as np

from pcgrl.envs.kernels.tables import (
    CELLULAR,
    CHANGED,
    DUE,
    HEIGHT,
    MAX_EDITS,
    MAX_STEPS,
    NARROW,
    NARROW_MULTI,
    PASSED,
    PROPOSALS,
    TURTLE,
    WIDE,
    WIDTH,
    EnvTable,
)
from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.accept import WASTED_TRY, draw_slack, try_edit
from pcgrl.search.edits import is_banned, plan_edit, plan_write
from pcgrl.search.readings import is_on_target
from pcgrl.search.tables import NO_CAP, BatchTable
from pcgrl.search.whole_edits import cells_touched, complete_edit

# Left, right, up, down.
TURTLE_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
BLOCK_SIDE = 3


@kernel
def edits_left(batch: BatchTable, env: EnvTable, level: int) -> int:
    budget = env.shapes[env.shape_numbers[level], MAX_EDITS]
    return budget - batch.edits[level] if budget else NO_CAP


@kernel
def plan_at_cursor(batch: BatchTable, env: EnvTable, level: int, edit: int) -> int:
    shape, x, y = env.shape_numbers[level], env.cursors[level, 0], env.cursors[level, 1]
    area = env.shapes[shape, WIDTH] * env.shapes[shape, HEIGHT]
    most = edits_left(batch, env, level)
    return complete_edit(batch, level, plan_edit(batch, level, env.edits, edit, x, y, most, area), most)


@kernel
def sweep_on(batch: BatchTable, env: EnvTable, level: int, at_least: int) -> None:
    """Move a narrow cursor on, by `at_least` cells and then past any pinned ones."""
    if env.representation != NARROW and env.representation != NARROW_MULTI:
        return
    width, height, cursor = batch.layout.width, batch.layout.height, env.cursors[level]
    area, stride = height * width, env.sweep_step
    if env.back_and_forth and batch.steps[level] // area % 2:
        stride = area - stride
    for moved in range(area):
        if moved >= at_least and not batch.pinned[level, cursor[1], cursor[0]]:
            return
        cursor[0] += stride
        if cursor[0] >= width:
            cursor[0], cursor[1] = cursor[0] % width, (cursor[1] + cursor[0] // width) % height


@kernel
def _sweep_with_revisits(batch: BatchTable, env: EnvTable, level: int, is_changed: bool) -> None:
    """Move the cursor to the next cell that is due in this sweep. An edit makes the cells beside it due again.

    So one sweep can dig or fill a whole corridor, whichever way it winds. It ends, since it changes a cell only once.
    """
    width, height, visits, cursor = batch.layout.width, batch.layout.height, env.visits[level], env.cursors[level]
    x, y = cursor[0], cursor[1]
    visits[y, x] = CHANGED if is_changed else PASSED
    for right, down in TURTLE_STEPS:
        if is_changed and 0 <= x + right < width and 0 <= y + down < height and visits[y + down, x + right] == PASSED:
            visits[y + down, x + right] = DUE
            if right + down < 0:
                cursor[0], cursor[1] = x + right, y + down
    for _ in range(width * height):
        if visits[cursor[1], cursor[0]] == DUE:
            return
        sweep_on(batch, env, level, 1)
        if cursor[0] == x and cursor[1] == y:
            break
    clear(visits)
    sweep_on(batch, env, level, 1)


@kernel
def _plan_choices(batch: BatchTable, env: EnvTable, level: int, choices: np.ndarray) -> int:
    """A tile for each cell of the map, or 0 to keep and 1 + a tile for each cell of the block around the cursor."""
    width, height, most, planned = batch.layout.width, batch.layout.height, edits_left(batch, env, level), 0
    across, left, top, first_tile = BLOCK_SIDE, env.cursors[level, 0] - 1, env.cursors[level, 1] - 1, 1
    if env.representation == CELLULAR:
        across, left, top, first_tile = width, 0, 0, 0
    room = most
    for index in range(len(choices)):
        x, y, tile = left + index % across, top + index // across, choices[index] - first_tile
        can_change = 0 <= x < width and 0 <= y < height and not batch.pinned[level, y, x]
        if can_change and tile >= 0 and tile != batch.grids[level, y, x] and not is_banned(batch, tile):
            # A choice that is not allowed is left out, so that it does not spoil the others.
            cells = cells_touched(batch, level, x, y, tile)
            if 0 < cells <= room:
                plan_write(batch, planned, x, y, tile)
                planned, room = planned + 1, room - cells
    return complete_edit(batch, level, planned, most)


@kernel
def _plan_action(batch: BatchTable, env: EnvTable, level: int, action: np.ndarray) -> int:
    """It also moves a turtle's cursor, and wide's."""
    cursor, shape, tiles = env.cursors[level], env.shapes[env.shape_numbers[level]], len(batch.tile_layers)
    if env.representation == NARROW:
        edit = action[0] - 1
    elif env.representation == PROPOSALS:
        edit = action[0]
    elif env.representation == TURTLE:
        edit = action[0] - len(TURTLE_STEPS)
        if edit < 0:
            cursor[0] = min(max(cursor[0] + TURTLE_STEPS[action[0]][0], 0), shape[WIDTH] - 1)
            cursor[1] = min(max(cursor[1] + TURTLE_STEPS[action[0]][1], 0), shape[HEIGHT] - 1)
    elif env.representation == WIDE:
        edit = action[0] % tiles
        cursor[1], cursor[0] = divmod(action[0] // tiles, batch.layout.width)
    else:
        return _plan_choices(batch, env, level, action)
    if edit < 0:
        return 0
    if env.plan_in_style:
        planned = call_for_int(env.plan_in_style, (level, edit, cursor[0], cursor[1], edits_left(batch, env, level)))
        return planned if planned <= edits_left(batch, env, level) else WASTED_TRY
    return plan_at_cursor(batch, env, level, edit)


@kernel
def _make_edit(batch: BatchTable, env: EnvTable, level: int, planned: int, rewards: np.ndarray) -> None:
    slack = 0.0 if env.guard else math.inf
    # Stored runs resume by these draws, which a style makes whatever the temperature.
    if planned > 0 and (env.guard_temperature or env.plan_in_style):
        slack += draw_slack(batch, level, env.guard_temperature)
    for metric in range(len(rewards)):
        rewards[metric] = abs(batch.gaps[level, metric])
    if try_edit(batch, level, planned, env.costs, slack):
        env.stale_layers[level] |= batch.changed[0]
    for metric in range(len(rewards)):
        rewards[metric] = env.weights[metric] * (rewards[metric] - abs(batch.gaps[level, metric]))


@entry_point
def step_episodes(
    batch: BatchTable,
    env: EnvTable,
    which: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    succeeded: np.ndarray,
    timed_out: np.ndarray,
) -> None:
    """actions: (levels, parts). `rewards` gets each metric's fall in weighted distance."""
    clear(rewards)
    for row in range(len(which)):
        level = non_negative(which[row])
        planned, edits = _plan_action(batch, env, level, actions[row]), batch.edits[level]
        if planned:
            _make_edit(batch, env, level, planned, rewards[row])
        if env.revisits:
            _sweep_with_revisits(batch, env, level, batch.edits[level] != edits)
        else:
            sweep_on(batch, env, level, 1)
        batch.steps[level] += 1
        is_out_of_steps = batch.steps[level] >= env.shapes[env.shape_numbers[level], MAX_STEPS]
        succeeded[row] = is_on_target(level, batch, env.weights)
        timed_out[row] = (is_out_of_steps or edits_left(batch, env, level) <= 0) and not succeeded[row]
