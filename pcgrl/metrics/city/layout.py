"""What follows from a city's tiles alone: power, exits, and the zones that will take turns."""

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.city.land import appraise_land, police_land, post_station
from pcgrl.metrics.city.tables import (
    COAL_PLANT,
    FIRST_ZONE,
    NETWORKS,
    NO_EXIT,
    NO_WAY,
    PLANT_SIDE,
    PLANTS,
    POLICE,
    STRAYS,
    STREETS,
    UNPOWERED,
    WIRE,
    WIRED_ROAD,
    City,
)
from pcgrl.metrics.city.trips import is_way, map_ways
from pcgrl.metrics.simulated.site import find_buildings, mark
from pcgrl.runtime.jit import kernel

# The (x, y) beside a 3x3 building, clockwise from the one above its corner.
_AROUND = np.array(
    [(0, -1), (1, -1), (2, -1), (3, 0), (3, 1), (3, 2), (2, 3), (1, 3), (0, 3), (-1, 2), (-1, 1), (-1, 0)]
)


@kernel
def _spread_power(city: City) -> None:
    tiles, found = city.site.tiles, 0
    for cell in range(len(tiles)):
        city.has_power[cell] = tiles[cell] >= COAL_PLANT
        if city.has_power[cell]:
            city.flood[found] = cell
            found += 1
    while found:
        found -= 1
        cell = city.flood[found]
        mark(city.site, cell, UNPOWERED, True)
        for step in city.site.steps:
            beside = cell + step
            if (tiles[beside] >= WIRE or tiles[beside] == WIRED_ROAD) and not city.has_power[beside]:
                city.has_power[beside], city.flood[found] = True, beside
                found += 1


@kernel
def _find_networks(city: City, figures: np.ndarray) -> None:
    tiles, network_of, largest = city.site.tiles, city.network_of, -1
    clear(network_of)
    for first in range(len(tiles)):
        if not is_way(tiles[first]) or network_of[first]:
            continue
        city.flood[0], network_of[first], found, size = first, first, 1, 0
        while found:
            found, size = found - 1, size + 1
            cell = city.flood[found]
            for step in city.site.steps:
                if is_way(tiles[cell + step]) and not network_of[cell + step]:
                    network_of[cell + step], city.flood[found] = first, cell + step
                    found += 1
        figures[NETWORKS] += 1
        if size > figures[STREETS]:
            figures[STREETS], largest = size, first
    for cell in range(len(tiles)):
        mark(city.site, cell, STREETS, network_of[cell] == largest)


@kernel
def _find_exit(city: City, corner: int) -> int:
    for index in range(len(_AROUND)):
        cell = corner + _AROUND[index, 1] * city.site.stride + _AROUND[index, 0]
        if is_way(city.site.tiles[cell]):
            return cell
    return NO_WAY


@kernel
def read_layout(city: City, figures: np.ndarray) -> None:
    site, totals = city.site, city.totals[0]
    clear(figures)
    clear(city.stations)
    figures[STRAYS] = find_buildings(site)
    _find_networks(city, figures)
    _spread_power(city)
    totals.zones = buildings = powered = centres_x = centres_y = 0
    for corner in range(len(site.tiles)):
        tile, has_power = site.tiles[corner], city.has_power[corner]
        if tile < FIRST_ZONE or not site.corners[corner]:
            continue
        buildings, powered = buildings + 1, powered + has_power
        # With the border, a corner's column and row are those that the centre has in the level.
        centres_x, centres_y = centres_x + corner % site.stride, centres_y + corner // site.stride
        if tile >= COAL_PLANT:
            figures[PLANTS] += PLANT_SIDE * PLANT_SIDE
            continue
        centre, way_out = corner + site.stride + 1, _find_exit(city, corner)
        if tile == POLICE:
            post_station(city, centre, way_out)
            continue
        figures[UNPOWERED] += not has_power
        figures[NO_EXIT] += way_out == NO_WAY
        mark(site, corner, NO_EXIT, way_out == NO_WAY)
        if has_power:
            zone = city.zones[totals.zones]
            zone.kind, zone.corner, zone.block, zone.exit = tile - FIRST_ZONE, corner, city.block_of[centre], way_out
            totals.zones += 1
    buildings = max(1, buildings)
    totals.powered_share = powered / buildings
    appraise_land(city, centres_x // buildings, centres_y // buildings)
    police_land(city)
    map_ways(city)
