"""Grid cells, and a plain-Python flood fill for work that is done only once a level.

A cell is always (x, y) from the top left, and an array of cells is always indexed [y, x].
"""

from collections import deque
from collections.abc import Iterable

import numpy as np

Cell = tuple[int, int]

UNREACHED = -1


def cells_of(mask: np.ndarray) -> list[Cell]:
    """The cells that are set in a mask, in reading order."""
    return [(x, y) for y, x in np.argwhere(mask).tolist()]


def beside(mask: np.ndarray) -> np.ndarray:
    """The cells that share a side with one of the mask's."""
    padded = np.pad(mask, 1)
    return padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def distances(floor: np.ndarray, starts: Iterable[Cell]) -> np.ndarray:
    """Each cell's steps over `floor` from the nearest start, or UNREACHED. A start need not be on the floor."""
    (height, width), is_floor = floor.shape, floor.tolist()
    steps, queue = [[UNREACHED] * width for _ in range(height)], deque(starts)
    for x, y in queue:
        steps[y][x] = 0
    while queue:
        x, y = queue.popleft()
        for column, row in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
            if 0 <= column < width and 0 <= row < height and is_floor[row][column] and steps[row][column] == UNREACHED:
                steps[row][column] = steps[y][x] + 1
                queue.append((column, row))
    return np.array(steps)


def reached(floor: np.ndarray, starts: Iterable[Cell]) -> np.ndarray:
    """A mask of the starts, and of the cells that a walk from them over `floor` enters."""
    return distances(floor, starts) != UNREACHED
