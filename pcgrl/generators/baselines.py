"""Generators that need no training, to hold the policies against."""

from typing import Any

import numpy as np

from pcgrl.envs.kernels.lookahead import LOOKAHEAD_SHARED
from pcgrl.envs.observation_parts import Observation
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.generators.agent import Agent, sample
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.blind import BLIND, blind
from pcgrl.generators.protocol import Generator

BASELINES = (BLIND, "random", "greedy", "search")
MAX_TRIES = 10**8


def greedy_gains(observation: Observation) -> np.ndarray:
    """Each narrow action's fall in the log loss."""
    lookahead = observation["lookahead"]
    gains = np.where(lookahead[:, :, -1] > 0, lookahead[:, :, -LOOKAHEAD_SHARED], -np.inf)
    return np.pad(gains, ((0, 0), (1, 0)))


def _greedy(observation: Observation, draws: np.ndarray) -> np.ndarray:
    """Narrow's best action by one step of lookahead. Ties, skipping among them, are drawn evenly."""
    gains = greedy_gains(observation)
    return sample(gains == gains.max(axis=1, keepdims=True), draws)


def baseline(name: str, task: Task, tries: int | None = None) -> tuple[Task, Generator]:
    """The baseline, and the task with the same maps, targets and budgets in the form that it acts on."""
    if name not in BASELINES:
        raise unknown_name("agent", name, ("policy", "untrained", *BASELINES))
    if tries is not None and not 1 <= tries <= MAX_TRIES:
        raise InputError(f"--tries must be from 1 to {MAX_TRIES:,}, not {tries}.")
    if name == BLIND:
        return blind(task, None)
    if name != "random" and task.game.simulator:
        raise InputError(f"The {name} baseline takes edits back, which a simulator cannot. Use --agent random.")
    if name == "greedy" and task.style:
        raise InputError("The greedy baseline looks ahead, and a block's redrawing is random. Use --agent search.")
    unguarded: dict[str, Any] = {"guard": False, "back_and_forth": False, "revisits": False}
    if name == "random":
        task = task.changed(**unguarded, observation="tiles", swaps=False, stamps=False)
        return task, Agent(lambda _, draws: (draws * task.action_count).astype(np.int64))
    every_edit: dict[str, Any] = {} if task.style else {"representation": "narrow", "swaps": True, "stamps": True}
    if name == "greedy":
        return task.changed(**unguarded, **every_edit, observation="lookahead", lookahead_loss="training"), Agent(
            _greedy
        )
    task = task.changed(**unguarded, **every_edit, observation="tiles", change_percentage=None)
    return task, Annealing(tries or Annealing.tries)
