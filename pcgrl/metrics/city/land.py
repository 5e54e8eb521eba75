"""What never changes in a block: whether it is developed, what its site is worth, and how well it is policed."""

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.city.tables import GREENERY_SQUARE, NO_WAY, POLICE_SQUARE, TREES, City
from pcgrl.runtime.jit import kernel

GREENERY_PER_TREE = 15
STATION_STRENGTH, POLICE_SMOOTHINGS = 1000, 3
# Policing spreads into the inner of the two squares round the level, and back from there.
POLICE_BORDER = 2


@kernel
def _beside(squares: np.ndarray, x: int, y: int) -> int:
    return squares[y - 1, x] + squares[y + 1, x] + squares[y, x - 1] + squares[y, x + 1]


@kernel
def appraise_land(city: City, centre_x: int, centre_y: int) -> None:
    """Land is worth more near the town centre, and among trees."""
    site, blocks, trees = city.site, city.blocks, city.trees
    height, width = site.written.shape[0] - 2, site.stride - 2
    clear(trees)
    clear(blocks.is_developed)
    for y in range(height):
        for x in range(width):
            cell = (y + 1) * site.stride + x + 1
            if site.tiles[cell] == TREES:
                trees[y // GREENERY_SQUARE + 1, x // GREENERY_SQUARE + 1] += GREENERY_PER_TREE
            elif site.tiles[cell] > TREES:
                blocks.is_developed[city.block_of[cell]] = 1
    city.totals[0].developed_blocks = 0
    for y in range(0, height, 2):
        for x in range(0, width, 2):
            block = city.block_of[(y + 1) * site.stride + x + 1]
            column, row = x // GREENERY_SQUARE + 1, y // GREENERY_SQUARE + 1
            greenery = (trees[row, column] + _beside(trees, column, row) // 4) % 256 // 2
            blocks.site_value[block] = 4 * (34 - (abs(x - centre_x) + abs(y - centre_y)) // 2) + greenery
            city.totals[0].developed_blocks += blocks.is_developed[block]


@kernel
def post_station(city: City, centre: int, way_out: int) -> None:
    strength = STATION_STRENGTH if city.has_power[centre] else STATION_STRENGTH // 2
    cell = way_out
    if way_out == NO_WAY:
        cell, strength = centre, strength // 2
    x, y = cell % city.site.stride - 1, cell // city.site.stride - 1
    city.stations[0, y // POLICE_SQUARE + POLICE_BORDER, x // POLICE_SQUARE + POLICE_BORDER] += strength


@kernel
def police_land(city: City) -> None:
    """Call this once all the stations are posted."""
    for smoothing in range(POLICE_SMOOTHINGS):
        before, after = city.stations[smoothing % 2], city.stations[1 - smoothing % 2]
        for y in range(1, before.shape[0] - 1):
            for x in range(1, before.shape[1] - 1):
                after[y, x] = (before[y, x] + _beside(before, x, y) // 4) // 2
    smoothed = city.stations[POLICE_SMOOTHINGS % 2]
    for y in range(0, city.site.written.shape[0] - 2, 2):
        for x in range(0, city.site.stride - 2, 2):
            block = city.block_of[(y + 1) * city.site.stride + x + 1]
            city.blocks.policing[block] = smoothed[
                y // POLICE_SQUARE + POLICE_BORDER, x // POLICE_SQUARE + POLICE_BORDER
            ]
