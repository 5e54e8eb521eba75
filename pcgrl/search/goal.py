"""What one level has to be: playable, within its targets, and true to its pins."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.metrics.targets import UNLIMITED, Target
from pcgrl.search.example_targets import ExampleTargets
from pcgrl.search.problem import Problem


class Preference(NamedTuple):
    """A metric to push as far as a short search can, once a level meets its targets."""

    name: str
    sign: int
    """1 for higher, and -1 for lower."""
    enough: int | None = None
    """A value that it need not pass."""


@dataclass(frozen=True, eq=False)
class Goal:
    """`resolve_goal` makes one from what a user asked."""

    problem: Problem
    targets: Mapping[str, Target]
    """Those that the level must meet, whether they were asked for or are the game's own."""
    asked: Collection[str] = ()
    from_start: Mapping[str, Target] = field(default_factory=dict)
    """More targets, which count from the value on the level's start map."""
    preferences: tuple[Preference, ...] = ()
    tiles: np.ndarray | None = None
    """(height, width): the tiles that every start map has, or BLANK."""
    pinned: np.ndarray | None = None
    """(height, width): the cells that no edit changes."""
    notes: tuple[str, ...] = ()
    """What the user should be told of how it was worked out."""

    @cached_property
    def ranges(self) -> dict[str, Target]:
        """For every metric, in the game's order: the values at which a level is playable and meets its target."""
        problem, ranges = self.problem, {}
        for name, playable, ceiling in zip(problem.names, problem.playable_ranges, problem.ceilings, strict=True):
            # An optional metric that was not asked for must not weigh on a search.
            is_idle = name in problem.game.optional_names and name not in self.targets
            least, most = (0, ceiling) if is_idle else playable
            low, high = self.targets.get(name, (least, most))
            ranges[name] = max(low, least), min(high, most)
        return ranges

    @cached_property
    def range_array(self) -> np.ndarray:
        """(metrics, 2)"""
        return np.array(list(self.ranges.values()), np.int64)

    def gaps(self, values: np.ndarray) -> np.ndarray:
        """(metrics,): how far each value lies outside its range. An unknown one is UNKNOWN_VALUE, and misses."""
        return self.problem.gap_rule.distances(values, self.range_array)


def resolve_goal(
    problem: Problem,
    asked: Mapping[str, Target],
    *,
    preferences: Sequence[Preference] = (),
    unweighted: Collection[str] = (),
    examples: ExampleTargets | None = None,
) -> Goal:
    """Join the targets that were asked for with the game's own. `generate`, the studio and `evaluate` all use this.

    The game's own target holds for a metric unless that was asked for, is preferred, is lifted by another, or is
    `unweighted`. It may also give way to `examples`. Raises InputError for a target that the metric can never have.
    """
    asked = problem.check_targets(asked)
    goal = _with_own_targets(problem, asked, unweighted)
    for preference in preferences:
        problem.game.check_metric_name(preference.name)
        # With one value, or none to measure it for, it would have no room to move.
        low, high = goal.targets.get(preference.name, (0, 0))
        if low == high and preference.name in asked:
            flag = "--maximize" if preference.sign > 0 else "--minimize"
            raise InputError(f"{preference.name} has one value as its target, which leaves {flag} nothing to choose.")
        if low == high:
            asked = asked | problem.check_targets({preference.name: (0, UNLIMITED)})
    goal = replace(_with_own_targets(problem, asked, unweighted), preferences=tuple(preferences))
    return _widened_to_examples(goal, examples) if examples else goal


def _with_own_targets(problem: Problem, asked: dict[str, Target], unweighted: Collection[str]) -> Goal:
    targets, from_start, lifted = {}, {}, problem.game.lifted_by(asked)
    for metric, own in zip(problem.game.metrics, problem.fixed_targets, strict=True):
        if metric.name in asked:
            targets[metric.name] = asked[metric.name]
        elif metric.name in lifted:
            continue
        elif metric.from_start:
            from_start[metric.name] = own
        # "As long as possible" is a direction, which no level need meet.
        elif metric.target not in (None, "top") and metric.name not in unweighted:
            targets[metric.name] = own
    return Goal(problem, targets, frozenset(asked), from_start)


def _widened_to_examples(goal: Goal, examples: ExampleTargets) -> Goal:
    """A built-in game's own targets give way to a style's examples, and to a plan that is kept."""
    problem, whose = goal.problem, "The plan misses" if examples.is_plan else "The examples miss"
    if wider := examples.widened(goal.targets, goal.asked):
        ranges = ", ".join(f"{name}={problem.describe_target(name, target)}" for name, target in wider.items())
        note = f"{whose} some of the game's own targets, so those are widened: {ranges}."
        goal = replace(goal, targets={**goal.targets, **wider}, notes=(note,))
    elif missed := examples.missed(goal.targets, goal.asked):
        note = f"{whose} the game file's target for {' and '.join(missed)}. It holds, unless --target gives another."
        goal = replace(goal, notes=(note,))
    return goal
