"""The rules as the solver sees them: a start state and a step function. It also marks the cells that play reaches.

A state is one integer. From its highest bits down, it holds the number of a map, the counters and the player's cell.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.play.maps import (
    FIRST_CHANGE,
    LOGGED,
    NO_MAP,
    ON_BOARD,
    MapStore,
    bytes_needed,
    changes_end,
    load_registers,
    reset_store,
    store_map,
)
from pcgrl.play.rules.machine import (
    DEPTH,
    LOOPED,
    TRAILED,
    Board,
    RulesProgram,
    begin,
    forget_log,
    play_turn,
)
from pcgrl.play.rules.mechanics import COUNTER_BITS
from pcgrl.play.solver import FEWEST_MOVES, IS_COMPLETE, OUT_OF_MEMORY, STATE_COUNT, StateSearch, solve
from pcgrl.play.state_graph import CAN_RETURN, CAN_WIN
from pcgrl.play.status import LOST, PLAYING
from pcgrl.play.survey import NEVER, ON_ROUTE, RETURNS, SOFT_LOCKED
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.runtime.polling import count_work

CELL_BITS = 17
CELL_MASK, COUNTER_MASK = (1 << CELL_BITS) - 1, (1 << COUNTER_BITS) - 1
MAP_SHIFT = CELL_BITS + COUNTER_BITS
MOST_MAPS = 1 << (63 - MAP_SHIFT)

# The entries of `RulesMachine.start`. A player of NO_PLAYER means that the level cannot be played.
PLAYER, COUNTERS = range(2)
NO_PLAYER = -1


class Deadlocks(NamedTuple):
    """`analysis.GoalPlaces` for kernels. With no objects, nothing is pruned."""

    objects: int
    goals: int
    steps: np.ndarray
    """(any number, 2): an offset by which the objects may move, and 1 if the player must be on the other side."""


class RulesMachine(NamedTuple):
    """A game's rules and one level, whose cells are the board's `start`."""

    program: RulesProgram
    board: Board
    store: MapStore
    search: StateSearch
    deadlocks: Deadlocks
    start: np.ndarray
    turn_ends: np.ndarray
    """By cell: the fewest moves after which a turn has ended there, or NEVER."""
    marks: np.ndarray
    """By cell. SOFT_LOCKED and RETURNS need an exhaustive search that is complete."""


@kernel
def _load_map(store: MapStore, board: Board, number: int) -> None:
    """Put a map on the board, in place of the one that is there."""
    changes, old = store.changes, store.counts[ON_BOARD]
    for index in range(store.maps[old, FIRST_CHANGE], changes_end(store, old)):
        board.cells[changes[index, 0]] = board.start[changes[index, 0]]
    for index in range(store.maps[number, FIRST_CHANGE], changes_end(store, number)):
        board.cells[changes[index, 0]] = changes[index, 1]
    store.counts[ON_BOARD] = number
    load_registers(store, board, number)


@kernel
def _undo_turn(store: MapStore, board: Board) -> None:
    """Take back the last turn's changes, so that the board holds the loaded map again."""
    forget_log(board, True)
    load_registers(store, board, store.counts[ON_BOARD])


@kernel
def _step(machine: RulesMachine, state: int, move: int, depth: int) -> tuple[int, int]:
    board, store, map_number = machine.board, machine.store, state >> MAP_SHIFT
    if map_number != store.counts[ON_BOARD]:
        _load_map(store, board, map_number)
    board.registers[DEPTH] = depth
    status, player, counters = play_turn(
        machine.program, board, move, state & CELL_MASK, state >> CELL_BITS & COUNTER_MASK
    )
    cell = non_negative(player)
    if status != LOST and machine.turn_ends[cell] > depth:
        machine.turn_ends[cell], board.reached[cell] = depth, min(depth, board.reached[cell])
    if board.registers[LOGGED]:
        if status == PLAYING:
            map_number = store_map(store, board)
            machine.search.machine_bytes[0] = bytes_needed(store)
            if map_number == NO_MAP:
                status = OUT_OF_MEMORY
        _undo_turn(store, board)
    return status, map_number << MAP_SHIFT | counters << CELL_BITS | player


@kernel
def _mark_dead_cells(program: RulesProgram, board: Board, deadlocks: Deadlocks) -> bool:
    """Fill the board's `dead_cells`, from which an object cannot get to a goal. Returns whether one starts in any."""
    start, dead, stack = board.start, board.dead_cells, board.gathered
    walls, count = program.blocking & ~program.objects, 0
    for cell in range(len(start)):
        dead[cell] = deadlocks.objects
        if start[cell] & deadlocks.goals and not start[cell] & walls:
            dead[cell], stack[count], count = 0, cell, count + 1
    while count:
        count -= 1
        cell = int64(stack[count])
        for step in range(len(deadlocks.steps)):
            source = cell - deadlocks.steps[step, 0]
            pusher = source - deadlocks.steps[step, 0] * deadlocks.steps[step, 1]
            if dead[source] and not (start[source] | start[pusher]) & walls:
                dead[source], stack[count], count = 0, source, count + 1
    is_deadlocked = False
    for cell in range(len(start)):
        is_deadlocked |= start[cell] & dead[cell] != 0
    return is_deadlocked


@kernel
def _set_up(machine: RulesMachine) -> int:
    """Forget the last search, and put the level on the board. Returns its status before the first move."""
    program, board, player = machine.program, machine.board, machine.start[PLAYER]
    clear(machine.marks)
    for cell in range(len(board.reached)):
        board.reached[cell] = machine.turn_ends[cell] = NEVER
    count_work(board.poll, 8 * len(board.cells))
    board.registers[DEPTH], board.registers[LOOPED] = 0, 0
    if player == NO_PLAYER:
        return LOST
    begin(program, board)
    reset_store(machine.store, board)
    machine.search.machine_bytes[0] = bytes_needed(machine.store)
    board.reached[player] = machine.turn_ends[player] = 0
    status = play_turn(program, board, len(program.entries) - 1, player, machine.start[COUNTERS]).status
    if status == PLAYING and machine.deadlocks.objects and _mark_dead_cells(program, board, machine.deadlocks):
        return LOST
    return status


@kernel
def _mark_states(search: StateSearch, marks: np.ndarray) -> None:
    for number in range(search.results[STATE_COUNT]):
        cell, flags = search.states[number] & CELL_MASK, search.graph.flags[number]
        marks[cell] |= (RETURNS if flags & CAN_RETURN else 0) | (0 if flags & CAN_WIN else SOFT_LOCKED)


@kernel
def _mark_route(machine: RulesMachine) -> None:
    """Replay the solution, to mark the cells that the player passes in the middle of a turn too."""
    program, board, search = machine.program, machine.board, machine.search
    begin(program, board)
    board.registers[DEPTH], player, counters = NEVER, machine.start[PLAYER], machine.start[COUNTERS]
    machine.marks[player] |= ON_ROUTE
    for index in range(search.results[FEWEST_MOVES]):
        _, player, counters = play_turn(program, board, int64(search.solution[index]), player, counters)
        forget_log(board, False)
        for passed in range(board.registers[TRAILED]):
            machine.marks[board.trail[passed]] |= ON_ROUTE


@entry_point
def solve_level(machine: RulesMachine) -> None:
    search, start = machine.search, machine.start[COUNTERS] << CELL_BITS | machine.start[PLAYER]
    solve(search, _step, machine, start, _set_up(machine))
    if search.is_exhaustive and search.results[IS_COMPLETE]:
        _mark_states(search, machine.marks)
    if search.results[FEWEST_MOVES]:
        _mark_route(machine)
