"""Edits of things: placing, moving and removing them, on the sites where the examples have theirs."""

import numpy as np

from pcgrl.envs.kernels.edits import exchange
from pcgrl.envs.kernels.tables import Meter, Scratch, State
from pcgrl.envs.styled.appraisal import appraise, site_odds
from pcgrl.envs.styled.tables import NO_METRIC, UNSEEN, Easel
from pcgrl.grid.bitboard import first_cell, next_cell, place_of
from pcgrl.grid.jit import int64, kernel
from pcgrl.grid.rng import between, uniform

NOWHERE = -1
# A nudge moves a thing up to this far, which changes a distance by little.
NUDGE, NUDGE_SHARE, ADDING_SHARE = 3, 0.4, 0.04
# A map gets this many times the examples' number of a thing, at least and at most.
FEWEST, MOST = 0.7, 1.3
# Where the examples have none, the number is drawn from this many at the low end of its target.
UNSEEN_SPREAD = 3


@kernel
def _is_crowded(grid: np.ndarray, things: int, x: int, y: int, own_x: int, own_y: int) -> bool:
    """Whether a thing stands beside x, y, other than the one that is moving."""
    for row in range(max(0, y - 1), min(len(grid), y + 2)):
        for column in range(max(0, x - 1), min(grid.shape[1], x + 2)):
            if things >> grid[row, column] & 1 and (column != own_x or row != own_y):
                return True
    return False


@kernel
def _find_site(state: State, easel: Easel, level: int, tile: int, x: int, y: int, reach: int) -> tuple[int, int]:
    """Free floor near x, y, drawn by the sites' odds. Failing that, any that was seen, or else NOWHERE."""
    grid, streams, found_x, found_y, best = state.grids[level], state.streams, NOWHERE, NOWHERE, -1.0
    left, right = max(0, x - reach), min(grid.shape[1] - 1, x + reach)
    top, bottom = max(0, y - reach), min(len(grid) - 1, y + reach)
    for _ in range(2 * (right - left + 1) * (bottom - top + 1)):
        column, row = between(streams, level, left, right), between(streams, level, top, bottom)
        if grid[row, column] == easel.styling.floor and not state.pinned[level, row, column]:
            odds = site_odds(easel, level, column, row, tile)
            if odds and _is_crowded(grid, easel.styling.things, column, row, x, y):
                odds *= easel.styling.sites.crowding
            if uniform(streams, level) < odds:
                return column, row
            if odds > best:
                found_x, found_y, best = column, row, odds
    return found_x, found_y


@kernel
def _count_of(state: State, level: int, tiles: int, tile_count: int) -> int:
    count = 0
    for tile in range(tile_count):
        count += state.counts[level, tile] * (tiles >> tile & 1)
    return count


@kernel
def _plan_adding(state: State, easel: Easel, level: int, tiles: int, writes: np.ndarray) -> int:
    odds, total, chosen = easel.styling.thing_odds, 0.0, 0
    for tile in range(len(odds)):
        if tiles >> tile & 1 and odds[tile]:
            total += odds[tile]
            chosen = tile if uniform(state.streams, level) * total < odds[tile] else chosen
    x, y = _find_site(state, easel, level, chosen, NOWHERE, NOWHERE, state.grids[level].size)
    writes[0, 0], writes[0, 1], writes[0, 2] = x, y, chosen
    return 0 if x == NOWHERE or total == 0 else 1


@kernel
def _place_of_one(meter: Meter, state: State, level: int, tiles: int, number: int) -> tuple[int, int]:
    for tile in range(len(meter.tile_layers)):
        count = state.counts[level, tile] * (tiles >> tile & 1)
        if number < count:
            cell = first_cell(state.boards[level, tile])
            for _ in range(number):
                cell = next_cell(state.boards[level, tile], cell)
            return place_of(meter.layout, cell)
        number -= count
    return NOWHERE, NOWHERE


@kernel
def plan_some_move(meter: Meter, state: State, easel: Easel, level: int, writes: np.ndarray) -> int:
    """Of a random thing. Adding and removing are rare, unless their count is off target."""
    streams, grid, groups = state.streams, state.grids[level], easel.styling.groups
    group = groups[between(streams, level, 0, len(groups) - 1)]
    count, draw, by = _count_of(state, level, group.tiles, len(meter.tile_layers)), uniform(streams, level), 0
    if draw < 2 * ADDING_SHARE:
        by = 1 if draw < ADDING_SHARE else -1
    elif group.metric != NO_METRIC and draw < 0.6:
        value, target = state.readings[level, group.metric, 0], state.targets[level, group.metric]
        by = 1 if value < target[0] else -1 if value > target[1] else 0
    if by > 0:
        return _plan_adding(state, easel, level, group.tiles, writes)
    x, y = _place_of_one(meter, state, level, group.tiles, between(streams, level, 0, count - 1))
    if count == 0 or state.pinned[level, y, x]:
        return 0
    writes[0, 0], writes[0, 1], writes[0, 2] = x, y, easel.styling.floor
    if by < 0:
        return 1
    reach = NUDGE if uniform(streams, level) < NUDGE_SHARE else grid.size
    writes[1, 0], writes[1, 1] = _find_site(state, easel, level, int64(grid[y, x]), x, y, reach)
    writes[1, 2] = grid[y, x]
    return 0 if writes[1, 0] == NOWHERE else 2


@kernel
def furnish(meter: Meter, state: State, scratch: Scratch, easel: Easel, level: int, targets: np.ndarray) -> None:
    """Add as many of each thing as the examples would, within (metrics, 2) `targets`. It measures nothing.

    A group of which the level has enough already is left as it is.
    """
    streams, groups, writes = state.streams, easel.styling.groups, scratch.writes[:1]
    # One draw for all, so that things which go in pairs come out equal.
    plenty, rounding = FEWEST + (MOST - FEWEST) * uniform(streams, level), uniform(streams, level)
    for index in range(len(groups)):
        group, low, high = groups[index], 0, state.grids[level].size
        if group.metric != NO_METRIC:
            low, high = targets[group.metric, 0], targets[group.metric, 1]
        wanted = int(group.usual * plenty + rounding)
        if group.usual == UNSEEN:
            wanted = low + int(rounding * (min(high - low, UNSEEN_SPREAD) + 1))
        count = _count_of(state, level, group.tiles, len(meter.tile_layers))
        for _ in range(0 if count >= max(1, low) else min(high, max(low, wanted, group.is_piece)) - count):
            if _plan_adding(state, easel, level, group.tiles, writes):
                exchange(meter, writes, state.grids[level], state.boards[level], state.counts[level])
    appraise(meter, state, easel, level)
