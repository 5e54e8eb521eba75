"""One level that a generator works on, a few edits at a time."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.measurement import describe_level
from pcgrl.envs.task import Task
from pcgrl.generation.attempt import Attempt
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Repairer, repair_task
from pcgrl.generation.request import can_roll_out
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.annealing import Annealing, cooling_cycle
from pcgrl.generators.rollout import level_seeds, start_batch
from pcgrl.levels.level import Level
from pcgrl.metrics.targets import Target
from pcgrl.runs.run import Run
from pcgrl.studio.goals import obstacle, pinned_sketch, targets_in_force

MAX_SOLVER_BUDGET = 500_000
# A frame ends on time even if the cursor has found nothing to edit, except that a user's change wants its answer.
FRAME_SECONDS, FIRST_EDIT_SECONDS = 0.008, 0.12
# A map of more cells takes more steps, and more to measure and draw, so its frames are longer.
FRAME_CELLS, LONGEST_FRAME_SECONDS = 256, 0.05
# Most of the search's edits are noise, so for it one "edit" is a few tries: as many as this, or a share of the map.
FEWEST_TRIES, CELLS_PER_TRY = 16, 16
# Of the free cells, drawn afresh for each retry. A level can be a dead end, from which no edit helps.
RETRY_SHARES = (0.25, 1)

Phase = Literal["policy", "search", "met", "stuck", "impossible"]


def studio_task(run: Run, width: int, height: int) -> Task:
    """The run's task at this size, judged as `check` does it, with nothing left to chance but the start map."""
    plain: dict[str, Any] = {"rules": "exact", "pin_share": 0, "vary_shape": False, "pinned": None}
    if (width, height) != (run.task.width, run.task.height):
        plain["start_maps"] = None
    task = run.task.changed(width=width, height=height, observation="tiles", **plain)
    settings = task.changed(solver_budget=min(task.solver_budget, MAX_SOLVER_BUDGET)).settings
    return Task(settings, task.game, is_judge=True)


class Editor:
    """Steps `generate`'s attempts on the level in hand. Where `generate` would start afresh, it redraws free cells."""

    def __init__(self, run: Run, drawing: Sketch, seed: int) -> None:
        """The drawing's blanks are filled from the seed's start map."""
        height, width = drawing.tiles.shape
        self.task, self.seed, self.has_stacks = studio_task(run, width, height), seed, drawing.has_stacks
        self._agent = run.agent if can_roll_out(run, width * height, None) and not drawing.has_stacks else None
        # A user may set a target on a metric that had no weight in training.
        weights = {name: weight or 1 for name, weight in zip(self.task.names, self.task.weights.tolist(), strict=True)}
        task = self.task.changed(weights=weights, observation=run.task.settings.observation if self._agent else "tiles")
        self._engine, self._streams = start_batch(Task(task.settings, drawing.game, is_judge=True), [(seed, 0)])
        self._engine.retarget(grids=drawing.over(self._engine.grids[0]))
        self._repairer = Repairer(repair_task(task, drawing.game), max(FEWEST_TRIES, task.area // CELLS_PER_TRY))
        self._rng, self._goal = np.random.default_rng((6, seed)), Goal(task, {})
        self._attempt = self._attempt_with(seed)
        self._work: Iterator[object] = iter(())
        self._outcome: Phase | None = "stuck"
        self.retries = 0
        self.obstacle: str | None = None

    @property
    def targets(self) -> dict[str, Target]:
        return self._goal.targets

    @property
    def phase(self) -> Phase:
        return self._outcome or ("policy" if self._attempt.stage == "rollout" else "search")

    @property
    def grid(self) -> np.ndarray:
        return self._at_work.grids[0]

    @property
    def cursor(self) -> list[int] | None:
        return self._engine.cursors[0].tolist() if self.phase == "policy" and self.task.has_cursor else None

    @property
    def needed_search(self) -> bool:
        """The policy fell short."""
        return self._agent is not None and self._attempt.stage == "repair"

    def level(self) -> Level:
        return describe_level(self.task.game, self.grid, "exact", self.targets, None, [self.task.solver_budget])

    def steer(self, grid: np.ndarray, pins: np.ndarray, chosen: Mapping[str, Target], again: bool = False) -> None:
        """Start a new attempt from this level, unless it is the one in hand."""
        targets = targets_in_force(self.task, chosen)
        same_map = np.array_equal(grid, self.grid) and np.array_equal(pins, self._engine.pinned[0])
        if same_map and targets == self.targets and not again:
            return
        self._goal, self.retries = Goal(self.task, targets), 0
        self._begin(grid, pins, self.seed)
        is_met = self._is_met()
        self.obstacle = None if is_met else obstacle(self.task, targets, pinned_sketch(self.task, grid, pins))
        self._outcome = "met" if is_met else "impossible" if self.obstacle else None
        self._work = iter(()) if self._outcome else self._attempts(pins)

    def advance(self, edits: int) -> int:
        """Make as many of `edits` as one frame has time for, and say how many."""
        made, started, shown, is_new = 0, time.monotonic(), self.grid.tobytes(), not self._at_work.steps[0]
        seconds = min(LONGEST_FRAME_SECONDS, FRAME_SECONDS * max(1, self.task.area / FRAME_CELLS))
        for _ in self._work if edits else ():
            before, shown = shown, self.grid.tobytes()
            made += shown != before
            if shown != before and self._is_met():
                self._outcome, self._work = "met", iter(())
                break
            if made >= edits or time.monotonic() - started >= (FIRST_EDIT_SECONDS if is_new and not made else seconds):
                break
        return made

    @property
    def _at_work(self) -> Engine:
        return self._attempt.at_work

    def _is_met(self) -> bool:
        return bool(self._at_work.playable[0]) and self._goal.is_met_by(self._at_work.values[0])

    def _attempt_with(self, seed: int) -> Attempt:
        return Attempt(self._agent, self._repairer, self._engine, self._streams, [seed], lambda _: self._goal)

    def _begin(self, grid: np.ndarray, pins: np.ndarray, seed: int) -> None:
        # Not `reset`, which would throw the cursor elsewhere on every move of a slider.
        self._engine.retarget(targets=self.targets, grids=grid, pinned=pins)
        self._attempt = self._attempt_with(seed)

    def _attempts(self, pins: np.ndarray) -> Iterator[object]:
        """The attempt in hand, and then its retries. `advance` leaves off as soon as the goal is met."""
        # The search alone is no dead end: it goes on from where it is, for as many tries as the baseline has.
        shares = RETRY_SHARES if self._agent else (0,) * (Annealing.tries // cooling_cycle(self.task) - 1)
        yield from self._attempt.steps()
        for share, seed in zip(shares, level_seeds(self.seed, 1 + len(shares))[1:], strict=True):
            grid = self.grid.copy()
            if share:
                self._engine.reset()
                grid = np.where(~pins & (self._rng.random(grid.shape) < share), self._engine.grids[0], grid)
                self.retries += 1
            self._begin(grid, pins, seed)
            yield None
            yield from self._attempt.steps()
        self._outcome = "stuck"
