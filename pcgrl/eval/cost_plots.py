"""What a level cost, against the targets that it was asked for."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from pcgrl.eval.data import EvalData
from pcgrl.eval.heatmaps import LEAST_COST_RATIO, cost_heatmap
from pcgrl.eval.target_plots import TargetAxis, scatter_levels, tidy
from pcgrl.levels.palette import INK

# Drawn targets are too many to average one by one, so the mean is taken in this many bands.
BANDS = 10


def cost_figure(data: EvalData) -> Figure:
    """A heatmap over a grid of two controls. Otherwise each level's cost against its target, with the mean.

    The cost is measurements, or steps in a file from before those were counted.
    """
    is_counted = data.costs["measurements"] is not None
    unit, counts = ("Measurements", data.episodes.measurements) if is_counted else ("Steps", data.episodes.steps)
    if len(data.ctrl_targets) == 2:
        return cost_heatmap(data, unit, counts)
    figure = Figure((max(5.2, 3.6 * len(data.ctrl_names)), 3.6), layout="constrained")
    panels = figure.subplots(1, len(data.ctrl_names), squeeze=False)[0]
    counts = counts.ravel()
    for axes, name in zip(panels, data.ctrl_names, strict=True):
        across = TargetAxis(data, name)
        scatter_levels(axes, data, across.spread, counts)
        places = across.places[across.target_of]
        bands = np.array_split(
            across.places, len(across.places) if data.ctrl_targets else min(BANDS, len(across.places))
        )
        members = [np.isin(places, band) for band in bands]
        means = [[values[chosen].mean() for chosen in members] for values in (places, counts)]
        axes.plot(*means, color=INK, linewidth=1.2, marker="_", zorder=4, label="mean")
        across.label(axes)
        scale = _fit_scale(axes, counts.min(), counts.max())
        axes.set_ylabel(f"{unit.lower()} a level (mean {counts.mean():,.0f}{scale})", size=9)
        tidy(axes)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False, fontsize=8
    )
    return figure


def _fit_scale(axes: Axes, least: int, most: int) -> str:
    """Make the upward axis logarithmic, unless that would stretch costs that hardly differ. Returns words for it."""
    is_logarithmic = most >= LEAST_COST_RATIO * max(1, least)
    if not is_logarithmic:
        axes.set_ylim(-0.03 * max(1, most), 1.08 * max(1, most))
        axes.locator_params("y", integer=True)
    elif least:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < 1000 * least else (1,)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        # A start map that is already on target costs nothing.
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)
        axes.set_ylim(-0.3, 1.3 * most)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return "; logarithmic scale" * bool(is_logarithmic)
