"""A level in a simulation's own tiles, with a border of bare land, so that each of its cells has four neighbours.

A *cell* is an index into that map, in reading order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.levels.large_tiles import NO_FILLER, STRAY, LargeTiles, find_owners, large_tiles
from pcgrl.runtime.jit import int64, kernel

BARE = 0
"""The first tile of every simulation. The last is the filler."""


class Site(NamedTuple):
    stride: int
    """The cells in a row, with the border."""
    steps: np.ndarray
    """(4,): from a cell to its neighbours: up, right, down and left."""
    large: LargeTiles
    written: np.ndarray
    """(height + 2, width + 2): the tiles as the level has them."""
    owners: np.ndarray
    """Of the same shape: see `find_owners`."""
    tiles: np.ndarray
    """(cells,): a building's tile is in all of its cells, and strays are BARE."""
    corners: np.ndarray
    """(cells,): whether the cell is the top left of what stands on it."""
    marks: np.ndarray
    """(cells,): a bit for each figure whose hint shows the cell. A building's corner stands for all of it."""


def new_site(width: int, height: int, sides: Sequence[int]) -> Site:
    """`sides` has the side of each tile."""
    stride, shape = width + 2, (height + 2, width + 2)
    fillers = [len(sides) - 1 if side > 1 else NO_FILLER for side in sides]
    return Site(
        stride=stride,
        steps=np.array([-stride, 1, stride, -1], np.int64),
        large=large_tiles([(side, side) for side in sides], fillers),
        written=np.zeros(shape, np.uint8),
        owners=np.zeros(shape, np.int32),
        tiles=np.zeros(shape[0] * stride, np.uint8),
        corners=np.zeros(shape[0] * stride, bool),
        marks=np.zeros(shape[0] * stride, np.uint16),
    )


@kernel
def find_buildings(site: Site) -> int:
    """Fill `tiles` and `corners` from what is written, and clear `marks`. Returns the number of strays."""
    strays = find_owners(site.large, site.written, site.owners)
    for y in range(site.written.shape[0]):
        for x in range(site.stride):
            cell, owner = y * site.stride + x, site.owners[y, x]
            site.corners[cell], site.marks[cell] = owner == cell, 0
            if owner == cell:
                site.tiles[cell] = site.written[y, x]
            else:
                site.tiles[cell] = BARE if owner == STRAY else site.tiles[owner]
    return strays


@kernel
def mark(site: Site, cell: int, figure: int, is_shown: bool) -> None:
    site.marks[cell] |= int64(is_shown) << figure
