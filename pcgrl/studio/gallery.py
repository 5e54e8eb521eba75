"""More levels for the targets and pins in hand, made and verified as `generate` does it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pcgrl.errors import InputError
from pcgrl.generation.pack import Pack
from pcgrl.generation.request import Request, Wishes
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.level import Legend, Level
from pcgrl.runs.run import Run
from pcgrl.stop_request import StopRequest
from pcgrl.studio.art import thumbnail
from pcgrl.studio.editor import studio_task
from pcgrl.studio.goals import obstacle, pinned_sketch, targets_in_force
from pcgrl.studio.messages import Draft

LEVELS, SECONDS = 8, 30


def card(level: Level, legend: Legend) -> dict[str, Any]:
    return {
        "rows": level.rows,
        "metrics": level.metrics,
        "playable": level.playable,
        "targets": level.targets,
        "picture": thumbnail(level, legend),
    }


def fill(run: Run, draft: Draft, stop: StopRequest, deliver: Callable[[dict[str, Any]], None]) -> str | None:
    """Returns why it fell short, if it did. Raises InputError if no level can be made."""
    pins, drawing = draft.pin_mask(), Sketch(draft.rows, run.task.game)
    height, width = pins.shape
    task = studio_task(run, width, height)
    targets, sketch = targets_in_force(task, draft.targets), pinned_sketch(task, drawing.tiles, pins & drawing.drawn)
    if reason := obstacle(task, targets, sketch):
        raise InputError(reason)
    if sketch and sketch.is_complete:
        raise InputError("Every cell is pinned, so no other level is like this one. Unpin some.")
    asked = {
        name: target for (name, target), most in zip(targets.items(), task.ceilings, strict=True) if target != (0, most)
    }
    trained = run.task.changed(start_maps=None, pinned=None, width=run.task.width, height=run.task.height)
    budgeted = replace(run, task=trained.changed(solver_budget=task.solver_budget))
    request = Request(budgeted, targets, Wishes(width, height, sketch))
    count = min(LEVELS, len(task.game.tiles) ** min(LEVELS, int((~pins).sum())))
    production = Pack([(request, count)], draft.seed, 1, False, stop).productions[0]
    for level in production.levels(SECONDS, lambda _: None):
        deliver(card(replace(level, targets=asked), task.game.legend))
    if production.made == count or stop.requested:
        return None
    return f"Found {production.made} of {count} in {SECONDS} s. {production.misses.describe()}"
