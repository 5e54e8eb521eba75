"""A generator that plays the env: it sees observations, and chooses one action a step."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.observation_parts import Observation
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.grid.rng import draw_uniform


@dataclass(frozen=True)
class Agent:
    choose: Callable[[Observation, np.ndarray], np.ndarray]
    """From a batch of observations, and a uniform draw for each choice to make, to a batch of actions."""
    takes_actions: ClassVar[bool] = True

    def __call__(self, observation: Observation, draws: np.ndarray) -> np.ndarray:
        return self.choose(observation, draws)

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        def choose(which: np.ndarray) -> np.ndarray:
            return self.choose(engine.observe(which), action_draws(engine, streams, which))

        return play(engine, choose, budget)


def play(engine: Engine, choose: Callable[[np.ndarray], np.ndarray], budget: Budget) -> Iterator[float]:
    """Step every level to its episode's end, yielding as `Generator.edit` does.

    `choose` gets the numbers of the unfinished levels, and returns their actions. A level ends early when one more
    step could take it past the budget of measurements.
    """
    going, step, cost = np.arange(engine.size), 0, most_measured_in_a_step(engine)
    while True:
        if budget.measurements is not None:
            going = going[engine.measurements[going] + cost <= budget.measurements]
        yield engine.size - len(going) * (1 - step / engine.task.max_steps)
        if not len(going):
            return
        _, succeeded, timed_out = engine.step(choose(going), going)
        going, step = going[~(succeeded | timed_out)], step + 1


def most_measured_in_a_step(engine: Engine) -> int:
    """Every edit that lookahead shows, and the one that is made."""
    lookahead = engine.view.parts.get("lookahead")
    return 1 + (lookahead.shape[0] if lookahead else 0)


def action_draws(engine: Engine, streams: np.ndarray, which: np.ndarray) -> np.ndarray:
    """(levels, *action shape): an agent's second argument, for these levels."""
    shape = engine.view.action_shape
    draws = np.zeros((len(which), math.prod(shape)))
    draw_uniform(streams, which, draws)
    return draws.reshape(len(which), *shape)


def sample(probabilities: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The index along the last axis that each uniform draw picks. The probabilities need not add up to 1."""
    totals = probabilities.cumsum(axis=-1, dtype=np.float64)
    return (totals[..., :-1] <= draws[..., None] * totals[..., -1:]).sum(axis=-1)
