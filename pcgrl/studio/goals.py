"""The targets in force on a level, and why no level could meet them."""

from collections.abc import Mapping

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.feasibility import refuse_impossible_sketch, refuse_impossible_targets
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.level import rows_from_grid
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import BOUNDLESS, Target


def slider_names(task: Task) -> list[str]:
    """With the headline control first. A game that has no controls gets a slider for its last target."""
    usual = [name for name in reversed(task.game.controls) if name in task.controls or not task.controls]
    return list(dict.fromkeys([*usual, *task.controls])) or [task.game.headline]


def slider_span(task: Task, index: int) -> Target:
    """A metric with no range of its own, and no ceiling, still needs an end to its slider."""
    low, high = task.control_ranges[index]
    return low, high if high < BOUNDLESS else low + task.area


def targets_in_force(task: Task, chosen: Mapping[str, Target]) -> dict[str, Target]:
    """One for every metric but the optional ones of which nothing is asked, cut to what the map's size allows."""
    ceilings = {name: task.ceilings[task.game.metric_index(name)] for name in (*chosen, *task.settings.targets)}
    asked = {
        name for name, (low, high) in (task.settings.targets | dict(chosen)).items() if low or high < ceilings[name]
    }
    targets, lifted = {}, task.game.lifted_by(asked)
    for index, metric in enumerate(task.game.metrics):
        usual, ceiling = task.fixed_targets[index], task.ceilings[index]
        if metric.name in task.game.optional_names and metric.name not in asked:
            continue
        if not task.weights[index] or metric.name in lifted:
            usual = 0, ceiling
        elif (metric.target == "top" or metric.from_start) and metric.name not in task.settings.targets:
            # These are directions rather than values, and the level would never come to rest.
            usual = (sum(slider_span(task, index)) // 2,) * 2
        low, high = (max(0, min(end, ceiling)) for end in chosen.get(metric.name, usual))
        targets[metric.name] = low, high
    return targets


def pinned_sketch(task: Task, grid: np.ndarray, pins: np.ndarray) -> Sketch | None:
    """`task` has the game without its stacks, and `grid` may hold some."""
    if not pins.any():
        return None
    legend = task.game.legend
    marked = np.where(pins, grid, len(legend.characters))
    return Sketch(rows_from_grid(marked, legend.characters + legend.blank), task.game)


def obstacle(task: Task, targets: Mapping[str, Target], sketch: Sketch | None) -> str | None:
    """A proof that the targets cannot be met, if one is known."""
    task = Task(task.settings, sketch.game) if sketch and sketch.has_stacks else task
    try:
        refuse_impossible_targets(task, targets, targets)
        if sketch:
            refuse_impossible_sketch(task, targets, targets, sketch)
    except Impossible as proof:
        return proof.worded(sketch="the pinned part", blank="free")
    return None
