"""A guest's nausea, hunger and thirst, and the buildings that they make it want."""

from typing import Any

from pcgrl.metrics.park.guests import CRAVING_BIT, VOMIT_BITS, WANDERING_PART
from pcgrl.metrics.park.puddles import leave_puddle
from pcgrl.metrics.park.routes import nearest_door
from pcgrl.metrics.park.tables import DRINK_STALL, FIRST_AID, FOOD_STALL, Park
from pcgrl.metrics.park.walking import stroll
from pcgrl.metrics.simulated.draws import draw_bits
from pcgrl.runtime.jit import kernel

NAUSEA_STEP, SICK, VERY_SICK, RELIEF = 4, 128, 200, 30
HUNGRY, THIRSTY = 10, 25
DIGESTING_EVERY, CRAVING_EVERY = 4, 8


@kernel
def _want(park: Park, guest: Any, tile: int) -> None:
    """The nearest becomes its goal, but its route stays as it is."""
    if guest.goal_tile != tile and park.totals[0].tiles >> tile & 1:
        guest.goal, guest.goal_tile = nearest_door(park, guest.cell, 1 << tile), tile


@kernel
def _feel_sick(park: Park, guest: Any, tick: int) -> None:
    if draw_bits(guest.word, VOMIT_BITS, 8) <= (guest.nausea - SICK) >> 1:
        guest.queasiness, guest.hunger = guest.queasiness / 2, guest.hunger / 2
        guest.nausea -= RELIEF
        park.totals[0].vomits += 1
        leave_puddle(park, guest.cell, tick)
    if guest.nausea >= VERY_SICK and not guest.is_in_first_aid:
        if park.totals[0].tiles >> FIRST_AID & 1:
            _want(park, guest, FIRST_AID)
        else:
            stroll(park, guest, WANDERING_PART)


@kernel
def _digest(guest: Any, tick: int) -> None:
    hunger, thirst = guest.hunger, guest.thirst
    if tick % DIGESTING_EVERY == 0:
        hunger -= 15 if hunger >= 15 else 0
        hunger -= 2 if hunger >= 3 else 0
        thirst -= 4 if thirst >= 5 else 0
    guest.hunger = max(0.0, hunger - 2) if hunger < 10 else hunger
    guest.thirst = max(0, thirst - 1) if thirst < 10 else thirst


@kernel
def update_body(park: Park, guest: Any, tick: int) -> None:
    rise = guest.queasiness - guest.nausea
    guest.nausea += NAUSEA_STEP * (int(rise > NAUSEA_STEP) - int(rise < -NAUSEA_STEP))
    if guest.nausea > SICK:
        _feel_sick(park, guest, tick)
    _digest(guest, tick)
    if tick % CRAVING_EVERY == 0:
        is_hungry, is_thirsty = guest.hunger <= HUNGRY, guest.thirst <= THIRSTY
        if is_hungry or is_thirsty:
            prefers_food = not is_thirsty or draw_bits(guest.word, CRAVING_BIT, 1) == 0
            _want(park, guest, FOOD_STALL if is_hungry and prefers_food else DRINK_STALL)
