"""What the kinds that walk share: marking a shortest path, tracing it, and how long one can be."""

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, Layout, clear, neighbour_offsets, place_of
from pcgrl.grid.flood import FAR, downhill, fill_distances
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.probe import Probe
from pcgrl.metrics.trace import NO_LETTERS, Trace, add_cell, set_sizes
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


def new_trace_fields(layout: Layout) -> np.ndarray:
    """Scratch memory for `trace_leg`: distances, then the marks of two legs in turn."""
    return np.zeros((3, 64 * layout.words), np.uint16)


@kernel
def trace_leg(
    level: Probe, floor: np.ndarray, start: int, end: int, leg: int, fields: np.ndarray, trace: Trace
) -> None:
    """Add the path that `mark_path` chooses to a trace. Leg 0 begins the trace, and later legs go on from its end."""
    layout, distances, marks = level.layout, fields[0], fields[1 + leg % 2]
    trodden = fields[1 + max(leg - 1, 0) % 2]
    fill_distances(layout, floor, end, level.work, distances)
    mark_path(layout, distances, start, marks, trodden)
    if leg == 0:
        set_sizes(trace, 0, NO_LETTERS)
        if start == NO_CELL:
            return
        x, y = place_of(layout, start)
        add_cell(trace, x, y)
    cell = start
    for _ in range(1, marks[end]):
        for offset in neighbour_offsets(layout):
            if marks[cell + offset] == marks[cell] + 1:
                cell += offset
                break
        x, y = place_of(layout, cell)
        add_cell(trace, x, y)


def longest_distance(width: int, height: int) -> int:
    """A bound on the steps of any shortest path.

    Such a path never touches itself. If it has n cells, 2n + 2 of their sides face the edge or a cell off the path.
    """
    return min(width * height, (2 * width * height + width + height - 1) // 3) - 1


def too_long(name: str, legs: int, limits: Limits) -> Obstacle | None:
    """An obstacle, if the metric's range starts above what so many shortest paths can add up to."""
    most = legs * longest_distance(limits.width, limits.height)
    return Obstacle([name], f"no path of over {most} steps fits in the map") if limits.ranges[name][0] > most else None
