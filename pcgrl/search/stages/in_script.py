"""The stages that a level in a style gets if its game is in PuzzleScript, where each measurement is a whole solve."""

from collections.abc import Sequence

import numpy as np

from pcgrl.grid.rng import uniform
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import Bound, entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.anneal import Proposal, Schedule, anneal, new_progress
from pcgrl.search.compose import FAIL, PASS, Stage, all_of, assign, if_else, optional, stage
from pcgrl.search.costs.effort import effort_limit
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.costs.style import editing_prices, style_cost
from pcgrl.search.proposals import ProposalContext
from pcgrl.search.puzzlescript.copies import example_arrangements, is_no_copy
from pcgrl.search.puzzlescript.nudging import plan_removal, stir
from pcgrl.search.puzzlescript.proposals import is_one_formation, loose_tiles
from pcgrl.search.styled.formations import entity_table
from pcgrl.search.styled.placing import place_entities
from pcgrl.search.tables import BatchTable
from pcgrl.styles.terrain import bit_mask

# An edit can gain the whole of a puzzle's loss by luck, and mending a flaw takes many solves. So flaws cost this many
# times as much as usual, and a level hardly ever has one.
FLAW_FACTOR = 8


def puzzle_prices(prices: np.ndarray) -> np.ndarray:
    dearer = prices.copy()
    for flaw in ("unseen", "island", "misplaced"):
        dearer[flaw] *= FLAW_FACTOR
    return dearer


def place_puzzle(context: ProposalContext) -> Stage:
    """Half the time as few entities as the targets allow, which is quickest to solve. Some games need more."""
    batch, problem = context.batch, context.batch.problem
    entities = entity_table(problem, places_formations=True)
    entities.groups["usual"] = 0
    usual, fewest = (
        stage(place_entities, batch.table, context.style, each) for each in (context.entities, LaidOut(entities))
    )
    if is_one_formation(problem):
        return all_of(fewest, stage(stir, batch.table, context.style, loose_tiles(problem)))
    return if_else(stage(_toss_coin, batch.table), usual, fewest)


def anneal_within_effort(
    context: ProposalContext,
    proposals: Sequence[Proposal],
    costs: Sequence[Cost],
    schedule: Schedule,
    until: Sequence[Bound],
    reviews: Sequence[Bound],
    progress: np.ndarray,
) -> Stage:
    """As `anneal`. It does not end on a copy of an example."""
    batch, effort = context.batch, effort_limit(context.batch, progress)
    until = [*until, is_no_copy.bind(0, *_copy_terms(context))]
    costs = [*costs, effort.cost]
    search = anneal(
        batch, proposals, costs, schedule, until=until, reviews=reviews, progress=progress, prepare=effort.begin
    )
    return if_else(search, effort.end, all_of(effort.end, FAIL))


def tidy(context: ProposalContext) -> Stage:
    """Remove the entities that a finished level can do without, but for players and what the win conditions name."""
    batch, rules = context.batch, context.batch.problem.game.script_rules()
    assert rules and context.style
    named = [one for win in rules.script.wins for side in (win.subject, win.on) if side for one in side.objects]
    kept = np.isin(batch.problem.game.tile_names, [*rules.players, *rules.tiles_with(named)])
    if not (spare := loose_tiles(batch.problem) & ~bit_mask(kept)):
        return PASS
    passed, progress = np.zeros(1, np.int64), new_progress()
    removal, effort = plan_removal.bind(0, batch.table, context.style, spare, passed), effort_limit(batch, progress)
    costs = [style_cost(batch, context.style, editing_prices()), loss_cost(batch, Loss(batch.problem.weights))]
    schedule = Schedule(batch.problem.area, 0.0)
    search = anneal(
        batch, [Proposal(removal)], [*costs, effort.cost], schedule, progress=progress, prepare=effort.begin
    )
    return all_of(assign(passed, 0), optional(search), effort.end, stage(is_no_copy, *_copy_terms(context)))


def _copy_terms(context: ProposalContext) -> tuple[object, ...]:
    style = context.batch.problem.style
    assert style
    return context.batch.table, bit_mask(style.terrain.is_entity), example_arrangements(style)


@entry_point
def _toss_coin(level: int, batch: BatchTable) -> bool:
    return uniform(batch.streams, level) < 0.5
