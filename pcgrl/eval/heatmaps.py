"""One score over a grid of targets, with each cell's value written in it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcgrl.eval.data import EvalData
from pcgrl.eval.scores import TITLES
from pcgrl.levels.palette import INK, WHITE

# In inches. At the least width, 20 columns fit across a page with their text at full size.
LEAST_CELL_WIDTH, MOST_CELL_WIDTH, CELL_HEIGHT = 0.3, 0.55, 0.28


def heatmap(data: EvalData, name: str) -> Figure:
    """A heatmap of the score `name`. A cell whose score is unknown is grey, with a dash."""
    cells = np.atleast_2d(data.cells[name])
    rows, columns = cells.shape
    label_width = 0.085 * len(str(data.ctrl_targets[-1][-1])) + 0.04
    width = columns * max(label_width, np.clip(3.6 / columns, LEAST_CELL_WIDTH, MOST_CELL_WIDTH))
    height = max(1.4 if len(data.ctrl_targets) == 2 else 0.5, rows * CELL_HEIGHT)
    # The cells fill the figure. Saving widens it to hold the labels and the colour bar.
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), facecolor="0.92")
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    mesh = axes.pcolormesh(*edges, cells, cmap="viridis", vmin=0, vmax=1, edgecolors=WHITE, linewidth=0.3)
    for (row, column), value in np.ndenumerate(cells):
        colour = WHITE if value < 0.55 else INK
        axes.text(column, row, _short(value), ha="center", va="center_baseline", size=8, color=colour, in_layout=False)
    label_targets(axes, data, np.arange(columns), np.arange(rows), size=8)
    mean = data.scores[name]
    axes.set_title(f"{TITLES[name]} ({'unknown' if np.isnan(mean) else f'mean {mean:.2f}'})", size=10, y=1)
    bar = figure.colorbar(mesh, figure.add_axes((1 + 0.1 / width, 0, 0.11 / width, 1)), ticks=[0, 0.5, 1])
    bar.ax.tick_params(labelsize=8)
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
    if np.isnan(score):
        return "\N{EN DASH}"
    return f"{score:.0f}" if score in (0, 1) else f"{min(score, 0.99):.2f}".removeprefix("0")
