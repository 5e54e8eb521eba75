"""The `Player` of a PuzzleScript game. It runs the same machine as the solver."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from pcgrl.levels.cells import Cell, cells_of
from pcgrl.metrics.playing import Ending, Move, Pictures, PlayedLevel, Player, Scene
from pcgrl.play.puzzlescript.effects import MOVES
from pcgrl.play.puzzlescript.script import WinCondition
from pcgrl.play.puzzlescript.script_solver import Mode, Position, ScriptSolver
from pcgrl.play.status import PLAYING, WON
from pcgrl.play.survey import SOFT_LOCKED, marked_cells

BUDGET = 500_000


class ScriptPlayer(Player[Position]):
    """`make_solver` takes a mode and a budget."""

    is_in_scene = True
    soft_lock_words = "On the marked cells the player may be unable to win, depending on what they did before."

    def __init__(self, level: PlayedLevel, make_solver: Callable[[Mode, int], ScriptSolver]) -> None:
        super().__init__(level)
        self._make_solver, self._referee = make_solver, make_solver("playing", 1)
        self._script, self._look_of = self._referee.script, cache(self._draw)
        keys = [(name, "space" if name == "action" else name) for name in MOVES]
        self.moves = [
            Move(name, (key,), letter) for (name, key), letter in zip(keys, self._script.letters, strict=False)
        ]
        self.start = self._referee.start(level.tiles)

    def after(self, state: Position, move: Move) -> Position | None:
        after = self._referee.after(state, self.moves.index(move))
        return None if after == state else after

    def ending(self, state: Position) -> Ending | None:
        return None if state.status == PLAYING else "won" if state.status == WON else "lost"

    def place(self, state: Position) -> Cell:
        """That of the first player, or outside the map if there is none."""
        players = np.add(self._script.cast.meanings["player"].objects, 1)
        rows, columns, _ = np.nonzero(np.isin(self._referee.layers_in(state), players))
        return min(zip(columns.tolist(), rows.tolist(), strict=True), default=(-1, -1))

    def scene(self, state: Position) -> Scene:
        layers = self._referee.layers_in(state)
        kinds, cells = np.unique(layers.reshape(-1, layers.shape[2]), axis=0, return_inverse=True)
        pictures = Pictures([self._look_of(tuple(kind)) for kind in kinds.tolist()], cells.reshape(layers.shape[:2]))
        wins = " and ".join(_task(condition) for condition in self._script.wins)
        quest = wins.capitalize() or "Explore the level"
        if self.ending(state) == "lost":
            quest = "The game's rules go on for ever"
        return Scene(self.level.tiles, quest, pictures=pictures)

    def can_win(self, state: Position) -> bool | None:
        if not self._script.can_be_won:
            return None
        if self.ending(state):
            return state.status == WON
        self._solver.solve_from(state)
        return self._solver.is_won if self._solver.is_won or self._solver.is_complete else None

    def soft_locks(self) -> list[Cell] | None:
        solver = self._make_solver("exhaustive", BUDGET)
        solver.solve(self.level.tiles)
        return sorted(cells_of(marked_cells(solver.survey, SOFT_LOCKED))) if solver.is_complete else None

    @cached_property
    def _solver(self) -> ScriptSolver:
        return self._make_solver("guided", BUDGET)

    def _draw(self, values: tuple[int, ...]) -> str:
        # Imported only here, since it brings Pillow.
        from pcgrl.play.puzzlescript.looks import look_of

        return look_of(self._script, [value - 1 for value in values if value], fills_cell=True)


def _task(condition: WinCondition) -> str:
    """A win condition as a player would say it. `all Target on Crate` means only that the two share their cells."""
    words = condition.line.text.lower().replace("_", " ").split(maxsplit=1)[1]
    subject, _, other = (" ".join(part.split()) for part in words.partition(" on "))
    if not other:
        return f"clear every {subject}" if condition.quantifier == "no" else f"have some {subject}"
    if condition.quantifier == "no":
        return f"leave no {subject} on any {other}"
    if "player" in (subject, other):
        return f"reach the {other if subject == 'player' else subject}"
    how_many, article = "every" if condition.quantifier == "all" else "some", "an" if other[0] in "aeiou" else "a"
    return f"match {how_many} {subject} with {article} {other}"
