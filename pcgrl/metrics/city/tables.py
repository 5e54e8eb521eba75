"""The city's tiles and figures, and its memory. A *block* is 2x2 cells."""

from typing import NamedTuple

import numpy as np

from pcgrl.metrics.simulated.site import Site, new_site

SIDES = {
    "land": 1,
    "trees": 1,
    "road": 1,
    "wired-road": 1,
    "rail": 1,
    "wire": 1,
    "residential": 3,
    "commercial": 3,
    "industrial": 3,
    "police": 3,
    "coal-plant": 4,
    "nuclear-plant": 4,
    "filler": 1,
}
LAND, TREES, ROAD, WIRED_ROAD, RAIL, WIRE, FIRST_ZONE, _, _, POLICE, COAL_PLANT, NUCLEAR_PLANT, _ = range(len(SIDES))

# The kinds of zone, which are also the first figures. A zone's tile is FIRST_ZONE + its kind.
RESIDENTIAL, COMMERCIAL, INDUSTRIAL, TRAFFIC, RATING, PLANTS, STRAYS, UNPOWERED, NO_EXIT, NETWORKS, STREETS = range(11)
KINDS = 3
ZONE_SIDE, PLANT_SIDE = 3, 4

NO_WAY = 0
"""In place of a cell or of a trip's state. Cell 0 is in the border."""
MOST_MOVES = 30
# A trip's state is its cell x STATES_PER_CELL, plus the direction that it came from or AT_START.
STATES_PER_CELL, AT_START = 8, 4
# Pollution spreads two blocks past the level. Two more rows, one at each end, spare the blur its bounds checks.
MARGIN = 2
GREENERY_SQUARE, POLICE_SQUARE = 4, 8

ZONE = np.dtype(
    [
        ("kind", np.int64),
        ("corner", np.int64),
        # That of its centre.
        ("block", np.int64),
        # A cell, or NO_WAY.
        ("exit", np.int64),
        ("population", np.int64),
        ("stream", np.int64),
        # What land value and pollution add to its appeal.
        ("site_appeal", np.int64),
        # The cell of an industrial zone that is a chimney, or NO_WAY.
        ("chimney", np.int64),
    ]
)
# What was drawn for a zone's turn.
TURN = np.dtype([(name, np.int64) for name in ("zone", "word", "directions", "travels", "goes_on")])
# A block that has road cells, and their number.
ROAD_BLOCK = np.dtype([("block", np.int64), ("roads", np.int64)])
TOTALS = np.dtype(
    [
        # The zones that have power, which are the only ones that take turns.
        ("zones", np.int64),
        ("road_blocks", np.int64),
        ("developed_blocks", np.int64),
        ("powered_share", np.float64),
        ("score", np.float64),
        # At the last election.
        ("size", np.int64),
    ]
)


class Blocks(NamedTuple):
    """Each array has an entry for each block, in reading order, with the margin."""

    stride: int
    is_developed: np.ndarray
    site_value: np.ndarray
    """Land value before pollution and crime."""
    policing: np.ndarray
    plant_pollution: np.ndarray
    land_value: np.ndarray
    pollution: np.ndarray
    crime: np.ndarray
    crowding: np.ndarray
    spare: np.ndarray


class City(NamedTuple):
    site: Site
    blocks: Blocks
    totals: np.ndarray
    """(1,) of TOTALS."""
    zones: np.ndarray
    """Of ZONE."""
    turns: np.ndarray
    """Of TURN."""
    populations: np.ndarray
    census: np.ndarray
    demands: np.ndarray
    """These three have an entry for each kind of zone."""
    records: np.ndarray
    """(2, 2): the workers and the jobs, in the record before the latest and in the latest."""
    sums: np.ndarray
    """Of each figure up to RATING, over the years that are averaged."""

    has_power: np.ndarray
    """(cells,)"""
    block_of: np.ndarray
    """(cells,)"""
    destinations: np.ndarray
    """(cells,): a bit for each kind of zone whose trips end beside this cell."""
    arrivals: np.ndarray
    """(cells,): a bit for each kind of zone whose trips end on this cell."""
    moves: np.ndarray
    """(states x 4,): the state after each of the four draws of a direction, or NO_WAY."""
    road_blocks: np.ndarray
    """Of ROAD_BLOCK. The first is no block: trips by rail add their traffic there, and it is never read."""
    road_block_of: np.ndarray
    """(cells,): the number of a road's entry in `road_blocks`, else 0."""
    traffic: np.ndarray
    """For each of `road_blocks`."""

    trail: np.ndarray
    """Scratch memory for the cells of one trip."""
    flood: np.ndarray
    network_of: np.ndarray
    """Both (cells,), for floods. A network goes by its first cell."""
    trees: np.ndarray
    """(rows, columns): greenery's squares, with a border."""
    stations: np.ndarray
    """(2, rows, columns): policing's squares, with a border of two, before and after a smoothing."""


def new_city(width: int, height: int) -> City:
    site = new_site(width, height, list(SIDES.values()))
    cells, stride = len(site.tiles), (width + 1) // 2 + 2 * MARGIN
    blocks = stride * ((height + 1) // 2 + 2 * MARGIN + 2)
    y, x = np.divmod(np.arange(cells), site.stride)
    return City(
        site=site,
        blocks=Blocks(stride, *(np.zeros(blocks, np.int32) for _ in Blocks._fields[1:])),
        totals=np.zeros(1, TOTALS),
        zones=np.zeros(width * height // ZONE_SIDE**2, ZONE),
        turns=np.zeros(width * height // ZONE_SIDE**2, TURN),
        populations=np.zeros(KINDS, np.int64),
        census=np.zeros(KINDS, np.int64),
        demands=np.zeros(KINDS, np.int64),
        records=np.zeros((2, 2), np.int64),
        sums=np.zeros(RATING + 1),
        has_power=np.zeros(cells, bool),
        block_of=(((y - 1) // 2 + MARGIN + 1) * stride + (x - 1) // 2 + MARGIN).astype(np.uint32),
        destinations=np.zeros(cells, np.uint8),
        arrivals=np.zeros(cells, np.uint8),
        moves=np.zeros(cells * STATES_PER_CELL * 4, np.uint32),
        road_blocks=np.zeros(blocks, ROAD_BLOCK),
        road_block_of=np.zeros(cells, np.uint32),
        traffic=np.zeros(blocks, np.int32),
        trail=np.zeros(MOST_MOVES, np.uint32),
        flood=np.zeros(cells, np.uint32),
        network_of=np.zeros(cells, np.uint32),
        trees=np.zeros((height // GREENERY_SQUARE + 3, width // GREENERY_SQUARE + 3), np.int64),
        stations=np.zeros((2, height // POLICE_SQUARE + 5, width // POLICE_SQUARE + 5), np.int64),
    )
