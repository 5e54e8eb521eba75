"""Planning a new drawing of a block of terrain, which fits its surroundings. Blocks use `synthesis`'s coordinates."""

import numpy as np

from pcgrl.grid.bitboard import lowest_bit
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.edits import plan_write
from pcgrl.search.styled.state import count_unseen, is_entity
from pcgrl.search.styled.tables import FIRST_SHAPE, StyleTable
from pcgrl.search.tables import BatchTable
from pcgrl.styles.synthesis import Block, synthesise, windows_over

ANY_KIND = -1


def redraw_call(batch: LaidOut, style: LaidOut | None) -> CallAddress:
    """For `call_for_int(address, (level, x, y, width, height, kind, more_unseen))`. It is too large to inline."""
    return CallAddress(_plan_redraw, 0, 0, 0, 0, 0, 0, 0, batch, style)


@kernel
def block_around(batch: BatchTable, x: int, y: int, width: int, height: int) -> Block:
    """Centred on a cell of the map, and cut to the map."""
    left, top = x + 1 - width // 2, y + 1 - height // 2
    right, bottom = min(batch.layout.width, left + width - 1), min(batch.layout.height, top + height - 1)
    return Block(max(1, left), max(1, top), right, bottom)


@kernel
def unseen_over(style: StyleTable, level: int, block: Block) -> int:
    """How many of the windows over a block have patterns that no example has."""
    over, count = windows_over(block, style.windows.side, style.classes.shape[1], style.classes.shape[2]), 0
    for y in range(over.top, over.bottom + 1):
        for x in range(over.left, over.right + 1):
            count += style.classes[level, y, x] < FIRST_SHAPE
    return count


@entry_point
def _plan_redraw(
    level: int,
    x: int,
    y: int,
    width: int,
    height: int,
    kind: int,
    more_unseen: int,
    batch: BatchTable,
    style: StyleTable,
) -> int:
    """Plan a new drawing of the block around x, y, and return how many cells that changes.

    That cell takes `kind`, unless this is ANY_KIND. Pins stay, and so do entities and the ground under them. The
    drawing may have as many unseen patterns as the block has now, and `more_unseen`.
    """
    block, choices = block_around(batch, x, y, width, height), style.choices[level]
    for row in range(block.top, block.bottom + 1):
        for column in range(block.left, block.right + 1):
            is_fixed = batch.pinned[level, row - 1, column - 1]
            if not (is_fixed or is_entity(style, int64(batch.grids[level, row - 1, column - 1]))):
                is_given = kind != ANY_KIND and column == x + 1 and row == y + 1
                choices[row, column] = 1 << kind if is_given else style.drawable_kinds & style.palette[0]
    slack = more_unseen + (unseen_over(style, level, block) if count_unseen(style, level) else 0)
    fits = synthesise(style.windows, style.canvas, choices, block, style.kind_odds, slack, batch.streams, level)
    planned = 0
    for row in range(block.top, block.bottom + 1):
        for column in range(block.left, block.right + 1):
            tile = int64(batch.grids[level, row - 1, column - 1])
            if not is_entity(style, tile):
                drawn, choices[row, column] = choices[row, column], style.kind_bits[tile]
                if fits and drawn != choices[row, column]:
                    plan_write(batch, planned, column - 1, row - 1, style.kind_tiles[lowest_bit(np.uint64(drawn))])
                    planned += 1
    return planned
