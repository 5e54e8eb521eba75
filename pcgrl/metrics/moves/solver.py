"""Breadth-first search over the states of a level that is played by rules.

A state is one word: the number of its *world*, the counters and the player's cell. A world is the cells that differ
from the start, and each is stored once.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.grid.jit import entry_point, int64, kernel
from pcgrl.grid.polling import count_work
from pcgrl.grid.rng import scramble
from pcgrl.metrics.moves.machine import (
    DEPTH,
    DIFFERING,
    HASH,
    LOGGED,
    LOOPED,
    LOST,
    NEVER,
    PLAYING,
    TRAILED,
    WON,
    Board,
    Program,
    begin,
    forget_log,
    play_turn,
)
from pcgrl.metrics.moves.play import COUNTER_BITS
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED

CELL_BITS = 17
WORLD_SHIFT = CELL_BITS + COUNTER_BITS
MOST_WORLDS = 1 << (63 - WORLD_SHIFT)
FIRST_SLOTS, MOST_SLOTS = 256, 1 << 24
# The memory that all the searches of one level may use between them.
MOST_BYTES = 850_000_000
NO_STATE, WINS = -1, -2
# The work of one look into a large table, for `count_work`.
LOOKUP_WORK = 32

# `Search.facts`. The first two are given. IS_WHOLE is 1 if every state was found.
PLAYER, COUNTERS, OUTCOME, FEWEST, STATES, IS_WHOLE, SOFT_LOCKS, LAST_STATE, LAST_MOVE, WORLDS = range(10)
# Bits of a cell's mark: the solution passes; some state here is soft-locked; one can get back to the start.
ON_ROUTE, SOFT_LOCKED, RETURNS = 1, 2, 4
# A state has RETURNS too, and this.
CAN_WIN = 1
# Columns of a world, after which come its tallies.
WORLD_HASH, FIRST_CHANGE, CHANGES, TALLIES = range(4)


class Search(NamedTuple):
    """Memory for up to `len(states)` states. The system only supplies the pages that are used."""

    is_exhaustive: int
    """1 to go on after the first win, and keep `successors`."""
    searches: np.ndarray
    """(1,): how many share MOST_BYTES. Each gives up, as when its states are full, before it passes its share."""
    bytes_per_state: int
    move_order: np.ndarray
    """(moves,): the order in which they are tried, which decides among the shortest solutions."""
    states: np.ndarray
    parents: np.ndarray
    last_moves: np.ndarray
    state_slots: np.ndarray
    """(slots, 2): a hash table, of which only the start is in use, and doubles as it fills.

    An exhaustive search keeps a state and its number plus 1. Any other keeps a bit for each of 64 states that differ
    only in the player's cell, so that most steps find their slot in the CPU's cache.
    """
    worlds: np.ndarray
    world_slots: np.ndarray
    changes: np.ndarray
    """(any number, 2): a cell and its tiles."""
    successors: np.ndarray
    """(states, moves): a state, NO_STATE or WINS."""
    first_into: np.ndarray
    next_into: np.ndarray
    """With `first_into`, for each state a list of the entries of `successors` that lead to it."""
    flags: np.ndarray
    queue: np.ndarray
    marks: np.ndarray
    turn_ends: np.ndarray
    """By cell: the fewest moves after which a turn has ended there, or NEVER."""
    facts: np.ndarray
    objects_to_place: int
    goals: int
    steps: np.ndarray
    """(any number, 2): an offset by which those objects may move, and 1 if the player must be on the other side."""


@kernel
def _slot_of(key: int, slots: int) -> int:
    return int64(scramble(np.uint64(key)) >> np.uint64(20)) & (slots - 1)


@kernel
def _rehash(table: np.ndarray, slots: int, keys: np.ndarray, poll: np.ndarray) -> None:
    clear(table[:slots])
    for number in range(len(keys)):
        slot = _slot_of(keys[number], slots)
        while table[slot]:
            slot = (slot + 1) & (slots - 1)
        table[slot] = number + 1
        count_work(poll, LOOKUP_WORK)


@kernel
def _slot_for(table: np.ndarray, slots: int, key: int) -> int:
    """That which has the key, or else the empty one for it."""
    slot = non_negative(_slot_of(key, slots))
    while table[slot, 1] and table[slot, 0] != key:
        slot = non_negative((slot + 1) & (slots - 1))
    return slot


@kernel
def _file_states(search: Search, slots: int, count: int, poll: np.ndarray) -> None:
    table = search.state_slots
    clear(table[:slots])
    for number in range(count):
        key = search.states[number] >> (0 if search.is_exhaustive else 6)
        slot = _slot_for(table, slots, key)
        table[slot, 0] = key
        table[slot, 1] |= number + 1 if search.is_exhaustive else 1 << (search.states[number] & 63)
        count_work(poll, LOOKUP_WORK)


@kernel
def _bytes_needed(search: Search, states: int, filled: int, slots: int, world_slots: int, moves: int) -> int:
    """The memory in use, and a hash table's growth if one more state's moves could make it double."""
    worlds, last = search.facts[WORLDS], search.worlds[search.facts[WORLDS] - 1]
    if 2 * (filled + moves) > slots:
        slots *= 2
    if 2 * (worlds + moves) > world_slots:
        world_slots *= 2
    of_states = states * search.bytes_per_state + slots * search.state_slots.strides[0]
    of_worlds = worlds * search.worlds.strides[0] + world_slots * search.world_slots.strides[0]
    return of_states + of_worlds + (last[FIRST_CHANGE] + last[CHANGES]) * search.changes.strides[0]


@kernel
def _give_up(facts: np.ndarray, states: int) -> None:
    facts[STATES], facts[OUTCOME] = states, SOLVED if facts[OUTCOME] == SOLVED else UNKNOWN


@kernel
def _find_doomed_cells(program: Program, board: Board, search: Search) -> bool:
    """Mark the cells from which an object cannot get to a goal, and say whether one starts in such a cell."""
    start, doomed, queue, walls, count = (
        board.start,
        board.doomed,
        board.gathered,
        program.blocking & ~program.objects,
        0,
    )
    for cell in range(len(start)):
        doomed[cell] = search.objects_to_place
        if start[cell] & search.goals and not start[cell] & walls:
            doomed[cell], queue[count], count = 0, cell, count + 1
    while count:
        count -= 1
        cell = int64(queue[count])
        for step in range(len(search.steps)):
            source = cell - search.steps[step, 0]
            pusher = source - search.steps[step, 0] * search.steps[step, 1]
            if doomed[source] and not (start[source] | start[pusher]) & walls:
                doomed[source], queue[count], count = 0, source, count + 1
    is_doomed = False
    for cell in range(len(start)):
        is_doomed |= start[cell] & doomed[cell] != 0
    return is_doomed


@kernel
def _enter_world(board: Board, search: Search, left: int, world: int) -> None:
    """Change the board's cells from those of the world `left`."""
    changes, worlds = search.changes, search.worlds
    if left != world:
        for at in range(worlds[left, FIRST_CHANGE], worlds[left, FIRST_CHANGE] + worlds[left, CHANGES]):
            board.cells[changes[at, 0]] = board.start[changes[at, 0]]
        for at in range(worlds[world, FIRST_CHANGE], worlds[world, FIRST_CHANGE] + worlds[world, CHANGES]):
            board.cells[changes[at, 0]] = changes[at, 1]
    board.registers[HASH], board.registers[DIFFERING] = worlds[world, WORLD_HASH], worlds[world, CHANGES]
    for census in range(len(board.tallies)):
        board.tallies[census] = worlds[world, TALLIES + census]


@kernel
def _is_on_board(board: Board, search: Search, world: int) -> bool:
    row = search.worlds[world]
    if row[WORLD_HASH] != board.registers[HASH] or row[CHANGES] != board.registers[DIFFERING]:
        return False
    for at in range(row[FIRST_CHANGE], row[FIRST_CHANGE] + row[CHANGES]):
        if board.cells[search.changes[at, 0]] != search.changes[at, 1]:
            return False
    return True


@kernel
def _world_on_board(board: Board, search: Search, before: int, slots: int) -> int:
    """Its number, after a turn from the world `before`. It is NO_STATE if it is new and there is no room for it."""
    worlds, changes, slot = search.worlds, search.changes, _slot_of(board.registers[HASH], slots)
    while search.world_slots[slot]:
        if _is_on_board(board, search, int64(search.world_slots[slot]) - 1):
            return int64(search.world_slots[slot]) - 1
        slot = (slot + 1) & (slots - 1)
    world = search.facts[WORLDS]
    end = worlds[world - 1, FIRST_CHANGE] + worlds[world - 1, CHANGES]
    if world == len(worlds) or end + board.registers[DIFFERING] > len(changes):
        return NO_STATE
    search.facts[WORLDS], search.world_slots[slot] = world + 1, world + 1
    worlds[world, WORLD_HASH], worlds[world, CHANGES] = board.registers[HASH], board.registers[DIFFERING]
    worlds[world, FIRST_CHANGE] = end
    for census in range(len(board.tallies)):
        worlds[world, TALLIES + census] = board.tallies[census]
    for at in range(worlds[before, FIRST_CHANGE], worlds[before, FIRST_CHANGE] + worlds[before, CHANGES]):
        if not board.is_logged[changes[at, 0]]:
            changes[end, 0], changes[end, 1], end = changes[at, 0], changes[at, 1], end + 1
    for entry in range(board.registers[LOGGED]):
        cell = board.log[entry, 0]
        if board.cells[cell] != board.start[cell]:
            changes[end, 0], changes[end, 1], end = cell, board.cells[cell], end + 1
    return world


@kernel
def _find_states(program: Program, board: Board, search: Search) -> None:
    states, table, facts, moves = search.states, search.state_slots, search.facts, len(program.entries) - 1
    count, slots, world_slots, on_board, level_end = 1, FIRST_SLOTS, FIRST_SLOTS, 0, 0
    shift, filled, most_bytes = 0 if search.is_exhaustive else 6, 1, MOST_BYTES // search.searches[0]
    _file_states(search, slots, 1, board.poll)
    _rehash(search.world_slots, world_slots, search.worlds[:1, WORLD_HASH], board.poll)
    for number in range(len(states)):
        if number == count:
            break
        count_work(board.poll, moves * LOOKUP_WORK + len(program.code))
        # A small search cannot be near its limit, and is not slowed by working that out.
        if count > FIRST_SLOTS and _bytes_needed(search, count, filled, slots, world_slots, moves) > most_bytes:
            _give_up(facts, count)
            return
        if number == level_end:
            board.registers[DEPTH], level_end = board.registers[DEPTH] + 1, count
        state, depth = states[number], board.registers[DEPTH]
        world, counters = state >> WORLD_SHIFT, state >> CELL_BITS & (1 << COUNTER_BITS) - 1
        _enter_world(board, search, on_board, world)
        on_board = world
        for move in search.move_order:
            turn, after, found = (
                play_turn(program, board, move, state & (1 << CELL_BITS) - 1, counters),
                world,
                NO_STATE,
            )
            if board.registers[LOGGED]:
                after = _world_on_board(board, search, world, world_slots) if turn.status == PLAYING else world
                forget_log(board, True)
                _enter_world(board, search, world, world)
                if 2 * facts[WORLDS] > world_slots:
                    world_slots *= 2
                    _rehash(search.world_slots, world_slots, search.worlds[: facts[WORLDS], WORLD_HASH], board.poll)
            new = after << WORLD_SHIFT | turn.counters << CELL_BITS | turn.player
            cell = non_negative(turn.player)
            if turn.status != LOST and search.turn_ends[cell] > depth:
                search.turn_ends[cell], board.reached[cell] = depth, min(depth, board.reached[cell])
            if turn.status == WON:
                found = WINS
                if facts[OUTCOME] != SOLVED:
                    facts[OUTCOME], facts[FEWEST], facts[LAST_STATE], facts[LAST_MOVE] = SOLVED, depth, number, move
                if not search.is_exhaustive:
                    facts[STATES] = count
                    return
            elif turn.status == PLAYING and new != state:
                slot, bit = _slot_for(table, slots, new >> shift), 1 << (new & 63)
                is_new = not table[slot, 1] & (bit if shift else -1)
                if after == NO_STATE or (is_new and (count == len(states) or 2 * filled >= len(table))):
                    _give_up(facts, count)
                    return
                if is_new:
                    states[count], search.parents[count], search.last_moves[count] = new, number, move
                    count, filled = count + 1, filled + (table[slot, 1] == 0)
                    table[slot, 0] = new >> shift
                    table[slot, 1] |= bit if shift else count
                found = table[slot, 1] - 1
                if 2 * filled > slots:
                    slots *= 2
                    _file_states(search, slots, count, board.poll)
            if search.is_exhaustive:
                search.successors[number, move] = found
    facts[STATES], facts[IS_WHOLE] = count, 1


@kernel
def _flag_those_before(search: Search, flag: int, count: int, poll: np.ndarray) -> None:
    """Give the flag to every state from which one of the first `count` in the queue can be reached."""
    moves = search.successors.shape[1]
    while count:
        count -= 1
        entry = int64(search.first_into[search.queue[count]])
        while entry != NO_STATE:
            if not search.flags[entry // moves] & flag:
                search.flags[entry // moves] |= flag
                search.queue[count], count = entry // moves, count + 1
            entry = int64(search.next_into[entry])
            count_work(poll, LOOKUP_WORK)


@kernel
def _look_back(search: Search, poll: np.ndarray) -> None:
    """Find the states that cannot be won from, and those from which the start can be reached again."""
    states, moves, winners = search.facts[STATES], search.successors.shape[1], 0
    for state in range(states):
        search.first_into[state], search.flags[state] = NO_STATE, 0
    for state in range(states):
        count_work(poll, moves * LOOKUP_WORK)
        for move in range(moves):
            after = search.successors[state, move]
            if after >= 0:
                search.next_into[state * moves + move] = search.first_into[after]
                search.first_into[after] = state * moves + move
            elif after == WINS and not search.flags[state]:
                search.flags[state], search.queue[winners], winners = CAN_WIN, state, winners + 1
    _flag_those_before(search, CAN_WIN, winners, poll)
    search.queue[0] = 0
    search.flags[0] |= RETURNS
    _flag_those_before(search, RETURNS, 1, poll)
    for state in range(states):
        is_locked = not search.flags[state] & CAN_WIN
        search.facts[SOFT_LOCKS] += is_locked
        search.marks[search.states[state] & (1 << CELL_BITS) - 1] |= (
            search.flags[state] & RETURNS | SOFT_LOCKED * is_locked
        )


@kernel
def _mark_route(program: Program, board: Board, search: Search) -> None:
    """The solution's moves are left at the start of the queue."""
    facts, state = search.facts, search.facts[LAST_STATE]
    search.queue[facts[FEWEST] - 1] = facts[LAST_MOVE]
    for step in range(facts[FEWEST] - 2, -1, -1):
        search.queue[step], state = search.last_moves[state], int64(search.parents[state])
    begin(program, board)
    board.registers[DEPTH], player, counters = NEVER, facts[PLAYER], facts[COUNTERS]
    search.marks[player] |= ON_ROUTE
    for step in range(facts[FEWEST]):
        _, player, counters = play_turn(program, board, int64(search.queue[step]), player, counters)
        forget_log(board, False)
        for went in range(board.registers[TRAILED]):
            search.marks[board.trail[went]] |= ON_ROUTE


@entry_point
def explore(program: Program, board: Board, search: Search) -> None:
    """From the board's `start`, and the player and counters in `facts`. With a player of -1, nothing can be played."""
    facts, player = search.facts, search.facts[PLAYER]
    clear(facts[OUTCOME:])
    clear(search.marks)
    for cell in range(len(board.reached)):
        board.reached[cell] = search.turn_ends[cell] = NEVER
    count_work(board.poll, 8 * len(board.cells))
    facts[OUTCOME], facts[IS_WHOLE], board.registers[DEPTH], board.registers[LOOPED] = UNSOLVED, 1, 0, 0
    if player < 0:
        return
    begin(program, board)
    board.reached[player] = search.turn_ends[player] = 0
    status = play_turn(program, board, len(program.entries) - 1, player, facts[COUNTERS]).status
    if status == WON:
        facts[OUTCOME] = SOLVED
    if status != PLAYING or (search.objects_to_place and _find_doomed_cells(program, board, search)):
        return
    search.states[0], facts[WORLDS], facts[IS_WHOLE] = facts[COUNTERS] << CELL_BITS | player, 1, 0
    clear(search.worlds[0])
    for census in range(len(board.tallies)):
        search.worlds[0, TALLIES + census] = board.tallies[census]
    _find_states(program, board, search)
    if search.is_exhaustive and facts[IS_WHOLE]:
        _look_back(search, board.poll)
    if facts[OUTCOME] == SOLVED:
        _mark_route(program, board, search)


@entry_point
def nearest_return(search: Search, start: int, sought: np.ndarray, poll: np.ndarray) -> int:
    """After an exhaustive search: the state nearest to `start` whose player is on a `sought` cell, or NO_STATE.

    It goes only by states that have RETURNS. `first_into` is left with the entry of `successors` that led to each.
    """
    came_by, queue, moves = search.first_into, search.next_into, search.successors.shape[1]
    for state in range(search.facts[STATES]):
        came_by[state] = NO_STATE
    count_work(poll, search.facts[STATES])
    queue[0], head, tail = start, 0, 1
    while head < tail:
        state, head = int64(queue[head]), head + 1
        if sought[search.states[state] & (1 << CELL_BITS) - 1]:
            return state
        count_work(poll, moves * LOOKUP_WORK)
        for move in range(moves):
            after = search.successors[state, move]
            if after >= 0 and after != start and came_by[after] == NO_STATE and search.flags[after] & RETURNS:
                came_by[after], queue[tail], tail = state * moves + move, after, tail + 1
    return NO_STATE
