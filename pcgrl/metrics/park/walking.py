"""Where a guest goes in a tick."""

from typing import Any

from pcgrl.grid.bitboard import non_negative
from pcgrl.metrics.park.guests import DISGUST_PART, WALKING_PART, accepted_tiles, cheer
from pcgrl.metrics.park.puddles import sees_puddles
from pcgrl.metrics.park.queues import join_queue
from pcgrl.metrics.park.routes import first_door, nearest_door, signpost
from pcgrl.metrics.park.tables import GRASS, KIOSK, NOWHERE, PATH, Park
from pcgrl.metrics.simulated.draws import draw_below
from pcgrl.runtime.jit import int64, kernel

DISGUST_PERCENT, DISGUST = 15, 17


@kernel
def stroll(park: Park, guest: Any, part: int) -> None:
    cell = non_negative(guest.cell)
    link = non_negative(draw_below(guest.word, part, int64(park.link_counts[cell])))
    guest.goal = guest.route_end = park.stroll_ends[cell, link]
    guest.goal_tile, guest.stroll_step = GRASS, park.stroll_steps[cell, link]


@kernel
def _choose_from_map(park: Park, guest: Any) -> bool:
    """Head for the nearest building that it accepts and has not ridden. Returns False if it accepts none."""
    accepted = accepted_tiles(guest) & park.totals[0].tiles
    if not accepted:
        return False
    new = accepted & ~guest.ridden
    door = nearest_door(park, guest.cell, new) if new else first_door(park, accepted)
    guest.goal, guest.goal_tile, guest.stroll_step = door, park.site.tiles[door], 0
    if park.is_reachable[door]:
        guest.route_end = door
    return True


@kernel
def _pass_door(park: Park, guest: Any, tile: int) -> bool:
    """For a door that it had not aimed at. Returns whether it joins the queue."""
    guest.has_map |= tile == KIOSK
    return accepted_tiles(guest) >> tile & 1 != 0


@kernel
def walk(park: Park, number: int, tick: int) -> None:
    guest = park.guests[number]
    if guest.goal == NOWHERE and not (guest.has_map and _choose_from_map(park, guest)):
        stroll(park, guest, WALKING_PART)
    aim, aims_at_building = guest.goal, guest.goal_tile != GRASS
    if guest.cell == guest.route_end:
        stroll(park, guest, WALKING_PART)
    if park.totals[0].puddles and draw_below(guest.word, DISGUST_PART, 100) < DISGUST_PERCENT:
        cheer(guest, -DISGUST if sees_puddles(park, guest.cell) else 0)
    if guest.stroll_step:
        guest.cell += guest.stroll_step
    else:
        guest.cell += park.site.steps[park.signposts[signpost(park, guest.route_end), guest.cell] - 1]

    tile = int64(park.site.tiles[non_negative(guest.cell)])
    joins = aims_at_building if guest.cell == aim else tile > PATH and _pass_door(park, guest, tile)
    if joins:
        join_queue(park, number, tick)
    if joins or guest.cell == aim:
        guest.goal, guest.goal_tile = NOWHERE, GRASS
