"""A generator's expressive range: how many of its levels fall at each pair of values of two metrics.

After Smith and Whitehead, "Analyzing the Expressive Range of a Level Generator" (2010). The metrics should be ones
that the generator was not told to reach: otherwise the figure only shows what was asked for.
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pcgrl.eval.data import EvalData
from pcgrl.eval.descriptors import Descriptor, Descriptors, tile_measures
from pcgrl.eval.target_plots import whole_number_bins
from pcgrl.metrics.targets import UNKNOWN_VALUE

FEWEST_BINS, MOST_BINS = 10, 24
# An axis spans at least this many whole numbers, or points of a percentage, so that a narrow range looks narrow.
FEWEST_VALUES, FEWEST_PERCENT = 7, 20
# The colour scale reaches at least this count, so that a lone level does not look like a peak.
LEAST_TOP_COUNT = 5
# Measuring stored levels takes time, so beyond this many a fixed random sample is drawn.
MOST_LEVELS = 5000
# A default metric has at least this many different values, and is no more correlated than this with a target or with
# the other axis.
ENOUGH_VALUES, MOST_CORRELATION = 6, 0.8


def expressive_range_figure(data: EvalData, names: Sequence[str] = ()) -> Figure:
    """A two-dimensional histogram of the playable levels, or of all if none is. `names` are across, then upward."""
    levels, counted = _levels_shown(data)
    descriptors = Descriptors(data, levels)
    pair = [descriptors.by(name) for name in names] if names else default_pair(data, descriptors)
    is_known = (pair[0].values != UNKNOWN_VALUE) & (pair[1].values != UNKNOWN_VALUE)
    if not is_known.all():
        counted += f"; {np.count_nonzero(~is_known):,} with an unknown value left out"
    most = int(np.clip(math.sqrt(len(levels)), FEWEST_BINS, MOST_BINS))
    # A bin of a share is about one percentage point wide or more, so that it can be seen.
    bins = [whole_number_bins(axis.values[is_known], most, round(1 / (axis.percent_each or 1))) for axis in pair]
    counts = np.histogram2d(pair[0].values[is_known], pair[1].values[is_known], bins)[0]
    edges = [each * (axis.percent_each or 1) for axis, each in zip(pair, bins, strict=True)]

    figure = Figure((4.4, 3.7), layout="constrained")
    axes = figure.subplots()
    shown, top = np.ma.masked_equal(counts.T, 0), max(LEAST_TOP_COUNT, counts.max())
    mesh = axes.pcolormesh(*edges, shown, cmap="viridis", vmin=0, vmax=top, edgecolors="face", lw=0.2)
    axes.set(xlim=_limits(pair[0], edges[0]), ylim=_limits(pair[1], edges[1]))
    for axis, descriptor in zip((axes.xaxis, axes.yaxis), pair, strict=True):
        axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        is_constant = len(levels) > 1 and _count_of_values(descriptor) == 1
        axis.set_label_text(descriptor.label + "\nthe same in every level" * is_constant, size=9)
    axes.tick_params(labelsize=8)
    figure.suptitle("Expressive range", size=10)
    axes.set_title(counted, size=8)
    bar = figure.colorbar(mesh, ticks=MaxNLocator(5, integer=True), aspect=25)
    bar.set_label("levels", size=9)
    bar.ax.tick_params(labelsize=8)
    return figure


def _levels_shown(data: EvalData) -> tuple[list[tuple[int, ...]], str]:
    """The levels' indices, and words for which they are. One that was asked to be unplayable counts as playable."""
    playable = data.episodes.playable
    shown = playable | data.attainment.asked_unplayable(data.episodes, data.task.names)
    if not shown.any():
        shown, counted = ~shown, f"{shown.size:,} levels, none playable"
    elif shown.sum() > playable.sum():
        counted = f"{shown.sum():,} of {shown.size:,} levels: playable, or asked not to be"
    else:
        counted = f"playable levels: {shown.sum():,} of {shown.size:,}"
    places = np.argwhere(shown)
    if len(places) > MOST_LEVELS:
        places = np.random.default_rng(0).choice(places, MOST_LEVELS, replace=False)
        counted = f"{counted}; a sample of {MOST_LEVELS:,}"
    levels = [tuple(place) for place in places.tolist()]
    # A generator that ignores its targets makes the same levels in every cell.
    if (distinct := len({data.levels[index].tobytes() for index in levels})) <= len(levels) / 2:
        counted += f" ({distinct:,} distinct)"
    return levels, counted


def _limits(descriptor: Descriptor, edges: np.ndarray) -> tuple[float, float]:
    span = edges[-1] - edges[0]
    wanted = max(span, FEWEST_PERCENT if descriptor.percent_each else FEWEST_VALUES)
    low = max(min(edges[0], -0.5), edges[0] - (wanted - span) / 2)
    if descriptor.percent_each:
        low = min(low, max(100, edges[-1]) - wanted)
    return low, low + wanted


def default_pair(data: EvalData, descriptors: Descriptors) -> list[Descriptor]:
    """The first two that vary, and follow neither a target nor each other; failing that, those that come nearest.

    The order is the game's metrics without a target, those whose target is a range, its optional metrics, and then the
    measures of tiles.
    """
    task = data.task
    targeted = [*(() if data.fixed_targets else data.ctrl_names), *data.attainment.maximised]
    has_room = data.episodes.targets[..., 0] < data.episodes.targets[..., 1]
    free = [
        metric
        for index, metric in enumerate(task.game.metrics)
        if (has_room[..., index].all() or not task.weights[index]) and metric.name not in targeted
    ]
    own = [metric.name for metric in sorted(free, key=lambda metric: metric.target is not None)]
    optional = [name for name in task.game.optional_names if name not in task.names]
    candidates = {name: descriptors.by(name) for name in (*own, *optional, *tile_measures(data.terms.game))}
    taken = [descriptors.by(name) for name in targeted]

    def merit(name: str) -> tuple[bool, bool, int]:
        one = candidates[name]
        count = min(ENOUGH_VALUES, _count_of_values(one))
        return count > 1, all(_correlation(one, other) <= MOST_CORRELATION for other in taken), count

    for _ in range(2):
        taken.append(candidates.pop(max(candidates, key=merit)))
    return taken[-2:]


def _count_of_values(descriptor: Descriptor) -> int:
    return len(set(descriptor.values.tolist()) - {UNKNOWN_VALUE})


def _correlation(first: Descriptor, second: Descriptor) -> float:
    """The size of Pearson's r over the levels that have both values. It is 0 if either is constant."""
    values = np.array([first.values, second.values])
    values = values[:, (values != UNKNOWN_VALUE).all(axis=0)]
    return float(abs(np.corrcoef(values)[0, 1])) if values.size and np.ptp(values, axis=1).all() else 0.0
