"""One level that a generator works on, a few edits at a time."""

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.measurement import describe_level
from pcgrl.envs.task import Task
from pcgrl.generation.feasibility import playable_range
from pcgrl.generation.request import can_roll_out
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.annealing import Annealing, cooling_cycle
from pcgrl.generators.baselines import baseline
from pcgrl.generators.rollout import start_batch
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
    """The run's task at this size, under the exact rules, with nothing left to chance but the start map."""
    plain: dict[str, Any] = {"rules": "exact", "pin_share": 0, "vary_shape": False, "pinned": None}
    if (width, height) != (run.task.width, run.task.height):
        plain["start_maps"] = None
    task = run.task.changed(width=width, height=height, observation="tiles", **plain)
    return task.changed(solver_budget=min(task.solver_budget, MAX_SOLVER_BUDGET))


class Editor:
    """The stages are those of `generate`: an episode of the policy, one cooling of the search, and then retries."""

    def __init__(self, run: Run, drawing: Sketch, seed: int) -> None:
        """The drawing's blanks are filled from the seed's start map."""
        height, width = drawing.tiles.shape
        self.task, self.seed, self._agent = studio_task(run, width, height), seed, run.agent
        self.has_stacks = drawing.has_stacks
        self.has_policy = not isinstance(run.agent, Annealing) and can_roll_out(run.task, width * height, None)
        self.has_policy &= not drawing.has_stacks
        weights = {name: weight or 1 for name, weight in zip(self.task.names, self.task.weights.tolist(), strict=True)}
        task = self.task.changed(weights=weights)
        search_task, search = baseline("search", Task(task.settings, drawing.game))
        assert isinstance(search, Annealing)
        self._search = Annealing(max(cooling_cycle(task), 0 if self.has_policy else search.tries))
        self._searcher, self._streams = start_batch(search_task, [(seed, 0)])
        self._engine = self._first = self._searcher
        if self.has_policy:
            observed = task.changed(observation=run.task.settings.observation)
            self._engine = self._first = start_batch(observed, [(seed, 0)])[0]
        self._engine.retarget(grids=drawing.over(self.grid))
        self._playable = np.array([playable_range(task, index) for index in range(len(task.names))])
        self._work: Iterator[bool] = iter(())
        self.targets: dict[str, Target] = {}
        self._rng, self.retries = np.random.default_rng((6, seed)), 0
        self.phase: Phase = "stuck"
        self.obstacle: str | None = None

    @property
    def grid(self) -> np.ndarray:
        return self._engine.grids[0]

    @property
    def cursor(self) -> list[int] | None:
        return self._engine.cursors[0].tolist() if self.phase == "policy" and self.task.has_cursor else None

    @property
    def needed_search(self) -> bool:
        """The policy fell short."""
        return self._engine is not self._first

    def level(self) -> Level:
        return describe_level(self.task.game, self.grid, "exact", self.targets, None, [self.task.solver_budget])

    def steer(self, grid: np.ndarray, pins: np.ndarray, chosen: Mapping[str, Target], again: bool = False) -> None:
        """Start a new episode from this level, unless it is the one in hand."""
        targets = targets_in_force(self.task, chosen)
        same_map = np.array_equal(grid, self.grid) and np.array_equal(pins, self._engine.pinned[0])
        if same_map and targets == self.targets and not again:
            return
        self.targets, self.retries = targets, 0
        self._begin(self._first, grid, pins, targets)
        is_met = self._is_met()
        self.obstacle = None if is_met else obstacle(self.task, targets, pinned_sketch(self.task, grid, pins))
        self.phase = "met" if is_met else "impossible" if self.obstacle else "policy" if self.has_policy else "search"
        self._work = self._attempts() if self.phase in ("policy", "search") else iter(())

    def advance(self, edits: int) -> int:
        """Make as many of `edits` as one frame has time for, and say how many."""
        made, started, is_new = 0, time.monotonic(), not self._first.steps[0]
        seconds = min(LONGEST_FRAME_SECONDS, FRAME_SECONDS * max(1, self.task.area / FRAME_CELLS))
        for changed in self._work if edits else ():
            made += changed
            allowed = FIRST_EDIT_SECONDS if is_new and not made else seconds
            if made >= edits or time.monotonic() - started >= allowed:
                break
        return made

    def _begin(self, engine: Engine, grid: np.ndarray, pins: np.ndarray, targets: Mapping[str, Any]) -> None:
        # Not `reset`, which would throw the cursor elsewhere on every move of a slider.
        engine.retarget(targets=targets, grids=grid, pinned=pins)
        self._engine = engine

    def _bounds(self) -> np.ndarray:
        """(metrics, 2): the values that are both on target and playable."""
        asked = np.array(list(self.targets.values()))
        return np.stack([np.maximum(asked, self._playable)[:, 0], np.minimum(asked, self._playable)[:, 1]], 1)

    def _is_met(self) -> bool:
        (low, high), values = self._bounds().T, self._engine.values[0]
        return bool(self._engine.playable[0] and ((low <= values) & (values <= high)).all())

    def _attempts(self) -> Iterator[bool]:
        """Yields after each step, with whether it changed the level."""
        yield from self._attempt()
        # The search alone has many coolings already.
        for share in RETRY_SHARES if self.has_policy else ():
            if self.phase == "met":
                return
            grid, pins = self.grid.copy(), self._engine.pinned[0].copy()
            self._searcher.reset()
            redrawn = ~pins & (self._rng.random(grid.shape) < share)
            self._begin(self._first, np.where(redrawn, self._searcher.grids[0], grid), pins, self.targets)
            self.phase, self.retries = "policy", self.retries + 1
            yield True
            yield from self._attempt()
        if self.phase != "met":
            self.phase = "stuck"

    def _attempt(self) -> Iterator[bool]:
        if self.has_policy:
            yield from self._watched(self._agent.edit(self._engine, self._streams))
        if self.phase != "met":
            self.phase, bounds = "search", dict(zip(self.task.names, self._bounds(), strict=True))
            self._begin(self._searcher, self.grid, self._engine.pinned[0], bounds)
            stride = max(FEWEST_TRIES, self.task.area // CELLS_PER_TRY)
            yield from self._watched(self._search.strides(self._engine, self._streams, 0, stride))

    def _watched(self, steps: Iterable[object]) -> Iterator[bool]:
        edits = 0
        # The search makes its last edit without yielding.
        for _ in chain(steps, [None]):
            before, edits = edits, int(self._engine.edits[0])
            if self._is_met():
                self.phase, self._work = "met", iter(())
                yield edits > before
                return
            yield edits > before
