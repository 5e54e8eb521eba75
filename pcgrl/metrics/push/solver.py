"""An exact Sokoban solver: breadth-first search over moves, within a budget.

Each position reached costs 1 and each push tried costs the board's size in words, so the budget bounds both time
and memory. Only pushes that can never be undone or finished are pruned, so the answer is the fewest moves.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import (
    NO_CELL,
    ZERO,
    Layout,
    copy,
    first_cell,
    flip,
    has,
    neighbour_offsets,
    next_cell,
    popcount,
)
from pcgrl.grid.rng import scramble
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work, new_poll

# The budget is checked between positions or fronts, each of which adds fewer rows than this.
OVERRUN = 256
# The search polls for interrupts each time that it has spent this much. A unit of its budget is this much work.
SPENT_BETWEEN_POLLS, WORK_PER_UNIT = 4096, 32

# Columns of a position.
PLAYER, ARRANGEMENT, PARENT = range(3)
# An arrangement of crates: these columns, then its crates, then the cells where the player has stood, without margins.
HASH, SLOT, OFF_GOAL, HEADER = range(4)
# Entries of `SolverSpace.progress`.
ALLOWED, SPENT, ENTERED = range(3)


class SolverSpace(NamedTuple):
    """The memory of a search."""

    budget: int
    progress: np.ndarray
    """What the latest search was allowed to spend, what it spent, and the arrangements that it entered in the table."""
    positions: np.ndarray
    arrangements: np.ndarray
    table: np.ndarray
    """A hash table of arrangement numbers + 1."""
    fronts: np.ndarray
    """Only for `small_solver`."""
    poll: np.ndarray


def make_space(layout: Layout, budget: int) -> SolverSpace:
    """The largest budget, of 20 million, uses under 800 MB. `find_live_cells` borrows `positions` as its queue."""
    words = layout.words - 2 * layout.margin
    # A new arrangement costs a push and a position.
    arrangements = budget // (words + 1) + OVERRUN
    return SolverSpace(
        budget,
        np.array([budget, 0, 0], np.int64),
        np.zeros((max(budget + OVERRUN, layout.width * layout.height), 3), np.int32),
        np.zeros((arrangements, HEADER + 2 * words), np.uint64),
        np.zeros(1 << (2 * arrangements).bit_length(), np.int32),
        np.zeros((budget + OVERRUN if words == 1 else 0, 3), np.uint64),
        new_poll(),
    )


@kernel
def begin_search(space: SolverSpace) -> None:
    """Empty the table of what the last search left in it, which may have been interrupted."""
    for number in range(space.progress[ENTERED]):
        space.table[space.arrangements[number, SLOT]] = 0
    space.progress[SPENT] = space.progress[ENTERED] = 0


@kernel
def record_progress(space: SolverSpace, spent: int, entered: int) -> int:
    """Store the search's progress, and poll for interrupts. Returns what it may have spent before it calls again."""
    work = WORK_PER_UNIT * (spent - space.progress[SPENT])
    space.progress[SPENT], space.progress[ENTERED] = spent, entered
    count_work(space.poll, work)
    return min(space.progress[ALLOWED], spent + SPENT_BETWEEN_POLLS)


@kernel
def find_live_cells(layout: Layout, floor: np.ndarray, goals: np.ndarray, space: SolverSpace, live: np.ndarray) -> None:
    """The cells from which a lone crate could be pushed to a goal, found by pulling one away from each goal."""
    queue = space.positions[:, PLAYER]
    copy(goals, live)
    head = tail = 0
    cell = first_cell(goals)
    while cell != NO_CELL:
        queue[tail] = cell
        tail += 1
        cell = next_cell(goals, cell)
    while head < tail:
        for offset in neighbour_offsets(layout):
            cell = queue[head] + offset
            if has(floor, cell) and not has(live, cell) and has(floor, cell + offset):
                flip(live, cell)
                queue[tail] = cell
                tail += 1
        head += 1


@kernel
def _is_frozen(layout: Layout, floor: np.ndarray, goals: np.ndarray, crates: np.ndarray, cell: int) -> bool:
    """Whether `cell` lies in a 2x2 block of walls and crates, which can never move, with a crate off its goal."""
    origin = layout.margin * 64
    for across in (-1, 1):
        for along in (-layout.stride, layout.stride):
            blocked, off_goal = True, False
            for other in (cell + across, cell + along, cell + across + along, cell):
                if has(floor, other):
                    if not has(crates, other - origin):
                        blocked = False
                        break
                    off_goal |= not has(goals, other)
            if blocked and off_goal:
                return True
    return False


@kernel
def _look_up(space: SolverSpace, new: int, words: int) -> int:
    """The number of an earlier arrangement equal to `new`, or `new` itself, which is then entered in the table."""
    table, arrangements = space.table, space.arrangements
    slot = int(arrangements[new, HASH] >> np.uint64(33)) & (len(table) - 1)
    while table[slot] != 0:
        old = table[slot] - 1
        same = arrangements[old, HASH] == arrangements[new, HASH]
        for column in range(HEADER, HEADER + words):
            same = same and arrangements[old, column] == arrangements[new, column]
        if same:
            return old
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = new + 1
    arrangements[new, SLOT] = slot
    for column in range(HEADER + words, HEADER + 2 * words):
        arrangements[new, column] = ZERO
    return new


@kernel
def solve(
    layout: Layout,
    floor: np.ndarray,
    player: int,
    crates: np.ndarray,
    goals: np.ndarray,
    live: np.ndarray,
    offsets: tuple[int, int, int, int],
    space: SolverSpace,
) -> tuple[int, int, int]:
    """The outcome, the fewest moves, and the winning row of `space.positions`, whose parents spell the solution.

    Of the shortest solutions it is the first in dictionary order, where `offsets` gives the order of the moves.
    """
    begin_search(space)
    positions, arrangements = space.positions, space.arrangements
    words, origin = layout.words - 2 * layout.margin, layout.margin * 64
    off_goal = 0
    for index in range(words):
        word = crates[layout.margin + index]
        arrangements[0, HEADER + index] = word
        off_goal += popcount(word & ~goals[layout.margin + index])
    positions[0, PLAYER], positions[0, ARRANGEMENT], positions[0, PARENT] = player, 0, -1
    if off_goal == 0:
        return SOLVED, 0, 0
    arrangements[0, HASH], arrangements[0, OFF_GOAL] = ZERO, off_goal
    known = _look_up(space, 0, words) + 1
    flip(arrangements[0, HEADER + words :], player - origin)

    outcome, head, tail, spent = UNSOLVED, 0, 1, 1
    moves, end_of_layer, allowed = 1, 1, 0
    while head < tail and outcome == UNSOLVED:
        if spent > allowed:
            allowed = record_progress(space, spent, known)
            if spent > allowed:
                outcome = UNKNOWN
                break
        if head == end_of_layer:
            moves, end_of_layer = moves + 1, tail
        here = int64(positions[head, ARRANGEMENT])
        current = arrangements[here]
        for offset in offsets:
            cell, there = positions[head, PLAYER] + offset, here
            if not has(floor, cell):
                continue
            if has(current[HEADER:], cell - origin):
                beyond = cell + offset
                if not has(live, beyond) or has(current[HEADER:], beyond - origin):
                    continue
                spent += words
                pushed = arrangements[known]
                copy(current[: HEADER + words], pushed)
                flip(pushed[HEADER:], cell - origin)
                flip(pushed[HEADER:], beyond - origin)
                if _is_frozen(layout, floor, goals, pushed[HEADER:], beyond):
                    continue
                pushed[HASH] ^= scramble(np.uint64(cell)) ^ scramble(np.uint64(beyond))
                pushed[OFF_GOAL] = int64(current[OFF_GOAL]) + has(goals, cell) - has(goals, beyond)
                there = _look_up(space, known, words)
                known += there == known
            stood = arrangements[there, HEADER + words :]
            if not has(stood, cell - origin):
                flip(stood, cell - origin)
                positions[tail, PLAYER], positions[tail, ARRANGEMENT], positions[tail, PARENT] = cell, there, head
                tail += 1
                spent += 1
                if arrangements[there, OFF_GOAL] == ZERO:
                    outcome = SOLVED
                    break
        head += 1
    record_progress(space, spent, known)
    return (SOLVED, moves, tail - 1) if outcome == SOLVED else (outcome, 0, -1)
