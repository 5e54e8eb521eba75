"""Searches that turn a near miss into a hit: within a sketch's blanks, or by changing as little of it as they can."""

from collections.abc import Callable, Generator, Iterator
from typing import Protocol

import numpy as np

from pcgrl.envs.engine import Engine, spawn_streams
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.game import Game
from pcgrl.generation.goal import Goal
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.annealer import anneal
from pcgrl.generators.annealing import Annealing, cooling_cycle, draws_between_pauses, edit_odds
from pcgrl.generators.mender import mend
from pcgrl.generators.search_loss import search_weights
from pcgrl.levels.cells import cells_of

# Mending gives up after this many coolings in a row that find nothing better.
PATIENCE = 24
# The share of draws that only restore a cell. It keeps idle changes from piling up, but long repairs need some.
RETURN_SHARES = (0.4, 0.1)
# In a game with its own rules, a repair first keeps to levels that the solver gets through in this many states a cell.
# Those take a small part of the time to measure, and most targets can be met among them. A cooling that fails is
# more often stuck than short of budget, so the smallest is tried again, from the start, before a larger one.
QUICK_BUDGETS_PER_CELL = (32, 32, 32, 256)

Judge = Callable[[np.ndarray], bool]
"""Is offered a level, and says whether it took it."""


class Search(Protocol):
    """What finishes a request's levels, one at a time, in `engine`. Its searches yield wherever they can be paused."""

    @property
    def engine(self) -> Engine: ...

    @property
    def fallbacks(self) -> tuple[str, ...]:
        """In words, what the last level has that it would not have had if all had gone well."""

    def accepts(self, engine: Engine, level: int, goal: Goal) -> bool:
        """Whether a level of a rollout needs no more work."""

    def repair(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """Make a level that meets the goal, from one that may be far from it."""

    def improve(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """The same, with a short search, from a finished level that is near it."""

    def has_met(self, goal: Goal) -> bool:
        """After either."""

    def mend(self, sketch: Sketch, start: np.ndarray, goal: Goal, seed: int, accept: Judge) -> Iterator[None]:
        """Offer `accept` levels that meet the goal, each with fewer changed cells than the last that it took."""

    def prepare(self, mending: bool) -> None:
        """Before the clock starts: compile its kernels."""


def repair_task(task: Task, game: Game, like: list[list[str]] | None = None, window: int | None = None) -> Task:
    """`game` at the task's size, as the searches edit it: with every kind of edit, and every metric counting."""
    weights = {metric.name: metric.weight or 1 for metric in game.metrics}
    sizes = {"width": task.width, "height": task.height, "solver_budget": task.solver_budget}
    style = {"like": like, "window": window} if like else {}
    settings = EnvSettings.parse({"controls": [], "swaps": True, "stamps": True, "weights": weights, **sizes, **style})
    return Task(settings, game, is_judge=task.is_judge, banned=task.banned)


class Repairer:
    """The `Search` that edits single cells."""

    fallbacks = ()

    def __init__(self, task: Task, stride: int | None = None, simplifies: bool = True) -> None:
        """`task` is a `repair_task`, and `stride` the number of draws between two pauses of a repair.

        Unless it `simplifies`, a level is never changed just to make it quicker to solve.
        """
        budgets = [per_cell * task.area for per_cell in QUICK_BUDGETS_PER_CELL] if task.game.play and simplifies else []
        budgets = [budget for budget in budgets if budget < task.solver_budget]
        engines = {budget: Engine(task.changed(solver_budget=budget), 1, seed=0) for budget in set(budgets)}
        self._quick_engines = [engines[budget] for budget in budgets]
        self.engine = self._full_engine = Engine(task, 1, seed=0)
        self._cycle, self._odds = cooling_cycle(task), edit_odds(self.engine)
        self._search, self._legend = Annealing(self._cycle, stride), task.game.legend
        self._floor = self._legend.characters.index(self._legend.floor)
        self._counted = {
            metric.name: np.isin(task.game.tile_names, tiles)
            for metric in task.game.metrics
            if (tiles := metric.tile_roles().counted)
        }
        """For each metric that counts tiles, a (tiles,) mask of them."""
        self._for_setter = {metric.name for metric in task.game.metrics if metric.puzzle_measure}
        if self._for_setter:
            # Imported only here, so that other games do not wait for its kernels' sources to be read.
            from pcgrl.generators.setter import Setter

            self._setter = Setter(self.engine, stride)

    def accepts(self, engine: Engine, level: int, goal: Goal) -> bool:
        return goal.is_met_by(engine.values[level])

    def has_met(self, goal: Goal) -> bool:
        return self.accepts(self.engine, 0, goal)

    def repair(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """One cooling for each solver budget, or the setter's search, until the goal is met. `engine` has the level."""
        return self._begin(grid, pinned, goal, seed, [*self._quick_engines, self._full_engine])

    def improve(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        return self._begin(grid, pinned, goal, seed, [self._full_engine])

    def mend(self, sketch: Sketch, start: np.ndarray, goal: Goal, seed: int, accept: Judge) -> Iterator[None]:
        self.engine = self._full_engine
        streams, unpinned = spawn_streams((3, 0, seed), 1), np.zeros_like(sketch.drawn)
        limit, best, last, idle = int(sketch.drawn.sum()), None, start, 0
        while idle < PATIENCE and limit >= sketch.is_complete:
            # Fresh starts find other repairs. The rest trim the best one, or carry on toward a first.
            grid = start if idle % 2 else last if best is None else best
            self.engine.reset(grids=grid, pinned=unpinned, targets=goal.ranges)
            found = yield from self._cool(sketch, limit, RETURN_SHARES[idle // 2 % 2], streams)
            grid, idle = self.engine.grids[0].copy(), idle + 1
            if found and accept(grid):
                best, limit, idle = grid, int(sketch.differs_from(grid).sum()) - 1, 0
            elif idle % 2:
                last = grid
        if best is not None:
            yield from self._prefer_floor(sketch, best, accept)

    def prepare(self, mending: bool) -> None:
        engine, streams = self.engine, np.zeros(1, np.uint64)
        terms = (streams, self._odds, search_weights(engine.task))
        engine.reset(grids=np.full_like(engine.grids[0], self._floor))
        engine.run_kernel(anneal, 0, *terms, 0, 0.0, 1, 0)
        if mending:
            engine.run_kernel(mend, 0, *terms, np.zeros((1, 1), np.int64), 0, 0, 0.0, 0.0, 0)
        if self._for_setter:
            self._setter.compile()

    def _begin(
        self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int, engines: list[Engine]
    ) -> Iterator[object]:
        """`engine` holds the level from now on, even before the search's first step."""
        is_for_setter = bool(self._for_setter & goal.targets.keys())
        self.engine = self._full_engine if is_for_setter else engines[0]
        self.engine.reset(grids=self._thinned(grid, pinned, goal, seed), pinned=pinned, targets=goal.ranges)
        if is_for_setter:
            return self._setter.set(goal.ranges, goal.targets, seed)
        return self._anneal(engines, goal, spawn_streams((2, 0, seed), 1))

    def _anneal(self, engines: list[Engine], goal: Goal, streams: np.ndarray) -> Iterator[object]:
        """A cooling in each. A larger budget goes on from the level in hand, and the same one starts again."""
        start, pinned = self.engine.grids[0].copy(), self.engine.pinned[0].copy()
        for number, engine in enumerate(engines):
            if number:
                grid = start if engine is self.engine and not self.has_met(goal) else self.engine.grids[0]
                engine.reset(grids=grid.copy(), pinned=pinned, targets=goal.ranges)
                self.engine = engine
            yield from self._search.edit(engine, streams)
            if self.has_met(goal) and not engine.unknown.any():
                return

    def _thinned(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> np.ndarray:
        """With floor in place of surplus tiles. On a large map, random edits would add them as fast as find them."""
        grid, rng = grid.copy(), np.random.default_rng((5, seed))
        for name, is_counted in self._counted.items():
            counted = is_counted[grid]
            surplus = max(0, counted.sum() - goal.ranges[name][1])
            grid.flat[rng.permutation(np.flatnonzero(counted & ~pinned))[:surplus]] = self._floor
        return grid

    def _prefer_floor(self, sketch: Sketch, best: np.ndarray, accept: Judge) -> Iterator[None]:
        """The search may open a wall by putting an enemy there, which is more of a change than is needed."""
        legend = self._legend
        for x, y in cells_of(sketch.differs_from(best)):
            if legend.characters[best[y, x]] not in (legend.floor, legend.wall):
                yield
                plainer = best.copy()
                plainer[y, x] = self._floor
                best = plainer if accept(plainer) else best

    def _cool(
        self, sketch: Sketch, limit: int, return_share: float, streams: np.ndarray
    ) -> Generator[None, None, bool]:
        """One cooling within `limit` changes of the sketch. Returns whether it met the goal."""
        engine, stride = self.engine, draws_between_pauses(self.engine.task)
        weights = search_weights(engine.task)
        for left in range(self._cycle - stride, -1, -stride):
            yield
            changes = int(sketch.differs_from(engine.grids[0]).sum())
            temperature = engine.task.game.search_temperature * left / self._cycle
            terms = (changes, limit, return_share, temperature, stride)
            if engine.run_kernel(mend, 0, streams, self._odds, weights, sketch.tiles, *terms):
                return True
        return False
