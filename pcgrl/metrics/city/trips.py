"""Trips, which are random walks along roads and rails, and the traffic that they make."""

import numpy as np

from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.metrics.city.tables import AT_START, MOST_MOVES, NO_WAY, RAIL, ROAD, STATES_PER_CELL, WIRED_ROAD, City
from pcgrl.runtime.jit import int64, kernel

TRAFFIC_PER_TRIP, MOST_TRAFFIC = 50, 240
JAM, DECAY_IN_A_JAM, DECAY = 200, 34, 24


@kernel
def is_way(tile: int) -> bool:
    return ROAD <= tile <= RAIL


@kernel
def is_road(tile: int) -> bool:
    return ROAD <= tile <= WIRED_ROAD


@kernel
def _list_moves(city: City, cell: int) -> None:
    """A trip draws a direction, and turns clockwise until it finds a way that does not lead straight back."""
    steps, open_ways = city.site.steps, 0
    for direction in range(4):
        open_ways |= int64(is_way(city.site.tiles[cell + steps[direction]])) << direction
    for came_from in range(AT_START + 1):
        allowed = open_ways & ~(1 << came_from)
        for drawn in range(4):
            state, direction = NO_WAY, drawn
            if allowed:
                while not allowed >> direction & 1:
                    direction = (direction + 1) & 3
                state = (cell + steps[direction]) * STATES_PER_CELL + ((direction + 2) & 3)
            city.moves[(cell * STATES_PER_CELL + came_from) * 4 + drawn] = state


@kernel
def map_ways(city: City) -> None:
    """Work out every move that a trip can make, and number the blocks that can have traffic."""
    tiles, numbers, count = city.site.tiles, city.blocks.spare, 1
    clear(numbers)
    clear(city.road_block_of)
    for cell in range(len(tiles)):
        if is_way(tiles[cell]):
            _list_moves(city, cell)
        if is_road(tiles[cell]):
            block = city.block_of[cell]
            if numbers[block] == 0:
                numbers[block], city.road_blocks[count].block, city.road_blocks[count].roads = count, block, 0
                count += 1
            city.road_block_of[cell] = numbers[block]
            city.road_blocks[numbers[block]].roads += 1
    city.totals[0].road_blocks = count
    clear(numbers)


@kernel
def set_destination(city: City, cell: int, kinds: int) -> None:
    """From now on, trips end beside this cell for the kinds of zone in the bit mask `kinds`."""
    ends, stride = city.destinations, city.site.stride
    if ends[cell] == kinds:
        return
    ends[cell] = kinds
    for step in city.site.steps:
        way = cell + step
        if is_way(city.site.tiles[way]):
            city.arrivals[way] = ends[way - stride] | ends[way + 1] | ends[way + stride] | ends[way - 1]


@kernel
def make_trip(city: City, start: int, kind: int, directions: int) -> bool:
    """`directions` has two random bits for each move. Returns whether the trip found a destination."""
    state, wanted = np.uint64(start * STATES_PER_CELL + AT_START), 1 << kind
    for move in range(MOST_MOVES):
        state = np.uint64(city.moves[state * np.uint64(4) + np.uint64(directions >> 2 * move & 3)])
        if state == NO_WAY:
            return False
        cell = state // np.uint64(STATES_PER_CELL)
        city.trail[move] = cell
        if city.arrivals[cell] & wanted:
            for pair in range((move + 1) >> 1):
                block = city.road_block_of[city.trail[non_negative(2 * pair + 1)]]
                city.traffic[block] = min(city.traffic[block] + TRAFFIC_PER_TRIP, MOST_TRAFFIC)
            return True
    return False


@kernel
def total_traffic(city: City) -> int:
    total = 0
    for index in range(1, city.totals[0].road_blocks):
        total += city.traffic[non_negative(index)]
    return total


@kernel
def decay_traffic(city: City) -> None:
    traffic = city.traffic
    for index in range(city.totals[0].road_blocks):
        traffic[index] = max(0, traffic[index] - (DECAY_IN_A_JAM if traffic[index] > JAM else DECAY))
