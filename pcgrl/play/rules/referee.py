"""Playing a level by its game's rules, one turn at a time, from Python."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.play.rules import machine
from pcgrl.play.rules.assembler import assemble
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.status import PLAYING
from pcgrl.runtime.polling import new_poll


class Position(NamedTuple):
    """A level in play. It can be hashed."""

    cells: bytes
    """The tiles' bits by cell, as `Encoding` numbers them. `board` has them as an array."""
    player: int
    counters: int
    status: int = PLAYING
    looping_rule: int = 0
    """The number of the rule that the last turn was stopped in, or 0."""

    @property
    def board(self) -> np.ndarray:
        return np.frombuffer(self.cells, np.int64)


class Referee:
    """Gives a level's first position, and the position after each move. Unlike the solver, it leaves out no rule."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self._moves = encoding, encoding.mechanics.play.moves
        program = assemble(encoding, encoding.mechanics.book, self._moves)
        self._board, self._state = encoding.make_board(program, new_poll()), np.zeros(3, np.int64)
        self._call = machine.take_turn.bind(program, self._board, self._state)

    def start(self, grid: np.ndarray, tile_names: Sequence[str]) -> Position | None:
        """The position before the first move. None unless the level has exactly one of each of the `singles`."""
        encoding, mechanics = self.encoding, self.encoding.mechanics
        singles = [mechanics.tiles_with(name, tile_names) for name in mechanics.singles]
        player, *others = (np.isin(tile_names, tiles)[grid] for tiles in singles)
        if any(mask.sum() != 1 for mask in (player, *others)):
            return None
        cells = self._board.start.copy()
        encoding.inside(cells)[:] = encoding.bits_by_tile(tile_names)[grid]
        ((y, x),) = np.argwhere(player).tolist()
        # The move after the last runs no rule, and only tests for a win or a loss.
        return self.after(Position(cells.tobytes(), encoding.cell_at(x, y), encoding.first_counters), len(self._moves))

    def after(self, position: Position, move: int) -> Position:
        self._board.start[:], self._state[:] = position.board, (move, position.player, position.counters)
        self._board.registers[machine.LOOPED] = 0
        self._call()
        status, player, counters = self._state.tolist()
        looping_rule = int(self._board.registers[machine.LOOPED])
        return Position(self._board.start.tobytes(), player, counters, status, looping_rule)
