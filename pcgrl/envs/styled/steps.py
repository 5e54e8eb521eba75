"""Episodes in a style: their start maps, and their actions."""

import math

import numpy as np

from pcgrl.envs.kernels.edits import edits_left, exchange, plan_edit
from pcgrl.envs.kernels.readings import build_layers
from pcgrl.envs.kernels.step import ROUNDING, end_step
from pcgrl.envs.kernels.tables import Hints, Meter, Scratch, Setup, State
from pcgrl.envs.styled.blocks import ANY_KIND, block_around, plan_redraw
from pcgrl.envs.styled.style_cost import ground_at, measure_style, site_odds, try_writes
from pcgrl.envs.styled.tables import Prices, StyleState
from pcgrl.envs.styled.things import furnish
from pcgrl.grid.bitboard import clear, lowest_bit
from pcgrl.grid.rng import uniform
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.styles.synthesis import Block

# Painting a cell redraws a block of this side around it.
PAINTED_SIDE = 7
IN_VAIN = -1


@entry_point
def take_up_terrain(
    meter: Meter, _setup: Setup, state: State, _scratch: Scratch, level: int, style_state: StyleState
) -> None:
    """After its tiles were replaced. It measures nothing."""
    build_layers(meter, state.grids[level], state.boards[level], state.counts[level])
    measure_style(meter, state, style_state, level)


@entry_point
def draw_terrain(
    meter: Meter, setup: Setup, state: State, scratch: Scratch, level: int, style_state: StyleState
) -> None:
    """Draw every cell that is not pinned, in one pass, which may leave foreign windows and islands."""
    grid, boards, counts = state.grids[level], state.boards[level], state.counts[level]
    for y in range(len(grid)):
        for x in range(grid.shape[1]):
            grid[y, x] = grid[y, x] if state.pinned[level, y, x] else style_state.styling.floor
    take_up_terrain(meter, setup, state, scratch, level, style_state)
    whole = Block(1, 1, grid.shape[1], len(grid))
    planned = plan_redraw(
        state, style_state, level, whole, 0, 0, ANY_KIND, style_state.classes[level].size, scratch.writes
    )
    exchange(meter, scratch.writes[:planned], grid, boards, counts)
    measure_style(meter, state, style_state, level)


@entry_point
def furnish_level(
    meter: Meter, _setup: Setup, state: State, scratch: Scratch, level: int, style_state: StyleState
) -> None:
    furnish(meter, state, scratch, style_state, level, state.targets[level])


@kernel
def _mend_swap(style_state: StyleState, level: int, writes: np.ndarray) -> int:
    """A piece that moves leaves its ground behind. Returns 2, or 0 if the thing it swaps with cannot stand there."""
    styling, x, y, other = style_state.styling, writes[1, 0], writes[1, 1], writes[1, 2]
    if not styling.things >> other & 1:
        writes[1, 2] = ground_at(style_state, level, x, y)
    elif not styling.grounds[other] & style_state.choices[level, y + 1, x + 1]:
        return 0
    return 2


@kernel
def _plan_action(
    meter: Meter,
    setup: Setup,
    state: State,
    style_state: StyleState,
    level: int,
    edit: int,
    sides: np.ndarray,
    writes: np.ndarray,
) -> int:
    """Edits number the tiles, the pieces to swap, and then the `sides` of blocks to redraw.

    Returns how many cells one changes, or IN_VAIN for a redrawing that changes none.
    """
    styling, grid, x, y = style_state.styling, state.grids[level], state.cursors[level, 0], state.cursors[level, 1]
    tiles, here = len(meter.tile_layers), grid[y, x]
    if edit >= tiles + len(setup.swapped_tiles):
        side = sides[edit - tiles - len(setup.swapped_tiles)]
        block = block_around(grid, x, y, side, side)
        return plan_redraw(state, style_state, level, block, x, y, ANY_KIND, 0, writes) or IN_VAIN
    tile = edit if edit < tiles else setup.swapped_tiles[edit - tiles]
    stands_on = styling.grounds[tile] if styling.things >> tile & 1 else styling.kind_bits[tile]
    if stands_on & style_state.choices[level, y + 1, x + 1]:
        planned = (
            plan_edit(meter, setup, state, level, edit, writes) if site_odds(style_state, level, x, y, tile) > 0 else 0
        )
        return _mend_swap(style_state, level, writes) if planned == 2 else planned
    if (styling.things >> tile | styling.things >> here) & 1 or state.pinned[level, y, x]:
        return 0
    block, kind = block_around(grid, x, y, PAINTED_SIDE, PAINTED_SIDE), lowest_bit(np.uint64(styling.kind_bits[tile]))
    return plan_redraw(state, style_state, level, block, x, y, kind, 0, writes) or IN_VAIN


@entry_point
def step_in_style(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    hints: Hints,
    style_state: StyleState,
    prices: Prices,
    sides: np.ndarray,
    which: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    succeeded: np.ndarray,
    timed_out: np.ndarray,
) -> None:
    """As `step_episodes`. The guard also charges for flaws of style, at these prices."""
    clear(rewards)
    for row, level in enumerate(which):
        edit, changed, allowed = actions[row, 0] - 1, 0, ROUNDING if setup.guard else math.inf
        planned = _plan_action(meter, setup, state, style_state, level, edit, sides, scratch.writes) if edit >= 0 else 0
        scratch.measurements[level] += planned != 0
        if 0 < planned <= edits_left(setup, state, level):
            allowed -= setup.guard_temperature * math.log(1 - uniform(state.streams, level))
            changed = try_writes(
                meter, setup, state, scratch, style_state, level, scratch.writes[:planned], prices, allowed
            )
        succeeded[row], timed_out[row] = end_step(meter, setup, state, hints, level, changed, planned, rewards[row])
