"""The cost of a level's flaws of style."""

from typing import TYPE_CHECKING

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.styled.state import count_islands, count_misplaced, follow_edit, lack_of, spare_islands
from pcgrl.search.styled.tables import NO_LEVEL, UNSEEN, UNSEEN_AT_EDGE, UNSEEN_AT_PIN, StyleTable
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# Where a map's size leaves no way round a pattern that no example has, it is least seen at the edge.
EDGE_SHARE = 0.25
BARRED_PRICE = 1.0

# The price of each of a `StyleTable`'s flaws. `unseen` is for a window whose pattern no example has. `lack` is for a
# kind of terrain of which the level has none, where it should have some, and too little costs part of it.
PRICES = np.dtype([(name, np.float64) for name in ("mismatch", "unseen", "island", "stray_cell", "misplaced", "lack")])


def prices_of(**prices: float) -> np.ndarray:
    """(1,) of PRICES. The flaws that are not named are free."""
    table = np.zeros(1, PRICES)
    for name, price in prices.items():
        table[name] = price
    return table


def editing_prices(**changes: float) -> np.ndarray:
    """In the units of the loss: for edits that also have targets to meet."""
    return prices_of(**{"mismatch": 0.002, "unseen": 0.5, "island": 0.3, "stray_cell": 0.002, "misplaced": 1} | changes)


def episode_prices(batch: "Batch") -> np.ndarray:
    """For the guard and the search baseline, which pay for islands only where the examples have none."""
    assert batch.problem.style
    return editing_prices() if batch.problem.style.is_joined else editing_prices(island=0, stray_cell=0)


def style_cost(batch: "Batch", style: LaidOut, prices: np.ndarray, is_measurement: bool = True) -> Cost:
    """It keeps the `StyleTable` up to date. A review may change the `prices`."""
    table = batch.table
    return Cost(_price.bind(0, 0, 0.0, table, style, prices), _settle.bind(0, 0, 0, table, style), is_measurement)


@entry_point
def _price(level: int, count: int, limit: float, batch: BatchTable, style: StyleTable, prices: np.ndarray) -> float:
    flaws, price, has_new_terrain = style.flaws[level], prices[0], False
    if count:
        style.flaws[len(style.flaws) - 1] = flaws
        has_new_terrain = follow_edit(batch, style, level, count)
        flaws.misplaced = count_misplaced(batch, style, level)
    unseen = style.tallies[level, UNSEEN] + style.tallies[level, UNSEEN_AT_PIN]
    total = price.unseen * (unseen + EDGE_SHARE * style.tallies[level, UNSEEN_AT_EDGE])
    total += price.mismatch * flaws.mismatch + price.lack * lack_of(style, level)
    total += price.misplaced * flaws.misplaced + BARRED_PRICE * flaws.barred
    if has_new_terrain and style.open_kinds and total <= limit:
        count_islands(style, level)
    spare = spare_islands(batch, style, level)
    return total + price.island * spare + price.stray_cell * flaws.stray_cells if spare else total


@entry_point
def _settle(level: int, count: int, is_kept: int, batch: BatchTable, style: StyleTable) -> None:
    if is_kept:
        style.labelled[0] = NO_LEVEL
    else:
        follow_edit(batch, style, level, count)
        style.flaws[level] = style.flaws[len(style.flaws) - 1]
