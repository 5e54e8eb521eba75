"""Solving levels by a game's rules, from Python."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from pcgrl.grid.symmetry import SYMMETRIES, transformed
from pcgrl.play.maps import make_store
from pcgrl.play.rules.analysis import GoalPlaces, changes_the_map, destination_of, without_idle_rules
from pcgrl.play.rules.assembler import assemble
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.machine import LOOPED
from pcgrl.play.rules.reader import DIRECTIONS
from pcgrl.play.rules.referee import Position
from pcgrl.play.rules.search import CELL_MASK, MOST_MAPS, Deadlocks, RulesMachine, solve_level
from pcgrl.play.solver import IS_COMPLETE, IS_WON, STATE_COUNT, make_search
from pcgrl.play.state_graph import CAN_WIN
from pcgrl.play.survey import Survey
from pcgrl.runtime.jit import Bound

_DIRECTIONS = (*DIRECTIONS.values(), (0, 0))


class RulesSolver:
    """The solver and its memory, for one game and one size of map. Its properties describe the last search.

    `budget`, `is_exhaustive` and `sharers` are as for `make_search`. Without `heeds_wins`, play goes on past a win.
    `without` names moves to leave out.
    """

    def __init__(
        self,
        encoding: Encoding,
        budget: int,
        is_exhaustive: bool,
        heeds_wins: bool = True,
        without: Collection[str] = (),
        sharers: np.ndarray | None = None,
    ) -> None:
        self.encoding, mechanics = encoding, encoding.mechanics
        book = without_idle_rules(mechanics, mechanics.book if heeds_wins else mechanics.book._replace(win=()))
        self.moves = [move for move in mechanics.play.moves if move not in without]
        program = assemble(encoding, book, self.moves)
        self.search = make_search(len(self.moves), budget, is_exhaustive, len(program.code), sharers)
        board = encoding.make_board(program, self.search.poll)
        most_maps = min(len(self.search.states), MOST_MAPS) if changes_the_map(book) else 1
        self.machine = RulesMachine(
            program=program,
            board=board,
            store=make_store(most_maps, board, len(self.moves)),
            search=self.search,
            # An exhaustive search counts soft-locks, which are the very states that pruning would leave out.
            deadlocks=_deadlocks(encoding, None if is_exhaustive else destination_of(mechanics, book)),
            start=np.zeros(2, np.int64),
            turn_ends=np.zeros(encoding.size, np.int64),
            marks=np.zeros(encoding.size, np.uint8),
        )
        self.survey = Survey(
            grid=np.zeros((encoding.height, encoding.width), np.uint8),
            search=self.search,
            facts=np.zeros(2, np.int64),
            reached=board.reached,
            turn_ends=self.machine.turn_ends,
            marks=self.machine.marks,
            first_cell=encoding.cell_at(0, 0),
            across=1,
            down=encoding.stride,
        )

    @cached_property
    def _solve_level(self) -> Bound:
        return solve_level.bind(self.machine)

    def solve(self, position: Position) -> None:
        self.machine.board.start[:], self.machine.start[:] = position.board, (position.player, position.counters)
        self._solve_level()

    @property
    def is_won(self) -> bool:
        return bool(self.search.results[IS_WON])

    @property
    def is_complete(self) -> bool:
        """Whether every state was found. A search that is neither won nor complete ran out of budget."""
        return bool(self.search.results[IS_COMPLETE])

    @property
    def looping_rule(self) -> int:
        """The number of the last rule that was found to loop forever, or 0."""
        return int(self.machine.board.registers[LOOPED])

    def cells_of_fatal_moves(self) -> list[int]:
        """After a complete, exhaustive search: where a move ends that makes a win impossible, though play goes on."""
        graph, count = self.search.graph, self.search.results[STATE_COUNT]
        can_win = graph.flags[:count] & CAN_WIN != 0
        after = graph.successors[:count][can_win].ravel()
        after = after[after >= 0]
        return np.unique(self.search.states[after[~can_win[after]]] & CELL_MASK).tolist()

    def canonical_move_orders(self) -> np.ndarray:
        """(symmetries, moves): the moves by the direction that each has once the level is given that symmetry."""
        directions = [self.encoding.mechanics.play.direction_of(move) for move in self.moves]
        ranks = [
            [_DIRECTIONS.index(transformed(x, y, symmetry)) for x, y in directions] for symmetry in range(SYMMETRIES)
        ]
        return np.argsort(np.array(ranks).reshape(SYMMETRIES, -1), kind="stable").astype(np.int64)


def _deadlocks(encoding: Encoding, destination: GoalPlaces | None) -> Deadlocks:
    objects, goals, steps = destination or GoalPlaces(frozenset(), frozenset(), [])
    offsets = [(x + y * encoding.stride, is_pushed) for x, y, is_pushed in steps]
    return Deadlocks(encoding.bits(objects), encoding.bits(goals), np.array(offsets, np.int64).reshape(-1, 2))
