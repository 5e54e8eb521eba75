"""Plots of the values that levels reached against their targets, with the on-target score's tolerance."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pcgrl.eval.data import MAX_BINS, EvalData
from pcgrl.eval.scores import accepted_values, metric_mean, value_in_words
from pcgrl.levels.palette import BLUE, INK, ORANGE, STEEL, VERMILION
from pcgrl.metrics.targets import UNKNOWN_VALUE

MOST_TICKS = 11
# More points than this are embedded in a PDF as a picture, so that it stays small.
MOST_VECTOR_POINTS = 5000


class TargetAxis:
    """A horizontal axis of one control's targets, with a place for each target and for each level."""

    def __init__(self, data: EvalData, name: str) -> None:
        self._data, self._name = data, name
        asked = data.episodes.targets[..., data.task.names.index(name), :].reshape(-1, 2)
        self.targets, target_of = np.unique(asked, axis=0, return_inverse=True)
        self.target_of = target_of.ravel()
        """For each level, the number of its target."""
        self._are_points = (self.targets[:, 0] == self.targets[:, 1]).all()
        # Ranges have no one place on a number line, so they are set side by side.
        self.places = self.targets[:, 0] if self._are_points else np.arange(len(self.targets))
        self._room = np.diff(self.places).min() if len(self.places) > 1 else 1
        self.width = self._room * (1 if len(self.places) > MAX_BINS else 0.84)
        self.spread = self.places[self.target_of] + np.random.default_rng(0).uniform(-0.4, 0.4, len(asked)) * self.width
        """For each level, its target's place, moved a little sideways."""

    def label(self, axes: Axes) -> None:
        every = math.ceil(len(self.targets) / MOST_TICKS)
        is_crowded = np.ptp(self.places) > 2 * MOST_TICKS * self._room * every
        if (len(self.targets) <= MAX_BINS and not is_crowded) or not self._are_points:
            problem = self._data.task.problem
            labels = [problem.describe_target(self._name, tuple(target)) for target in self.targets[::every]]
            axes.set_xticks(self.places[::every], labels, rotation=0 if self._are_points else 45)
        else:
            axes.locator_params("x", integer=True)
        axes.set_xlabel(f"{self._name} asked (points spread sideways)", size=9)


def scatter_levels(axes: Axes, data: EvalData, across: np.ndarray, upward: np.ndarray) -> None:
    """A point for each level, with a marker for its verdict. An unknown value is left out."""
    met = data.targets_met.ravel()
    may_be_met = (data.episodes.playable | data.attainment.asked_unplayable(data.episodes, data.task.names)).ravel()
    for label, chosen, style in (
        (data.attainment.title.lower(), met, {"s": 8, "color": BLUE, "alpha": 0.6, "linewidths": 0}),
        ("misses some target", may_be_met & ~met, {"s": 11, "color": ORANGE, "marker": "^", "linewidths": 0}),
        ("not playable", ~may_be_met, {"s": 11, "color": VERMILION, "marker": "x", "linewidths": 0.7}),
    ):
        if count := chosen.sum():
            chosen, label = chosen & (upward != UNKNOWN_VALUE), f"{label} ({count:,})"
            dense = count > MOST_VECTOR_POINTS
            axes.scatter(across[chosen], upward[chosen], label=label, rasterized=dense, zorder=3, **style)  # type: ignore[arg-type]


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


def _draw_control(axes: Axes, data: EvalData, name: str) -> None:
    achieved, across = data.metrics[name].ravel(), TargetAxis(data, name)
    is_known = achieved != UNKNOWN_VALUE
    top = max(achieved.max(), across.targets[:, 0].max())
    accepted = accepted_values(across.targets, data.task.weights[data.task.names.index(name)], True)
    low, high = (np.clip(ends, 0, 1.1 * top + 1) for ends in accepted)
    # Values are whole numbers, so half a unit more on each side puts none on a box's edge.
    boxes = axes.bar(
        across.places, high - low + 1, across.width, low - 0.5, color="0.87", lw=0, label="accepted values"
    )
    for box in boxes:
        box.sticky_edges.y.clear()
    scatter_levels(axes, data, across.spread, achieved)
    if data.ctrl_targets:
        groups = [achieved[is_known & (across.target_of == target)] for target in range(len(across.targets))]
        medians = [np.median(group) if group.size else np.nan for group in groups]
        axes.plot(across.places, medians, color=INK, linewidth=0.8, marker="_", zorder=2, label="median")
    across.label(axes)
    axes.locator_params("y", integer=True)
    left_out = "" if is_known.all() else f" ({np.count_nonzero(~is_known):,} unknown)"
    axes.set_ylabel(f"{name} achieved{left_out}", size=9)
    tidy(axes)


def fixed_metrics_figure(data: EvalData) -> Figure:
    """A histogram for each metric that varies or was maximised, and words for the metrics that are constant."""
    names, maximised = data.task.names, data.attainment.maximised
    drawn = maximised + [name for name in names if name not in maximised and np.ptp(data.metrics[name])]
    rows = math.ceil(len(drawn) / 3)
    columns = math.ceil(len(drawn) / rows) if drawn else 0
    width = max(4.2, 2.35 * columns)
    constants = [_constant_in_words(data, name) for name in names if name not in drawn]
    words = textwrap.wrap(f"The same in every level: {'; '.join(constants)}", int(16 * width)) if constants else []
    figure = Figure((width, 1.9 * rows + 0.15 * len(words) + 0.3), layout="constrained" if drawn else None)
    for number, name in enumerate(drawn):
        axes = figure.add_subplot(rows, columns, number + 1)
        _draw_histogram(axes, data, name)
        axes.set_ylabel("" if number % columns else "levels", size=9)
    if words:
        figure.supxlabel("\n".join(words), size=8)
    if len(drawn) > len(maximised):
        keys = [Patch(color=BLUE, label="accepted values"), Patch(color=VERMILION, label="other values")]
        figure.legend(handles=keys, loc="outside upper center", ncols=2, frameon=False, fontsize=8)
    return figure


def _constant_in_words(data: EvalData, name: str) -> str:
    is_missed = not data.accepted[..., data.task.names.index(name)].all()
    miss = f" (misses {_against_target(data, name)[1]})" if is_missed else ""
    return f"{name}\N{NO-BREAK SPACE}{value_in_words(data.metrics[name].flat[0])}{miss}"


def _against_target(data: EvalData, name: str) -> tuple[np.ndarray, str]:
    """A metric's values, flat, and its target in words. Both count from the start map, if the target does."""
    task, index = data.task, data.task.names.index(name)
    values, asked = data.metrics[name].ravel(), data.episodes.targets[..., index, :].reshape(-1, 2)
    if task.game.metrics[index].from_start and name not in task.settings.targets and data.agent != "levels":
        target = task.problem.describe_target(name, task.fixed_targets[index])
        return values - (asked[:, 0] - task.fixed_targets[index][0]), f"target {target} over the start"
    targets = {task.problem.describe_target(name, tuple(ends)) for ends in np.unique(asked, axis=0)}
    if name in data.attainment.maximised:
        return values, f"as high as possible (bound {asked.max()})"
    return values, f"target {targets.pop()}" if len(targets) == 1 else "each level's own target"


def _draw_histogram(axes: Axes, data: EvalData, name: str) -> None:
    values, target = _against_target(data, name)
    is_known = data.metrics[name].ravel() != UNKNOWN_VALUE
    if not is_known.all():
        target += f"\n{np.count_nonzero(~is_known):,} unknown"
    values, is_accepted = values[is_known], data.accepted[..., data.task.names.index(name)].ravel()[is_known]
    edges = whole_number_bins(values, 20)
    inside, outside = (np.histogram(values[chosen], edges)[0] for chosen in (is_accepted, ~is_accepted))
    zeros = np.zeros_like(inside)
    bars = [(inside, zeros, BLUE), (outside, inside, VERMILION)]
    if name in data.attainment.maximised:
        bars = [(inside + outside, zeros, STEEL)]
        name = f"{name}: mean {metric_mean(values):.1f}"
    for counts, bottom, colour in bars:
        axes.bar((edges[1:] + edges[:-1]) / 2, counts, 0.85 * (edges[1] - edges[0]), bottom, color=colour)
    axes.set(xlim=(max(-0.9, edges[0] - 1.4) if (values >= 0).all() else None, edges[-1] + 1.4))
    axes.set_ylim(0, 1.05 * max(1, (inside + outside).max()))
    axes.set_title(f"{name}\n{target}", size=9)
    axes.locator_params(integer=True, nbins=5)
    tidy(axes)


def whole_number_bins(values: np.ndarray, most: int, least_width: int = 1) -> np.ndarray:
    """The edges of at most `most` equal bins, which hold the same count of whole numbers each."""
    low, span = (int(values.min()), int(np.ptp(values)) + 1) if values.size else (0, 1)
    width = max(least_width, math.ceil(span / most))
    return low - 0.5 + width * np.arange(math.ceil(span / width) + 1)


def tidy(axes: Axes) -> None:
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
