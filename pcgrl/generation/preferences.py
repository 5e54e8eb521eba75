"""Metrics to make as low or as high as a short search can, once a level meets its targets."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pcgrl.envs.settings import split_names
from pcgrl.errors import InputError
from pcgrl.generation.goal import Goal
from pcgrl.metrics.targets import UNKNOWN_VALUE

if TYPE_CHECKING:
    from pcgrl.generation.repair import Search

# A preference is given up after this many searches in a row that fail to better it by 1, or this many in all.
PATIENCE, MOST_SEARCHES = 4, 30


class Preference(NamedTuple):
    name: str
    sign: int
    """1 for higher, and -1 for lower."""
    enough: int | None = None
    """A value that it need not pass."""


def parse_preferences(minimize: Any, maximize: Any) -> list[Preference]:
    preferences = []
    for flag, sign, given in (("maximize", 1, maximize), ("minimize", -1, minimize)):
        names = split_names(given or [])
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise InputError(f"--{flag} takes the names of metrics, not {given!r:.60}.")
        preferences += [Preference(name, sign) for name in dict.fromkeys(names)]
    names = [preference.name for preference in preferences]
    if both := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{both[0]} cannot be both minimized and maximized.")
    return preferences


def improve(
    search: "Search",
    preferences: Sequence[Preference],
    grid: np.ndarray,
    values: np.ndarray,
    pinned: np.ndarray,
    goal: Goal,
    seed: int,
) -> Iterator[np.ndarray]:
    """From a level that meets its goal, yield the best so far wherever the work can be paused, and last of all.

    The preferences take turns. Each asks for a step more, which doubles while that works, and loses none of the others.
    """
    names, seeds = list(goal.ranges), np.random.default_rng((8, seed))
    preferred = [names.index(each.name) for each in preferences]
    if UNKNOWN_VALUE in values[preferred]:
        # Nothing can be compared with an unknown value, so the level must first be one that the solver can measure.
        measurable = goal
        for each in preferences:
            measurable = measurable.knowing(each.name)
        for _ in search.improve(grid, pinned, measurable, int(seeds.integers(1 << 48))):
            yield grid
        if not search.has_met(measurable):
            yield grid
            return
        grid, values = search.engine.grids[0].copy(), search.engine.values[0]
    steps = {each: 1 if each.enough is None else abs(each.enough) for each in preferences}
    failures = dict.fromkeys(preferences, 0)
    for turn in range(MOST_SEARCHES * len(preferences)):
        wish = preferences[turn % len(preferences)]
        value, (low, high) = int(values[names.index(wish.name)]), goal.ranges[wish.name]
        end = high if wish.sign > 0 else low
        room = wish.sign * ((end if wish.enough is None else max(low, min(high, wish.enough))) - value)
        if room <= 0 or failures[wish] >= (PATIENCE if wish.enough is None else 1):
            continue
        step, harder = min(steps[wish], room), goal
        for each in preferences:
            harder = harder.at_least(each.name, each.sign, int(values[names.index(each.name)]))
        harder = harder.at_least(wish.name, wish.sign, value + wish.sign * step)
        for _ in search.improve(grid, pinned, harder, int(seeds.integers(1 << 48))):
            yield grid
        if search.has_met(harder) and UNKNOWN_VALUE not in search.engine.values[0, preferred]:
            grid, values = search.engine.grids[0].copy(), search.engine.values[0]
            steps[wish], failures[wish] = 2 * step, 0
        else:
            steps[wish], failures[wish] = max(1, step // 4), failures[wish] + (step == 1 or wish.enough is not None)
    yield grid
