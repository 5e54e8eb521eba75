"""Heatmaps over a grid of targets, with each cell's value written in it, and a colour scale that fits the values."""

import math
import textwrap
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from pcgrl.eval.data import EvalData
from pcgrl.eval.scores import TITLES, metric_mean
from pcgrl.levels.palette import FLOOR, INK, WHITE

# In inches. At the least width, 20 columns fit across a page with their text at full size.
LEAST_CELL_WIDTH, MOST_CELL_WIDTH, CELL_HEIGHT, CHARACTER_WIDTH = 0.3, 0.55, 0.28, 0.075
# Scores that all lie this close together get no colours.
FLAT_SPREAD = 0.02
# A scale is never narrower than these, so that noise does not look like a pattern. For a share of levels, the least
# span is also this many of a cell's levels.
LEAST_SCORE_SPAN, LEAST_LEVELS_IN_SPAN, LEAST_COST_RATIO = 0.1, 5, 4
_SHARES = ("on_target", "exact", "playable", "targets_met")


def score_cells(data: EvalData, name: str) -> tuple[str, np.ndarray]:
    """The title and the cells of one of TITLES, or of `targets_met`."""
    if name == "targets_met":
        return data.attainment.title, data.targets_met.mean((-2, -1))
    return TITLES[name], data.cells[name]


def flat_score(data: EvalData, name: str) -> str | None:
    """The score in words, such as "1 in every cell", if it hardly varies over the grid. Else None."""
    cells = score_cells(data, name)[1]
    known = cells[~np.isnan(cells)]
    if not known.size:
        return "unknown in every cell"
    if np.ptp(known) >= FLAT_SPREAD:
        return None
    ends = " to ".join(dict.fromkeys(_short(value) for value in (known.min(), known.max())))
    return f"{ends} in every cell" if known.size == cells.size else f"{ends} wherever it is known"


def heatmap(data: EvalData, name: str) -> Figure:
    """A heatmap of the score `name`. A cell whose score is unknown is grey, with a dash."""
    title, cells = score_cells(data, name)
    remarks = _caveats(data, name)
    if flat := flat_score(data, name):
        return _grid_figure(data, cells, f"{title}: {flat}", remarks, _short, None)
    one_level = 1 / _levels_in_cell(data)
    least_span = max(LEAST_SCORE_SPAN, one_level * (LEAST_LEVELS_IN_SPAN if name in _SHARES else 1))
    scale = _score_scale(np.nanmin(cells), np.nanmax(cells), least_span)
    return _grid_figure(data, cells, f"{title} (mean {np.nanmean(cells):.3f})", remarks, _short, scale)


def reached_heatmap(data: EvalData) -> Figure:
    """A heatmap of the mean of the last metric that was to be as high as possible."""
    name = data.attainment.maximised[-1]
    values, bound = data.metrics[name], data.task.fixed_targets[data.task.names.index(name)][0]
    shape = data.cell_scores.shape
    cells = np.array([metric_mean(values[cell]) for cell in np.ndindex(shape)]).reshape(shape)
    known = cells[~np.isnan(cells)]
    # From 0, so that colours differ only as much as the values do.
    scale = Normalize(0, math.ceil(known.max())) if known.size and np.ptp(known) else None
    title = f"{name} reached (mean {metric_mean(values):.1f})"
    return _grid_figure(data, cells, title, [f"as high as possible, with upper bound {bound}"], _count, scale)


def cost_heatmap(data: EvalData, unit: str, counts: np.ndarray) -> Figure:
    """A heatmap of the mean of `counts` (*cells, maps, trials), on a logarithmic scale."""
    cells = counts.mean((-2, -1))
    if not np.ptp(cells):
        return _grid_figure(data, cells, f"{unit} a level: {cells.max():,.0f} in every cell", [], _count, None)
    low, high = max(1, cells.min()), max(1, cells.max())
    widening = math.sqrt(max(1, LEAST_COST_RATIO * low / high))
    scale = LogNorm(max(1, math.floor(low / widening)), math.ceil(high * widening), clip=True)
    remarks = ["those that missed their targets included"] if not data.targets_met.all() else []
    return _grid_figure(data, cells, f"{unit} a level (mean {cells.mean():,.0f})", remarks, _count, scale, "magma_r")


def _score_scale(low: float, high: float, least_span: float) -> Normalize:
    """A scale within 0..1 that holds both values, is at least `least_span` wide, and ends on multiples of .05."""
    start, end = math.floor(20 * low + 1e-9), math.ceil(20 * high - 1e-9)
    span = min(20, max(end - start, math.ceil(20 * least_span - 1e-9)))
    start = int(np.clip((start + end - span) // 2, 0, 20 - span))
    return Normalize(start / 20, (start + span) / 20)


def _caveats(data: EvalData, name: str) -> list[str]:
    """What holds this score down, whatever the generator does."""
    found, attainment = [], data.attainment
    if name in ("on_target", "exact"):
        found += [f"needs {metric} at its upper bound" for metric in attainment.maximised]
    if name in ("on_target", "exact", "playable"):
        found += attainment.playability_in_words(data.task.problem)
    if name == "targets_met" and attainment.playable_only_at:
        found.append("playable too, where the targets allow it")
    return found


def _levels_in_cell(data: EvalData) -> int:
    return math.prod(data.episodes.playable.shape[-2:])


def _grid_figure(
    data: EvalData,
    cells: np.ndarray,
    title: str,
    remarks: list[str],
    spell: Callable[[float], str],
    scale: Normalize | None,
    colours: str = "viridis",
) -> Figure:
    """Without a `scale`, every cell has one neutral colour, and there is no colour bar."""
    cells = np.atleast_2d(cells)
    rows, columns = cells.shape
    texts = {place: "\N{EN DASH}" if np.isnan(value) else spell(value) for place, value in np.ndenumerate(cells)}
    text_width = CHARACTER_WIDTH * max(map(len, [*texts.values(), str(data.ctrl_targets[-1][-1])])) + 0.07
    width = columns * max(text_width, np.clip(3.6 / columns, LEAST_CELL_WIDTH, MOST_CELL_WIDTH))
    height = max(1.4 if len(data.ctrl_targets) == 2 else 0.5, rows * CELL_HEIGHT)
    # The cells fill the figure. Saving widens it to hold the labels and the colour bar.
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), facecolor="0.88")
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    palette = colours if scale else ListedColormap([FLOOR])
    mesh = axes.pcolormesh(*edges, cells, cmap=palette, norm=scale, edgecolors=WHITE, linewidth=0.3)
    is_dark = (mesh.to_rgba(cells) @ [0.3, 0.59, 0.11, 0] < 0.47) & ~np.isnan(cells)
    for (row, column), text in texts.items():
        colour = WHITE if is_dark[row, column] else INK
        axes.text(column, row, text, ha="center", va="center_baseline", size=8, color=colour, in_layout=False)
    label_targets(axes, data, np.arange(columns), np.arange(rows), size=8)

    count = _levels_in_cell(data)
    remark = "; ".join([f"{count:,} {'level' if count == 1 else 'levels'} a cell", *remarks])
    remark = textwrap.fill(remark, max(45, int(width / CHARACTER_WIDTH * 1.25)))
    axes.set_title(remark, size=8, y=1, pad=4)
    above_remark = 7 + 10 * len(remark.splitlines())
    figure.suptitle(title, size=10, y=1 + above_remark / 72 / height, va="bottom")
    if scale:
        bar = figure.colorbar(mesh, figure.add_axes((1 + 0.1 / width, 0, 0.11 / width, 1)))
        is_logarithmic = isinstance(scale, LogNorm)
        ticks = [float(scale.inverse(share)) for share in ((0, 0.5, 1) if is_logarithmic else (0, 1))]
        bar.set_ticks(ticks, labels=[spell(round(tick, 6)) for tick in ticks], size=8)
        bar.minorticks_off()
        bar.set_label("logarithmic scale" * is_logarithmic, size=8)
    return figure


def label_targets(axes: Axes, data: EvalData, across: np.ndarray, upward: np.ndarray, size: float) -> None:
    """Mark a grid's targets at these places. The last control runs across, and any other upward."""
    axes.set_xticks(across, map(str, data.ctrl_targets[-1]))
    axes.set_xlabel(f"{data.ctrl_names[-1]} target", size=size * 1.15)
    if len(data.ctrl_targets) == 2:
        axes.set_yticks(upward, map(str, data.ctrl_targets[0]))
        axes.set_ylabel(f"{data.ctrl_names[0]} target", size=size * 1.15)
    else:
        axes.set_yticks([])
    axes.tick_params(labelsize=size, length=size / 4, pad=size / 4)
    axes.spines[:].set_visible(False)


def _short(score: float) -> str:
    """A score in at most three characters, such as .57. It is never rounded up to 1."""
    return f"{score:.0f}" if score in (0, 1) else f"{min(score, 0.99):.2f}".removeprefix("0")


def _count(value: float) -> str:
    """A mean of counts in about four characters, such as 7.5, 371, 1.4k or 20k."""
    for unit, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= 0.9995 * unit:
            return _count(value / unit) + suffix
    return f"{value:.1f}".removesuffix(".0") if value < 10 else f"{value:.0f}"
