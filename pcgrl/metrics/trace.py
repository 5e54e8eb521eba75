"""A level's solution: the arrays into which a metric's `trace` kernel writes it, and the same as a Python value."""

from typing import NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.runtime.jit import kernel

# The entries of `Trace.sizes`.
CELL_COUNT, LETTER_COUNT = range(2)
NO_LETTERS = -1
"""The LETTER_COUNT of a kind of metric that spells no moves."""


class Solution(NamedTuple):
    path: list[Cell]
    moves: str | None = None


class Trace(NamedTuple):
    """Room for one solution. Whatever does not fit is counted in `sizes`, and is not written."""

    cells: np.ndarray
    """(capacity, 2): the x and y of each cell that the player passes."""
    letters: np.ndarray
    """(capacity,): the moves, in ASCII."""
    sizes: np.ndarray


def new_trace(capacity: int) -> Trace:
    return Trace(np.zeros((capacity, 2), np.int32), np.zeros(capacity, np.uint8), np.array([0, NO_LETTERS], np.int64))


def solution_from(cells: np.ndarray, letters: np.ndarray, sizes: np.ndarray) -> Solution:
    """The solution in a trace's arrays, which must have had room for all of it."""
    cell_count, letter_count = sizes.tolist()
    if cell_count > len(cells) or letter_count > len(letters):
        raise ValueError(f"The trace has no room for {cell_count} cells and {letter_count} letters.")
    xs, ys = cells[:cell_count].T.tolist()
    moves = None if letter_count == NO_LETTERS else letters[:letter_count].tobytes().decode("ascii")
    return Solution(list(zip(xs, ys, strict=True)), moves)


@kernel
def set_sizes(trace: Trace, cell_count: int, letter_count: int) -> None:
    trace.sizes[CELL_COUNT], trace.sizes[LETTER_COUNT] = cell_count, letter_count


@kernel
def set_cell(trace: Trace, index: int, x: int, y: int) -> None:
    if index < len(trace.cells):
        trace.cells[index, 0], trace.cells[index, 1] = x, y


@kernel
def set_letter(trace: Trace, index: int, letter: int) -> None:
    if index < len(trace.letters):
        trace.letters[index] = letter


@kernel
def add_cell(trace: Trace, x: int, y: int) -> None:
    set_cell(trace, trace.sizes[CELL_COUNT], x, y)
    trace.sizes[CELL_COUNT] += 1


@kernel
def add_letter(trace: Trace, letter: int) -> None:
    set_letter(trace, trace.sizes[LETTER_COUNT], letter)
    trace.sizes[LETTER_COUNT] += 1
