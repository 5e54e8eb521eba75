"""The candidates for a request's levels: attempts in batches, on all cores, handed over in the order of their seeds."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from pcgrl.cores import available_cores
from pcgrl.generation.attempt import Attempt, Candidate
from pcgrl.generation.clocks import OutOfTime
from pcgrl.generation.repair import Search
from pcgrl.generation.request import Request
from pcgrl.generation.workers import results_in_order
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.rollout import batch_size, level_seeds, start_batch
from pcgrl.interrupts import steps_interrupted_by

# Smaller batches deliver sooner, and so lose less to a timeout.
MAX_BATCH, BATCH_CELLS = 512, 1 << 17
# Where levels are made one after another, a batch is as many as take about this long.
BATCH_SECONDS = 0.2
# One thread verifies and writes every level, and could not keep up with more.
MOST_THREADS = 8


class _CutShort:
    """The last result of a batch that was not finished."""


class CandidateScheduler:
    """No candidate depends on its batch, so the clock and the number of cores decide only how soon it comes."""

    def __init__(self, request: Request, count: int, seed: int, is_over: Callable[[], bool]) -> None:
        self._request, self._count, self._seed, self._is_over = request, count, seed, is_over
        self._seeds = level_seeds(seed, 1)
        task = request.rollout_task
        self._largest = max(1, min(MAX_BATCH, BATCH_CELLS // task.area, batch_size(task)))
        # A network in torch steps a whole batch at once, and a user's function need not be safe on several threads.
        self._in_turn = request.agent is None or isinstance(request.agent, CompiledPolicy)
        calls_python = any(metric.kind == "function" for metric in request.game.metrics)
        self._threads = min(available_cores(), MOST_THREADS) if self._in_turn and not calls_python else 1
        self._own, self._size, self._begun = threading.local(), 2, 0
        self._under_way: dict[int, float] = {}
        self.handed_over = 0
        self.ended_in_solver = False
        """Whether time ran out inside a solver. Work pauses far more often than a solver polls, unless that is slow."""

    @property
    def repairer(self) -> Search:
        """The calling thread's own."""
        if not hasattr(self._own, "repairer"):
            self._own.repairer = self._request.new_search()
        return self._own.repairer

    @property
    def under_way(self) -> float:
        """How many candidates' worth of work is done and not yet handed over."""
        return sum(list(self._under_way.values()))

    def candidates(self, made: Callable[[], int]) -> Generator[Candidate | None, None, None]:
        """Yields None wherever the work can be paused. `made` says how many of the candidates so far were good.

        Once the work is over, it ends with the first batch that was cut short. A later call goes on from there.
        """
        self._begun = self.handed_over
        self._under_way.clear()
        with closing(results_in_order(lambda: self._next_batch(made()), self._threads)) as results:
            for candidate in results:
                if isinstance(candidate, _CutShort):
                    return
                yield candidate
                self.handed_over += candidate is not None

    def _next_batch(self, made: int) -> Iterator[Candidate | _CutShort | None] | None:
        # As many more attempts as the levels that are missing will take, at the rate of success so far.
        wanted = self.handed_over + -(-(self._count - made) * (self.handed_over + 1) // (made + 1)) - self._begun
        if wanted <= 0 or (self._begun and self._is_over()):
            return None
        if self._in_turn:
            size = min(self._size, -(-wanted // self._threads))
        else:
            # A small batch takes almost as long as a large one, so retries come with plenty to spare.
            size = self._count - self._begun if self._begun < self._count else 2 * wanted
        first, self._begun = self._begun, self._begun + min(size, self._largest)
        if len(self._seeds) < self._begun:
            self._seeds = level_seeds(self._seed, 2 * self._begun)
        return steps_interrupted_by(self._check_time, self._batch(first, self._seeds[first : self._begun]))

    def _check_time(self) -> None:
        if self._is_over():
            self.ended_in_solver = True
            raise OutOfTime

    def _batch(self, first: int, seeds: list[int]) -> Iterator[Candidate | _CutShort | None]:
        request, sketch, started = self._request, self._request.sketch, time.thread_time()
        if first and self._is_over():
            yield _CutShort()
            return
        try:
            engine, streams = start_batch(request.rollout_task, [(seed, 0) for seed in seeds])
            if sketch:
                engine.retarget(grids=sketch.over(engine.grids), pinned=sketch.drawn)
        except OutOfTime:
            yield _CutShort()
            return
        # A repair fills a sketch's blanks, which is no use where it has none, or where its drawn cells are at fault.
        has_no_use = sketch and not request.furnishes and (sketch.is_complete or request.sketch_must_change)
        # A style draws what its sketch leaves open, even where the rest will have to change.
        repairer = None if has_no_use and (not request.style or (sketch and sketch.is_complete)) else self.repairer
        terms = (engine, streams, seeds, lambda at: request.goal(engine.targets[at]), request.preferences)
        attempt = Attempt(request.agent, repairer, *terms)
        for candidate in attempt.steps():
            self._under_way[first] = attempt.under_way
            if candidate is None and self._is_over():
                attempt.cut_short()
            yield candidate
        del self._under_way[first]
        if attempt.is_cut_short:
            yield _CutShort()
        fitting = int(len(seeds) * BATCH_SECONDS / max(1e-3, time.thread_time() - started))
        self._size = max(1, min(fitting, 4 * len(seeds)))
