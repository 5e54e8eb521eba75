"""The agents that `collect` records, as the probability that each gives to every action."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.observation_parts import Observation
from pcgrl.envs.task import Task
from pcgrl.generators.baselines import greedy_gains
from pcgrl.generators.protocol import Generator
from pcgrl.runs.run import Run

if TYPE_CHECKING:
    from pcgrl.policies.networks import Network

ActionScores = Callable[[Observation, np.ndarray], np.ndarray]
"""From the observations of some of an engine's levels, and their numbers, to a logit for each action."""


class Behaviour(NamedTuple):
    run: Run
    temperature: float
    """0 takes the best action, and draws evenly among ties."""
    epsilon: float

    def begin(self, engine: Engine, streams: np.ndarray, pause: Callable[[], None]) -> ActionScores:
        """For the episodes that `engine` has just started, a function that gives each action's probability."""
        if self.run.network:
            preferences = _logits_of(self.run.network)
        elif not self.run.agent.takes_actions:
            preferences = _toward(engine, _searched(engine, self.run.agent, streams, pause))
        else:
            preferences = _greedy if self.run.checkpoint == "greedy" else _indifferent(engine.task)
        return lambda observation, which: self._probabilities(preferences(observation, which).astype(np.float64))

    def _probabilities(self, logits: np.ndarray) -> np.ndarray:
        below = logits - logits.max(axis=-1, keepdims=True)
        with np.errstate(over="ignore"):
            odds = np.exp(below / self.temperature) if self.temperature else below == 0
        return (1 - self.epsilon) * odds / odds.sum(axis=-1, keepdims=True) + self.epsilon / odds.shape[-1]


def _logits_of(network: "Network") -> ActionScores:
    from pcgrl.policies.agents import action_logits

    return lambda observation, _: action_logits(network, observation).cpu().numpy()


def _greedy(observation: Observation, _: np.ndarray) -> np.ndarray:
    return greedy_gains(observation)


def _indifferent(task: Task) -> ActionScores:
    return lambda _, which: np.zeros((len(which), *task.action_shape, task.action_count))


def _searched(engine: Engine, search: Generator, streams: np.ndarray, pause: Callable[[], None]) -> np.ndarray:
    """The levels that the search makes from these starts. The engine is left as it was."""
    twin = Engine(engine.task.changed(change_percentage=None), engine.size)
    twin.restore(engine.save())
    for _ in search.edit(twin, streams):
        pause()
    return twin.grids


def _toward(engine: Engine, goals: np.ndarray) -> ActionScores:
    """Scores with which narrow copies `goals` cell by cell. The search's own edits cannot be written as actions."""

    def logits(_: Observation, which: np.ndarray) -> np.ndarray:
        x, y = engine.cursors[which].T
        wanted = goals[which, y, x].astype(np.int64)
        return np.eye(engine.task.action_count)[np.where(engine.grids[which, y, x] == wanted, 0, 1 + wanted)]

    return logits
