"""A recipe says how levels are made. Here it is spelled out as stages, which one driver then runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.generation.basis import Basis
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.policy_stage import PolicyStage
from pcgrl.search.batch import Batch
from pcgrl.search.compose import (
    FAIL,
    PASS,
    Stage,
    all_of,
    assign,
    equals,
    first_of,
    if_else,
    in_python,
    retry,
)
from pcgrl.search.goal import Preference
from pcgrl.search.measurement import SOLVER_BUDGETS, Judge
from pcgrl.search.problem import Problem
from pcgrl.search.stages.attempt import AttemptState
from pcgrl.search.stages.cells import search_cells
from pcgrl.search.stages.retrying import AttemptQueue
from pcgrl.search.stages.start import start_attempt

if TYPE_CHECKING:
    from pcgrl.search.stages.in_style import StyleStages
    from pcgrl.search.stages.prefabs import PrefabStages

# Tries in a row that must fail with the sketch kept whole, before any of it may change. One in a style tries harder.
TRIES_BEFORE_REPAIR, STYLED_TRIES_BEFORE_REPAIR = 16, 2


class Recipe(NamedTuple):
    """It leaves the seeds, targets and pins open, so the steps of a ramp share one."""

    basis: Basis
    problem: Problem
    part: Problem
    """Where the level is made: `problem`, or on a large map a smaller one."""
    uses_policy: bool = False
    """For an episode, before any search."""
    policy_proposes: bool = False
    """Or else within the search, as one of its proposals."""
    puzzle_measures: frozenset[str] = frozenset()
    """Those that are asked of a push puzzle's solution. With any, the search is the Sokoban search."""
    preferences: tuple[Preference, ...] = ()
    sketch: Sketch | None = None
    furnishes: bool = False
    repairs: bool = False
    sketch_must_change: bool = False
    is_editing: bool = False
    """For the studio: a level that is kept is changed as little as will do, and no target is narrowed."""


class Stages:
    """A recipe's stages, with the memory that they work in. Each thread needs its own.

    Most stages' modules are imported only when a recipe has them, so that a plain level does not wait for the rest.
    """

    def __init__(
        self, recipe: Recipe, capacity: int, is_new: Callable[[np.ndarray], bool], longest_solution: int | None = None
    ) -> None:
        """`is_new` says whether a repair differs enough from the levels so far. `longest_solution` is the judge's."""
        self._recipe, problem, policy = recipe, recipe.problem, recipe.basis.policy
        self.attempt = attempt = AttemptState(Batch(recipe.part))
        # It can then nearly always tell what the search could, with no help from Python.
        budget = max(SOLVER_BUDGETS[0], problem.solver_budget)
        self.judge = Judge(
            problem.game, problem.width, problem.height, budget=budget, longest_solution=longest_solution
        )
        self.queue = AttemptQueue(attempt, self.judge, capacity)
        spread_range = None if recipe.is_editing else recipe.basis.control_range
        self.policy = PolicyStage(attempt, policy, spread_range) if policy and recipe.uses_policy else None
        self.style, self.prefabs = self._style_stages(), self._prefab_stages()
        start = start_attempt(attempt, self._given_maps(), self._start_in_style())
        if self.prefabs:
            start = all_of(start, self.prefabs.place, attempt.batch.measure)
        self.start = all_of(start, self.policy.place_cursor if self.policy else PASS)

        to_judge = self._copies_to_judge()
        verify = first_of(*(all_of(each, self.queue.verify) for each in to_judge))
        make = all_of(self.start, if_else(attempt.redraws_cells, PASS, attempt.keep_if_nearest), self._make(), verify)
        if recipe.repairs:
            make = self._repairing(make, verify, in_python(lambda _: is_new(attempt.grid)))
        take_nearest = if_else(equals(attempt.least_distance, np.inf), PASS, assign(attempt.grid, attempt.nearest))
        explain = self.style.note_why_it_failed if self.style and not recipe.furnishes else PASS
        give_up = all_of(attempt.aim_at_goal, attempt.batch.measure, attempt.keep_if_nearest, take_nearest)
        self.attempts = self.queue.attempts(make, all_of(give_up, assign(attempt.notes, 0), explain, to_judge[-1]))
        self.copy_best_to_judge = all_of(
            if_else(equals(attempt.has_best, 1), assign(attempt.grid, attempt.best), take_nearest), to_judge[-1]
        )
        """For an attempt that was cut short. It measures nothing."""

    def _make(self) -> Stage:
        """From a start map to a level that meets its goal."""
        recipe, attempt, sketch = self._recipe, self.attempt, self._recipe.sketch
        if sketch and sketch.is_complete and not recipe.furnishes:
            return PASS
        search, improve, is_finished = self._searches()
        make = all_of(assign(attempt.has_searched, 1), search)
        if self.policy:
            rollout = all_of(self.policy.begin, self.policy.play)
            make = all_of(rollout, first_of(all_of(attempt.batch.on_target, is_finished), make))
        if recipe.preferences:
            from pcgrl.search.stages.preferences import push_preferences

            make = all_of(make, push_preferences(attempt, recipe.preferences, improve))
        return make

    def _searches(self) -> tuple[Stage, Stage, Stage]:
        """The search; a short one from a finished level; and the check that a policy's level needs neither."""
        recipe, attempt, style = self._recipe, self.attempt, self.style
        if style and recipe.sketch and recipe.furnishes:
            from pcgrl.search.stages.furnishing import furnish

            return furnish(style, recipe.sketch.over(recipe.sketch.tiles)), style.improve, PASS
        if style:
            from pcgrl.search.stages.in_style import StyleSearch

            in_style = StyleSearch(style, self.prefabs)
            search = in_style.finish_policys_level if self.policy else in_style.make
            is_finished = all_of(in_style.reset, style.is_flawless) if self.policy else PASS
            if recipe.is_editing:
                # A level of the designer's may be out of style, and need only meet its targets.
                search = if_else(attempt.redraws_cells, search, style.improve)
                is_finished = if_else(attempt.redraws_cells, is_finished)
            return search, in_style.improve if recipe.preferences else FAIL, is_finished
        if recipe.puzzle_measures:
            from pcgrl.search.stages.puzzles import search_puzzle

            search = search_puzzle(attempt, recipe.puzzle_measures)
            return search, search, PASS
        search = search_cells(attempt.batch, reviews=[attempt.watch], prefers_quick_solving=not recipe.is_editing)
        return search, search_cells(attempt.batch, reviews=[attempt.watch]) if recipe.preferences else FAIL, PASS

    def _repairing(self, make: Stage, verify: Stage, is_new: Stage) -> Stage:
        """Keep the sketch whole if that works, and else change as little of it as will do."""
        recipe, attempt, sketch = self._recipe, self.attempt, self._recipe.sketch
        assert sketch
        if self.style:
            from pcgrl.search.stages.repair_in_style import repair_in_style

            repair, tries = repair_in_style(self.style, sketch.tiles, is_new), STYLED_TRIES_BEFORE_REPAIR
        else:
            from pcgrl.search.stages.repair import repair_cells

            repair, tries = repair_cells(attempt, sketch.tiles, is_new), TRIES_BEFORE_REPAIR
        if recipe.sketch_must_change and not self.style:
            # The search would fill the blanks in vain.
            whole = all_of(self.start, all_of(self.policy.begin, self.policy.play) if self.policy else PASS, FAIL)
        else:
            tries = 1 if sketch.is_complete or recipe.sketch_must_change else tries
            whole = retry(tries, all_of(self.queue.forget_try, make, is_new))
        return first_of(whole, all_of(self.queue.forget_try, assign(attempt.has_searched, 1), repair, verify))

    def _copies_to_judge(self) -> list[Stage]:
        """The ways to give the judge the level, the best first."""
        if self._recipe.part is self._recipe.problem:
            return [assign(self.judge.grids[0], self.attempt.grid)]
        from pcgrl.search.stages.enlargement import enlargements

        return enlargements(self.attempt.batch, self.judge.grids[0])

    def _style_stages(self) -> "StyleStages | None":
        recipe, batch = self._recipe, self.attempt.batch
        if batch.style is None:
            return None
        from pcgrl.search.stages.furnishing import furnishing_stages
        from pcgrl.search.stages.in_style import StyleStages
        from pcgrl.search.styled.inspection import Inspector

        if recipe.sketch and recipe.furnishes:
            return furnishing_stages(self.attempt, recipe.sketch.over(recipe.sketch.tiles))
        learned, policy = None, recipe.basis.policy
        if recipe.policy_proposes:
            from pcgrl.generators.policy_proposal import PolicyProposals

            assert policy and isinstance(policy.agent, CompiledPolicy)
            learned = PolicyProposals(batch, policy.agent.weights, policy.task)
        return StyleStages(self.attempt, Inspector(batch), batch.style, learned=learned)

    def _prefab_stages(self) -> "PrefabStages | None":
        recipe = self._recipe
        if recipe.furnishes or recipe.repairs or all(each.kind != "prefab" for each in recipe.part.game.metrics):
            return None
        from pcgrl.search.stages.prefabs import PrefabStages

        return PrefabStages(self.attempt)

    def _given_maps(self) -> np.ndarray | None:
        rows = None if self._recipe.sketch else self._recipe.basis.start_maps
        return np.stack([self._recipe.part.check_map(each) for each in rows]) if rows else None

    def _start_in_style(self) -> Stage:
        """A policy starts from a map in the style, as in training, and so does the studio. The search draws its own."""
        if not (self.style and (self.policy or self._recipe.is_editing)) or self._recipe.basis.start_maps:
            return PASS
        from pcgrl.search.stages.terrain import draw_start_in_style

        return draw_start_in_style(self.attempt.batch)
