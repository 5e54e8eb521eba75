"""The loss that the search descends: the log loss, with more weight on a target for as long as it makes no progress.

With fixed weights, a search can trade one target away for good. Say that a level has no crate and no goal, and adding
either alone costs more than the missing crate does: the search would stay there.
"""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.edits import copy_readings
from pcgrl.envs.kernels.loss import gap_loss, open_cell_charge
from pcgrl.envs.kernels.readings import gap_of, is_playable, probe_of, read_metric
from pcgrl.envs.kernels.tables import IF_SOLVED, OUTCOME, VALUE, Meter, Scratch, Setup, State
from pcgrl.envs.task import Task
from pcgrl.grid.bitboard import lowest_bit
from pcgrl.metrics.probe import SOLVED
from pcgrl.runtime.jit import kernel

# The weights are reviewed after as many tries as the map has cells, or this many.
FEWEST_TRIES_PER_REVIEW = 60
# A review multiplies one stalled metric's weight by GROWTH, and those of the metrics that are met by DECAY.
GROWTH, DECAY, MOST_GROWTH = 4.0, 0.7, 4.0**10
NEVER_MEASURED = 1 << 62


class SearchWeights(NamedTuple):
    """One search's weights, and what it needs to review them. M counts metrics."""

    weights: np.ndarray
    """(M,): never below the task's log weights."""
    last_gaps: np.ndarray
    """(M,): at the last review."""
    order: np.ndarray
    """(M,): the metrics' numbers, the most basic first."""
    headline: int
    """The metric that is usually far from its target, and is climbed slowly."""
    tries_per_review: int
    tries: np.ndarray
    """(1,): since the last review."""


def search_weights(task: Task) -> SearchWeights:
    """For a new search. Counts come first and solvers last, since a solver has little to say of the wrong pieces."""
    ranks = [
        (not metric.tile_roles().counted, metric.searches or metric.can_be_unknown, metric.playable is None)
        for metric in task.game.metrics
    ]
    return SearchWeights(
        weights=task.log_weights.copy(),
        last_gaps=np.full(len(ranks), NEVER_MEASURED, np.int64),
        order=np.array(sorted(range(len(ranks)), key=ranks.__getitem__), np.int64),
        headline=task.names.index(task.game.headline),
        tries_per_review=max(FEWEST_TRIES_PER_REVIEW, task.area),
        tries=np.zeros(1, np.int64),
    )


@kernel
def _metric_loss(meter: Meter, search: SearchWeights, metric: int, readings: np.ndarray, targets: np.ndarray) -> float:
    gap = abs(gap_of(meter, metric, readings, targets))
    is_solved = meter.metrics[metric].playable_if == IF_SOLVED and readings[metric, OUTCOME] == SOLVED
    if is_solved and readings[metric, VALUE] == 0:
        # A level that starts won is further from a puzzle than one with no solution: it lacks the pieces for one.
        gap *= 2
    return search.weights[metric] * gap_loss(meter, metric, gap)


@kernel
def level_loss(meter: Meter, setup: Setup, state: State, level: int, search: SearchWeights) -> float:
    """It is 0 just if every target is met."""
    readings, targets, loss = state.readings[level], state.targets[level], 0.0
    for metric in range(len(readings)):
        loss += _metric_loss(meter, search, metric, readings, targets)
    return loss + open_cell_charge(meter, setup, readings, targets, state.counts[level])


@kernel
def edit_loss(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    search: SearchWeights,
    changed: int,
    edited: int,
    most: float,
) -> float:
    """Measure an edit that has `changed` these layers into `scratch.trials[0]`, and return the level's new loss.

    It gives up, and returns infinity, once the loss is sure to exceed `most`. That spares the solver many edits.
    """
    trial, counts, targets, loss = scratch.trials[0], state.counts[level], state.targets[level], 0.0
    copy_readings(state.readings[level], trial)
    for metric in range(len(trial)):
        row = meter.metrics[metric]
        if row.is_count:
            trial[metric, VALUE] = counts[lowest_bit(np.uint64(row.depends_on))]
        if row.is_count or not changed & row.depends_on:
            loss += _metric_loss(meter, search, metric, trial, targets)
    probe = probe_of(meter, changed, edited, state.grids[level], state.boards[level], counts, trial, scratch)
    for metric in range(len(trial)):
        row = meter.metrics[metric]
        if changed & row.depends_on and not row.is_count:
            if loss > most:
                return math.inf
            read_metric(meter, metric, probe, trial)
            loss += _metric_loss(meter, search, metric, trial, targets)
    return loss + open_cell_charge(meter, setup, trial, targets, counts)


@kernel
def review_weights(meter: Meter, setup: Setup, state: State, level: int, search: SearchWeights) -> bool:
    """Call it once a try. Returns whether a review was due, after which the level's loss must be worked out again."""
    search.tries[0] += 1
    if search.tries[0] < search.tries_per_review:
        return False
    readings, has_grown, search.tries[0] = state.readings[level], False, 0
    # Once a level is playable, more weight on a far target would only break the other targets.
    is_climbing = is_playable(meter, readings) and readings[search.headline, VALUE] > 0
    for metric in search.order:
        gap, usual = abs(gap_of(meter, metric, readings, state.targets[level])), setup.log_weights[metric]
        is_stalled = gap >= search.last_gaps[metric] and not (is_climbing and metric == search.headline)
        if gap == 0:
            search.weights[metric] = max(usual, DECAY * search.weights[metric])
        elif is_stalled and usual and not has_grown:
            search.weights[metric] = min(GROWTH * search.weights[metric], MOST_GROWTH * usual)
            has_grown = True
        search.last_gaps[metric] = gap
    return True
