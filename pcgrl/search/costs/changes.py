"""The cost of differing from a drawing, for repairs and for a budget of changes."""

import math
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.accept import Cost
from pcgrl.search.tables import BLANK, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch


def change_cost(batch: "Batch", price: float, limit: np.ndarray) -> Cost:
    """`price` for each cell that differs from `batch.drawing`. An edit that leaves more than `limit[0]` is refused."""
    return Cost(_price.bind(0, 0, 0.0, batch.table, price, limit))


@kernel
def is_changed(batch: BatchTable, level: int, x: int, y: int) -> bool:
    return (batch.drawing[y, x] != BLANK) & (batch.drawing[y, x] != batch.grids[level, y, x])


@kernel
def count_changes(batch: BatchTable, level: int) -> int:
    changes = 0
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            changes += is_changed(batch, level, x, y)
    return changes


@entry_point
def has_few_changes(level: int, batch: BatchTable, limit: np.ndarray) -> bool:
    return count_changes(batch, level) <= limit[0]


@entry_point
def _price(level: int, _count: int, _room: float, batch: BatchTable, price: float, limit: np.ndarray) -> float:
    changes = count_changes(batch, level)
    return price * changes if changes <= limit[0] else math.inf


@entry_point
def take_as_drawing(level: int, batch: BatchTable) -> None:
    """Count changes from the level as it stands."""
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            batch.drawing[y, x] = batch.grids[level, y, x]


@entry_point
def count_edits_as_changes(level: int, batch: BatchTable) -> None:
    """A search keeps nothing until it ends, and then only the cells that differ from the drawing."""
    batch.edits[level] = count_changes(batch, level)
