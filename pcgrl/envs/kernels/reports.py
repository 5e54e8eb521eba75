"""What an env's info says of the metrics. Numpy is slow along an axis as short as theirs."""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.tables import OUTCOME, VALUE, State
from pcgrl.grid.jit import entry_point
from pcgrl.metrics.probe import UNKNOWN


class Report(NamedTuple):
    values: np.ndarray
    """(metrics, levels)"""
    distances: np.ndarray
    """(levels, metrics): the size of each gap, as a float."""
    has_unknown: np.ndarray
    """(levels,): whether any metric's solver ran out of budget."""


@entry_point
def fill_report(state: State, which: np.ndarray, report: Report) -> None:
    for row in range(len(which)):
        level, has_unknown = np.uint64(which[row]), False
        for metric in range(len(report.values)):
            report.values[metric, row] = state.readings[level, metric, VALUE]
            report.distances[row, metric] = abs(state.gaps[level, metric])
            has_unknown |= state.readings[level, metric, OUTCOME] == UNKNOWN
        report.has_unknown[row] = has_unknown
