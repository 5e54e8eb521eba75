"""A generator that plays the env: it sees observations, and chooses one action a step."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.spaces import Observation
from pcgrl.grid.rng import draw_uniform


@dataclass(frozen=True)
class Agent:
    choose: Callable[[Observation, np.ndarray], np.ndarray]
    """From a batch of observations, and a uniform draw for each choice to make, to a batch of actions."""

    def __call__(self, observation: Observation, draws: np.ndarray) -> np.ndarray:
        return self.choose(observation, draws)

    def edit(self, engine: Engine, streams: np.ndarray) -> Iterator[float]:
        going, step = np.arange(engine.size), 0
        while True:
            yield engine.size - len(going) * (1 - step / engine.task.max_steps)
            if not len(going):
                return
            draws = action_draws(engine, streams, going)
            _, succeeded, timed_out = engine.step(self.choose(engine.observe(going), draws), going)
            going, step = going[~(succeeded | timed_out)], step + 1


def action_draws(engine: Engine, streams: np.ndarray, which: np.ndarray) -> np.ndarray:
    """(levels, *action shape): an agent's second argument, for these levels."""
    shape = engine.action_space.shape or ()
    draws = np.empty((len(which), math.prod(shape)))
    draw_uniform(streams, which, draws)
    return draws.reshape(len(which), *shape)


def sample(probabilities: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The index along the last axis that each uniform draw picks. The probabilities need not add up to 1."""
    totals = probabilities.cumsum(axis=-1, dtype=np.float64)
    return (totals[..., :-1] <= draws[..., None] * totals[..., -1:]).sum(axis=-1)
