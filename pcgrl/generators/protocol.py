"""What evaluation, `generate` and the studio need of anything that makes levels."""

from collections.abc import Iterator
from typing import ClassVar, Protocol

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.generators.budget import UNLIMITED, Budget


class Generator(Protocol):
    """A policy, a baseline, the search, or a user's model."""

    takes_actions: ClassVar[bool]
    """Whether it plays the env, one action a step. The search does not: it edits any cell, and takes edits back."""

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = UNLIMITED) -> Iterator[float]:
        """Edit each of the engine's levels toward its targets, until it meets them or its budget is spent.

        Yields how many levels' worth of work is done: at the start, then often enough to be paused or stopped between
        yields, and last with `engine.size`. `streams` (levels,) holds each level's own random stream. Our generators
        use no other randomness, so a level does not depend on the batch that it is made in. The engine's task is
        `budget.applied_to` the generator's own.
        """
