"""`evaluate --agent generate`: the whole recipe that `generate` runs, as an agent on an env's starts and targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.generation.basis import Basis
from pcgrl.generation.maker import LevelMaker
from pcgrl.generation.request import GenerateOptions, Job, Request
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.rollout import level_seeds
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target
from pcgrl.search.goal import Preference
from pcgrl.search.tables import BLANK, NO_CAP

GENERATE = "generate"
# `generate` itself goes on until its time runs out, which would make scores depend on the machine.
MOST_ATTEMPTS = 20


@dataclass(frozen=True)
class RecipeAgent:
    """The first attempt starts from the env's map, and later ones from new maps. Each measurement counts as a step."""

    basis: Basis
    takes_actions: ClassVar[bool] = False

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        task, batch = engine.task, engine.batch
        if task.max_edits is not None:
            raise InputError("--agent generate starts again from new maps, so it takes no --change-percentage.")
        job_for, maker_for = cache(_Requests(self.basis, task).job), cache(LevelMaker)
        jobs = [job_for(tuple(map(tuple, targets))) for targets in engine.targets.tolist()]
        work = [(level, job, maker_for(job.recipe)) for level, job in enumerate(jobs) if job]
        seeds = [level_seeds(int(stream >> np.uint64(1)), MOST_ATTEMPTS) for stream in streams]
        yield 0
        for level, job, maker in work:
            maker.batch.most_measurements[0] = min(budget.steps or NO_CAP, budget.measurements or NO_CAP)
            goal, fresh_shares = job.goal, [1.0] * MOST_ATTEMPTS
            start, pins = batch.grids[level].copy(), batch.pinned[level]
            if job.recipe.part is job.recipe.problem and bool(goal.problem.style) == bool(task.style):
                maker.batch.grids[0], fresh_shares[0] = start, 0
                if maker.stages.policy:
                    maker.stages.policy.engine.view.cursors[0] = engine.cursors[level]
            if pins.any():
                goal = replace(goal, tiles=np.where(pins, start.astype(np.int64), BLANK), pinned=pins)
            for attempt in maker.attempts(goal, seeds[level], fresh_shares, until_met=True):
                if attempt:
                    batch.grids[level], batch.edits[level] = attempt.grid, np.count_nonzero(attempt.grid != start)
                    batch.steps[level] = batch.measurements[level] = attempt.measurements
                yield level
        batch.run(batch.measure)
        yield engine.size


class _Requests:
    """An env's targets, as a user would ask `generate` for them."""

    def __init__(self, basis: Basis, task: Task) -> None:
        # The basis keeps its size, which decides whether a level is made in a part of the map.
        problem = replace(basis.problem, game=task.game, given_solver_budget=task.problem.given_solver_budget)
        unweighted = frozenset(name for name, weight in zip(task.names, task.weights, strict=True) if not weight)
        given = task.settings.start_maps, task.settings.pinned
        basis = Basis(problem, basis.policy, basis.is_trained, {}, unweighted, *given)
        has_other_style = task.style and not (problem.style and problem.style.rows == task.style.rows)
        like = task.style.rows if task.style and has_other_style else None
        # The env's levels can hold no stacks.
        stacks = "".join(stack.char for stack in task.game.stacks)
        options = GenerateOptions(task.width, task.height, like=like, banned=stacks)
        self._task = task
        self._request = cache(lambda preferences: Request(basis, options._replace(preferences=preferences)))

    def job(self, ranges: tuple[Target, ...]) -> Job | None:
        """For a target of each metric. None if `generate` would refuse them as impossible."""
        task, asked, preferences = self._task, {}, []
        for metric, target, own in zip(task.game.metrics, ranges, task.problem.fixed_targets, strict=True):
            if target != own or metric.name in task.controls:
                asked[metric.name] = target
            elif metric.target == "top" and task.weights[task.names.index(metric.name)]:
                preferences.append(Preference(metric.name, 1))
        request, targets = self._request(tuple(preferences)), dict(zip(task.names, ranges, strict=True))
        # A style's examples widen the game's own targets unless those are asked for, and the env scores by them.
        wider = [name for name, target in request.goal(asked).targets.items() if target != targets[name]]
        asked |= {name: targets[name] for name in wider if name not in [each.name for each in preferences]}
        try:
            return request.job(asked)
        except Impossible:
            return None
