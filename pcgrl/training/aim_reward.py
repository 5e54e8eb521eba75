"""The reward of narrow without lookahead. Stored runs resume by it, so a change to its figures needs a new name."""

import math
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.envs.kernels.loss import CELL_CHARGE, HALF_CHARGE_AT
from pcgrl.envs.task import Task
from pcgrl.metrics.paths.diameter import Diameter

if TYPE_CHECKING:
    from pcgrl.training.rewards import Levels, Transition

# A priority is there to steer the search and the guard. At its full size it would make a policy timid.
HIGHEST_PRIORITY_WEIGHT = 3
# Walls may fall to this share of a start map's for nothing.
WALLS_KEPT = 0.7
# Measuring is free from this share of the step budget on, so that a policy that is stuck tries anything.
FREE_FROM = 2 / 3


def aim_reward(
    step: "Transition",
    task: Task,
    success_bonus: float,
    gap_weight: float | None = None,
    largest_change: float | None = None,
    wall_weight: float = 0.5,
    measurement_cost: float = 0.005,
    refusal_cost: float = 0.015,
) -> np.ndarray:
    """The fall in `_badness`, clipped, plus a bonus for meeting every target, less the guard's costs."""
    before, after, guard = step.before, step.after, task.settings.guard
    # With no guard to undo a slip, one that cost its full price would teach a policy never to edit.
    gap_weight = (0.1 if guard else 0.3) if gap_weight is None else gap_weight
    largest_change = (1.0 if guard else 0.6) if largest_change is None else largest_change

    edited, rewards = np.flatnonzero(after.edits != before.edits), success_bonus * step.succeeded
    was, now = _badness(task, (before, after), edited, gap_weight, wall_weight)
    if guard:
        costs = np.full(len(rewards), measurement_cost + refusal_cost)
        costs[edited] = measurement_cost
        fade = np.maximum(0, 1 - before.steps / (FREE_FROM * task.max_steps))
        rewards -= costs * fade * (after.measurements > before.measurements)
    rewards[edited] += np.clip(was - now, -largest_change, largest_change)
    return rewards


def _badness(
    task: Task, moments: tuple["Levels", ...], which: np.ndarray, gap_weight: float, wall_weight: float
) -> np.ndarray:
    """(moments, levels): the log loss, the controls' gaps, and charges for too much floor and for too few walls."""
    game = task.game
    gaps = np.stack([levels.gap_table[which] for levels in moments])
    counts = np.stack([levels.tile_counts[which] for levels in moments])
    weights = np.minimum(task.log_weights, np.maximum(task.weights, HIGHEST_PRIORITY_WEIGHT))
    is_linear = np.array([metric.linear for metric in game.metrics])
    # The logarithm of a wide gap hardly notices one edit, so a control's gap also counts in full.
    slopes = weights * is_linear + gap_weight * np.minimum(weights, 1) * [name in task.controls for name in task.names]
    distances = np.abs(gaps).astype(float)
    badness = np.log1p(distances) @ (weights * ~is_linear) + distances @ slopes

    for index, metric in enumerate(game.metrics):
        if isinstance(metric, Diameter) and weights[index]:
            excess, floor = np.maximum(0, -gaps[..., index]), [name not in metric.walls for name in game.tile_names]
            badness += CELL_CHARGE * counts[..., floor].sum(axis=-1) * excess / (HALF_CHARGE_AT + excess)
    if game.legend.wall:
        wall = game.characters.index(game.legend.wall)
        fewest = WALLS_KEPT * game.start_shares[wall] * task.area
        badness += wall_weight / math.sqrt(task.area) * np.maximum(0, fewest - counts[..., wall])
    return badness
