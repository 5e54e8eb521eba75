"""The actions of the `blocks` representation, each of which keeps a level in its style."""

import numpy as np

from pcgrl.grid.bitboard import lowest_bit
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import WASTED_TRY
from pcgrl.search.edits import EditSet, plan_edit
from pcgrl.search.styled.redrawing import ANY_KIND
from pcgrl.search.styled.state import ground_at, is_entity, site_odds
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import TILE, BatchTable, X, Y

# Painting a cell redraws a block of this side around it.
PAINTED_SIDE = 7


@kernel
def _finish_swap(batch: BatchTable, style: StyleTable, level: int) -> int:
    """A piece that moves leaves its ground behind. Returns 2, or 0 if the entity it swaps with cannot stand there."""
    x, y, other = batch.writes[1, X], batch.writes[1, Y], batch.writes[1, TILE]
    if not is_entity(style, other):
        batch.writes[1, TILE] = ground_at(style, level, x, y)
    elif not style.grounds[other] & style.choices[level, y + 1, x + 1]:
        return 0
    return 2


@entry_point
def plan_in_style(
    level: int,
    edit: int,
    x: int,
    y: int,
    most_cells: int,
    batch: BatchTable,
    style: StyleTable,
    edits: EditSet,
    sides: np.ndarray,
    redraw: int,
) -> int:
    """Edits number the tiles, the pieces to swap, and then the `sides` of blocks to redraw."""
    tiles, block = len(batch.tile_layers), edit - len(batch.tile_layers) - len(edits.swapped_tiles)
    if block >= 0:
        side, kind = sides[block], ANY_KIND
    else:
        tile = edit if edit < tiles else edits.swapped_tiles[edit - tiles]
        stands_on = style.grounds[tile] if is_entity(style, tile) else style.kind_bits[tile]
        if stands_on & style.choices[level, y + 1, x + 1]:
            if site_odds(style, level, x, y, tile) == 0:
                return 0
            planned = plan_edit(batch, level, edits, edit, x, y, most_cells, batch.drawing.size)
            return _finish_swap(batch, style, level) if planned == 2 else planned
        if is_entity(style, tile) or is_entity(style, int64(batch.grids[level, y, x])) or batch.pinned[level, y, x]:
            return 0
        side, kind = PAINTED_SIDE, lowest_bit(np.uint64(style.kind_bits[tile]))
    planned = call_for_int(redraw, (level, x, y, side, side, kind, 0))
    return planned if planned else WASTED_TRY
