"""Drawing levels side by side as one picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from pcgrl.envs.task import Task
from pcgrl.levels.palette import WHITE
from pcgrl.levels.pictures import draw_level, is_strip, mosaic, sheet_layout, tile_size
from pcgrl.search.measurement import describe_level

COLUMNS = 5


def level_picture(task: Task, grid: np.ndarray, size: int) -> Image.Image:
    """A level with its solution drawn, at `size` pixels a tile."""
    has_path = task.game.solution_metric is not None
    path = describe_level(task.game, grid, solver_budgets=[task.problem.solver_budget]).path if has_path else []
    return draw_level(grid, task.game.legend, size, path=path)


def levels_sheet(task: Task, grids: np.ndarray, pixels: int) -> Image.Image:
    """One picture of `grids` (levels, height, width), without captions. Each level is about `pixels` wide."""
    columns, size = sheet_layout(grids.shape[1:], len(grids), min(len(grids), COLUMNS), pixels)
    return mosaic([level_picture(task, grid, size) for grid in grids], columns)


def level_pictures(task: Task, grids: Sequence[np.ndarray], columns: int, pixels: int) -> tuple[list[Image.Image], int]:
    """Pictures of one size, each about `pixels` wide, and the columns to set them in: fewer for long levels."""
    largest = np.max([grid.shape for grid in grids], axis=0).tolist()
    columns, size = sheet_layout(largest, len(grids), columns, pixels)
    pictures = [
        level_picture(task, grid, size if is_strip(largest) else tile_size(grid.shape, pixels)) for grid in grids
    ]
    width, height = np.max([picture.size for picture in pictures], axis=0).tolist()
    padded = [Image.new("RGB", (width, height), WHITE) for _ in pictures]
    for sheet, picture in zip(padded, pictures, strict=True):
        sheet.paste(picture, ((width - picture.width) // 2, height - picture.height))
    return padded, columns
