"""Running the second search on a level, and spelling out the moves that it found."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pcgrl.interrupts import check_interrupts
from pcgrl.levels.cells import Cell, cells_of, reached
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED
from pcgrl.metrics.push.second_search.aims import make_aims
from pcgrl.metrics.push.second_search.expansion import EXHAUSTED, GOING, MET, add_root, advance, make_one_way_search
from pcgrl.metrics.push.second_search.room import (
    BACKWARD,
    CAME_FROM,
    CELL,
    FORWARD,
    SIDE,
    Room,
    label_regions,
    make_room,
    route_crate,
)
from pcgrl.metrics.push.second_search.store import NO_NODE, PARENT, PLAYER, NodeStore, make_node_store

# Work is counted in cells visited, so that the answer does not depend on the machine.
MOST_WORK, WORK_PER_TURN = 1_500_000_000, 1_000_000
MOST_BYTES = 500 << 20
# Past this many crates times cells, even the tables of distances take too long.
LARGEST_TABLE = 2_000_000


class PushSolution(NamedTuple):
    outcome: int
    """UNSOLVED is a proof."""
    path: list[Cell] = []  # noqa: RUF012
    pushes: list[bool] = []  # noqa: RUF012
    """For each step of the path."""


def find_any_solution(
    floor: np.ndarray, player: np.ndarray, crates: np.ndarray, goals: np.ndarray, most_work: int = MOST_WORK
) -> PushSolution:
    """Solve a level that is given as masks (height, width). It has one player, and as many crates as goals.

    It searches the level in one canonical orientation, so that its turns and mirror images get the same solution.
    """
    masks = np.stack([floor, player, crates, goals])
    rows, columns = np.nonzero(floor)
    inside = np.s_[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    # Each cell's y and x are turned with it.
    layers = np.concatenate([masks, np.indices(floor.shape)])[inside]
    images = [np.rot90(image, turns, (1, 2)) for image in (layers, layers[:, ::-1]) for turns in range(4)]
    *turned, ys, xs = min(images, key=lambda image: (image.shape, image[: len(masks)].tobytes()))
    answer = _search(most_work, *(np.ascontiguousarray(mask, bool) for mask in turned))
    return answer._replace(path=[(int(xs[y, x]), int(ys[y, x])) for x, y in answer.path])


def _search(
    most_work: int, floor: np.ndarray, player: np.ndarray, crates: np.ndarray, goals: np.ndarray
) -> PushSolution:
    floor = reached(floor, cells_of(player))
    if ((crates != goals) & ~floor).any():
        return PushSolution(UNSOLVED)
    if (crates == goals).all():
        return PushSolution(SOLVED, cells_of(player))
    if crates.sum() * floor.sum() > LARGEST_TABLE:
        return PushSolution(UNKNOWN)
    room, numbers = make_room(floor)
    store, start = make_node_store(len(room.taken), MOST_BYTES), int(numbers[player][0])
    firsts = numbers[crates & floor], numbers[goals & floor]
    searches = [
        make_one_way_search(way, make_aims(room, way, firsts[1 - way], firsts[way])) for way in (FORWARD, BACKWARD)
    ]
    for search, cells in zip(searches, firsts, strict=True):
        _place(room, cells)
        label_regions(room)
        # The last push leaves the player beside a crate.
        stands = room.regions[start if search.way == FORWARD else room.steps[cells]]
        for region in np.setdiff1d(stands, 0).tolist():
            store.crates[store.size[0]] = _as_words(cells, store)
            add_root(store, search, region)
    outcome, turns = GOING, 0
    while outcome == GOING and room.work[0] < most_work:
        search, turns = searches[turns % 2], turns + 1
        outcome = advance(room, store, search, WORK_PER_TURN)
        check_interrupts()
    if outcome != MET:
        return PushSolution(UNSOLVED if outcome == EXHAUSTED else UNKNOWN)
    meeting = search.meeting if search.way == FORWARD else search.meeting[::-1]
    from_start, from_end = (list(_ancestors(store, node)) for node in meeting)
    path, pushes = _played(room, store, [*reversed(from_start), *from_end], start)
    places = cells_of(floor)
    return PushSolution(SOLVED, [places[cell - 1] for cell in path], pushes)


def _place(room: Room, crates: np.ndarray) -> None:
    room.taken[1:] = 0
    room.taken[crates] = 1


def _as_words(cells: np.ndarray, store: NodeStore) -> np.ndarray:
    bits = np.zeros(64 * store.crates.shape[1], bool)
    bits[cells] = True
    return np.packbits(bits, bitorder="little").view(np.uint64)


def _crates_of(store: NodeStore, node: int) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(store.crates[node].view(np.uint8), bitorder="little"))


def _ancestors(store: NodeStore, node: int) -> Iterator[int]:
    while node != NO_NODE:
        yield node
        node = store.nodes[node, PARENT]


def _played(room: Room, store: NodeStore, nodes: list[int], start: int) -> tuple[list[int], list[bool]]:
    """The player's cells through these positions, and which steps push."""
    path, pushes, steps = [start], list[bool](), room.steps.tolist()
    for before, after in pairwise(nodes):
        for crate, side in _pushes_between(room, store, before, after):
            walk = _walk(steps, room.taken.tolist(), path[-1], steps[crate][side])
            path += [*walk, crate]
            pushes += [False] * len(walk) + [True]
            room.taken[crate], room.taken[steps[crate][side ^ 1]] = 0, 1
    return path, pushes


def _pushes_between(room: Room, store: NodeStore, before: int, after: int) -> list[tuple[int, int]]:
    """For each push of one move: the crate's cell, and the player's side of it. The room is left as `before`."""
    old, new = _crates_of(store, before), _crates_of(store, after)
    _place(room, new)
    label_regions(room)
    is_finish = room.regions == store.nodes[after, PLAYER]
    _place(room, old)
    label_regions(room)
    moved = list(zip(np.setdiff1d(old, new).tolist(), np.setdiff1d(new, old).tolist(), strict=True))
    # A crate may come back to its cell, with the player on its other side.
    for crate, to in moved or [(crate, crate) for crate in old.tolist()]:
        room.taken[crate] = 0
        stops = room.stops[: route_crate(room, FORWARD, crate, store.nodes[before, PLAYER], np.ones_like(room.taken))]
        room.taken[crate] = 1
        for at in np.flatnonzero((stops[:, CELL] == to) & is_finish[room.steps[to, stops[:, SIDE]]])[:1]:
            pushes = []
            while (earlier := stops[at, CAME_FROM]) >= 0:
                pushes.append((int(stops[earlier, CELL]), int(stops[at, SIDE])))
                at = earlier
            return pushes[::-1]
    raise AssertionError("The search made a move that cannot be played.")


def _walk(steps: list[list[int]], taken: list[int], start: int, end: int) -> list[int]:
    """A shortest walk from `start` to `end`, without its first cell."""
    toward_end, queue = {end: end}, deque([end])
    while start not in toward_end:
        cell = queue.popleft()
        for beside in steps[cell]:
            if not taken[beside] and beside not in toward_end:
                toward_end[beside] = cell
                queue.append(beside)
    walk = [start]
    while walk[-1] != end:
        walk.append(toward_end[walk[-1]])
    return walk[1:]
