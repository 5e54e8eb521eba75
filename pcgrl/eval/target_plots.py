"""Plots of the values that levels reached against their targets, with the on-target score's tolerance."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pcgrl.eval.data import MAX_BINS, EvalData
from pcgrl.eval.scores import accepted_values
from pcgrl.levels.palette import BLUE, INK, ORANGE, VERMILION
from pcgrl.metrics.targets import UNKNOWN_VALUE

MOST_TICKS = 11
# More points than this are embedded in a PDF as a picture, so that it stays small.
MOST_VECTOR_POINTS = 5000


def asked_achieved_figure(data: EvalData) -> Figure:
    """A panel for each control, with a point for each level and a grey box for the values that each target accepts."""
    figure = Figure((max(5.2, 3.6 * len(data.ctrl_names)), 3.6), layout="constrained")
    panels = figure.subplots(1, len(data.ctrl_names), squeeze=False)[0]
    for axes, name in zip(panels, data.ctrl_names, strict=True):
        _draw_control(axes, data, name)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside upper center", ncols=3 if len(panels) == 1 else 5, frameon=False, fontsize=8
    )
    return figure


def _accepted(data: EvalData, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value of this metric with which each level can be on target, flat."""
    index = data.task.names.index(name)
    ends = accepted_values(data.episodes.targets[..., index, :], data.task.weights[index], name in data.ctrl_names)
    return ends[0].ravel(), ends[1].ravel()


def _draw_control(axes: Axes, data: EvalData, name: str) -> None:
    achieved = data.metrics[name].ravel()
    is_known = achieved != UNKNOWN_VALUE
    asked = data.episodes.targets[..., data.task.names.index(name), :].reshape(-1, 2)
    targets, firsts, target_of = np.unique(asked, axis=0, return_index=True, return_inverse=True)
    target_of = target_of.ravel()
    are_points = (targets[:, 0] == targets[:, 1]).all()
    # Ranges have no one place on a number line, so they are set side by side.
    places = targets[:, 0] if are_points else np.arange(len(targets))
    room = np.diff(places).min() if len(places) > 1 else 1
    width = room * (1 if len(places) > MAX_BINS else 0.84)

    top = max(achieved.max(), targets[:, 0].max())
    low, high = (np.clip(ends[firsts], 0, 1.1 * top + 1) for ends in _accepted(data, name))
    # Values are whole numbers, so half a unit more on each side puts none on a box's edge.
    boxes = axes.bar(places, high - low + 1, width, low - 0.5, color="0.87", linewidth=0, label="accepted values")
    for box in boxes:
        box.sticky_edges.y.clear()
    across = places[target_of] + np.random.default_rng(0).uniform(-0.4, 0.4, len(achieved)) * width
    on_target, playable = (data.level_scores[score].ravel() > 0 for score in ("on_target", "playable"))
    for label, chosen, style in (
        ("on target", on_target, {"s": 8, "color": BLUE, "alpha": 0.6, "linewidths": 0}),
        ("misses some target", playable & ~on_target, {"s": 11, "color": ORANGE, "marker": "^", "linewidths": 0}),
        ("not playable", ~playable, {"s": 11, "color": VERMILION, "marker": "x", "linewidths": 0.7}),
    ):
        chosen = chosen & is_known
        dense = chosen.sum() > MOST_VECTOR_POINTS
        axes.scatter(across[chosen], achieved[chosen], label=label, rasterized=dense, zorder=3, **style)  # type: ignore[arg-type]
    if data.ctrl_targets:
        groups = [achieved[is_known & (target_of == target)] for target in range(len(targets))]
        medians = [np.median(group) if group.size else np.nan for group in groups]
        axes.plot(places, medians, color=INK, linewidth=0.8, marker="_", zorder=2, label="median")

    is_crowded = np.ptp(places) > 2 * MOST_TICKS * room * math.ceil(len(targets) / MOST_TICKS)
    if (len(targets) <= MAX_BINS and not is_crowded) or not are_points:
        every = math.ceil(len(targets) / MOST_TICKS)
        labels = [data.task.problem.describe_target(name, tuple(target)) for target in targets[::every]]
        axes.set_xticks(places[::every], labels, rotation=0 if are_points else 45)
    else:
        axes.locator_params("x", integer=True)
    axes.locator_params("y", integer=True)
    axes.set_xlabel(f"{name} asked (points spread sideways)", size=9)
    left_out = "" if is_known.all() else f" ({np.count_nonzero(~is_known):,} unknown)"
    axes.set_ylabel(f"{name} achieved{left_out}", size=9)
    _tidy(axes)


def fixed_metrics_figure(data: EvalData) -> Figure:
    """A histogram for each metric, coloured by whether its target accepts the value."""
    task = data.task
    rows = math.ceil(len(task.names) / 4)
    columns = math.ceil(len(task.names) / rows)
    figure = Figure((max(3.6, 2.0 * columns), 1.7 * rows + 0.3), layout="constrained")
    for index, name in enumerate(task.names):
        axes = figure.add_subplot(rows, columns, index + 1)
        values, is_accepted = data.metrics[name].ravel(), data.accepted[..., index].ravel()
        is_known = values != UNKNOWN_VALUE
        asked = data.episodes.targets[..., index, :].reshape(-1, 2)
        target = f"target {task.problem.describe_target(name, tuple(asked[0]))}"
        if task.game.metrics[index].from_start and name not in task.settings.targets and data.agent != "levels":
            values = values - (asked[:, 0] - task.fixed_targets[index][0])
            target = f"target {task.problem.describe_target(name, task.fixed_targets[index])} over the start"
        elif len({task.problem.describe_target(name, tuple(ends)) for ends in np.unique(asked, axis=0)}) > 1:
            target = "each level's own target"
        if not is_known.all():
            target += f"\n{np.count_nonzero(~is_known):,} unknown"
        values, is_accepted = values[is_known], is_accepted[is_known]
        edges = whole_number_bins(values, 30)
        inside, outside = (np.histogram(values[chosen], edges)[0] for chosen in (is_accepted, ~is_accepted))
        for counts, bottom, colour in ((inside, 0, BLUE), (outside, inside, VERMILION)):
            axes.bar((edges[1:] + edges[:-1]) / 2, counts, 0.85 * (edges[1] - edges[0]), bottom, color=colour)
        axes.set(xlim=(max(-0.9, edges[0] - 1.4) if (values >= 0).all() else None, edges[-1] + 1.4))
        axes.set_ylim(0, 1.05 * max(1, (inside + outside).max()))
        axes.set_ylabel("" if index % columns else "levels", size=9)
        axes.set_title(f"{name}\n{target}", size=9)
        axes.locator_params(integer=True, nbins=5)
        _tidy(axes)
    keys = [Patch(color=BLUE, label="accepted values"), Patch(color=VERMILION, label="other values")]
    figure.legend(handles=keys, loc="outside upper center", ncols=2, frameon=False, fontsize=8)
    return figure


def whole_number_bins(values: np.ndarray, most: int) -> np.ndarray:
    """The edges of at most `most` equal bins, which hold the same count of whole numbers each, and no unknown value."""
    known = values[values != UNKNOWN_VALUE]
    low, span = (int(known.min()), int(np.ptp(known)) + 1) if known.size else (0, 1)
    width = math.ceil(span / most)
    return low - 0.5 + width * np.arange(math.ceil(span / width) + 1)


def _tidy(axes: Axes) -> None:
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
