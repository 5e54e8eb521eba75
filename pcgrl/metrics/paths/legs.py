"""The kernels of a route, which walks from each stop to the next."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import first_cell
from pcgrl.grid.flood import NEAREST, NO_LIMIT, fill_distances, flood
from pcgrl.metrics.paths.shortest_paths import mark_path, trace_leg
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading, only_cell
from pcgrl.metrics.trace import Trace
from pcgrl.runtime.jit import kernel


class Legs(NamedTuple):
    stops: np.ndarray
    """(legs + 1,): layers."""
    floors: np.ndarray
    """(legs,): layers."""
    exact: int
    trace_fields: np.ndarray


@kernel
def measure_legs(level: Probe, legs: Legs, _before: Reading) -> Reading:
    for stop in legs.stops:
        if level.counts[stop] != 1:
            return Reading(0, UNSOLVED)
    boards, length, outcome = level.boards, 0, SOLVED
    for leg in range(len(legs.floors)):
        start, floor, end = first_cell(boards[legs.stops[leg]]), boards[legs.floors[leg]], boards[legs.stops[leg + 1]]
        steps = flood(level.layout, floor, start, end, NO_LIMIT, NEAREST, level.work)[0]
        if steps < 0:
            if legs.exact:
                return Reading(0, UNSOLVED)
            outcome = UNSOLVED
        length += steps
    return Reading(length, outcome)


@kernel
def fill_leg_hints(level: Probe, legs: Legs, _reading: Reading, fields: np.ndarray) -> None:
    count = len(legs.floors)
    for stop in range(count + 1):
        floor = level.boards[legs.floors[max(stop - 1, 0)]]
        fill_distances(level.layout, floor, only_cell(level, legs.stops[stop]), level.work, fields[count + stop])
    for leg in range(count):
        start = only_cell(level, legs.stops[leg])
        mark_path(level.layout, fields[count + leg + 1], start, fields[leg], fields[max(leg - 1, 0)])


@kernel
def trace_legs(level: Probe, legs: Legs, _reading: Reading, trace: Trace) -> None:
    for leg in range(len(legs.floors)):
        start, end = only_cell(level, legs.stops[leg]), only_cell(level, legs.stops[leg + 1])
        trace_leg(level, level.boards[legs.floors[leg]], start, end, leg, legs.trace_fields, trace)
