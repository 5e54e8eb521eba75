"""Pushes that need not be tried. Leaving them out never loses a solution."""

import numpy as np

from pcgrl.metrics.push.second_search.aims import Aims
from pcgrl.metrics.push.second_search.room import WALL, Room
from pcgrl.runtime.jit import int64, kernel

NO_CORRAL = 1 << 30


@kernel
def _can_move(room: Room, aims: Aims, crate: int) -> bool:
    """With only the marked crates, and the walls, in its way."""
    for direction in (0, 2):
        one, other = room.steps[crate, direction], room.steps[crate, direction + 1]
        is_free = one != WALL and other != WALL and not (room.marks[one] or room.marks[other])
        if is_free and (aims.live[one] or aims.live[other]):
            return True
    return False


@kernel
def is_frozen(room: Room, aims: Aims, moved: int) -> bool:
    """Whether crates that touch the one just moved hold each other fast, with one of them off the goals."""
    steps, marks, group = room.steps, room.marks, room.queue
    group[0], marks[moved], head, size = moved, 1, 0, 1
    while head < size:
        for beside in steps[group[head]]:
            if beside != WALL and room.taken[beside] and not marks[beside]:
                group[size], marks[beside], size = beside, 1, size + 1
        head += 1
    is_loosened = True
    while is_loosened and marks[moved]:
        is_loosened = False
        room.work[0] += size
        for crate in group[:size]:
            if marks[crate] and _can_move(room, aims, crate):
                marks[crate], is_loosened = 0, True
    is_stuck, is_off_goal = marks[moved] != 0, False
    for crate in group[:size]:
        is_off_goal |= marks[crate] != 0 and aims.layers[crate] == 0
        marks[crate] = 0
    return is_stuck and is_off_goal


@kernel
def _enclose(room: Room, cell: int, size: int) -> int:
    """Add a cell to the corral in `queue`, and return its size."""
    if cell != WALL and not room.marks[cell]:
        room.queue[size], room.marks[cell] = cell, 1
        size += 1
    return size


@kernel
def _grow_corral(room: Room, aims: Aims, player: int, start: int) -> tuple[int, int]:
    """Take in crates and closed areas until the first push of any of its crates has to be inward, and possible now.

    Returns its size, and those pushes. They are NO_CORRAL if a crate can leave, or if nothing inside is left to do.
    """
    steps, regions, marks = room.steps, room.regions, room.marks
    size, head, pushes, is_unfinished = _enclose(room, start, 0), 0, 0, False
    while head < size:
        cell, head = int64(room.queue[head]), head + 1
        is_unfinished |= (room.taken[cell] != 0) != (aims.layers[cell] != 0)
        for direction in range(4):
            ahead, behind = int64(steps[cell, direction]), int64(steps[cell, direction ^ 1])
            if not room.taken[cell]:
                size = _enclose(room, ahead, size)
            elif behind == WALL or not aims.live[ahead] or marks[behind] or (marks[ahead] and room.taken[ahead]):
                continue
            elif regions[behind] != player:
                size = _enclose(room, behind, size)
            elif regions[ahead] == player:
                return size, NO_CORRAL
            else:
                size = _enclose(room, ahead, size)
                pushes += not room.taken[ahead]
    return size, pushes if is_unfinished else NO_CORRAL


@kernel
def choose_crates(room: Room, aims: Aims, player: int, crates: np.ndarray, chosen: np.ndarray) -> None:
    """Narrow `chosen` to the crates of the PI-corral that has the fewest pushes, if there is one.

    That is an area which the player has to open, and can only open by a push that is possible now. So the push may as
    well come first. The idea is Brian Damgaard's, from his solver YASS.
    """
    fewest = NO_CORRAL
    for start in range(1, len(room.regions)):
        if room.regions[start] == start != player:
            size, pushes = _grow_corral(room, aims, player, start)
            if pushes < fewest:
                fewest = pushes
                for number, crate in enumerate(crates):
                    chosen[number] = room.marks[crate] != 0 and pushes > 0
            for cell in room.queue[:size]:
                room.marks[cell] = 0
            room.work[0] += 2 * size
