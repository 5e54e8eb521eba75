"""Searches that turn a near miss into a hit: within a sketch's blanks, or by changing as little of it as they can."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine, spawn_streams
from pcgrl.envs.task import Task
from pcgrl.envs.vocabulary import Count
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.annealing import Annealing, cooling_cycle, draws_between_pauses, edit_odds
from pcgrl.generators.mender import mend
from pcgrl.levels.cells import cells_of

# Mending gives up after this many coolings in a row that find nothing better.
PATIENCE = 24
# The share of draws that only restore a cell. It keeps idle changes from piling up, but long repairs need some.
RETURN_SHARES = (0.4, 0.1)


class Repairer:
    """Works on one level at a time. `pause` is called every so often, and may raise to end a search."""

    def __init__(self, task: Task, pause: Callable[[], None]) -> None:
        self._engine, self._pause = Engine(task, 1, seed=0), pause
        self._cycle, self._odds = cooling_cycle(task), edit_odds(self._engine)

    def repair(self, grid: np.ndarray, pinned: np.ndarray, bounds: np.ndarray, seed: int) -> np.ndarray:
        """One cooling of the search baseline, which ends once every metric is within its bounds."""
        self._start(self._thinned(grid, pinned, bounds, seed), pinned, bounds)
        Annealing(self._cycle).improve(self._engine, spawn_streams((2, 0, seed), 1), 0, self._pause)
        return self._engine.grids[0].copy()

    def mend(
        self, sketch: Sketch, start: np.ndarray, bounds: np.ndarray, seed: int, accept: Callable[[np.ndarray], bool]
    ) -> None:
        """Offer `accept` levels that meet the bounds, each with fewer changes than the last that it took."""
        streams, unpinned = spawn_streams((3, 0, seed), 1), np.zeros_like(sketch.drawn)
        limit, best, last, idle = int(sketch.drawn.sum()), None, start, 0
        while idle < PATIENCE and limit >= sketch.is_complete:
            # Fresh starts find other repairs. The rest trim the best one, or carry on toward a first.
            self._start(start if idle % 2 else last if best is None else best, unpinned, bounds)
            found = self._cool(sketch, limit, RETURN_SHARES[idle // 2 % 2], streams)
            grid, idle = self._engine.grids[0].copy(), idle + 1
            if found and accept(grid):
                best, limit, idle = grid, int(sketch.differs_from(grid).sum()) - 1, 0
            elif idle % 2:
                last = grid
        if best is not None:
            self._prefer_floor(sketch, best, accept)

    def _thinned(self, grid: np.ndarray, pinned: np.ndarray, bounds: np.ndarray, seed: int) -> np.ndarray:
        """With floor in place of surplus tiles. On a large map, random edits would add them as fast as find them."""
        game, grid, rng = self._engine.task.game, grid.copy(), np.random.default_rng((5, seed))
        for metric, (_, most) in zip(game.metrics, bounds, strict=True):
            if isinstance(metric, Count):
                counted = np.isin(grid, [game.tile_names.index(name) for name in metric.tiles])
                surplus = rng.permutation(np.flatnonzero(counted & ~pinned))[: max(0, counted.sum() - most)]
                grid.flat[surplus] = game.characters.index(game.legend.floor)
        return grid

    def _prefer_floor(self, sketch: Sketch, best: np.ndarray, accept: Callable[[np.ndarray], bool]) -> None:
        """The search may open a wall by putting an enemy there, which is more of a change than is needed."""
        legend = self._engine.task.game.legend
        for x, y in cells_of(sketch.differs_from(best)):
            if legend.characters[best[y, x]] not in (legend.floor, legend.wall):
                self._pause()
                plainer = best.copy()
                plainer[y, x] = legend.characters.index(legend.floor)
                best = plainer if accept(plainer) else best

    def compile_mending(self) -> None:
        self._draw(np.zeros((1, 1), np.int64), np.zeros(1, np.uint64), 0, 0, 0.0, 0.0, 0)

    def _start(self, grid: np.ndarray, pinned: np.ndarray, bounds: np.ndarray) -> None:
        self._engine.reset(grids=grid, pinned=pinned, targets=dict(zip(self._engine.task.names, bounds, strict=True)))

    def _cool(self, sketch: Sketch, limit: int, return_share: float, streams: np.ndarray) -> bool:
        engine, stride = self._engine, draws_between_pauses(self._engine.task)
        for left in range(self._cycle - stride, -1, -stride):
            self._pause()
            changes = int(sketch.differs_from(engine.grids[0]).sum())
            temperature = engine.task.game.search_temperature * left / self._cycle
            if self._draw(sketch.tiles, streams, changes, limit, return_share, temperature, stride):
                return True
        return False

    def _draw(self, drawn: np.ndarray, streams: np.ndarray, *terms: Any) -> bool:
        return self._engine.run_kernel(mend, 0, streams, self._odds, drawn, *terms)
