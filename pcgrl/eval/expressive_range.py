"""A generator's expressive range: how many of its levels fall at each pair of values of two metrics.

After Smith and Whitehead, "Analyzing the Expressive Range of a Level Generator" (2010).
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pcgrl.eval.data import EvalData
from pcgrl.eval.diversity import noticeable_gaps
from pcgrl.eval.target_plots import whole_number_bins

MOST_BINS, FEWEST_VALUES = 24, 7


def expressive_range_figure(data: EvalData, names: Sequence[str] = ()) -> Figure:
    """A two-dimensional histogram of the playable levels, or of all if none is. `names` are across, then upward."""
    playable = data.episodes.playable
    shown = playable if playable.any() else ~playable
    names = names or default_pair(data, shown)
    values = [data.metrics[name][shown] for name in names]
    bins = [whole_number_bins(axis, MOST_BINS) for axis in values]
    counts, *edges = np.histogram2d(values[0], values[1], bins)

    figure = Figure((4.2, 3.5), layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(*edges, np.ma.masked_equal(counts.T, 0), cmap="viridis", vmin=0, edgecolors="face", lw=0.2)
    axes.set(xlim=_limits(edges[0]), ylim=_limits(edges[1]))
    for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=True):
        axis.set_major_locator(MaxNLocator(7, integer=True))
        is_controlled = name in data.ctrl_names and not data.fixed_targets
        axis.set_label_text(f"{name} (controlled)" if is_controlled else name, size=9)
    axes.tick_params(labelsize=8)
    counted = f"{playable.sum():,} playable of {playable.size:,}" if playable.any() else f"{playable.size:,} unplayable"
    axes.set_title(f"Expressive range: {counted} levels", size=10)
    bar = figure.colorbar(mesh, ticks=MaxNLocator(5, integer=True), aspect=25)
    bar.set_label("levels", size=9)
    bar.ax.tick_params(labelsize=8)
    return figure


def _limits(edges: np.ndarray) -> tuple[float, float]:
    """An axis's limits, at least FEWEST_VALUES apart, so that one or two values do not look like a wide range."""
    span = edges[-1] - edges[0]
    margin = max(0, FEWEST_VALUES - span) / 2
    low = max(min(edges[0], -0.5), edges[0] - margin)
    return low, low + span + 2 * margin


def default_pair(data: EvalData, shown: np.ndarray) -> tuple[str, str]:
    """The headline metric, and the one that spreads over most of its range among the levels shown.

    A metric that was not controlled comes before one that was, unless it never varies or only copies a control.
    """
    across = (data.ctrl_names or [data.task.game.headline])[-1]
    gaps = dict(zip(data.task.names, noticeable_gaps(data.task), strict=True))
    controls = [data.metrics[name][shown] for name in data.ctrl_names]

    def merit(name: str) -> tuple[bool, bool, float]:
        values = data.metrics[name][shown]
        is_new = not any(np.array_equal(values, control) for control in controls)
        return bool(np.ptp(values)), is_new, float(values.std() / gaps[name])

    return across, max((name for name in data.task.names if name != across), key=merit)
