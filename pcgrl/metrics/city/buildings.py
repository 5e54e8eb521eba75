"""What a building's cells are as its population changes: homes, workplaces or chimneys."""

from typing import Any

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.city.tables import (
    COAL_PLANT,
    COMMERCIAL,
    FIRST_ZONE,
    INDUSTRIAL,
    NO_WAY,
    NUCLEAR_PLANT,
    POLICE,
    RESIDENTIAL,
    TREES,
    ZONE_SIDE,
    City,
)
from pcgrl.metrics.city.trips import is_road, set_destination
from pcgrl.runtime.jit import kernel

# Whose trips end beside a cell.
NOBODY = 0
HOME = 1 << COMMERCIAL | 1 << INDUSTRIAL
BUSINESS = 1 << RESIDENTIAL | 1 << COMMERCIAL
PUBLIC_JOB = 1 << RESIDENTIAL
NUCLEAR_JOB_CELLS = 6
COAL_POLLUTION = 100
LEAST_WITH_A_CHIMNEY = 3


@kernel
def _destination_at_start(tile: int, x: int, y: int, side: int) -> int:
    """For the cell at x, y within a building."""
    if tile == COAL_PLANT:
        is_chimney = x >= 2 and y < 2
        return NOBODY if is_chimney else PUBLIC_JOB
    if tile == NUCLEAR_PLANT:
        return PUBLIC_JOB if y * side + x < NUCLEAR_JOB_CELLS else NOBODY
    if tile == POLICE:
        return PUBLIC_JOB
    return NOBODY if tile == FIRST_ZONE + RESIDENTIAL else BUSINESS


@kernel
def open_buildings(city: City) -> None:
    """Start with no homes. Workplaces end trips even while they are empty, or have no power."""
    site = city.site
    clear(city.destinations)
    clear(city.arrivals)
    clear(city.blocks.plant_pollution)
    for corner in range(len(site.tiles)):
        tile = site.tiles[corner]
        if tile >= FIRST_ZONE and site.corners[corner]:
            side = site.large.widths[tile]
            for y in range(side):
                for x in range(side):
                    cell, kinds = corner + y * site.stride + x, _destination_at_start(tile, x, y, side)
                    set_destination(city, cell, kinds)
                    if tile == COAL_PLANT and kinds != NOBODY:
                        city.blocks.plant_pollution[city.block_of[cell]] += COAL_POLLUTION


@kernel
def add_home(city: City, corner: int) -> None:
    """On the free outer cell that is beside the most roads and trees."""
    site, best, best_score = city.site, corner, -1
    for y in range(ZONE_SIDE):
        for x in range(ZONE_SIDE):
            cell = corner + y * site.stride + x
            if city.destinations[cell] == NOBODY and (x != 1 or y != 1):
                score = 0
                for step in site.steps:
                    score += is_road(site.tiles[cell + step]) or site.tiles[cell + step] == TREES
                if score > best_score:
                    best, best_score = cell, score
    set_destination(city, best, HOME)


@kernel
def remove_home(city: City, corner: int) -> None:
    """The top one in the leftmost column."""
    for x in range(ZONE_SIDE):
        for y in range(ZONE_SIDE):
            cell = corner + y * city.site.stride + x
            if city.destinations[cell] == HOME:
                set_destination(city, cell, NOBODY)
                return


@kernel
def move_chimney(city: City, zone: Any, coin: int) -> None:
    """A large industrial zone has one, in the middle or on the right of its top row."""
    if zone.chimney != NO_WAY:
        set_destination(city, zone.chimney, BUSINESS)
    zone.chimney = NO_WAY
    if zone.population >= LEAST_WITH_A_CHIMNEY:
        zone.chimney = zone.corner + 1 + coin
        set_destination(city, zone.chimney, NOBODY)
