"""Running a recipe. `generate` and `evaluate` run a `LevelMaker` to the end, and the studio steps one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcgrl.generation.recipe import Recipe, Stages
from pcgrl.metrics.probe import UNKNOWN, new_effort
from pcgrl.metrics.targets import Target
from pcgrl.metrics.trace import Solution, solution_from
from pcgrl.runtime.jit import compiling_together
from pcgrl.search.compose import Stage, all_of
from pcgrl.search.driver import Driver
from pcgrl.search.goal import Goal
from pcgrl.search.tables import OUTCOME, VALUE

# One call of `attempts` takes up to this many seeds, and cells. Fewer deliver sooner, and so lose less to a timeout.
MOST_SEEDS, MOST_CELLS, FEWEST_SEEDS = 256, 1 << 17, 24


class Attempt(NamedTuple):
    """What came of one seed."""

    seed: int
    grid: np.ndarray
    is_met: bool
    """If not, `grid` is the level that came nearest."""
    targets: dict[str, Target]
    has_searched: bool
    """The policy fell short, or there is none."""
    fallbacks: tuple[str, ...]
    """In words, what it has that was not asked for. For a miss, what kept it from being good enough."""
    measurements: int
    metrics: dict[str, int | None] | None = None
    """As it was verified. None for a miss, or if verifying needs a larger solver or a metric in Python."""
    solution: Solution | None = None
    is_cut_short: bool = False


class LevelMaker:
    """It holds the memory of one recipe's stages, so each thread needs its own. Making one compiles them."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.capacity = recipe, max(FEWEST_SEEDS, min(MOST_SEEDS, MOST_CELLS // recipe.problem.area))
        self.is_new: Callable[[np.ndarray], bool] = lambda _: True
        """Whether a repair differs enough from the levels so far. A caller may replace it."""
        with compiling_together():
            self.stages = Stages(recipe, self.capacity, lambda grid: self.is_new(grid))
            self._driver = self._driver_of(self.stages.attempts)
        self.batch = self.stages.attempt.batch
        self._calls_python = any(metric.measured_by == "python" for metric in self.stages.judge.problem.game.metrics)
        self._goal, self._seeds, self._yielded = Goal(recipe.problem, {}), list[int](), 0

    @property
    def runs_on_any_thread(self) -> bool:
        """A user's function need not be safe on several, and a repair depends on the levels before it."""
        policy = self.stages.policy
        return not (self._calls_python or self.recipe.repairs or (policy and not policy.is_compiled))

    @property
    def done(self) -> int:
        """How many of the seeds in hand have been tried."""
        return self.stages.queue.done

    def attempts(
        self,
        goal: Goal,
        seeds: Sequence[int],
        fresh_shares: Sequence[float] | float = 1.0,
        *,
        until_met: bool = False,
        is_watched: bool = False,
    ) -> Iterator[Attempt | None]:
        """Yields each seed's attempt in order, and None wherever the work can be paused.

        An attempt whose fresh share is below 1 keeps the rest of `batch.grids[0]`. With `until_met`, the seeds are
        tries at one level. If it `is_watched`, it pauses after every few edits.
        """
        stages, policy = self.stages, self.stages.policy
        self._goal, self._seeds, self._yielded = goal, list(seeds), 0
        stages.attempt.aim_at(goal)
        stages.queue.fill(seeds, fresh_shares, until_met)
        stages.attempt.least_distance[0], stages.attempt.has_best[0] = np.inf, 0
        if policy and not policy.is_compiled and len(seeds) > 1 and not until_met:
            try:
                self._noting_starts.run()
            finally:
                stages.queue.fill(seeds)
            yield from policy.play_ahead()
        for _ in self._driver.steps(is_watched=is_watched):
            yield from self._finished()
            yield None

    def cut_short(self) -> list[Attempt]:
        """After `attempts` was left or has raised: those not yet yielded, and then the best of the one in hand."""
        attempts, state = list(self._finished()), self.stages.attempt
        if self.done < len(self._seeds):
            self._copying_best.run()
            fallbacks = state.words_of(state.notes.tolist()) if state.has_best[0] else ()
            grid, targets = self.stages.judge.grids[0].copy(), self._targets(state.goal)
            terms = (bool(state.has_searched[0]), fallbacks, int(self.batch.measurements[0]))
            attempts.append(
                Attempt(self._seeds[self.done], grid, bool(state.has_best[0]), targets, *terms, is_cut_short=True)
            )
        return attempts

    def load_and_check(self, goal: Goal, grid: np.ndarray) -> bool:
        """Make this the level in hand, and say whether it is playable and meets the goal's ranges already."""
        self.batch.grids[0], self.batch.targets[0], self.batch.effort[:] = grid, goal.range_array, new_effort()
        self.stages.attempt.has_searched[0] = 0
        return self._measuring.run() and bool(self.batch.playable[0])

    def passes(self, goal: Goal, seed: int, work: Stage) -> bool:
        """Run other stages of `stages` on a seed's start map, such as none at all, and say whether they pass."""
        state = self.stages.attempt
        state.aim_at(goal)
        state.seed[0], state.reseedings[0], state.fresh_share[0], state.least_distance[0] = seed, 0, 1, np.inf
        return self._driver_of(all_of(self.stages.start, work)).run()

    def _finished(self) -> Iterator[Attempt]:
        records, first, last = self.stages.queue.records, self._yielded, self.done
        if first == last:
            return
        rows, names, state = slice(first, last), self.stages.judge.problem.names, self.stages.attempt
        is_known: np.ndarray = np.all(records.readings[rows, :, OUTCOME] != UNKNOWN, axis=1)
        is_described = records.is_met[rows, 0] & is_known
        is_described &= (records.sizes[rows].max(axis=1) <= records.cells.shape[1]) & (not self._calls_python)
        # Lists are made of whole columns, since NumPy is slow to give one number at a time.
        columns = (records.is_met, records.has_searched, records.measurements)
        numbers = zip(*(column[rows, 0].tolist() for column in columns), strict=True)
        values, has_notes = records.readings[rows, :, VALUE].tolist(), np.count_nonzero(records.notes[rows], 1).tolist()
        for index, (grid, (is_met, has_searched, measurements)) in enumerate(
            zip(records.grids[rows].copy(), numbers, strict=True)
        ):
            row, metrics, solution = first + index, None, None
            if is_described[index]:
                metrics = dict(zip(names, values[index], strict=True))
                solution = solution_from(records.cells[row], records.letters[row], records.sizes[row])
            fallbacks = state.words_of(records.notes[row].tolist()) if has_notes[index] else ()
            targets, self._yielded = self._targets(records.goals[row]), row + 1
            yield Attempt(
                self._seeds[row], grid, is_met, targets, bool(has_searched), fallbacks, measurements, metrics, solution
            )

    def _targets(self, ranges: np.ndarray) -> dict[str, Target]:
        """The goal's, with those that count from the start map as an attempt's (metrics, 2) `ranges` have them."""
        goal = self._goal
        if not goal.from_start:
            return dict(goal.targets)
        own = zip(goal.problem.names, map(tuple, ranges.tolist()), strict=True)
        return {name: goal.targets.get(name, each) for name, each in own if name in {**goal.targets, **goal.from_start}}

    def _driver_of(self, work: Stage) -> Driver:
        # With no reference to the maker, whose solvers' memory would then wait for the garbage collector.
        tables = self.stages.attempt.batch.metrics, self.stages.judge.metrics

        def raise_failures() -> None:
            for table in tables:
                table.raise_failure()

        return Driver(work, raise_failures)

    @cached_property
    def _measuring(self) -> Driver:
        return self._driver_of(all_of(self.batch.measure, self.batch.on_target))

    @cached_property
    def _copying_best(self) -> Driver:
        return self._driver_of(self.stages.copy_best_to_judge)

    @cached_property
    def _noting_starts(self) -> Driver:
        stages, policy = self.stages, self.stages.policy
        assert policy
        note = all_of(stages.start, policy.begin, policy.note_start, stages.queue.record)
        return self._driver_of(stages.queue.for_each_seed(note))
