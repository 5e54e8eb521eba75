"""The park's tiles and figures, and its memory. A building's *door* is its top left cell, and stands for it."""

from typing import NamedTuple

import numpy as np

from pcgrl.metrics.simulated.site import Site, new_site


class ParkTile(NamedTuple):
    side: int = 1
    thrill: int = 0
    sickening: int = 0
    price: int = 0


TILES = {
    "grass": ParkTile(),
    "path": ParkTile(),
    "food-stall": ParkTile(price=5),
    "drink-stall": ParkTile(price=5),
    "kiosk": ParkTile(),
    "first-aid": ParkTile(),
    "shop": ParkTile(),
    "circus": ParkTile(2, 10, 0, 10),
    "tower": ParkTile(2, 10, 0, 10),
    "slide": ParkTile(2, 10, 0, 10),
    "crooked-house": ParkTile(2, 8, 0, 10),
    "cinema": ParkTile(2, 10, 0, 15),
    "motion-simulator": ParkTile(2, 10, 10, 15),
    "twister": ParkTile(2, 20, 10, 15),
    "flying-carpet": ParkTile(2, 30, 10, 15),
    "boats": ParkTile(10, 6, 0, 10),
    "car-ride": ParkTile(10, 10, 10, 10),
    "log-flume": ParkTile(10, 30, 6, 20),
    "roller-coaster": ParkTile(10, 30, 10, 20),
    "filler": ParkTile(),
}
GRASS, PATH, FOOD_STALL, DRINK_STALL, KIOSK, FIRST_AID, SHOP, FIRST_RIDE = range(8)
TILE_COUNT = len(TILES)
FILLER = TILE_COUNT - 1
SIDE, THRILL, SICKENING, PRICE = np.array(list(TILES.values()), np.int64).T.copy()

INCOME, HAPPINESS, VOMITS, RIDES, STRAYS, UNREACHABLE, IDLE_PATHS, PATHS, REMOTE = range(9)
GUESTS, TICKS = 10, 200
NOWHERE = 0
"""In place of a cell. Cell 0 is in the border."""
NO_VISIT = 0
# The ways to this many doors are remembered, which on all but large maps is every door.
MOST_SIGNPOSTED_DOORS = 256

GUEST = np.dtype(
    [
        ("stream", np.int64),
        # The random word of this tick.
        ("word", np.int64),
        ("cell", np.int64),
        # A cell, or NOWHERE.
        ("goal", np.int64),
        # The tile of the building that it means to use there. A stroll's goal is only a cell, and has GRASS.
        ("goal_tile", np.int64),
        # Its route is empty once it stands on this.
        ("route_end", np.int64),
        # What each move of a stroll adds to its cell. With 0, it follows a shortest route.
        ("stroll_step", np.int64),
        ("has_map", np.int64),
        # A bit mask of tiles.
        ("ridden", np.int64),
        ("is_in_first_aid", np.int64),
        ("happiness", np.int64),
        ("nausea", np.int64),
        ("queasiness", np.float64),
        # Low means needy, for both.
        ("hunger", np.float64),
        ("thirst", np.int64),
        ("stomach", np.int64),
        # The least and the most thrill that it likes.
        ("floor", np.int64),
        ("ceiling", np.int64),
    ]
)
# A guest's place in a queue. `next` is another that is served in the same tick.
VISIT = np.dtype([("guest", np.int64), ("tile", np.int64), ("next", np.int64)])
TOTALS = np.dtype(
    [
        ("doors", np.int64),
        # A bit mask of the buildings' tiles.
        ("tiles", np.int64),
        ("signposted_doors", np.int64),
        ("visits", np.int64),
        ("puddles", np.int64),
        ("takings", np.int64),
        ("vomits", np.int64),
    ]
)


class Park(NamedTuple):
    site: Site
    gate: int
    columns: np.ndarray
    rows: np.ndarray
    """Both (cells,)."""
    totals: np.ndarray
    """(1,) of TOTALS."""
    guests: np.ndarray
    """Of GUEST."""

    doors: np.ndarray
    """The cells, in reading order."""
    links: np.ndarray
    """(cells,): a bit for each direction in which the cell is linked."""
    link_counts: np.ndarray
    is_reachable: np.ndarray
    """Both (cells,)."""
    stroll_steps: np.ndarray
    stroll_ends: np.ndarray
    """Both (cells, 4): for each of the cell's links, the step along it, and where a stroll that way ends."""
    nearest: np.ndarray
    knows_nearest: np.ndarray
    """(cells, tiles): see `routes.nearest_door`. And (cells,): whether that row has been worked out."""
    signposts: np.ndarray
    """(slots, cells): 1 + the direction of a shortest route to one door."""
    slot_of: np.ndarray
    door_in: np.ndarray
    """(cells,): the slot that a door had last. And (slots,): the door that each has now."""
    flood: np.ndarray
    links_left: np.ndarray
    """Both (cells,): scratch memory."""

    visits: np.ndarray
    """Of VISIT. The first is NO_VISIT."""
    first_visits: np.ndarray
    """(TICKS,): one of the visits that are served in each."""
    free_from: np.ndarray
    """(cells,): the tick by which a door's queue will be empty."""
    puddles: np.ndarray
    dry_from: np.ndarray
    """The cells that have a puddle. And (cells,): the tick from which each has none."""


def new_park(width: int, height: int) -> Park:
    site = new_site(width, height, SIDE.tolist())
    cells, slots = len(site.tiles), min(MOST_SIGNPOSTED_DOORS, width * height)
    rows, columns = np.divmod(np.arange(cells), site.stride)
    return Park(
        site=site,
        # Column 0 of row 1, or of the only row.
        gate=min(2, height) * site.stride + 1,
        columns=columns,
        rows=rows,
        totals=np.zeros(1, TOTALS),
        guests=np.zeros(GUESTS, GUEST),
        doors=np.zeros(cells, np.uint32),
        links=np.zeros(cells, np.uint8),
        link_counts=np.zeros(cells, np.uint8),
        is_reachable=np.zeros(cells, bool),
        stroll_steps=np.zeros((cells, 4), np.int32),
        stroll_ends=np.zeros((cells, 4), np.uint32),
        nearest=np.zeros((cells, TILE_COUNT), np.int32),
        knows_nearest=np.zeros(cells, bool),
        signposts=np.zeros((slots, cells), np.uint8),
        slot_of=np.zeros(cells, np.uint32),
        door_in=np.zeros(slots, np.uint32),
        flood=np.zeros(cells, np.uint32),
        links_left=np.zeros(cells, np.uint8),
        visits=np.zeros(1 + GUESTS * TICKS, VISIT),
        first_visits=np.zeros(TICKS, np.uint32),
        free_from=np.zeros(cells, np.int32),
        puddles=np.zeros(cells, np.uint32),
        dry_from=np.zeros(cells, np.int32),
    )
