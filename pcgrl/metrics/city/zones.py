"""A zone's turn: it may make a trip, and then grow or shrink by a step."""

from typing import Any

from pcgrl.grid.bitboard import non_negative
from pcgrl.metrics.city.buildings import add_home, move_chimney, remove_home
from pcgrl.metrics.city.tables import COMMERCIAL, INDUSTRIAL, NO_WAY, RESIDENTIAL, City
from pcgrl.metrics.city.trips import make_trip
from pcgrl.metrics.simulated.draws import draw_below, draw_bits, random_word
from pcgrl.runtime.jit import kernel

# By kind of zone.
MOST_PEOPLE = (40, 5, 4)
# The chance of a trip is the population over one of these.
RESIDENTS_PER_TRIP, WORKERS_PER_TRIP = 36, 6
# A residential zone grows by single homes up to this population, and then by as many people at once.
MOST_HOUSES = 8
MOST_POLLUTION, CROWDING_FOR_FLATS, LAND_VALUE_PER_SHOP = 128, 64, 32
# With no appeal, a zone tries to grow this often in 65,536. It never does below -NEUTRAL, nor shrinks above NEUTRAL.
EVEN_CHANCE, NEUTRAL = 6388, 350
# The parts of a turn's random word, and its further bits.
TRIP_PART, GROWTH_PART, SHRINKING_PART = range(3)
GO_ON_BITS, FAILURE_BITS, CHIMNEY_BIT = 0, 3, 5


@kernel
def _change(city: City, zone: Any, people: int, word: int) -> None:
    zone.population += people
    city.populations[zone.kind] += people
    if zone.kind == INDUSTRIAL:
        move_chimney(city, zone, draw_bits(word, CHIMNEY_BIT, 1))
    elif zone.kind == RESIDENTIAL and people == 1:
        add_home(city, zone.corner)
    elif zone.kind == RESIDENTIAL and people == -1:
        remove_home(city, zone.corner)


@kernel
def _try_to_grow(city: City, zone: Any, word: int) -> None:
    blocks, people, step = city.blocks, zone.population, 1
    can_grow = people < MOST_PEOPLE[zone.kind]
    if zone.kind == COMMERCIAL:
        can_grow &= people <= blocks.land_value[zone.block] // LAND_VALUE_PER_SHOP
    elif zone.kind == RESIDENTIAL:
        can_grow &= blocks.pollution[zone.block] <= MOST_POLLUTION
        can_grow &= people > 0 or draw_bits(word, FAILURE_BITS, 2) > 0
        can_grow &= people != MOST_HOUSES or blocks.crowding[zone.block] > CROWDING_FOR_FLATS
        step = 1 if people < MOST_HOUSES else MOST_HOUSES
    if can_grow:
        _change(city, zone, step, word)


@kernel
def _shrink(city: City, zone: Any, word: int) -> None:
    if zone.population:
        _change(city, zone, -MOST_HOUSES if zone.population > MOST_HOUSES else -1, word)


@kernel
def _grow_or_shrink(city: City, zone: Any, word: int, is_stranded: bool) -> None:
    appeal = city.demands[zone.kind] + zone.site_appeal
    may_grow = appeal > -NEUTRAL and not (is_stranded and zone.kind == COMMERCIAL)
    if draw_below(word, GROWTH_PART, 65536) < (EVEN_CHANCE + appeal) * may_grow:
        _try_to_grow(city, zone, word)
    elif draw_below(word, SHRINKING_PART, 65536) < (EVEN_CHANCE - 1 - appeal) * (appeal < NEUTRAL):
        _shrink(city, zone, word)


@kernel
def _draw_turns(city: City, cycle: int) -> int:
    """List the turns in which anything may happen, and return their count.

    This has no branch. The processor would guess one wrong so often that it would take much of a run's time.
    """
    count = 0
    for index in range(city.totals[0].zones):
        zone, turn = city.zones[index], city.turns[non_negative(count)]
        is_residential, people, word = zone.kind == RESIDENTIAL, zone.population, random_word(zone.stream, cycle)
        odds = RESIDENTS_PER_TRIP if is_residential else WORKERS_PER_TRIP
        travels = draw_below(word, TRIP_PART, odds) < people
        goes_on = is_residential & (people <= MOST_HOUSES) | (draw_bits(word, GO_ON_BITS, 3) == 0)
        turn.zone, turn.word, turn.directions = index, word, random_word(word, 0)
        turn.travels, turn.goes_on = travels, goes_on
        count += travels | goes_on
    return count


@kernel
def take_turns(city: City, cycle: int) -> None:
    for index in range(_draw_turns(city, cycle)):
        turn = city.turns[index]
        zone = city.zones[non_negative(turn.zone)]
        if turn.travels and zone.exit == NO_WAY:
            _shrink(city, zone, turn.word)
            continue
        is_stranded = turn.travels and not make_trip(city, zone.exit, zone.kind, turn.directions)
        if turn.goes_on:
            _grow_or_shrink(city, zone, turn.word, is_stranded)
