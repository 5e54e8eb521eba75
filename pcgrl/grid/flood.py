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
from pcgrl.grid.vectors import (
    both,
    either,
    first_of,
    fits_vector,
    is_empty,
    just,
    neighbours,
    paint,
    size_of,
    store,
    vector_of,
    without,
)
from pcgrl.runtime.jit import kernel

# Rows of the scratch array `work`. FRONT is empty between floods.
FRONT, GROWN, UNSEEN, REMAINING, SUSPECTS, SPARE = range(6)
WORK_ROWS = 6

FAR = 65535
"""In a field of distances: not reached."""
NO_LIMIT = 1 << 30
NEAREST, FARTHEST = True, False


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
    if field is not None:
        field[seed] = 0
    if not fits_vector(layout):
        return _spread_by_words(layout, unseen, seed, goal, limit, nearest, work, field)
    front, goals = just(seed), vector_of(goal)
    left = at_first = without(vector_of(unseen), front)
    found, step = both(front, goals), 0
    distance = -1 if is_empty(found) else 0
    while step < limit and not (nearest and distance >= 0):
        front = both(neighbours(front, layout.stride), left)
        if is_empty(front):
            break
        left, step = without(left, front), step + 1
        if not is_empty(both(front, goals)):
            distance, found = step, both(front, goals)
        if field is not None:
            store(front, work[GROWN])
            for at in range(1, layout.words - 1):
                paint(field, at, work[GROWN, at], step)
    store(left, unseen)
    return distance, first_of(found) if distance >= 0 else NO_CELL, 1 + size_of(without(at_first, left))


@kernel
def _spread_by_words(
    layout: Layout,
    unseen: np.ndarray,
    seed: int,
    goal: np.ndarray,
    limit: int,
    nearest: bool,
    work: np.ndarray,
    field: Any,
) -> tuple[int, int, int]:
    """`spread` on a board of any size. It sweeps only the words from `low` to `high`, where the frontier is."""
    front, grown = work[FRONT], work[GROWN]
    flip(front, seed)
    drop(unseen, seed)
    distance, found_at, found_bits = -1, 0, ZERO
    if has(goal, seed):
        distance, found_at, found_bits = 0, seed >> 6, front[seed >> 6]

    first, last = layout.margin, layout.words - layout.margin - 1
    low = high = seed >> 6
    whole, shift = layout.stride >> 6, np.uint64(layout.stride & 63)
    back = LAST_BIT - shift
    size, step = 1, 0
    while step < limit and not (nearest and distance >= 0):
        step += 1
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
                size += popcount(new)
                if new & goal[at]:
                    distance, found_at, found_bits = step, at, new & goal[at]
                if field is not None:
                    paint(field, at, new, step)
        if low > high:
            break
    for at in range(low, high + 1):
        front[at] = ZERO
    return distance, found_at * 64 + lowest_bit(found_bits) if distance >= 0 else NO_CELL, size


@kernel
def flood(
    layout: Layout, floor: np.ndarray, seed: int, goal: np.ndarray, limit: int, nearest: bool, work: np.ndarray
) -> tuple[int, int]:
    """`spread` over a copy of `floor` and `goal`, which leaves the cells not reached in work[UNSEEN]."""
    unseen = work[UNSEEN]
    if fits_vector(layout):
        store(either(vector_of(floor), vector_of(goal)), unseen)
    else:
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
