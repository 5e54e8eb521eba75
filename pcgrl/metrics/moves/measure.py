"""The base of the kinds of metric that say how hard a puzzle is, whichever solver its game has."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import PrivateAttr

from pcgrl.errors import InputError
from pcgrl.metrics.formula import Span
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import MOST_MOVES_PER_CELL, GameContext, GameRules, Metric
from pcgrl.metrics.moves.source import PuzzleSolver, first_solver
from pcgrl.metrics.outputs import Follower
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.metrics.trace import Solution


class PuzzleMeasure(Follower):
    """Its value is 0 if the level has no solution, and unknown if a solver gave up.

    A subclass declares the key `of`. It may be left out, for the game's first metric that solves a puzzle.
    """

    can_be_unknown = True
    usual_range: ClassVar[Span] = (0, 5)
    """Its `control_range` when it is asked for by name."""
    replaces_length: ClassVar[bool] = False
    """Whether asking for it by name lifts the fixed target of the solution's length."""

    _source: PuzzleSolver | None = PrivateAttr(None)

    @classmethod
    def fitted_keys(cls, word: str, metrics: Sequence[Metric]) -> dict[str, Any] | None:
        solver = first_solver(metrics)
        keys: dict[str, Any] = {"control_range": cls.usual_range}
        if solver:
            keys |= {"of": solver.name, "lifts": [solver.name] if cls.replaces_length else []}
        return None if word else keys

    @property
    def source(self) -> PuzzleSolver:
        assert self._source
        return self._source

    @property
    def source_name(self) -> str:
        return self.source.name

    @property
    def puzzle_measure(self) -> Literal["pushes", "unused-floor", "other"] | None:  # type: ignore[override]
        return self._as_puzzle_measure if self.source.push_parts() else None

    @property
    def _as_puzzle_measure(self) -> Literal["pushes", "unused-floor", "other"]:
        return "other"

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        self._source = first_solver(metrics, self.of)
        if not self._source and self.of:
            raise InputError(f"of: name an earlier push-moves metric, or a fewest-moves metric, not {self.of!r}.")
        if not self._source:
            raise InputError(f"kind: {self.kind} needs a fewest-moves or push-moves metric, whose puzzle it measures.")

    def check(self, game: GameContext) -> None:
        Metric.check(self, game)
        if self.source.push_parts() and self.source.name not in game.earlier:
            raise InputError(f"of: name an earlier push-moves metric, not {self.source.name!r}.")

    def takes_for_outside(self, tile: str) -> bool:
        return True

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def largest_excess(self, area: int, solver_budget: int) -> int:
        return min(self.ceiling(area), MOST_MOVES_PER_CELL * area)

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int | None:
        return None
