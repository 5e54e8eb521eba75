"""Counting and labelling connected regions."""

import numpy as np

from pcgrl.grid.bitboard import (
    NO_CELL,
    ONE,
    Layout,
    copy,
    drop,
    first_cell,
    has,
    lowest_bit,
    neighbour_offsets,
    next_cell,
)
from pcgrl.grid.flood import FARTHEST, NO_LIMIT, REMAINING, SPARE, spread
from pcgrl.grid.jit import kernel

NO_REGION, LARGEST_REGION = 0, 1


@kernel
def survey_regions(layout: Layout, floor: np.ndarray, work: np.ndarray) -> tuple[int, int]:
    """How many there are, and the size of the largest."""
    remaining = work[REMAINING]
    copy(floor, remaining)
    regions = largest = 0
    cell = first_cell(remaining)
    while cell != NO_CELL:
        largest = max(largest, spread(layout, remaining, cell, floor, NO_LIMIT, FARTHEST, work, None)[2])
        regions += 1
        cell = next_cell(remaining, cell)
    return regions, largest


@kernel
def regions_around(layout: Layout, floor: np.ndarray, cell: int, work: np.ndarray) -> int:
    """How many regions touch `cell` when it is a wall. Opening it joins them; closing it parts them."""
    stride = layout.stride
    left, right = has(floor, cell - 1), has(floor, cell + 1)
    up, down = has(floor, cell - stride), has(floor, cell + stride)
    sides = left + right + up + down
    corners = (
        (left and up and has(floor, cell - stride - 1))
        + (right and up and has(floor, cell - stride + 1))
        + (left and down and has(floor, cell + stride - 1))
        + (right and down and has(floor, cell + stride + 1))
    )
    at_most = sides - corners
    if at_most <= 1:
        return min(sides, 1)

    remaining = work[REMAINING]
    copy(floor, remaining)
    drop(remaining, cell)
    regions = 0
    for offset in neighbour_offsets(layout):
        if has(remaining, cell + offset):
            regions += 1
            if regions == at_most:
                break
            spread(layout, remaining, cell + offset, floor, NO_LIMIT, FARTHEST, work, None)
    return regions


@kernel
def label_regions(layout: Layout, floor: np.ndarray, work: np.ndarray, labels: np.ndarray) -> None:
    """Give each region's cells one label: LARGEST_REGION for the largest, and NO_REGION for walls."""
    remaining, unlabelled = work[REMAINING], work[SPARE]
    copy(floor, remaining)
    copy(floor, unlabelled)
    for cell in range(len(labels)):
        labels[cell] = NO_REGION
    label, largest, largest_size = LARGEST_REGION, -1, 0
    seed = first_cell(remaining)
    while seed != NO_CELL:
        label += 1
        size = spread(layout, remaining, seed, floor, NO_LIMIT, FARTHEST, work, None)[2]
        if size > largest_size:
            largest, largest_size = label, size
        index = seed >> 6
        while size > 0:
            bits = unlabelled[index] ^ remaining[index]
            unlabelled[index] = remaining[index]
            while bits:
                labels[index * 64 + lowest_bit(bits)] = label
                bits &= bits - ONE
                size -= 1
            index += 1
        seed = next_cell(remaining, seed)
    for cell in range(len(labels)):
        if labels[cell] == largest:
            labels[cell] = LARGEST_REGION
