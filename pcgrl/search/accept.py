"""The one rule that keeps an edit or takes it back. The search and the guard both go through `try_edit`.

An edit is judged by a list of *costs*. Each is one or two kernels, bound to whatever else they need:

    price(level, count, limit, ...) -> float
    settle(level, count, is_kept, ...) -> None

`price` gives the level's cost, which is never negative, after the first `count` of `batch.writes` were applied. With a
`count` of 0 there is no edit, and it has to be quick. Any answer above `limit` refuses the edit, so it may stop there.
`settle` is for a cost that remembers something. It follows each `price` of an edit, once that is kept or undone.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.logarithms import log
from pcgrl.grid.rng import uniform
from pcgrl.runtime.bound_calls import call_for_float, call_for_status
from pcgrl.runtime.jit import Bound, int64, kernel
from pcgrl.search.edits import apply_edit, undo_edit
from pcgrl.search.tables import BatchTable

# Equal losses can be sums of different logarithms.
ROUNDING = 1e-9
WASTED_TRY = -1
"""In place of an edit's count of writes: it changes nothing, but counts as a try, since planning it took time."""
PRICE, SETTLE, IS_MEASUREMENT = range(3)


class Cost(NamedTuple):
    price: Bound
    settle: Bound | None = None
    is_measurement: bool = False
    """An edit that gets as far as this cost counts as one measurement."""


def cost_table(costs: Sequence[Cost]) -> np.ndarray:
    """(costs, 3), for `try_edit`. Put the cheapest first, since it may spare the others.

    The table holds only addresses, so the caller must keep the costs.
    """
    table = np.zeros((len(costs), 3), np.int64)
    for row, cost in zip(table, costs, strict=True):
        is_first_measurement = cost.is_measurement and not table[:, IS_MEASUREMENT].any()
        row[:] = cost.price.address, cost.settle.address if cost.settle else 0, is_first_measurement
    return table


@kernel
def draw_slack(batch: BatchTable, level: int, temperature: float) -> float:
    """How far the cost may rise, by Metropolis's rule: a rise of d passes with the chance exp(-d / temperature)."""
    return -temperature * log(1 - uniform(batch.streams, level))


@kernel
def try_edit(batch: BatchTable, level: int, count: int, costs: np.ndarray, slack: float) -> bool:
    """Make the planned edit, and take it back if the costs rise by more than `slack`. Returns whether it is kept."""
    if count == WASTED_TRY:
        batch.measurements[level] += costs[0, IS_MEASUREMENT]
        return False
    limit = slack + ROUNDING
    if slack < math.inf:
        for index in range(len(costs)):
            limit += call_for_float(costs[index, PRICE], (level, 0, math.inf))
    batch.changed[0] = apply_edit(batch, level, count)
    is_kept, asked = True, 0
    while is_kept and asked < len(costs):
        batch.measurements[level] += costs[asked, IS_MEASUREMENT]
        price = call_for_float(costs[asked, PRICE], (level, count, limit))
        is_kept, asked = price <= limit, asked + 1
        if limit < math.inf:
            limit -= price
    if is_kept:
        batch.edits[level] += count
    else:
        undo_edit(batch, level, count)
    for index in range(asked):
        if costs[index, SETTLE]:
            call_for_status(costs[index, SETTLE], (level, count, int64(is_kept)))
    return is_kept
