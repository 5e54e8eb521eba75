"""One job's levels: attempts that are met and new become levels, and the others are counted as misses."""

import logging
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pcgrl.generation.clocks import Clock, OutOfTime
from pcgrl.generation.maker import Attempt
from pcgrl.generation.misses import Misses, gaps_of
from pcgrl.generation.request import Job
from pcgrl.generation.scheduler import AttemptScheduler, MakerPool
from pcgrl.generation.sketch import Change
from pcgrl.generation.variety import Variety
from pcgrl.interrupts import interrupted_by
from pcgrl.levels.level import Level, rows_from_grid
from pcgrl.metrics.trace import Solution
from pcgrl.search.measurement import describe_level
from pcgrl.stop_request import StopRequest

STAGES = ("rollout", "repair", "retry")
MOST_MISSES = 100
# Once time is up, the levels in hand may be measured for this much longer. After that a miss gets this solver budget.
GRACE_SECONDS, HASTY_BUDGET = 0.4, 1000
CUT_SHORT = "a shorter search for what is preferred, as it was cut short"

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
    chapter: str = ""
    """Its chapter's name, if the pack has chapters."""

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        record["stage"] = self.stage
        if self.changes:
            record["changes"] = [change._asdict() for change in self.changes]
        if self.fallbacks:
            record["fallbacks"] = list(self.fallbacks)
        if self.miss:
            record["miss"] = self.miss
        if self.chapter:
            record["chapter"] = self.chapter
        return record


class Step(NamedTuple):
    """The levels of a pack that have the same targets."""

    job: Job
    levels: int
    ramped: tuple[str, ...] = ()
    """The metrics whose targets are those of a ramp."""
    chapter: str = ""

    @property
    def heading(self) -> str:
        """What tells it from the pack's other steps, as the start of a sentence about it."""
        goal = self.job.goal
        parts = [f"chapter {self.chapter!r}"] if self.chapter else []
        parts += [f"{name}={goal.problem.describe_target(name, goal.targets[name])}" for name in self.ramped]
        return f"For {' and '.join(parts)}: " if parts else ""


class Production:
    """The levels come in an order that the seed decides, which a timeout only cuts short."""

    def __init__(
        self, step: Step, seed: int, makers: MakerPool, variety: Variety, stop: StopRequest, clock: Clock
    ) -> None:
        job, count = step.job, step.levels
        self.step, self.job, self.count, self._variety = step, job, count, variety
        self._stop, self._clock, self._deadline = stop, clock, float("inf")
        self._scheduler = AttemptScheduler(job, count, seed, makers, self._is_over, self._is_new)
        self._game = job.goal.problem.game
        self.misses = Misses(job.goal.problem, min(count, MOST_MISSES))
        self.stages, self.made = dict.fromkeys(STAGES, 0), 0

    @property
    def missing(self) -> int:
        return self.count - self.made

    @property
    def ended_in_solver(self) -> bool:
        return self._scheduler.ended_in_solver

    def nearest_misses(self) -> list[GeneratedLevel]:
        """One for each level that is missing, as far as there are any."""
        nearest, chapter = self.misses.nearest[: self.missing], self.step.chapter
        return [GeneratedLevel(**vars(miss.level), stage="miss", miss=miss.words, chapter=chapter) for miss in nearest]

    def levels(
        self, deadline: float, first_deadline: float, watch: Callable[[float], None]
    ) -> Generator[GeneratedLevel, None, None]:
        """Ends early when the clock reaches `deadline`, or on a stop. `watch` is told the share that is done.

        The first attempt has until `first_deadline`, since an attempt that is cut short is wasted.
        """
        self._deadline = first_deadline
        with closing(self._scheduler.attempts(lambda: self.made)) as attempts:
            for attempt in attempts:
                if attempt is None:
                    watch(self.made / self.count)
                    continue
                try:
                    level = self._level_of(attempt)
                except OutOfTime:
                    self._record_miss(attempt, HASTY_BUDGET)
                    return
                if attempt.is_cut_short:
                    watch(self.made / self.count)
                self._deadline = deadline
                if level:
                    self.stages[level.stage] += 1
                    self.made += 1
                    yield level
                    if self.made == self.count:
                        return

    def _is_over(self) -> bool:
        return self._stop.requested or self._clock() >= self._deadline

    def _check_grace(self) -> None:
        if self._stop.requested or self._clock() >= self._deadline + GRACE_SECONDS:
            raise OutOfTime

    def _is_new(self, grid: np.ndarray) -> bool:
        variety = self._variety
        if not variety.admits(grid):
            return False
        return not variety.compares_shapes or variety.is_distinct(grid, describe_level(self._game, grid).path)

    def _level_of(self, attempt: Attempt) -> GeneratedLevel | None:
        """None if it misses, or is too like an earlier one."""
        recipe, grid, metrics, solution = self.job.recipe, attempt.grid, attempt.metrics, attempt.solution
        if metrics is None or solution is None:
            with interrupted_by(self._check_grace):
                level = describe_level(self._game, grid) if attempt.is_met else None
                if level is None or not self._meets(level, attempt):
                    self._record_miss(attempt, recipe.problem.solver_budget)
                    return None
            metrics, solution = level.metrics, Solution(level.path, level.moves)
        if not (self._variety.admits(grid) and self._variety.is_distinct(grid, solution.path)):
            self.misses.too_alike += 1
            return None
        self._variety.add(grid, solution.path)

        changes = recipe.sketch.changes_in(grid) if recipe.sketch and recipe.repairs else []
        stage, fallbacks = "repair" if attempt.has_searched else "rollout", attempt.fallbacks
        if self._scheduler.handed_over >= self.count and not changes:
            stage = "retry"
        if attempt.is_cut_short and recipe.repairs:
            log.warning("The search for fewer changes was cut short. A longer --timeout may find fewer.")
        elif attempt.is_cut_short:
            fallbacks = (*fallbacks, CUT_SHORT)
        rows = rows_from_grid(grid, self._game.legend.characters)
        measured = self._game.name, rows, metrics, True, attempt.targets, attempt.seed, *solution
        return GeneratedLevel(*measured, stage, changes, fallbacks, chapter=self.step.chapter)

    def _meets(self, level: Level, attempt: Attempt) -> bool:
        return level.playable and not gaps_of(level, replace(self.job.goal, targets=attempt.targets)).any()

    def _record_miss(self, attempt: Attempt, solver_budget: int) -> None:
        misses, pieces = self.misses, set(self._game.legend.pieces)
        # One that time ran out on before its search began says little of what is in the way.
        if attempt.is_cut_short and not attempt.has_searched and (misses.nearest or misses.bare_terrains):
            return
        level = describe_level(self._game, attempt.grid, "exact", attempt.targets, attempt.seed, [solver_budget])
        is_bare = bool(pieces) and pieces.isdisjoint("".join(level.rows))
        if self._meets(level, attempt):
            misses.out_of_style.update(attempt.fallbacks)
        elif self.job.goal.problem.style and attempt.is_cut_short and is_bare:
            misses.bare_terrains += 1
        else:
            misses.add(level, replace(self.job.goal, targets=attempt.targets))
