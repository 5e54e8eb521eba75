"""Large tiles, such as a building. One is in the top left cell of a rectangle, and its *filler* is in the others.

    Roo.
    ooo#
    ooo#

In reading order, a large tile *stands* if its rectangle is inside the map, and its other cells hold filler that no
earlier one took. Any other large tile or filler is a *stray*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.levels.level import LargeTile, Legend
from pcgrl.runtime.jit import entry_point, kernel

STRAY = NO_FILLER = -1


class LargeTiles(NamedTuple):
    """Each array has an entry for every tile. An ordinary one is 1x1, with NO_FILLER."""

    widths: np.ndarray
    heights: np.ndarray
    fillers: np.ndarray
    is_filler: np.ndarray


def large_tiles(sizes: Sequence[tuple[int, int]], fillers: Sequence[int]) -> LargeTiles:
    """From each tile's (width, height), and its filler."""
    widths, heights = np.array(sizes, np.int64).T.copy()
    return LargeTiles(widths, heights, np.array(fillers, np.int64), np.isin(np.arange(len(sizes)), fillers))


def large_tiles_of(legend: Legend) -> LargeTiles:
    found = [legend.large_tile(character) for character in legend.characters]
    return large_tiles(
        [(tile.width, tile.height) if tile else (1, 1) for tile in found],
        [legend.characters.index(tile.filler) if tile else NO_FILLER for tile in found],
    )


def standing_tiles(grid: np.ndarray, legend: Legend) -> dict[Cell, LargeTile]:
    """The large tiles that stand in a grid of tile ids, by their top left cells."""
    if not legend.large:
        return {}
    owners = np.zeros(grid.shape, np.int32)
    find_owners(large_tiles_of(legend), np.array(grid, np.uint8, order="C"), owners)
    corners = np.argwhere(owners == np.arange(grid.size).reshape(grid.shape)).tolist()
    return {(x, y): tile for y, x in corners if (tile := legend.large_tile(legend.characters[grid[y, x]]))}


def spread_large_tiles(grid: np.ndarray, legend: Legend) -> np.ndarray:
    """A copy that has each large tile in all of its cells. Unlike the level itself, it can be turned or mirrored."""
    spread = grid.copy()
    for (left, top), tile in standing_tiles(grid, legend).items():
        spread[top : top + tile.height, left : left + tile.width] = grid[top, left]
    return spread


@kernel
def _stands(large: LargeTiles, grid: np.ndarray, owners: np.ndarray, left: int, top: int) -> bool:
    tile = grid[top, left]
    right, bottom = left + large.widths[tile], top + large.heights[tile]
    if large.is_filler[tile] or right > grid.shape[1] or bottom > grid.shape[0]:
        return False
    for y in range(top, bottom):
        for x in range(left + (y == top), right):
            if grid[y, x] != large.fillers[tile] or owners[y, x] != STRAY:
                return False
    return True


@entry_point
def find_owners(large: LargeTiles, grid: np.ndarray, owners: np.ndarray) -> int:
    """Give each cell of `owners` the y * width + x of the tile that covers it, or STRAY. Returns the strays' count."""
    (height, width), strays = grid.shape, 0
    for y in range(height):
        for x in range(width):
            owners[y, x] = STRAY
    for top in range(height):
        for left in range(width):
            if _stands(large, grid, owners, left, top):
                for y in range(top, top + large.heights[grid[top, left]]):
                    for x in range(left, left + large.widths[grid[top, left]]):
                        owners[y, x] = top * width + left
            strays += owners[top, left] == STRAY
    return strays
