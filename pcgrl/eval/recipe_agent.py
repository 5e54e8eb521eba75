"""`evaluate --agent generate`: the whole recipe that `generate` runs, as an agent on an env's starts and targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.errors import InputError
from pcgrl.generation.basis import Basis
from pcgrl.generation.maker import LevelMaker
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.request import GenerateOptions, Job, Request
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.rollout import level_seeds
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target
from pcgrl.runs.run import Run
from pcgrl.search.tables import BLANK, NO_CAP

GENERATE = "generate"
# `generate` itself goes on until its time runs out, which would make scores depend on the machine.
MOST_ATTEMPTS = 20


def with_recipe(run: Run) -> Run:
    """The same run, with the recipe that `generate --run` would give it in place of its own generator."""
    task = run.task.changed(change_percentage=None)
    return replace(run, checkpoint=GENERATE, task=task, agent=RecipeAgent(Basis.of_run(run)))


@dataclass(frozen=True)
class RecipeAgent:
    """The first attempt starts from the env's map, and later ones from new maps. Each measurement counts as a step."""

    basis: Basis
    takes_actions: ClassVar[bool] = False

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        task, batch = engine.task, engine.batch
        if task.max_edits is not None:
            raise InputError("--agent generate starts again from new maps, so it takes no --change-percentage.")
        # The env's levels can hold no stacks.
        stacks = "".join(stack.char for stack in task.game.stacks)
        # The size that it was trained at decides whether a level is made in a part of the map.
        trained = replace(task.problem, width=self.basis.problem.width, height=self.basis.problem.height)
        basis = replace(self.basis, problem=trained, targets={}, start_maps=None, pinned=None)
        request, makers = (
            Request(basis, GenerateOptions(task.width, task.height, banned=stacks)),
            dict[Recipe, LevelMaker](),
        )
        for level in range(engine.size):
            yield level
            if not (job := _job_for(request, engine, level)):
                continue
            if job.recipe not in makers:
                makers[job.recipe] = LevelMaker(job.recipe)
            maker, start, pins = makers[job.recipe], batch.grids[level].copy(), batch.pinned[level]
            maker.batch.most_measurements[0] = min(budget.steps or NO_CAP, budget.measurements or NO_CAP)
            goal, shares = job.goal, np.ones(MOST_ATTEMPTS)
            if job.recipe.part is job.recipe.problem:
                maker.batch.grids[0], shares[0] = start, 0
                goal = replace(goal, tiles=np.where(pins, start.astype(np.int64), BLANK), pinned=pins)
            seeds = level_seeds(int(streams[level] >> np.uint64(1)), MOST_ATTEMPTS)
            for attempt in maker.attempts(goal, seeds, shares.tolist(), until_met=True):
                if attempt:
                    batch.grids[level], batch.edits[level] = attempt.grid, np.count_nonzero(attempt.grid != start)
                    batch.steps[level] = batch.measurements[level] = attempt.measurements
                yield level
        batch.run(batch.measure)
        yield engine.size


def _job_for(request: Request, engine: Engine, level: int) -> Job | None:
    """As a user would ask, by naming the targets that are not the game's own. None if `generate` would refuse those."""
    problem = engine.task.problem
    targets = zip(problem.names, map(tuple, engine.targets[level].tolist()), problem.fixed_targets, strict=True)
    asked: dict[str, Target] = {name: target for name, target, own in targets if target != own}
    try:
        return request.job(asked)
    except Impossible:
        return None
