"""The loss: how far a level is from its targets. Training, lookahead, the guard and the search all use this one.

It sums weight x log(1 + gap) over the metrics, so that far targets do not drown near ones. Scores never use it.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import lowest_bit, non_negative
from pcgrl.grid.logarithms import log
from pcgrl.metrics.probe import READING_COLUMNS, SOLVED, UNKNOWN
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.accept import Cost
from pcgrl.search.edits import edited_cell
from pcgrl.search.readings import gap_of, is_playable, judge_level, probe_of, read_metric
from pcgrl.search.tables import IF_SOLVED, NO_CAP, OUTCOME, VALUE, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# The charge for an open cell, and the excess at which half of it is due.
CELL_CHARGE, HALF_CHARGE_AT = 0.15, 0.5
# A loop has to be cut before it can be walled up, and cutting it may double the longest path.
MOST_EXCESS = 4
NO_LAYER = -1
NOT_YET = -1
"""See `Batch.first_accepted`."""
_LOGS = log.py_func(1 + np.arange(512))


class Loss(NamedTuple):
    weights: np.ndarray
    """(metrics,)"""
    slope: float = 0.0
    """Each gap itself also counts this much, since the logarithm of a wide one hardly notices an edit."""
    open_layer: int = NO_LAYER
    """The layer whose cells `open_area_loss` charges for, if any."""
    too_open_above: np.ndarray = np.zeros(0, np.int64)
    """The numbers of the metrics that are too high when too much is open."""
    shuns_won_starts: bool = False
    """A level that starts won counts as further from a puzzle than one with no solution: it lacks the pieces."""
    capped_above: np.ndarray = np.zeros(0, np.int64)
    """The numbers of the metrics that count as at most MOST_EXCESS above their targets."""


def loss_cost(batch: "Batch", loss: Loss) -> Cost:
    """It measures the edit, and keeps the level's readings and gaps up to date."""
    settle = _settle.bind(0, 0, 0, batch.table, batch.accepted, batch.first_accepted)
    return Cost(_price.bind(0, 0, 0.0, batch.table, LaidOut(loss)), settle, True)


def measuring_only(batch: "Batch") -> Cost:
    """In place of `loss_cost` where every edit is kept: it measures the edit, and spends no time on its price."""
    return Cost(_measure_edit.bind(0, 0, 0.0, batch.table, batch.accepted, batch.first_accepted), None, True)


@kernel
def gap_loss(batch: BatchTable, metric: int, gap: int) -> float:
    """log(1 + gap), or for a linear metric the gap itself."""
    gap = abs(gap)
    if batch.metrics[metric].is_linear:
        return float(gap)
    return _LOGS[np.uint64(gap)] if gap < len(_LOGS) else log(1 + gap)


@kernel
def open_area_loss(batch: BatchTable, level: int, loss: Loss, readings: np.ndarray) -> float:
    """A charge for each open cell while a maze is too long or in pieces.

    A short longest path needs the whole open area to shrink, and most of those edits change no metric.
    """
    if loss.open_layer == NO_LAYER:
        return 0.0
    excess = 0
    for index in range(len(loss.too_open_above)):
        excess += max(0, -gap_of(batch, loss.too_open_above[index], readings, batch.targets[level]))
    return CELL_CHARGE * batch.counts[level, loss.open_layer] * excess / (HALF_CHARGE_AT + excess)


@kernel
def _reading_loss(batch: BatchTable, loss: Loss, metric: int, readings: np.ndarray, gap: int) -> float:
    if gap == 0:
        return 0.0
    for index in range(len(loss.capped_above)):
        gap = max(gap, -MOST_EXCESS) if loss.capped_above[index] == metric else gap
    if loss.shuns_won_starts and batch.metrics[metric].playable_if == IF_SOLVED:
        starts_won = readings[metric, OUTCOME] == SOLVED and readings[metric, VALUE] == 0
        gap *= 2 if starts_won else 1
    return loss.weights[metric] * (gap_loss(batch, metric, gap) + loss.slope * abs(gap))


@kernel
def level_loss(batch: BatchTable, level: int, loss: Loss) -> float:
    readings = batch.readings[level]
    total = open_area_loss(batch, level, loss, readings)
    for metric in range(len(readings)):
        total += _reading_loss(batch, loss, metric, readings, batch.gaps[level, metric])
    return total


@kernel
def copy_readings(source: np.ndarray, destination: np.ndarray) -> None:
    for metric in range(len(source)):
        for column in range(READING_COLUMNS):
            destination[metric, column] = source[metric, column]


@entry_point
def _price(level: int, count: int, limit: float, batch: BatchTable, loss: Loss) -> float:
    """It measures the edit into `batch.trials[0]`. The counts go first, which spares the solvers many edits."""
    level = non_negative(level)
    if count == 0:
        return level_loss(batch, level, loss)
    trial, targets, changed, total = batch.trials[0], batch.targets[level], batch.changed[0], 0.0
    copy_readings(batch.readings[level], trial)
    for metric in range(len(trial)):
        row = batch.metrics[metric]
        if row.is_count:
            trial[metric, VALUE] = batch.counts[level, lowest_bit(np.uint64(row.depends_on))]
        if row.is_count or not changed & row.depends_on:
            total += _reading_loss(batch, loss, metric, trial, gap_of(batch, metric, trial, targets))
    probe = probe_of(batch, level, changed, edited_cell(batch, count), trial)
    for metric in range(len(trial)):
        row = batch.metrics[metric]
        if changed & row.depends_on and not row.is_count:
            if total > limit:
                return total
            read_metric(batch, metric, probe, trial)
            total += _reading_loss(batch, loss, metric, trial, gap_of(batch, metric, trial, targets))
    return total + open_area_loss(batch, level, loss, trial)


@entry_point
def _measure_edit(
    level: int, count: int, _limit: float, batch: BatchTable, accepted: np.ndarray, first_accepted: np.ndarray
) -> float:
    level = non_negative(level)
    readings, changed = batch.readings[level], batch.changed[0]
    probe = probe_of(batch, level, changed, edited_cell(batch, count), readings)
    for metric in range(len(readings)):
        row = batch.metrics[metric]
        if changed & row.depends_on:
            if row.is_count:
                readings[metric, VALUE] = batch.counts[level, lowest_bit(np.uint64(row.depends_on))]
            else:
                read_metric(batch, metric, probe, readings)
            batch.gaps[level, metric] = gap_of(batch, metric, readings, batch.targets[level])
    batch.playable[level] = is_playable(batch, readings)
    if first_accepted[level] == NOT_YET and _is_accepted(batch, level, accepted[level]):
        first_accepted[level] = batch.measurements[level]
    return 0.0


@entry_point
def _settle(
    level: int, _count: int, is_kept: int, batch: BatchTable, accepted: np.ndarray, first_accepted: np.ndarray
) -> None:
    if is_kept:
        copy_readings(batch.trials[0], batch.readings[level])
        judge_level(level, batch)
        if first_accepted[level] == NOT_YET and _is_accepted(batch, level, accepted[level]):
            first_accepted[level] = batch.measurements[level]


@kernel
def _is_accepted(batch: BatchTable, level: int, accepted: np.ndarray) -> bool:
    """An unknown value counts only if any value would."""
    is_accepted = batch.playable[level]
    for metric in range(len(accepted)):
        reading, low, high = batch.readings[level, metric], accepted[metric, 0], accepted[metric, 1]
        if reading[OUTCOME] == UNKNOWN:
            is_accepted &= batch.gaps[level, metric] == 0 or low == -NO_CAP
        else:
            is_accepted &= low <= reading[VALUE] <= high
    return is_accepted
