"""What an env's info and training's rewards say of the metrics. Numpy is slow along an axis as short as theirs."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.metrics.probe import UNKNOWN
from pcgrl.runtime.jit import entry_point
from pcgrl.search.costs.loss import Loss, level_loss
from pcgrl.search.tables import OUTCOME, VALUE, BatchTable


class MetricInfo(NamedTuple):
    values: np.ndarray
    """(metrics, levels)"""
    distances: np.ndarray
    """(levels, metrics): the size of each gap, as a float."""
    has_unknown: np.ndarray
    """(levels,): whether any metric's solver ran out of budget."""


@entry_point
def fill_info(batch: BatchTable, info: MetricInfo) -> None:
    clear(info.has_unknown)
    for metric in range(len(info.values)):
        for level in range(len(info.has_unknown)):
            info.values[metric, level] = batch.readings[level, metric, VALUE]
            info.distances[level, metric] = abs(batch.gaps[level, metric])
            if batch.readings[level, metric, OUTCOME] == UNKNOWN:
                info.has_unknown[level] = True


@entry_point
def fill_losses(batch: BatchTable, loss: Loss, losses: np.ndarray) -> None:
    for level in range(len(losses)):
        losses[level] = level_loss(batch, level, loss)
