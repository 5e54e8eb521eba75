"""A level's floor as a graph, and where the player and one crate can go on it.

Cells are numbered from 1, and 0 stands for every wall. Directions are left, right, up and down, so `d ^ 1` is the
opposite of `d`. A search runs FORWARD by pushes from the start, or BACKWARD by pulls from the solved level.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.runtime.jit import entry_point, int64, kernel

FORWARD, BACKWARD = range(2)
WALL = 0
# Columns of a stop: a crate's cell, its side on which the player stands, the stop before, and the pushes so far.
CELL, SIDE, CAME_FROM, PUSHES = range(4)
# Columns of `Room.tree`.
ENTERED, LOWEST, ABOVE, NEXT_DIRECTION, BLOCK = range(5)


class Room(NamedTuple):
    """The graph, the crates of the position in hand, and scratch memory. Arrays have a row for each cell."""

    steps: np.ndarray
    """(cells, 4): the neighbour in each direction."""
    taken: np.ndarray
    """1 for a crate, and for WALL."""
    regions: np.ndarray
    """The lowest cell of the free area that each cell lies in, or 0 where it is taken. See `label_regions`."""
    queue: np.ndarray
    marks: np.ndarray
    """Zeros between calls."""
    tree: np.ndarray
    sides_seen: np.ndarray
    stops: np.ndarray
    """(4 * cells, 4): see `route_crate`."""
    work: np.ndarray
    """(1,): about how many cells have been visited so far."""


def make_room(floor: np.ndarray) -> tuple[Room, np.ndarray]:
    """From a mask (height, width). Also returns each place's cell, in an array of that shape."""
    cells = int(floor.sum()) + 1
    numbers = np.zeros(floor.shape, np.int32)
    numbers[floor] = np.arange(1, cells)
    around, steps = np.pad(numbers, 1), np.zeros((cells, 4), np.int32)
    for direction, beside in enumerate((around[1:-1, :-2], around[1:-1, 2:], around[:-2, 1:-1], around[2:, 1:-1])):
        steps[1:, direction] = beside[floor]
    taken, marks, sides_seen = np.zeros((3, cells), np.uint8)
    taken[WALL] = 1
    regions, queue = np.zeros((2, cells), np.int32)
    tree, stops = np.zeros((cells, 5), np.int32), np.zeros((4 * cells, 4), np.int32)
    return Room(steps, taken, regions, queue, marks, tree, sides_seen, stops, np.zeros(1, np.int64)), numbers


@kernel
def _flood(room: Room, start: int) -> int:
    """List in `queue` the cells that a walk from `start` reaches, and return how many."""
    steps, taken, queue = room.steps, room.taken, room.queue
    queue[0], taken[start], head, tail = start, 1, 0, 1
    while head < tail:
        cell = np.uint32(queue[head])
        for direction in range(4):
            # Without a branch, which the CPU could not guess.
            beside = np.uint32(steps[cell, direction])
            queue[np.uint32(tail)] = beside
            tail += 1 - taken[beside]
            taken[beside] = 1
        head += 1
    for at in range(tail):
        taken[np.uint32(queue[at])] = 0
    room.work[0] += tail
    return tail


@kernel
def lowest_reached(room: Room, start: int, areas: int) -> int:
    """Positions that differ only by a walk are the same, and this cell stands for the player in all of them."""
    if areas == 1:
        for cell in range(1, start):
            if not room.taken[cell]:
                return cell
        return start
    lowest = start
    for at in range(_flood(room, start)):
        lowest = min(lowest, room.queue[at])
    return lowest


@entry_point
def label_regions(room: Room) -> int:
    """Fill `regions`, and return how many there are."""
    regions, count = room.regions, 0
    clear(regions)
    for cell in range(1, len(regions)):
        if not (room.taken[cell] or regions[cell]):
            count += 1
            for at in range(_flood(room, cell)):
                regions[room.queue[at]] = cell
    return count


@kernel
def _find_blocks(room: Room, root: int) -> None:
    """Split the free area around `root` into biconnected blocks (Hopcroft and Tarjan, 1973).

    The player can get round a crate from one side to another just if its cell's edges to those lie in one block.
    """
    steps, taken, tree, order = room.steps, room.taken, room.tree, room.queue
    clear(tree)
    cell, order[0], entered = root, root, 1
    tree[root, ENTERED] = tree[root, LOWEST] = 1
    while cell != WALL:
        node = tree[np.uint32(cell)]
        if node[NEXT_DIRECTION] == 4:
            cell = int64(node[ABOVE])
            tree[cell, LOWEST] = min(tree[cell, LOWEST], node[LOWEST])
            continue
        beside = np.uint32(steps[np.uint32(cell), np.uint32(node[NEXT_DIRECTION])])
        node[NEXT_DIRECTION] += 1
        if tree[beside, ENTERED]:
            node[LOWEST] = min(node[LOWEST], tree[beside, ENTERED])
        elif not taken[beside]:
            order[entered], entered = beside, entered + 1
            tree[beside, ENTERED], tree[beside, LOWEST], tree[beside, ABOVE] = entered, entered, cell
            cell = int64(beside)
    for cell in order[1:entered]:
        above = tree[cell, ABOVE]
        tree[cell, BLOCK] = cell if tree[cell, LOWEST] >= tree[above, ENTERED] else tree[above, BLOCK]
    room.work[0] += 4 * entered


@kernel
def _block_of(room: Room, cell: int, side: int) -> int:
    """The block of the edge from `cell` to this side, or 0 if the side is taken."""
    tree, beside = room.tree, room.steps[cell, side]
    if room.taken[beside]:
        return 0
    return tree[beside if tree[beside, ENTERED] > tree[cell, ENTERED] else cell, BLOCK]


@kernel
def areas_around(room: Room, cell: int) -> int:
    """After `route_crate`: into how many areas the crate, on this cell, would part the free cells around it."""
    left, right, up = _block_of(room, cell, 0), _block_of(room, cell, 1), _block_of(room, cell, 2)
    down, areas = _block_of(room, cell, 3), (left != 0) + (right != 0 and right != left)
    areas += up != 0 and up != left and up != right
    return areas + (down != 0 and down != left and down != right and down != up)


@entry_point
def route_crate(room: Room, way: int, crate: int, player_region: int, allowed: np.ndarray) -> int:
    """List in `stops` every position that moving one crate alone leads to, nearest first, and return how many.

    The crate has been taken out of `taken`, and only enters `allowed` cells. The first stops have no pushes. The player
    starts in this one of `regions`, or with 0 on any side.
    """
    steps, taken, stops, seen = room.steps, room.taken, room.stops, room.sides_seen
    _find_blocks(room, crate)
    clear(seen)
    head = tail = 0
    for side in range(4):
        stand = steps[crate, side]
        if not taken[stand] and (not player_region or room.regions[stand] == player_region):
            tail = _add_stop(room, crate, side, -1, 0, tail)
    while head < tail:
        cell = int64(stops[head, CELL])
        block = _block_of(room, cell, stops[head, SIDE])
        for side in range(4):
            if _block_of(room, cell, side) == block:
                to = int64(steps[cell, side ^ 1 if way == FORWARD else side])
                if allowed[to] and not (taken[to] or taken[steps[to, side]]):
                    tail = _add_stop(room, to, side, head, stops[head, PUSHES] + 1, tail)
        head += 1
    room.work[0] += 6 * tail
    return tail


@kernel
def _add_stop(room: Room, cell: int, side: int, came_from: int, pushes: int, tail: int) -> int:
    if room.sides_seen[cell] >> side & 1:
        return tail
    block, stop = _block_of(room, cell, side), room.stops[tail]
    for other in range(4):
        room.sides_seen[cell] |= (_block_of(room, cell, other) == block) << other
    stop[CELL], stop[SIDE], stop[CAME_FROM], stop[PUSHES] = cell, side, came_from, pushes
    return tail + 1
