"""Plain-Python walks over a mask, for work that is done once a level. Cells here are indices: (y, x)."""

from collections import deque

import numpy as np


def cells_of(mask: np.ndarray) -> list[tuple[int, int]]:
    return [(y, x) for y, x in np.argwhere(mask).tolist()]


def distances(floor: np.ndarray, start: tuple[int, int]) -> dict[tuple[int, int], int]:
    (height, width), found, queue = floor.shape, {start: 0}, deque([start])
    while queue:
        y, x = cell = queue.popleft()
        for near in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if near not in found and 0 <= near[0] < height and 0 <= near[1] < width and floor[near]:
                found[near] = found[cell] + 1
                queue.append(near)
    return found
