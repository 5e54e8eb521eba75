"""Queues, and what a building does for a guest.

A building serves one guest a tick, so a guest's tick is known as it joins. Each tick lists the guests that it serves.
"""

from typing import Any

from pcgrl.grid.bitboard import non_negative
from pcgrl.metrics.park.guests import cheer
from pcgrl.metrics.park.tables import FIRST_AID, FIRST_RIDE, NO_VISIT, PRICE, SICKENING, TICKS, Park
from pcgrl.runtime.jit import int64, kernel

STALL_JOY, CURE_JOY = 20, 30
WEAK_STOMACH, CURED = 2, 35
MOST_QUEASINESS = 255.0


@kernel
def join_queue(park: Park, number: int, tick: int) -> None:
    """At the door on which the guest stands. Only first aid holds it there."""
    guest, totals = park.guests[number], park.totals[0]
    door = non_negative(guest.cell)
    tile, served_at = int64(park.site.tiles[door]), non_negative(max(tick, park.free_from[door]))
    if tile == FIRST_AID:
        guest.is_in_first_aid = True
        return
    if tile >= FIRST_RIDE:
        guest.ridden |= 1 << tile
    if served_at < TICKS:
        totals.visits += 1
        visit = park.visits[totals.visits]
        visit.guest, visit.tile, visit.next = number, tile, park.first_visits[served_at]
        park.first_visits[served_at], park.free_from[door] = totals.visits, served_at + 1


@kernel
def _ride(guest: Any, tile: int) -> None:
    """Only a guest who asks for no thrill at all enjoys a ride."""
    is_weak = guest.stomach == WEAK_STOMACH
    if guest.floor == 0:
        cheer(guest, 35 if is_weak else 20)
    else:
        cheer(guest, -95 if is_weak else -50)
    gloom = min(max(256 - guest.happiness, 64), 200)
    rise = (SICKENING[tile] * gloom >> 4) * max(128.0, guest.hunger) / 64 / guest.stomach
    guest.queasiness = min(guest.queasiness + rise, MOST_QUEASINESS)


@kernel
def serve_queues(park: Park, tick: int) -> None:
    number = int64(park.first_visits[tick])
    while number != NO_VISIT:
        visit = park.visits[number]
        park.totals[0].takings += PRICE[visit.tile]
        if visit.tile >= FIRST_RIDE:
            _ride(park.guests[visit.guest], visit.tile)
        else:
            cheer(park.guests[visit.guest], STALL_JOY)
        number = visit.next


@kernel
def give_first_aid(park: Park) -> None:
    for number in range(len(park.guests)):
        guest = park.guests[number]
        if guest.is_in_first_aid and guest.nausea <= CURED:
            guest.is_in_first_aid = False
            cheer(guest, CURE_JOY)
        elif guest.is_in_first_aid:
            guest.nausea -= 1
            guest.queasiness = guest.nausea
