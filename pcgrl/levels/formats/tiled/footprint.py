"""The cells that a shape covers. A point is the complex number x + yj, in cells."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pcgrl.levels.cells import Cell

_DIGITS = 6


def extent(points: Sequence[complex]) -> tuple[float, float]:
    """The width and height of the points' bounding box."""
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return max(xs) - min(xs), max(ys) - min(ys)


def covered_cells(points: Sequence[complex], is_closed: bool, columns: range, rows: range) -> Iterator[Cell | None]:
    """The cells whose centres a polygon holds and, where it is too thin to hold any, those that it runs through.

    So a thin or slanting wall has no gap. A polyline is thin all along. Cells may come twice. A None comes for each
    step of the work that gives no cell, so that the caller can bound it.
    """
    yield from _scan(points, is_closed, columns, rows)
    for cell in _scan([complex(point.imag, point.real) for point in points], is_closed, rows, columns):
        yield cell and (cell[1], cell[0])


def _scan(points: Sequence[complex], is_closed: bool, columns: range, rows: range) -> Iterator[Cell | None]:
    """The cells that a shape covers along the centre line of each row."""
    crossings: dict[int, list[float]] = defaultdict(list)
    for start, end in pairwise([*points, points[0]] if is_closed else points):
        top, bottom = sorted((start.imag, end.imag))
        if top == bottom:
            continue
        # A line that starts on a cell's centre takes that cell too.
        for row in _centres_between(top if is_closed else top - 10**-_DIGITS, bottom, rows):
            along = (row + 0.5 - start.imag) / (end.imag - start.imag)
            crossings[row].append(round(start.real + along * (end.real - start.real), _DIGITS))
            yield None
    for row, xs in crossings.items():
        xs.sort()
        for left, right in zip(xs[::2], xs[1::2], strict=True) if is_closed else zip(xs, xs, strict=True):
            if right - left >= 1:
                yield from ((column, row) for column in _centres_between(left, right, columns))
            elif (column := math.floor((left + right) / 2)) in columns:
                yield column, row


def _centres_between(low: float, high: float, cells: range) -> range:
    """The cells whose centres lie in (low, high]. So a centre on an edge belongs to the shape before it."""
    return range(max(cells.start, math.floor(low + 0.5)), min(cells.stop, math.floor(high + 0.5)))
