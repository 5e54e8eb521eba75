"""One recipe's stages as a game runs them: one attempt at a time, with the arrays through which C talks to them."""

from typing import NamedTuple

import numpy as np

from pcgrl.generation.recipe import Recipe, Stages
from pcgrl.metrics.trace import new_trace
from pcgrl.runtime.jit import compiling_together
from pcgrl.search.compose import all_of, equals, first_of

LONGEST_SOLUTION = 1 << 15


class Arrays(NamedTuple):
    """`generator.c` has their offsets, under these names. It writes the first five."""

    position: np.ndarray
    seed: np.ndarray
    aims: np.ndarray
    tiles: np.ndarray
    pins: np.ndarray
    is_met: np.ndarray
    has_searched: np.ndarray
    notes: np.ndarray
    goal: np.ndarray
    grid: np.ndarray
    readings: np.ndarray
    playable: np.ndarray
    cells: np.ndarray
    letters: np.ndarray
    sizes: np.ndarray


class Program:
    """It is never run here. After an attempt that failed, the judge has measured the level that came nearest."""

    def __init__(self, recipe: Recipe) -> None:
        seed = np.zeros(1, np.uint64)
        with compiling_together():
            stages = Stages(recipe, 1, lambda _: True, LONGEST_SOLUTION)
            attempt, judge, queue = stages.attempt, stages.judge, stages.queue
            work = all_of(queue.just(seed), stages.attempts, first_of(equals(queue.is_met, True), judge.measure))
            driver = attempt.batch.driver(work)
        self._kept, self.drive, self.note_words = (stages, driver), driver.drive, attempt.note_words
        self.arrays = Arrays(
            *(driver.position, seed, attempt.aims, attempt.tiles, attempt.pins),
            *(queue.is_met, attempt.has_searched, attempt.notes, attempt.goal),
            *(judge.grids, judge.readings, judge.playable),
            *(judge.tracer.trace if judge.tracer else new_trace(0)),
        )
