"""How promising a state looks to the guided search.

States are ranked by their distance from the win conditions, but those that are *novel* come first: they have an object
in a cell where no state as near has had it. That keeps the search from dwelling on one dead end. See Katz, Lipovetzky,
Moshkovich and Tuisov, "Adapting Novelty to Classical Planning as Heuristic Search", 2017.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import ONE, lowest_bit, non_negative, popcount
from pcgrl.play.maps import LOGGED
from pcgrl.play.puzzlescript.board import SEARCH_WORK, Board
from pcgrl.play.puzzlescript.machine import cells_in
from pcgrl.play.puzzlescript.program import ALL, NO, SOME, Program
from pcgrl.runtime.jit import int64, kernel

FAR = 1 << 20
# The distance that is added: for each object that `no` forbids; for each that `all` has yet to place; and where there
# is nothing to go to.
PER_FORBIDDEN, PER_UNPLACED, NOWHERE = 4, 2, 50
NO_SET = -1


class Guide(NamedTuple):
    nearness: np.ndarray
    """(cells, values): FAR less the least distance of a state that had this object here, or 0. Empty if unguided."""
    places: np.ndarray
    """(cells, 2): x and y."""


@kernel
def _steps_to(program: Program, board: Board, places: np.ndarray, cell: int, wanted: int, unless: int) -> int:
    """From a cell to the nearest that is in one set and not in another, heeding no walls."""
    least = FAR
    for word in range(board.words):
        cells = cells_in(program, board, wanted, word)
        if cells and unless != NO_SET:
            cells &= ~cells_in(program, board, unless, word)
        board.registers[SEARCH_WORK] += 2 + 2 * popcount(cells)
        while cells:
            other, cells = non_negative(64 * word + lowest_bit(cells)), cells & (cells - ONE)
            least = min(least, abs(places[cell, 0] - places[other, 0]) + abs(places[cell, 1] - places[other, 1]))
    return least if least < FAR else NOWHERE


@kernel
def _distance(program: Program, board: Board, places: np.ndarray, condition: Any) -> int:
    total, least, subject, on = 0, FAR, int64(condition.subject), int64(condition.on)
    for word in range(board.words):
        cells, others = cells_in(program, board, subject, word), cells_in(program, board, on, word)
        if condition.quantifier == NO:
            total += PER_FORBIDDEN * popcount(cells & others)
            continue
        cells = cells & ~others if condition.quantifier == ALL else cells
        while cells:
            cell, cells = non_negative(64 * word + lowest_bit(cells)), cells & (cells - ONE)
            if condition.quantifier == ALL:
                total += PER_UNPLACED + _steps_to(program, board, places, cell, on, subject)
            else:
                least = min(least, _steps_to(program, board, places, cell, on, int64(NO_SET)))
    if condition.quantifier != SOME:
        return total
    return least if least < FAR else NOWHERE


@kernel
def estimate(program: Program, board: Board, guide: Guide) -> int:
    """For the state that the last move has made."""
    distance, is_novel = 0, False
    for index in range(len(program.wins)):
        distance = min(FAR - 1, distance + _distance(program, board, guide.places, program.wins[index]))
    for entry in range(board.registers[LOGGED]):
        slot = board.log[entry, 0]
        if slot < board.slot_count and guide.nearness[slot >> board.layer_shift, board.cells[slot]] < FAR - distance:
            guide.nearness[slot >> board.layer_shift, board.cells[slot]], is_novel = FAR - distance, True
    return distance if is_novel else distance + FAR
