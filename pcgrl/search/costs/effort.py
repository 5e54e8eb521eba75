"""Keeping a search to levels that are quick to solve.

Most edits leave a puzzle unsolvable, and proving that takes the solver far longer than finding a solution does. So it
gives up on an edit once that has taken a few times the effort of the level as it stands. Effort also has a price: of
two levels as long, the one with fewer states has more room to grow.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.logarithms import log
from pcgrl.metrics.probe import EFFORT_LIMIT, EFFORT_SPENT, new_effort
from pcgrl.runtime.jit import entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.compose import Stage, all_of, assign, stage
from pcgrl.search.readings import is_playable, measure_level
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# An edit may take this many times the level's own effort, and some more states: at first, and for each try so far.
GROWTH, FIRST_SLACK, SLACK_PER_TRY = 1.3, 200, 0.25
# An effort that is e times as large costs as much as this many moves of a solution that is too short. That halves
# after so many tries, since a search that has come no further by then needs a harder puzzle.
MOVES_PER_E, HALF_PRICE_AT = 5, 2000

_STANDING = np.dtype([("effort", np.int64), ("price", np.float64)])


class _Effort(NamedTuple):
    standing: np.ndarray
    """(1,) of _STANDING: of the level as it was last kept."""
    progress: np.ndarray
    headline: int


class EffortLimit(NamedTuple):
    cost: Cost
    """It has to come after the loss."""
    begin: Stage
    end: Stage


def effort_limit(batch: "Batch", progress: np.ndarray) -> EffortLimit:
    """For the search whose `progress` this is."""
    effort = _Effort(np.zeros(1, _STANDING), progress, batch.problem.names.index(batch.problem.game.headline))
    cost = Cost(_price.bind(0, 0, 0.0, batch.table, effort), _settle.bind(0, 0, 0, batch.table, effort))
    end = assign(batch.effort, new_effort())
    begin = all_of(end, stage(measure_level, batch.table), stage(_follow_level, batch.table, effort))
    return EffortLimit(cost, begin, end)


@entry_point
def _follow_level(level: int, batch: BatchTable, effort: _Effort) -> None:
    spent, gap = batch.effort[EFFORT_SPENT] if batch.playable[level] else 0, batch.gaps[level, effort.headline]
    tries = effort.progress[0].tries
    # The loss falls by about 1 / (1 + gap) for each move.
    price = MOVES_PER_E / (1 + tries / HALF_PRICE_AT) / (1 + gap) if spent and gap > 0 else 0.0
    effort.standing[0].effort, effort.standing[0].price = spent, price
    batch.effort[EFFORT_LIMIT] = int(GROWTH * spent + FIRST_SLACK + SLACK_PER_TRY * tries)


@entry_point
def _price(_level: int, count: int, _limit: float, batch: BatchTable, effort: _Effort) -> float:
    """It is asked of the level as it stands just before an edit is measured, and then starts the count."""
    if count == 0:
        batch.effort[EFFORT_SPENT] = 0
    spent = batch.effort[EFFORT_SPENT]
    if not (spent and is_playable(batch, batch.trials[0])):
        spent = effort.standing[0].effort
    return effort.standing[0].price * log(1.0 + spent / 100)


@entry_point
def _settle(level: int, _count: int, is_kept: int, batch: BatchTable, effort: _Effort) -> None:
    """An edit that changed nothing was not measured."""
    if is_kept and batch.effort[EFFORT_SPENT]:
        _follow_level(level, batch, effort)
