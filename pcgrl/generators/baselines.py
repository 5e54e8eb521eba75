"""Generators that need no training, to hold the policies against."""

import numpy as np

from pcgrl.envs.kernels.observations import LOOKAHEAD_SHARED
from pcgrl.envs.spaces import Observation
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.generators.agent import Agent, sample
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.block_annealing import BlockAnnealing
from pcgrl.generators.protocol import Generator

BASELINES = ("random", "greedy", "search")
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
    task = task.changed(guard=False, back_and_forth=False)
    if name == "random":
        task = task.changed(observation="tiles", swaps=False, stamps=False)
        return task, Agent(lambda _, draws: (draws * task.action_count).astype(np.int64))
    if task.game.simulator:
        raise InputError(f"The {name} baseline takes edits back, which a simulator cannot. Use --agent random.")
    if task.style:
        if name == "greedy":
            raise InputError("The greedy baseline looks ahead, and a block's redrawing is random. Use --agent search.")
        return task.changed(observation="tiles", change_percentage=None), BlockAnnealing(tries or BlockAnnealing.tries)
    observation = "lookahead" if name == "greedy" else "tiles"
    task = task.changed(representation="narrow", observation=observation, swaps=True, stamps=True)
    if name == "greedy":
        return task, Agent(_greedy)
    return task.changed(change_percentage=None), Annealing(tries or Annealing.tries)
