"""How near the attempts that failed came, and which metrics were in their way."""

from bisect import insort
from collections import Counter
from typing import NamedTuple

import numpy as np

from pcgrl.levels.level import Level
from pcgrl.metrics.targets import values_array
from pcgrl.search.goal import Goal
from pcgrl.search.problem import Problem


def gaps_of(level: Level, goal: Goal) -> np.ndarray:
    return goal.gaps(values_array(level.metrics, goal.ranges))


class Miss(NamedTuple):
    rank: tuple[bool, float]
    """Lower is nearer: whether it is unplayable, and its weighted gaps."""
    missed: list[str]
    words: str
    level: Level
    full_counts: list[str]
    """The counts that the user did not ask for, and of which it has the most that a range allows."""


class Misses:
    """Counts the misses by metric, and keeps the nearest `kept` that differ."""

    def __init__(self, problem: Problem, kept: int) -> None:
        self._problem, self._kept = problem, kept
        self.too_alike = 0
        self.bare_terrains = 0
        """Levels in a style whose terrain was still being drawn when time ran out."""
        self.out_of_style: Counter[str] = Counter()
        """By its flaw in words: the levels that met the targets, but were not good enough for their style."""
        self._count = 0
        self._by_metric: Counter[str] = Counter()
        self.nearest: list[Miss] = []

    def add(self, level: Level, goal: Goal) -> None:
        problem, gaps = self._problem, gaps_of(level, goal)
        missed = [name for name, gap in zip(problem.names, gaps, strict=True) if gap]
        self._count += 1
        self._by_metric.update(missed)
        if any(miss.level.rows == level.rows for miss in self.nearest):
            return
        readings = [
            f"{name} {'unknown' if level.metrics[name] is None else level.metrics[name]} "
            f"(wanted {problem.describe_target(name, goal.ranges[name])})"
            for name in missed
        ]
        is_unknown = any(level.metrics[name] is None for name in missed)
        verdict = "playable" if level.playable else "past the solver's budget" if is_unknown else "unplayable"
        words = f"{verdict}, with {' and '.join(readings)}" if readings else verdict
        rank = not level.playable, float(gaps @ problem.weights)
        counts = [each.name for each in problem.game.metrics if each.kind == "count" and each.name not in goal.asked]
        full = [name for name in counts if goal.ranges[name][0] < goal.ranges[name][1] == level.metrics[name]]
        insort(self.nearest, Miss(rank, missed, words, level, full), key=lambda miss: miss.rank)
        del self.nearest[self._kept :]

    def describe(self) -> str:
        sentences = []
        if self.nearest:
            counts = ", ".join(f"{count:,} on {name}" for name, count in self._by_metric.most_common())
            sentences.append(f"{self._count:,} attempt(s) missed: {counts}. The nearest was {self.nearest[0].words}.")
            sentences += [
                f"It had as many {name} as the game's target allows, which --target {name}=0.. lifts."
                for name in self.nearest[0].full_counts[:3]
                if self.nearest[0].missed
            ]
        elif self.bare_terrains:
            sentences.append("The terrain was still being drawn.")
        sentences += [f"{count:,} met the targets, but had {flaw}." for flaw, count in self.out_of_style.items()]
        if self.too_alike:
            sentences.append(f"{self.too_alike:,} were too like an earlier level.")
        return " ".join(sentences)
