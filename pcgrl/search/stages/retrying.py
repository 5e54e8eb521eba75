"""The outermost stage of a recipe: one attempt for each seed, each verified, and recorded even if it failed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.metrics.probe import UNKNOWN, new_effort
from pcgrl.metrics.trace import Trace, new_trace
from pcgrl.runtime.jit import entry_point
from pcgrl.search.compose import PASS, Stage, all_of, as_bytes, assign, if_else, stage, while_
from pcgrl.search.measurement import Judge
from pcgrl.search.readings import gap_of
from pcgrl.search.stages.attempt import AttemptState
from pcgrl.search.tables import BLANK, OUTCOME, BatchTable
from pcgrl.search.tracing import trace_level

# The entries of a queue's place.
DONE, COUNT, UNTIL_MET = range(3)


class Records(NamedTuple):
    """A row for each attempt that is done."""

    is_met: np.ndarray
    grids: np.ndarray
    """If the attempt failed, the level that came nearest. Its readings and its solution are then not recorded."""
    goals: np.ndarray
    has_searched: np.ndarray
    notes: np.ndarray
    measurements: np.ndarray
    readings: np.ndarray
    """Of the judge's metrics."""
    cells: np.ndarray
    letters: np.ndarray
    sizes: np.ndarray
    """These three are the solution's `Trace`."""


class _Queue(NamedTuple):
    place: np.ndarray
    seeds: np.ndarray
    fresh_shares: np.ndarray
    is_met: np.ndarray
    seed: np.ndarray
    fresh_share: np.ndarray
    least_distance: np.ndarray
    """These four are the attempt's own."""


class AttemptQueue:
    """It holds up to `capacity` seeds at a time. The judge has the size that is asked for."""

    def __init__(self, attempt: AttemptState, judge: Judge, capacity: int) -> None:
        self._attempt, self._judge, batch = attempt, judge, attempt.batch
        self.is_met = np.zeros(1, bool)
        own = (self.is_met, attempt.seed, attempt.fresh_share, attempt.least_distance)
        self._queue = queue = _Queue(np.zeros(3, np.int64), np.zeros(capacity, np.uint64), np.ones(capacity), *own)
        trace: Trace = judge.tracer.trace if judge.tracer else new_trace(0)
        results = [self.is_met, judge.grids[0], attempt.goal, attempt.has_searched, attempt.notes, batch.measurements]
        results += [judge.readings[0], *trace]
        self.records = Records(*(np.zeros((capacity, *array.shape), array.dtype) for array in results))
        stores = (
            stage(_store, as_bytes(array), as_bytes(rows), queue.place)
            for array, rows in zip(results, self.records, strict=True)
        )
        self.record = all_of(*stores, stage(_count_as_done, queue.place))
        self.forget_try = all_of(assign(attempt.notes, 0), assign(attempt.has_searched, 0), assign(attempt.has_best, 0))
        self._begin = all_of(
            stage(_take_seed, batch.table, queue),
            self.forget_try,
            assign(attempt.reseedings, 0),
            assign(batch.steps, 0),
            # The last attempt may have been cut short anywhere.
            assign(batch.effort, new_effort()),
            assign(batch.drawing, BLANK),
        )

        numbers = np.array([judge.problem.names.index(name) for name in batch.problem.names], np.int64)
        self.verify = all_of(
            judge.measure,
            stage(_may_meet, judge.table, attempt.goal, numbers),
            stage(trace_level, judge.table, judge.tracer) if judge.tracer else PASS,
        )
        """The check that the judge's level, measured afresh, meets the goal as far as its solver's budget can tell."""

    @property
    def done(self) -> int:
        return int(self._queue.place[DONE])

    def fill(self, seeds: Sequence[int], fresh_shares: Sequence[float] | float = 1.0, until_met: bool = False) -> None:
        """With `until_met`, they are tries at one level: they share its nearest miss, and end when one is met."""
        self._queue.seeds[: len(seeds)], self._queue.fresh_shares[: len(seeds)] = seeds, fresh_shares
        self._queue.place[:] = 0, len(seeds), until_met

    def just(self, seed: np.ndarray) -> Stage:
        """As `fill`, with the one seed that this array holds by then."""
        queue = self._queue
        return all_of(assign(queue.seeds[:1], seed), assign(queue.place, np.array([0, 1, False], np.int64)))

    def for_each_seed(self, work: Stage) -> Stage:
        """`work` ends with `record`."""
        return while_(self._begin, work)

    def attempts(self, make: Stage, give_up: Stage) -> Stage:
        """`make` ends with `verify`. If it fails, `give_up` gives the judge the level to record."""
        outcome = if_else(make, assign(self.is_met, True), all_of(give_up, assign(self.is_met, False)))
        return self.for_each_seed(all_of(outcome, self.record))


@entry_point
def _take_seed(level: int, batch: BatchTable, queue: _Queue) -> bool:
    done = queue.place[DONE]
    if done == 0 or not queue.place[UNTIL_MET]:
        batch.measurements[level], queue.least_distance[0] = 0, np.inf
    elif queue.is_met[0] or batch.measurements[level] >= batch.most_measurements[0]:
        return False
    if done >= queue.place[COUNT]:
        return False
    queue.seed[0], queue.fresh_share[0] = queue.seeds[done], queue.fresh_shares[done]
    return True


@entry_point
def _store(_level: int, source: np.ndarray, rows: np.ndarray, place: np.ndarray) -> None:
    first = np.uint64(place[DONE] * len(source))
    for index in range(np.uint64(len(source))):
        rows[first + index] = source[index]


@entry_point
def _count_as_done(_level: int, place: np.ndarray) -> None:
    place[DONE] += 1


@entry_point
def _may_meet(level: int, judge: BatchTable, goal: np.ndarray, numbers: np.ndarray) -> bool:
    """`numbers` has the judge's number for each of the goal's metrics."""
    readings, targets, is_met, is_known = judge.readings[level], judge.targets[level], judge.playable[level], True
    for index in range(len(numbers)):
        metric = numbers[index]
        targets[metric, 0], targets[metric, 1] = goal[index, 0], goal[index, 1]
        is_met &= gap_of(judge, metric, readings, targets) == 0
        is_known &= readings[metric, OUTCOME] != UNKNOWN
    # One unknown value can spoil others, so such a level is left to a larger solver.
    return is_met or not is_known
