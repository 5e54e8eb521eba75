"""A PuzzleScript game as the solver sees it: a start state and a step function. A state is the number of a map."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, ONE, clear, lowest_bit, non_negative
from pcgrl.play.maps import (
    FIRST_CHANGE,
    LOGGED,
    MAP_COUNT,
    NO_MAP,
    ON_BOARD,
    MapStore,
    bytes_needed,
    changes_end,
    load_registers,
    reset_store,
    store_map,
)
from pcgrl.play.puzzlescript.board import (
    LOOPED,
    SEARCH_WORK,
    WORK_LEFT,
    Board,
    end_move,
    recover,
    set_slot,
    take_as_start,
)
from pcgrl.play.puzzlescript.estimate import Guide, estimate
from pcgrl.play.puzzlescript.machine import MOST_WORK, PLAYER_SET, STARTING, cells_in, play_move
from pcgrl.play.puzzlescript.program import Program, Scratch
from pcgrl.play.solver import FEWEST_MOVES, IS_COMPLETE, OUT_OF_MEMORY, STATE_COUNT, solve
from pcgrl.play.state_graph import CAN_RETURN, CAN_WIN
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.play.survey import CAN_BE_PLAYED, LOOPING_RULE, NEVER, ON_ROUTE, RETURNS, SOFT_LOCKED, Survey, cell_of
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.runtime.polling import count_work

# Some games' moves take a thousand times as long as others'. So a search also gives up once its work passes MOST_WORK
# and this much for each state of its budget.
WORK_PER_STATE = 1000


class ScriptMachine(NamedTuple):
    program: Program
    board: Board
    scratch: Scratch
    store: MapStore
    survey: Survey
    guide: Guide
    tiles: np.ndarray
    """(tiles, layers): the value that each tile has in each layer."""
    background_layer: int
    background: int
    """The value that fills that layer in a level with none of its own."""
    only_walks: bool
    """Whether a move that does more than step the player is left out."""
    route: np.ndarray
    """The cell of the first player before the solution, and after each of its moves. NO_CELL where there is none."""


@kernel
def load_map(store: MapStore, board: Board, number: int) -> None:
    """Put a map on the board, in place of the one that is there. What they have in common is left alone."""
    changes, old = store.changes, store.counts[ON_BOARD]
    for index in range(store.maps[number, FIRST_CHANGE], changes_end(store, number)):
        slot = changes[non_negative(index), 0]
        board.is_logged[slot] = True
        set_slot(board, int64(slot), int64(changes[non_negative(index), 1]))
    for index in range(store.maps[old, FIRST_CHANGE], changes_end(store, old)):
        slot = changes[non_negative(index), 0]
        if not board.is_logged[slot]:
            set_slot(board, int64(slot), int64(board.start[slot]))
    for index in range(store.maps[number, FIRST_CHANGE], changes_end(store, number)):
        board.is_logged[changes[non_negative(index), 0]] = False
    store.counts[ON_BOARD] = number
    load_registers(store, board, number)


@kernel
def _had_player(program: Program, board: Board, cell: int) -> bool:
    """Whether the last move took a player from this cell, or left one there that it had."""
    for entry in range(board.registers[LOGGED]):
        if board.log[entry, 0] >> board.layer_shift == cell and program.is_player[board.log[entry, 1]]:
            return True
    for layer in program.player_layers if 0 <= cell < board.size else program.player_layers[:0]:
        slot = non_negative((cell << board.layer_shift) + layer)
        if not board.is_logged[slot] and program.is_player[board.cells[slot]]:
            return True
    return False


@kernel
def is_walk(program: Program, board: Board, move: int, heeds_others: bool) -> bool:
    """Whether the last move took no player further than one step its way. With `heeds_others`, it changed no more."""
    step = program.neighbours[program.first_movement + move]
    for entry in range(board.registers[LOGGED]):
        slot, old = board.log[entry, 0], board.log[entry, 1]
        new, cell = board.cells[slot], int64(slot >> board.layer_shift)
        if slot >= board.slot_count or new == old:
            continue
        if heeds_others and ((old and not program.is_player[old]) or (new and not program.is_player[new])):
            return False
        if program.is_player[new] and not program.is_player[old] and not _had_player(program, board, cell - step):
            return False
    return True


@kernel
def _note_arrivals(machine: ScriptMachine, depth: int) -> None:
    board, reached = machine.board, machine.survey.reached
    for entry in range(board.registers[LOGGED]):
        slot = board.log[entry, 0]
        if slot < board.slot_count and machine.program.is_player[board.cells[slot]]:
            reached[slot >> board.layer_shift] = min(depth, reached[slot >> board.layer_shift])


@kernel
def _step(machine: ScriptMachine, state: int, move: int, depth: int) -> tuple[int, int]:
    program, board, store, search = machine.program, machine.board, machine.store, machine.survey.search
    if state != store.counts[ON_BOARD]:
        load_map(store, board, state)
    status, after = play_move(program, board, machine.scratch, move), state
    board.registers[SEARCH_WORK] += MOST_WORK - board.registers[WORK_LEFT]
    if status != WON and board.registers[SEARCH_WORK] > MOST_WORK + WORK_PER_STATE * search.limit[0]:
        status = OUT_OF_MEMORY
    if board.registers[LOGGED]:
        if machine.only_walks and status != OUT_OF_MEMORY and not is_walk(program, board, move, True):
            status = LOST
        known = store.counts[MAP_COUNT]
        after = store_map(store, board) if status == PLAYING else known
        if after == NO_MAP:
            status = OUT_OF_MEMORY
        elif after == known and status in (PLAYING, WON):
            _note_arrivals(machine, depth)
            search.machine_bytes[0] = bytes_needed(store)
            if len(search.frontier):
                search.estimate[0] = estimate(program, board, machine.guide)
        end_move(board, True)
        load_registers(store, board, state)
    return status, after


@kernel
def _mark_players(machine: ScriptMachine, mark: int) -> int:
    """Mark the cells that the players are in. Returns the first of them, or NO_CELL."""
    first = NO_CELL
    for word in range(machine.board.words):
        cells = cells_in(machine.program, machine.board, PLAYER_SET, word)
        while cells:
            cell, cells = 64 * word + lowest_bit(cells), cells & (cells - ONE)
            machine.survey.marks[cell] |= mark
            first = cell if first == NO_CELL else first
    return first


@kernel
def _put_tiles(machine: ScriptMachine) -> None:
    """A cell with no background gets the level's first, counting down each column in turn."""
    board, grid, tiles, background = machine.board, machine.survey.grid, machine.tiles, machine.background
    for at in range(grid.size - 1, -1, -1):
        background = int64(tiles[grid[at % len(grid), at // len(grid)], machine.background_layer]) or background
    for x in range(grid.shape[1]):
        for y in range(grid.shape[0]):
            first_slot = cell_of(machine.survey, x, y) << board.layer_shift
            for layer in range(tiles.shape[1]):
                value = int64(tiles[grid[y, x], layer]) or (background if layer == machine.background_layer else 0)
                set_slot(board, first_slot + layer, value)
    for slot in range(board.slot_count, len(board.cells)):
        board.cells[slot] = board.cells[slot - board.slot_count]


@kernel
def _search_from_board(machine: ScriptMachine, status: int) -> None:
    """The level on the board is the start, and has this status."""
    program, board, store, survey = machine.program, machine.board, machine.store, machine.survey
    search = survey.search
    take_as_start(board)
    reset_store(store, board)
    clear(survey.marks)
    clear(machine.guide.nearness)
    count_work(board.poll, 8 * len(board.cells))
    machine.route[0] = _mark_players(machine, ON_ROUTE)
    for cell in range(board.size):
        survey.reached[cell], survey.marks[cell] = 0 if survey.marks[cell] else NEVER, 0
    search.machine_bytes[0], survey.facts[CAN_BE_PLAYED] = bytes_needed(store), 1
    solve(search, _step, machine, 0, status)
    search.results[IS_COMPLETE] &= status != OUT_OF_MEMORY
    for number in range(search.results[STATE_COUNT] if search.is_exhaustive and search.results[IS_COMPLETE] else 0):
        load_map(store, board, search.states[number])
        flags = search.graph.flags[number]
        _mark_players(machine, (RETURNS if flags & CAN_RETURN else 0) | (0 if flags & CAN_WIN else SOFT_LOCKED))
        count_work(board.poll, 100)
    load_map(store, board, 0)
    for index in range(search.results[FEWEST_MOVES]):
        _mark_players(machine, ON_ROUTE)
        play_move(program, board, machine.scratch, int64(search.solution[index]))
        end_move(board, False)
        machine.route[index + 1] = _mark_players(machine, ON_ROUTE)
    survey.facts[LOOPING_RULE] = board.registers[LOOPED]


@kernel
def _begin_level(machine: ScriptMachine) -> int:
    recover(machine.board)
    _put_tiles(machine)
    take_as_start(machine.board)
    return play_move(machine.program, machine.board, machine.scratch, STARTING)


@kernel
def _put_position(board: Board, position: np.ndarray) -> None:
    recover(board)
    for slot in range(len(position)):
        set_slot(board, slot, int64(position[slot]))


@entry_point
def solve_level(machine: ScriptMachine) -> None:
    """Search the survey's grid."""
    _search_from_board(machine, _begin_level(machine))


@entry_point
def solve_position(machine: ScriptMachine, position: np.ndarray) -> None:
    """`position` is the board's `cells` at some point of play."""
    _put_position(machine.board, position)
    _search_from_board(machine, PLAYING)


@entry_point
def take_move(machine: ScriptMachine, position: np.ndarray, move: int) -> int:
    """Make one move from a position, or with STARTING, begin the survey's grid. The board is left with the result."""
    if move == STARTING:
        return _begin_level(machine)
    _put_position(machine.board, position)
    return play_move(machine.program, machine.board, machine.scratch, move)
