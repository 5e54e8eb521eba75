"""How near the attempts that failed came, and which metrics were in their way."""

from bisect import insort
from collections import Counter
from typing import NamedTuple

from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal
from pcgrl.levels.level import Level


class Miss(NamedTuple):
    rank: tuple[bool, int, float]
    """Lower is nearer: whether it is unplayable, its unknown metrics, and the weighted gaps of the others."""
    missed: list[str]
    words: str
    level: Level


class Misses:
    """Counts the misses by metric, and keeps the nearest `kept` that differ."""

    def __init__(self, task: Task, kept: int) -> None:
        self._task, self._kept = task, kept
        self.too_alike = 0
        self.bare_terrains = 0
        """Levels in a style whose terrain was still being drawn when time ran out."""
        self._count = 0
        self._by_metric: Counter[str] = Counter()
        self.nearest: list[Miss] = []

    def missed_metrics(self, level: Level, goal: Goal) -> list[str]:
        """An unknown metric misses, unless any value would do."""
        missed = []
        for name, ceiling in zip(self._task.names, self._task.ceilings, strict=True):
            value, (low, high) = level.metrics[name], goal.ranges[name]
            is_free = low == 0 and high >= ceiling
            if not (is_free if value is None else low <= value <= high):
                missed.append(name)
        return missed

    def add(self, level: Level, goal: Goal) -> None:
        task, missed = self._task, self.missed_metrics(level, goal)
        self._count += 1
        self._by_metric.update(missed)
        unknown, distance, readings = 0, 0.0, []
        for name in missed:
            value, (low, high) = level.metrics[name], goal.ranges[name]
            if value is None:
                unknown += 1
            else:
                distance += task.weights[task.names.index(name)] * max(low - value, value - high)
            wanted = task.describe_target(name, (low, high))
            readings.append(f"{name} {'unknown' if value is None else value} (wanted {wanted})")
        if any(miss.level.rows == level.rows for miss in self.nearest):
            return
        verdict = "playable" if level.playable else "past the solver's budget" if unknown else "unplayable"
        words = f"{verdict}, with {' and '.join(readings)}" if readings else verdict
        rank = not level.playable, unknown, distance
        insort(self.nearest, Miss(rank, missed, words, level), key=lambda miss: miss.rank)
        del self.nearest[self._kept :]

    def describe(self) -> str:
        sentences = []
        if self.nearest:
            counts = ", ".join(f"{count:,} on {name}" for name, count in self._by_metric.most_common())
            sentences.append(f"{self._count:,} attempt(s) missed: {counts}. The nearest was {self.nearest[0].words}.")
        elif self.bare_terrains:
            sentences.append("The terrain was still being drawn.")
        if self.too_alike:
            sentences.append(f"{self.too_alike:,} were too like an earlier level.")
        return " ".join(sentences)
