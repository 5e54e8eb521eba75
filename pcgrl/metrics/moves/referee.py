"""Playing a level by its rules, turn by turn, and what its tiles are in play."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.metrics.moves import machine
from pcgrl.metrics.moves.assembler import Frame, assemble
from pcgrl.metrics.moves.play import Mechanics


class Position(NamedTuple):
    """A level in play."""

    cells: np.ndarray
    """As the machine holds them."""
    player: int
    counters: int
    status: int


class Referee:
    """Plays by all of the rules, one turn at a time."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self._moves = frame, frame.mechanics.play.moves
        program = assemble(frame, frame.mechanics.book, self._moves)
        self._board, self._state = frame.make_board(program), np.zeros(3, np.int64)
        self._call = machine.take_turn.bind(program, self._board, self._state)

    def start(self, grid: np.ndarray, tile_names: Sequence[str]) -> Position | None:
        """None unless the level has exactly one of each tile that it must."""
        frame, play = self.frame, self.frame.mechanics.play
        if any(
            holding(frame.mechanics, tile_names, [name])[grid].sum() != 1 for name in (play.player, *play.exactly_one)
        ):
            return None
        cells = self._board.start.copy()
        frame.inside(cells)[:] = cells_of_tiles(frame, tile_names)[grid]
        ((y, x),) = np.argwhere(holding(frame.mechanics, tile_names, [play.player])[grid]).tolist()
        return self.after(Position(cells, frame.cell_at(x, y), frame.first_counters, machine.PLAYING), len(self._moves))

    def after(self, position: Position, move: int) -> Position:
        self._board.start[:], self._state[:] = position.cells, (move, position.player, position.counters)
        self._board.registers[machine.LOOPED] = 0
        self._call()
        status, player, counters = self._state.tolist()
        return Position(self._board.start.copy(), player, counters, status)

    @property
    def looping_rule(self) -> int:
        """The number of the rule that the last turn was stopped in, or 0."""
        return int(self._board.registers[machine.LOOPED])

    @property
    def trail(self) -> list[Cell]:
        """The cells that the player went to in the last turn."""
        return [*map(self.frame.place_of, self._board.trail[: self._board.registers[machine.TRAILED]])]

    def path(self, position: Position, moves: Iterable[int]) -> list[Cell]:
        path = [self.frame.place_of(position.player)]
        for move in moves:
            position = self.after(position, move)
            path += self.trail
        return path


def holding(mechanics: Mechanics, tile_names: Sequence[str], names: Collection[str]) -> np.ndarray:
    """(tiles,): which are one of these, or a stack with one."""
    return np.array(
        [tile in names or ("-on-" in tile and not set(mechanics.parts[tile]).isdisjoint(names)) for tile in tile_names]
    )


def cells_of_tiles(frame: Frame, tile_names: Sequence[str], replaced: Collection[str] = (), by: str = "") -> np.ndarray:
    """(tiles,): what a cell with each holds in play, where the tiles `replaced` have become `by`, or else are gone."""
    mechanics, cells = frame.mechanics, []
    for tile in tile_names:
        parts = [name for name in mechanics.parts[tile] if name not in replaced]
        if by and len(parts) < len(mechanics.parts[tile]):
            parts = list(mechanics.parts[by])
        has_ground = not {mechanics.play.player, *mechanics.play.objects}.issuperset(parts)
        cells.append(frame.bits(parts if has_ground else [*parts, mechanics.floor]))
    return np.array(cells, np.int64)
