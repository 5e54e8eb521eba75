"""A route that fetches keys which are not among its stops, in whichever order is shortest.

It is a dynamic programme. A *state* is the stops that are done, the keys that are held, and which came last.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout, copy, drop, first_cell
from pcgrl.grid.flood import FAR, SPARE, downhill, fill_distances
from pcgrl.metrics.paths.legs import Legs, fill_leg_hints
from pcgrl.metrics.paths.shortest_paths import trace_leg
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading
from pcgrl.metrics.trace import Trace
from pcgrl.runtime.jit import int64, kernel

UNREACHED = 1 << 30


class KeyedLegs(NamedTuple):
    legs: Legs
    """Their floors have the gates open."""
    keys: np.ndarray
    gates: np.ndarray
    """Both (locks,): layers."""
    lengths: np.ndarray
    """(states,): the fewest steps to each. State (done << locks | held) * (locks + 1) + last is at the key `last`,
    or with `last` = locks at its latest stop."""
    earlier: np.ndarray
    """(states,): the one before it."""
    order: np.ndarray
    distances: np.ndarray


def keyed_legs(legs: Legs, keys: list[int], gates: list[int], layout: Layout) -> KeyedLegs:
    states = (len(legs.stops) << len(keys)) * (len(keys) + 1)
    scratch = (np.zeros(size, np.int32) for size in (states, states, len(legs.stops) + len(keys)))
    lengths, earlier, order = scratch
    distances = np.zeros(64 * layout.words, np.uint16)
    return KeyedLegs(legs, np.array(keys, np.int64), np.array(gates, np.int64), lengths, earlier, order, distances)


@kernel
def _parts(route: KeyedLegs, state: int) -> tuple[int, int, int]:
    locks = len(route.keys)
    rest, last = divmod(state, locks + 1)
    return rest >> locks, rest & (1 << locks) - 1, last


@kernel
def _cell_of(level: Probe, route: KeyedLegs, state: int) -> int:
    done, _, last = _parts(route, state)
    return first_cell(level.boards[route.keys[last] if last < len(route.keys) else route.legs.stops[done]])


@kernel
def _lay_floor(level: Probe, route: KeyedLegs, state: int) -> None:
    """Into work[SPARE]: the cells that a walk from this state may enter."""
    done, held, _ = _parts(route, state)
    copy(level.boards[route.legs.floors[done]], level.work[SPARE])
    for lock in range(len(route.keys)):
        if not held >> lock & 1:
            drop(level.work[SPARE], first_cell(level.boards[route.gates[lock]]))


@kernel
def _last_state(level: Probe, route: KeyedLegs) -> int:
    """That of a shortest route, or -1."""
    locks, legs, lengths, distances = len(route.keys), len(route.legs.floors), route.lengths, route.distances
    for state in range(len(lengths)):
        lengths[state] = UNREACHED
    lengths[locks], best = 0, -1
    for state in range(len(lengths)):
        if lengths[state] >= (UNREACHED if best < 0 else lengths[best]):
            continue
        done, held, _ = _parts(route, state)
        if done == legs:
            best = state
            continue
        _lay_floor(level, route, state)
        fill_distances(level.layout, level.work[SPARE], _cell_of(level, route, state), level.work, distances)
        is_locked = False
        for last in range(locks + 1):
            if last < locks:
                is_locked |= route.gates[last] == route.legs.stops[done + 1] and not held >> last & 1
                after, may_go = (done << locks | held | 1 << last) * (locks + 1) + last, not held >> last & 1
            else:
                after, may_go = (done + 1 << locks | held) * (locks + 1) + last, not is_locked
            # A leg may end on a wall.
            cell = _cell_of(level, route, after)
            steps = min(int64(distances[cell]), int64(distances[downhill(level.layout, distances, cell)]) + 1)
            if may_go and steps < FAR and lengths[state] + steps < lengths[after]:
                lengths[after], route.earlier[after] = lengths[state] + steps, state
    return best


@kernel
def measure_keyed(level: Probe, route: KeyedLegs, _before: Reading) -> Reading:
    for layers in (route.legs.stops, route.keys, route.gates):
        for layer in layers:
            if level.counts[layer] != 1:
                return Reading(0, UNSOLVED)
    state = _last_state(level, route)
    return Reading(int64(route.lengths[state]), SOLVED) if state >= 0 else Reading(0, UNSOLVED)


@kernel
def fill_keyed_hints(level: Probe, route: KeyedLegs, reading: Reading, fields: np.ndarray) -> None:
    fill_leg_hints(level, route.legs, reading, fields)


@kernel
def trace_keyed(level: Probe, route: KeyedLegs, _reading: Reading, trace: Trace) -> None:
    order, count = route.order, 1
    order[0] = _last_state(level, route)
    while order[count - 1] != len(route.keys):
        order[count], count = route.earlier[order[count - 1]], count + 1
    for leg in range(count - 1):
        state, after = int64(order[count - 1 - leg]), int64(order[count - 2 - leg])
        _lay_floor(level, route, state)
        start, end = _cell_of(level, route, state), _cell_of(level, route, after)
        trace_leg(level, level.work[SPARE], start, end, leg, route.legs.trace_fields, trace)
