"""Generators that need no training, to hold the policies against."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels.observations import LOOKAHEAD_SHARED
from pcgrl.envs.spaces import Observation
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.generators.annealer import anneal
from pcgrl.policies.agents import Agent, sample

BASELINES = ("random", "greedy", "search")
SWAP_SHARE, STAMP_SHARE = 0.4, 0.3
# Tries in one cooling, for each cell of the map and at least.
CYCLE_PER_CELL, SHORTEST_CYCLE = 16, 2000
MAX_TRIES = 10**8
DRAWS_PER_TRY = 20


@dataclass(frozen=True)
class Search:
    """Simulated annealing. It edits any cell and takes edits back, so it has `tries` in place of the env's budgets."""

    tries: int = 20_000

    def improve(self, engine: Engine, streams: np.ndarray, level: int, pause: Callable[[], None] | None = None) -> None:
        """`pause` is called every so often, and may raise to end the search."""
        stride = draws_between_pauses(engine.task) if pause else DRAWS_PER_TRY * self.tries
        for _ in self.strides(engine, streams, level, stride):
            if pause:
                pause()

    def strides(self, engine: Engine, streams: np.ndarray, level: int, stride: int) -> Iterator[None]:
        """The same search, which yields after every `stride` draws until it is over."""
        task = engine.task
        odds, cycle = edit_odds(engine), min(self.tries, cooling_cycle(task))
        # Most draws are measured. The bound only ends a search on which pins allow few edits, or none.
        for _ in range(0, DRAWS_PER_TRY * self.tries, stride):
            if engine.run_kernel(anneal, level, streams, odds, self.tries, task.game.search_temperature, cycle, stride):
                break
            yield


def cooling_cycle(task: Task) -> int:
    return max(SHORTEST_CYCLE, CYCLE_PER_CELL * task.area)


def draws_between_pauses(task: Task) -> int:
    return max(10, min(500, 128_000 // task.area))


def edit_odds(engine: Engine) -> np.ndarray:
    """The running total of each edit's chance."""
    # Tiles are tried as often as start maps hold them, which spends few tries on a second player.
    shares, pieces = engine.tile_shares.mean(axis=1), engine.task.swapped_tiles
    shares = np.maximum(0.01, np.where(shares < 0, 1 - shares[shares > 0].sum(), shares))
    stamps = engine.task.stamps
    others = [SWAP_SHARE / len(pieces) for _ in pieces] + [STAMP_SHARE / len(stamps) for _ in stamps]
    return np.cumsum([*shares / shares.sum() * (1 - sum(others)), *others])


def greedy_gains(observation: Observation) -> np.ndarray:
    """Each narrow action's fall in the log loss."""
    lookahead = observation["lookahead"]
    gains = np.where(lookahead[:, :, -1] > 0, lookahead[:, :, -LOOKAHEAD_SHARED], -np.inf)
    return np.pad(gains, ((0, 0), (1, 0)))


def _greedy(observation: Observation, draws: np.ndarray) -> np.ndarray:
    """Narrow's best action by one step of lookahead. Ties, skipping among them, are drawn evenly."""
    gains = greedy_gains(observation)
    return sample(gains == gains.max(axis=1, keepdims=True), draws)


def baseline(name: str, task: Task, tries: int | None = None) -> tuple[Task, Agent | Search]:
    """The baseline, and the task with the same maps, targets and budgets in the form that it acts on."""
    if name not in BASELINES:
        raise unknown_name("agent", name, ("policy", *BASELINES))
    if tries is not None and not 1 <= tries <= MAX_TRIES:
        raise InputError(f"--tries must be from 1 to {MAX_TRIES:,}, not {tries}.")
    if name == "random":
        task = task.changed(observation="tiles", swaps=False, stamps=False)
        return task, lambda _, draws: (draws * task.action_count).astype(np.int64)
    if task.game.simulator:
        raise InputError(f"The {name} baseline takes edits back, which a simulator cannot. Use --agent random.")
    observation = "lookahead" if name == "greedy" else "tiles"
    task = task.changed(representation="narrow", observation=observation, swaps=True, stamps=True)
    if name == "greedy":
        return task, _greedy
    return task.changed(change_percentage=None), Search(tries or Search.tries)
