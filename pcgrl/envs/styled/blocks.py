"""Edits of terrain: a block is drawn again to fit its surroundings. Blocks are in the places of `synthesis`."""

import math

import numpy as np

from pcgrl.envs.kernels.tables import Meter, Scratch, Setup, State
from pcgrl.envs.styled.style_cost import spare_islands, try_writes
from pcgrl.envs.styled.tables import (
    BARRED,
    FIRST_SHAPE,
    FOREIGN,
    FOREIGN_AT_EDGE,
    FOREIGN_AT_PIN,
    ISLANDS,
    Prices,
    StyleState,
)
from pcgrl.grid.bitboard import lowest_bit
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.styles.islands import MAINLAND, find_islands, label_islands
from pcgrl.styles.synthesis import Block, synthesise, windows_over

SMALLEST_BLOCK, LARGEST_BLOCK = 3, 12
ANY_KIND = -1
# While a level has foreign windows or islands: the share of blocks that go to them, and the looks taken for one.
MENDING_SHARE, LOOKS = 0.7, 40


@kernel
def block_around(grid: np.ndarray, x: int, y: int, width: int, height: int) -> Block:
    """Centred on a cell of the map, and cut to the map."""
    left, top = x + 1 - width // 2, y + 1 - height // 2
    return Block(max(1, left), max(1, top), min(grid.shape[1], left + width - 1), min(len(grid), top + height - 1))


@kernel
def _count_foreign(style_state: StyleState, level: int, block: Block) -> int:
    classes, count = style_state.classes[level], 0
    over = windows_over(block, style_state.styling.windows.side, classes.shape[0], classes.shape[1])
    for y in range(over.top, over.bottom + 1):
        for x in range(over.left, over.right + 1):
            count += classes[y, x] < FIRST_SHAPE
    return count


@kernel
def _barred_terrain(state: State, style_state: StyleState, level: int) -> tuple[int, int]:
    """A random one of the cells whose terrain is barred, or -1, -1."""
    grid, found_x, found_y, count = state.grids[level], -1, -1, 0
    for y in range(len(grid)):
        for x in range(grid.shape[1]):
            if (style_state.barred[y, x] & ~style_state.styling.things) >> grid[y, x] & 1:
                count += 1
                if uniform(state.streams, level) * count < 1:
                    found_x, found_y = x, y
    return found_x, found_y


@kernel
def _has_foreign(style_state: StyleState, level: int) -> bool:
    tallies = style_state.tallies[level]
    return tallies[FOREIGN] + tallies[FOREIGN_AT_EDGE] + tallies[FOREIGN_AT_PIN] > 0


@kernel
def plan_redraw(
    state: State,
    style_state: StyleState,
    level: int,
    block: Block,
    x: int,
    y: int,
    kind: int,
    slack: int,
    writes: np.ndarray,
) -> int:
    """Fill `writes` with a new drawing of the block, and return how many cells that changes.

    The map's cell x, y takes `kind`, unless that is ANY_KIND. Pins stay, and so do things and the ground under them.
    The drawing may have as many foreign windows as the block has now, and `slack` more.
    """
    styling, grid, pinned, choices = (
        style_state.styling,
        state.grids[level],
        state.pinned[level],
        style_state.choices[level],
    )
    for row in range(block.top, block.bottom + 1):
        for column in range(block.left, block.right + 1):
            if not (pinned[row - 1, column - 1] or styling.things >> grid[row - 1, column - 1] & 1):
                is_given = kind != ANY_KIND and column == x + 1 and row == y + 1
                choices[row, column] = 1 << kind if is_given else styling.drawable_kinds
    slack += _count_foreign(style_state, level, block) if _has_foreign(style_state, level) else 0
    fits = synthesise(
        styling.windows, style_state.canvas, choices, block, style_state.leanings, slack, state.streams, level
    )
    planned = 0
    for row in range(block.top, block.bottom + 1):
        for column in range(block.left, block.right + 1):
            if styling.things >> grid[row - 1, column - 1] & 1:
                continue
            drawn, choices[row, column] = choices[row, column], styling.kind_bits[grid[row - 1, column - 1]]
            if fits and drawn != choices[row, column]:
                writes[planned, 0], writes[planned, 1] = column - 1, row - 1
                writes[planned, 2] = styling.kind_tiles[lowest_bit(np.uint64(drawn))]
                planned += 1
    return planned


@kernel
def _island_need(labels: np.ndarray, block: Block) -> float:
    """1 where two islands might be joined, less where one might be cut back, and else 0."""
    seen = 0
    for y in range(block.top - 1, block.bottom + 2):
        for x in range(block.left - 1, block.right + 2):
            if labels[y, x] and seen and labels[y, x] != seen:
                return 1.0
            seen = max(seen, labels[y, x])
    return 0.15 if seen > MAINLAND else 0.0


@kernel
def relabel(state: State, style_state: StyleState, level: int) -> None:
    """After a change of terrain, for `plan_some_redraw`."""
    if spare_islands(state, style_state, level, style_state.flaws[level, ISLANDS]):
        found = find_islands(style_state.choices[level], style_state.styling.open_kinds, style_state.runs)
        label_islands(found, style_state.runs, style_state.labels)


@kernel
def plan_some_redraw(
    state: State, style_state: StyleState, level: int, prices: Prices, largest: int, writes: np.ndarray
) -> int:
    """Of a random block, with sides up to `largest`. It is more often one that has a flaw."""
    grid, streams, has_foreign = state.grids[level], state.streams, _has_foreign(style_state, level)
    has_islands = _has_islands(state, style_state, level, prices)
    width, height = between(streams, level, SMALLEST_BLOCK, largest), between(streams, level, SMALLEST_BLOCK, largest)
    if style_state.flaws[level, BARRED] and uniform(streams, level) < MENDING_SHARE:
        x, y = _barred_terrain(state, style_state, level)
        if x >= 0:
            return plan_redraw(
                state, style_state, level, block_around(grid, x, y, width, height), x, y, ANY_KIND, 0, writes
            )
    x, y, block = 0, 0, Block(1, 1, 1, 1)
    for _ in range(LOOKS if (has_foreign or has_islands) and uniform(streams, level) < MENDING_SHARE else 1):
        x, y = between(streams, level, 0, grid.shape[1] - 1), between(streams, level, 0, len(grid) - 1)
        block = block_around(grid, x, y, width, height)
        if has_foreign and _count_foreign(style_state, level, block_around(grid, x, y, width // 2, height // 2)):
            break
        if has_islands and uniform(streams, level) < _island_need(style_state.labels, block):
            break
    # Left to the odds, a block would seldom come back with a rare shape, or with anything in a blank area.
    kind = between(streams, level, 0, len(style_state.styling.kind_tiles) - 1)
    is_other = style_state.styling.drawable_kinds & ~style_state.choices[level, y + 1, x + 1] & 1 << kind
    return plan_redraw(state, style_state, level, block, x, y, kind if is_other else ANY_KIND, 0, writes)


@kernel
def _has_islands(state: State, style_state: StyleState, level: int, prices: Prices) -> bool:
    return prices.island > 0 and spare_islands(state, style_state, level, style_state.flaws[level, ISLANDS]) > 0


@entry_point
def settle_terrain(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    style_state: StyleState,
    prices: Prices,
    temperature: float,
    draws: int,
    until_whole: bool,
) -> bool:
    """Redraw blocks by the annealing rule, and say whether the terrain is whole: with no foreign window or island."""
    relabel(state, style_state, level)
    for _ in range(draws):
        if until_whole and not (_has_foreign(style_state, level) or _has_islands(state, style_state, level, prices)):
            break
        writes = scratch.writes[: plan_some_redraw(state, style_state, level, prices, LARGEST_BLOCK, scratch.writes)]
        allowed = -temperature * math.log(1 - uniform(state.streams, level))
        if len(writes) and try_writes(meter, setup, state, scratch, style_state, level, writes, prices, allowed):
            relabel(state, style_state, level)
    return not (_has_foreign(style_state, level) or _has_islands(state, style_state, level, prices))
