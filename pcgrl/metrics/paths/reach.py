"""The cells that a walking player can get to."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.reach import SAFE, ReachFinder, mark_unplayable, tile_flags
from pcgrl.runtime.jit import entry_point, kernel

_STEP_X, _STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])


class WalkSearch(NamedTuple):
    is_open: np.ndarray
    """(tiles,)"""
    is_start: np.ndarray
    """(tiles,)"""
    has_player: bool
    queue: np.ndarray
    """(cells, 2): x and y."""


def walking_reach(
    tile_names: Sequence[str], walls: Collection[str], players: Collection[str], width: int, height: int
) -> ReachFinder:
    """The walk starts at the first of the `players`. In a game that has none, it covers the largest open area."""
    is_open = ~tile_flags(tile_names, walls)
    is_start = tile_flags(tile_names, players) if players else is_open
    queue = np.zeros((width * height, 2), np.int64)
    return ReachFinder(find_walked_cells, WalkSearch(is_open, is_start, bool(players), queue))


@kernel
def _walk_from(walk: WalkSearch, grid: np.ndarray, reach: np.ndarray, x: int, y: int) -> int:
    """Mark the cells that are entered, and those beside them, such as a shut door. Returns how many are entered."""
    queue, (height, width) = walk.queue, grid.shape
    queue[0, 0], queue[0, 1], reach[y, x] = x, y, SAFE
    done, count = 0, 1
    while done < count:
        for side in range(4):
            column, row = queue[done, 0] + _STEP_X[side], queue[done, 1] + _STEP_Y[side]
            if 0 <= column < width and 0 <= row < height and not reach[row, column]:
                reach[row, column] = SAFE
                if walk.is_open[grid[row, column]]:
                    queue[count, 0], queue[count, 1] = column, row
                    count += 1
        done += 1
    return count


@entry_point
def find_walked_cells(walk: WalkSearch, grid: np.ndarray, reach: np.ndarray) -> None:
    clear(reach)
    largest, start_x, start_y = 0, 0, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if walk.is_start[grid[y, x]] and not reach[y, x]:
                size = _walk_from(walk, grid, reach, x, y)
                if walk.has_player:
                    return
                if size > largest:
                    largest, start_x, start_y = size, x, y
    if largest:
        clear(reach)
        _walk_from(walk, grid, reach, start_x, start_y)
    else:
        mark_unplayable(reach)
