"""Calling a style's checks from Python, for one task."""

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Judge
from pcgrl.generation.sketch import Sketch
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import EntryPoint
from pcgrl.styles import checks


class StyleCheck:
    """It copies the arrays that it is given, so that the kernels see only one form of each."""

    def __init__(self, task: Task) -> None:
        assert task.style
        self._game, self._terrain = task.game, task.style.terrain
        self._checks = checks.StyleChecks(task.style, task.game, task.width, task.height, task.banned_tiles)
        self._tables = LaidOut(self._checks.tables)

    def is_novel(self, grid: np.ndarray, pinned: np.ndarray) -> bool:
        return checks.is_novel(self._tables, self._choices_of(grid), pinned.copy())

    def terrain_fault(self, grid: np.ndarray, kinds: np.ndarray, pinned: np.ndarray, targets: np.ndarray) -> str | None:
        return self._fault(checks.terrain_fault, grid, kinds, pinned, targets)

    def shortage(self, grid: np.ndarray, kinds: np.ndarray, pinned: np.ndarray, targets: np.ndarray) -> str | None:
        return self._fault(checks.shortage, grid, kinds, pinned, targets)

    def barred_tiles(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal) -> np.ndarray:
        barred = np.zeros(grid.shape, np.int64)
        targets = np.array([goal.ranges[name] for name in self._game.metric_names], np.int64)
        checks.bar_tiles(self._tables, grid.astype(np.uint8), self._choices_of(grid), pinned.copy(), targets, barred)
        return barred

    def has_barred_tile(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal) -> bool:
        return bool((self.barred_tiles(grid, pinned, goal) >> grid & 1).any())

    def for_repairs(self, sketch: Sketch, goal: Goal, accept: Judge) -> Judge:
        """`accept`, but only for repairs that break no art that the sketch has whole, and add no barred tile."""

        def judge(grid: np.ndarray) -> bool:
            kept = sketch.drawn & ~sketch.differs_from(grid)
            if checks.breaks_art(self._tables, self._choices_of(grid), kept):
                return False
            return not self.has_barred_tile(grid, kept, goal) and accept(grid)

        return judge

    def _choices_of(self, grid: np.ndarray) -> np.ndarray:
        return self._terrain.as_choices(self._terrain.of(grid))

    def _fault(
        self, check: EntryPoint, grid: np.ndarray, kinds: np.ndarray, pinned: np.ndarray, targets: np.ndarray
    ) -> str | None:
        choices = self._terrain.as_choices(kinds)
        code = check(self._tables, grid.astype(np.uint8), choices, pinned.copy(), targets.astype(np.int64))
        return self._checks.fault_words(code) if code else None
