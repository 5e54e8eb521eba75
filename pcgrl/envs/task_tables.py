"""A task as the tables that say how its episodes start and are played."""

import math
from typing import Any

import numpy as np

from pcgrl.envs.kernels import tables
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.search.edit_sets import edit_set
from pcgrl.search.start_maps import start_maps

_REPRESENTATIONS = {
    "narrow": tables.NARROW,
    "turtle": tables.TURTLE,
    "wide": tables.WIDE,
    "narrowcast": tables.NARROW,
    "turtlecast": tables.TURTLE,
    "narrowmulti": tables.NARROW_MULTI,
    "cellular": tables.CELLULAR,
    "blocks": tables.NARROW,
    "proposals": tables.PROPOSALS,
}


def episode_rules(task: Task) -> dict[str, Any]:
    """The fields of an `EnvTable` that follow from the task alone, but for its shapes."""
    observed = [metric.observed for metric in task.game.metrics]
    return {
        "representation": _REPRESENTATIONS[task.settings.representation],
        "edits": edit_set(task.problem, task.swapped_tiles, task.stamps, task.editing.casts),
        "sweep_step": _sweep_step(task),
        "back_and_forth": bool(task.settings.back_and_forth),
        "revisits": bool(task.settings.revisits),
        "guard": bool(task.settings.guard),
        "guard_temperature": float(task.settings.guard_temperature or 0),
        "weights": task.weights,
        "observed_as": np.where(observed, np.cumsum(observed) - 1, tables.NOT_OBSERVED),
    }


def _sweep_step(task: Task) -> int:
    """A scattered sweep reaches neighbours in a row the golden section of a sweep apart, which spreads it evenly."""
    if task.game.sweep == "reading" or task.area < 3:
        return 1
    apart = round(task.area * (3 - 5**0.5) / 2)
    while math.gcd(apart, task.area) > 1:
        apart += 1
    return pow(apart, -1, task.area)


def _outside_tile(task: Task) -> int:
    """The first tile that is no piece, and that no metric can tell from the outside."""
    for index, tile in enumerate(task.game.tiles):
        is_plain = not (tile.piece or tile.is_large or tile.char in task.game.legend.fillers)
        if is_plain and all(metric.takes_for_outside(tile.name) for metric in task.game.metrics):
            return index
    raise InputError(f"vary_shape needs a tile that is a wall to every metric, and {task.game.name} has none.")


def draws_of(task: Task, shapes: list[Task]) -> tables.Draws:
    """`shapes` are those of `task.shapes()`."""
    settings, metrics = task.settings, task.game.metrics
    held = np.array([metric.name in settings.targets for metric in metrics])
    drawn = np.array([metric.name in task.controls for metric in metrics]) & ~held
    fixed_shares = [metric.fixed_share if settings.fixed_share is None else settings.fixed_share for metric in metrics]
    return tables.Draws(
        maps=start_maps(task.problem, task.start_maps),
        pinned=np.zeros((task.height, task.width), bool) if task.pinned is None else task.pinned,
        pin_share=float(settings.pin_share),
        pieces=sum(1 << tile for tile in task.game.pieces),
        outside_tile=_outside_tile(task) if settings.vary_shape else 0,
        fixed_targets=np.array([shape.fixed_targets for shape in shapes], np.int64),
        from_start=np.array([metric.from_start for metric in metrics]) & ~held,
        control_ranges=np.array([shape.control_ranges for shape in shapes], np.int64),
        fixed_shares=np.where(drawn, fixed_shares, 1.0),
        range_share=float(settings.range_share),
    )
