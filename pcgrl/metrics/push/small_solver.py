"""The search of `solver`, for boards that fit one word (up to 7x8).

All the cells that the player first reaches on one move with one arrangement of crates form one front, and step at once.
"""

from typing import Any

import numpy as np

from pcgrl.grid.bitboard import ONE, ZERO, Layout, lowest_bit, neighbour_offsets, popcount
from pcgrl.grid.jit import inlined, int64, kernel
from pcgrl.grid.rng import GOLDEN_GAMMA
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED
from pcgrl.metrics.push.solver import ARRANGEMENT, BUDGET, PARENT, PLAYER, SPENT, SolverSpace

# Columns of an arrangement, and of a front.
CRATES, SLOT, NEWEST_FRONT, STOOD = range(4)
OWNER, CELLS, MOVES = range(3)


@kernel
def fits_one_word(layout: Layout) -> bool:
    return layout.words == 3


@kernel
def _shifted(cells: Any, offset: int) -> Any:
    return cells << np.uint64(offset) if offset > 0 else cells >> np.uint64(-offset)


@kernel
def _neighbours(cells: Any, stride: Any) -> Any:
    return cells << ONE | cells >> ONE | cells << stride | cells >> stride


@kernel
def _frozen(free: Any, stride: Any) -> Any:
    """The cells of 2x2 blocks that have no free cell."""
    open_pairs = free | free << ONE
    blocks = ~open_pairs & ~(open_pairs << stride & open_pairs >> stride)
    return blocks | blocks >> ONE


@inlined
def _number_of(table: np.ndarray, arrangements: np.ndarray, crates: Any, known: int) -> int:
    """The number of an arrangement of crates. A new one is entered in the table, under the number `known`."""
    slot = int64(crates * GOLDEN_GAMMA >> np.uint64(35)) & (len(table) - 1)
    while table[slot] != 0 and arrangements[table[slot] - 1, CRATES] != crates:
        slot = (slot + 1) & (len(table) - 1)
    if table[slot] == 0:
        table[slot] = known + 1
        arrangements[known, CRATES], arrangements[known, SLOT] = crates, slot
        arrangements[known, NEWEST_FRONT] = arrangements[known, STOOD] = ZERO
    return table[slot] - 1


@inlined
def _reach(arrangements: np.ndarray, fronts: np.ndarray, number: int, cells: Any, moves: int, tail: int) -> int:
    """Add cells to an arrangement's front for this move, and return the number of fronts."""
    arrangements[number, STOOD] |= cells
    front = int64(arrangements[number, NEWEST_FRONT])
    if front == 0 or int64(fronts[front, MOVES]) != moves:
        arrangements[number, NEWEST_FRONT] = front = tail
        fronts[front, OWNER], fronts[front, CELLS], fronts[front, MOVES] = number, ZERO, moves
        tail += 1
    fronts[front, CELLS] |= cells
    return tail


@kernel
def _trace_back(layout: Layout, space: SolverSpace, front: int, player: Any) -> None:
    """Write one winning line into the first rows of `space.positions`, as `solver.solve` would leave it."""
    fronts, arrangements = space.fronts, space.arrangements
    for moves in range(int64(fronts[front, MOVES]), -1, -1):
        position, crates = space.positions[moves], arrangements[fronts[front, OWNER], CRATES]
        position[PLAYER], position[ARRANGEMENT], position[PARENT] = (
            64 + lowest_bit(player),
            fronts[front, OWNER],
            moves - 1,
        )
        found = moves == 0
        while not found:
            front -= 1
            if int64(fronts[front, MOVES]) == moves:
                continue
            earlier = arrangements[fronts[front, OWNER], CRATES]
            for offset in neighbour_offsets(layout):
                origin, pushed_to = _shifted(player, -offset), _shifted(player, offset)
                if origin & fronts[front, CELLS] and (earlier == crates or earlier ^ crates == player | pushed_to):
                    found, player = True, origin
                    break


@kernel
def solve_small(
    layout: Layout, floor: Any, player: Any, crates: Any, goals: Any, live: Any, space: SolverSpace
) -> tuple[int, int, int]:
    """As `solver.solve`, with each board as one word."""
    table, arrangements, fronts, stride = space.table, space.arrangements, space.fronts, np.uint64(layout.stride)
    known = _number_of(table, arrangements, crates, 0) + 1
    tail = _reach(arrangements, fronts, 0, player, 0, 0)
    outcome, head, spent = SOLVED if crates == goals else UNSOLVED, 0, 1
    budget = space.effort[BUDGET]
    while head < tail and outcome == UNSOLVED:
        if spent > budget:
            outcome = UNKNOWN
            break
        here, cells, moves = int64(fronts[head, OWNER]), fronts[head, CELLS], int64(fronts[head, MOVES]) + 1
        crates, head = arrangements[here, CRATES], head + 1
        around = _neighbours(cells, stride)
        walked = around & floor & ~(crates | arrangements[here, STOOD])
        if walked:
            tail = _reach(arrangements, fronts, here, walked, moves, tail)
            spent += popcount(walked)
        if not around & crates:
            continue
        for offset in (-1, 1, -layout.stride, layout.stride):
            pushable = _shifted(cells, offset) & crates & _shifted(live & ~crates, -offset)
            while pushable and outcome == UNSOLVED:
                player = pushable & ~(pushable - ONE)
                pushable ^= player
                pushed = crates ^ player ^ _shifted(player, offset)
                spent += 1
                if _frozen(floor & ~pushed, stride) & pushed & ~goals:
                    continue
                there = _number_of(table, arrangements, pushed, known)
                known += there == known
                if not arrangements[there, STOOD] & player:
                    tail = _reach(arrangements, fronts, there, player, moves, tail)
                    spent += 1
                    outcome = SOLVED if pushed == goals else UNSOLVED
    space.effort[SPENT] = spent
    for number in range(known):
        table[arrangements[number, SLOT]] = 0
    if outcome != SOLVED:
        return outcome, 0, -1
    _trace_back(layout, space, tail - 1, player)
    moves = int64(fronts[tail - 1, MOVES])
    return SOLVED, moves, moves
