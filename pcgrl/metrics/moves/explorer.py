"""A game's rules made ready for one size of map: the solver with its memory, and playing turn by turn."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcgrl.grid.jit import Bound
from pcgrl.levels.cells import Cell
from pcgrl.metrics.moves import machine, solver
from pcgrl.metrics.moves.analysis import destination_of, without_idle_rules
from pcgrl.metrics.moves.assembler import Frame, assemble
from pcgrl.metrics.moves.play import Mechanics
from pcgrl.metrics.moves.solver import Search

# Changed cells that there is room for: for each world, and for each cell of the map.
CHANGES_PER_WORLD, CHANGES_PER_CELL = 12, 64


class Position(NamedTuple):
    """A level in play."""

    cells: np.ndarray
    """As the machine holds them."""
    player: int
    counters: int
    status: int


class Explorer:
    """`budget` is in states. Unless it `heeds_wins`, a walk goes on past one. `without` has moves to leave out."""

    def __init__(
        self,
        frame: Frame,
        budget: int,
        is_exhaustive: bool,
        heeds_wins: bool = True,
        without: Collection[str] = (),
    ) -> None:
        self.frame, mechanics = frame, frame.mechanics
        book = without_idle_rules(mechanics, mechanics.book if heeds_wins else mechanics.book._replace(win=()))
        self.moves = [move for move in mechanics.play.moves if move not in without]
        self.program = assemble(frame, book, self.moves)
        self.board = frame.make_board(self.program)
        # Soft-locks are the very states that this would leave out.
        destination = None if is_exhaustive else destination_of(mechanics, book)
        steps = [(x + y * frame.stride, pushed) for x, y, pushed in destination.steps] if destination else []
        worlds, kept = min(budget, solver.MOST_WORLDS), budget * is_exhaustive
        self.search = Search(
            is_exhaustive=int(is_exhaustive),
            states=np.zeros(budget, np.int64),
            parents=np.zeros(budget, np.int32),
            last_moves=np.zeros(budget, np.uint8),
            state_slots=np.zeros((min(_slots_for(budget), solver.MOST_SLOTS), 2), np.int64),
            worlds=np.zeros((worlds, solver.TALLIES + len(self.program.censuses)), np.int64),
            world_slots=np.zeros(_slots_for(worlds), np.int32),
            changes=np.zeros((CHANGES_PER_WORLD * worlds + CHANGES_PER_CELL * frame.size, 2), np.uint32),
            successors=np.zeros((kept, len(self.moves)), np.int32),
            first_into=np.zeros(kept, np.int32),
            next_into=np.zeros(kept * len(self.moves), np.int32),
            flags=np.zeros(kept, np.uint8),
            queue=np.zeros(budget + 1, np.int32),
            marks=np.zeros(frame.size, np.uint8),
            facts=np.zeros(10, np.int64),
            objects_to_place=frame.bits(destination.objects) if destination else 0,
            goals=frame.bits(destination.goals) if destination else 0,
            steps=np.array(steps, np.int64).reshape(-1, 2),
        )

    @cached_property
    def call(self) -> Bound:
        return solver.explore.bind(self.program, self.board, self.search)

    def explore_from(self, position: Position) -> np.ndarray:
        """Returns the search's `facts`."""
        self.board.start[:] = position.cells
        self.search.facts[[solver.PLAYER, solver.COUNTERS]] = position.player, position.counters
        self.call()
        return self.search.facts

    def solution(self) -> list[int]:
        """The numbers of the moves that won the last search."""
        return self.search.queue[: self.search.facts[solver.FEWEST]].tolist()

    def tour(self, cells: Collection[int]) -> list[int] | None:
        """Moves that visit these cells, the nearest first, by states from which the start can be reached again."""
        count, left, moves, state = self.search.facts[solver.STATES], set(cells), list[int](), 0
        places = (self.search.states[:count] & (1 << solver.CELL_BITS) - 1).tolist()
        successors, flags = self.search.successors[:count].tolist(), self.search.flags[:count].tolist()
        while left:
            ways, queue = {state: (state, 0)}, [state]
            for at in queue:
                if places[at] in left:
                    break
                for move, after in enumerate(successors[at]):
                    if after >= 0 and after not in ways and flags[after] & solver.RETURNS:
                        ways[after] = at, move
                        queue.append(after)
            else:
                return None
            left.remove(places[at])
            leg, end = [], at
            while at != state:
                at, move = ways[at]
                leg.append(move)
            moves, state = moves + leg[::-1], end
        return moves


def _slots_for(count: int) -> int:
    return max(solver.FIRST_SLOTS, 1 << (2 * count).bit_length())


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
