"""`--minimize` and `--maximize`: pushing metrics as far as short searches can, once a level meets its targets.

The preferences take turns. Each asks for a step more, which doubles while that works, and loses none of the others.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.metrics.probe import UNKNOWN
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.compose import Stage, all_of, assign, if_else, stage, while_
from pcgrl.search.tables import OUTCOME, VALUE, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.goal import Preference
    from pcgrl.search.stages.attempt import AttemptState

# A preference is given up after this many searches in a row that fail to better it by 1, or this many in all.
PATIENCE, MOST_SEARCHES = 4, 30
NO_END = -1

# `enough` is as in `Preference`, or NO_END. `step` is what its next search asks for.
_PREFERENCE = np.dtype([(name, np.int64) for name in ("metric", "sign", "enough", "step", "failures")])


class _Pushing(NamedTuple):
    preferences: np.ndarray
    goal: np.ndarray
    best_readings: np.ndarray
    turns: np.ndarray
    """(1,): how many have been taken."""


def push_preferences(attempt: "AttemptState", preferences: Sequence["Preference"], improve: Stage) -> Stage:
    """From a measured level that meets the goal. `improve` is a short search toward the batch's targets."""
    batch, first = attempt.batch, np.zeros(len(preferences), _PREFERENCE)
    for index, (name, sign, enough) in enumerate(preferences):
        end, step = (NO_END, 1) if enough is None else (enough, abs(enough))
        first[index] = batch.problem.names.index(name), sign, end, step, 0
    pushing = _Pushing(first.copy(), attempt.goal, np.zeros_like(batch.readings[0]), np.zeros(1, np.int64))
    keep = all_of(attempt.keep_as_best, assign(pushing.best_readings, batch.readings[0]))
    restore = assign(attempt.grid, attempt.best)
    one_search = if_else(
        all_of(restore, improve), all_of(keep, stage(_adapt_step, pushing, True)), stage(_adapt_step, pushing, False)
    )
    return all_of(
        assign(pushing.preferences, first),
        assign(pushing.turns, 0),
        keep,
        while_(stage(_raise_targets, batch.table, pushing), one_search),
        restore,
    )


@kernel
def _room(pushing: _Pushing, number: int) -> int:
    """How far a preference could still go."""
    preference = pushing.preferences[number]
    low, high = pushing.goal[preference.metric, 0], pushing.goal[preference.metric, 1]
    end = high if preference.sign > 0 else low
    if preference.enough != NO_END:
        end = max(low, min(high, preference.enough))
    return preference.sign * (end - pushing.best_readings[preference.metric, VALUE])


@entry_point
def _raise_targets(level: int, batch: BatchTable, pushing: _Pushing) -> bool:
    """Give the batch the targets of the next search. Returns whether there is one."""
    preferences, targets, is_known = pushing.preferences, batch.targets[level], True
    for metric in range(len(targets)):
        targets[metric, 0], targets[metric, 1] = pushing.goal[metric, 0], pushing.goal[metric, 1]
    for number in range(len(preferences)):
        metric = preferences[number].metric
        if pushing.best_readings[metric, OUTCOME] == UNKNOWN:
            is_known = False
        else:
            targets[metric, 0 if preferences[number].sign > 0 else 1] = pushing.best_readings[metric, VALUE]
        # A range that allows every value would also allow an unknown one, with which nothing can be compared.
        if targets[metric, 0] == 0 and targets[metric, 1] > pushing.best_readings[metric, VALUE]:
            targets[metric, 1] = min(targets[metric, 1], batch.metrics[metric].ceiling - 1)
    while pushing.turns[0] < MOST_SEARCHES * len(preferences):
        number = pushing.turns[0] % len(preferences)
        pushing.turns[0] += 1
        if not is_known:
            # The first search then only looks for a level that the solver can measure.
            return pushing.turns[0] == 1
        preference, room = preferences[number], _room(pushing, number)
        if room > 0 and preference.failures < (PATIENCE if preference.enough == NO_END else 1):
            preference.step = min(preference.step, room)
            end = 0 if preference.sign > 0 else 1
            targets[preference.metric, end] += preference.sign * preference.step
            targets[preference.metric, 1 - end] = pushing.goal[preference.metric, 1 - end]
            return True
    return False


@entry_point
def _adapt_step(_level: int, pushing: _Pushing, has_worked: bool) -> None:
    preference = pushing.preferences[(pushing.turns[0] - 1) % len(pushing.preferences)]
    if has_worked:
        preference.step, preference.failures = 2 * preference.step, 0
    else:
        preference.failures += preference.step == 1 or preference.enough != NO_END
        preference.step = max(1, preference.step // 4)
