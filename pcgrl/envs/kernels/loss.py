"""The loss that training and the search baseline descend. Scores never use it."""

import math

import numpy as np

from pcgrl.envs.kernels.readings import gap_of
from pcgrl.envs.kernels.tables import NO_LAYER, Meter, Setup, State
from pcgrl.runtime.jit import entry_point, kernel

# The charge for an open cell, and the excess at which half of it is due.
CELL_CHARGE, HALF_CHARGE_AT = 0.15, 0.5
_LOGS = np.array([math.log(1 + gap) for gap in range(512)])


@kernel
def gap_loss(meter: Meter, metric: int, gap: int) -> float:
    """log(1 + gap), or for a linear metric the gap itself."""
    if meter.metrics[metric].is_linear:
        return float(gap)
    return _LOGS[np.uint64(gap)] if gap < len(_LOGS) else math.log(1 + gap)


@kernel
def log_gaps(meter: Meter, setup: Setup, readings: np.ndarray, targets: np.ndarray) -> float:
    """The weighted sum of `gap_loss`."""
    loss = 0.0
    for metric in range(len(readings)):
        if setup.log_weights[metric]:
            gap = abs(gap_of(meter, metric, readings, targets))
            loss += setup.log_weights[metric] * gap_loss(meter, metric, gap)
    return loss


@kernel
def open_cell_charge(
    meter: Meter, setup: Setup, readings: np.ndarray, targets: np.ndarray, counts: np.ndarray
) -> float:
    """A charge for each open cell while a maze is too long or in pieces.

    A short longest path needs the whole open area to shrink, and most of those edits change no metric.
    """
    if meter.charged_floor == NO_LAYER:
        return 0.0
    excess = 0
    for metric in range(len(readings)):
        if setup.log_weights[metric] and meter.metrics[metric].penalises_open_area:
            excess += max(0, -gap_of(meter, metric, readings, targets))
    return CELL_CHARGE * counts[meter.charged_floor] * excess / (HALF_CHARGE_AT + excess)


@entry_point
def log_losses(meter: Meter, setup: Setup, state: State, which: np.ndarray, losses: np.ndarray) -> None:
    for row, level in enumerate(which):
        readings, targets = state.readings[level], state.targets[level]
        charge = open_cell_charge(meter, setup, readings, targets, state.counts[level])
        losses[row] = log_gaps(meter, setup, readings, targets) + charge
