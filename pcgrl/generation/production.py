"""One job's levels: attempts that are met and new are candidates for a level, and the others are counted as misses."""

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
from pcgrl.generation.scheduler import AttemptScheduler, Demand, MakerPool
from pcgrl.generation.sketch import Change
from pcgrl.generation.spread import Candidate, Spread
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
    measurements: int = field(default=0, compare=False, repr=False)
    """What it cost, with the attempts that missed or were passed over since the level before it."""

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


class _Offer(NamedTuple):
    level: GeneratedLevel
    candidate: Candidate


class Production:
    """The levels come in an order that the seed decides, which a timeout only cuts short."""

    def __init__(
        self,
        step: Step,
        seed: int,
        makers: MakerPool,
        variety: Variety,
        spread: Spread,
        stop: StopRequest,
        clock: Clock,
    ) -> None:
        job, count = step.job, step.levels
        self.step, self.job, self.count, self._variety = step, job, count, variety
        self._stop, self._clock, self._deadline = stop, clock, float("inf")
        self._scheduler = AttemptScheduler(job, count, seed, makers, self._is_over, self._is_new)
        self._game = job.goal.problem.game
        self.misses = Misses(job.goal.problem, min(count, MOST_MISSES))
        self.stages, self.made = dict.fromkeys(STAGES, 0), 0
        self._spread, self._offers, self._spent, self._offered = spread, list[_Offer](), 0, 0
        """The candidates for the next level, and what they cost. Then the number of candidates so far."""
        self._spares = list[_Offer]()
        """Candidates that were passed over, in case time runs out."""
        self.was_hurried = False
        """Whether time ran out, so that some levels had fewer candidates."""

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
        # Other steps may have added levels since the last turn.
        self._offers = [offer for offer in self._offers if self._admits(offer.candidate)]
        with closing(self._scheduler.attempts(self._demand)) as attempts:
            for attempt in attempts:
                if attempt is None:
                    watch(self.made / self.count)
                    continue
                try:
                    offer = self._offer_of(attempt)
                except OutOfTime:
                    self._record_miss(attempt, HASTY_BUDGET)
                    break
                if attempt.is_cut_short:
                    watch(self.made / self.count)
                self._deadline = deadline
                # One that was cut short in vain is made again, if there is another turn.
                self._spent += attempt.measurements if attempt.is_met or not attempt.is_cut_short else 0
                if offer:
                    self._offers.append(offer)
                    self._offered += 1
                if len(self._offers) >= self._choices:
                    yield self._choose()
                    if not self.missing:
                        return
        yield from self._finish_with_spares()

    @property
    def _choices(self) -> int:
        """The candidates that the next level should have."""
        return self._spread.choices(self._spent, shares_targets=self.count > 1)

    def _demand(self) -> Demand:
        for_next_level = max(1, self._choices - len(self._offers))
        return Demand(self._offered, for_next_level + self.missing - 1)

    def _choose(self) -> GeneratedLevel:
        offers, spent = self._offers, self._spent
        # A level that fell back from its style is often the least like the others, which is no merit.
        fewest = min(len(offer.level.fallbacks) for offer in offers)
        sound = [at for at, offer in enumerate(offers) if len(offer.level.fallbacks) == fewest]
        level, candidate = offers.pop(sound[self._spread.farthest([offers[at].candidate for at in sound])])
        self._offers, self._spent = [], 0
        self._variety.add(candidate.grid, level.path)
        self._spread.add(candidate)
        self.stages[level.stage] += 1
        self.made += 1
        self._spares += offers[: max(0, self.missing - len(self._spares))]
        return replace(level, measurements=spent)

    def _finish_with_spares(self) -> Generator[GeneratedLevel, None, None]:
        """If they are enough. A batch that falls short in any case stays the start of the whole one."""
        if self._stop.requested or len(self._offers) + len(self._spares) < self.missing:
            return
        while self.missing and (self._offers or self._spares):
            offers = self._offers or [self._spares.pop(0)]
            self._offers = [offer for offer in offers if self._admits(offer.candidate)]
            if self._offers:
                self.was_hurried = True
                yield self._choose()

    def _admits(self, candidate: Candidate) -> bool:
        grid, solution = candidate
        return self._variety.admits(grid) and self._variety.is_distinct(grid, solution.path)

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

    def _offer_of(self, attempt: Attempt) -> _Offer | None:
        """None if it misses, or is too like an earlier one."""
        recipe, grid, metrics, solution = self.job.recipe, attempt.grid, attempt.metrics, attempt.solution
        if metrics is None or solution is None:
            with interrupted_by(self._check_grace):
                level = describe_level(self._game, grid) if attempt.is_met else None
                if level is None or not self._meets(level, attempt):
                    self._record_miss(attempt, recipe.problem.solver_budget)
                    return None
            metrics, solution = level.metrics, Solution(level.path, level.moves)
        if not self._admits(candidate := Candidate(grid, solution)):
            self.misses.too_alike += 1
            return None

        changes = recipe.sketch.changes_in(grid) if recipe.sketch and recipe.repairs else []
        stage, fallbacks = "repair" if attempt.has_searched else "rollout", attempt.fallbacks
        passed_over = self._offered - self.made
        if self._scheduler.handed_over - passed_over >= self.count and not changes:
            stage = "retry"
        if attempt.is_cut_short and recipe.repairs:
            log.warning("The search for fewer changes was cut short. A longer --timeout may find fewer.")
        elif attempt.is_cut_short:
            fallbacks = (*fallbacks, CUT_SHORT)
        rows = rows_from_grid(grid, self._game.legend.characters)
        measured = self._game.name, rows, metrics, True, attempt.targets, attempt.seed, *solution
        return _Offer(GeneratedLevel(*measured, stage, changes, fallbacks, chapter=self.step.chapter), candidate)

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
