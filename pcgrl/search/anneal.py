"""Simulated annealing, as a stage. Every search is this one, with proposals and costs of its own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pcgrl.grid.rng import uniform
from pcgrl.runtime.bound_calls import call_for_int, call_for_status
from pcgrl.runtime.jit import Bound, entry_point, kernel
from pcgrl.search.accept import Cost, cost_table, draw_slack, try_edit
from pcgrl.search.compose import FAILED, PASS, PASSED, PAUSED, Stage, all_of, assign, stage
from pcgrl.search.readings import weighted_distance
from pcgrl.search.tables import NO_CAP, BatchTable
from pcgrl.search.whole_edits import complete_edit

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

DRAWS_PER_CALL = 16
# A draw that would change nothing is no try. This bound ends a search on which pins allow few edits, or none.
DRAWS_PER_TRY = 20

PROGRESS = np.dtype(
    [
        ("tries", np.int64),
        ("most_tries", np.int64),
        ("draws", np.int64),
        # A review may scale the temperature by this.
        ("temperature_scale", np.float64),
        # The least weighted distance at the end of a cooling, and the coolings since that.
        ("nearest", np.float64),
        ("idle_coolings", np.int64),
    ]
)


class Schedule(NamedTuple):
    tries: int
    """The most edits to try."""
    temperature: float
    """At the start of each cooling."""
    cycle: int = NO_CAP
    """The tries in one cooling, if there are several. The last cooling ends with the last try."""
    last_temperature: float = 0.0
    patience: int = NO_CAP
    """The search fails after this many coolings in a row that come no nearer to the targets."""
    needs_edit: bool = False
    """The level that it starts from does not count as found."""


class Proposal(NamedTuple):
    """A source of random edits. `plan(level, ...)` fills `batch.writes`, and returns their count, 0 or WASTED_TRY."""

    plan: Bound
    share: float = 1.0
    """Of the draws, against the shares of the search's other proposals."""
    work: int = 1
    """The rough time of planning and trying one, in microseconds."""


class ProposalTable(NamedTuple):
    calls: np.ndarray
    totals: np.ndarray
    """The running total of their chances."""


class _Annealer(NamedTuple):
    schedule: Schedule
    progress: np.ndarray
    proposals: ProposalTable
    costs: np.ndarray
    checks: np.ndarray
    reviews: np.ndarray
    weights: np.ndarray


def new_progress() -> np.ndarray:
    return np.zeros(1, PROGRESS)


def proposal_table(proposals: Sequence[Proposal]) -> ProposalTable:
    """The table holds only addresses, so the caller must keep the proposals."""
    shares = np.array([proposal.share for proposal in proposals], float)
    return ProposalTable(_addresses([proposal.plan for proposal in proposals]), np.cumsum(shares) / shares.sum())


def anneal(
    batch: "Batch",
    proposals: Sequence[Proposal],
    costs: Sequence[Cost],
    schedule: Schedule,
    *,
    until: Sequence[Bound] = (),
    reviews: Sequence[Bound] = (),
    progress: np.ndarray | None = None,
    prepare: Stage = PASS,
    keep_alive: Any = None,
) -> Stage:
    """Try random edits. It passes once every check in `until` does, and fails when the schedule is spent.

    Checks and reviews are bound as stages' kernels are. The `reviews` are called every few draws, to adjust the costs.
    They may read a `progress` that is given. `prepare` runs once that has been reset. `keep_alive` is as for `stage`.
    """
    progress = new_progress() if progress is None else progress
    annealer = _Annealer(
        schedule._replace(cycle=min(schedule.cycle, schedule.tries)),
        progress,
        proposal_table(proposals),
        cost_table(costs),
        _addresses(until),
        _addresses(reviews),
        batch.problem.weights,
    )
    work = DRAWS_PER_CALL * max((proposal.work for proposal in proposals), default=1)
    start = np.array([(0, schedule.tries, 0, 1.0, np.inf, 0)], PROGRESS)
    search = stage(_anneal, batch.table, annealer, work=work, keep_alive=(proposals, costs, until, reviews, keep_alive))
    return all_of(assign(progress, start), prepare, search)


def _addresses(calls: Sequence[Bound]) -> np.ndarray:
    return np.array([call.address for call in calls], np.int64)


@kernel
def propose(batch: BatchTable, level: int, proposals: ProposalTable) -> int:
    """Plan an edit by one of the proposals."""
    if len(proposals.calls) == 0:
        return 0
    chosen = 0
    if len(proposals.calls) > 1:
        draw = uniform(batch.streams, level)
        for index in range(len(proposals.calls) - 1):
            chosen += draw >= proposals.totals[index]
    return complete_edit(batch, level, call_for_int(proposals.calls[chosen], (level,)), NO_CAP)


@kernel
def _is_found(level: int, checks: np.ndarray) -> bool:
    for index in range(len(checks)):
        if not call_for_status(checks[index], (level,)):
            return False
    return len(checks) > 0


@entry_point
def _anneal(level: int, batch: BatchTable, annealer: _Annealer) -> int:
    schedule, progress = annealer.schedule, annealer.progress[0]
    for index in range(len(annealer.reviews)):
        call_for_status(annealer.reviews[index], (level,))
    if not schedule.needs_edit and _is_found(level, annealer.checks):
        return PASSED
    for _ in range(DRAWS_PER_CALL):
        is_spent = progress.tries >= progress.most_tries or progress.draws >= DRAWS_PER_TRY * progress.most_tries
        is_stuck = progress.idle_coolings >= schedule.patience
        if is_spent or is_stuck or batch.measurements[level] >= batch.most_measurements[0]:
            return FAILED
        progress.draws += 1
        count = propose(batch, level, annealer.proposals)
        if count == 0:
            continue
        progress.tries += 1
        batch.steps[level] += 1
        left = (progress.most_tries - progress.tries) % schedule.cycle
        fall = schedule.temperature - schedule.last_temperature
        slack = draw_slack(
            batch, level, progress.temperature_scale * (schedule.last_temperature + fall * left / schedule.cycle)
        )
        if try_edit(batch, level, count, annealer.costs, slack) and _is_found(level, annealer.checks):
            return PASSED
        if left == 0:
            distance = weighted_distance(batch, level, batch.targets[level], annealer.weights)
            progress.idle_coolings = 0 if distance < progress.nearest else progress.idle_coolings + 1
            progress.nearest = min(distance, progress.nearest)
    return PAUSED
