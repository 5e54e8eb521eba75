"""One level that `generate`'s recipe works on, a few edits at a time, starting from the level in hand."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from pcgrl.generation.maker import Attempt, LevelMaker
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.request import Request
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.rollout import level_seeds
from pcgrl.metrics.targets import Target
from pcgrl.search.compose import PASS
from pcgrl.search.goal import Goal
from pcgrl.search.stages.cells import cooling_cycle
from pcgrl.search.tables import BLANK
from pcgrl.studio.goals import obstacle, out_of_range, slider_goal
from pcgrl.studio.messages import Area

# A frame ends on time even if the cursor has found nothing to edit, except that a user's change wants its answer.
FRAME_SECONDS, FIRST_EDIT_SECONDS = 0.008, 0.12
# A map of more cells takes more steps, and more to measure and draw, so its frames are longer.
FRAME_CELLS, LONGEST_FRAME_SECONDS = 256, 0.05

# For each attempt, the share of the free cells that it draws afresh. A level can be a dead end for every edit.
POLICY_SHARES = (0, 0.25, 1)
# In a style, a few short searches from the level in hand come before a new one.
STYLE_SHARES = (0, 0, 0, 0, 0, 0, 1)
UNDRAWN_STYLE_SHARES = (1, 1)

Phase = Literal["policy", "search", "met", "stuck", "impossible"]


class Editor:
    """`request` is for editing. The drawing's blanks are filled from the seed's start map."""

    def __init__(self, request: Request, drawing: Sketch, seed: int, chosen: Mapping[str, Target]) -> None:
        self.request, self._seed, self._makers = request, seed, dict[Recipe, LevelMaker]()
        self.goal = goal = slider_goal(request, {}, drawing.has_stacks)
        self._maker = maker = self._maker_for(goal)
        if request.like:
            from pcgrl.generation.style_trial import refuse_hopeless_size

            refuse_hopeless_size(maker, slider_goal(request, chosen, drawing.has_stacks), drawing.is_complete)
        maker.passes(replace(goal, tiles=drawing.tiles, pinned=drawing.drawn), seed, PASS)
        self.grid = maker.batch.grids[0].copy()
        self._undrawn = drawing.drawn if request.like and not drawing.is_complete else None
        """In a style, until the designer changes the start map or it has been worked on: the cells that were given."""

        self.fallbacks: Sequence[str] = ()
        self.obstacle: str | None = None
        self._terms: object = None
        self._shares: Sequence[float] = ()
        self._work: Iterator[Attempt | None] = iter(())
        self._outcome: Phase | None = "stuck"
        self._is_new = False

    @property
    def phase(self) -> Phase:
        return self._outcome or ("policy" if self._maker.recipe.uses_policy and not self._has_searched else "search")

    @property
    def cursor(self) -> list[int] | None:
        policy = self._maker.stages.policy
        is_shown = policy and self.phase == "policy" and policy.engine.task.has_cursor and not self.request.like
        return policy.engine.cursors[0].tolist() if policy and is_shown else None

    @property
    def needed_search(self) -> bool:
        """Whether the policy missed the targets, so that the search took over."""
        return self._maker.recipe.uses_policy and self._has_searched

    @property
    def retries(self) -> int:
        """How often free cells have been drawn afresh, after a miss."""
        begun = self._maker.done + (self._outcome is None)
        return sum(share > 0 for share in self._shares[1:begun])

    def steer(
        self, grid: np.ndarray, pins: np.ndarray, chosen: Mapping[str, Target], area: Area | None, again: bool
    ) -> None:
        """Start anew from this level, unless it is the one in hand."""
        has_stacks = grid.max() >= len(self.request.basis.problem.game.tiles)
        goal, is_same_level = slider_goal(self.request, chosen, has_stacks), np.array_equal(grid, self.grid)
        refusal = out_of_range(goal.problem, chosen)
        terms = pins.tobytes(), goal.targets, area, refusal
        if is_same_level and terms == self._terms and not again:
            return
        if not is_same_level:
            self.fallbacks, self._undrawn = (), None
        self.goal, self.grid, self._terms, self._is_new = goal, grid, terms, True
        self._maker, self._shares, self._work = self._maker_for(goal), (), iter(())
        is_met = self._maker.load_and_check(goal, grid) and self._undrawn is None and not refusal
        self.obstacle = None if is_met else refusal or obstacle(self.request, goal, grid, pins, area)
        self._outcome = "met" if is_met else "impossible" if self.obstacle else None
        if self._outcome is None:
            self._shares = self._fresh_shares()
            pins = pins if self._undrawn is None else pins | self._undrawn
            goal = replace(goal, tiles=np.where(pins, grid.astype(np.int64), BLANK), pinned=pins)
            seeds = level_seeds(self._seed, len(self._shares))
            self._work = self._maker.attempts(goal, seeds, self._shares, until_met=True, is_watched=True)

    def refuse(self, chosen: Mapping[str, Target], reason: str) -> None:
        """Leave the level alone, since no other can be made for this reason."""
        self.goal = slider_goal(self.request, chosen, self.grid.max() >= len(self.request.basis.problem.game.tiles))
        self.obstacle, self._outcome = reason, "impossible"

    def advance(self, edits: int) -> int:
        """Make as many of `edits` as one frame has time for, and say how many."""
        made, started, area = 0, time.monotonic(), self.grid.size
        seconds = min(LONGEST_FRAME_SECONDS, FRAME_SECONDS * max(1, area / FRAME_CELLS))
        for pauses, attempt in enumerate(self._work if edits else (), 1):
            if attempt and (attempt.is_met or self._maker.done == len(self._shares)):
                return made + self._finish(attempt)
            # Most of the search's edits are noise, so for it one "edit" is a few tries, and more on a larger map.
            is_shown = not self._has_searched or pauses % max(1, area // FRAME_CELLS) == 0
            grid, is_late = self._maker.batch.grids[0], time.monotonic() - started >= seconds
            if (is_shown or is_late) and grid.tobytes() != self.grid.tobytes():
                self.grid, self.fallbacks, made, self._is_new = grid.copy(), (), made + 1, False
            if made >= edits or (is_late and not (self._is_new and time.monotonic() - started < FIRST_EDIT_SECONDS)):
                self._is_new = False
                break
        return made

    @property
    def _has_searched(self) -> bool:
        return bool(self._shares and self._maker.stages.attempt.has_searched[0])

    def _finish(self, attempt: Attempt) -> bool:
        """Show the last attempt's level. If all missed, that is the nearest one, which may be the designer's own."""
        has_changed = not np.array_equal(attempt.grid, self.grid)
        self.grid, self._work, self._undrawn = attempt.grid, iter(()), None
        self._outcome, self.fallbacks = ("met", attempt.fallbacks) if attempt.is_met else ("stuck", ())
        return has_changed

    def _fresh_shares(self) -> Sequence[float]:
        if self.request.like:
            return STYLE_SHARES if self._undrawn is None else UNDRAWN_STYLE_SHARES
        if self._maker.recipe.uses_policy:
            return POLICY_SHARES
        # The search alone is no dead end. It goes on for as many tries as the baseline has.
        return (0,) * max(1, Annealing.tries // cooling_cycle(self.goal.problem))

    def _maker_for(self, goal: Goal) -> LevelMaker:
        recipe = self.request.recipe(goal)
        if recipe not in self._makers:
            self._makers[recipe] = LevelMaker(recipe)
        return self._makers[recipe]
