"""The attempts at a job's levels: made a few at a time, on all cores, and handed over in the order of their seeds."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from pcgrl.cores import available_cores
from pcgrl.generation.clocks import OutOfTime
from pcgrl.generation.maker import Attempt, LevelMaker
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.request import Job
from pcgrl.generation.workers import results_in_order
from pcgrl.grid.rng import GOLDEN_GAMMA, scramble
from pcgrl.interrupts import steps_interrupted_by

# A thread takes as many seeds at a time as need about this long.
CHUNK_SECONDS = 0.2
# One thread writes every level, and could not keep up with more.
MOST_THREADS = 8


def attempt_seeds(seed: int, count: int) -> list[int]:
    """The first is `seed` itself, so that any level can be made again from its own. An export draws the same ones."""
    words = np.uint64(seed) + GOLDEN_GAMMA * np.arange(1, count, dtype=np.uint64)
    return [seed, *(scramble.py_func(words) >> np.uint64(16)).tolist()]


class Demand(NamedTuple):
    """In good attempts."""

    met: int
    missing: int


class MakerPool:
    """Level makers that no thread is using. Making one costs more than an easy level does."""

    def __init__(self) -> None:
        self._idle: defaultdict[Recipe, list[LevelMaker]] = defaultdict(list)

    @contextmanager
    def borrowed(self, recipe: Recipe) -> Iterator[LevelMaker]:
        idle = self._idle[recipe]
        try:
            maker = idle.pop()
        except IndexError:
            maker = LevelMaker(recipe)
        try:
            yield maker
        finally:
            idle.append(maker)

    def release(self) -> None:
        """Free their memory now. The garbage collector would let that of many requests pile up."""
        self._idle.clear()


class AttemptScheduler:
    """An attempt depends only on its seed, so the clock and the number of cores decide only how soon it comes."""

    def __init__(
        self,
        job: Job,
        count: int,
        seed: int,
        makers: MakerPool,
        is_over: Callable[[], bool],
        is_new: Callable[[np.ndarray], bool],
    ) -> None:
        self._job, self._count, self._seed, self._makers = job, count, seed, makers
        self._is_over, self._is_new = is_over, is_new
        self._seeds = [seed]
        self._threads, self._chunk, self._largest_chunk, self._is_batched, self._begun = 1, 2, 1, False, 0
        self.handed_over = 0
        """The attempts that were finished and yielded."""
        self.ended_in_solver = False
        """Whether time ran out inside a solver. Work pauses far more often than a solver polls, unless that is slow."""

    def attempts(self, demand: Callable[[], Demand]) -> Generator[Attempt | None, None, None]:
        """Yields None wherever the work can be paused.

        Once the work is over, it ends with the first attempt that was cut short. A later call goes on from there.
        """
        with self._makers.borrowed(self._job.recipe) as maker:
            self._threads = min(available_cores(), MOST_THREADS) if maker.runs_on_any_thread else 1
            self._largest_chunk = 1 if self._job.recipe.repairs else maker.capacity
            self._is_batched = bool(maker.stages.policy and not maker.stages.policy.is_compiled)
        self._begun = self.handed_over
        with closing(results_in_order(lambda: self._next_chunk(demand()), self._threads)) as results:
            for attempt in results:
                yield attempt
                if attempt and attempt.is_cut_short:
                    self.handed_over += attempt.is_met
                    return
                self.handed_over += attempt is not None

    def _next_chunk(self, demand: Demand) -> Iterator[Attempt | None] | None:
        # As many more attempts as those that are missing will take, at the rate of success so far.
        wanted = self.handed_over + -(-demand.missing * (self.handed_over + 1) // (demand.met + 1)) - self._begun
        if wanted <= 0 or (self._begun and self._is_over()):
            return None
        if not self._is_batched:
            size = min(self._chunk, -(-wanted // self._threads))
        elif self._begun < self._count:
            size = self._count - self._begun
        else:
            # For a network in torch, a few levels take almost as long as many, so retries come with plenty to spare.
            size = 2 * wanted
        first, self._begun = self._begun, self._begun + min(size, self._largest_chunk)
        if len(self._seeds) < self._begun:
            self._seeds = attempt_seeds(self._seed, 2 * self._begun)
        return self._attempts_of(self._seeds[first : self._begun])

    def _attempts_of(self, seeds: list[int]) -> Iterator[Attempt | None]:
        with self._makers.borrowed(self._job.recipe) as maker:
            maker.is_new, started = self._is_new, time.thread_time()
            try:
                for attempt in steps_interrupted_by(self._check_time, maker.attempts(self._job.goal, seeds)):
                    yield attempt
                    if attempt is None and self._is_over():
                        raise OutOfTime
            except OutOfTime:
                yield from maker.cut_short()
        fitting = int(len(seeds) * CHUNK_SECONDS / max(1e-3, time.thread_time() - started))
        self._chunk = max(1, min(fitting, 4 * len(seeds)))

    def _check_time(self) -> None:
        if self._is_over():
            self.ended_in_solver = True
            raise OutOfTime
