"""The search for a level's targets in a style, which redraws blocks of terrain and moves entities."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.metrics.probe import UNKNOWN
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import Bound, entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.anneal import Proposal, Schedule, anneal, new_progress
from pcgrl.search.compose import PASS, Stage, stage
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.costs.rooms import room_cost
from pcgrl.search.costs.style import episode_prices, style_cost
from pcgrl.search.costs.weights import with_priorities
from pcgrl.search.proposals import ProposalContext, proposals_for
from pcgrl.search.readings import is_on_target
from pcgrl.search.styled.formations import entity_table
from pcgrl.search.styled.rooms import measure_rooms
from pcgrl.search.tables import NO_CAP, OUTCOME, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# The tries in one cooling: for each cell of the map, at least, and at most.
CYCLE_PER_CELL, SHORTEST_CYCLE, LONGEST_CYCLE = 2, 1000, 4000
# Each cooling charges this share of what the last did for straying from the examples' shares.
FADING = 0.5
WIDE_GAP = 20

LearnedProposal = Callable[[ProposalContext], Proposal]


def episode_context(batch: "Batch") -> ProposalContext:
    """What the proposals of an env's episodes read, for the search as for a policy."""
    entities = LaidOut(entity_table(batch.problem, places_formations=False))
    return ProposalContext(batch, batch.style_table, entities, episode_prices(batch))


def block_cycle(batch: "Batch") -> int:
    return min(LONGEST_CYCLE, max(SHORTEST_CYCLE, CYCLE_PER_CELL * batch.problem.area))


def anneal_blocks(
    context: ProposalContext,
    tries: int,
    *,
    weights: np.ndarray | None = None,
    edits_terrain: bool = True,
    keeps_habits: bool = True,
    learned: LearnedProposal | None = None,
    costs: Sequence[Cost] = (),
    until: Sequence[Bound] = (),
    reviews: Sequence[Bound] = (),
    patience: int = NO_CAP,
    needs_edit: bool = False,
) -> Stage:
    """Edit a measured level until it meets its targets and the checks in `until`. `costs` come before the style's.

    If it `keeps_habits`, a dungeon also pays for rooms and places that no example has.
    """
    assert context.style and context.prices is not None
    batch, style = context.batch, context.style
    prices, progress, cycle = context.prices.copy(), new_progress(), block_cycle(batch)
    context, weights = context._replace(prices=prices), batch.problem.weights if weights is None else weights
    terrain, entities = proposals_for("terrain", context) if edits_terrain else [], proposals_for("entities", context)
    entities += [learned(context)] if learned else []
    flaws, loss = style_cost(batch, style, prices), loss_cost(batch, Loss(with_priorities(batch, weights)))
    rooms, prepare = [], PASS
    if context.rooms:
        entities += proposals_for("contents", context)
        terrain += proposals_for("doors", context) if edits_terrain else []
        rooms = [room_cost(context.measure_rooms, context.rooms)] if keeps_habits else []
        prepare = stage(measure_rooms, batch.table, context.rooms)
    review = _scale_to_gaps.bind(0, batch.table, progress, cycle, prices, float(prices["mismatch"][0]))
    schedule = Schedule(tries, batch.problem.game.search_temperature, cycle, patience=patience, needs_edit=needs_edit)
    costs, until = (
        [*costs, flaws, *rooms, loss],
        [is_on_target.bind(0, batch.table, weights), *until],
    )
    reviews = [review, *reviews]
    if not batch.problem.game.puzzlescript:
        edits = terrain + entities
        return anneal(batch, edits, costs, schedule, until=until, reviews=reviews, progress=progress, prepare=prepare)
    # Imported only here, so that other games need not load the language.
    from pcgrl.search.puzzlescript.proposals import puzzle_proposals
    from pcgrl.search.stages.in_script import anneal_within_effort

    proposals = puzzle_proposals(context, terrain, entities, flaws)
    return anneal_within_effort(context, proposals, costs, schedule, until, reviews, progress)


@entry_point
def _scale_to_gaps(
    level: int, batch: BatchTable, progress: np.ndarray, cycle: int, prices: np.ndarray, mismatch: float
) -> None:
    """The logarithm of a wide gap hardly notices an edit, so all else must count for less beside it."""
    widest = WIDE_GAP
    for metric in range(len(batch.metrics)):
        if batch.readings[level, metric, OUTCOME] != UNKNOWN:
            widest = max(widest, abs(batch.gaps[level, metric]))
    progress[0].temperature_scale = WIDE_GAP / widest
    for _ in range(min(64, progress[0].tries // cycle)):
        mismatch *= FADING
    prices[0].mismatch = progress[0].temperature_scale * mismatch
