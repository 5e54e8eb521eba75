"""How near the attempts that failed came."""

from collections import Counter

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal


class Misses:
    """Counts the misses by metric, and keeps words for the nearest."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.too_alike = 0
        self._count = 0
        self._by_metric: Counter[str] = Counter()
        self._nearest: tuple[tuple[bool, float], str] | None = None

    def add(self, values: np.ndarray, unknown: np.ndarray, playable: bool, goal: Goal) -> None:
        task, gaps = self._task, goal.gaps(values)
        missed = np.flatnonzero(gaps).tolist()
        self._count += 1
        self._by_metric.update(task.names[index] for index in missed)
        rank = (not playable, float(gaps @ task.weights))
        if self._nearest is None or rank < self._nearest[0]:
            readings = [
                f"{task.names[index]} {'unknown' if unknown[index] else values[index]} "
                f"(wanted {task.describe_target(task.names[index], goal.ranges[task.names[index]])})"
                for index in missed
            ]
            verdict = "playable" if playable else "past the solver's budget" if unknown.any() else "unplayable"
            self._nearest = rank, f"{verdict}, with {' and '.join(readings)}"

    def describe(self) -> str:
        sentences = []
        if self._nearest:
            counts = ", ".join(f"{count:,} on {name}" for name, count in self._by_metric.most_common())
            sentences.append(f"{self._count:,} attempt(s) missed: {counts}. The nearest was {self._nearest[1]}.")
        if self.too_alike:
            sentences.append(f"{self.too_alike:,} were too like an earlier level.")
        return " ".join(sentences) or "No attempt had missed."
