"""What a search finds out about a level's cells, in the same form whichever machine plays it."""

from typing import NamedTuple

import numpy as np

from pcgrl.play.solver import StateSearch
from pcgrl.runtime.jit import kernel

NEVER = 1 << 30
# The bits of a cell's mark: the solution passes it; some state there cannot be won; some can get back to the start.
ON_ROUTE, SOFT_LOCKED, RETURNS = 1, 2, 4
# The entries of `Survey.facts`: 1 unless the level lacks what play needs; the last rule that was found to loop, or 0.
CAN_BE_PLAYED, LOOPING_RULE = range(2)


class Survey(NamedTuple):
    """A level to search, and what the search found. A machine numbers the cells in its own way: see `cell_of`."""

    grid: np.ndarray
    """(height, width): the level's tile ids."""
    search: StateSearch
    facts: np.ndarray
    reached: np.ndarray
    """By cell: the fewest moves after which the player was there, even in the middle of a move, or NEVER."""
    turn_ends: np.ndarray
    """By cell: the fewest moves after which a move has ended there, or NEVER."""
    marks: np.ndarray
    """By cell. SOFT_LOCKED and RETURNS need an exhaustive search that is complete."""
    first_cell: int
    across: int
    down: int


@kernel
def cell_of(survey: Survey, x: int, y: int) -> int:
    return survey.first_cell + x * survey.across + y * survey.down


def by_place(survey: Survey, by_cell: np.ndarray) -> np.ndarray:
    """One of its arrays by cell, as (height, width)."""
    ys, xs = np.indices(survey.grid.shape)
    return by_cell[survey.first_cell + xs * survey.across + ys * survey.down]


def marked_cells(survey: Survey, mark: int) -> np.ndarray:
    """(height, width): the cells that have ON_ROUTE, SOFT_LOCKED or RETURNS."""
    return by_place(survey, survey.marks) & mark != 0
