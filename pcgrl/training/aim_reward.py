"""The rewards `ratchet`, which narrow trains with, and `aim`, which it refines.

Stored runs resume by these, so a change to a figure needs a new name, or an option that a preset gives.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.search.costs.loss import CELL_CHARGE, HALF_CHARGE_AT
from pcgrl.search.costs.open_area import charged_tiles, longest_walks
from pcgrl.training.transition import Levels, Transition

# A priority is there to steer the search and the guard. At its full size it would make a policy timid.
HIGHEST_PRIORITY_WEIGHT = 3
# Measuring is free from this share of the step budget on, so that a policy that is stuck tries anything.
FREE_FROM = 2 / 3
# With a clip, breaking a level in one step and mending it in several pays. On a small map a policy does nothing else.
FEWEST_CELLS_TO_CLIP = 64
WIDEST_GAP_PER_CELL = 3
BADNESS_PARTS = 2
# The share of a count's target range that is free of `clutter_weight`.
UNCLUTTERED_SHARE = 0.4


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
    open_cell_charge: float = CELL_CHARGE
    """While a maze's longest path is too long."""
    joins_first: bool = False
    """A maze's longest path counts for nothing while it has too many regions, so that joining them always pays."""
    clutter_weight: float = 0
    """For each entity in the upper part of the range that its count may have."""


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
    given = (gap_weight, largest_change, wall_weight, walls_kept, measurement_cost, refusal_cost, playable_weight)
    prices = _with_options(_usual_prices(task), given)
    if not task.settings.guard:
        prices = prices._replace(measurement_cost=0, refusal_cost=0)
    edited, falls = _falls(step, task, prices)
    rewards = _bonuses_and_costs(step, task, prices, success_bonus, edited)
    rewards[edited] += np.clip(falls.sum(axis=1), -prices.largest_change, prices.largest_change)
    return rewards


class RatchetReward:
    """As `aim_reward`, but repairing a level only refunds what breaking it was charged, so progress is paid once.

    With a clip alone, a level that is broken in one step and repaired in several pays each time. Each part of
    `_badness` has its own account, so that walling up a map still pays while its path is longer than it was.
    """

    def __init__(
        self,
        task: Task,
        success_bonus: float,
        gap_weight: float | None = None,
        largest_change: float | None = None,
        wall_weight: float | None = None,
        walls_kept: float | None = None,
        measurement_cost: float | None = None,
        refusal_cost: float | None = None,
        playable_weight: float | None = None,
        largest_charge: float | None = None,
        open_cell_charge: float | None = None,
        joins_first: bool | None = None,
        clutter_weight: float | None = None,
    ) -> None:
        given = (gap_weight, largest_change, wall_weight, walls_kept, measurement_cost, refusal_cost, playable_weight)
        self._task, self._success_bonus = task, success_bonus
        # With no guard, splitting a maze would let a policy spoil its path for nothing, and be paid for it anew.
        of_mazes = (open_cell_charge, joins_first and task.settings.guard)
        self._prices = _with_options(RUGGED if task.game.is_rugged else GUARDED, (*given, *of_mazes, clutter_weight))
        self._largest_charge = self._prices.largest_change if largest_charge is None else largest_charge
        # (levels, parts): how much worse each is than at its best in this episode, and what it was charged for that.
        self._setbacks = self._charges = np.zeros((0, BADNESS_PARTS))

    def __call__(self, step: Transition) -> np.ndarray:
        edited, falls = _falls(step, self._task, self._prices)
        if self._task.settings.guard and not self._task.settings.lenient_guard:
            # The guard takes back the edit that would break a level, so there is nothing to keep account of.
            earned = np.maximum(falls.sum(axis=1), -self._largest_charge)
        else:
            earned = self._settle(step, edited, falls)
        rewards = _bonuses_and_costs(step, self._task, self._prices, self._success_bonus, edited)
        rewards[edited] += np.minimum(earned, self._prices.largest_change)
        return rewards

    def _settle(self, step: Transition, edited: np.ndarray, falls: np.ndarray) -> np.ndarray:
        """Update the accounts of the edited levels, and return what each has earned."""
        if not len(self._setbacks):
            self._setbacks, self._charges = np.zeros((2, len(step.succeeded), BADNESS_PARTS))
        is_new = step.before.steps == 0
        self._setbacks[is_new] = self._charges[is_new] = 0

        setbacks, charges = self._setbacks[edited], self._charges[edited]
        rises, repairs = np.maximum(-falls, 0), np.clip(falls, 0, setbacks)
        progress, charge = np.maximum(falls, 0) - repairs, np.minimum(rises, self._largest_charge)
        refund = charges * np.divide(repairs, setbacks, out=np.zeros_like(repairs), where=repairs > 0)
        self._setbacks[edited] = setbacks + rises - repairs
        self._charges[edited] = charges + charge - refund
        return (progress + refund - charge).sum(axis=1)

    def state_dict(self) -> dict[str, np.ndarray]:
        return {"setbacks": self._setbacks, "charges": self._charges}

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        self._setbacks, self._charges = state["setbacks"], state["charges"]


def _with_options(usual: Prices, given: Sequence[float | None]) -> Prices:
    """`given` holds the first of the prices, with None for the usual one."""
    options: dict[str, Any] = {name: own for name, own in zip(Prices._fields, given, strict=False) if own is not None}
    return usual._replace(**options)


def _falls(step: Transition, task: Task, prices: Prices) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the levels that this step changed, and the fall in each part of their badness."""
    edited = np.flatnonzero(step.after.edits != step.before.edits)
    was, now = _badness(task, (step.before, step.after), edited, prices)
    return edited, was - now


def _bonuses_and_costs(
    step: Transition, task: Task, prices: Prices, success_bonus: float, edited: np.ndarray
) -> np.ndarray:
    """What is paid outside the clip: for success and for becoming playable, less the costs of measuring."""
    before, after = step.before, step.after
    costs = np.full(len(step.succeeded), float(prices.measurement_cost + prices.refusal_cost))
    costs[edited] = prices.measurement_cost
    fade = np.maximum(0, 1 - before.steps / (FREE_FROM * task.max_steps))
    rewards = success_bonus * step.succeeded - costs * fade * (after.measurements > before.measurements)
    return rewards + prices.playable_weight * (after.playable.astype(int) - before.playable)


def _badness(task: Task, moments: tuple[Levels, ...], which: np.ndarray, prices: Prices) -> np.ndarray:
    """(moments, levels, 2): the log loss with the controls' gaps, and the price of floor, clutter and too few walls."""
    game = task.game
    gaps = np.stack([levels.gap_table[which] for levels in moments])
    counts = np.stack([levels.tile_counts[which] for levels in moments])
    if prices.joins_first:
        is_in_pieces = (gaps[..., [metric.counts_regions for metric in game.metrics]] < 0).any(axis=(0, 2))
        gaps *= ~np.outer(is_in_pieces, longest_walks(game.metrics))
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
    of_gaps = np.log1p(distances) @ (weights * ~is_linear) + np.minimum(distances, widest) @ slopes

    of_tiles = np.zeros_like(of_gaps)
    for index, metric in enumerate(game.metrics):
        if (charged := charged_tiles(metric, game.tile_names)) is not None and weights[index]:
            excess, floor = np.maximum(0, -gaps[..., index]), [name in charged for name in game.tile_names]
            of_tiles += prices.open_cell_charge * counts[..., floor].sum(axis=-1) * excess / (HALF_CHARGE_AT + excess)
    if prices.clutter_weight:
        of_tiles += prices.clutter_weight * np.stack([_clutter(task, levels)[which] for levels in moments])
    if game.legend.wall:
        wall = game.characters.index(game.legend.wall)
        fewest = prices.walls_kept * game.start_shares[wall] * task.area
        of_tiles += prices.wall_weight / math.sqrt(task.area) * np.maximum(0, fewest - counts[..., wall])
    return np.stack([of_gaps, of_tiles], axis=-1)


def _clutter(task: Task, levels: Levels) -> np.ndarray:
    """By level. A surplus is left to its gap."""
    clutter, values, targets = np.zeros(len(levels.steps)), levels.metrics, levels.targets
    for name in task.game.entity_counts:
        low, high = targets[name].T
        clutter += np.maximum(0, np.minimum(values[name], high) - low - UNCLUTTERED_SHARE * (high - low))
    return clutter
