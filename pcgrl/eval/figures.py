"""An evaluation's figures, as PNG bytes. They use no pyplot, so they need no display and touch no global state."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcgrl.eval.data import EvalData
from pcgrl.eval.figure_files import DPI
from pcgrl.eval.scores import TOLERANCE
from pcgrl.levels.palette import BLUE, INK, VERMILION
from pcgrl.levels.pictures import is_strip

TITLES = {
    "on_target": "On target",
    "playable": "Playable",
    "exact": "Exact",
    "progress": "Overall progress",
    "ctrl_progress": "Controlled progress",
    "fixed_progress": "Fixed progress",
    "diversity": "Diversity, different starts",
    "shared_start_diversity": "Diversity, shared start",
}


def figure_list(fixed: bool) -> list[str]:
    """The names of an evaluation's figures."""
    return ["levels", "asked_achieved", *(() if fixed else TITLES)]


def draw_figures(data: EvalData) -> dict[str, Figure]:
    if data.fixed_targets:
        return {"levels": _picture(data), "asked_achieved": _fixed_metrics(data)}
    levels = _picture(data) if is_strip(data.levels.shape[-2:]) else _mosaic(data)
    return {"levels": levels, "asked_achieved": _asked_achieved(data)} | {name: _heatmap(data, name) for name in TITLES}


def _picture(data: EvalData) -> Figure:
    image = data.levels_image
    figure = Figure((image.width / DPI, image.height / DPI))
    figure.set_layout_engine("constrained", w_pad=0, h_pad=0)
    axes = figure.subplots()
    axes.imshow(image, interpolation="none")
    axes.set_axis_off()
    return figure


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI, bbox_inches="tight")
    return buffer.getvalue()


def _label_targets(axes: Axes, data: EvalData) -> None:
    """The last control runs across, and the one before it, if any, upward."""
    axes.set_xticks(range(len(data.ctrl_targets[-1])), map(str, data.ctrl_targets[-1]))
    axes.set_xlabel(f"{data.ctrl_names[-1]} target")
    upward = data.ctrl_targets[0] if len(data.ctrl_targets) == 2 else []
    axes.set_yticks(range(len(upward)), map(str, upward))
    axes.set_ylabel(f"{data.ctrl_names[0]} target" if upward else "")
    axes.spines[:].set_visible(False)


def _heatmap(data: EvalData, name: str) -> Figure:
    cells = np.atleast_2d(data.cells[name])
    rows, columns = cells.shape
    figure = Figure((max(4.0, 1.4 + 0.42 * columns), max(1.7, 1.0 + 0.38 * rows)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(cells, origin="lower", cmap="viridis", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(cells):
        text = "n/a" if np.isnan(value) else f"{value:.2f}".removeprefix("0")
        axes.text(column, row, text, ha="center", va="center", size=8, color="white" if value < 0.55 else INK)
    _label_targets(axes, data)
    mean = data.scores[name]
    axes.set_title(TITLES[name] + (" (needs two maps)" if np.isnan(mean) else f" (mean {mean:.2f})"))
    figure.colorbar(image, ticks=[0, 0.5, 1], aspect=max(6, 2.5 * rows))
    return figure


def _mosaic(data: EvalData) -> Figure:
    image = data.levels_image
    rows, columns = np.atleast_2d(data.cell_scores).shape
    figure = Figure((image.width / DPI, image.height / DPI))
    # The axes fill the figure, so that sprites keep their pixels; the labels widen it on saving.
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(image, extent=(-0.5, columns - 0.5, -0.5, rows - 0.5), aspect="auto", interpolation="nearest")
    _label_targets(axes, data)
    size = min(18, 8 + columns)
    axes.tick_params(labelsize=size)
    axes.xaxis.label.set_fontsize(size)
    axes.yaxis.label.set_fontsize(size)
    axes.set_title(f"Best level of each cell, above the {' and '.join(data.ctrl_names)} it reached", size=size)
    return figure


def _asked_achieved(data: EvalData) -> Figure:
    figure = Figure((5 * len(data.ctrl_names), 4.6), layout="constrained")
    playable = data.level_scores["playable"] > 0
    panels = figure.subplots(1, len(data.ctrl_names), squeeze=False)[0]
    for axis, (axes, name, targets) in enumerate(zip(panels, data.ctrl_names, data.ctrl_targets, strict=True)):
        achieved, solved = (
            np.moveaxis(array, axis, 0).reshape(len(targets), -1) for array in (data.metrics[name], playable)
        )
        points = np.array(targets)
        spacing = (points[-1] - points[0]) / (len(points) - 1) if len(points) > 1 else 1
        asked = points[:, None] + np.random.default_rng(0).uniform(-0.2, 0.2, achieved.shape) * spacing
        slack = np.maximum(1, TOLERANCE * points)
        axes.fill_between(points, points - slack, points + slack, color="0.88", label="within tolerance")
        axes.scatter(asked[solved], achieved[solved], 9, BLUE, alpha=0.35, linewidths=0, label="playable")
        axes.scatter(asked[~solved], achieved[~solved], 14, VERMILION, marker="x", linewidths=0.7, label="not playable")
        axes.plot(points, np.median(achieved, axis=1), color=INK, marker="_", linewidth=1.2, label="median")
        axes.set(
            xlabel=f"{name} asked (spread sideways)", ylabel=f"{name} achieved", xticks=points[:: -(-len(points) // 12)]
        )
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False, fontsize=8
    )
    return figure


def _fixed_metrics(data: EvalData) -> Figure:
    """How each metric's values lie against its target."""
    task = data._task
    columns = min(4, len(task.names))
    rows = -(-len(task.names) // columns)
    figure = Figure((3 * columns, 2.4 * rows), layout="constrained")
    for index, (name, values) in enumerate(data.metrics.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        low, high = task.fixed_targets[index]
        title = f"{name}: target {task.describe_target(name, (low, high))}"
        if task.game.metrics[index].from_start and name not in task.settings.targets:
            values, title = values - (data._episodes.targets[..., index, 0] - low), f"{title} over the start"
        numbers, counts = np.unique(values, return_counts=True)
        axes.bar(numbers, counts, color=np.where((low <= numbers) & (numbers <= high), BLUE, VERMILION).tolist())
        axes.set(xlim=(numbers[0] - 2, numbers[-1] + 2), ylabel="levels")
        axes.set_title(title, size=10)
        axes.locator_params(integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle("Values reached: blue within the target, orange outside it")
    return figure
