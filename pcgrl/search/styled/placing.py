"""Placing a style's entities, on the sites where the examples have theirs."""

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.edits import apply_edit, nth_cell, plan_write
from pcgrl.search.styled.formations import NO_EXAMPLE, EntityTable
from pcgrl.search.styled.state import is_entity, site_odds
from pcgrl.search.styled.tables import NO_METRIC, StyleTable
from pcgrl.search.tables import TILE, BatchTable, X, Y

NOWHERE, UNFIT = -1, -1.0
# A map gets this many times the examples' number of an entity, at least and at most.
FEWEST, MOST = 0.7, 1.3
# Where the examples have none, the number is drawn from this many at the low end of its target.
SPREAD_WITHOUT_EXAMPLES = 3


@kernel
def _is_crowded(batch: BatchTable, level: int, tiles: int, x: int, y: int, own_x: int, own_y: int) -> bool:
    """Whether one of these tiles stands beside x, y, other than the one that is moving."""
    for row in range(max(0, y - 1), min(batch.layout.height, y + 2)):
        for column in range(max(0, x - 1), min(batch.layout.width, x + 2)):
            if tiles >> batch.grids[level, row, column] & 1 and (column != own_x or row != own_y):
                return True
    return False


@kernel
def _odds_of_site(
    batch: BatchTable,
    style: StyleTable,
    entities: EntityTable,
    level: int,
    formation: int,
    x: int,
    y: int,
    own_x: int,
    own_y: int,
) -> float:
    """With the formation's top left at x, y. It is UNFIT without free ground of the right kind for each entity."""
    size, total, least, formed = entities.sizes[formation], 0.0, 1.0, entities.formed_tiles
    for index in range(size):
        column, row = x + entities.cells[formation, index, X], y + entities.cells[formation, index, Y]
        tile = entities.cells[formation, index, TILE]
        if column >= batch.layout.width or row >= batch.layout.height:
            return UNFIT
        is_taken = is_entity(style, int64(batch.grids[level, row, column])) or batch.pinned[level, row, column]
        has_ground = style.grounds[tile] & style.choices[level, row + 1, column + 1]
        if is_taken or not has_ground or style.barred[row, column] >> tile & 1:
            return UNFIT
        # Two formations that touched would be another.
        if formed >> tile & 1 and _is_crowded(batch, level, formed, column, row, NOWHERE, NOWHERE):
            return UNFIT
        odds = site_odds(style, level, column, row, tile)
        if odds and _is_crowded(batch, level, style.entities, column, row, own_x, own_y):
            odds *= style.sites.crowding
        total, least = total + odds, min(least, odds)
    return total / size if least else 0.0


@kernel
def _draw_formation(batch: BatchTable, level: int, odds: np.ndarray) -> int:
    """NOWHERE if none has any odds."""
    total, chosen = 0.0, NOWHERE
    for index in range(len(odds)):
        if odds[index]:
            total += odds[index]
            if chosen == NOWHERE or uniform(batch.streams, level) * total < odds[index]:
                chosen = index
    return chosen


@kernel
def plan_placing(
    batch: BatchTable,
    style: StyleTable,
    entities: EntityTable,
    level: int,
    tile: int,
    x: int,
    y: int,
    reach: int,
    first_write: int,
) -> int:
    """Plan some formation that has this tile, within `reach` of x, y. Returns how many writes that adds.

    Its site is drawn by the sites' odds. Failing that, it is the best that was seen.
    """
    formation = _draw_formation(batch, level, entities.formation_odds[tile])
    if formation == NOWHERE:
        return 0
    left, right = max(0, x - reach), min(batch.layout.width - 1, x + reach)
    top, bottom = max(0, y - reach), min(batch.layout.height - 1, y + reach)
    site_x, site_y, best = NOWHERE, NOWHERE, UNFIT
    for _ in range(2 * (right - left + 1) * (bottom - top + 1)):
        column, row = between(batch.streams, level, left, right), between(batch.streams, level, top, bottom)
        odds = _odds_of_site(batch, style, entities, level, formation, column, row, x, y)
        is_drawn = odds != UNFIT and uniform(batch.streams, level) < odds
        if is_drawn or odds > best:
            site_x, site_y, best = column, row, odds
        if is_drawn:
            break
    if site_x == NOWHERE:
        return 0
    for index in range(entities.sizes[formation]):
        cell = entities.cells[formation, index]
        plan_write(batch, first_write + index, site_x + cell[X], site_y + cell[Y], cell[TILE])
    return entities.sizes[formation]


@kernel
def plan_adding(batch: BatchTable, style: StyleTable, entities: EntityTable, level: int, tiles: int) -> int:
    """Plan one more of the tiles in this bit mask, anywhere."""
    total, chosen = 0.0, 0
    for tile in range(len(entities.tile_odds)):
        if tiles >> tile & 1 and entities.tile_odds[tile]:
            total += entities.tile_odds[tile]
            if uniform(batch.streams, level) * total < entities.tile_odds[tile]:
                chosen = tile
    if total == 0:
        return 0
    return plan_placing(batch, style, entities, level, chosen, NOWHERE, NOWHERE, batch.drawing.size, 0)


@kernel
def count_tiles(batch: BatchTable, level: int, tiles: int) -> int:
    """How many cells hold one of the tiles in this bit mask."""
    count = 0
    for tile in range(len(batch.tile_layers)):
        count += batch.counts[level, tile] * (tiles >> tile & 1)
    return count


@kernel
def nth_entity(batch: BatchTable, level: int, tiles: int, number: int) -> int:
    """The cell of one of the tiles in a bit mask, of which the level has more than `number`."""
    tile = 0
    while not tiles >> tile & 1 or number >= batch.counts[level, tile]:
        number -= batch.counts[level, tile] * (tiles >> tile & 1)
        tile += 1
    return nth_cell(batch.boards[level, tile], number)


@entry_point
def place_entities(level: int, batch: BatchTable, style: StyleTable, entities: EntityTable) -> None:
    """Add as many of each entity as the examples would, within the level's targets. It measures nothing.

    A group of which the level has enough already is left as it is.
    """
    # One draw for all, so that entities which go in pairs come out equal.
    plenty = FEWEST + (MOST - FEWEST) * uniform(batch.streams, level)
    rounding = uniform(batch.streams, level)
    for index in range(len(entities.groups)):
        group, low, high = entities.groups[index], 0, batch.drawing.size
        if group.metric != NO_METRIC:
            low, high = batch.targets[level, group.metric, 0], batch.targets[level, group.metric, 1]
        wanted = int(group.usual * plenty + rounding)
        if group.usual == NO_EXAMPLE:
            wanted = low + int(rounding * (min(high - low, SPREAD_WITHOUT_EXAMPLES) + 1))
        count = count_tiles(batch, level, group.tiles)
        wanted = count if count >= max(1, low) else min(high, max(max(low, wanted), group.is_piece))
        for _ in range(wanted - count):
            if count_tiles(batch, level, group.tiles) < wanted:
                apply_edit(batch, level, plan_adding(batch, style, entities, level, group.tiles))
