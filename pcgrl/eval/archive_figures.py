"""An archive as a heatmap of its cells' qualities, and as a mosaic of their levels."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from pcgrl.eval.archive import EMPTY, Archive
from pcgrl.eval.data import EvalData
from pcgrl.eval.mosaic_figures import PAGE_WIDTH, WIDEST_LEVEL, Backdrop
from pcgrl.eval.mosaics import level_pictures
from pcgrl.levels.palette import VERMILION, WHITE
from pcgrl.metrics.targets import format_target

EMPTY_COLOUR = "#eeeeee"
# The pixels across a mosaic, and the most cells along an axis that have room for their numbers.
SHEET_PIXELS, MOST_LABELLED = 2000, 16


def archive_heatmap(data: EvalData) -> Figure:
    archive = _archive_of(data)
    qualities, top = archive.qualities.T, max(1, np.nanmax(archive.qualities, initial=0))
    figure = Figure((5.4, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.set_facecolor(EMPTY_COLOUR)
    mesh = axes.pcolormesh(np.ma.masked_invalid(qualities), cmap="viridis", vmin=0, vmax=top, edgecolors="face", lw=0.2)
    for y, x in np.argwhere(~np.isnan(qualities)) if max(qualities.shape) <= MOST_LABELLED else ():
        text = f"{qualities[y, x]:.0f}" if archive.quality_metric else f"{qualities[y, x]:.2f}".removeprefix("0")
        colour = "black" if qualities[y, x] > top / 2 else "white"
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=6.5, color=colour, in_layout=False)
    _label(axes, archive, "Grey cells are empty")
    bar = figure.colorbar(mesh, aspect=25)
    bar.set_label(f"quality: {archive.quality_metric or '1 / (1 + loss)'}", size=9)
    bar.ax.tick_params(labelsize=8)
    return figure


def archive_mosaic(data: EvalData) -> Figure:
    archive = _archive_of(data)
    (columns, rows), cells = archive.elites.shape, np.argwhere(archive.elites != EMPTY)
    # An archive that is empty still needs the size of a picture.
    chosen = [archive.elites[x, y] for x, y in cells] or [0]
    grids = [data.grid(*map(int, np.unravel_index(level, data.episodes.playable.shape))) for level in chosen]
    widest = min(320, SHEET_PIXELS // max(columns, rows))
    pictures, _ = level_pictures(data.task, grids, 1, widest)
    for picture in pictures:
        picture.thumbnail((widest, widest))
    width, height = pictures[0].size
    edge = max(2, min(width, height) // 24)
    across, down = width + 4 * edge, height + 4 * edge
    sheet = Image.new("RGB", (columns * across, rows * down), WHITE)
    for x, y in np.ndindex(columns, rows):
        left, top = x * across + 2 * edge, (rows - 1 - y) * down + 2 * edge
        sheet.paste(EMPTY_COLOUR, (left, top, left + width, top + height))
    for (x, y), picture in zip(cells.tolist(), pictures, strict=False):
        framed = ImageOps.expand(picture, edge, WHITE if archive.playable[x, y] else VERMILION)
        sheet.paste(framed, (x * across + edge, (rows - 1 - y) * down + edge))

    dpi = max(across / WIDEST_LEVEL, max(sheet.size) / PAGE_WIDTH)
    figure = Figure((sheet.width / dpi, sheet.height / dpi), dpi)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.add_artist(Backdrop(sheet, axes.bbox))
    axes.spines[:].set_visible(False)
    is_marked = archive.playable_coverage < archive.coverage
    _label(axes, archive, "The best level of each cell" + "; a red frame is not playable" * is_marked)
    return figure


def _archive_of(data: EvalData) -> Archive:
    assert data.archive
    return data.archive


def _label(axes: Axes, archive: Archive, words: str) -> None:
    """A cell is one unit wide and high."""
    for drawn, axis in zip((axes.xaxis, axes.yaxis), archive.axes, strict=True):
        step = -(-axis.bins // MOST_LABELLED)
        drawn.set_ticks(
            np.arange(axis.bins)[::step] + 0.5, [format_target(span) for span in axis.ranges[::step]], size=7
        )
        drawn.set_label_text(axis.name, size=9)
    axes.tick_params(length=0)
    if archive.axes[0].bins > 6 and archive.axes[0].bins <= archive.axes[0].high - archive.axes[0].low:
        axes.tick_params("x", labelrotation=45)
    axes.set(xlim=(0, archive.axes[0].bins), ylim=(0, archive.axes[1].bins))
    scores = (
        f"Coverage {archive.coverage:.2f} ({archive.playable_coverage:.2f} playable), QD score {archive.qd_score:,.1f}"
    )
    axes.set_title(f"{scores}\n{words}", size=9)
