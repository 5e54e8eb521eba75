"""What the kinds that walk share: marking a shortest path, reading it back, and how long one can be."""

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, Layout, clear, neighbour_offsets
from pcgrl.grid.flood import FAR, downhill
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.plan import Measured, Solution
from pcgrl.runtime.jit import kernel


@kernel
def mark_path(layout: Layout, distances: np.ndarray, end: int, marks: np.ndarray, trodden: np.ndarray) -> None:
    """Number the cells of a shortest path from 1 at `end` to the seed of `distances`; the rest are 0.

    Where there is a choice it keeps to `trodden`, so that a route returns the way that it came.
    """
    clear(marks)
    if end == NO_CELL or min(distances[end], distances[downhill(layout, distances, end)]) == FAR:
        return
    cell, number = end, 1
    marks[cell] = number
    while distances[cell] != 0:
        step = downhill(layout, distances, cell)
        for offset in neighbour_offsets(layout):
            if trodden[cell + offset] and distances[cell + offset] == distances[step]:
                step = cell + offset
        cell, number = step, number + 1
        marks[cell] = number


def marked_path(measured: Measured, legs: int) -> Solution:
    """The paths that `mark_path` has left in a metric's first fields, end to end."""
    solution = Solution([])
    for marks in measured.fields[:legs]:
        (cells,) = marks.nonzero()
        solution.path.extend(map(measured.place, cells[marks[cells].argsort()].tolist()[bool(solution.path) :]))
    return solution


def longest_distance(width: int, height: int) -> int:
    """A shortest path of n cells never touches itself, so 2n + 2 of its sides face the rim or cells off the path."""
    return min(width * height, (2 * width * height + width + height - 1) // 3) - 1


def too_long(name: str, legs: int, limits: Limits) -> Obstacle | None:
    most = legs * longest_distance(limits.width, limits.height)
    return Obstacle([name], f"no path of over {most} steps fits in the map") if limits.ranges[name][0] > most else None
