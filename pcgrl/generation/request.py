"""From what a user asked for to a goal, and to the recipe that pursues it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import MAX_WIDE_LOOKAHEAD_CELLS
from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.generation.basis import Basis
from pcgrl.generation.faults import faults_of
from pcgrl.generation.feasibility import (
    refuse_impossible_in_style,
    refuse_impossible_sketch,
    refuse_impossible_targets,
    refuse_unfurnishable,
)
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.sketch import Sketch
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target
from pcgrl.search.example_targets import ExampleTargets
from pcgrl.search.goal import Goal, Preference, resolve_goal
from pcgrl.search.measurement import describe_level
from pcgrl.search.problem import Problem
from pcgrl.styles.style import SMALLEST_EXAMPLE, style_of
from pcgrl.styles.terrain import Terrain

# A rollout's time grows with the square of the area. On a map this many times as large as the generator's own, the
# level is made in a part of it, which is at least that many times as large.
LARGEST_WHOLE_MAP, SMALLEST_PART = 9, 4


class GenerateOptions(NamedTuple):
    """What a request asks beside its targets."""

    width: int | None = None
    height: int | None = None
    sketch: Sketch | None = None
    may_change_sketch: bool = False
    furnishes: bool = False
    """The sketch is a finished plan, of which only the entities may change."""
    like: list[list[str]] | None = None
    """The examples of a style, in place of any that the basis has."""
    preferences: Sequence[Preference] = ()
    banned: str = ""
    """The characters of the tiles that the destination cannot write, which no level may have."""
    is_editing: bool = False
    """As in `Recipe`."""


class Job(NamedTuple):
    """The levels of one set of targets, such as a step of a ramp."""

    goal: Goal
    recipe: Recipe


class Request:
    """The terms that all the levels of one command share. It keeps the problems that it makes, for its jobs."""

    def __init__(self, basis: Basis, options: GenerateOptions) -> None:
        self.basis, self.options, self.sketch = basis, options, options.sketch
        own = basis.problem
        self.like = options.like or (own.style.rows if own.style else None)
        self.width, self.height = self._size()
        self._problems: dict[object, Problem] = {}
        self._examples: dict[Problem, ExampleTargets] = {}

    @cached_property
    def fixed_cells(self) -> int:
        """Those in which no two levels can differ."""
        kept = None if self.options.may_change_sketch else self._kept_part
        return int(kept.drawn.sum()) if kept else 0

    def job(self, targets: Mapping[str, Target]) -> Job:
        """Raises InputError if no level can meet these targets."""
        goal = self.goal(targets)
        self.refuse_impossible(goal)
        if reason := self._why_sketch_must_change(goal):
            goal = replace(goal, notes=(*goal.notes, f"The sketch has to change. {reason}"))
        return Job(goal, self.recipe(goal)._replace(sketch_must_change=bool(reason)))

    def goal(self, targets: Mapping[str, Target], has_stacks: bool = False) -> Goal:
        """With `has_stacks`, its problem can hold a level that has some."""
        basis, sketch, preferences = self.basis, self.sketch, self.options.preferences
        asked = {**basis.targets, **targets}
        problem = self._problem({*asked, *(preference.name for preference in preferences)}, has_stacks)
        examples = self._examples_for(problem)
        goal = resolve_goal(problem, asked, preferences=preferences, unweighted=basis.unweighted, examples=examples)
        if held := [name for name in basis.targets if name not in targets]:
            note = f"The run's own target holds for {' and '.join(held)}, unless --target gives another."
            goal = replace(goal, notes=(note, *goal.notes))
        # Left to chance, the key might lie beside the player.
        headline = problem.game.headline
        is_free = headline not in (*goal.targets, *goal.from_start, *problem.game.lifted_by(goal.asked))
        if examples and is_free and not sketch and not preferences and (length := examples.usual_length()):
            goal = replace(goal, preferences=(Preference(headline, 1, length),))
        if sketch:
            return replace(goal, tiles=sketch.tiles, pinned=sketch.drawn)
        return replace(goal, pinned=problem.check_pins(basis.pinned)) if basis.pinned else goal

    def refuse_impossible(self, goal: Goal) -> None:
        """Raises InputError if the targets cannot be met in the style, on the plan, or at all."""
        if self.sketch and self.options.furnishes:
            refuse_unfurnishable(goal, self._terrain(goal.problem), self.sketch.over(self.sketch.tiles))
        elif self.like:
            refuse_impossible_in_style(goal, counts_formations=not self.sketch)
        refuse_impossible_targets(goal)

    def recipe(self, goal: Goal, part: Problem | None = None) -> Recipe:
        """By default in the least of `parts` in which the targets are in their usual ranges."""
        options, problem = self.options, goal.problem
        part = part or next((each for each in self.parts(problem) if _has_room(each, goal)), problem)
        policy = self.basis.policy if self._can_use_policy(part, goal.asked) else None
        # The studio shows a policy's own episode.
        proposes = bool(policy and policy.can_propose and not options.is_editing)
        return Recipe(
            self.basis,
            problem,
            part,
            uses_policy=bool(policy) and not proposes,
            policy_proposes=proposes,
            puzzle_measures=frozenset(_puzzle_measures(problem.game).intersection(goal.targets)),
            preferences=() if options.is_editing else goal.preferences,
            sketch=self.sketch,
            furnishes=options.furnishes,
            repairs=options.may_change_sketch,
            is_editing=options.is_editing,
        )

    def _size(self) -> tuple[int, int]:
        options, own = self.options, self.basis.problem
        width, height = own.width, own.height
        if self.sketch:
            height, width = self.sketch.tiles.shape
            if (options.width or width, options.height or height) != (width, height):
                raise InputError(f"The sketch is {width}x{height}, and sets the size. Leave out --width and --height.")
        elif options.like and not (own.style and self.basis.is_trained):
            width, height = style_of(own.game, options.like).size
        asked = EnvSettings.parse({"width": options.width, "height": options.height})
        return asked.width or width, asked.height or height

    def _problem(self, asked: Collection[str], has_stacks: bool) -> Problem:
        """It measures the optional metrics that are asked for, and has stacks as tiles if any may be placed."""
        own, options, sketch = self.basis.problem, self.options, self.sketch
        has_stacks |= sketch.has_stacks if sketch else bool(self._unlearnt_puzzle_measures(asked))
        key = frozenset(asked).difference(own.game.metric_names), has_stacks
        if key not in self._problems:
            game = own.game.measuring(asked, observed=False)
            game = game.with_stacks() if has_stacks else game
            # Examples of bare floor say nothing of where entities stand.
            bare_floor = [[game.legend.floor * SMALLEST_EXAMPLE] * SMALLEST_EXAMPLE]
            examples = self.like or (bare_floor if options.furnishes else None)
            # Other examples than the basis's have their own windows, unless its policy edits them.
            has_own_window = not options.like or (own.style and self.basis.policy and not sketch)
            self._problems[key] = Problem(
                game,
                self.width,
                self.height,
                style_of(game, examples) if examples else None,
                own.window if has_own_window else None,
                given_solver_budget=own.given_solver_budget,
                banned=options.banned,
                # A drawing is judged as `check` judges it.
                is_judge=bool(sketch) or options.is_editing,
            )
        return self._problems[key]

    def _examples_for(self, problem: Problem) -> ExampleTargets | None:
        if problem.style and problem not in self._examples:
            is_plan = self.options.furnishes
            grids = [self.sketch.over(self.sketch.tiles)] if self.sketch and is_plan else problem.style.grids
            self._examples[problem] = ExampleTargets(problem, grids, self._terrain(problem).is_entity, is_plan)
        return self._examples.get(problem)

    def _terrain(self, problem: Problem) -> Terrain:
        return problem.style.terrain if problem.style and self.like else Terrain(problem.game)

    def parts(self, problem: Problem) -> Iterator[Problem]:
        """On a large map, the smaller ones in which a level may be made, the least first."""
        basis = self.basis
        is_given = self.sketch or problem.style or basis.start_maps or basis.pinned or self.options.is_editing
        if is_given or problem.area <= LARGEST_WHOLE_MAP * basis.problem.area or problem.game.legend.wall is None:
            return
        area = SMALLEST_PART * basis.problem.area
        while area < problem.area:
            height = min(problem.height, max(math.isqrt(area), area // problem.width))
            width = min(problem.width, area // height)
            yield self._problems.setdefault((problem, width, height), replace(problem, width=width, height=height))
            area *= 2

    def _unlearnt_puzzle_measures(self, asked: Collection[str]) -> set[str]:
        """Those of a puzzle's solution that are asked for, and that the policy cannot help with."""
        policy = self.basis.policy
        learnt = {*policy.task.controls, *self.basis.targets} if policy else set()
        return _puzzle_measures(self.basis.problem.game.measuring(asked)).intersection(asked) - learnt

    def _can_use_policy(self, problem: Problem, asked: Collection[str]) -> bool:
        policy, sketch = self.basis.policy, self.sketch
        if policy is None or self._unlearnt_puzzle_measures(asked):
            return False
        trained = policy.task
        if len(problem.game.tiles) != len(trained.game.tiles) or (problem.style and (sketch or not trained.style)):
            return False
        if sketch and (sketch.is_complete or problem.area > LARGEST_WHOLE_MAP * trained.area):
            return False
        looks_everywhere = trained.settings.observation == "lookahead" and not trained.has_cursor
        return not looks_everywhere or problem.area <= MAX_WIDE_LOOKAHEAD_CELLS

    @cached_property
    def _kept_part(self) -> Sketch | None:
        """What stays of the sketch unless it is repaired. Of a plan, that is all but its ground."""
        if not (self.sketch and self.options.furnishes):
            return self.sketch
        terrain = self._terrain(self._problem((), has_stacks=False))
        return self.sketch.only(~terrain.is_ground[terrain.kinds[self.sketch.tiles]])

    def _why_sketch_must_change(self, goal: Goal) -> str | None:
        """None unless that is proved. Raises InputError if it is, and the sketch may not change."""
        if (sketch := self._kept_part) is None:
            return None
        try:
            refuse_impossible_sketch(goal, sketch)
        except Impossible as error:
            if self.options.furnishes:
                raise InputError(error.worded("the plan", "floor")) from None
            reason = _shortcomings(goal, sketch, error.advice) if sketch.is_complete else str(error)
            if self.options.may_change_sketch:
                return reason
            if not sketch.is_complete:
                raise InputError(f"{reason} --repair lets drawn cells change.") from None
            raise InputError(
                f"{reason} It has no open cell, which {goal.problem.game.blank} marks. "
                "--repair lets drawn cells change, and --furnish only places entities on its floor."
            ) from None
        return None


def _has_room(part: Problem, goal: Goal) -> bool:
    usual = dict(zip(part.names, part.control_ranges, strict=True))
    return all(low <= usual[name][1] for name, (low, _) in goal.targets.items())


def _puzzle_measures(game: Game) -> set[str]:
    return {metric.name for metric in game.every_metric if metric.puzzle_measure}


def _shortcomings(goal: Goal, sketch: Sketch, advice: str) -> str:
    """Of a sketch with no blanks: why it is not playable, or else the targets that it misses."""
    level = describe_level(sketch.game, sketch.over(sketch.tiles))
    if faults := faults_of(sketch.game, level):
        return f"As drawn, it is not playable: {'; '.join(faults)}."
    misses = [
        f"{name} is {'unknown' if value is None else value}, not {goal.problem.describe_target(name, target)}"
        for name, target in goal.targets.items()
        if (value := level.metrics[name]) is None or not target[0] <= value <= target[1]
    ]
    return f"As drawn, it is playable but off target: {'; '.join(misses)}.{advice}"
