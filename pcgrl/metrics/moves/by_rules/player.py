"""The `Player` of a game with a `[play]` table. It runs the same machine as the solver."""

from functools import cached_property

import numpy as np

from pcgrl.levels.cells import Cell, cells_of
from pcgrl.metrics.playing import Ending, Move, PlayedLevel, Player, Scene
from pcgrl.play.rules.mechanics import Play
from pcgrl.play.rules.reader import DIRECTIONS
from pcgrl.play.rules.referee import Position, Referee
from pcgrl.play.rules.rules_solver import RulesSolver
from pcgrl.play.rules.words import counters_to_show, goal_words, loss_words
from pcgrl.play.status import LOST, WON
from pcgrl.play.survey import SOFT_LOCKED, marked_cells

BUDGET = 500_000


class RulesPlayer(Player[Position]):
    soft_lock_words = "On the marked cells the player may be unable to win, depending on what they did before."

    def __init__(self, level: PlayedLevel, referee: Referee, start: Position) -> None:
        super().__init__(level)
        self._referee, self._encoding, self._play = referee, referee.encoding, referee.encoding.mechanics.play
        self.moves, self.tile = _moves_of(self._play), level.first_of([self._play.player])
        self.start, mechanics = start, self._encoding.mechanics
        self._goal, self._counters = goal_words(mechanics), counters_to_show(mechanics)
        if self._play.counters:
            self.soft_lock_words = "A step onto a marked cell can be the mistake after which there is no way to win."

    def after(self, state: Position, move: Move) -> Position | None:
        after = self._referee.after(state, self.moves.index(move))
        return None if after == state else after

    def ending(self, state: Position) -> Ending | None:
        return "won" if state.status == WON else "lost" if state.status == LOST else None

    def place(self, state: Position) -> Cell:
        return self._encoding.place_of(state.player)

    def scene(self, state: Position) -> Scene:
        play, encoding = self._play, self._encoding
        held, at = np.unique(encoding.inside(state.board), return_inverse=True)
        tiles = np.array([*map(self._tile_for, held.tolist())], np.uint8)[at].reshape(encoding.height, encoding.width)
        fields = {name: encoding.counter_field(name) for name in self._counters}
        quest = self._goal
        if state.status == LOST and state.looping_rule:
            quest = f"The game's {play.named(state.looping_rule)}, loops forever"
        elif state.status == LOST:
            quest = loss_words(encoding, state)
        return Scene(tiles, quest, {name: state.counters >> shift & mask for name, (shift, mask) in fields.items()})

    def can_win(self, state: Position) -> bool | None:
        if not self._play.win:
            return None
        if self.ending(state):
            return state.status == WON
        self._solver.solve(state)
        return self._solver.is_won if self._solver.is_won or self._solver.is_complete else None

    def soft_locks(self) -> list[Cell] | None:
        if not self._play.win:
            return None
        solver = RulesSolver(self._encoding, BUDGET, is_exhaustive=True)
        solver.solve(self.start)
        if not solver.is_complete:
            return None
        # With too little health the player is stuck almost anywhere, so what tells is where that comes about.
        if self._play.counters:
            return sorted(map(self._encoding.place_of, solver.cells_of_fatal_moves()))
        return sorted(cells_of(marked_cells(solver.survey, SOFT_LOCKED)))

    @cached_property
    def _solver(self) -> RulesSolver:
        return RulesSolver(self._encoding, BUDGET, is_exhaustive=False)

    def _tile_for(self, bits: int) -> int:
        """The id of the tile or stack with these bits. An object hides ground that it has no stack with."""
        names, parts = self.level.tile_names, self._encoding.mechanics.parts
        fitting = [at for at, name in enumerate(names) if self._play.player not in parts[name]]
        exact = [at for at in fitting if self._encoding.bits(parts[names[at]]) == bits]
        if exact:
            return exact[0]
        return next(names.index(name) for name in self._play.objects if self._encoding.bits([name]) & bits)


def _moves_of(play: Play) -> list[Move]:
    """Arrows for directions, and space and then digits for other moves. From the side, time passes by waiting."""
    moves, buttons = [], dict[str, str]()
    for name, letter in zip(play.moves, play.letters, strict=True):
        verb, _, last = name.rpartition("-")
        verb, keys = (verb, (last,)) if last in DIRECTIONS else (name, ())
        if verb and not (name == "wait" and play.side_view):
            keys = (buttons.setdefault(verb, str(len(buttons) % 10) if buttons else "space"), *keys)  # type: ignore[assignment]
        moves.append(Move(name.replace("-", " "), keys, letter))
    return moves
