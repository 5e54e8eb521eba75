"""The editor of a level that has no style: a policy and the search change a cell at a time."""

from collections.abc import Iterator

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.attempt import Attempt
from pcgrl.generation.repair import Repairer, repair_task
from pcgrl.generation.request import can_roll_out
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.annealing import Annealing, cooling_cycle
from pcgrl.generators.rollout import level_seeds, start_batch
from pcgrl.runs.run import Run
from pcgrl.studio.editor import Editor

# Most of the search's edits are noise, so for it one "edit" is a few tries: as many as this, or a share of the map.
FEWEST_TRIES, CELLS_PER_TRY = 16, 16
# Of the free cells, drawn afresh for each retry. A level can be a dead end, from which no edit helps.
RETRY_SHARES = (0.25, 1)


class CellEditor(Editor):
    """Steps `generate`'s attempts on the level in hand. Where `generate` would start afresh, it redraws free cells."""

    def __init__(self, run: Run, drawing: Sketch, seed: int) -> None:
        super().__init__(run, drawing, seed)
        self._agent = run.agent if can_roll_out(run, self.task.area, None) and not drawing.has_stacks else None
        # A user may set a target on a metric that had no weight in training.
        weights = {name: weight or 1 for name, weight in zip(self.task.names, self.task.weights.tolist(), strict=True)}
        task = self.task.changed(weights=weights, observation=run.task.settings.observation if self._agent else "tiles")
        self._engine, self._streams = start_batch(Task(task.settings, drawing.game, is_judge=True), [(seed, 0)])
        self.grid = drawing.over(self._engine.grids[0])
        stride = max(FEWEST_TRIES, task.area // CELLS_PER_TRY)
        self._repairer = Repairer(repair_task(task, drawing.game), stride, simplifies=False)
        self._rng = np.random.default_rng((6, seed))
        self._attempt = self._attempt_with(seed)

    @property
    def cursor(self) -> list[int] | None:
        return self._engine.cursors[0].tolist() if self.phase == "policy" and self.task.has_cursor else None

    @property
    def needed_search(self) -> bool:
        return self._agent is not None and self._attempt.stage == "repair"

    @property
    def _is_rolling_out(self) -> bool:
        return self._attempt.stage == "rollout"

    def _begin(self) -> bool:
        self._start_from(self.grid, self.seed)
        return self._can_stop()

    def _can_stop(self) -> bool:
        engine = self._attempt.at_work
        return bool(engine.playable[0]) and self._goal.is_met_by(engine.values[0])

    def _attempt_with(self, seed: int) -> Attempt:
        return Attempt(self._agent, self._repairer, self._engine, self._streams, [seed], lambda _: self._goal)

    def _start_from(self, grid: np.ndarray, seed: int) -> None:
        # Not `reset`, which would throw the cursor elsewhere on every move of a slider.
        self._engine.retarget(targets=self.targets, grids=grid, pinned=self._pins)
        self._attempt = self._attempt_with(seed)

    def _attempts(self) -> Iterator[Iterator[np.ndarray]]:
        # The search alone is no dead end: it goes on from where it is, for as many tries as the baseline has.
        shares = RETRY_SHARES if self._agent else (0,) * (Annealing.tries // cooling_cycle(self.task) - 1)
        yield self._steps()
        for share, seed in zip(shares, level_seeds(self.seed, 1 + len(shares))[1:], strict=True):
            grid = self.grid
            if share:
                self._engine.reset()
                grid = np.where(~self._pins & (self._rng.random(grid.shape) < share), self._engine.grids[0], grid)
                self.retries += 1
            self._start_from(grid, seed)
            yield self._steps()

    def _steps(self) -> Iterator[np.ndarray]:
        yield self._attempt.at_work.grids[0]
        for _ in self._attempt.steps():
            yield self._attempt.at_work.grids[0]
