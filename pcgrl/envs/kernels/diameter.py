"""The longest shortest path. A `Span` is its length and its two end cells."""

import numpy as np

from pcgrl.grid.bitboard import (
    NO_CELL,
    Layout,
    copy,
    drop,
    first_cell,
    has,
    middle_cell,
    next_cell,
)
from pcgrl.grid.flood import FARTHEST, NO_LIMIT, REMAINING, SPARE, SUSPECTS, UNSEEN, flood, spread
from pcgrl.grid.jit import kernel

Span = tuple[int, int, int]


@kernel
def _halfway(layout: Layout, floor: np.ndarray, start: int, end: int, distance: int, work: np.ndarray) -> int:
    unseen, halfway = work[UNSEEN], work[SPARE]
    flood(layout, floor, start, floor, distance // 2, FARTHEST, work)
    copy(unseen, halfway)
    flood(layout, floor, end, floor, distance - distance // 2, FARTHEST, work)
    for index in range(layout.words):
        halfway[index] = floor[index] & ~(halfway[index] | unseen[index])
    return middle_cell(halfway)


@kernel
def _search_region(layout: Layout, floor: np.ndarray, seed: int, best: Span, exact: bool, work: np.ndarray) -> Span:
    """The longer of `best` and the diameter of the seed's region, which is taken out of work[REMAINING].

    Two sweeps give a lower bound, where the legacy rules stop. For the exact answer, every cell is at first suspected
    of ending a longer path. If no suspect is farther than d from some cell, all cells within best - d of that one are
    cleared. Floods alternate between central cells, which clear many, and outlying ones, which raise `best`.
    """
    radius, cell, size = spread(layout, work[REMAINING], seed, floor, NO_LIMIT, FARTHEST, work, None)
    at_most = min(size - 1, 2 * radius)
    if at_most <= best[0]:
        return best
    unseen, suspects = work[UNSEEN], work[SUSPECTS]
    distance, far = flood(layout, floor, cell, floor, NO_LIMIT, FARTHEST, work)
    for index in range(layout.words):
        suspects[index] = floor[index] & ~unseen[index]
    outlying = True
    while True:
        if distance > best[0]:
            best = (distance, cell, far)
        if not exact or best[0] >= at_most or 2 * distance <= best[0]:
            return best
        if distance == best[0]:
            drop(suspects, cell)
        else:
            flood(layout, floor, cell, floor, best[0] - distance, FARTHEST, work)
            for index in range(layout.words):
                suspects[index] &= unseen[index]
        cell = _halfway(layout, floor, cell, far, distance, work) if outlying else far
        outlying = not outlying
        distance, far = flood(layout, floor, cell, suspects, NO_LIMIT, FARTHEST, work)


@kernel
def diameter(layout: Layout, floor: np.ndarray, before: Span, edited: int, exact: bool, work: np.ndarray) -> Span:
    """`before` is the answer from before the cell `edited` was opened or closed; NO_CELL starts afresh."""
    remaining = work[REMAINING]
    copy(floor, remaining)
    best = (0, NO_CELL, NO_CELL)
    if exact and edited != NO_CELL:
        for offset in (0, -1, 1, -layout.stride, layout.stride):
            if has(remaining, edited + offset):
                spread(layout, remaining, edited + offset, floor, NO_LIMIT, FARTHEST, work, None)
        if before[1] != NO_CELL and has(remaining, before[1]):
            # The longest path lay in a region that the edit left alone, so only the edited ones can beat it.
            best = before
            for index in range(layout.words):
                remaining[index] ^= floor[index]
        else:
            copy(floor, remaining)
            if before[1] != NO_CELL and has(floor, before[1]):
                best = _search_region(layout, floor, before[1], best, exact, work)
    seed = first_cell(remaining)
    while seed != NO_CELL:
        best = _search_region(layout, floor, seed, best, exact, work)
        seed = next_cell(remaining, seed)
    return best
