"""The search of `solver`, for boards that fit one word (up to 7x8).

All the cells that the player first reaches on one move with one arrangement of crates form one front, and step at once.
"""

from typing import Any

import numpy as np

from pcgrl.grid.bitboard import ONE, ZERO, Layout, lowest_bit, neighbour_offsets, popcount
from pcgrl.grid.rng import GOLDEN_GAMMA
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED
from pcgrl.metrics.push.solver import ARRANGEMENT, PARENT, PLAYER, SolverSpace, begin_search, record_progress
from pcgrl.runtime.jit import inlined, int64, kernel
from pcgrl.runtime.polling import count_work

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
def _leading_into(layout: Layout, crates: Any, later_crates: Any, later_cells: Any) -> Any:
    """The cells from which one move among `crates` ends on one of `later_cells`, and leaves `later_crates`."""
    if crates == later_crates:
        return _neighbours(later_cells, np.uint64(layout.stride))
    pushed_from, pushed_to = crates & ~later_crates, later_crates & ~crates
    if pushed_from & later_cells and popcount(pushed_from) == 1:
        for offset in neighbour_offsets(layout):
            if _shifted(pushed_from, offset) == pushed_to:
                return _shifted(pushed_from, -offset)
    return ZERO


@kernel
def _keep_shortest_solutions(layout: Layout, floor: Any, space: SolverSpace, winner: int) -> int:
    """Cut the fronts down to the cells that lie on a shortest solution, working back from the last front, which wins.

    The fronts that keep any are packed together, in order, up to the winner's row. Returns the row of the first.
    """
    fronts, arrangements = space.fronts, space.arrangements
    if winner:
        # The search ended at its first win, but any push that finishes the puzzle will do.
        fronts[winner, CELLS] = floor
    first, moves, later_start, later_end = winner, fronts[winner, MOVES], winner + 1, winner + 1
    for front in range(winner - 1, -1, -1):
        if fronts[front, MOVES] != moves:
            moves, later_start, later_end = fronts[front, MOVES], first, later_start
        owner, leading = fronts[front, OWNER], ZERO
        for later in range(later_start, later_end):
            later_crates = arrangements[fronts[later, OWNER], CRATES]
            leading |= _leading_into(layout, arrangements[owner, CRATES], later_crates, fronts[later, CELLS])
        cells = leading & fronts[front, CELLS]
        if cells:
            first -= 1
            fronts[first, OWNER], fronts[first, CELLS], fronts[first, MOVES] = owner, cells, moves
        count_work(space.poll, 4 * (later_end - later_start))
    return first


@kernel
def trace_small(
    layout: Layout, floor: Any, offsets: tuple[int, int, int, int], winner: int, space: SolverSpace
) -> None:
    """After a win, write the solution that `solver.solve` would find into the first rows of `space.positions`."""
    fronts, arrangements = space.fronts, space.arrangements
    at = _keep_shortest_solutions(layout, floor, space, winner)
    player = fronts[at, CELLS]
    for moves in range(int64(fronts[winner, MOVES]) + 1):
        position, crates = space.positions[moves], arrangements[fronts[at, OWNER], CRATES]
        position[PLAYER], position[ARRANGEMENT], position[PARENT] = (
            64 + lowest_bit(player),
            fronts[at, OWNER],
            moves - 1,
        )
        at, player = _first_move(space, offsets, at, winner, player, crates)


@kernel
def _first_move(
    space: SolverSpace, offsets: tuple[int, int, int, int], at: int, winner: int, player: Any, crates: Any
) -> tuple[int, Any]:
    """The front and the player's cell after the first move from the front `at` that stays on a shortest solution."""
    fronts, moves = space.fronts, space.fronts[at, MOVES] + ONE
    for offset in offsets:
        cell = _shifted(player, offset)
        after = crates ^ cell ^ _shifted(cell, offset) if cell & crates else crates
        later = at + 1
        while later <= winner and fronts[later, MOVES] <= moves:
            is_there = fronts[later, MOVES] == moves and fronts[later, CELLS] & cell != ZERO
            if is_there and space.arrangements[fronts[later, OWNER], CRATES] == after:
                return later, cell
            later += 1
    return at, player


@kernel
def solve_small(
    layout: Layout, floor: Any, player: Any, crates: Any, goals: Any, live: Any, space: SolverSpace
) -> tuple[int, int, int]:
    """The outcome, the fewest moves, and the winning front, for `trace_small`. Each board is one word."""
    begin_search(space)
    table, arrangements, fronts, stride = space.table, space.arrangements, space.fronts, np.uint64(layout.stride)
    known = _number_of(table, arrangements, crates, 0) + 1
    tail = _reach(arrangements, fronts, 0, player, 0, 0)
    outcome, head, spent = SOLVED if crates == goals else UNSOLVED, 0, 1
    allowed = 0
    while head < tail and outcome == UNSOLVED:
        if spent > allowed:
            allowed = record_progress(space, spent, known)
            if spent > allowed:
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
    record_progress(space, spent, known)
    return (SOLVED, int64(fronts[tail - 1, MOVES]), tail - 1) if outcome == SOLVED else (outcome, 0, -1)
