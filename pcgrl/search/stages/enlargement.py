"""Filling a large map around a level that was made in a part of it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.compose import Stage, stage
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# What lies around the level, the best first.
OPEN_GROUND, GATED_YARD, SOLID_WALL = range(3)
WALL_SHARE = 0.3
# While the flood is under way: a cell outside the level that may become floor, and any cell that it has reached.
CLOSED, OPEN, REACHED = range(3)
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))


class _WholeMap(NamedTuple):
    grid: np.ndarray
    wall: int
    blocking_tiles: int
    """A bit mask."""
    marks: np.ndarray
    """Shaped as `grid`."""
    stack: np.ndarray
    """(cells,)"""


def enlargements(batch: "Batch", whole: np.ndarray) -> list[Stage]:
    """Stages that each fill the grid `whole` around the batch's level. The last puts only wall there."""
    game = batch.problem.game
    walls = {name for metric in game.metrics for name in metric.tile_roles().walls or ()}
    blocking = sum(1 << game.tile_names.index(name) for name in walls)
    wall = game.characters.index(str(game.legend.wall))
    table = _WholeMap(whole, wall, blocking, np.zeros_like(whole), np.zeros(whole.size, np.int64))
    # A puzzle that was made for its solution has the outline that it needs.
    is_puzzle = any(metric.puzzle_measure for metric in game.metrics)
    kinds = [SOLID_WALL] if is_puzzle else [OPEN_GROUND, GATED_YARD, SOLID_WALL]
    return [stage(_surround, batch.table, table, kind, work=1 + whole.size // 64) for kind in kinds]


@kernel
def _flood(whole: _WholeMap, x: int, y: int) -> None:
    height, width = whole.marks.shape
    whole.marks[y, x], whole.stack[0], waiting = REACHED, y * width + x, 1
    while waiting:
        waiting -= 1
        y, x = divmod(whole.stack[waiting], width)
        for step in range(len(STEPS)):
            column, row = x + STEPS[step][0], y + STEPS[step][1]
            if 0 <= column < width and 0 <= row < height and whole.marks[row, column] == OPEN:
                whole.marks[row, column], whole.stack[waiting] = REACHED, row * width + column
                waiting += 1


@entry_point
def _surround(level: int, batch: BatchTable, whole: _WholeMap, kind: int) -> None:
    grid, (height, width) = batch.grids[level], whole.grid.shape
    left = between(batch.streams, level, 0, width - grid.shape[1])
    top = between(batch.streams, level, 0, height - grid.shape[0])
    start, gate, gates = -1, -1, 0
    for y in range(height):
        for x in range(width):
            nearest_x, nearest_y = min(max(x - left, 0), grid.shape[1] - 1), min(max(y - top, 0), grid.shape[0] - 1)
            distance, tile = abs(x - left - nearest_x) + abs(y - top - nearest_y), grid[nearest_y, nearest_x]
            whole.grid[y, x] = whole.wall if distance else tile
            is_open = kind != SOLID_WALL and uniform(batch.streams, level) >= WALL_SHARE
            if distance == 0:
                is_open = not whole.blocking_tiles >> tile & 1
                start = y * width + x if start < 0 and tile == batch.floor_tile else start
            elif kind == GATED_YARD and distance <= 2:
                # A wall all round, with a walk outside it.
                is_open = distance == 2
                if distance == 1 and tile == batch.floor_tile:
                    gates += 1
                    gate = y * width + x if uniform(batch.streams, level) * gates < 1 else gate
            whole.marks[y, x] = OPEN if is_open else CLOSED
    if gate >= 0:
        whole.marks[gate // width, gate % width] = OPEN
    if start >= 0:
        _flood(whole, start % width, start // width)
    for y in range(height):
        for x in range(width):
            if whole.marks[y, x] == REACHED and whole.grid[y, x] == whole.wall:
                whole.grid[y, x] = batch.floor_tile
