"""Finding a level's clusters of entities that are in no formation of the examples', such as half a row of coins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.styles.clusters import Formation

X, Y, TILE = range(3)


class FormationSearch(NamedTuple):
    """The examples' formations, and scratch memory for one size of level."""

    in_formation: np.ndarray
    """(tiles,)"""
    cells: np.ndarray
    """(the cells of all formations, 3): X, Y and TILE, from the formation's first cell in reading order."""
    starts: np.ndarray
    """(formations + 1,): where each begins in `cells`."""
    is_seen: np.ndarray
    """(height, width)"""
    cluster: np.ndarray
    """(height * width, 2): the X and Y of each cell of the latest cluster."""


def make_formation_search(
    formations: Sequence[Formation], in_formation: np.ndarray, width: int, height: int
) -> FormationSearch:
    distinct = list(dict.fromkeys(formations))
    cells = [(x - each[0][X], y - each[0][Y], tile) for each in distinct for x, y, tile in each]
    return FormationSearch(
        in_formation=in_formation,
        cells=np.array(cells, np.int64).reshape(-1, 3),
        starts=np.cumsum([0, *map(len, distinct)]),
        is_seen=np.zeros((height, width), bool),
        cluster=np.zeros((height * width, 2), np.int64),
    )


@kernel
def _gather_cluster(search: FormationSearch, grid: np.ndarray, x: int, y: int) -> int:
    """List the cells that are joined to this one by sides or corners. Returns how many there are, with it."""
    cluster, (height, width) = search.cluster, grid.shape
    cluster[0, X], cluster[0, Y], search.is_seen[y, x] = x, y, True
    done, size = 0, 1
    while done < size:
        for row in range(max(0, cluster[done, Y] - 1), min(height, cluster[done, Y] + 2)):
            for column in range(max(0, cluster[done, X] - 1), min(width, cluster[done, X] + 2)):
                if search.in_formation[grid[row, column]] and not search.is_seen[row, column]:
                    cluster[size, X], cluster[size, Y], search.is_seen[row, column] = column, row, True
                    size += 1
        done += 1
    return size


@kernel
def _is_known(search: FormationSearch, grid: np.ndarray, x: int, y: int, size: int) -> bool:
    """Whether a formation of this size lies here. It is then the whole cluster, since its cells are all joined."""
    cells, starts, (height, width) = search.cells, search.starts, grid.shape
    for formation in range(len(starts) - 1):
        if starts[formation + 1] - starts[formation] == size:
            matches = 0
            for cell in range(starts[formation], starts[formation + 1]):
                column, row = x + cells[cell, X], y + cells[cell, Y]
                if 0 <= column < width and row < height and grid[row, column] == cells[cell, TILE]:
                    matches += 1
            if matches == size:
                return True
    return False


@entry_point
def mark_unknown_formations(search: FormationSearch, grid: np.ndarray, pinned: np.ndarray, marks: np.ndarray) -> None:
    """Overwrite the (height, width) `marks` with the cells of each unknown cluster that has no pinned cell."""
    cluster = search.cluster
    clear(search.is_seen)
    clear(marks)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if search.in_formation[grid[y, x]] and not search.is_seen[y, x]:
                size = _gather_cluster(search, grid, x, y)
                is_allowed = _is_known(search, grid, x, y, size)
                for cell in range(size):
                    is_allowed |= pinned[cluster[cell, Y], cluster[cell, X]]
                for cell in range(size):
                    marks[cluster[cell, Y], cluster[cell, X]] = not is_allowed
