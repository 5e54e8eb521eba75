"""All that a game may ask of an exported generator, worked out beforehand by the `Request` that `generate` uses.

A target's values change only its own metric's range. But asking for some metrics at all changes more: it lifts
another's target, or takes another recipe. Those are the *switches*, and each set of them is a *case*. So are pins, and
on a large map each size of the part in which a level is made.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.request import Request
from pcgrl.generation.sketch import Sketch
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target
from pcgrl.search.goal import Goal
from pcgrl.search.stages.attempt import aims_of

MOST_SWITCHES = 6


class Case(NamedTuple):
    switched_on: frozenset[str]
    has_pins: bool
    highest_lows: list[int]
    """For each metric. The case does not apply to a target that begins higher."""
    goal: Goal
    """With no other target than the export's own, and the widest for each switch."""
    recipe: Recipe


class Limit(NamedTuple):
    """A value beyond which no level can be had, whatever else is asked."""

    last_possible: int
    reason: str


class Cases:
    """`targets` hold unless the game gives others. Raises InputError if no level can meet them."""

    def __init__(self, request: Request, targets: Mapping[str, Target]) -> None:
        self._targets, self.usual = targets, request.job(targets)
        self.problem = problem = self.usual.goal.problem
        self._widest = {name: (0, ceiling) for name, ceiling in zip(problem.names, problem.ceilings, strict=True)}
        blank = Sketch([problem.game.legend.blank * problem.width] * problem.height, request.basis.problem.game)
        self._requests = {False: request, True: Request(request.basis, request.options._replace(sketch=blank))}
        self.switches = [name for name in problem.names if name not in targets and self._is_switch(name)]
        if len(self.switches) > MOST_SWITCHES:
            raise InputError(
                f"An export has room for {MOST_SWITCHES} metrics that lift others' targets or change the search, and "
                f"this has {len(self.switches)}: {', '.join(self.switches)}. Give some of them a --target."
            )

    def __iter__(self) -> Iterator[Case]:
        """The first that applies is the one to take."""
        for has_pins, request in self._requests.items():
            for count in range(len(self.switches) + 1):
                for names in combinations(self.switches, count):
                    goal, switched_on = self._goal(request, *names), frozenset(names)
                    for part in request.parts(goal.problem):
                        highest = [high for _, high in part.control_ranges]
                        yield Case(switched_on, has_pins, highest, goal, request.recipe(goal, part))
                    yield Case(switched_on, has_pins, goal.problem.ceilings, goal, request.recipe(goal, goal.problem))

    def limits(self, name: str) -> tuple[Limit, Limit]:
        """Below and above. They are the proofs by which `generate` refuses a target at once."""
        ceiling = self._widest[name][1]
        below = self._limit(name, ceiling, -1, lambda value: (0, value))
        return below, self._limit(name, 0, ceiling + 1, lambda value: (value, ceiling))

    def _limit(self, name: str, possible: int, impossible: int, target_of: Callable[[int], Target]) -> Limit:
        # What is proved of a request with pins holds for one without.
        request, reason = self._requests[True], f"it always lies within 0..{self._widest[name][1]}"
        while abs(impossible - possible) > 1:
            middle = (possible + impossible) // 2
            try:
                request.refuse_impossible(request.goal(self._widest | {name: target_of(middle)}))
                possible = middle
            except Impossible as error:
                impossible, reason = middle, error.reason
            except InputError:
                # One value leaves a preference nothing to choose, which proves nothing.
                possible = middle
        return Limit(possible, reason)

    def _goal(self, request: Request, *switched_on: str) -> Goal:
        return request.goal({**self._targets, **{name: self._widest[name] for name in switched_on}})

    def _is_switch(self, name: str) -> bool:
        others = np.array(self.problem.names) != name
        for request in self._requests.values():
            off, on = self._goal(request), self._goal(request, name)
            has_other_aims = (aims_of(off) != aims_of(on))[others].any()
            if has_other_aims or request.recipe(off, off.problem) != request.recipe(on, on.problem):
                return True
        return False
