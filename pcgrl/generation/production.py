"""Making a request's levels: each candidate is verified in turn, until there are enough."""

import logging
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.measurement import describe_level
from pcgrl.generation.attempt import Candidate
from pcgrl.generation.enlargement import enlargements
from pcgrl.generation.goal import Goal
from pcgrl.generation.misses import Misses
from pcgrl.generation.request import Request
from pcgrl.generation.sketch import Change
from pcgrl.generation.supply import Supply
from pcgrl.generation.variety import Variety
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.budget import Budget
from pcgrl.generators.rollout import roll_out, start_batch
from pcgrl.levels.level import Level
from pcgrl.stop_request import StopRequest

STAGES = ("rollout", "repair", "retry")
# Attempts in a row that must fail with the sketch kept whole, before any of it may change.
ATTEMPTS_BEFORE_MENDING = 16

log = logging.getLogger("pcgrl")


@dataclass(frozen=True)
class GeneratedLevel(Level):
    stage: str = STAGES[0]
    changes: list[Change] = field(default_factory=list)
    """The drawn cells of a sketch that were changed."""

    def to_json(self) -> dict[str, Any]:
        changes = {"changes": [change._asdict() for change in self.changes]} if self.changes else {}
        return super().to_json() | {"stage": self.stage} | changes


class Production:
    """The levels of one request. They come in an order that the seed decides, which a timeout only cuts short."""

    def __init__(self, request: Request, count: int, seed: int, min_distance: float, stop: StopRequest) -> None:
        self._request, self._count, self._stop = request, count, stop
        task, sketch = request.search_task, request.sketch
        self._supply = Supply(request, count, seed, self._is_over)
        kept = int(sketch.drawn.sum()) if sketch and not request.may_change_sketch else 0
        self._variety = Variety(min_distance, count, task.area, task.area - kept, len(task.game.tiles))
        self._deadline, self._watch = float("inf"), lambda _: None
        self._dry_spell = 0
        self._mending = request.sketch_must_change
        self.misses = Misses(task)
        self.stages = dict.fromkeys(STAGES, 0)

    @property
    def made(self) -> int:
        return sum(self.stages.values())

    def levels(self, timeout: float, watch: Callable[[float], None]) -> Generator[GeneratedLevel, None, None]:
        """Ends early when time runs out or a stop is requested. `watch` is told the share of the work that is done."""
        self._deadline, self._watch = time.monotonic() + timeout, watch
        with closing(self._supply.candidates(lambda: self.made)) as candidates:
            for candidate in candidates:
                self._report()
                if candidate is None:
                    continue
                level = self._verified(candidate)
                self._dry_spell = 0 if level else self._dry_spell + 1
                if level:
                    self.stages[level.stage] += 1
                    yield level
                    if self.made == self._count:
                        return

    def warm_up(self, thoroughly: bool) -> None:
        """Compiling cannot be interrupted, so it is done before the clock starts.

        Unless that is done `thoroughly`, the kernels that a request may never need are left until it does.
        """
        request, first_step = self._request, Budget(steps=1)
        if request.agent:
            roll_out(request.rollout_task, request.agent, [0], budget=first_step)
        if thoroughly or not request.agent:
            width = min(2, request.search_task.width)
            tiny = request.search_task.changed(width=width, height=1, observation="hints")
            engine, streams = start_batch(tiny, [(0, 0)])
            engine.observe()
            list(Annealing(1).edit(engine, streams))
            describe_level(request.game, engine.grids[0])
            self._supply.repairer.compile_setter()
        if request.may_change_sketch:
            self._supply.repairer.compile_mending()

    def _is_over(self) -> bool:
        return self._stop.requested or time.monotonic() >= self._deadline

    def _report(self) -> None:
        # Of the work under way, only part is likely to be both good and needed.
        likely = self._supply.under_way * (self.made + 1) / (self._supply.handed_over + 1)
        self._watch((self.made + min(likely, self._count - self.made)) / self._count)

    def _verified(self, candidate: Candidate) -> GeneratedLevel | None:
        """The level, measured afresh, if it meets its goal and is new. Failing that, a sketch may be mended."""
        request, sketch, goal, seed = self._request, self._request.sketch, candidate.goal, candidate.seed
        stage: str = candidate.stage
        found: list[tuple[np.ndarray, Level]] = []

        def accept(grid: np.ndarray) -> bool:
            if not self._variety.admits(grid):
                return False
            level = describe_level(request.game, grid, "exact", dict(goal.targets), seed)
            values = np.array([-1 if level.metrics[name] is None else level.metrics[name] for name in goal.ranges])
            if good := level.playable and goal.is_met_by(values):
                found[:] = [(grid, level)]
            return good

        self._mending |= request.may_change_sketch and self._dry_spell >= ATTEMPTS_BEFORE_MENDING
        # The request has measured such a sketch with the solver's full budget, which the engines here lack.
        is_sound = bool(sketch and sketch.is_complete and not request.sketch_must_change)
        grid = self._whole(candidate)
        is_promising = is_sound or (candidate.is_met and grid is candidate.grid) or self._meets(grid, goal)
        if not (is_promising and accept(grid)) and sketch and self._mending:
            stage = "repair"
            for _ in self._supply.repairer.mend(sketch, grid, goal, seed, accept):
                self._report()
                if self._is_over():
                    if found:
                        log.warning("The search for fewer changes was cut short. A longer --timeout may find fewer.")
                    break
        elif self._supply.handed_over >= self._count:
            stage = "retry"
        if not found:
            self._record_miss(grid, goal)
            return None
        grid, level = found[0]
        self._variety.add(grid)
        return GeneratedLevel(**vars(level), stage=stage, changes=sketch.changes_in(grid) if sketch else [])

    def _whole(self, candidate: Candidate) -> np.ndarray:
        """The map at the size asked for, around a level that was made in a window of it."""
        task = self._request.search_task
        if candidate.grid.size == task.area:
            return candidate.grid
        for whole in enlargements(task, candidate.grid, candidate.seed):
            if self._meets(whole, candidate.goal):
                break
        return whole

    @cached_property
    def _judge(self) -> Engine:
        return Engine(self._request.search_task, 1, seed=0)

    def _meets(self, grid: np.ndarray, goal: Goal) -> bool:
        self._judge.reset(grids=grid)
        return goal.is_met_by(self._judge.values[0])

    def _record_miss(self, grid: np.ndarray, goal: Goal) -> None:
        judge = self._judge
        if not self._variety.admits(grid) or self._meets(grid, goal):
            self.misses.too_alike += 1
        else:
            self.misses.add(judge.values[0], judge.unknown[0], bool(judge.playable[0]), goal)
