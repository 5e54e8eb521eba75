"""What a user's function returns: a number, alone or with a path, moves or both."""

from typing import Any

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.metrics.trace import Solution

ADVICE = "Return a number, (number, path), (number, moves) or (number, path, moves)"


class BadResult(Exception):
    """A result of the wrong form. The message continues a sentence that starts "The function f"."""


def split_result(returned: Any, shape: tuple[int, ...]) -> tuple[float, Solution]:
    """The number, and the solution, which is empty if there is none. `shape` is the level's (height, width)."""
    value, *rest = returned if isinstance(returned, tuple) and len(returned) in (2, 3) else (returned,)
    if len(rest) == 1:
        rest = [None, *rest] if isinstance(rest[0], str) else [*rest, None]
    path, moves = rest or (None, None)
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise BadResult(f"returned {returned!r:.60}. {ADVICE}") from None
    if moves is not None and not (isinstance(moves, str) and moves.isprintable()):
        raise BadResult(f"returned the moves {moves!r:.60}. Moves are one line of text")
    return number, Solution([] if path is None else _cells(path, shape), moves or None)


def _cells(path: Any, shape: tuple[int, ...]) -> list[Cell]:
    try:
        cells = np.array(list(path))
    except (TypeError, ValueError):
        cells = None
    if cells is not None and not len(cells):
        return []
    if cells is None or cells.shape[1:] != (2,) or cells.dtype.kind not in "iu":
        raise BadResult(f"returned the path {path!r:.60}. A path is a list of (x, y) cells, in whole numbers")
    height, width = shape
    for x, y in cells[((cells < 0) | (cells >= (width, height))).any(axis=1)].tolist():
        raise BadResult(f"returned a path through x={x}, y={y}, outside the {width}x{height} level. Cells are (x, y)")
    return [(x, y) for x, y in cells.tolist()]
