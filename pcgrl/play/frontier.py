"""A binary heap of the states that a guided search has yet to go on from. Of equals, the oldest comes first."""

import numpy as np

from pcgrl.grid.bitboard import non_negative
from pcgrl.runtime.jit import kernel

_NUMBER_BITS = 31


@kernel
def push(heap: np.ndarray, size: int, estimate: int, number: int) -> None:
    """Add a state to a heap of this size."""
    entry, at = estimate << _NUMBER_BITS | number, non_negative(size)
    while at and heap[(at - 1) >> 1] > entry:
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = entry


@kernel
def pop_best(heap: np.ndarray, size: int) -> int:
    """Take the state with the lowest estimate from a heap of this size. Returns its number."""
    best, last, at, size = heap[0], heap[size - 1], 0, size - 1
    while 2 * at + 1 < size:
        child = non_negative(2 * at + 1)
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= last:
            break
        heap[at], at = heap[child], child
    heap[at] = last
    return best & (1 << _NUMBER_BITS) - 1
