"""The solver with its memory, for one game and one size of map."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from pcgrl.grid.jit import Bound
from pcgrl.grid.symmetry import SYMMETRIES, transformed
from pcgrl.metrics.moves import solver
from pcgrl.metrics.moves.analysis import destination_of, without_idle_rules
from pcgrl.metrics.moves.assembler import Frame, assemble
from pcgrl.metrics.moves.referee import Position
from pcgrl.metrics.moves.solver import Search

# Changed cells that there is room for: for each world, and for each cell of the map.
CHANGES_PER_WORLD, CHANGES_PER_CELL = 12, 64
# Left, right, up, down and none.
_DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1), (0, 0))


class Explorer:
    """`budget` is in states. Unless it `heeds_wins`, a walk goes on past one. `without` has moves to leave out."""

    def __init__(
        self,
        frame: Frame,
        budget: int,
        is_exhaustive: bool,
        heeds_wins: bool = True,
        without: Collection[str] = (),
        searches: np.ndarray | None = None,
    ) -> None:
        self.frame, mechanics = frame, frame.mechanics
        book = without_idle_rules(mechanics, mechanics.book if heeds_wins else mechanics.book._replace(win=()))
        self.moves = [move for move in mechanics.play.moves if move not in without]
        self.program = assemble(frame, book, self.moves)
        self.board = frame.make_board(self.program)
        # Soft-locks are the very states that this would leave out.
        destination = None if is_exhaustive else destination_of(mechanics, book)
        steps = [(x + y * frame.stride, pushed) for x, y, pushed in destination.steps] if destination else []
        # A state's word, parent and last move. To look back, also its flags, queue entry and lists of moves.
        bytes_per_state = 13 + (9 + 8 * len(self.moves) if is_exhaustive else 0)
        budget = min(budget, solver.MOST_BYTES // bytes_per_state)
        worlds, kept = min(budget, solver.MOST_WORLDS), budget if is_exhaustive else 0
        self.search = Search(
            is_exhaustive=int(is_exhaustive),
            searches=np.ones(1, np.int64) if searches is None else searches,
            bytes_per_state=bytes_per_state,
            move_order=np.arange(len(self.moves), dtype=np.int64),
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
            turn_ends=np.zeros(frame.size, np.int64),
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
        search, moves, state = self.search, list[int](), 0
        sought = np.zeros(self.frame.size, bool)
        sought[list(cells)] = True
        while sought.any():
            end = solver.nearest_return(search, state, sought, self.board.poll)
            if end == solver.NO_STATE:
                return None
            sought[search.states[end] & (1 << solver.CELL_BITS) - 1] = False
            leg, at = [], end
            while at != state:
                at, move = divmod(int(search.first_into[at]), len(self.moves))
                leg.append(move)
            moves, state = moves + leg[::-1], end
        return moves

    def canonical_move_orders(self) -> np.ndarray:
        """(symmetries, moves): the moves by the direction that each has once the level is given that symmetry."""
        directions = [self.frame.mechanics.play.direction_of(move) for move in self.moves]
        ranks = [
            [_DIRECTIONS.index(transformed(x, y, symmetry)) for x, y in directions] for symmetry in range(SYMMETRIES)
        ]
        return np.argsort(np.array(ranks).reshape(SYMMETRIES, -1), kind="stable").astype(np.int64)


def _slots_for(count: int) -> int:
    return max(solver.FIRST_SLOTS, 1 << (2 * count).bit_length())
