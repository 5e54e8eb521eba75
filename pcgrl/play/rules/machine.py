"""The compiled interpreter that plays one turn by a game's rules.

A cell holds a bit for its ground tile and one for any object on it. The map has a margin, whose cells are the first
wall and OUTSIDE. Cells are numbered along its rows. The player is a cell's number, and the counters share a word.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import ONE, clear, lowest_bit, non_negative
from pcgrl.play.maps import DIFFERING, HASH, LOGGED, cell_hash
from pcgrl.play.status import LOST, PLAYING
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.runtime.polling import count_work

OUTSIDE = 1 << 40
# A loop that has not come back to the same state in this many rounds is stopped too.
MOST_ROUNDS = 100_000

# An instruction's columns. A test that fails jumps to ELSE. Its place is OFFSET + AHEAD x the facing.
OPERATION, OFFSET, AHEAD, FIRST, SECOND, ELSE = range(6)
(
    HOLDS,  # FIRST: tiles. SECOND: 1 to want none of them.
    HOLDS_OR_PLAYER,
    COUNTER_IN,  # OFFSET and AHEAD: its shift and mask. FIRST and SECOND: the range.
    COUNTER_IS_NOT,
    CENSUS,  # FIRST: its number. SECOND: 1 to want some.
    JUMP,
    END,  # FIRST: the status.
    GO,
    PUSH,
    GO_OBJECT,
    GO_TO_NEXT,  # FIRST: tiles. SECOND: 1 to move the object and not the player.
    PUT,  # FIRST: the tile. SECOND: the tiles that it replaces.
    CLEAR,
    REPLACE_ALL,  # FIRST: tiles. SECOND: the one that they become. OFFSET: what that one becomes, or 0.
    COUNT,  # OFFSET and AHEAD as above. FIRST: the number. SECOND: the most. ELSE: 1 to add, 0 to set.
    FACE,
    AGAIN,  # FIRST: the rule's number.
    LOOP,  # Starts a `while`.
    REPEAT,  # Jumps if anything has changed since the last round. FIRST: the rule's number.
    GATHER,  # Starts a `for each`. FIRST: tiles.
    NEXT_CELL,  # Jumps once there is none.
    KEEP_FACING,  # Before a `for each` of things with a facing of their own.
    RESTORE_FACING,
    ROTATE,  # FIRST: the offset that a facing of right becomes.
    FACE_PLAYER,  # FIRST: the offset of a step down. SECOND: 1 to prefer a way that is free.
    TURN_OBJECT,  # If the facing is OFFSET, an object that is one of the tiles SECOND becomes FIRST.
    WATCH,  # FIRST: one of those below. Only a program that replays a solution has any.
) = range(27)
# Before and after an effect, MAP_CHANGE adds what it does to CHANGES. BEFORE and AFTER set WAS_NOTED if it does
# anything, and ALWAYS sets that at once.
MAP_CHANGE, BEFORE, AFTER, ALWAYS = range(4)

# More registers, after those of `maps`: the cells in `trail`; the depth to write in `reached`; the last rule that was
# found to loop, or 0; the facing that KEEP_FACING kept; and three for WATCH.
TRAILED, DEPTH, LOOPED, KEPT_FACING, CHANGES, WAS_NOTED, WATCHED, REGISTER_COUNT = range(3, 11)


class RulesProgram(NamedTuple):
    code: np.ndarray
    """(instructions, 6)"""
    entries: np.ndarray
    """(moves + 1,): where each move starts, and last where the verdict does."""
    facings: np.ndarray
    """(moves + 1,): as offsets."""
    censuses: np.ndarray
    """(any number, 3): the tiles counted, the other tiles, and 1 if those must be there too or 0 if they must not."""
    objects: int
    blocking: int
    floor: int
    swept: int
    """The tiles that any `for each` goes through."""


class Board(NamedTuple):
    cells: np.ndarray
    start: np.ndarray
    """The cells before the first move."""
    dead_cells: np.ndarray
    """By cell: the objects that can never get from there to a goal. Pushing one there loses the level."""
    reached: np.ndarray
    """By cell: the fewest moves after which the player was there at the end of a turn or at an `again`, or NEVER."""
    registers: np.ndarray
    tallies: np.ndarray
    """(censuses,): how many cells each census counts now."""
    log: np.ndarray
    """(cells, 2): each cell that this turn has changed, and what it held."""
    is_logged: np.ndarray
    trail: np.ndarray
    """The cells that the player has gone to in this turn, as far as there is room."""
    gathered: np.ndarray
    """The cells that a `for each` goes through."""
    haunts: np.ndarray
    """A bitboard of the cells that have held a `swept` tile since `begin`. A `for each` need look at no others."""
    poll: np.ndarray


class TurnState(NamedTuple):
    status: int
    player: int
    counters: int


@kernel
def is_counted(censuses: np.ndarray, census: int, tiles: int) -> bool:
    return tiles & censuses[census, 0] != 0 and (tiles & censuses[census, 1] != 0) == censuses[census, 2]


@kernel
def _add_haunt(board: Board, cell: int) -> None:
    board.haunts[non_negative(cell >> 6)] |= ONE << np.uint64(cell & 63)


@kernel
def _put(program: RulesProgram, board: Board, cell: int, tiles: int) -> None:
    cell, registers = non_negative(cell), board.registers
    old = board.cells[cell]
    if not board.is_logged[cell]:
        board.is_logged[cell], board.log[registers[LOGGED], 0], board.log[registers[LOGGED], 1] = True, cell, old
        registers[LOGGED] += 1
    board.cells[cell] = tiles
    if tiles & program.swept:
        _add_haunt(board, int64(cell))
    registers[HASH] ^= cell_hash(cell, old) ^ cell_hash(cell, tiles)
    registers[DIFFERING] += int64(old == board.start[cell]) - int64(tiles == board.start[cell])
    for census in range(len(board.tallies)):
        by = int64(is_counted(program.censuses, census, tiles)) - int64(is_counted(program.censuses, census, old))
        board.tallies[census] += by


@kernel
def _carry(program: RulesProgram, board: Board, source: int, destination: int) -> bool:
    """Move the object in `source`, if it has one and the way is free."""
    carried = board.cells[source] & program.objects
    if not carried or board.cells[destination] & program.blocking:
        return False
    _put(program, board, source, board.cells[source] ^ carried)
    _put(program, board, destination, board.cells[destination] | carried)
    return True


@kernel
def _next_holding(cells: np.ndarray, after: int, tiles: int) -> int:
    """The next cell with one of the tiles, in reading order and round again. It is `after` if there is no other."""
    for step in range(1, len(cells)):
        cell = (after + step) % len(cells)
        if cells[cell] & tiles and not cells[cell] & OUTSIDE:
            return cell
    return after


@kernel
def _gather(board: Board, tiles: int) -> int:
    count_work(board.poll, 2 * len(board.cells))
    count = 0
    for word in range(len(board.haunts)):
        haunts = board.haunts[word]
        while haunts:
            cell, haunts = non_negative(64 * word + lowest_bit(haunts)), haunts & (haunts - ONE)
            if board.cells[cell] & tiles:
                board.gathered[count], count = cell, count + 1
    return count


@kernel
def _replace_all(program: RulesProgram, board: Board, tiles: int, new: int, back: int) -> None:
    count_work(board.poll, len(board.cells))
    for cell in range(len(board.cells)):
        held = board.cells[cell]
        if held & tiles and not held & OUTSIDE:
            _put(program, board, cell, held & ~tiles | new)
        elif back and held & new and not held & OUTSIDE:
            _put(program, board, cell, held & ~new | back)


@kernel
def _signature(board: Board, player: int, counters: int, facing: int) -> int:
    return board.registers[HASH] ^ cell_hash(player + (facing << 20), counters + (1 << 50))


@kernel
def _add_to_trail(board: Board, cell: int) -> int:
    if board.registers[TRAILED] < len(board.trail):
        board.trail[board.registers[TRAILED]] = cell
        board.registers[TRAILED] += 1
    return cell


@kernel
def _toward(program: RulesProgram, board: Board, cell: int, player: int, stride: int, prefers_free: int) -> int:
    """The offset of a step toward the player: along the axis on which it is further, or across if it is as far."""
    x, y = player % stride - cell % stride, player // stride - cell // stride
    first, second = int64(x > 0) - int64(x < 0), (int64(y > 0) - int64(y < 0)) * stride
    if abs(y) > abs(x):
        first, second = second, first
    if prefers_free and board.cells[cell + first] & program.blocking:
        return first if board.cells[cell + second] & program.blocking else second
    return first


@kernel
def _watch(board: Board, moment: int, signature: int) -> None:
    registers = board.registers
    if moment == MAP_CHANGE:
        registers[CHANGES] ^= registers[HASH]
    elif moment == BEFORE:
        registers[WATCHED] = signature
    elif moment == ALWAYS or signature != registers[WATCHED]:
        registers[WAS_NOTED] = 1


@kernel
def play_turn(program: RulesProgram, board: Board, move: int, player: int, counters: int) -> TurnState:
    """Make one move. Its changes to the map stay on the board, and in its log. A turn that would never end is lost.

    Brent's algorithm finds loops: they come back to the state that was kept at the last power of two.
    """
    code, cells, at, facing = program.code, board.cells, program.entries[move], program.facings[move]
    board.registers[TRAILED], centre, gathered, visited = 0, player, 0, 0
    passes, pass_start, pass_kept, again = 0, 0, 0, 0
    first_hash, first_player, first_counters = board.registers[HASH], player, counters
    rounds, round_start, round_kept = 0, 0, 0
    while True:
        row = code[non_negative(at)]
        operation, at = row[OPERATION], at + 1
        place = non_negative(centre + row[OFFSET] + row[AHEAD] * facing)
        if operation == HOLDS:
            if (cells[place] & row[FIRST] == 0) != row[SECOND]:
                at = row[ELSE]
        elif operation == GO:
            if not cells[place] & program.blocking and place != player:
                player = centre = _add_to_trail(board, place)
        elif operation == END:
            if row[FIRST] != PLAYING or not again:
                return TurnState(row[FIRST], player, counters)
            if passes == 0:
                pass_start = first_hash ^ cell_hash(
                    first_player + (program.facings[move] << 20), first_counters + (1 << 50)
                )
            now, passes = _signature(board, player, counters, facing), passes + 1
            if now == pass_start:
                return TurnState(PLAYING, player, counters)
            if now == pass_kept or passes > MOST_ROUNDS:
                board.registers[LOOPED] = again
                return TurnState(LOST, player, counters)
            board.reached[player] = min(board.reached[player], board.registers[DEPTH])
            pass_start, pass_kept = now, pass_kept if passes & (passes - 1) else now
            at, again = program.entries[move], 0
            count_work(board.poll, len(code))
        elif operation == CENSUS:
            if (board.tallies[row[FIRST]] > 0) != row[SECOND]:
                at = row[ELSE]
        elif operation == PUSH:
            beyond = 2 * place - centre
            is_pushed = cells[place] & program.objects and _carry(program, board, place, beyond)
            if is_pushed and board.dead_cells[beyond] & cells[beyond]:
                return TurnState(LOST, player, counters)
        elif operation == JUMP:
            at, centre = row[ELSE], player
        elif operation == COUNTER_IN:
            if not row[FIRST] <= counters >> row[OFFSET] & row[AHEAD] <= row[SECOND]:
                at = row[ELSE]
        elif operation == COUNT:
            old = counters >> row[OFFSET] & row[AHEAD]
            counters += min(row[SECOND], max(0, old * row[ELSE] + row[FIRST])) - old << row[OFFSET]
        elif operation == REPEAT:
            now, rounds, centre = _signature(board, player, counters, facing), rounds + 1, player
            if now != round_start:
                if now == round_kept or rounds > MOST_ROUNDS:
                    board.registers[LOOPED] = row[FIRST]
                    return TurnState(LOST, player, counters)
                at, round_start, round_kept = row[ELSE], now, round_kept if rounds & (rounds - 1) else now
                count_work(board.poll, len(code))
        elif operation == LOOP:
            rounds, round_start, round_kept = 0, _signature(board, player, counters, facing), 0
        elif operation == HOLDS_OR_PLAYER:
            if (cells[place] & row[FIRST] == 0 and place != player) != row[SECOND]:
                at = row[ELSE]
        elif operation == COUNTER_IS_NOT:
            if counters >> row[OFFSET] & row[AHEAD] == row[FIRST]:
                at = row[ELSE]
        elif operation == PUT or operation == CLEAR:  # noqa: SIM109 (a tuple is slower in a kernel)
            held = cells[place]
            emptied = held & ~program.objects if held & program.objects else program.floor
            if not held & OUTSIDE:
                _put(program, board, place, held & ~row[SECOND] | row[FIRST] if operation == PUT else emptied)
        elif operation == NEXT_CELL:
            while visited < gathered and not cells[board.gathered[visited]] & row[FIRST]:
                visited += 1
            at, centre = (at, int64(board.gathered[visited])) if visited < gathered else (row[ELSE], player)
            visited += 1
        elif operation == GO_OBJECT:
            centre = place if _carry(program, board, centre, place) else centre
        elif operation == GO_TO_NEXT:
            count_work(board.poll, len(cells))
            place = _next_holding(cells, centre, row[FIRST])
            if row[SECOND]:
                centre = place if _carry(program, board, centre, place) else centre
            elif not cells[place] & program.blocking and place != player:
                player = centre = _add_to_trail(board, place)
        elif operation == GATHER:
            gathered, visited = _gather(board, row[FIRST]), 0
        elif operation == REPLACE_ALL:
            _replace_all(program, board, row[FIRST], row[SECOND], row[OFFSET])
        elif operation == FACE:
            facing = row[OFFSET] + row[AHEAD] * facing
        elif operation == AGAIN:
            again = row[FIRST]
        elif operation == KEEP_FACING:
            board.registers[KEPT_FACING] = facing
        elif operation == RESTORE_FACING:
            facing = board.registers[KEPT_FACING]
        elif operation == TURN_OBJECT:
            if facing == row[OFFSET] and cells[centre] & row[SECOND]:
                _put(program, board, centre, cells[centre] & ~row[SECOND] | row[FIRST])
        elif operation == ROTATE:
            facing = facing * row[FIRST] if abs(facing) == 1 else -facing // row[FIRST]
        elif operation == FACE_PLAYER:
            facing = _toward(program, board, centre, player, row[FIRST], row[SECOND])
        else:
            _watch(board, row[FIRST], _signature(board, player, counters, facing))


@kernel
def forget_log(board: Board, undo: bool) -> None:
    """Empty the log. With `undo` the cells are put back too, though the registers and the tallies are not."""
    for entry in range(board.registers[LOGGED]):
        cell = non_negative(board.log[entry, 0])
        board.is_logged[cell] = False
        if undo:
            board.cells[cell] = board.log[entry, 1]
    board.registers[LOGGED] = 0


@kernel
def begin(program: RulesProgram, board: Board) -> None:
    """Take the board's `start` as the map in play."""
    # A turn that was interrupted has left its log.
    forget_log(board, False)
    board.registers[HASH] = board.registers[DIFFERING] = 0
    for cell in range(len(board.cells)):
        board.cells[cell] = board.start[cell]
    clear(board.haunts)
    for cell in range(len(board.cells) if program.swept else 0):
        if board.start[cell] & program.swept and not board.start[cell] & OUTSIDE:
            _add_haunt(board, cell)
    for census in range(len(board.tallies)):
        tally = 0
        for cell in range(len(board.cells)):
            tally += is_counted(program.censuses, census, board.start[cell]) and not board.start[cell] & OUTSIDE
        board.tallies[census] = tally


@entry_point
def take_turn(program: RulesProgram, board: Board, state: np.ndarray) -> None:
    """Make one move in the board's `start`. `state` has the move, player and counters. The status replaces the move."""
    begin(program, board)
    state[0], state[1], state[2] = play_turn(program, board, state[0], state[1], state[2])
    forget_log(board, False)
    for cell in range(len(board.cells)):
        board.start[cell] = board.cells[cell]
