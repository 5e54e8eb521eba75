"""Keeping large tiles whole. Proposals and actions plan single cells, and `complete_edit` adds what follows."""

import numpy as np

from pcgrl.levels.large_tiles import STRAY, find_owners
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.edits import is_large, is_part, plan_write
from pcgrl.search.tables import BLANK, TILE, BatchTable, X, Y


@kernel
def _fits(batch: BatchTable, tile: int, x: int, y: int) -> bool:
    return x + batch.large.widths[tile] <= batch.layout.width and y + batch.large.heights[tile] <= batch.layout.height


@kernel
def _is_whole(batch: BatchTable, grid: np.ndarray, left: int, top: int) -> bool:
    tile = grid[top, left]
    if not _fits(batch, tile, left, top):
        return False
    for y in range(top, top + batch.large.heights[tile]):
        for x in range(left + (y == top), left + batch.large.widths[tile]):
            if grid[y, x] != batch.large.fillers[tile]:
                return False
    return True


@kernel
def extent_at(batch: BatchTable, grid: np.ndarray, x: int, y: int) -> tuple[int, int, int, int]:
    """The left, top, width and height of the tile that covers this cell. A stray covers only its own."""
    large = batch.large
    reach = batch.longest_side if large.is_filler[grid[y, x]] else 1
    for top in range(y, max(-1, y - reach), -1):
        for left in range(x, max(-1, x - reach), -1):
            tile = grid[top, left]
            width, height = large.widths[tile], large.heights[tile]
            if is_large(batch, tile) and left + width > x and top + height > y and _is_whole(batch, grid, left, top):
                return left, top, width, height
    return x, y, 1, 1


@kernel
def _put(batch: BatchTable, grid: np.ndarray, x: int, y: int, tile: int, end: int) -> int:
    """Change a cell for now. The first time, list it at `end` of the writes. Returns their new end."""
    if batch.replaced[y, x] == BLANK:
        batch.replaced[y, x] = grid[y, x]
        plan_write(batch, end, x, y, tile)
        end += 1
    grid[y, x] = tile
    return end


@kernel
def _place(batch: BatchTable, grid: np.ndarray, left: int, top: int, tile: int, end: int) -> int:
    """As `_put`, for the whole of a tile. Floor replaces the rest of any large tile that it touches."""
    for y in range(top, top + batch.large.heights[tile]):
        for x in range(left, left + batch.large.widths[tile]):
            old_left, old_top, width, height = extent_at(batch, grid, x, y)
            for row in range(old_top, old_top + height):
                for column in range(old_left, old_left + width):
                    end = _put(batch, grid, column, row, batch.floor_tile, end)
    for y in range(top, top + batch.large.heights[tile]):
        for x in range(left, left + batch.large.widths[tile]):
            grid[y, x] = batch.large.fillers[tile]
    grid[top, left] = tile
    return end


@kernel
def _complete(batch: BatchTable, level: int, count: int, most_cells: int) -> int:
    grid, writes, end = batch.grids[level], batch.writes, count
    for index in range(count):
        if not _fits(batch, writes[index, TILE], writes[index, X], writes[index, Y]):
            return 0
    # Large tiles go last, so that one which moves by a cell is not broken by the floor that it leaves.
    for turn in range(2 * count):
        x, y, tile = writes[turn % count, X], writes[turn % count, Y], writes[turn % count, TILE]
        if not batch.large.is_filler[tile] and is_large(batch, tile) == (turn >= count):
            end = _place(batch, grid, x, y, tile, end)
    planned, is_allowed = 0, True
    for index in range(count, end):
        x, y = writes[index, X], writes[index, Y]
        tile, grid[y, x], batch.replaced[y, x] = int64(grid[y, x]), batch.replaced[y, x], BLANK
        if tile != grid[y, x]:
            plan_write(batch, planned, x, y, tile)
            planned, is_allowed = planned + 1, is_allowed and not batch.pinned[level, y, x]
    return planned if is_allowed and planned <= most_cells else 0


@kernel
def complete_edit(batch: BatchTable, level: int, count: int, most_cells: int) -> int:
    """Make the planned edit place and remove large tiles whole, and return its new count of writes.

    That is 0 if it would pass the map's edge, change a pinned cell or more than `most_cells`, or only place filler.
    """
    return _complete(batch, level, count, most_cells) if batch.longest_side > 1 and count > 0 else count


@kernel
def cells_touched(batch: BatchTable, level: int, left: int, top: int, tile: int) -> int:
    """The cells that placing one tile would write. It is 0 if one is pinned or off the map, or for filler."""
    if batch.longest_side == 1:
        return 1
    if batch.large.is_filler[tile] or not _fits(batch, tile, left, top):
        return 0
    count = 0
    for y in range(top, top + batch.large.heights[tile]):
        for x in range(left, left + batch.large.widths[tile]):
            old_left, old_top, width, height = extent_at(batch, batch.grids[level], x, y)
            # What is in the way counts once, at the first cell that the two share.
            if x == max(left, old_left) and y == max(top, old_top):
                count += width * height
                for cell in range(width * height):
                    if batch.pinned[level, old_top + cell // width, old_left + cell % width]:
                        return 0
    return count


@kernel
def _has_room(batch: BatchTable, grid: np.ndarray, kept: np.ndarray, left: int, top: int) -> bool:
    """Whether a stray large tile could be given its filler, with no harm to a kept cell or to another that stands."""
    tile, large = grid[top, left], batch.large
    if not _fits(batch, tile, left, top):
        return False
    for y in range(top, top + large.heights[tile]):
        for x in range(left + (y == top), left + large.widths[tile]):
            is_taken = batch.owners[y, x] != STRAY and is_part(batch, grid[y, x])
            if is_taken or (kept[y, x] and grid[y, x] != large.fillers[tile]):
                return False
    return True


@entry_point
def settle_large_tiles(level: int, batch: BatchTable, kept: np.ndarray) -> None:
    """After cells were written one by one: complete each stray large tile that has room, and clear the other strays.

    `kept` (height, width) marks the cells that must stay. Their large tiles are the first to get room.
    """
    grid, large, owners = batch.grids[level], batch.large, batch.owners
    if batch.longest_side == 1 or find_owners(large, grid, owners) == 0:
        return
    for is_kept in (True, False):
        for top in range(grid.shape[0]):
            for left in range(grid.shape[1]):
                tile = grid[top, left]
                is_due = owners[top, left] == STRAY and kept[top, left] == is_kept and is_large(batch, tile)
                if is_due and _has_room(batch, grid, kept, left, top):
                    for y in range(top, top + large.heights[tile]):
                        for x in range(left, left + large.widths[tile]):
                            grid[y, x], owners[y, x] = large.fillers[tile], top * grid.shape[1] + left
                    grid[top, left] = tile
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if owners[y, x] == STRAY and not kept[y, x]:
                grid[y, x] = batch.floor_tile
