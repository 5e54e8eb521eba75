"""Two best-first searches, from the start and from the solved level, which take turns until they meet.

A move takes one crate any distance. As in FESS (Shoham and Schaeffer, 2020), positions are sorted into buckets by how
many crates are packed and into how many areas the crates cut the floor, and the buckets take turns. So a search that
has packed its way into a dead end does not stay there.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, clear, copy, flip, next_cell
from pcgrl.metrics.push.second_search.aims import (
    UNREACHABLE,
    Aims,
    change_in_distance,
    match_crates,
    matched_end,
    packed_count,
)
from pcgrl.metrics.push.second_search.deadlocks import choose_crates, is_frozen
from pcgrl.metrics.push.second_search.room import (
    CELL,
    FORWARD,
    PUSHES,
    SIDE,
    Room,
    areas_around,
    label_regions,
    lowest_reached,
    route_crate,
)
from pcgrl.metrics.push.second_search.store import (
    DETOURS,
    IS_EXPANDED,
    NO_NODE,
    PARENT,
    PLAYER,
    RANKINGS,
    WAY,
    NodeStore,
    find_or_add,
    pop_node,
    push_node,
)
from pcgrl.runtime.jit import entry_point, int64, kernel

GOING, MET, EXHAUSTED, FULL = range(4)
# A detour is a move that neither packs a crate nor joins two areas.
BY_DISTANCE, BY_DETOURS = range(RANKINGS)
MOST_AREAS = 16
# In cells visited: what it takes to look a position up.
LOOKUP_WORK = 40


class OneWaySearch(NamedTuple):
    """The search by pushes from the start, or the one by pulls from the solved level."""

    way: int
    aims: Aims
    tops: np.ndarray
    """(RANKINGS, crates + 1, MOST_AREAS), flat: the top node of each bucket's heap."""
    turn: np.ndarray
    """(1,): the bucket that was served last."""
    meeting: np.ndarray
    """(2,): a node of this search, and the node of the other that is one move on."""
    crates: np.ndarray
    """The cells of the crates, in the position that is being expanded."""
    chosen: np.ndarray
    filled: np.ndarray
    """How many crates each layer of the packing order holds. Layer 0 is all other cells."""


class _Progress(NamedTuple):
    """How far a position has come."""

    distance: int
    packed: int
    areas: int


def make_one_way_search(way: int, aims: Aims) -> OneWaySearch:
    count = len(aims.ends)
    sizes = (RANKINGS * (count + 1) * MOST_AREAS, 1, 2, count, count, len(aims.layer_sizes))
    return OneWaySearch(way, aims, *(np.zeros(size, np.int64) for size in sizes))


@kernel
def _enqueue(store: NodeStore, search: OneWaySearch, node: int, progress: _Progress) -> None:
    for ranking in range(RANKINGS):
        key = progress.distance
        if ranking == BY_DETOURS:
            key += min(store.nodes[node, DETOURS], 1 << 14) << 16
        bucket = (
            (ranking * (len(search.crates) + 1) + progress.packed) * MOST_AREAS + min(progress.areas, MOST_AREAS) - 1
        )
        search.tops[bucket] = push_node(store, ranking, search.tops[bucket], node, key)


@entry_point
def add_root(store: NodeStore, search: OneWaySearch, player: int) -> None:
    """Queue a position to start from. The caller has written its crates into the next node's row."""
    node = find_or_add(store, player)
    store.nodes[node, WAY] = search.way
    _enqueue(store, search, node, _Progress(0, 0, 1))


@kernel
def _next_node(store: NodeStore, search: OneWaySearch) -> int:
    tops, bucket = search.tops, search.turn[0]
    for _ in range(len(tops)):
        bucket = bucket + 1 if bucket + 1 < len(tops) else 0
        while tops[bucket] != NO_NODE:
            node = tops[bucket]
            tops[bucket] = pop_node(store, bucket * RANKINGS // len(tops), node)
            if not store.nodes[node, IS_EXPANDED]:
                store.nodes[node, IS_EXPANDED], search.turn[0] = 1, bucket
                return node
    return NO_NODE


@kernel
def _can_start(room: Room, search: OneWaySearch, crate: int, player: int) -> bool:
    for side in range(4):
        stand = room.steps[crate, side]
        to = room.steps[crate, side ^ 1] if search.way == FORWARD else stand
        is_free = not room.taken[to] and (search.way == FORWARD or not room.taken[room.steps[to, side]])
        if room.regions[stand] == player and is_free and search.aims.live[to]:
            return True
    return False


@kernel
def _move_crate(room: Room, store: NodeStore, search: OneWaySearch, node: int, number: int, now: _Progress) -> int:
    """Queue the positions in which this crate has moved one cell, onto an end, or out of the player's way."""
    aims, crate, filled = search.aims, search.crates[number], search.filled
    stops = route_crate(room, search.way, crate, int64(store.nodes[node, PLAYER]), aims.live)
    end, other_areas, fewest_areas = matched_end(aims, number), now.areas - areas_around(room, crate), now.areas
    for at in range(stops):
        to, pushes = int64(room.stops[at, CELL]), room.stops[at, PUSHES]
        areas = other_areas + areas_around(room, to)
        filled[aims.layers[to]] += 1
        packed = packed_count(aims, filled)
        is_worth_trying = pushes == 1 or areas < fewest_areas or aims.layers[to] != 0 or to == crate
        room.taken[to] = 1
        if pushes and is_worth_trying and not (search.way == FORWARD and is_frozen(room, aims, to)):
            new, fewest_areas = store.size[0], min(areas, fewest_areas)
            if new == len(store.nodes):
                return FULL
            copy(store.crates[node], store.crates[new])
            flip(store.crates[new], crate)
            flip(store.crates[new], to)
            found = find_or_add(store, lowest_reached(room, int64(room.steps[to, room.stops[at, SIDE]]), areas))
            room.work[0] += LOOKUP_WORK + len(search.crates) + len(store.crates[new])
            if found == new:
                is_progress = (packed > now.packed and areas <= now.areas) or (
                    areas < now.areas and packed >= now.packed
                )
                store.nodes[new, PARENT], store.nodes[new, WAY] = node, search.way
                store.nodes[new, DETOURS] = store.nodes[node, DETOURS] + (not is_progress)
                change = min(change_in_distance(aims, search.crates, number, end, to), 2 * pushes)
                _enqueue(store, search, new, _Progress(now.distance + change, packed, areas))
            elif store.nodes[found, WAY] != search.way:
                search.meeting[0], search.meeting[1] = node, found
                return MET
        room.taken[to] = 0
        filled[aims.layers[to]] -= 1
    return GOING


@kernel
def _expand(room: Room, store: NodeStore, search: OneWaySearch, node: int) -> int:
    aims, crates, filled, player = search.aims, search.crates, search.filled, int64(store.nodes[node, PLAYER])
    clear(room.taken[1:])
    clear(filled)
    cell = NO_CELL
    for number in range(len(crates)):
        cell = next_cell(store.crates[node], cell)
        crates[number], search.chosen[number], room.taken[cell] = cell, 1, 1
        filled[aims.layers[cell]] += 1
    room.work[0] += LOOKUP_WORK + len(crates)
    distance = match_crates(room, aims, crates)
    if distance == UNREACHABLE:
        return GOING
    now = _Progress(distance, packed_count(aims, filled), label_regions(room))
    if search.way == FORWARD:
        choose_crates(room, aims, player, crates, search.chosen)
    for number, crate in enumerate(crates):
        if search.chosen[number] and _can_start(room, search, crate, player):
            room.taken[crate] = 0
            filled[aims.layers[crate]] -= 1
            outcome = _move_crate(room, store, search, node, number, now)
            if outcome != GOING:
                return outcome
            room.taken[crate] = 1
            filled[aims.layers[crate]] += 1
    return GOING


@entry_point
def advance(room: Room, store: NodeStore, search: OneWaySearch, work: int) -> int:
    """Expand positions until this much more work is done, or the search has an outcome."""
    outcome, until = GOING, room.work[0] + work
    while outcome == GOING and room.work[0] < until:
        node = _next_node(store, search)
        outcome = EXHAUSTED if node == NO_NODE else _expand(room, store, search, node)
    return outcome
