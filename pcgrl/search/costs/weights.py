"""The metrics' weights in the loss: fixed for training and its guard, and adaptive for the search.

With fixed weights, a search can trade one target away for good. Say that a level has no crate and no goal, and adding
either alone costs more than the missing crate does: the search would stay there. So it gives more weight to a target
for as long as that makes no progress.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.runtime.jit import Bound, entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.compose import Stage, all_of, assign
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.costs.open_area import charged_tiles, penalises_open_area
from pcgrl.search.tables import NO_CAP, VALUE, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# The weights are reviewed after as many tries as the map has cells, or this many.
FEWEST_TRIES_PER_REVIEW = 60
# A review multiplies one stalled metric's weight by GROWTH, and those of the metrics that are met by DECAY.
GROWTH, DECAY, MOST_GROWTH = 4.0, 0.7, 4.0**10


def with_priorities(batch: "Batch", weights: np.ndarray) -> np.ndarray:
    """The weights of the loss, for an editor that can swap pieces."""
    return weights * [metric.priority for metric in batch.problem.game.metrics]


def charging_open_area(batch: "Batch", loss: Loss) -> Loss:
    """With the charge for open cells, in a game that has a maze's longest path."""
    game = batch.problem.game
    floors = [tiles for metric in game.metrics if (tiles := charged_tiles(metric, game.tile_names)) is not None]
    if not floors:
        return loss
    penalising = [penalises_open_area(metric) for metric in game.metrics]
    return loss._replace(
        open_layer=batch.metrics.layers.index(floors[-1]), too_open_above=np.flatnonzero(loss.weights * penalising)
    )


class AdaptiveLoss(NamedTuple):
    cost: Cost
    review: Bound
    reset: Stage


class _Review(NamedTuple):
    weights: np.ndarray
    usual_weights: np.ndarray
    last_gaps: np.ndarray
    order: np.ndarray
    """The metrics' numbers, the most basic first."""
    headline: int
    """The metric that is usually far from its target, and is climbed slowly."""
    tries_per_review: int
    next_at: np.ndarray
    """(1,): the number of tries at which the next is due."""


def adaptive_loss(batch: "Batch", weights: np.ndarray, progress: np.ndarray) -> AdaptiveLoss:
    """For the search whose `progress` this is."""
    problem, usual = batch.problem, with_priorities(batch, weights)
    # Counts come first and solvers last, since a solver has little to say of the wrong pieces.
    ranks = [
        (not metric.tile_roles().counted, metric.searches or metric.can_be_unknown, metric.playable is None)
        for metric in problem.game.metrics
    ]
    review = _Review(
        weights=usual.copy(),
        usual_weights=usual,
        last_gaps=np.zeros(len(ranks), np.int64),
        order=np.array(sorted(range(len(ranks)), key=ranks.__getitem__), np.int64),
        headline=problem.names.index(problem.game.headline),
        tries_per_review=max(FEWEST_TRIES_PER_REVIEW, problem.area),
        next_at=np.zeros(1, np.int64),
    )
    return AdaptiveLoss(
        loss_cost(batch, charging_open_area(batch, Loss(review.weights, shuns_won_starts=True))),
        _review_weights.bind(0, batch.table, review, progress),
        all_of(
            assign(review.weights, usual),
            assign(review.last_gaps, NO_CAP),
            assign(review.next_at, review.tries_per_review),
        ),
    )


@entry_point
def _review_weights(level: int, batch: BatchTable, review: _Review, progress: np.ndarray) -> None:
    if progress[0].tries < review.next_at[0]:
        return
    review.next_at[0] += review.tries_per_review
    # Once a level is playable, more weight on a far target would only break the other targets.
    is_climbing = batch.playable[level] and batch.readings[level, review.headline, VALUE] > 0
    has_grown = False
    for index in range(len(review.order)):
        metric = review.order[index]
        gap, usual = abs(batch.gaps[level, metric]), review.usual_weights[metric]
        is_stalled = gap >= review.last_gaps[metric] and not (is_climbing and metric == review.headline)
        if gap == 0:
            review.weights[metric] = max(usual, DECAY * review.weights[metric])
        elif is_stalled and usual and not has_grown:
            review.weights[metric] = min(GROWTH * review.weights[metric], MOST_GROWTH * usual)
            has_grown = True
        review.last_gaps[metric] = gap
