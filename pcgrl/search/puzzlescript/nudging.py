"""The smallest edits of a puzzle: swapping an entity with what lies beside it, and removing one."""

import numpy as np

from pcgrl.grid.bitboard import place_of
from pcgrl.grid.rng import between
from pcgrl.runtime.jit import entry_point, int64
from pcgrl.search.edits import apply_edit, plan_write
from pcgrl.search.styled.placing import count_tiles, nth_entity
from pcgrl.search.styled.state import ground_at, is_entity
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BatchTable

NUDGES_PER_ENTITY = 10


@entry_point
def plan_removal(level: int, batch: BatchTable, style: StyleTable, tiles: int, passed: np.ndarray) -> int:
    """Of the next of the tiles in this bit mask. `passed` counts the cells that it has looked at."""
    while passed[0] < batch.drawing.size:
        y, x = divmod(passed[0], batch.layout.width)
        passed[0] += 1
        if tiles >> batch.grids[level, y, x] & 1 and not batch.pinned[level, y, x]:
            plan_write(batch, 0, x, y, ground_at(style, level, x, y))
            return 1
    return 0


@entry_point
def plan_nudge(level: int, batch: BatchTable, style: StyleTable, tiles: int) -> int:
    """Of one of the tiles in this bit mask, with ground or another of them."""
    if count_tiles(batch, level, tiles) == 0:
        return 0
    number = between(batch.streams, level, 0, count_tiles(batch, level, tiles) - 1)
    x, y = place_of(batch.layout, nth_entity(batch, level, tiles, number))
    tile = int64(batch.grids[level, y, x])
    step, is_upright = 2 * between(batch.streams, level, 0, 1) - 1, between(batch.streams, level, 0, 1)
    column, row = x + step * (1 - is_upright), y + step * is_upright
    if not (0 <= column < batch.layout.width and 0 <= row < batch.layout.height):
        return 0
    other = int64(batch.grids[level, row, column])
    is_free = tiles >> other & 1 if is_entity(style, other) else style.grounds[tile] & style.kind_bits[other]
    if other == tile or not is_free or batch.pinned[level, y, x] or batch.pinned[level, row, column]:
        return 0
    plan_write(batch, 0, x, y, other if is_entity(style, other) else ground_at(style, level, x, y))
    plan_write(batch, 1, column, row, tile)
    return 2


@entry_point
def stir(level: int, batch: BatchTable, style: StyleTable, tiles: int) -> None:
    """Nudge these tiles at random, so that a formation is no longer an example's. It measures nothing."""
    for _ in range(NUDGES_PER_ENTITY * count_tiles(batch, level, tiles)):
        apply_edit(batch, level, plan_nudge(level, batch, style, tiles))
