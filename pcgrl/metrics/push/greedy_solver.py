"""Any solution of a Sokoban level that is too open for the exact solver.

It is a best-first search over pushes, which takes the arrangement whose crates are nearest to goals of their own.
Sets of cells are Python's integers: cell (x, y) is bit (y + 1) * (width + 1) + x, which leaves a border all round.
"""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell, distances

# A step of the search takes time in proportion to the crates squared plus the cells. This many is a few seconds.
BUDGET = 60_000_000
_LEAST_STEP = 200


class _Position(NamedTuple):
    crates: int
    player: int
    came_by: int
    """The offset of the push that led here."""
    parent: "_Position | None"


def solve_greedily(
    floor: np.ndarray, player: np.ndarray, crates: np.ndarray, goals: np.ndarray
) -> tuple[list[Cell], list[bool]] | None:
    """From masks (height, width): the player's path and which of its steps push. None proves nothing."""
    stride, crate_count = floor.shape[1] + 1, int(crates.sum())
    steps_left = BUDGET // (_LEAST_STEP + 4 * crate_count**2 + floor.size // 2)
    if crate_count * floor.size > BUDGET // 30:
        return None
    floor_bits, crate_bits, goal_bits = (_bits(mask) for mask in (floor, crates, goals))
    offsets = (-1, 1, -stride, stride)
    pushes_to = _pushes_to_goals(floor_bits, goal_bits, offsets)
    if not all(crate in pushes_to for crate in _cells(crate_bits)):
        return None
    order, seen = count(), set()
    queue = [(0, 0, _Position(crate_bits, _bits(player).bit_length() - 1, 0, None))]
    while queue and steps_left > 0:
        position = heapq.heappop(queue)[2]
        if position.crates == goal_bits:
            return _walked(position, floor)
        free = floor_bits & ~position.crates
        room, steps_left = _room(position.player, free, stride), steps_left - 1
        if (position.crates, room) in seen:
            continue
        seen.add((position.crates, room))
        for crate in _cells(position.crates):
            for offset in offsets:
                beyond = crate + offset
                if room >> (crate - offset) & 1 and free >> beyond & 1 and beyond in pushes_to:
                    pushed, steps_left = position.crates ^ 1 << crate ^ 1 << beyond, steps_left - 1
                    if not _has_frozen_block(floor_bits & ~pushed, pushed & ~goal_bits, stride):
                        after = _Position(pushed, crate, offset, position)
                        heapq.heappush(queue, (_pushes_left(pushed, pushes_to), next(order), after))
    return None


def _bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(np.pad(mask, ((1, 0), (0, 1))), bitorder="little").tobytes(), "little")


def _cells(bits: int) -> Iterator[int]:
    while bits:
        yield (cell := bits.bit_length() - 1)
        bits ^= 1 << cell


def _room(player: int, free: int, stride: int) -> int:
    """The cells that the player can walk to."""
    room, before = 1 << player, 0
    while room != before:
        before, room = room, room | (room << 1 | room >> 1 | room << stride | room >> stride) & free
    return room


def _has_frozen_block(free: int, off_goal: int, stride: int) -> bool:
    """Whether a crate that is off its goal lies in a 2x2 block with no free cell, where it can never move."""
    any_free, any_off_goal = free | free << 1, off_goal | off_goal << 1
    return bool((any_off_goal | any_off_goal << stride) & ~(any_free | any_free << stride))


def _pushes_to_goals(floor: int, goals: int, offsets: tuple[int, ...]) -> dict[int, list[tuple[int, int]]]:
    """By cell: the pushes that a lone crate needs from there, and the goal, for each goal that it can reach."""
    table: dict[int, list[tuple[int, int]]] = {}
    for goal in _cells(goals):
        front = seen = 1 << goal
        for pushes in count():
            if not front:
                break
            for cell in _cells(front):
                table.setdefault(cell, []).append((pushes, goal))
            pulled = 0
            for offset in offsets:
                pulled |= _shifted(front, offset) & floor & _shifted(floor, -offset)
            front, seen = pulled & ~seen, seen | pulled
    return table


def _shifted(bits: int, offset: int) -> int:
    return bits << offset if offset > 0 else bits >> -offset


def _pushes_left(crates: int, pushes_to: dict[int, list[tuple[int, int]]]) -> int:
    """An estimate: the nearest crate and goal are paired first. A crate that is left without one counts as far."""
    pairs = sorted((pushes, goal, crate) for crate in _cells(crates) for pushes, goal in pushes_to[crate])
    total, taken_goals = 0, set()
    for pushes, goal, crate in pairs:
        if goal not in taken_goals and crates >> crate & 1:
            taken_goals.add(goal)
            total, crates = total + pushes, crates ^ 1 << crate
    return total + crates.bit_count() * 2 * pairs[-1][0]


def _walked(last: _Position, floor: np.ndarray) -> tuple[list[Cell], list[bool]]:
    """Fill in the shortest walk before each push. It goes backward from the last, so both lists are turned round."""
    stride = floor.shape[1] + 1

    def place(cell: int) -> Cell:
        return cell % stride, cell // stride - 1

    path, pushes = [place(last.player)], []
    while last.parent:
        free = floor.copy()
        for x, y in map(place, _cells(last.parent.crates)):
            free[y, x] = False
        away = np.pad(distances(free, [place(last.parent.player)]), 1, constant_values=-1)
        x, y = place(last.player - last.came_by)
        path.append((x, y))
        pushes.append(True)
        while away[y + 1, x + 1]:
            around = ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
            x, y = next(cell for cell in around if away[cell[1] + 1, cell[0] + 1] == away[y + 1, x + 1] - 1)
            path.append((x, y))
            pushes.append(False)
        last = last.parent
    return path[::-1], pushes[::-1]
