"""The proposals of the search for a PuzzleScript level."""

from typing import TYPE_CHECKING

import numpy as np

from pcgrl.search.accept import Cost
from pcgrl.search.anneal import Proposal
from pcgrl.search.puzzlescript.goals import setting_goals
from pcgrl.search.puzzlescript.nudging import plan_nudge
from pcgrl.styles.terrain import bit_mask

if TYPE_CHECKING:
    from pcgrl.search.problem import Problem
    from pcgrl.search.proposals import ProposalContext

# Beside a share of 1 each for the style's terrain and its entities. And of all draws, those that set the goal anew.
NUDGE_SHARE, GOAL_SHARE = 0.5, 0.5


def puzzle_proposals(
    context: "ProposalContext", terrain: list[Proposal], entities: list[Proposal], style_cost: Cost
) -> list[Proposal]:
    """From the style's own. Those for entities would scatter a puzzle that is one formation."""
    batch, problem, rules = context.batch, context.batch.problem, context.batch.problem.game.script_rules()
    assert rules
    nudge = Proposal(plan_nudge.bind(0, batch.table, context.style, loose_tiles(problem)), NUDGE_SHARE)
    edits = [*terrain, *([] if is_one_formation(problem) else entities), nudge]
    share = sum(edit.share for edit in edits) * GOAL_SHARE / (1 - GOAL_SHARE)
    return [*edits, *(goal._replace(share=share) for goal in setting_goals(context, rules, edits, style_cost))]


def is_one_formation(problem: "Problem") -> bool:
    """Whether the examples' players stand in a formation, such as a ring around the crates."""
    return bool(_formed_players(problem).any())


def loose_tiles(problem: "Problem") -> int:
    """A bit mask of the entities, but for players in a formation."""
    assert problem.style
    return bit_mask(problem.style.terrain.is_entity & ~_formed_players(problem))


def _formed_players(problem: "Problem") -> np.ndarray:
    rules = problem.game.script_rules()
    assert rules and problem.style
    is_player = np.isin(problem.game.tile_names, rules.players)
    are_always_several = all(is_player[grid].sum() > 1 for grid in problem.style.grids)
    return problem.style.terrain.in_formation & is_player & are_always_several
