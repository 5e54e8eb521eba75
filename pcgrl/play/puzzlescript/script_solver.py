"""Solving and playing a PuzzleScript game's levels, from Python."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.play.maps import make_store
from pcgrl.play.puzzlescript.assembler import Assembler
from pcgrl.play.puzzlescript.estimate import Guide
from pcgrl.play.puzzlescript.machine import STARTING
from pcgrl.play.puzzlescript.script import Script
from pcgrl.play.puzzlescript.search import ScriptMachine, solve_level, solve_position, take_move
from pcgrl.play.solver import FEWEST_MOVES, IS_COMPLETE, IS_WON, make_search
from pcgrl.play.survey import Survey

# PuzzleScript games mark and decorate many cells, so a state differs from the start in more than ours do.
CHANGES_PER_MAP = 24
# Walking alone leads to few states, unless there are several players.
MOST_WALKS = 20_000

Mode = Literal["shortest", "exhaustive", "guided", "walking", "playing"]
"""`walking` leaves out each move that does more than step the player. `playing` is for `start` and `after` alone."""


class Position(NamedTuple):
    """A level in play, with its checkpoint. It can be hashed."""

    slots: bytes
    status: int


class ScriptSolver:
    """The machine and its memory, for one game and one size of level. Its properties describe the last search.

    `tiles` has the objects of each tile id. `budget` and `sharers` are as for `make_search`. `without_lines` are the
    lines of rules to leave out, and `without_moves` the indices of moves.
    """

    def __init__(
        self,
        script: Script,
        tiles: Sequence[Collection[int]],
        size: tuple[int, int],
        mode: Mode,
        budget: int = 1,
        sharers: np.ndarray | None = None,
        without_lines: Collection[int] = (),
        without_moves: Collection[int] = (),
    ) -> None:
        self.script, (width, height) = script, size
        self._assembler = assembler = Assembler(script, width, height, without_lines, mode == "playing")
        program = assembler.program
        moves = [move for move in range(len(script.letters)) if move not in without_moves]
        budget = min(budget, MOST_WALKS) if mode == "walking" else budget
        search = make_search(len(script.letters), budget, mode == "exhaustive", 0, sharers, mode == "guided")
        self.search = search._replace(move_order=np.array(moves, np.int64))
        board, reached = assembler.make_board(search.poll), np.zeros(assembler.size, np.int64)
        self.survey = Survey(
            grid=np.zeros((height, width), np.uint8 if len(tiles) <= 256 else np.uint16),
            search=self.search,
            facts=np.zeros(2, np.int64),
            reached=reached,
            turn_ends=reached,
            marks=np.zeros(assembler.size, np.uint8),
            first_cell=0,
            across=height + 1,
            down=1,
        )
        places = np.stack(np.divmod(np.arange(assembler.size), height + 1), 1)
        background = script.cast.meanings["background"].objects[0]
        self.machine = ScriptMachine(
            program=program,
            board=board,
            scratch=assembler.make_scratch(),
            store=make_store(len(search.states), board, len(moves), CHANGES_PER_MAP),
            survey=self.survey,
            guide=Guide(np.zeros((assembler.size * (mode == "guided"), program.first_movement), np.int32), places),
            tiles=np.array([script.layered(objects) for objects in tiles]),
            background_layer=script.cast.layers[background],
            background=background + 1,
            only_walks=mode == "walking",
            route=np.zeros(len(search.states) + 1, np.int32),
        )

    def solve(self, grid: np.ndarray) -> None:
        self.survey.grid[:] = grid
        solve_level(self.machine)

    def solve_from(self, position: Position) -> None:
        """The position may have a checkpoint that this board has no use for."""
        solve_position(self.machine, np.frombuffer(position.slots, np.uint16, len(self.machine.board.cells)))

    def start(self, grid: np.ndarray) -> Position:
        self.survey.grid[:] = grid
        return self.after(Position(b"", 0), STARTING)

    def after(self, position: Position, move: int) -> Position:
        """`move` is an index into the script's letters, NO_INPUT or RESTARTING."""
        status = take_move(self.machine, np.frombuffer(position.slots, np.uint16), move)
        return Position(self.machine.board.cells.tobytes(), status)

    def layers_in(self, position: Position) -> np.ndarray:
        """(height, width, layers): each object's index plus 1, or 0."""
        slots = np.frombuffer(position.slots, np.uint16)[: self.machine.board.slot_count]
        return self._assembler.by_place(slots.reshape(self._assembler.size, -1))[..., : self.script.cast.layer_count]

    @property
    def is_won(self) -> bool:
        return bool(self.search.results[IS_WON])

    @property
    def is_complete(self) -> bool:
        """Whether every state was found. A search that is neither won nor complete ran out of budget."""
        return bool(self.search.results[IS_COMPLETE])

    @property
    def solution(self) -> str:
        return "".join(self.script.letters[move] for move in self.search.solution[: self.search.results[FEWEST_MOVES]])

    @property
    def route(self) -> list[Cell]:
        """Where the first player is before the solution, and after each of its moves that leaves one."""
        cells = self.machine.route[: self.search.results[FEWEST_MOVES] + 1].tolist()
        return [divmod(cell, self.survey.across) for cell in cells if cell >= 0]
