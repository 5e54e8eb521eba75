"""Placing pieces, enemies and loot on a finished plan, whose terrain stays as it is."""

import numpy as np

from pcgrl.search.compose import PASS, Stage, all_of, assign, equals, first_of, negated, optional, retry
from pcgrl.search.stages.attempt import AttemptState
from pcgrl.search.stages.in_style import MISPLACED_ENTITIES, StyleStages
from pcgrl.search.styled.inspection import MISPLACED, Inspector
from pcgrl.styles.style import Style
from pcgrl.styles.terrain import Terrain

# The entities are placed afresh this many times before any may stand where the examples have none.
STRICT_PLACINGS = 2
MOVED_ENTITIES = "new places for the entities that the plan had"


def furnishing_stages(attempt: AttemptState, plan: np.ndarray) -> StyleStages:
    batch = attempt.batch
    assert batch.style and batch.problem.style
    table = batch.style._replace(grounds=_grounds(batch.problem.style, plan)[: len(batch.style.grounds)])
    return StyleStages(attempt, Inspector(batch), table, edits_terrain=False)


def furnish(stages: StyleStages, plan: np.ndarray) -> Stage:
    """The plan's own entities stay, unless the targets cannot be met so, or nothing is left to add."""
    attempt, problem = stages.attempt, stages.batch.problem
    assert problem.style
    terrain, as_drawn = problem.style.terrain, Terrain(problem.game, [plan])
    kinds = terrain.of(plan)
    # Without examples to show how, the search could not put the plan's art or rows together again.
    is_movable = (terrain.is_entity & as_drawn.is_entity & (terrain.in_formation | ~as_drawn.in_formation))[plan]

    def placed_on(start: np.ndarray, check: Stage) -> Stage:
        fixed = terrain.is_entity[start] | ~(terrain.is_ground[kinds] | np.isin(start, terrain.doors[:1]))
        place = all_of(assign(attempt.grid, start), assign(stages.batch.pinned[0], fixed), stages.measure, stages.place)
        strictly = all_of(place, check, optional(stages.plan), stages.meet_targets(may_misplace=False))
        return first_of(retry(STRICT_PLACINGS, strictly), all_of(place, check, stages.meet_targets()))

    if is_movable.any():
        emptied = np.where(is_movable, terrain.tiles[kinds], plan).astype(np.uint8)
        moved = all_of(placed_on(emptied, PASS), attempt.note(MOVED_ENTITIES))
        furnished = first_of(placed_on(plan, negated(equals(attempt.grid, plan))), moved)
    else:
        furnished = placed_on(plan, PASS)
    return all_of(furnished, first_of(stages.finds_no(MISPLACED), attempt.note(MISPLACED_ENTITIES)), stages.note_rooms)


def _grounds(style: Style, plan: np.ndarray) -> np.ndarray:
    """An entity stands on what it does in the examples, or else in the plan. Failing both, any ground will do."""
    kinds, grounds = style.terrain.of(plan), style.grounds.copy()
    in_plan = np.bitwise_or.reduce(1 << kinds[style.terrain.is_ground[kinds]])
    for tile in np.flatnonzero(style.terrain.is_on_ground):
        as_drawn, as_examples = np.bitwise_or.reduce(1 << kinds[plan == tile]), style.grounds[tile] & in_plan
        if style.tile_counts[tile]:
            grounds[tile] = as_examples or as_drawn or in_plan
        else:
            grounds[tile] = as_drawn or as_examples or in_plan
    return grounds
