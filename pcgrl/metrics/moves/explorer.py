"""The solver with its memory, for one game and one size of map."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from pcgrl.grid.jit import Bound
from pcgrl.metrics.moves import solver
from pcgrl.metrics.moves.analysis import destination_of, without_idle_rules
from pcgrl.metrics.moves.assembler import Frame, assemble
from pcgrl.metrics.moves.referee import Position
from pcgrl.metrics.moves.solver import Search

# Changed cells that there is room for: for each world, and for each cell of the map.
CHANGES_PER_WORLD, CHANGES_PER_CELL = 12, 64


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
