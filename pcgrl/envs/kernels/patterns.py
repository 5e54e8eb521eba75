"""Finding small arrangements of tiles, at 64 places at once."""

from typing import Any

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, ONE, Layout, cell_at, low_bits, lowest_bit, place_of, popcount, window
from pcgrl.grid.jit import kernel

# A pattern's header: what a match counts for, where its top left cell may lie, its size, a mask of the layers that it
# reads, and the length of its whole entry.
WORTH, LEFT, RIGHT, TOP, BOTTOM, COLUMNS, ROWS, LAYERS, LENGTH, HEADER = range(10)


@kernel
def count_matches(layout: Layout, table: np.ndarray, boards: np.ndarray, around: int, layers: int, marks: Any) -> int:
    """`table` holds patterns end to end: a header, then each cell's offset and layer.

    Only patterns that read one of `layers` count, and only matches that cover the cell `around`, if there is one.
    The first listed cell of each match is set in `marks`, unless that is None.
    """
    (around_x, around_y), total, end = place_of(layout, around), 0, 0
    while end < len(table):
        at, end = end, end + table[end + LENGTH]
        if not table[at + LAYERS] & layers:
            continue
        left, right, top, bottom = table[at + LEFT], table[at + RIGHT], table[at + TOP], table[at + BOTTOM]
        if around != NO_CELL:
            left, right = max(left, around_x + 1 - table[at + COLUMNS]), min(right, around_x)
            top, bottom = max(top, around_y + 1 - table[at + ROWS]), min(bottom, around_y)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1, 64):
                corner, bits, part = cell_at(layout, x, y), low_bits(right + 1 - x), at + HEADER
                while bits and part < end:
                    bits &= window(boards[table[part + 1]], corner + table[part])
                    part += 2
                total += table[at + WORTH] * popcount(bits)
                if marks is not None:
                    while bits:
                        marks[corner + table[at + HEADER] + lowest_bit(bits)] = 1
                        bits &= bits - ONE
    return total
