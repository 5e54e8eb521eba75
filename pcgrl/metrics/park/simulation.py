"""One run of the park, tick by tick."""

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.park.body import update_body
from pcgrl.metrics.park.guests import FIRST_HAPPINESS, admit_guest
from pcgrl.metrics.park.layout import read_layout
from pcgrl.metrics.park.puddles import dry_puddles
from pcgrl.metrics.park.queues import give_first_aid, serve_queues
from pcgrl.metrics.park.tables import GUESTS, HAPPINESS, INCOME, TICKS, VOMITS, Park
from pcgrl.metrics.park.walking import walk
from pcgrl.metrics.probe import Probe, Reading
from pcgrl.metrics.simulated.draws import random_word
from pcgrl.metrics.simulated.sharing import AskedFigure, read_figure, show_marks
from pcgrl.runtime.jit import kernel


@kernel
def _simulate(park: Park, seed: int, run: int, figures: np.ndarray) -> None:
    if not park.links[park.gate]:
        # Nobody can move, so nothing happens to them.
        figures[HAPPINESS] += FIRST_HAPPINESS
        return
    totals = park.totals[0]
    totals.visits = totals.puddles = totals.takings = totals.vomits = 0
    clear(park.first_visits)
    clear(park.free_from)
    clear(park.dry_from)
    for number in range(GUESTS):
        admit_guest(park, number, random_word(seed, number), run)
    for tick in range(TICKS):
        dry_puddles(park, tick)
        for number in range(GUESTS):
            guest = park.guests[number]
            guest.word = random_word(guest.stream, tick)
            if not guest.is_in_first_aid:
                walk(park, number, tick)
            update_body(park, guest, tick)
        serve_queues(park, tick)
        give_first_aid(park)
    happiness = 0
    for number in range(GUESTS):
        happiness += park.guests[number].happiness
    figures[INCOME] += totals.takings / TICKS
    figures[HAPPINESS] += happiness / GUESTS
    figures[VOMITS] += totals.vomits


@kernel
def measure_park(level: Probe, asked: AskedFigure, _before: Reading) -> Reading:
    return read_figure(level, asked, read_layout, _simulate)


@kernel
def mark_park(level: Probe, asked: AskedFigure, _reading: Reading, fields: np.ndarray) -> None:
    show_marks(level, asked, fields[0], read_layout)
