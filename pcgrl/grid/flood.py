"""Breadth-first search on bitboards, a whole frontier at a time."""

from typing import Any

import numpy as np

from pcgrl.grid.bitboard import (
    LAST_BIT,
    NO_CELL,
    ONE,
    ZERO,
    Layout,
    drop,
    flip,
    has,
    lowest_bit,
    neighbour_offsets,
    popcount,
)
from pcgrl.grid.jit import kernel

# Rows of the scratch array `work`. FRONT is empty between floods.
FRONT, GROWN, UNSEEN, REMAINING, SUSPECTS, SPARE = range(6)
WORK_ROWS = 6

FAR = 65535
"""In a field of distances: not reached."""
NO_LIMIT = 1 << 30
NEAREST, FARTHEST = True, False
# Up to this many words, sweeping them all is quicker than tracking where the frontier is.
SMALL_BOARD = 10


@kernel
def spread(
    layout: Layout,
    unseen: np.ndarray,
    seed: int,
    goal: np.ndarray,
    limit: int,
    nearest: bool,
    work: np.ndarray,
    field: Any,
) -> tuple[int, int, int]:
    """Flood from `seed` for up to `limit` steps, taking each cell reached out of `unseen`.

    Returns the distance to the nearest or the farthest cell of `goal` (-1 if none is reached), that cell (the first
    in reading order on a tie), and the number of cells reached. Distances go into `field` unless it is None.
    """
    front, grown = work[FRONT], work[GROWN]
    flip(front, seed)
    drop(unseen, seed)
    if field is not None:
        field[seed] = 0
    distance, found_at, found_bits = -1, 0, ZERO
    if has(goal, seed):
        distance, found_at, found_bits = 0, seed >> 6, front[seed >> 6]

    first, last = layout.margin, layout.words - layout.margin - 1
    small = layout.margin == 1 and layout.words <= SMALL_BOARD
    low, high = (first, last) if small else (seed >> 6, seed >> 6)
    whole, shift = layout.stride >> 6, np.uint64(layout.stride & 63)
    back = LAST_BIT - shift
    size, step = 1, 0
    while step < limit and not (nearest and distance >= 0):
        step += 1
        added = 0
        if small:
            after, word = ZERO, front[last]
            for signed in range(last, 0, -1):
                index = np.uint64(signed)
                before = front[index - ONE]
                new = word << ONE | before >> LAST_BIT | word >> ONE | after << LAST_BIT
                new |= word << shift | before >> ONE >> back | word >> shift | after << ONE << back
                new &= unseen[index]
                front[index] = new
                unseen[index] ^= new
                added += popcount(new)
                hit = new & goal[index]
                if hit:
                    distance, found_at, found_bits = step, signed, hit
                after, word = word, before
        else:
            start, stop = max(first, low - whole - 1), min(last, high + whole + 1)
            for at in range(start, stop + 1):
                word = front[at]
                new = word << ONE | front[at - 1] >> LAST_BIT | word >> ONE | front[at + 1] << LAST_BIT
                new |= front[at - whole] << shift | front[at - whole - 1] >> ONE >> back
                new |= front[at + whole] >> shift | front[at + whole + 1] << ONE << back
                grown[at] = new & unseen[at]
            low, high = stop + 1, start - 1
            for at in range(stop, start - 1, -1):
                front[at] = new = grown[at]
                if new:
                    low, high = at, max(high, at)
                    unseen[at] ^= new
                    added += popcount(new)
                    if new & goal[at]:
                        distance, found_at, found_bits = step, at, new & goal[at]
        if added == 0:
            break
        size += added
        if field is not None:
            for at in range(low, high + 1):
                bits = front[at]
                while bits:
                    field[at * 64 + lowest_bit(bits)] = step
                    bits &= bits - ONE
    for at in range(low, high + 1):
        front[at] = ZERO
    return distance, found_at * 64 + lowest_bit(found_bits) if distance >= 0 else NO_CELL, size


@kernel
def flood(
    layout: Layout, floor: np.ndarray, seed: int, goal: np.ndarray, limit: int, nearest: bool, work: np.ndarray
) -> tuple[int, int]:
    """`spread` over a copy of `floor` and `goal`, which leaves the cells not reached in work[UNSEEN]."""
    unseen = work[UNSEEN]
    for index in range(layout.words):
        unseen[index] = floor[index] | goal[index]
    distance, cell, _ = spread(layout, unseen, seed, goal, limit, nearest, work, None)
    return distance, cell


@kernel
def fill_distances(layout: Layout, floor: np.ndarray, seed: int, work: np.ndarray, field: np.ndarray) -> None:
    """The distance from `seed` to every cell; FAR everywhere if it is NO_CELL."""
    for cell in range(len(field)):
        field[cell] = FAR
    if seed != NO_CELL:
        unseen = work[UNSEEN]
        for index in range(layout.words):
            unseen[index] = floor[index]
        spread(layout, unseen, seed, floor, NO_LIMIT, FARTHEST, work, field)


@kernel
def downhill(layout: Layout, field: np.ndarray, cell: int) -> int:
    """The neighbour that lies nearest to the field's seed."""
    best = cell - 1
    for offset in neighbour_offsets(layout):
        if field[cell + offset] < field[best]:
            best = cell + offset
    return best
