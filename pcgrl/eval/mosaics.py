"""Choosing and laying out an evaluation's levels."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.levels.palette import INK, VERMILION
from pcgrl.levels.pictures import captioned, draw_level, is_strip, mosaic, sheet_layout

FIXED_COLUMNS, FIXED_LEVELS = 5, 10


def level_picture(task: Task, grid: np.ndarray, size: int) -> Image.Image:
    """At `size` pixels a tile, with its solution drawn."""
    # Imported here so that reading scores from a file needs no numba.
    from pcgrl.envs.measurement import describe_level

    path = [] if task.game.simulator else describe_level(task.game, grid, solver_budgets=[task.solver_budget]).path
    return draw_level(grid, task.game.looks, size, path=path)


def levels_sheet(task: Task, grids: np.ndarray, pixels: int) -> Image.Image:
    columns, size = sheet_layout(grids.shape[1:], len(grids), min(len(grids), FIXED_COLUMNS), pixels)
    return mosaic([level_picture(task, grid, size) for grid in grids], columns)


def levels_mosaic(
    task: Task, controls: Sequence[str], episodes: Episodes, scores: Mapping[str, np.ndarray], fixed: bool
) -> Image.Image:
    """Captions give what each level's controls reached. With two controls, the first rises upward.

    Strips are too long to lie as the targets do, so they are stacked, and their captions give the targets too.
    """
    *cells, maps, _ = episodes.playable.shape
    if fixed:
        chosen = [(0, index, 0) for index in range(min(maps, FIXED_LEVELS))]
    else:
        chosen = []
        for cell in sorted(np.ndindex(*cells), key=lambda cell: -cell[0] if len(cells) == 2 else 0):
            keys = [scores["loss"][cell], -scores["playable"][cell], -scores["on_target"][cell]]
            best = np.lexsort([key.ravel() for key in keys])[0]
            chosen.append((*cell, *np.unravel_index(best, keys[0].shape)))
    named = controls or [task.game.headline]
    shape = episodes.grids.shape[-2:]
    columns, size = sheet_layout(shape, len(chosen), *((FIXED_COLUMNS, 350) if fixed else (cells[-1], 205)))
    pictures = []
    for index in chosen:
        level = episodes.take(index)
        reached = [(name, level.values[task.names.index(name)]) for name in named]
        text = ", ".join(f"{name} {value}" if fixed else str(value) for name, value in reached)
        if is_strip(shape) and not fixed:
            asked = [level.targets[task.names.index(name), 0] for name in named]
            text = ", ".join(f"{name} {value} (asked {low})" for (name, value), low in zip(reached, asked, strict=True))
        if not level.playable:
            text += " (unknown)" if level.unknown else " (unplayable)"
        picture = level_picture(task, level.grids, size)
        pictures.append(captioned(picture, text, INK if level.playable else VERMILION))
    return mosaic(pictures, columns)
