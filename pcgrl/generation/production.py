"""Making levels for a request: rollouts, then a short repair of those that missed, then retries."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.measurement import describe_level
from pcgrl.generation.enlargement import enlargements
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


class _OutOfTime(Exception):
    pass


class Production:
    """Attempts are numbered and judged in order, so the clock only cuts the sequence of levels, or a mending, short."""

    def __init__(self, request: Request, count: int, seed: int, min_distance: float, stop: StopRequest) -> None:
        self._request, self._count, self._seed, self._stop = request, count, seed, stop
        task, sketch = request.search_task, request.sketch
        level_seeds(seed, 1)
        kept = int(sketch.drawn.sum()) if sketch and not request.may_change_sketch else 0
        self._variety = Variety(min_distance, count, task.area, task.area - kept, len(task.game.tiles))
        self._judge = Engine(task, 1, seed=0)
        window = request.rollout_task
        self._repairer = Repairer(task.changed(width=window.width, height=window.height), self._pause)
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

    def _pause(self) -> None:
        self._watch((self.made + self._under_way) / self._count)
        if self._is_over:
            raise _OutOfTime

    def _batch(self, seeds: list[int]) -> Iterator[GeneratedLevel]:
        request, sketch = self._request, self._request.sketch
        engine, streams = start_batch(request.rollout_task, [(seed, 0) for seed in seeds])
        if sketch:
            engine.retarget(grids=sketch.over(engine.grids), pinned=sketch.drawn)
        share = min(1, (self._count - self.made) / len(seeds)) * (self.made + 1) / (self._attempts + 1)
        try:
            for done in request.agent.edit(engine, streams) if request.agent else ():
                self._under_way = done * min(1, share)
                self._pause()
        except _OutOfTime:
            pass
        for index, seed in enumerate(seeds):
            self._under_way = (len(seeds) - index) * min(1, share)
            level = self._attempt(engine, index, seed)
            self._attempts, self._dry_spell = self._attempts + 1, 0 if level else self._dry_spell + 1
            if level:
                self.stages[level.stage] += 1
                yield level
                if self.made == self._count:
                    return

    def _attempt(self, engine: Engine, index: int, seed: int) -> GeneratedLevel | None:
        """Out of time, it still takes a level that needs no more work."""
        request, sketch = self._request, self._request.sketch
        targets = request.targets_of(engine.targets[index])
        grid, bounds = engine.grids[index], request.bounds(targets)
        found: list[tuple[np.ndarray, Level]] = []

        def accept(candidate: np.ndarray) -> bool:
            if not self._variety.admits(candidate):
                return False
            level = describe_level(request.game, candidate, "exact", targets, seed)
            values = np.array([-1 if value is None else value for value in level.metrics.values()])
            if good := level.playable and _within(values, bounds):
                found[:] = [(candidate, level)]
            return good

        stage = "rollout"
        self._mending |= request.may_change_sketch and self._dry_spell >= ATTEMPTS_BEFORE_MENDING
        # The request has measured such a sketch with the solver's full budget, which the engines here lack.
        is_sound = bool(sketch and sketch.is_complete and not request.sketch_must_change)
        try:
            if not (is_sound or request.sketch_must_change or _within(engine.values[index], bounds)):
                self._pause()
                stage, grid = "repair", self._repairer.repair(grid, engine.pinned[index], bounds, seed)
            grid = self._whole(grid, bounds, seed)
            if not ((is_sound or self._meets(grid, bounds)) and accept(grid)) and sketch and self._mending:
                stage = "mend"
                self._repairer.mend(sketch, grid, bounds, seed, accept)
        except _OutOfTime:
            if found:
                log.warning("The search for fewer changes was cut short. A longer --timeout may find fewer.")
        if not found:
            self._record_miss(self._whole(grid, bounds, seed), bounds)
            return None
        grid, level = found[0]
        self._variety.add(grid)
        stage = "repair" if stage == "mend" else stage if self._attempts < self._count else "retry"
        return GeneratedLevel(**vars(level), stage=stage, changes=sketch.changes_in(grid) if sketch else [])

    def _whole(self, grid: np.ndarray, bounds: np.ndarray, seed: int) -> np.ndarray:
        task = self._request.search_task
        if grid.size < task.area:
            for whole in enlargements(task, grid, seed):
                if self._meets(whole, bounds):
                    break
            return whole
        return grid

    def _meets(self, grid: np.ndarray, bounds: np.ndarray) -> bool:
        self._judge.reset(grids=grid)
        return _within(self._judge.values[0], bounds)

    def _record_miss(self, grid: np.ndarray, bounds: np.ndarray) -> None:
        judge = self._judge
        if not self._variety.admits(grid) or self._meets(grid, bounds):
            self.misses.too_alike += 1
        else:
            self.misses.add(judge.values[0], judge.unknown[0], bool(judge.playable[0]), bounds)


def _within(values: np.ndarray, bounds: np.ndarray) -> bool:
    return bool(((bounds[:, 0] <= values) & (values <= bounds[:, 1])).all())
