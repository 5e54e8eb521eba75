"""The breadth-first solver. It finds the fewest moves in any game that has a start state and a step function.

A state is a non-negative 64-bit integer, and the step function is a kernel:

    step(machine, state, move, depth) -> (status, next_state)

`machine` is whatever the game needs, such as its rules and the level. The solver only passes it on. `depth` is the
number of moves from the start, this one included, unless the search is guided. The status is PLAYING, WON, LOST or
OUT_OF_MEMORY, and the next state is read only while PLAYING. A game whose states do not fit one integer stores them
itself, and gives their numbers: see `maps`.

Each game calls `solve` from an entry point of its own, into which its step function is compiled:

    @entry_point
    def solve_maze(search: StateSearch, maze: Maze) -> None:
        solve(search, step_in_maze, maze, maze.start, PLAYING)

A *guided* search is the same but for its order: it goes on from the state that looks best, by an estimate that the step
function gives. It finds some solution where the shortest is out of reach.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.grid.rng import scramble
from pcgrl.play.frontier import pop_best, push
from pcgrl.play.state_graph import LOOKUP_WORK, NO_STATE, WINS, StateGraph, flag_states, make_graph
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work, new_poll

OUT_OF_MEMORY = LOST + 1
"""The status of a step whose game has no room to store the next state. The search then gives up."""
# The memory that all the searches of one level may use between them.
MOST_BYTES = 850_000_000
FIRST_SLOTS, MOST_SLOTS = 256, 1 << 24

# The entries of `StateSearch.results`. IS_COMPLETE is 1 if every state that can be reached was found. A search that is
# neither won nor complete gave up. SOFT_LOCKS counts the states that cannot be won, once an exhaustive one is complete.
IS_WON, FEWEST_MOVES, IS_COMPLETE, STATE_COUNT, SOFT_LOCKS = range(5)
# NEARER_STATES counts those that are fewer moves from the start than the win is. IS_CUT_OFF is 1 if the search ended
# at `most_moves`.
NEARER_STATES, IS_CUT_OFF = range(5, 7)


class StateSearch(NamedTuple):
    """The settings, memory and results of a search. The system supplies only the pages of memory that are used."""

    is_exhaustive: int
    """1 to go on after the first win, and to fill `graph`."""
    move_order: np.ndarray
    """(moves,): the order in which moves are tried, which decides between equally short solutions."""
    limit: np.ndarray
    """(1,): the search gives up rather than find more states than this. A caller may set it below the budget."""
    most_moves: np.ndarray
    """(1,): it looks no further from the start than this."""
    results: np.ndarray
    solution: np.ndarray
    """The first FEWEST_MOVES entries are the moves that win."""
    states: np.ndarray
    """In the order in which they were found. A state's index here is its *number*, and the start's is 0."""
    parents: np.ndarray
    last_moves: np.ndarray
    """With `parents`: the state and the move by which each state was first reached."""
    visited: np.ndarray
    """(slots, 2): a hash table of the states. The part of it that is in use doubles as it fills.

    An exhaustive search keeps a state and its number plus 1. Any other keeps a bit for each of 64 states that differ
    only in their lowest 6 bits. It is thus fastest if those hold what changes most often, such as the player's cell.
    """
    graph: StateGraph
    frontier: np.ndarray
    """A guided search's heap of the states that it has not gone on from. It is empty in any other."""
    estimate: np.ndarray
    """(1,): a guided search's step function sets this for each new state. The lowest is taken first."""
    bytes_per_state: int
    machine_bytes: np.ndarray
    """(1,): the memory in which the game stores states. A game that stores any keeps this up to date."""
    sharers: np.ndarray
    """(1,): how many searches share MOST_BYTES evenly. Each gives up before it passes its share."""
    poll: np.ndarray
    """For `count_work`. A step function with long loops calls that too."""
    work_per_state: int


def make_search(
    moves: int,
    budget: int,
    is_exhaustive: bool,
    step_work: int = 0,
    sharers: np.ndarray | None = None,
    is_guided: bool = False,
) -> StateSearch:
    """A search that gives up after `budget` states. `step_work` is the work of trying all the moves of one state."""
    # A state, its parent and its last move; in a graph, also its flags, its place in the queue and its edges.
    bytes_per_state = 13 + (9 + 8 * moves if is_exhaustive else 0) + 8 * is_guided
    budget = min(budget, MOST_BYTES // bytes_per_state)
    return StateSearch(
        is_exhaustive=int(is_exhaustive),
        move_order=np.arange(moves, dtype=np.int64),
        limit=np.array([budget], np.int64),
        most_moves=np.array([budget + 1], np.int64),
        results=np.zeros(7, np.int64),
        solution=np.zeros(budget, np.uint8),
        states=np.zeros(budget, np.int64),
        parents=np.zeros(budget, np.int32),
        last_moves=np.zeros(budget, np.uint8),
        visited=np.zeros((min(slots_for(budget), MOST_SLOTS), 2), np.int64),
        graph=make_graph(budget if is_exhaustive else 0, moves),
        frontier=np.zeros(budget if is_guided else 0, np.int64),
        estimate=np.zeros(1, np.int64),
        bytes_per_state=bytes_per_state,
        machine_bytes=np.zeros(1, np.int64),
        sharers=np.ones(1, np.int64) if sharers is None else sharers,
        poll=new_poll(),
        work_per_state=moves * LOOKUP_WORK + step_work,
    )


def slots_for(count: int) -> int:
    """The size of a hash table that so many entries leave at least half empty."""
    return max(FIRST_SLOTS, 1 << (2 * count).bit_length())


@kernel
def first_slot(key: int, slots: int) -> int:
    """Where a hash table's lookup of a key begins. `slots` is a power of two."""
    return int64(scramble(np.uint64(key)) >> np.uint64(20)) & (slots - 1)


@kernel
def _find_slot(visited: np.ndarray, slots: int, key: int) -> int:
    """The slot that has the key, or else the empty one in which it belongs."""
    slot = non_negative(first_slot(key, slots))
    while visited[slot, 1] and visited[slot, 0] != key:
        slot = non_negative((slot + 1) & (slots - 1))
    return slot


@kernel
def _rehash(search: StateSearch, slots: int, count: int) -> None:
    """Fill a `visited` table of this size with the first `count` states."""
    visited = search.visited
    clear(visited[:slots])
    for number in range(count):
        key = search.states[number] >> (0 if search.is_exhaustive else 6)
        slot = _find_slot(visited, slots, key)
        visited[slot, 0] = key
        visited[slot, 1] |= number + 1 if search.is_exhaustive else 1 << (search.states[number] & 63)
        count_work(search.poll, LOOKUP_WORK)


@kernel
def _bytes_needed(search: StateSearch, count: int, filled: int, slots: int) -> int:
    """The memory in use, with the hash table's growth if one more state's moves could make it double."""
    if 2 * (filled + len(search.move_order)) > slots:
        slots *= 2
    return count * search.bytes_per_state + slots * search.visited.strides[0] + search.machine_bytes[0]


@kernel
def _record_win(search: StateSearch, number: int, move: int) -> None:
    """Write the solution that ends with this move from the state of this number."""
    depth, ancestor = 1, number
    while ancestor:
        depth, ancestor = depth + 1, int64(search.parents[ancestor])
    search.results[IS_WON], search.results[FEWEST_MOVES], search.solution[depth - 1] = 1, depth, move
    for index in range(depth - 2, -1, -1):
        search.solution[index], number = search.last_moves[number], int64(search.parents[number])


@kernel
def _find_states(search: StateSearch, step: Any, machine: Any) -> int:
    """Try every move of every state in turn, from the start in `states[0]`. Returns how many states were found."""
    states, visited = search.states, search.visited
    count, slots, filled, depth, depth_end = 1, FIRST_SLOTS, 1, 0, 0
    shift, most_bytes = 0 if search.is_exhaustive else 6, MOST_BYTES // search.sharers[0]
    most_states = min(len(states), search.limit[0])
    _rehash(search, slots, count)
    for taken in range(len(states)):
        if taken == count:
            break
        number = pop_best(search.frontier, count - taken) if len(search.frontier) and taken else taken
        count_work(search.poll, search.work_per_state)
        # A small search cannot be near its limit, and is not slowed by working that out.
        if count > FIRST_SLOTS and _bytes_needed(search, count, filled, slots) > most_bytes:
            return count
        if taken == depth_end:
            if depth >= search.most_moves[0]:
                search.results[IS_CUT_OFF] = 1
                return count
            depth, depth_end = depth + 1, count
        state = states[number]
        for move in search.move_order:
            status, after = step(machine, state, move, depth)
            successor = NO_STATE
            if status == PLAYING and after != state:
                slot, bit = _find_slot(visited, slots, after >> shift), 1 << (after & 63)
                if not visited[slot, 1] & (bit if shift else -1):
                    if count >= most_states or 2 * filled >= len(visited):
                        return count
                    states[count], search.parents[count], search.last_moves[count] = after, number, move
                    if len(search.frontier):
                        push(search.frontier, count - taken - 1, search.estimate[0], count)
                    count, filled = count + 1, filled + (visited[slot, 1] == 0)
                    visited[slot, 0] = after >> shift
                    visited[slot, 1] |= bit if shift else count
                successor = visited[slot, 1] - 1
                if 2 * filled > slots:
                    slots *= 2
                    _rehash(search, slots, count)
            elif status == WON:
                successor = WINS
                if not search.results[IS_WON]:
                    _record_win(search, number, move)
                    search.results[NEARER_STATES] = depth_end
                if not search.is_exhaustive:
                    return count
            elif status == OUT_OF_MEMORY:
                return count
            if search.is_exhaustive:
                search.graph.successors[number, move] = successor
    search.results[IS_COMPLETE] = 1
    return count


@kernel
def solve(search: StateSearch, step: Any, machine: Any, start: int, start_status: int) -> None:
    """Search from `start`, and fill the search's results. A game that is over before its first move has no states."""
    results = search.results
    clear(results)
    if start_status != PLAYING:
        results[IS_WON], results[IS_COMPLETE] = start_status == WON, 1
        return
    search.states[0] = start
    results[STATE_COUNT] = _find_states(search, step, machine)
    if search.is_exhaustive and results[IS_COMPLETE]:
        results[SOFT_LOCKS] = flag_states(search.graph, results[STATE_COUNT], search.poll)
