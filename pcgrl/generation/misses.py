"""How near the attempts that failed came."""

from bisect import insort
from collections import Counter
from typing import NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal


class Miss(NamedTuple):
    rank: tuple[bool, float]
    """Lower is nearer."""
    words: str
    grid: np.ndarray
    goal: Goal
    seed: int


class Misses:
    """Counts the misses by metric, and keeps the nearest `kept` that differ."""

    def __init__(self, task: Task, kept: int) -> None:
        self._task, self._kept = task, kept
        self.too_alike = 0
        self._count = 0
        self._by_metric: Counter[str] = Counter()
        self.nearest: list[Miss] = []

    def add(self, judge: Engine, goal: Goal, seed: int) -> None:
        """The level that an engine holds."""
        grid, values, unknown, playable = judge.grids[0], judge.values[0], judge.unknown[0], bool(judge.playable[0])
        task, gaps = self._task, goal.gaps(values)
        missed = np.flatnonzero(gaps).tolist()
        self._count += 1
        self._by_metric.update(task.names[index] for index in missed)
        rank = (not playable, float(gaps @ task.weights))
        is_near = len(self.nearest) < self._kept or rank < self.nearest[-1].rank
        if is_near and not any(miss.rank == rank and np.array_equal(miss.grid, grid) for miss in self.nearest):
            readings = [
                f"{task.names[index]} {'unknown' if unknown[index] else values[index]} "
                f"(wanted {task.describe_target(task.names[index], goal.ranges[task.names[index]])})"
                for index in missed
            ]
            verdict = "playable" if playable else "past the solver's budget" if unknown.any() else "unplayable"
            miss = Miss(rank, f"{verdict}, with {' and '.join(readings)}", grid.copy(), goal, seed)
            insort(self.nearest, miss, key=lambda each: each.rank)
            del self.nearest[self._kept :]

    def describe(self) -> str:
        sentences = []
        if self.nearest:
            counts = ", ".join(f"{count:,} on {name}" for name, count in self._by_metric.most_common())
            sentences.append(f"{self._count:,} attempt(s) missed: {counts}. The nearest was {self.nearest[0].words}.")
        if self.too_alike:
            sentences.append(f"{self.too_alike:,} were too like an earlier level.")
        return " ".join(sentences) or "No attempt had missed."
