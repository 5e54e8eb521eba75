"""The search: simulated annealing, as a generator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.generators.annealer import anneal

SWAP_SHARE, STAMP_SHARE = 0.4, 0.3
# Tries in one cooling, for each cell of the map and at least.
CYCLE_PER_CELL, SHORTEST_CYCLE = 16, 2000
DRAWS_PER_TRY = 20


@dataclass(frozen=True)
class Annealing:
    """Simulated annealing. It edits any cell and takes edits back, so it has `tries` in place of the env's budgets."""

    tries: int = 20_000

    def edit(self, engine: Engine, streams: np.ndarray) -> Iterator[float]:
        for level in range(engine.size):
            yield level
            self.improve(engine, streams, level)
        yield engine.size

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
