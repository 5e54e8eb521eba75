"""What evaluation needs of anything that edits an env's levels."""

from collections.abc import Iterator
from typing import ClassVar, Protocol

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.metrics.probe import ALL_LAYERS
from pcgrl.search.compose import Stage
from pcgrl.search.tables import NO_CAP


class Generator(Protocol):
    """A policy, a baseline, the search, or a user's model."""

    takes_actions: ClassVar[bool]
    """Whether it plays the env, one action a step. The search does not: it edits any cell, and takes edits back."""

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        """Edit each of the engine's levels toward its targets, until it meets them or its budget is spent.

        Yields how many levels' worth of work is done: at the start, then often enough to be paused or stopped between
        yields, and last with `engine.size`. `streams` (levels,) holds each level's own random stream. Our generators
        use no other randomness, so a level does not depend on the batch that it is made in. The engine's task is
        `budget.applied_to` the generator's own.
        """


def edit_by_stage(engine: Engine, work: Stage, budget: Budget, most_steps: int) -> Iterator[float]:
    """`Generator.edit`, for one that is a stage. A batch of one level may be watched, so that pauses more often."""
    engine.batch.most_measurements[0] = budget.measurements or NO_CAP
    driver = engine.batch.driver(work)
    yield 0
    # One level at a time, so that each can be timed.
    for level in range(engine.size):
        for in_hand in driver.steps(range(level, level + 1), is_watched=engine.size == 1):
            yield level + min(1, int(engine.steps[level]) / most_steps) if in_hand == level else in_hand
    # A stage need not say which layers it changed.
    engine.view.stale_layers[:] = ALL_LAYERS
