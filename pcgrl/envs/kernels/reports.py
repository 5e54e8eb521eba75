"""What an env's info says of the metrics. Numpy is slow along an axis as short as theirs."""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.tables import OUTCOME, VALUE, State
from pcgrl.grid.bitboard import clear
from pcgrl.metrics.probe import UNKNOWN
from pcgrl.runtime.jit import entry_point


class Report(NamedTuple):
    values: np.ndarray
    """(metrics, levels)"""
    distances: np.ndarray
    """(levels, metrics): the size of each gap, as a float."""
    has_unknown: np.ndarray
    """(levels,): whether any metric's solver ran out of budget."""


@entry_point
def fill_report(state: State, which: np.ndarray, report: Report) -> None:
    clear(report.has_unknown)
    for metric in range(len(report.values)):
        for row in range(len(which)):
            level = np.uint64(which[row])
            report.values[metric, row] = state.readings[level, metric, VALUE]
            report.distances[row, metric] = abs(state.gaps[level, metric])
            if state.readings[level, metric, OUTCOME] == UNKNOWN:
                report.has_unknown[row] = True
