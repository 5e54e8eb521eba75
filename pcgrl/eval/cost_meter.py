"""Recording what each level of a rollout costs, in all and until it is first on target."""

import time
from collections.abc import Callable

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.episodes import Episodes
from pcgrl.eval.costs import TO_TARGET
from pcgrl.eval.scores import accepted_values, are_on_target
from pcgrl.search.costs.loss import NOT_YET
from pcgrl.search.tables import NO_CAP


class CostMeter:
    """A rollout's `watch`. Its clock runs only between a generator's pauses, so setting up and starts are left out.

    The time since the last pause goes to the levels that took steps in it, by their steps. Compiled generators pause
    after every level, and a generator that steps a whole batch pauses after every step.
    """

    def __init__(self, is_control: np.ndarray, tell: Callable[[float], None]) -> None:
        """`tell` is told the share that is done."""
        self._is_control, self._tell = is_control, tell
        self._batches: list[_BatchCosts] = []
        self._engine: Engine | None = None
        self._since = 0.0

    def __call__(self, engine: Engine, done: float) -> None:
        milliseconds = 1000 * (time.process_time() - self._since)
        if engine is self._engine:
            self._batches[-1].charge(engine, milliseconds)
        else:
            self._engine = engine
            self._batches.append(_BatchCosts(engine, self._is_control))
        self._tell(done)
        self._since = time.process_time()

    def level_costs(self, episodes: Episodes) -> dict[str, np.ndarray]:
        """For `EvalData.level_costs`, from the finished rollout's episodes."""
        assert self._engine
        cpu_ms, first, cpu_ms_at_first = (
            np.concatenate([getattr(batch, name) for batch in self._batches])
            for name in ("cpu_ms", "first", "cpu_ms_at_first")
        )
        # A recipe's level counts once it is delivered, and a simulator's once its episode ends.
        at_end = are_on_target(episodes, self._engine.task, self._is_control)
        return {
            "cpu_ms": cpu_ms,
            TO_TARGET["measurements"]: np.select([first != NOT_YET, at_end], [first, episodes.measurements], np.inf),
            TO_TARGET["cpu_ms"]: np.select(
                [np.isfinite(cpu_ms_at_first), at_end | (first != NOT_YET)], [cpu_ms_at_first, cpu_ms], np.inf
            ),
        }


class _BatchCosts:
    def __init__(self, engine: Engine, is_control: np.ndarray) -> None:
        """It has the batch note when each level is first on target."""
        batch, task = engine.batch, engine.task
        accepted = np.stack(accepted_values(batch.targets, task.weights, is_control), axis=-1)
        batch.accepted[:] = np.clip(accepted, -NO_CAP, NO_CAP)
        self.first = batch.first_accepted
        self.first[:] = np.where(are_on_target(engine.episodes(), task, is_control), 0, NOT_YET)
        self.cpu_ms, self.cpu_ms_at_first = np.zeros(engine.size), np.where(self.first == 0, 0, np.inf)
        self._steps, self._measurements, self._uncharged = batch.steps.copy(), batch.measurements.copy(), 0.0

    def charge(self, engine: Engine, milliseconds: float) -> None:
        batch, self._uncharged = engine.batch, self._uncharged + milliseconds
        levels = np.flatnonzero(batch.steps != self._steps)
        if not len(levels):
            return
        steps, before, after = (
            batch.steps[levels] - self._steps[levels],
            self._measurements[levels],
            batch.measurements[levels],
        )
        spent, first = self._uncharged * steps / steps.sum(), self.first[levels]
        # Between two pauses, each of a level's measurements is taken to have cost the same.
        at_first = self.cpu_ms[levels] + spent * (first - before) / np.maximum(1, after - before)
        self.cpu_ms_at_first[levels[first > before]] = at_first[first > before]
        self.cpu_ms[levels] += spent
        self._steps[levels], self._measurements[levels], self._uncharged = batch.steps[levels], after, 0.0
