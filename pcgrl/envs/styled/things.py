"""Edits of things: placing, moving and removing them, on the sites where the examples have theirs.

Each edit is of a whole formation, such as a row of coins.
"""

import numpy as np

from pcgrl.envs.kernels.edits import exchange
from pcgrl.envs.kernels.tables import Meter, Scratch, State
from pcgrl.envs.styled.style_cost import ground_at, measure_style, site_odds
from pcgrl.envs.styled.tables import NO_METRIC, UNSEEN, StyleState
from pcgrl.grid.bitboard import first_cell, next_cell, place_of
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import int64, kernel

NOWHERE, UNFIT = -1, -1.0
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
def _odds_of_site(
    state: State, style_state: StyleState, level: int, formation: int, x: int, y: int, own_x: int, own_y: int
) -> float:
    """With the formation's top left at x, y. It is UNFIT without free ground of the right kind for each thing."""
    styling, grid, formations = style_state.styling, state.grids[level], style_state.styling.formations
    size, total, least = formations.sizes[formation], 0.0, 1.0
    for index in range(size):
        column, row = x + formations.cells[formation, index, 0], y + formations.cells[formation, index, 1]
        tile = formations.cells[formation, index, 2]
        if column >= grid.shape[1] or row >= len(grid) or styling.things >> grid[row, column] & 1:
            return UNFIT
        if state.pinned[level, row, column] or style_state.barred[row, column] >> tile & 1:
            return UNFIT
        if not styling.grounds[tile] & style_state.choices[level, row + 1, column + 1]:
            return UNFIT
        # Two formations that touched would be another.
        if formations.tiles >> tile & 1 and _is_crowded(grid, formations.tiles, column, row, NOWHERE, NOWHERE):
            return UNFIT
        odds = site_odds(style_state, level, column, row, tile)
        if odds and _is_crowded(grid, styling.things, column, row, own_x, own_y):
            odds *= styling.sites.crowding
        total, least = total + odds, min(least, odds)
    return total / size if least else 0.0


@kernel
def _find_site(
    state: State, style_state: StyleState, level: int, formation: int, x: int, y: int, reach: int
) -> tuple[int, int]:
    """Near x, y, drawn by the sites' odds. Failing that, the best that was seen, or else NOWHERE."""
    grid, streams, found_x, found_y, best = state.grids[level], state.streams, NOWHERE, NOWHERE, UNFIT
    left, right = max(0, x - reach), min(grid.shape[1] - 1, x + reach)
    top, bottom = max(0, y - reach), min(len(grid) - 1, y + reach)
    for _ in range(2 * (right - left + 1) * (bottom - top + 1)):
        column, row = between(streams, level, left, right), between(streams, level, top, bottom)
        odds = _odds_of_site(state, style_state, level, formation, column, row, x, y)
        if odds != UNFIT and uniform(streams, level) < odds:
            return column, row
        if odds > best:
            found_x, found_y, best = column, row, odds
    return found_x, found_y


@kernel
def _draw_formation(state: State, level: int, odds: np.ndarray) -> int:
    """NOWHERE if none has any odds."""
    total, chosen = 0.0, NOWHERE
    for index in range(len(odds)):
        if odds[index]:
            total += odds[index]
            if chosen == NOWHERE or uniform(state.streams, level) * total < odds[index]:
                chosen = index
    return chosen


@kernel
def _plan_placing(
    state: State, style_state: StyleState, level: int, tile: int, x: int, y: int, reach: int, writes: np.ndarray
) -> int:
    """Of some formation that has this tile, near x, y."""
    formations = style_state.styling.formations
    formation = _draw_formation(state, level, formations.odds[tile])
    if formation == NOWHERE or formations.sizes[formation] > len(writes):
        return 0
    left, top = _find_site(state, style_state, level, formation, x, y, reach)
    if left == NOWHERE:
        return 0
    for index in range(formations.sizes[formation]):
        cell = formations.cells[formation, index]
        writes[index, 0], writes[index, 1], writes[index, 2] = left + cell[0], top + cell[1], cell[2]
    return formations.sizes[formation]


@kernel
def _plan_removing(state: State, style_state: StyleState, level: int, x: int, y: int, writes: np.ndarray) -> int:
    """Of the thing at x, y, with the rest of its formation. Nothing, if any of that is pinned."""
    grid, formed = state.grids[level], style_state.styling.formations.tiles
    writes[0, 0], writes[0, 1], done, found = x, y, 0, 1
    while done < found:
        x, y = writes[done, 0], writes[done, 1]
        if state.pinned[level, y, x]:
            return 0
        writes[done, 2] = ground_at(style_state, level, x, y)
        done += 1
        if not formed >> grid[y, x] & 1:
            break
        for row in range(max(0, y - 1), min(len(grid), y + 2)):
            for column in range(max(0, x - 1), min(grid.shape[1], x + 2)):
                if formed >> grid[row, column] & 1 and not _is_written(writes[:found], column, row):
                    writes[found, 0], writes[found, 1] = column, row
                    found += 1
    return found


@kernel
def _is_written(writes: np.ndarray, x: int, y: int) -> bool:
    for index in range(len(writes)):  # noqa: SIM110
        if writes[index, 0] == x and writes[index, 1] == y:
            return True
    return False


@kernel
def _count_of(state: State, level: int, tiles: int, tile_count: int) -> int:
    count = 0
    for tile in range(tile_count):
        count += state.counts[level, tile] * (tiles >> tile & 1)
    return count


@kernel
def _plan_adding(state: State, style_state: StyleState, level: int, tiles: int, writes: np.ndarray) -> int:
    odds, total, chosen = style_state.styling.thing_odds, 0.0, 0
    for tile in range(len(odds)):
        if tiles >> tile & 1 and odds[tile]:
            total += odds[tile]
            chosen = tile if uniform(state.streams, level) * total < odds[tile] else chosen
    if total == 0:
        return 0
    return _plan_placing(state, style_state, level, chosen, NOWHERE, NOWHERE, state.grids[level].size, writes)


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
def plan_some_move(meter: Meter, state: State, style_state: StyleState, level: int, writes: np.ndarray) -> int:
    """Of a random thing. Adding and removing are rare, unless their count is off target."""
    streams, grid, groups = state.streams, state.grids[level], style_state.styling.groups
    group = groups[between(streams, level, 0, len(groups) - 1)]
    count, draw, by = _count_of(state, level, group.tiles, len(meter.tile_layers)), uniform(streams, level), 0
    if draw < 2 * ADDING_SHARE:
        by = 1 if draw < ADDING_SHARE else -1
    elif group.metric != NO_METRIC and draw < 0.6:
        value, target = state.readings[level, group.metric, 0], state.targets[level, group.metric]
        by = 1 if value < target[0] else -1 if value > target[1] else 0
    if by > 0:
        return _plan_adding(state, style_state, level, group.tiles, writes)
    x, y = _place_of_one(meter, state, level, group.tiles, between(streams, level, 0, count - 1))
    removed = _plan_removing(state, style_state, level, x, y, writes) if count else 0
    if by < 0 or removed == 0:
        return removed
    reach = NUDGE if uniform(streams, level) < NUDGE_SHARE else grid.size
    placed = _plan_placing(state, style_state, level, int64(grid[y, x]), x, y, reach, writes[removed:])
    return removed + placed if placed else 0


@kernel
def furnish(
    meter: Meter, state: State, scratch: Scratch, style_state: StyleState, level: int, targets: np.ndarray
) -> None:
    """Add as many of each thing as the examples would, within (metrics, 2) `targets`. It measures nothing.

    A group of which the level has enough already is left as it is.
    """
    streams, groups, writes = state.streams, style_state.styling.groups, scratch.writes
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
        wanted = count if count >= max(1, low) else min(high, max(low, wanted, group.is_piece))
        for _ in range(wanted - count):
            if _count_of(state, level, group.tiles, len(meter.tile_layers)) < wanted:
                planned = _plan_adding(state, style_state, level, group.tiles, writes)
                exchange(meter, writes[:planned], state.grids[level], state.boards[level], state.counts[level])
    measure_style(meter, state, style_state, level)
