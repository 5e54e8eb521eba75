"""The search for a level with no style, which edits a cell or a few at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.metrics.probe import EFFORT_LIMIT, UNKNOWN, new_effort
from pcgrl.runtime.jit import Bound, entry_point, kernel
from pcgrl.search.anneal import Proposal, ProposalTable, Schedule, anneal, new_progress, proposal_table, propose
from pcgrl.search.compose import Stage, all_of, assign, first_of, if_else, stage
from pcgrl.search.costs.changes import change_cost, count_changes, has_few_changes, is_changed
from pcgrl.search.costs.weights import adaptive_loss
from pcgrl.search.edits import apply_edit, exchange, plan_write, undo_edit
from pcgrl.search.proposals import ProposalContext, proposals_for
from pcgrl.search.readings import is_on_target
from pcgrl.search.tables import OUTCOME, BatchTable
from pcgrl.search.whole_edits import settle_large_tiles

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch
    from pcgrl.search.problem import Problem

# The tries in one cooling, for each cell of the map and at least.
CYCLE_PER_CELL, SHORTEST_CYCLE = 16, 2000
# The search for a whole level starts at this share of the game's temperature. eval/search_tuning.py checks it.
WARMTH = 0.3
# In a game with its own rules, the search first keeps to levels that the solver gets through in this many states a
# cell. Those take a small part of the time to measure, and most targets can be met among them. A cooling that fails is
# more often stuck than short of budget, so the smallest is tried again, from the start, before a larger one.
QUICK_BUDGETS_PER_CELL = (32, 32, 32, 256)


class ChangeLimit(NamedTuple):
    """A limit on the cells that differ from `batch.drawing`. Stages may change it between searches."""

    most: np.ndarray
    """(1,)"""
    restoring_share: np.ndarray
    """(1,): of the draws, those that only restore a cell, which frees it for a better use."""


def cooling_cycle(problem: "Problem") -> int:
    return max(SHORTEST_CYCLE, CYCLE_PER_CELL * problem.area)


def anneal_cells(
    batch: "Batch",
    tries: int | None = None,
    *,
    weights: np.ndarray | None = None,
    reviews: Sequence[Bound] = (),
    limit: ChangeLimit | None = None,
    needs_edit: bool = False,
    warmth: float = 1.0,
) -> Stage:
    """Edit a measured level until it meets its targets. By default it has one cooling."""
    weights, progress = batch.problem.weights if weights is None else weights, new_progress()
    loss, proposals = adaptive_loss(batch, weights, progress), proposals_for("cells", ProposalContext(batch))
    costs, until = [loss.cost], [is_on_target.bind(0, batch.table, weights)]
    unlimited = proposals
    if limit:
        plan = _plan_within_limit.bind(0, batch.table, proposal_table(proposals), limit)
        proposals = [Proposal(plan, work=2 * batch.work_of_measuring)]
        costs.insert(0, change_cost(batch, 0.0, limit.most))
        until.append(has_few_changes.bind(0, batch.table, limit.most))
    cycle = cooling_cycle(batch.problem)
    schedule = Schedule(tries or cycle, warmth * batch.problem.game.search_temperature, cycle, needs_edit=needs_edit)
    reviews = [loss.review, *reviews]
    search = anneal(
        batch, proposals, costs, schedule, until=until, reviews=reviews, progress=progress, keep_alive=unlimited
    )
    return all_of(loss.reset, search)


def search_cells(
    batch: "Batch",
    tries: int | None = None,
    *,
    weights: np.ndarray | None = None,
    reviews: Sequence[Bound] = (),
    prefers_quick_solving: bool = False,
) -> Stage:
    """Make the level in hand meet the batch's targets, however far from them it is.

    After any coolings on a small solver budget it has `tries`, which by default are one more cooling.
    """
    cool = all_of(batch.measure, anneal_cells(batch, tries, weights=weights, reviews=reviews, warmth=WARMTH))
    budgets = [per_cell * batch.problem.area for per_cell in QUICK_BUDGETS_PER_CELL]
    budgets = [budget for budget in budgets if budget < batch.problem.solver_budget]
    if not (prefers_quick_solving and batch.problem.game.has_own_rules and budgets):
        return all_of(drop_surplus(batch), cool)

    cool_once = cool
    if tries and tries > cooling_cycle(batch.problem):
        cool_once = all_of(batch.measure, anneal_cells(batch, weights=weights, reviews=reviews, warmth=WARMTH))
    start, limit, quick = np.zeros_like(batch.grids[0]), batch.effort[EFFORT_LIMIT : EFFORT_LIMIT + 1], []
    for number, budget in enumerate(budgets):
        again = [stage(_copy_grid, batch.table, start, 0)] if budget in budgets[:number] else []
        quick.append(all_of(*again, assign(limit, budget), cool_once, stage(_is_known, batch.table)))
    no_limit = assign(batch.effort, new_effort())
    keep_start = stage(_copy_grid, batch.table, start, 1)
    return all_of(drop_surplus(batch), keep_start, if_else(first_of(*quick), no_limit, all_of(no_limit, cool)))


def drop_surplus(batch: "Batch") -> Stage:
    """Put floor in place of surplus tiles. On a large map, random edits would add them as fast as find them."""
    return stage(_drop_surplus, batch.table, work=batch.work_of_measuring)


@entry_point
def _copy_grid(level: int, batch: BatchTable, spare: np.ndarray, is_saving: int) -> None:
    """Save the level's tiles in `spare`, or put them back from it."""
    source, destination = (batch.grids[level], spare) if is_saving else (spare, batch.grids[level])
    for y in range(spare.shape[0]):
        for x in range(spare.shape[1]):
            destination[y, x] = source[y, x]


@entry_point
def _is_known(level: int, batch: BatchTable) -> bool:
    is_known = True
    for metric in range(len(batch.metrics)):
        is_known &= batch.readings[level, metric, OUTCOME] != UNKNOWN
    return is_known


@entry_point
def _drop_surplus(level: int, batch: BatchTable) -> None:
    """It reads only the tiles, and leaves the level to be measured."""
    grid, pinned = batch.grids[level], batch.pinned[level]
    for metric in range(len(batch.metrics)):
        if not batch.metrics[metric].is_count:
            continue
        layer, surplus, free = batch.metrics[metric].depends_on, -batch.targets[level, metric, 1], 0
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                if batch.tile_layers[grid[y, x]] & layer:
                    surplus, free = surplus + 1, free + (not pinned[y, x])
        # Each free one has the same chance to go.
        for y in range(grid.shape[0] if surplus > 0 else 0):
            for x in range(grid.shape[1]):
                if batch.tile_layers[grid[y, x]] & layer and not pinned[y, x]:
                    if uniform(batch.streams, level) * free < surplus:
                        grid[y, x], surplus = batch.floor_tile, surplus - 1
                        batch.edits[level] += 1
                    free -= 1
    settle_large_tiles(level, batch, pinned)


@kernel
def _plan_restoring(batch: BatchTable, level: int, number: int, index: int) -> None:
    """Plan, as the write with this index, to restore the changed cell with this number in reading order."""
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            number -= is_changed(batch, level, x, y)
            if number < 0:
                plan_write(batch, index, x, y, batch.drawing[y, x])
                return


@entry_point
def _plan_within_limit(level: int, batch: BatchTable, proposals: ProposalTable, limit: ChangeLimit) -> int:
    """One of these proposals' edits, which also restores as many changed cells as keep the level within the limit."""
    count = 0
    if uniform(batch.streams, level) >= limit.restoring_share[0] or count_changes(batch, level) == 0:
        count = propose(batch, level, proposals)
        if count <= 0:
            return count
    apply_edit(batch, level, count)
    changes = count_changes(batch, level)
    while count == 0 or changes > limit.most[0]:
        _plan_restoring(batch, level, between(batch.streams, level, 0, changes - 1), count)
        exchange(batch, level, count)
        count, changes = count + 1, changes - 1
    undo_edit(batch, level, count)
    return count
