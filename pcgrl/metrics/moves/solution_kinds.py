"""The kinds of metric that describe the solution that a puzzle is reported with."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal

from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.metric import GameContext, Metric, PushParts
from pcgrl.metrics.moves import tally
from pcgrl.metrics.moves.measure import PuzzleMeasure
from pcgrl.metrics.moves.source import SolutionQuestion, keys_for_rule
from pcgrl.metrics.targets import BOUNDLESS, Target
from pcgrl.metrics.trace import Solution
from pcgrl.validation import known_names, naming_key


class _OfSolution(PuzzleMeasure):
    asks: ClassVar[int]

    def kernels(self, context: KernelContext) -> MetricKernels:
        return self.source.solution_kernels(context, SolutionQuestion(self.asks))

    def _push_parts(self, limits: Limits) -> PushParts | None:
        """With any stacks that the request's game has."""
        source = limits.metrics[self.source_name]
        assert isinstance(source, Metric)
        return source.push_parts()


class _MoveCount(_OfSolution):
    """It counts some of the solution's moves."""

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if limits.ranges[self.name][0] > limits.ranges[self.source_name][1]:
            why = "every push is a move" if self.puzzle_measure == "pushes" else "it counts some of the moves"
            return Obstacle([self.source_name, self.name], why)
        return None


class _InteractionCount(_MoveCount):
    usual_range, replaces_length = (1, "max(2, area / 4)"), True

    @property
    def _as_puzzle_measure(self) -> Literal["pushes"]:
        return "pushes"

    def playable_range(self, game: GameContext) -> Target:
        """A Sokoban level that must be solved needs a push, since one that starts solved is no puzzle."""
        needs_push = self.playable is None and self.source.push_parts() and self.source.playable == "solved"
        return (1, BOUNDLESS) if needs_push else super().playable_range(game)

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if obstacle := super().obstacle(limits):
            return obstacle
        if not (parts := self._push_parts(limits)) or not self.source.must_be_solved(limits.width, limits.height):
            return None
        crates, may_start_on_goals = limits.count_of(parts.crates), set(parts.crates) & set(parts.goals)
        if crates and not may_start_on_goals and limits.ranges[self.name][1] < limits.ranges[crates][0]:
            return Obstacle([crates, self.name], f"each {crates} has to be pushed")
        return None


class Interactions(_InteractionCount):
    """The moves of the solution that do more than walk or wait, such as a push, a pull or a slide, else 0."""

    asks = tally.INTERACTIONS

    kind: Literal["interactions"]
    of: str = ""

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int | None:
        return sum(map(str.isupper, solution.moves or "")) if source.push_parts() else None


class InteractionRuns(_InteractionCount):
    """As interactions, but a run of the same move counts once, such as three pushes of a crate in a line."""

    asks = tally.RUNS

    kind: Literal["interaction-runs"]
    of: str = ""

    def obstacle(self, limits: Limits) -> Obstacle | None:
        for name, other in limits.metrics.items():
            is_same_puzzle = isinstance(other, Interactions) and other.source_name == self.source_name
            if is_same_puzzle and limits.ranges[name][1] < limits.ranges[self.name][0]:
                run, move = ("box line", "push") if self.puzzle_measure else ("run", "interaction")
                return Obstacle([name, self.name], f"each {run} takes at least one {move}")
        return super().obstacle(limits)

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int | None:
        if not source.push_parts():
            return None
        steps = zip(pairwise(solution.path), solution.moves or "", strict=True)
        pushes = [(start, end, letter) for (start, end), letter in steps if letter.isupper()]
        carried_on = sum(end == start and before == letter for (_, end, before), (start, _, letter) in pairwise(pushes))
        return len(pushes) - carried_on


class Pushes(Interactions):
    """Sokoban's word for interactions: the pushes in the solution."""

    kind: Literal["pushes"]  # type: ignore[assignment]


class BoxLines(InteractionRuns):
    """Sokoban's word for interaction-runs: the runs of pushes of one crate in one direction, with none between them."""

    kind: Literal["box-lines"]  # type: ignore[assignment]


class Waiting(_MoveCount):
    """The moves of the solution that are spent standing still, or walking in a loop that has no interaction."""

    asks = tally.WAITING

    kind: Literal["waiting"]
    of: str = ""

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if self.source.push_parts() and limits.ranges[self.name][0]:
            return Obstacle([self.name], "nothing moves by itself, so no shortest solution waits")
        return super().obstacle(limits)


class Uses(_MoveCount):
    """The moves of the solution in which one of the `rules` does something, or that are one of the `moves`, else 0."""

    replaces_length = True

    kind: Literal["uses"]
    rules: list[int | str] = Field(default_factory=list)
    moves: list[str] = Field(default_factory=list)
    of: str = ""

    @classmethod
    def fitted_keys(cls, word: str, metrics: Sequence[Metric]) -> dict[str, Any] | None:
        """An unknown word is taken for a rule's name, so that `check` says which names there are."""
        keys = (keys_for_rule(word, metrics) or {"rules": [word]}) if word else {}
        return keys | (super().fitted_keys("", metrics) or {})

    def check(self, game: GameContext) -> None:
        super().check(game)
        if self.source.push_parts():
            raise InputError("kind: uses is for games with their own rules. For Sokoban, count the pushes.")
        if not (self.rules or self.moves):
            raise InputError("rules: name the rules, or the `moves`, whose uses are to be counted, as in uses-rule-3.")
        with naming_key("rules"):
            self.source.way.rule_numbers(self.rules)
        with naming_key("moves"):
            known_names("move", self.moves, self.source.way.moves)

    def kernels(self, context: KernelContext) -> MetricKernels:
        return self.source.solution_kernels(context, SolutionQuestion(tally.USES, self.rules, self.moves))


class UnusedFloor(_OfSolution):
    """The open cells that the solution never changes, and that neither the player nor an object occupies, else 0."""

    asks, usual_range = tally.UNUSED_FLOOR, (0, "area * 0.2")

    kind: Literal["unused-floor"]
    of: str = ""

    @property
    def _as_puzzle_measure(self) -> Literal["unused-floor"]:
        return "unused-floor"

    def ceiling(self, area: int) -> int:
        return area

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if not (parts := self._push_parts(limits)):
            return None
        crates, least = limits.count_of(parts.crates), limits.ranges[self.name][0]
        used = 1 + max(1, limits.ranges[crates][0] if crates else 1)
        if least and least + used > limits.width * limits.height:
            return Obstacle([self.name], f"the player and what it pushes stand on at least {used} cells")
        return None

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int | None:
        if not (parts := source.push_parts()):
            return None
        unused = ~level.holding(parts.walls) & ~level.holding(parts.goals)
        for x, y in solution.path:
            unused[y, x] = False
        return int(unused.sum())
