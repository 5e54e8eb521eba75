"""The loss that training and the search baseline descend. Scores never use it."""

import math

import numpy as np

from pcgrl.envs.kernels.metrics import gap_to
from pcgrl.envs.kernels.tables import ARGUMENTS, DIAMETER, IS_LINEAR, KIND, REGIONS, VALUE, Meter, Rules, State
from pcgrl.grid.jit import entry_point, kernel

# The charge for an open cell, and the excess at which half of it is due.
CELL_CHARGE, HALF_CHARGE_AT = 0.15, 0.5


@kernel
def log_loss(meter: Meter, rules: Rules, readings: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> float:
    """The weighted sum of log(1 + gap), plus a charge for each open cell while a maze is too long or in pieces.

    A linear metric adds its gap itself.
    A short longest path needs the whole open area to shrink, and most of those edits change no metric.
    """
    loss, excess, floor = 0.0, 0, -1
    for metric in range(len(readings)):
        gap, kind = gap_to(targets[metric], readings[metric, VALUE]), meter.metrics[metric, KIND]
        if gap and rules.log_weights[metric]:
            loss += rules.log_weights[metric] * (
                abs(gap) if meter.metrics[metric, IS_LINEAR] else math.log(1 + abs(gap))
            )
            excess += max(0, -gap) if kind in (DIAMETER, REGIONS) else 0
        if kind == DIAMETER:
            floor = meter.metrics[metric, ARGUMENTS]
    return loss + (CELL_CHARGE * counts[floor] * excess / (HALF_CHARGE_AT + excess) if floor >= 0 else 0.0)


@entry_point
def log_losses(meter: Meter, rules: Rules, state: State, losses: np.ndarray) -> None:
    for level in range(len(losses)):
        losses[level] = log_loss(meter, rules, state.readings[level], state.targets[level], state.counts[level])
