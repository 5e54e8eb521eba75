"""The search: simulated annealing, as a generator."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.generators.annealer import anneal
from pcgrl.generators.budget import UNLIMITED, Budget
from pcgrl.generators.mender import mend, settle
from pcgrl.generators.search_loss import search_weights

SWAP_SHARE, STAMP_SHARE = 0.4, 0.3
# Tries in one cooling, for each cell of the map and at least.
CYCLE_PER_CELL, SHORTEST_CYCLE = 16, 2000
# A draw that would change nothing is not a try. This bound ends a search on which pins allow few edits, or none.
DRAWS_PER_TRY = 20
# Under a limit on changes, the share of draws that only restore a cell, which frees it for a better use.
RETURN_SHARE = 0.1
STEPS_PER_COOLING = 20


@dataclass(frozen=True)
class Annealing:
    """Simulated annealing. It edits any cell and takes edits back, so it has `tries` in place of a step budget."""

    tries: int = 20_000
    stride: int | None = None
    """Draws between two pauses. By default about a millisecond's worth."""
    takes_actions: ClassVar[bool] = False

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = UNLIMITED) -> Iterator[float]:
        tries = min(int(most) for most in (self.tries, budget.steps, budget.measurements) if most is not None)
        search = _anneal_freely if engine.task.max_edits is None else _anneal_near_start
        stride, odds = self.stride or draws_between_pauses(engine.task), edit_odds(engine)
        for level in range(engine.size):
            yield level
            for _ in search(engine, level, streams, odds, tries, stride):
                yield level + int(engine.steps[level]) / tries
        yield engine.size


def _anneal_freely(
    engine: Engine, level: int, streams: np.ndarray, odds: np.ndarray, tries: int, stride: int
) -> Iterator[None]:
    """Yields after every `stride` draws, until the search is over."""
    temperature, cycle = engine.task.game.search_temperature, min(tries, cooling_cycle(engine.task))
    weights = search_weights(engine.task)
    for _ in range(0, DRAWS_PER_TRY * tries, stride):
        if engine.run_kernel(anneal, level, streams, odds, weights, tries, temperature, cycle, stride):
            return
        yield


def _anneal_near_start(
    engine: Engine, level: int, streams: np.ndarray, odds: np.ndarray, tries: int, stride: int
) -> Iterator[None]:
    """The same coolings, among the levels that differ from the start in no more cells than the task's edit budget."""
    task, start = engine.task, engine.grids[level].astype(np.int64)
    cycle, tried, changes, drawn = min(tries, cooling_cycle(task)), 0, 0, 0
    is_met, weights = not engine.gaps[level][task.weights > 0].any(), search_weights(task)
    while not is_met and tried < tries and drawn < DRAWS_PER_TRY * tries:
        # The kernel holds one temperature, so a cooling is cut into steps, the last of which is at 0.
        draws = min(stride, tries - tried, max(1, cycle // STEPS_PER_COOLING))
        temperature = task.game.search_temperature * ((tries - tried - draws) % cycle) / cycle
        terms = (changes, task.max_edits, RETURN_SHARE, temperature, draws)
        is_met = engine.run_kernel(mend, level, streams, odds, weights, start, *terms)
        tried, drawn = int(engine.measurements[level]), drawn + draws
        changes = int((engine.grids[level] != start).sum())
        engine.run_kernel(settle, level, tried, 0)
        yield
    engine.run_kernel(settle, level, tried, changes)


def cooling_cycle(task: Task) -> int:
    return max(SHORTEST_CYCLE, CYCLE_PER_CELL * task.area)


def draws_between_pauses(task: Task) -> int:
    return max(10, min(500, 128_000 // task.area))


def edit_odds(engine: Engine) -> np.ndarray:
    """The running total of each edit's chance."""
    # Tiles are tried as often as start maps hold them, which spends few tries on a second player.
    shares, pieces = engine.tile_shares.mean(axis=1), engine.task.swapped_tiles
    shares = np.maximum(0.01, np.where(shares < 0, 1 - shares[shares > 0].sum(), shares))
    shares[engine.task.banned_tiles] = 0
    stamps = engine.task.stamps
    others = [SWAP_SHARE / len(pieces) for _ in pieces] + [STAMP_SHARE / len(stamps) for _ in stamps]
    return np.cumsum([*shares / shares.sum() * (1 - sum(others)), *others])
