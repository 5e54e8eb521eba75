"""The base of the kinds of metric that search for a solution, which a game can require with `playable = "solved"`."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import GameContext, Metric
from pcgrl.metrics.targets import Target
from pcgrl.metrics.trace import Solution


class RequiredWalk(NamedTuple):
    """Every solved level has a walk between the `stops` that enters none of the `walls`."""

    stops: Sequence[str]
    walls: Sequence[str]
    teleporters: Collection[str] = ()


class SolvableMetric(Metric):
    """Its reading is SOLVED or UNSOLVED, or UNKNOWN if its solver has a budget."""

    searches = True

    def least_if_solved(self, game: GameContext) -> int:
        """No solved level has a lower value."""
        return 0

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        """The causes, in a designer's words. Empty if the level is solved."""
        raise NotImplementedError

    def required_walk(self) -> RequiredWalk | None:
        """None if the player may have other ways through the level than walking."""
        roles = self.tile_roles()
        return RequiredWalk(roles.single, roles.walls) if roles.walls else None

    def any_solution(self, level: JudgedLevel, reading: Any) -> tuple[Any, Solution] | None:
        """After an UNKNOWN reading: the reading of a second search, and its solution, which need not be the shortest.

        The reading is UNSOLVED if that search proved that there is no solution. None if it gave up too.
        """
        return None

    def must_be_solved(self, width: int, height: int) -> bool:
        """Whether `playable` rules out an unsolved level, either by "solved" or by a range that leaves out 0."""
        needed = self.needed_values(width, height)
        return self.playable == "solved" or (needed is not None and needed[0] > 0)

    def playable_range(self, game: GameContext) -> Target:
        low, high = super().playable_range(game)
        return (self.least_if_solved(game), high) if self.playable == "solved" else (low, high)

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        return self.why_unsolved(value, level) if self.playable == "solved" else super().faults(value, level)


def required_walks(metrics: Iterable[Metric]) -> list[RequiredWalk]:
    """The walks that every playable level of a game with these metrics has."""
    required = [metric for metric in metrics if isinstance(metric, SolvableMetric) and metric.playable == "solved"]
    return [walk for metric in required if (walk := metric.required_walk())]
