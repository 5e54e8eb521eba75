"""One run of the city, cycle by cycle."""

import numpy as np

from pcgrl.grid.bitboard import clear, copy
from pcgrl.metrics.city.buildings import open_buildings
from pcgrl.metrics.city.demands import record_census, update_demands
from pcgrl.metrics.city.election import FIRST_SCORE, hold_election
from pcgrl.metrics.city.layout import read_layout
from pcgrl.metrics.city.surveys import survey_crime, survey_crowding, survey_land
from pcgrl.metrics.city.tables import KINDS, NO_WAY, RATING, TRAFFIC, City
from pcgrl.metrics.city.trips import decay_traffic, total_traffic
from pcgrl.metrics.city.zones import take_turns
from pcgrl.metrics.probe import Probe, Reading
from pcgrl.metrics.simulated.draws import random_word
from pcgrl.metrics.simulated.sharing import AskedFigure, read_figure, show_marks
from pcgrl.runtime.jit import kernel

CYCLES_PER_YEAR, YEARS, AVERAGED_YEARS = 48, 20, 10
CYCLES, AVERAGED_CYCLES = YEARS * CYCLES_PER_YEAR, AVERAGED_YEARS * CYCLES_PER_YEAR
# The cycles from one of each to the next.
DEMANDS_EVERY, RECORD_EVERY, LAND_EVERY, CRIME_EVERY, CROWDING_EVERY = 2, 4, 17, 18, 19


@kernel
def _start_empty(city: City, stream: int) -> None:
    blocks, counted = city.blocks, city.populations
    clear(counted)
    for index in range(city.totals[0].zones):
        zone = city.zones[index]
        # A zone's stream goes by its place among its own kind, so most edits leave it the same.
        zone.stream = random_word(stream, counted[zone.kind] * KINDS + zone.kind)
        zone.population, zone.chimney = 0, NO_WAY
        counted[zone.kind] += 1
    for grid in (blocks.pollution, blocks.crime, blocks.crowding, city.traffic):
        clear(grid)
    for by_kind in (city.populations, city.census, city.demands):
        clear(by_kind)
    clear(city.records)
    city.totals[0].score, city.totals[0].size = FIRST_SCORE, 0
    open_buildings(city)


@kernel
def _simulate(city: City, seed: int, run: int, figures: np.ndarray) -> None:
    _start_empty(city, random_word(seed, run))
    sums = city.sums
    clear(sums)
    # Cycle 0 has nothing but the three surveys.
    for cycle in range(CYCLES + 1):
        is_averaged = cycle > CYCLES - AVERAGED_CYCLES
        if cycle:
            if cycle % DEMANDS_EVERY == 0:
                update_demands(city)
            copy(city.populations, city.census)
            take_turns(city, cycle)
            if cycle % RECORD_EVERY == 0:
                record_census(city)
            if cycle % CYCLES_PER_YEAR == 0:
                hold_election(city)
                sums[RATING] += city.totals[0].score if is_averaged else 0.0
            decay_traffic(city)
        if is_averaged:
            for kind in range(KINDS):
                sums[kind] += city.census[kind]
            sums[TRAFFIC] += total_traffic(city)
        if cycle % LAND_EVERY == 0:
            survey_land(city)
        if cycle % CRIME_EVERY == 0:
            survey_crime(city.blocks)
        if cycle % CROWDING_EVERY == 0:
            survey_crowding(city)
    for figure in range(TRAFFIC + 1):
        figures[figure] += sums[figure] / AVERAGED_CYCLES
    figures[RATING] += sums[RATING] / AVERAGED_YEARS / 10


@kernel
def measure_city(level: Probe, asked: AskedFigure, _before: Reading) -> Reading:
    return read_figure(level, asked, read_layout, _simulate)


@kernel
def mark_city(level: Probe, asked: AskedFigure, _reading: Reading, fields: np.ndarray) -> None:
    show_marks(level, asked, fields[0], read_layout)
