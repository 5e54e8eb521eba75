"""Making a request's levels: attempts in batches, each level verified, until there are enough."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.measurement import describe_level
from pcgrl.generation.attempt import Attempt, Candidate
from pcgrl.generation.enlargement import enlargements
from pcgrl.generation.goal import Goal
from pcgrl.generation.misses import Misses
from pcgrl.generation.repair import Repairer
from pcgrl.generation.request import Request
from pcgrl.generation.sketch import Change
from pcgrl.generation.variety import Variety
from pcgrl.generators.agent import Agent
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.rollout import batch_size, level_seeds, start_batch
from pcgrl.levels.level import Level
from pcgrl.stop_request import StopRequest

STAGES = ("rollout", "repair", "retry")
# Smaller batches deliver sooner, and so lose less to a timeout.
MAX_BATCH, BATCH_CELLS = 512, 1 << 17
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
        self._request, self._count, self._seed, self._stop = request, count, seed, stop
        task, sketch = request.search_task, request.sketch
        level_seeds(seed, 1)
        kept = int(sketch.drawn.sum()) if sketch and not request.may_change_sketch else 0
        self._variety = Variety(min_distance, count, task.area, task.area - kept, len(task.game.tiles))
        self._judge = Engine(task, 1, seed=0)
        window = request.rollout_task
        self._repairer = Repairer(task.changed(width=window.width, height=window.height))
        self._deadline, self._watch = float("inf"), lambda _: None
        self._attempts, self._dry_spell, self._under_way = 0, 0, 0.0
        self._mending = request.sketch_must_change
        self.misses = Misses(task)
        self.stages = dict.fromkeys(STAGES, 0)

    @property
    def made(self) -> int:
        return sum(self.stages.values())

    def levels(self, timeout: float, watch: Callable[[float], None]) -> Iterator[GeneratedLevel]:
        """Ends early when time runs out or a stop is requested. `watch` is told the share of the work that is done."""
        self._deadline, self._watch = time.monotonic() + timeout, watch
        task = self._request.rollout_task
        largest = max(1, min(MAX_BATCH, BATCH_CELLS // task.area, batch_size(task)))
        while self.made < self._count and not self._is_over:
            untried, missing = self._count - self._attempts, self._count - self.made
            # A small batch takes almost as long as a large one, so retries come with plenty to spare.
            size = min(largest, untried if untried > 0 else 2 * missing * (self._attempts + 1) // (self.made + 1))
            seeds = level_seeds(self._seed, self._attempts + size)[self._attempts :]
            yield from self._batch(seeds)

    def warm_up(self) -> None:
        """Compiling cannot be interrupted, so it is done before the clock starts."""
        request = self._request
        width = min(2, request.search_task.width)
        tiny = request.search_task.changed(width=width, height=1, observation="lookahead", max_steps=1)
        for agent in (Agent(lambda _, draws: np.zeros(len(draws), np.int64)), Annealing(1)):
            engine, streams = start_batch(tiny, [(0, 0)])
            list(agent.edit(engine, streams))
        describe_level(request.game, engine.grids[0])
        if request.may_change_sketch:
            self._repairer.compile_mending()

    @property
    def _is_over(self) -> bool:
        return self._stop.requested or time.monotonic() >= self._deadline

    def _report(self) -> None:
        self._watch((self.made + self._under_way) / self._count)

    def _batch(self, seeds: list[int]) -> Iterator[GeneratedLevel]:
        request, sketch = self._request, self._request.sketch
        engine, streams = start_batch(request.rollout_task, [(seed, 0) for seed in seeds])
        if sketch:
            engine.retarget(grids=sketch.over(engine.grids), pinned=sketch.drawn)
        # A repair fills a sketch's blanks, which is no use where it has none, or where its drawn cells are at fault.
        repairer = None if sketch and (sketch.is_complete or request.sketch_must_change) else self._repairer
        attempt = Attempt(request.agent, repairer, engine, streams, seeds, lambda at: request.goal(engine.targets[at]))
        # The part of this batch that is likely to be both good and needed.
        share = min(1, (self._count - self.made) / len(seeds)) * (self.made + 1) / (self._attempts + 1)
        for candidate in attempt.steps():
            self._under_way = attempt.under_way * min(1, share)
            if candidate is None:
                self._report()
                if self._is_over:
                    attempt.cut_short()
                continue
            level = self._verified(candidate)
            self._attempts, self._dry_spell = self._attempts + 1, 0 if level else self._dry_spell + 1
            if level:
                self.stages[level.stage] += 1
                yield level
                if self.made == self._count:
                    return

    def _verified(self, candidate: Candidate) -> GeneratedLevel | None:
        """The level, measured afresh, if it meets its goal and is new. Failing that, a sketch may be mended."""
        request, sketch, goal, seed = self._request, self._request.sketch, candidate.goal, candidate.seed
        stage: str = candidate.stage
        found: list[tuple[np.ndarray, Level]] = []

        def accept(grid: np.ndarray) -> bool:
            if not self._variety.admits(grid):
                return False
            level = describe_level(request.game, grid, "exact", dict(goal.targets), seed)
            values = np.array([-1 if value is None else value for value in level.metrics.values()])
            if good := level.playable and goal.is_met_by(values):
                found[:] = [(grid, level)]
            return good

        self._mending |= request.may_change_sketch and self._dry_spell >= ATTEMPTS_BEFORE_MENDING
        # The request has measured such a sketch with the solver's full budget, which the engines here lack.
        is_sound = bool(sketch and sketch.is_complete and not request.sketch_must_change)
        grid = self._whole(candidate)
        if not ((is_sound or self._meets(grid, goal)) and accept(grid)) and sketch and self._mending:
            stage = "repair"
            for _ in self._repairer.mend(sketch, grid, goal, seed, accept):
                self._report()
                if self._is_over:
                    if found:
                        log.warning("The search for fewer changes was cut short. A longer --timeout may find fewer.")
                    break
        elif self._attempts >= self._count:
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

    def _meets(self, grid: np.ndarray, goal: Goal) -> bool:
        self._judge.reset(grids=grid)
        return goal.is_met_by(self._judge.values[0])

    def _record_miss(self, grid: np.ndarray, goal: Goal) -> None:
        judge = self._judge
        if not self._variety.admits(grid) or self._meets(grid, goal):
            self.misses.too_alike += 1
        else:
            self.misses.add(judge.values[0], judge.unknown[0], bool(judge.playable[0]), goal)
