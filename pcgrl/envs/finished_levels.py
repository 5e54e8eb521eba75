"""An engine's levels as values."""

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.levels.level import Level, rows_from_grid
from pcgrl.metrics.targets import Target
from pcgrl.search.measurement import describe_level


def level_in(engine: Engine, index: int) -> Level:
    """One of an engine's levels as it stands, under the engine's own rules and solver budget."""
    task, problem = engine.task, engine.task.problem
    targets = named_targets(task, engine.targets[index])
    if task.game.simulator:
        return reported_level(task, engine.grids[index], engine.values[index], engine.playable[index], targets)
    return describe_level(task.game, engine.grids[index], problem.rules, targets, None, [problem.solver_budget])


def reported_level(
    task: Task,
    grid: np.ndarray,
    values: np.ndarray,
    playable: bool,
    targets: dict[str, Target],
    seed: int | None = None,
) -> Level:
    """A simulator's level, which cannot be measured afresh."""
    metrics = dict(zip(task.names, values.tolist(), strict=True))
    return Level(task.game.name, rows_from_grid(grid, task.game.characters), metrics, bool(playable), targets, seed, [])


def named_targets(task: Task, targets: np.ndarray) -> dict[str, Target]:
    """By name, without the metrics of which nothing is asked."""
    return {
        name: (low, high)
        for name, (low, high), ceiling in zip(task.names, targets.tolist(), task.ceilings, strict=True)
        if low > 0 or high < ceiling
    }
