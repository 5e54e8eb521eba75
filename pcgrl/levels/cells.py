"""Plain-Python walks over a mask, for work that is done once a level. Cells here are indices: (y, x)."""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np


def cells_of(mask: np.ndarray) -> list[tuple[int, int]]:
    return [(y, x) for y, x in np.argwhere(mask).tolist()]


def flood(
    shape: tuple[int, ...], starts: Iterable[tuple[int, int]], is_open: Callable[[tuple[int, int]], object]
) -> dict[tuple[int, int], int]:
    """The steps to each cell that can be reached. `is_open` is asked of the cells beside those, and of no others."""
    (height, width), found = shape, dict.fromkeys(starts, 0)
    queue = deque(found)
    while queue:
        y, x = cell = queue.popleft()
        for near in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if near not in found and 0 <= near[0] < height and 0 <= near[1] < width and is_open(near):
                found[near] = found[cell] + 1
                queue.append(near)
    return found


def distances(floor: np.ndarray, start: tuple[int, int]) -> dict[tuple[int, int], int]:
    return flood(floor.shape, [start], floor.__getitem__)
