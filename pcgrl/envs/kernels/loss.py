"""The loss that training and the search baseline descend. Scores never use it."""

import math

import numpy as np

from pcgrl.envs.kernels.readings import gap_of
from pcgrl.envs.kernels.tables import NO_LAYER, Meter, Setup, State
from pcgrl.grid.jit import entry_point, kernel

# The charge for an open cell, and the excess at which half of it is due.
CELL_CHARGE, HALF_CHARGE_AT = 0.15, 0.5
_LOGS = np.array([math.log(1 + gap) for gap in range(512)])


@kernel
def _log_of(gap: int) -> float:
    """log(1 + gap)"""
    return _LOGS[np.uint64(gap)] if gap < len(_LOGS) else math.log(1 + gap)


@kernel
def log_gaps(meter: Meter, setup: Setup, readings: np.ndarray, targets: np.ndarray) -> float:
    """The weighted sum of log(1 + gap). A linear metric adds its gap itself."""
    loss = 0.0
    for metric in range(len(readings)):
        if setup.log_weights[metric]:
            gap = abs(gap_of(meter, metric, readings, targets))
            loss += setup.log_weights[metric] * (gap if meter.metrics[metric].is_linear else _log_of(gap))
    return loss


@kernel
def log_loss(meter: Meter, setup: Setup, readings: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> float:
    """`log_gaps`, plus a charge for each open cell while a maze is too long or in pieces.

    A short longest path needs the whole open area to shrink, and most of those edits change no metric.
    """
    loss, excess = log_gaps(meter, setup, readings, targets), 0
    if meter.charged_floor == NO_LAYER:
        return loss
    for metric in range(len(readings)):
        if setup.log_weights[metric] and meter.metrics[metric].too_high_is_too_open:
            excess += max(0, -gap_of(meter, metric, readings, targets))
    return loss + CELL_CHARGE * counts[meter.charged_floor] * excess / (HALF_CHARGE_AT + excess)


@entry_point
def log_losses(meter: Meter, setup: Setup, state: State, which: np.ndarray, losses: np.ndarray) -> None:
    for row, level in enumerate(which):
        losses[row] = log_loss(meter, setup, state.readings[level], state.targets[level], state.counts[level])
