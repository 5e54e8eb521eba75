"""Where a search has to bring the crates: how far that is, and in which order the cells are best filled."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.push.second_search.room import CELL, PUSHES, Room, route_crate
from pcgrl.runtime.jit import int64, kernel

UNREACHABLE = 1 << 20
"""The distance to an end that a crate cannot reach."""
# Rows of `Aims.matching`. Crates and ends are numbered from 1 there.
CRATE_POTENTIAL, END_POTENTIAL, CRATE_AT, SLACK, PATH, IS_VISITED = range(6)


class Aims(NamedTuple):
    """The *ends* of one search: the goals if it runs forward, and the crates' first cells if it runs backward."""

    ends: np.ndarray
    distances: np.ndarray
    """(cells, ends): the pushes that a lone crate needs."""
    live: np.ndarray
    """(cells,): 1 where a lone crate can reach some end."""
    layers: np.ndarray
    """(cells,): for an end, its place in the packing order, from 1. Else 0."""
    layer_sizes: np.ndarray
    matching: np.ndarray


def make_aims(room: Room, way: int, ends: np.ndarray, sources: np.ndarray) -> Aims:
    """`sources` are the cells that the crates come from. The room has no crates."""
    distances, anywhere = np.full((len(room.taken), len(ends)), UNREACHABLE, np.int32), np.ones_like(room.taken)
    for number, end in enumerate(ends.tolist()):
        stops = room.stops[: route_crate(room, 1 - way, end, 0, anywhere)]
        np.minimum.at(distances[:, number], stops[:, CELL], stops[:, PUSHES])
        distances[end, number] = 0
    layers = _packing_layers(room, way, ends, sources)
    live = np.array((distances < UNREACHABLE).any(axis=1), np.uint8)
    return Aims(ends, distances, live, layers, np.bincount(layers[ends]), np.zeros((6, len(ends) + 1), np.int64))


def _packing_layers(room: Room, way: int, ends: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Peel the crates off their ends, a layer at a time: those that can be taken back to a source come last."""
    is_source, anywhere = np.zeros(len(room.taken), bool), np.ones_like(room.taken)
    is_source[sources] = True

    def can_leave(end: int) -> bool:
        room.taken[end] = 0
        reached = room.stops[: route_crate(room, 1 - way, end, 0, anywhere), CELL]
        room.taken[end] = 1
        return bool(is_source[reached[reached != end]].any())

    room.taken[ends] = 1
    left, peeled = ends.tolist(), []
    while left:
        peeled.append([end for end in left if can_leave(end)] or [end for end in left if is_source[end]] or left)
        room.taken[peeled[-1]] = 0
        left = [end for end in left if room.taken[end]]
    layers = np.zeros(len(room.taken), np.int32)
    for number, layer in enumerate(reversed(peeled), 1):
        layers[layer] = number
    return layers


@kernel
def packed_count(aims: Aims, filled: np.ndarray) -> int:
    """The crates that are on their ends in order. `filled` has how many each layer holds."""
    packed = 0
    for layer in range(1, len(aims.layer_sizes)):
        packed += filled[layer]
        if filled[layer] < aims.layer_sizes[layer]:
            break
    return packed


@kernel
def match_crates(room: Room, aims: Aims, crates: np.ndarray) -> int:
    """The least total distance of the crates to an end each, or UNREACHABLE, by the Hungarian method (Kuhn, 1955)."""
    rows, count, total = aims.matching, len(crates), 0
    crate_potential, end_potential, crate_at = rows[CRATE_POTENTIAL], rows[END_POTENTIAL], rows[CRATE_AT]
    slack, path, is_visited = rows[SLACK], rows[PATH], rows[IS_VISITED]
    clear(rows)
    for new in range(1, count + 1):
        crate_at[0], end = new, 0
        for other in range(count + 1):
            slack[other], is_visited[other] = 4 * UNREACHABLE, 0
        while crate_at[end]:
            is_visited[end], crate, least, nearest = 1, crate_at[end], 4 * UNREACHABLE, 0
            distances = aims.distances[crates[crate - 1]]
            for other in range(1, count + 1):
                if not is_visited[other]:
                    reduced = distances[other - 1] - crate_potential[crate] - end_potential[other]
                    if reduced < slack[other]:
                        slack[other], path[other] = reduced, end
                    if slack[other] < least or (slack[other] == least and not crate_at[other]):
                        least, nearest = slack[other], other
            for other in range(count + 1):
                if is_visited[other]:
                    crate_potential[crate_at[other]] += least
                    end_potential[other] -= least
                else:
                    slack[other] -= least
            room.work[0] += count // 2
            total, end = total + least, nearest
            if total >= UNREACHABLE:
                return UNREACHABLE
        while end:
            crate_at[end], end = crate_at[path[end]], path[end]
    return total


@kernel
def matched_end(aims: Aims, crate: int) -> int:
    """After `match_crates`: the number of the end of the crate with this number."""
    end = 0
    while aims.matching[CRATE_AT, end + 1] != crate + 1:
        end += 1
    return end


@kernel
def change_in_distance(aims: Aims, crates: np.ndarray, crate: int, end: int, to: int) -> int:
    """About what moving a crate does to the matching's total, if it may trade its `end` with one other crate."""
    distances, least = aims.distances, int64(aims.distances[to, end])
    for other_end in range(len(crates)):
        other = crates[aims.matching[CRATE_AT, other_end + 1] - 1]
        if other_end != end:
            least = min(least, int64(distances[to, other_end]) + distances[other, end] - distances[other, other_end])
    return least - distances[crates[crate], end]
