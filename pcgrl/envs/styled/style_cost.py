"""What a level's flaws of style are, and trying an edit against them and against its targets."""

import numpy as np

from pcgrl.envs.kernels.edits import copy_readings, edited_cell, exchange, remeasure
from pcgrl.envs.kernels.loss import log_gaps
from pcgrl.envs.kernels.tables import Meter, Scratch, Setup, State
from pcgrl.envs.styled.tables import (
    BARRED,
    CHANGES,
    FIRST_SHAPE,
    FOREIGN,
    FOREIGN_AT_EDGE,
    FOREIGN_AT_PIN,
    ISLANDS,
    MISPLACED,
    NO_METRIC,
    STRAY_CELLS,
    Prices,
    StyleState,
)
from pcgrl.grid.bitboard import clear, first_cell, has, lowest_bit, next_cell, place_of
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.styles.islands import find_islands
from pcgrl.styles.style import SITE_SIDE
from pcgrl.styles.synthesis import Block, windows_over
from pcgrl.styles.windows import MISSING, key_at, look_up

# Where a map's size leaves no way round a foreign window, it is least seen at the edge.
EDGE_SHARE = 0.25
# A thing that no example has would rather stand in the open than in a doorway.
CRAMPED_ODDS = 0.15
# Having too little of a kind counts for at least this much of having none.
LEAST_LACK = 0.25
# No level is finished while it has a tile where that is barred.
BARRED_PRICE = 1.0


@kernel
def site_odds(style_state: StyleState, level: int, x: int, y: int, tile: int) -> float:
    """From 0, where the examples have no such thing, to 1 where they have it most."""
    sites, key = style_state.styling.sites, key_at(style_state.choices[level], x, y, SITE_SIDE)
    if not sites.placed >> tile & 1:
        return 1.0 if int64(key) == sites.roomy_key else CRAMPED_ODDS
    site = look_up(sites.by_key, key)
    return 0.0 if site == MISSING else sites.odds[site, tile]


@kernel
def ground_at(style_state: StyleState, level: int, x: int, y: int) -> int:
    """The tile of a cell's terrain, which is what is left when a thing leaves it."""
    return style_state.styling.kind_tiles[lowest_bit(np.uint64(style_state.choices[level, y + 1, x + 1]))]


@kernel
def is_misplaced(state: State, style_state: StyleState, level: int, x: int, y: int) -> bool:
    """A thing stands rightly wherever its designer put it."""
    tile = int64(state.grids[level, y, x])
    return (
        not state.pinned[level, y, x]
        and style_state.drawing[y, x] != tile
        and site_odds(style_state, level, x, y, tile) == 0
    )


@kernel
def _count_misplaced(meter: Meter, state: State, style_state: StyleState, level: int) -> int:
    misplaced = 0
    for tile in range(len(meter.tile_layers)):
        if style_state.styling.sites.placed >> tile & 1:
            board, cell = state.boards[level, tile], -1
            for number in range(state.counts[level, tile]):
                cell = next_cell(board, cell) if number else first_cell(board)
                x, y = place_of(meter.layout, cell)
                misplaced += is_misplaced(state, style_state, level, x, y)
    return misplaced


@kernel
def _class_at(style_state: StyleState, choices: np.ndarray, pinned: np.ndarray, x: int, y: int) -> int:
    side, (height, width) = style_state.styling.windows.side, pinned.shape
    windows = style_state.styling.windows
    number = look_up(windows.by_key, key_at(choices, x, y, side))
    if number != MISSING and has(windows.allowed[style_state.canvas.zones[y, x]], number):
        return FIRST_SHAPE + windows.shapes[number]
    for row in range(max(0, y - 1), min(height, y - 1 + side)):
        for column in range(max(0, x - 1), min(width, x - 1 + side)):
            if pinned[row, column]:
                return FOREIGN_AT_PIN
    return FOREIGN_AT_EDGE if min(x, y) == 0 or x + side > width + 1 or y + side > height + 1 else FOREIGN


@kernel
def _reclassify(state: State, style_state: StyleState, level: int, cells: Block, prices: Prices) -> float:
    """Bring the windows over these cells up to date, and return the rise in their price."""
    choices, classes, tallies = style_state.choices[level], style_state.classes[level], style_state.tallies[level]
    expected, pinned = style_state.styling.expected, state.pinned[level]
    over, rise = windows_over(cells, style_state.styling.windows.side, classes.shape[0], classes.shape[1]), 0.0
    for y in range(over.top, over.bottom + 1):
        for x in range(over.left, over.right + 1):
            old, new = int64(classes[y, x]), _class_at(style_state, choices, pinned, x, y)
            if old != new:
                classes[y, x] = new
                for which, by in ((old, -1), (new, 1)):
                    off = tallies[which] - expected[which]
                    tallies[which] += by
                    if which >= FIRST_SHAPE:
                        rise += prices.mismatch * (abs(off + by) - abs(off))
                    else:
                        rise += prices.foreign * by * (EDGE_SHARE if which == FOREIGN_AT_EDGE else 1.0)
    return rise


@kernel
def spare_islands(state: State, style_state: StyleState, level: int, islands: int) -> int:
    """How many of these are too many."""
    metric, allowed = style_state.styling.regions_metric, 1 + style_state.styling.pockets
    if metric != NO_METRIC:
        allowed = max(1, state.targets[level, metric, 0], min(allowed, state.targets[level, metric, 1]))
    return max(0, islands - allowed)


@kernel
def _island_price(
    state: State, style_state: StyleState, level: int, islands: int, stray_cells: int, prices: Prices
) -> float:
    spare = spare_islands(state, style_state, level, islands)
    return prices.island * spare + prices.stray_cell * stray_cells if spare else 0.0


@kernel
def lack_of(style_state: StyleState, level: int) -> float:
    """The sum over the kinds of terrain of how far the level falls short of each, from 0 to 1."""
    lack, least, amounts = 0.0, style_state.styling.least, style_state.amounts[level]
    for kind in range(len(least)):
        if amounts[kind] < least[kind]:
            lack += 1 - (1 - LEAST_LACK) * amounts[kind] / least[kind]
    return lack


@kernel
def _count_terrain(style_state: StyleState, level: int, x: int, y: int, by: int) -> None:
    """Add a cell's kind to the level's amounts, unless the cell is outermost."""
    choices = style_state.choices[level]
    if 0 < x < choices.shape[1] - 3 and 0 < y < len(choices) - 3:
        style_state.amounts[level, lowest_bit(np.uint64(choices[y + 1, x + 1]))] += by


@kernel
def measure_style(meter: Meter, state: State, style_state: StyleState, level: int) -> None:
    """Work out all that follows from a level's tiles and layers, and from the ground under its things."""
    grid, choices, flaws = state.grids[level], style_state.choices[level], style_state.flaws[level]
    (height, width), flaws[CHANGES], flaws[BARRED] = grid.shape, 0, 0
    clear(style_state.amounts[level])
    for y in range(height):
        for x in range(width):
            if not style_state.styling.things >> grid[y, x] & 1:
                choices[y + 1, x + 1] = style_state.styling.kind_bits[grid[y, x]]
            _count_terrain(style_state, level, x, y, 1)
            flaws[BARRED] += style_state.barred[y, x] >> grid[y, x] & 1
            flaws[CHANGES] += 0 <= style_state.drawing[y, x] != grid[y, x]
    clear(style_state.classes[level])
    clear(style_state.tallies[level])
    style_state.tallies[level, 0] = style_state.classes[level].size
    _reclassify(
        state, style_state, level, Block(1, 1, width, height), Prices(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    )
    found = find_islands(choices, style_state.styling.open_kinds, style_state.runs)
    flaws[ISLANDS], flaws[STRAY_CELLS] = found.number, found.stray_cells
    flaws[MISPLACED] = _count_misplaced(meter, state, style_state, level)


@entry_point
def measure_styles(meter: Meter, state: State, style_state: StyleState, which: np.ndarray) -> None:
    for level in which:
        measure_style(meter, state, style_state, level)


@kernel
def _follow_writes(state: State, style_state: StyleState, level: int, writes: np.ndarray) -> Block:
    """After an `exchange`. Returns the cells whose terrain changed, which may be none."""
    grid, choices, flaws = state.grids[level], style_state.choices[level], style_state.flaws[level]
    left, top, right, bottom = 1 << 20, 1 << 20, -1, -1
    for index in range(len(writes)):
        x, y, old = writes[index, 0], writes[index, 1], writes[index, 2]
        flaws[CHANGES] += int64(old == style_state.drawing[y, x]) - int64(grid[y, x] == style_state.drawing[y, x])
        flaws[BARRED] += (style_state.barred[y, x] >> grid[y, x] & 1) - (style_state.barred[y, x] >> old & 1)
        if (
            not style_state.styling.things >> grid[y, x] & 1
            and choices[y + 1, x + 1] != style_state.styling.kind_bits[grid[y, x]]
        ):
            _count_terrain(style_state, level, x, y, -1)
            choices[y + 1, x + 1] = style_state.styling.kind_bits[grid[y, x]]
            _count_terrain(style_state, level, x, y, 1)
            left, top, right, bottom = min(left, x + 1), min(top, y + 1), max(right, x + 1), max(bottom, y + 1)
    return Block(left, top, right, bottom)


@kernel
def try_writes(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    style_state: StyleState,
    level: int,
    writes: np.ndarray,
    prices: Prices,
    allowed: float,
) -> int:
    """Make an edit, and take it back if it costs more than is `allowed`. Returns the layers that stay changed.

    The cheap terms come first, and an edit that the others could not make up for is never measured.
    """
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    flaws, trial, changes = style_state.flaws[level], scratch.trials[0], style_state.flaws[level, CHANGES]
    islands, stray_cells, barred = flaws[ISLANDS], flaws[STRAY_CELLS], flaws[BARRED]
    for_gaps = prices.gaps * log_gaps(meter, setup, readings, state.targets[level]) if prices.gaps else 0.0
    for_islands = _island_price(state, style_state, level, islands, stray_cells, prices)
    lack = lack_of(style_state, level)

    changed = exchange(meter, writes, grid, boards, counts)
    cells = _follow_writes(state, style_state, level, writes)
    rise = _reclassify(state, style_state, level, cells, prices) + prices.change * (flaws[CHANGES] - changes)
    rise += BARRED_PRICE * (flaws[BARRED] - barred) + prices.lack * (lack_of(style_state, level) - lack)
    misplaced = _count_misplaced(meter, state, style_state, level)
    rise += prices.misplaced * (misplaced - flaws[MISPLACED]) - for_gaps - for_islands
    if flaws[CHANGES] > prices.most_changes:
        rise = np.inf
    if rise <= allowed:
        if cells.right >= 0 and style_state.styling.open_kinds:
            found = find_islands(style_state.choices[level], style_state.styling.open_kinds, style_state.runs)
            islands, stray_cells = found.number, found.stray_cells
        rise += _island_price(state, style_state, level, islands, stray_cells, prices)
    if rise <= allowed and prices.gaps:
        copy_readings(readings, trial)
        remeasure(meter, changed, edited_cell(meter, writes), grid, boards, counts, trial, scratch)
        rise += prices.gaps * log_gaps(meter, setup, trial, state.targets[level])
    if rise > allowed:
        exchange(meter, writes, grid, boards, counts)
        _reclassify(state, style_state, level, _follow_writes(state, style_state, level, writes), prices)
        return 0
    if prices.gaps:
        copy_readings(trial, readings)
    flaws[ISLANDS], flaws[STRAY_CELLS], flaws[MISPLACED] = islands, stray_cells, misplaced
    return changed
