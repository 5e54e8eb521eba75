"""Edits. An edit is a list of writes, each of one cell, which is first planned in `batch.writes` and then applied."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, cell_at, first_cell, next_cell, place_of
from pcgrl.levels.large_tiles import NO_FILLER
from pcgrl.metrics.probe import flip_layers
from pcgrl.runtime.jit import int64, kernel
from pcgrl.search.tables import TILE, BatchTable, X, Y

# The columns of a brush. From BRUSH_CELLS on, each cell has three: x and y from the cursor, and its tile.
BRUSH_SIZE, FIRST_ROW, LAST_ROW, ALL_OR_NOTHING, BRUSH_CELLS = range(5)


class EditSet(NamedTuple):
    """The edits that can be made at one cell. They are numbered: the tiles, then the swaps, then the brushes."""

    swapped_tiles: np.ndarray
    """The piece that each swap brings to the cell. The cell's tile goes where the piece was."""
    brushes: np.ndarray
    """A row for each edit of several cells, such as a stamp of a whole pipe."""


@kernel
def is_banned(batch: BatchTable, tile: int) -> bool:
    return batch.banned_tiles >> tile & 1 != 0


@kernel
def is_large(batch: BatchTable, tile: int) -> bool:
    return batch.large.fillers[tile] != NO_FILLER


@kernel
def is_part(batch: BatchTable, tile: int) -> bool:
    """Whether it is a large tile, or filler."""
    return batch.large.is_filler[tile] or is_large(batch, tile)


@kernel
def plan_write(batch: BatchTable, index: int, x: int, y: int, tile: int) -> None:
    batch.writes[index, X], batch.writes[index, Y], batch.writes[index, TILE] = x, y, tile


@kernel
def exchange(batch: BatchTable, level: int, index: int) -> int:
    """Exchange one write's tile with the map's, so that a second call undoes it. Returns the layers that changed."""
    x, y, new = batch.writes[index, X], batch.writes[index, Y], batch.writes[index, TILE]
    old = batch.grids[level, y, x]
    batch.grids[level, y, x], batch.writes[index, TILE] = new, old
    layers = batch.tile_layers[new] ^ batch.tile_layers[old]
    flip_layers(layers, cell_at(batch.layout, x, y), batch.boards[level], batch.counts[level])
    return layers


@kernel
def apply_edit(batch: BatchTable, level: int, count: int) -> int:
    """Make the first `count` writes. Returns the layers that changed. It measures nothing."""
    changed = 0
    for index in range(count):
        changed |= exchange(batch, level, index)
    return changed


@kernel
def undo_edit(batch: BatchTable, level: int, count: int) -> None:
    for index in range(count - 1, -1, -1):
        exchange(batch, level, index)


@kernel
def edited_cell(batch: BatchTable, count: int) -> int:
    """The cell that an edit changes, or NO_CELL if there are several."""
    return cell_at(batch.layout, batch.writes[0, X], batch.writes[0, Y]) if count == 1 else NO_CELL


@kernel
def nth_cell(board: np.ndarray, number: int) -> int:
    """In reading order, from 0."""
    cell = first_cell(board)
    for _ in range(number):
        cell = next_cell(board, cell)
    return cell


@kernel
def _plan_brush(batch: BatchTable, level: int, brush: np.ndarray, x: int, y: int, most_cells: int) -> int:
    """A block leaves out the cells that are pinned, off the map or past `most_cells`. A stamp then does nothing."""
    planned = 0
    for at in range(BRUSH_CELLS, BRUSH_CELLS + 3 * brush[BRUSH_SIZE], 3):
        column, row, tile = x + brush[at], y + brush[at + 1], brush[at + 2]
        is_inside = 0 <= column < batch.layout.width and 0 <= row < batch.layout.height
        if is_inside and batch.grids[level, row, column] == tile:
            continue
        if is_inside and not batch.pinned[level, row, column] and planned < most_cells:
            plan_write(batch, planned, column, row, tile)
            planned += 1
        elif brush[ALL_OR_NOTHING]:
            return 0
    return planned


@kernel
def _plan_swap(batch: BatchTable, level: int, piece: int, x: int, y: int, sweep: int) -> int:
    """Where a level has several of the piece, swaps take one for `sweep` steps, and then the next."""
    count = batch.counts[level, piece]
    for metric in range(len(batch.metrics)):
        row = batch.metrics[metric]
        # A surplus piece must stay put, or swaps could keep it out of the cursor's way for ever.
        if row.is_count and row.depends_on & batch.tile_layers[piece] and batch.gaps[level, metric] < 0:
            count = 0
    if count == 0:
        return 0
    source = nth_cell(batch.boards[level, piece], batch.steps[level] // sweep % count)
    source_x, source_y = place_of(batch.layout, source)
    displaced = int64(batch.grids[level, y, x])
    # A large tile that is in the way goes, since it might not fit where the piece was.
    plan_write(batch, 1, source_x, source_y, batch.floor_tile if is_part(batch, displaced) else displaced)
    return 0 if batch.pinned[level, source_y, source_x] else 2


@kernel
def plan_edit(
    batch: BatchTable, level: int, edits: EditSet, edit: int, x: int, y: int, most_cells: int, sweep: int
) -> int:
    """Plan the edit with this number at the cell x, y, and return how many cells it would change."""
    tiles, planned = len(batch.tile_layers), 0
    brush = edit - tiles - len(edits.swapped_tiles)
    if brush >= 0:
        if edits.brushes[brush, FIRST_ROW] <= y <= edits.brushes[brush, LAST_ROW]:
            planned = _plan_brush(batch, level, edits.brushes[brush], x, y, most_cells)
    else:
        tile = edit if edit < tiles else edits.swapped_tiles[edit - tiles]
        plan_write(batch, 0, x, y, tile)
        planned = int64(tile != batch.grids[level, y, x] and not batch.pinned[level, y, x])
        if planned and edit >= tiles:
            planned = _plan_swap(batch, level, tile, x, y, sweep) if most_cells >= 2 else 0
    if batch.banned_tiles:
        for index in range(planned):
            if is_banned(batch, batch.writes[index, TILE]):
                return 0
    return planned
