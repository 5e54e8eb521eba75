"""A level in play, and the few kernels that change it.

Cells are numbered down each column in turn, with a spare one below each. A *slot* is one layer of one cell, and is
numbered `cell << layer_shift | layer`. It holds an object and a movement, each as a *value*, or 0 for none.

A *plane* is a bitboard of the cells that hold any of some values, such as every wall or every player that moves left.
There is one for each set that a rule tests, so a pattern is matched in 64 cells at once.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, flip, non_negative
from pcgrl.play.maps import DIFFERING, HASH, LOGGED, cell_hash
from pcgrl.runtime.jit import int64, kernel

# More registers, after those of `maps`: the entries in `turn_log`; the work that this move may still do; how many
# slots have a movement; the line of the last rule that was stopped in a loop, or 0; the work of the whole search;
# the bits of all the commands since a replay cleared them.
TURN_LOGGED, WORK_LEFT, MOVING, LOOPED, SEARCH_WORK, COMMANDS = range(3, 9)
# The first and the last plane are empty, so that a pattern may overhang any other. This one has every cell.
INSIDE = 1


class Board(NamedTuple):
    """Its `cells`, and the fields down to `poll`, are what `maps` stores."""

    cells: np.ndarray
    """The object in each slot. From `slot_count` on, the same for the level that a restart returns to."""
    start: np.ndarray
    log: np.ndarray
    """(slots, 2): each slot that this move has changed, and what it held. A move is one turn or, with `again`, more."""
    is_logged: np.ndarray
    registers: np.ndarray
    tallies: np.ndarray
    poll: np.ndarray
    turn_log: np.ndarray
    is_turn_logged: np.ndarray
    movements: np.ndarray
    moving: np.ndarray
    """A bitboard of the slots that have a movement."""
    planes: np.ndarray
    """All of them end to end, each of `words` words."""
    counts: np.ndarray
    """(planes,): how many cells each has."""
    first_plane: np.ndarray
    planes_of: np.ndarray
    """With `first_plane`: the planes of a value are `planes_of[first_plane[value] : first_plane[value + 1]]`."""
    words: int
    size: int
    """The number of cells, spare ones included."""
    layer_shift: int
    slot_count: int


@kernel
def _mark(board: Board, value: Any, cell: int, change: int) -> None:
    for at in range(board.first_plane[value], board.first_plane[non_negative(value + 1)]):
        plane = board.planes_of[non_negative(at)]
        flip(board.planes, plane * board.words * 64 + cell)
        board.counts[plane] += change


@kernel
def set_slot(board: Board, slot: int, value: int) -> None:
    """Change a slot's object, without a log."""
    slot = non_negative(slot)
    old, new = board.cells[slot], np.uint16(value)
    if old != new:
        board.cells[slot] = new
        if slot < board.slot_count:
            _mark(board, old, slot >> board.layer_shift, -1)
            _mark(board, new, slot >> board.layer_shift, 1)


@kernel
def put_object(board: Board, slot: int, value: int) -> bool:
    """Returns whether that is a change."""
    slot = non_negative(slot)
    if board.cells[slot] == value:
        return False
    if not board.is_turn_logged[slot]:
        entry = non_negative(board.registers[TURN_LOGGED])
        board.is_turn_logged[slot], board.turn_log[entry, 0], board.turn_log[entry, 1] = True, slot, board.cells[slot]
        board.registers[TURN_LOGGED] = entry + 1
    set_slot(board, slot, value)
    return True


@kernel
def put_movement(board: Board, slot: int, value: int) -> bool:
    """Returns whether that is a change."""
    slot = non_negative(slot)
    old, new = board.movements[slot], np.uint16(value)
    if old == new:
        return False
    board.movements[slot] = new
    if old == 0 or new == 0:
        flip(board.moving, slot)
        board.registers[MOVING] += 1 if new else -1
    _mark(board, old, slot >> board.layer_shift, -1)
    _mark(board, new, slot >> board.layer_shift, 1)
    return True


@kernel
def undo_turn(board: Board) -> None:
    for entry in range(board.registers[TURN_LOGGED]):
        slot = board.turn_log[entry, 0]
        board.is_turn_logged[slot] = False
        set_slot(board, int64(slot), int64(board.turn_log[entry, 1]))
    board.registers[TURN_LOGGED] = 0


@kernel
def keep_turn(board: Board) -> bool:
    """Add the turn's changes to those of its move. Returns whether there are any."""
    registers, is_changed = board.registers, False
    for entry in range(registers[TURN_LOGGED]):
        slot, old = board.turn_log[entry, 0], int64(board.turn_log[entry, 1])
        board.is_turn_logged[slot], new = False, int64(board.cells[slot])
        if new == old:
            continue
        is_changed = True
        registers[HASH] ^= cell_hash(int64(slot), old) ^ cell_hash(int64(slot), new)
        registers[DIFFERING] += int64(old == board.start[slot]) - int64(new == board.start[slot])
        if not board.is_logged[slot]:
            at = non_negative(registers[LOGGED])
            board.is_logged[slot], board.log[at, 0], board.log[at, 1], registers[LOGGED] = True, slot, old, at + 1
    registers[TURN_LOGGED] = 0
    return is_changed


@kernel
def end_move(board: Board, undo: bool) -> None:
    """Empty the move's log. With `undo` the slots are put back too, though the registers are not."""
    for entry in range(board.registers[LOGGED]):
        slot = board.log[entry, 0]
        board.is_logged[slot] = False
        if undo:
            set_slot(board, int64(slot), int64(board.log[entry, 1]))
    board.registers[LOGGED] = 0


@kernel
def take_as_start(board: Board) -> None:
    """From now on, changes count from the level as it stands."""
    end_move(board, False)
    board.registers[HASH] = board.registers[DIFFERING] = 0
    for slot in range(len(board.cells)):
        board.start[slot] = board.cells[slot]


@kernel
def recover(board: Board) -> None:
    """Forget the movements and the logs that an interrupted turn has left."""
    undo_turn(board)
    end_move(board, False)
    for slot in range(board.slot_count if board.registers[MOVING] else 0):
        put_movement(board, slot, 0)
    clear(board.registers)
