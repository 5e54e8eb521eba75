"""Choosing some of an evaluation's levels, and drawing levels side by side as one picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pcgrl.envs.measurement import describe_level
from pcgrl.envs.task import Task
from pcgrl.eval.scores import value_in_words
from pcgrl.levels.palette import INK, VERMILION, WHITE
from pcgrl.levels.pictures import captioned, draw_level, is_strip, mosaic, sheet_layout, tile_size

if TYPE_CHECKING:
    from pcgrl.eval.data import EvalData

Index = tuple[int, ...]
"""A level's place in an EvalData: (*cell, map, trial)."""

# Where there is no grid of targets, a mosaic has this many levels.
COLUMNS, SHOWN_LEVELS = 5, 10


def level_picture(task: Task, grid: np.ndarray, size: int) -> Image.Image:
    """A level with its solution drawn, at `size` pixels a tile."""
    has_path = task.game.solution_metric is not None
    path = describe_level(task.game, grid, solver_budgets=[task.solver_budget]).path if has_path else []
    return draw_level(grid, task.game.legend, size, path=path)


def levels_sheet(task: Task, grids: np.ndarray, pixels: int) -> Image.Image:
    """Grids of shape (levels, height, width), without captions, each about `pixels` wide."""
    columns, size = sheet_layout(grids.shape[1:], len(grids), min(len(grids), COLUMNS), pixels)
    return mosaic([level_picture(task, grid, size) for grid in grids], columns)


def choose_levels(data: "EvalData", which: str) -> list[Index]:
    """The first, best, worst or random level of each cell of a grid, in reading order; without a grid, ten such.

    A level is better if it is on target, then if it is playable, then by its loss. Of two controls, the first rises
    upward. The random choice follows from the evaluation's seed.
    """
    *cells, maps, trials = data.episodes.playable.shape
    random, chosen = np.random.default_rng(data.terms.seed), []
    for cell in sorted(np.ndindex(*cells), key=lambda cell: -cell[0] if len(cells) == 2 else 0):
        if which == "first":
            order = np.arange(maps) * trials
        elif which == "random":
            order = random.permutation(maps * trials)
        else:
            loss, playable, on_target = (data.level_scores[name][cell] for name in ("loss", "playable", "on_target"))
            badness = np.array([loss.ravel(), -playable.ravel(), -on_target.ravel()])
            order = np.lexsort(badness if which == "best" else -badness)
        chosen += [(*cell, *divmod(int(level), trials)) for level in order[: 1 if data.ctrl_targets else SHOWN_LEVELS]]
    return chosen


def level_pictures(
    data: "EvalData", chosen: Sequence[Index], columns: int, pixels: int
) -> tuple[list[Image.Image], int]:
    """Pictures of one size, each about `pixels` wide, and the columns to set them in: fewer for long levels."""
    grids = [data.grid(*index) for index in chosen]
    largest = np.max([grid.shape for grid in grids], axis=0).tolist()
    columns, size = sheet_layout(largest, len(grids), columns, pixels)
    pictures = [
        level_picture(data.task, grid, size if is_strip(largest) else tile_size(grid.shape, pixels)) for grid in grids
    ]
    width, height = np.max([picture.size for picture in pictures], axis=0).tolist()
    padded = [Image.new("RGB", (width, height), WHITE) for _ in pictures]
    for sheet, picture in zip(padded, pictures, strict=True):
        sheet.paste(picture, ((width - picture.width) // 2, height - picture.height))
    return padded, columns


def readings(data: "EvalData", index: Index) -> list[tuple[str, str, str]]:
    """For each control, or else the game's headline metric: its name, the level's value, and its target."""
    task, found = data.task, []
    for name in data.ctrl_names or [task.game.headline]:
        target = data.episodes.targets[index][task.names.index(name)]
        found.append((name, value_in_words(data.metrics[name][index]), task.describe_target(name, tuple(target))))
    return found


def levels_mosaic(data: "EvalData") -> Image.Image:
    """`EvalData.levels_image`: a plain picture of the usual mosaic's levels, without title or axes."""
    is_grid = bool(data.ctrl_targets)
    chosen = choose_levels(data, "best" if is_grid else "first")
    layout = (len(data.ctrl_targets[-1]), 205) if is_grid else (COLUMNS, 350)
    pictures, columns = level_pictures(data, chosen, *layout)
    # Long levels are stacked, so their place does not show their targets.
    form = "{0} {1}" if data.fixed_targets else "{0} {1} (asked {2})"
    if is_grid and not is_strip(data.levels.shape[-2:]):
        form = "{1}"
    for number, index in enumerate(chosen):
        level = data.episodes.take(index)
        text = ", ".join(form.format(*reading) for reading in readings(data, index))
        if not level.playable and "unknown" not in text:
            text += " (unknown)" if level.unknown else " (unplayable)"
        pictures[number] = captioned(pictures[number], text, INK if level.playable else VERMILION)
    return mosaic(pictures, columns)
