"""A guest's tastes and mood, and the parts of its random word."""

from typing import Any

import numpy as np

from pcgrl.metrics.park.tables import FILLER, FIRST_RIDE, FOOD_STALL, GRASS, NOWHERE, SICKENING, THRILL, Park
from pcgrl.metrics.simulated.draws import draw_evenly, random_word
from pcgrl.runtime.jit import kernel

TRAITS = 5
FLOOR, HUNGER, STOMACH, THIRST, CEILING = range(TRAITS)
WALKING_PART, DISGUST_PART, WANDERING_PART = range(3)
VOMIT_BITS, CRAVING_BIT = 0, 8

FIRST_HAPPINESS, MOST_HAPPINESS = 128, 255
STOMACHS = (2, 2, 4, 4, 4, 8, 8, 8, 8, 8, 8, 8)
TIMID_GUESTS = DARING_GUESTS = 2
PECKISH, QUEASY = 50, 160

_RIDES = range(FIRST_RIDE, FILLER)
_SICKENING_RIDES = sum(1 << ride for ride in _RIDES if SICKENING[ride] == SICKENING.max())
_TOO_THRILLING = int(THRILL.max()) + 1
# For each thrill, a bit mask of the rides that have less.
_RIDES_BELOW = np.array(
    [sum(1 << ride for ride in _RIDES if THRILL[ride] < thrill) for thrill in range(_TOO_THRILLING + 1)], np.int64
)


@kernel
def admit_guest(park: Park, number: int, stream: int, run: int) -> None:
    """The same guests visit every park. Their traits are spread over the runs, so that no seed has a lucky crowd."""
    guest = park.guests[number]
    guest.stream, guest.cell, guest.route_end = random_word(stream, TRAITS + run), park.gate, park.gate
    guest.goal, guest.goal_tile = NOWHERE, GRASS
    guest.has_map = guest.ridden = guest.is_in_first_aid = guest.nausea = 0
    guest.happiness, guest.queasiness = FIRST_HAPPINESS, 0.0
    guest.hunger, guest.thirst = draw_evenly(stream, HUNGER, run, 256), draw_evenly(stream, THIRST, run, 256)
    guest.stomach = STOMACHS[draw_evenly(stream, STOMACH, run, len(STOMACHS))]
    if number < TIMID_GUESTS:
        guest.floor, guest.ceiling = 0, 8
    elif number < TIMID_GUESTS + DARING_GUESTS:
        guest.floor, guest.ceiling = 7, 10
    else:
        guest.floor = draw_evenly(stream, FLOOR, run, 7)
        guest.ceiling = min(10, 8 + draw_evenly(stream, CEILING, run, 8))


@kernel
def cheer(guest: Any, happiness: int) -> None:
    guest.happiness = min(max(guest.happiness + happiness, 0), MOST_HAPPINESS)


@kernel
def accepted_tiles(guest: Any) -> int:
    """A bit mask of the buildings that it would use. A happier guest takes a wider range of thrills."""
    least = max(0, 100 * guest.floor - guest.happiness) // 33
    most = (100 * guest.ceiling + guest.happiness) // 33
    tiles = _RIDES_BELOW[min(most + 1, _TOO_THRILLING)] & ~_RIDES_BELOW[least]
    if guest.nausea > QUEASY:
        tiles &= ~_SICKENING_RIDES
    return tiles | (1 << FOOD_STALL if guest.hunger < PECKISH else 0)
