"""The reward of narrow without lookahead. Stored runs resume by it, so a change to its figures needs a new name."""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.search.costs.loss import CELL_CHARGE, HALF_CHARGE_AT
from pcgrl.search.costs.open_area import charged_tiles
from pcgrl.training.transition import Levels, Transition

# A priority is there to steer the search and the guard. At its full size it would make a policy timid.
HIGHEST_PRIORITY_WEIGHT = 3
# Measuring is free from this share of the step budget on, so that a policy that is stuck tries anything.
FREE_FROM = 2 / 3
# With a clip, breaking a level in one step and mending it in several pays. On a small map a policy does nothing else.
FEWEST_CELLS_TO_CLIP = 64
WIDEST_GAP_PER_CELL = 3


class Prices(NamedTuple):
    gap_weight: float
    """Of a control's gap itself, beside its logarithm."""
    largest_change: float
    wall_weight: float
    walls_kept: float
    """Walls may fall to this share of a start map's for nothing."""
    measurement_cost: float = 0
    refusal_cost: float = 0
    """On top of `measurement_cost`, for an edit that the guard takes back."""
    playable_weight: float = 0
    """Outside the clip: paid when a level becomes playable, and charged when it ceases to be."""


GUARDED = Prices(0.1, 1.0, 1.0, 0.7, 0.01, 0.04)
# With no guard to undo a slip, one that cost its full price would teach a policy never to edit.
UNGUARDED = Prices(0.3, 0.6, 0.5, 0.7)
# Here a clip would hide the rare large gains, and a charge for trying teaches a policy to give up.
RUGGED = Prices(0.05, math.inf, 0.7, 0.4)


def _usual_prices(task: Task) -> Prices:
    if task.game.is_rugged or task.settings.guard:
        return RUGGED if task.game.is_rugged else GUARDED
    if task.area < FEWEST_CELLS_TO_CLIP:
        return UNGUARDED._replace(largest_change=math.inf)
    # A piece can only be moved by way of a level that is not playable.
    return UNGUARDED if task.game.pieces else UNGUARDED._replace(playable_weight=0.5)


def aim_reward(
    step: Transition,
    task: Task,
    success_bonus: float,
    gap_weight: float | None = None,
    largest_change: float | None = None,
    wall_weight: float | None = None,
    walls_kept: float | None = None,
    measurement_cost: float | None = None,
    refusal_cost: float | None = None,
    playable_weight: float | None = None,
) -> np.ndarray:
    """The fall in `_badness`, clipped, plus a bonus for meeting every target, less the guard's costs."""
    before, after, guard = step.before, step.after, task.settings.guard
    usual = _usual_prices(task)
    given = (gap_weight, largest_change, wall_weight, walls_kept, measurement_cost, refusal_cost, playable_weight)
    prices = Prices(*(default if own is None else own for own, default in zip(given, usual, strict=True)))

    edited, rewards = np.flatnonzero(after.edits != before.edits), success_bonus * step.succeeded
    was, now = _badness(task, (before, after), edited, prices)
    if guard:
        costs = np.full(len(rewards), float(prices.measurement_cost + prices.refusal_cost))
        costs[edited] = prices.measurement_cost
        fade = np.maximum(0, 1 - before.steps / (FREE_FROM * task.max_steps))
        rewards -= costs * fade * (after.measurements > before.measurements)
    rewards[edited] += np.clip(was - now, -prices.largest_change, prices.largest_change)
    return rewards + prices.playable_weight * (after.playable.astype(int) - before.playable)


def _badness(task: Task, moments: tuple[Levels, ...], which: np.ndarray, prices: Prices) -> np.ndarray:
    """(moments, levels): the log loss, the controls' gaps, and charges for too much floor and for too few walls."""
    game = task.game
    gaps = np.stack([levels.gap_table[which] for levels in moments])
    counts = np.stack([levels.tile_counts[which] for levels in moments])
    weights = np.minimum(task.log_weights, np.maximum(task.weights, HIGHEST_PRIORITY_WEIGHT))
    is_linear = np.array([metric.linear for metric in game.metrics])
    # The logarithm of a wide gap hardly notices one edit, so a control's gap also counts in full.
    is_control = [name in task.controls for name in task.names]
    slopes = weights * is_linear + prices.gap_weight * np.minimum(weights, 1) * is_control
    distances = np.abs(gaps).astype(float)
    # An unknown value's gap is in the hundreds or more. In full, it would drown the rewards of a whole rollout.
    widest = [
        max(WIDEST_GAP_PER_CELL * task.area, 2 * most) if metric.can_be_unknown and not metric.linear else math.inf
        for metric, (_, most) in zip(game.metrics, task.control_ranges, strict=True)
    ]
    badness = np.log1p(distances) @ (weights * ~is_linear) + np.minimum(distances, widest) @ slopes

    for index, metric in enumerate(game.metrics):
        if (charged := charged_tiles(metric, game.tile_names)) is not None and weights[index]:
            excess, floor = np.maximum(0, -gaps[..., index]), [name in charged for name in game.tile_names]
            badness += CELL_CHARGE * counts[..., floor].sum(axis=-1) * excess / (HALF_CHARGE_AT + excess)
    if game.legend.wall:
        wall = game.characters.index(game.legend.wall)
        fewest = prices.walls_kept * game.start_shares[wall] * task.area
        badness += prices.wall_weight / math.sqrt(task.area) * np.maximum(0, fewest - counts[..., wall])
    return badness
