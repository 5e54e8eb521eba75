"""The `Replay` of a PuzzleScript game. It plays on the search's own board.

What would change anyway is found by playing a turn with no input first, and taking it back.
"""

from collections.abc import Collection

import numpy as np

from pcgrl.grid.bitboard import ONE, clear, lowest_bit
from pcgrl.play.maps import LOGGED, cell_hash
from pcgrl.play.puzzlescript.board import COMMANDS, Board, end_move, recover, set_slot
from pcgrl.play.puzzlescript.machine import NO_INPUT, PLAYER_SET, cells_in, play_move
from pcgrl.play.puzzlescript.program import NOTED, Program
from pcgrl.play.puzzlescript.search import ScriptMachine, is_walk
from pcgrl.play.replay import INTERACTION, IS_NOTED, PLACE, Replay
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.runtime.polling import count_work


def make_replay(machine: ScriptMachine, watched: Collection[int]) -> Replay:
    """It notes when a rule on one of the lines `watched` changes something, or gives a command."""
    rules = machine.program.rules.copy()
    is_watched = np.isin(rules["line"], list(watched))
    rules["on_change"][is_watched] |= NOTED
    rules["commands"][is_watched & (rules["commands"] != 0)] |= NOTED
    machine = machine._replace(program=machine.program._replace(rules=rules))
    turn, touched = np.zeros(3, np.int64), np.zeros(machine.board.size, bool)
    own = machine, turn, touched
    return Replay(CallAddress(_restart, *own), CallAddress(_play, 0, *own), turn, touched)


@kernel
def _place_of_players(program: Program, board: Board, touched: np.ndarray) -> int:
    place = 0
    for word in range(board.words):
        cells = cells_in(program, board, PLAYER_SET, word)
        while cells:
            cell, cells = 64 * word + lowest_bit(cells), cells & (cells - ONE)
            place, touched[cell] = place ^ cell_hash(cell, 1), True
    return place


@kernel
def _changes_to_others(program: Program, board: Board) -> int:
    """A hash of what the last move did to all but the players."""
    changes = 0
    for entry in range(board.registers[LOGGED]):
        slot = int64(board.log[entry, 0])
        old, new = int64(board.log[entry, 1]), int64(board.cells[slot])
        if slot < board.slot_count:
            changes ^= cell_hash(slot, 0 if program.is_player[old] else old)
            changes ^= cell_hash(slot, 0 if program.is_player[new] else new)
    return changes


@entry_point
def _restart(machine: ScriptMachine, turn: np.ndarray, touched: np.ndarray) -> None:
    board = machine.board
    recover(board)
    for slot in range(len(board.cells)):
        set_slot(board, slot, int64(board.start[slot]))
    clear(touched)
    count_work(board.poll, len(board.cells))
    turn[PLACE] = _place_of_players(machine.program, board, touched)


@entry_point
def _play(move: int, machine: ScriptMachine, turn: np.ndarray, touched: np.ndarray) -> None:
    program, board = machine.program, machine.board
    play_move(program, board, machine.scratch, int64(NO_INPUT))
    anyway = _changes_to_others(program, board)
    end_move(board, True)
    board.registers[COMMANDS] = 0
    play_move(program, board, machine.scratch, move)
    changes = _changes_to_others(program, board)
    turn[PLACE], turn[IS_NOTED] = _place_of_players(program, board, touched), board.registers[COMMANDS] & NOTED != 0
    turn[INTERACTION] = (changes != 0 and changes != anyway) or not is_walk(program, board, move, False)
    for entry in range(board.registers[LOGGED]):
        slot = board.log[entry, 0]
        if slot < board.slot_count and board.cells[slot] != board.log[entry, 1]:
            touched[slot >> board.layer_shift] = True
    end_move(board, False)
