"""A mosaic of levels as a Matplotlib figure, with a title and captions as text."""

import textwrap
from math import ceil, sqrt

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from pcgrl.eval.data import EvalData, LevelIndex
from pcgrl.eval.heatmaps import label_targets
from pcgrl.eval.mosaics import COLUMNS, level_pictures
from pcgrl.eval.scores import value_in_words
from pcgrl.levels.palette import INK, VERMILION, WHITE
from pcgrl.levels.pictures import is_strip

# A mosaic is as wide as a page at most, in inches, and its text is sized for that, in points.
PAGE_WIDTH, WIDEST_LEVEL = 7.0, 1.4
TEXT_SIZE, TITLE_SIZE = 8.0, 9.5
# A caption's character width and line height, as shares of its font size.
CHARACTER_WIDTH, LINE_HEIGHT = 0.57, 1.25
# With more columns than this, captions lose their spaces, so that their text can be larger.
MOST_ROOMY_COLUMNS = 12
# A larger sheet is shrunk, to bound the memory and time that saving it takes.
MOST_PIXELS = 16_000_000
MARKS = {"*": "off target", "\N{MULTIPLICATION SIGN}": "not playable", "?": "not solved within the solver's budget"}


class Backdrop(Artist):
    """A picture that fills a box. `imshow` would do, but takes seconds to pass every pixel through floats."""

    def __init__(self, picture: Image.Image, box: Bbox) -> None:
        super().__init__()
        self._picture, self._box = picture.convert("RGBA"), box

    def draw(self, renderer: RendererBase) -> None:
        left, bottom, width, height = self._box.bounds
        context = renderer.new_gc()
        # A PDF keeps every pixel, and its viewer scales them.
        if renderer.option_scale_image():
            renderer.draw_image(context, left, bottom, np.array(self._picture)[::-1], Affine2D().scale(width, height))
        else:
            scaled = self._picture.resize((round(width), round(height)), Image.Resampling.NEAREST)
            renderer.draw_image(context, round(left), round(bottom), np.array(scaled)[::-1])
        context.restore()


def mosaic_figure(data: EvalData, which: str) -> Figure:
    """Draw the first, best, worst or random levels. With two controls they form a lattice with labelled axes."""
    chosen = data.choose_levels(which)
    is_lattice = len(data.ctrl_targets) == 2 and not is_strip(data.levels.shape[-2:])
    columns = len(data.ctrl_targets[-1]) if is_lattice else min(len(chosen), max(COLUMNS, ceil(sqrt(len(chosen)))))
    grids = [data.grid(*index) for index in chosen]
    pictures, columns = level_pictures(data.task, grids, columns, int(np.clip(2400 // columns, 140, 320)))
    rows = ceil(len(chosen) / columns)
    marks = [_mark(data, index) for index in chosen]
    captions = [_caption(data, index, is_lattice) + mark for index, mark in zip(chosen, marks, strict=True)]

    if is_lattice and columns > MOST_ROOMY_COLUMNS:
        captions = [caption.replace(" ", "") for caption in captions]

    # From here on, lengths are in the pictures' pixels.
    width, height = pictures[0].size
    gap = max(4, min(width, 2 * height) // 16)
    across = width + gap
    inches = PAGE_WIDTH / columns if is_strip((height, width)) else min(WIDEST_LEVEL, PAGE_WIDTH / columns)
    dpi = across / inches
    lines = [line for caption in captions for line in caption.split("\n")]
    size = min(TEXT_SIZE, 72 * inches / (CHARACTER_WIDTH * (max(map(len, lines)) + 0.5)))
    down = height + round((len(lines) // len(captions) * LINE_HEIGHT + 0.6) * size / 72 * dpi)
    sheet = Image.new("RGB", (columns * across, rows * down), WHITE)
    shrink = ceil(sqrt(sheet.width * sheet.height / MOST_PIXELS))

    # The levels fill the figure, so that they keep their pixels. Saving widens it to hold the labels.
    figure = Figure((sheet.width / dpi, sheet.height / dpi), dpi / shrink)
    axes = figure.add_axes((0, 0, 1, 1))
    for number, (picture, caption, mark) in enumerate(zip(pictures, captions, marks, strict=True)):
        left, top = number % columns * across, number // columns * down
        sheet.paste(picture, (left + gap // 2, top))
        place = left + across / 2, top + height + 0.25 * size / 72 * dpi
        axes.text(*place, caption, ha="center", va="top", size=size, color=VERMILION if mark else INK, in_layout=False)
    axes.add_artist(Backdrop(sheet.reduce(shrink), axes.bbox))
    axes.set(xlim=(0, sheet.width), ylim=(sheet.height, 0))
    if is_lattice:
        middles = (np.arange(columns) + 0.5) * across, np.arange(rows)[::-1] * down + height / 2
        label_targets(axes, data, *middles, size=min(TEXT_SIZE, 30 * inches))
        # Bold, so that the targets are not taken for another row of captions.
        for label in (*axes.get_xticklabels(), *axes.get_yticklabels()):
            label.set_fontweight("bold")
    else:
        axes.set_axis_off()
    letters = max(50, int(72 * inches * columns / (CHARACTER_WIDTH * TITLE_SIZE)))
    title = (_subject(data, which, len(chosen)), _key(data, chosen[0], marks, is_lattice))
    axes.set_title("\n".join(textwrap.fill(line, letters) for line in title if line), size=TITLE_SIZE, y=1)
    return figure


def _key(data: EvalData, first: LevelIndex, marks: list[str], is_lattice: bool) -> str:
    """The line of the title that explains the captions and their marks."""
    parts = []
    if not data.fixed_targets:
        names = ", ".join(_values(data, first) if is_lattice else data.ctrl_names)
        parts.append(f"Captions: {names} reached" if is_lattice else f"Captions: {names}")
    parts += [f"{name} as high as possible" for name in data.attainment.maximised]
    parts += data.attainment.playability_in_words(data.task.problem)
    parts += [f"{mark} {meaning}" for mark, meaning in MARKS.items() if f" {mark}" in marks]
    return "; ".join(parts)


def _subject(data: EvalData, which: str, shown: int) -> str:
    among = data.episodes.playable.shape[-2] * data.episodes.playable.shape[-1]
    levels = f"{among:,} levels"
    if data.ctrl_targets:
        each = "pair of targets" if len(data.ctrl_targets) == 2 else "target"
        if among == 1:
            return f"The only level for each {each}"
        return f"{'A random one' if which == 'random' else f'The {which}'} of the {levels} for each {each}"
    if shown == among and which in ("first", "random"):
        return f"All {levels}" if among > 1 else "The only level"
    return f"A random {shown} of {levels}" if which == "random" else f"The {which} {shown} of {levels}"


def _values(data: EvalData, index: LevelIndex) -> dict[str, str]:
    """A level's value of each control, or else of the headline metric, and then of each maximised metric."""
    names = [*(data.ctrl_names or [data.task.game.headline]), *data.attainment.maximised]
    return {name: value_in_words(data.metrics[name][index]) for name in names}


def _caption(data: EvalData, index: LevelIndex, is_lattice: bool) -> str:
    values = _values(data, index)
    separator = ", " if is_strip(data.levels.shape[-2:]) else "\n"
    if data.fixed_targets:
        return separator.join([f"{name} {value}" for name, value in values.items()][-3:])
    if is_lattice:
        return ", ".join(values.values())
    _, reached, asked = zip(*data.readings(index), strict=True)
    maximised = [f"{name} {values[name]}" for name in data.attainment.maximised]
    return separator.join([f"asked {', '.join(asked)}; got {', '.join(reached)}", *maximised])


def _mark(data: EvalData, index: LevelIndex) -> str:
    off_target, not_playable, unknown = MARKS
    if data.targets_met[index]:
        return ""
    if data.episodes.playable[index] or data.attainment.asked_unplayable(data.episodes.take(index), data.task.names):
        return f" {off_target}"
    return f" {unknown}" if data.episodes.unknown[index] else f" {not_playable}"
