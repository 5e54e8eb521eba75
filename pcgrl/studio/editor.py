"""One level that a generator works on, a few edits at a time."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import repair_task
from pcgrl.generation.sketch import Sketch
from pcgrl.metrics.targets import Target
from pcgrl.runs.run import Run
from pcgrl.studio.goals import obstacle, targets_in_force

MAX_SOLVER_BUDGET = 500_000
# A frame ends on time even if the cursor has found nothing to edit, except that a user's change wants its answer.
FRAME_SECONDS, FIRST_EDIT_SECONDS = 0.008, 0.12
# A map of more cells takes more steps, and more to measure and draw, so its frames are longer.
FRAME_CELLS, LONGEST_FRAME_SECONDS = 256, 0.05

Phase = Literal["policy", "search", "met", "stuck", "impossible"]


def studio_task(run: Run, width: int, height: int) -> Task:
    """The run's task at this size, judged as `check` does it, with nothing left to chance but the start map."""
    plain: dict[str, Any] = {"rules": "exact", "pin_share": 0, "vary_shape": False, "pinned": None}
    if (width, height) != (run.task.width, run.task.height):
        plain["start_maps"] = None
    task = run.task.changed(width=width, height=height, observation="tiles", **plain)
    settings = task.changed(solver_budget=min(task.solver_budget, MAX_SOLVER_BUDGET)).settings
    return Task(settings, task.game, is_judge=True)


class Editor(ABC):
    """Steers and paces the work on the level in hand. A subclass does the work."""

    def __init__(self, run: Run, drawing: Sketch, seed: int) -> None:
        height, width = drawing.tiles.shape
        self.task, self.seed = studio_task(run, width, height), seed
        self.grid = drawing.over(drawing.tiles)
        """A subclass fills its blanks from the seed's start map."""
        self.usual_targets: dict[str, Target] = {}
        """In place of the game's own."""
        self.notes: Sequence[str] = ()
        self.fallbacks: Sequence[str] = ()
        self.retries = 0
        self.obstacle: str | None = None
        self._judge = Engine(repair_task(self.task, drawing.game), 1, seed=0)
        self._goal, self._pins = Goal(self.task, {}), np.zeros_like(drawing.drawn)
        self._work: Iterator[np.ndarray] = iter(())
        self._outcome: Phase | None = "stuck"
        self._is_new = False

    @property
    def targets(self) -> dict[str, Target]:
        return self._goal.targets

    @property
    def phase(self) -> Phase:
        return self._outcome or ("policy" if self._is_rolling_out else "search")

    @property
    def cursor(self) -> list[int] | None:
        return None

    @property
    @abstractmethod
    def needed_search(self) -> bool:
        """The policy fell short."""

    def steer(self, grid: np.ndarray, pins: np.ndarray, chosen: Mapping[str, Target], again: bool = False) -> None:
        """Start anew from this level, unless it is the one in hand."""
        targets = targets_in_force(self.task, self.usual_targets | dict(chosen))
        same_map = np.array_equal(grid, self.grid) and np.array_equal(pins, self._pins)
        if same_map and targets == self.targets and not again:
            return
        if not np.array_equal(grid, self.grid):
            self.fallbacks = ()
        self._goal, self.grid, self._pins, self.retries = Goal(self.task, targets), grid, pins, 0
        is_met, self._is_new = self._begin(), True
        self.obstacle = None if is_met else obstacle(self.task, targets, grid, pins)
        self._outcome = "met" if is_met else "impossible" if self.obstacle else None
        self._work = iter(()) if self._outcome else self._until_done()

    def advance(self, edits: int) -> int:
        """Make as many of `edits` as one frame has time for, and say how many."""
        made, started = 0, time.monotonic()
        seconds = min(LONGEST_FRAME_SECONDS, FRAME_SECONDS * max(1, self.task.area / FRAME_CELLS))
        for grid in self._work if edits else ():
            if grid.tobytes() != self.grid.tobytes():
                self.grid, made, self._is_new = grid.copy(), made + 1, False
                self.fallbacks = ()
                if self._can_stop():
                    self._outcome, self._work = "met", iter(())
                    break
            if made >= edits or time.monotonic() - started >= (FIRST_EDIT_SECONDS if self._is_new else seconds):
                self._is_new = False
                break
        return made

    @property
    @abstractmethod
    def _is_rolling_out(self) -> bool: ...

    @abstractmethod
    def _begin(self) -> bool:
        """Take up `grid`, the pins and the goal. Returns whether the level needs no work."""

    @abstractmethod
    def _attempts(self) -> Iterator[Iterator[np.ndarray]]:
        """Each yields the level wherever it can be paused. Once one has set the outcome, there are no more."""

    def _can_stop(self) -> bool:
        """Whether the level is done in the middle of an attempt."""
        return False

    def _until_done(self) -> Iterator[np.ndarray]:
        """If every attempt misses, the nearest level comes back, which may be the designer's own."""
        levels = [self.grid]
        for attempt in self._attempts():
            yield from attempt
            if self._outcome:
                return
            levels.append(self.grid)
        self._outcome = "stuck"
        self.grid = min(levels, key=self._distance)

    def _distance(self, grid: np.ndarray) -> tuple[bool, float]:
        """From the goal, as `generate` ranks its misses."""
        self._judge.reset(grids=grid)
        return not self._judge.playable[0], float(self._goal.gaps(self._judge.values[0]) @ self._judge.task.weights)
