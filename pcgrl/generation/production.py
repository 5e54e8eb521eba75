"""Making a request's levels: each candidate is verified in turn, until there are enough."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.measurement import describe_level
from pcgrl.generation.attempt import Candidate
from pcgrl.generation.clocks import Clock, OutOfTime
from pcgrl.generation.enlargement import enlargements
from pcgrl.generation.goal import Goal
from pcgrl.generation.misses import Misses, gaps_of
from pcgrl.generation.request import Request
from pcgrl.generation.scheduler import CandidateScheduler
from pcgrl.generation.sketch import Change
from pcgrl.generation.variety import Variety
from pcgrl.generators.budget import Budget
from pcgrl.generators.rollout import roll_out, start_batch
from pcgrl.interrupts import interrupted_by
from pcgrl.levels.level import Level
from pcgrl.stop_request import StopRequest

STAGES = ("rollout", "repair", "retry")
# Attempts in a row that must fail with the sketch kept whole, before any of it may change. One in a style tries harder.
ATTEMPTS_BEFORE_MENDING, STYLED_ATTEMPTS_BEFORE_MENDING = 16, 2
MOST_MISSES = 100
# Once time is up, the levels in hand may be measured for this much longer. After that a miss gets this solver budget.
GRACE_SECONDS, HASTY_BUDGET = 0.4, 1000

log = logging.getLogger("pcgrl")


@dataclass(frozen=True)
class GeneratedLevel(Level):
    stage: str = STAGES[0]
    changes: list[Change] = field(default_factory=list)
    """The drawn cells of a sketch that were changed."""
    fallbacks: tuple[str, ...] = ()
    """In words, what it has that was not asked for, such as smaller windows than its style's."""
    miss: str = ""
    """How it falls short, if it is one of the nearest misses. It is then no level to ship."""

    def to_json(self) -> dict[str, Any]:
        changes = {"changes": [change._asdict() for change in self.changes]} if self.changes else {}
        notes = {"fallbacks": list(self.fallbacks), "miss": self.miss}
        return super().to_json() | {"stage": self.stage} | changes | {key: note for key, note in notes.items() if note}


class Production:
    """The levels of one request. They come in an order that the seed decides, which a timeout only cuts short."""

    def __init__(
        self, request: Request, count: int, seed: int, variety: Variety, stop: StopRequest, clock: Clock
    ) -> None:
        self.request, self.count, self._variety = request, count, variety
        self._stop, self._clock = stop, clock
        self._scheduler = CandidateScheduler(request, count, seed, self._is_over)
        self._deadline, self._watch = float("inf"), lambda _: None
        self._dry_spell = 0
        self._mending = request.sketch_must_change
        self.misses = Misses(request.search_task, min(count, MOST_MISSES))
        self.stages = dict.fromkeys(STAGES, 0)

    @property
    def made(self) -> int:
        return sum(self.stages.values())

    @property
    def missing(self) -> int:
        return self.count - self.made

    @property
    def ended_in_solver(self) -> bool:
        return self._scheduler.ended_in_solver

    def nearest_misses(self) -> list[GeneratedLevel]:
        """One for each level that is missing, as far as there are any."""
        nearest = self.misses.nearest[: self.missing]
        return [GeneratedLevel(**vars(miss.level), stage="miss", miss=miss.words) for miss in nearest]

    def levels(
        self, deadline: float, first_deadline: float, watch: Callable[[float], None]
    ) -> Generator[GeneratedLevel, None, None]:
        """Ends early when the clock reaches `deadline`, or on a stop. `watch` is told the share that is done.

        The first attempt has until `first_deadline`, since an attempt that is cut short is wasted.
        """
        self._deadline, self._watch = first_deadline, watch
        with closing(self._scheduler.candidates(lambda: self.made)) as candidates:
            for candidate in candidates:
                self._report()
                if candidate is None:
                    continue
                try:
                    with interrupted_by(self._check_grace):
                        level = self._verified(candidate)
                except OutOfTime:
                    self._record_miss(candidate.grid, candidate, HASTY_BUDGET)
                    return
                self._deadline = deadline
                self._dry_spell = 0 if level else self._dry_spell + 1
                if level:
                    self.stages[level.stage] += 1
                    yield level
                    if self.made == self.count:
                        return

    def warm_up(self, thoroughly: bool) -> None:
        """Compile the kernels first, while Ctrl-C has no levels to keep and so need not wait.

        Unless that is done `thoroughly`, the kernels that a request may never need are left until it does.
        """
        request, first_step = self.request, Budget(steps=1)
        if request.agent:
            roll_out(request.rollout_task, request.agent, [0], budget=first_step)
        if thoroughly or not request.agent:
            width = min(2, request.search_task.width)
            tiny = request.plain_task.changed(width=width, height=1, observation="hints")
            engine, _ = start_batch(tiny, [(0, 0)])
            engine.observe()
            describe_level(request.game, engine.grids[0])
        if thoroughly or not request.agent or request.may_change_sketch:
            self._scheduler.repairer.prepare(request.may_change_sketch)

    def _is_over(self) -> bool:
        return self._stop.requested or self._clock() >= self._deadline

    def _check_grace(self) -> None:
        if self._stop.requested or self._clock() >= self._deadline + GRACE_SECONDS:
            raise OutOfTime

    def _report(self) -> None:
        # Of the work under way, only part is likely to be both good and needed.
        likely = self._scheduler.under_way * (self.made + 1) / (self._scheduler.handed_over + 1)
        self._watch((self.made + min(likely, self.count - self.made)) / self.count)

    def _verified(self, candidate: Candidate) -> GeneratedLevel | None:
        """The level, measured afresh, if it meets its goal and is new. Failing that, a sketch may be mended."""
        request, sketch, goal, seed = self.request, self.request.sketch, candidate.goal, candidate.seed
        stage: str = candidate.stage
        found: list[tuple[np.ndarray, Level]] = []

        def accept(grid: np.ndarray) -> bool:
            if not self._variety.admits(grid):
                return False
            level = describe_level(request.game, grid, "exact", dict(goal.targets), seed)
            is_met = level.playable and not gaps_of(level, goal).any()
            if good := is_met and self._variety.is_distinct(grid, level.path):
                found[:] = [(grid, level)]
            return good

        patience = STYLED_ATTEMPTS_BEFORE_MENDING if request.style else ATTEMPTS_BEFORE_MENDING
        self._mending |= request.may_change_sketch and self._dry_spell >= patience
        # The request has measured such a sketch with the solver's full budget, which the engines here lack.
        is_sound = bool(sketch and sketch.is_complete and not (request.sketch_must_change or request.furnishes))
        grid, fallbacks = self._whole(candidate), candidate.fallbacks
        is_promising = not candidate.is_unfinished and (
            is_sound or (candidate.is_met and grid is candidate.grid) or self._meets(grid, goal)
        )
        if not (is_promising and accept(grid)) and sketch and self._mending:
            stage = "repair"
            if not self._drain(self._scheduler.repairer.mend(sketch, grid, goal, seed, accept)) and found:
                log.warning("The search for fewer changes was cut short. A longer --timeout may find fewer.")
            fallbacks = self._scheduler.repairer.fallbacks
        elif self._scheduler.handed_over >= self.count:
            stage = "retry"
        if not found:
            self._record_miss(grid, candidate, request.plain_task.solver_budget)
            return None
        grid, level = found[0]
        self._variety.add(grid, level.path)
        changes = sketch.changes_in(grid) if sketch and not request.furnishes else []
        return GeneratedLevel(**vars(level), stage=stage, changes=changes, fallbacks=fallbacks)

    def _drain(self, search: Iterator[object]) -> bool:
        """Returns whether the search came to its end in time."""
        with suppress(OutOfTime):
            for _ in search:
                self._report()
                if self._is_over():
                    return False
            return True
        return False

    def _whole(self, candidate: Candidate) -> np.ndarray:
        """The map at the size asked for, around a level that was made in a window of it."""
        task = self.request.search_task
        if candidate.grid.size == task.area:
            return candidate.grid
        for whole in enlargements(task, candidate.grid, candidate.seed):
            if self._meets(whole, candidate.goal):
                break
        return whole

    @cached_property
    def _judge(self) -> Engine:
        return Engine(self.request.plain_task, 1, seed=0)

    def _meets(self, grid: np.ndarray, goal: Goal) -> bool:
        self._judge.reset(grids=grid)
        return goal.is_met_by(self._judge.values[0])

    def _record_miss(self, grid: np.ndarray, candidate: Candidate, solver_budget: int) -> None:
        request, misses, goal = self.request, self.misses, candidate.goal
        if candidate.is_abandoned and (misses.nearest or misses.bare_terrains):
            return
        level = describe_level(request.game, grid, "exact", dict(goal.targets), candidate.seed, [solver_budget])
        pieces = set(request.game.legend.pieces)
        if level.playable and not gaps_of(level, goal).any():
            if candidate.is_unfinished:
                misses.out_of_style.update(candidate.fallbacks)
            elif not self._is_over():
                misses.too_alike += 1
        elif request.style and self._is_over() and pieces and pieces.isdisjoint("".join(level.rows)):
            misses.bare_terrains += 1
        else:
            misses.add(level, goal)
