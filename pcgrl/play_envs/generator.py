"""A fresh, verified level for each episode."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pcgrl.errors import InputError, PcgrlError
from pcgrl.games.game import Game
from pcgrl.generation.maker import LevelMaker
from pcgrl.generation.misses import gaps_of
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.request import Job, Request
from pcgrl.generation.scheduler import attempt_seeds
from pcgrl.metrics.targets import Target
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.run import Run
from pcgrl.search.measurement import describe_level

MOST_ATTEMPTS, KEPT_JOBS = 100, 1024


def is_generator(levels: Any) -> bool:
    """Whether `levels=` names one, as None, a `Run` and a run's folder do."""
    if isinstance(levels, Iterator):
        raise InputError("levels takes files, a list of levels, or what pcgrl.load returns, and no iterator.")
    if isinstance(levels, str | os.PathLike):
        return RunFolder(Path(levels)).has_settings
    return levels is None or isinstance(levels, Run)


class LevelGenerator:
    """Makes one level at a time by the recipe of `generate`. A level depends only on its seed and targets."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._jobs: dict[object, Job] = {}
        self._makers: dict[Recipe, LevelMaker] = {}

    @property
    def game(self) -> Game:
        return self.request.basis.problem.game

    def job(self, targets: Mapping[str, Target]) -> Job:
        """Raises InputError if no level can meet these targets."""
        if (key := frozenset(targets.items())) not in self._jobs:
            if len(self._jobs) == KEPT_JOBS:
                self._jobs.clear()
            self._jobs[key] = self.request.job(targets)
        return self._jobs[key]

    def level(self, seed: int, targets: Mapping[str, Target]) -> tuple[np.ndarray, dict[str, int | None]]:
        """The grid and the metrics of a level that was measured afresh, and is playable and within the targets."""
        goal, recipe = self.job(targets)
        if recipe not in self._makers:
            self._makers[recipe] = LevelMaker(recipe)
        for own_seed in attempt_seeds(seed, MOST_ATTEMPTS):
            (attempt,) = filter(None, self._makers[recipe].attempts(goal, [own_seed]))
            if attempt.metrics is not None:
                return attempt.grid, attempt.metrics
            if attempt.is_met:
                level = describe_level(goal.problem.game, attempt.grid)
                if level.playable and not gaps_of(level, replace(goal, targets=attempt.targets)).any():
                    return attempt.grid, level.metrics
        asked = ", ".join(f"{name}={goal.problem.describe_target(name, goal.targets[name])}" for name in targets)
        raise PcgrlError(
            f"No {self.game.name} level met {asked or 'the fixed targets'} in {MOST_ATTEMPTS} attempts. "
            "Try easier targets, or a larger map."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes its own stages, once it needs a level."""
        return _generator_for, (self.request.basis, self.request.options)


def _generator_for(*terms: Any) -> LevelGenerator:
    return LevelGenerator(Request(*terms))
