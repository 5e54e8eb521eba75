"""The shape and bounds of observations and actions."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from pcgrl.envs.kernels import observations, tables
from pcgrl.envs.representations import BLOCK_CELLS, TURTLE_MOVES
from pcgrl.envs.simulators import interface_of
from pcgrl.envs.task import Task
from pcgrl.metrics.kernels import DISTANCE, WITH_CURSOR

Observation = dict[str, np.ndarray]


class Plane(NamedTuple):
    """A plane of the view that shows one of the metrics' hint fields."""

    name: str
    field: int
    mode: int


def hint_planes(task: Task) -> list[Plane]:
    if task.settings.observation == "tiles":
        return []
    fields = [(metric, planes) for metric in task.game.metrics for planes in metric.hint_fields()]
    return [
        Plane(f"{metric.name}: {name}", field, mode)
        for field, (metric, planes) in enumerate(fields)
        for name, mode in planes.items()
        if metric.observed and (task.has_cursor or mode != WITH_CURSOR)
    ]


def plane_names(task: Task) -> list[str]:
    return [*task.game.tile_names, "outside", "pinned", *(plane.name for plane in hint_planes(task))]


def action_space(task: Task) -> spaces.Space:
    if task.action_shape:
        return spaces.MultiDiscrete(np.full(task.action_shape, task.action_count))
    return spaces.Discrete(task.action_count)


def observation_space(task: Task) -> spaces.Dict:
    tiles, metrics = len(task.game.tiles), sum(metric.observed for metric in task.game.metrics)
    status = spaces.Box(
        -1, 1, (metrics * observations.STATUS_PER_METRIC + observations.STATUS_SHARED + tiles,), np.float32
    )
    if task.game.simulator:
        state = spaces.Box(-1, 1, (interface_of(task.game.simulator).observation_size,), np.float32)
        return spaces.Dict({"state": state, "status": status})
    distance = (-tables.DISTANCE_RANGE, tables.DISTANCE_RANGE) if task.has_cursor else (0, np.iinfo(np.int8).max)
    bounds = [(0, 1)] * (tiles + observations.FIRST_HINT_PLANE)
    bounds += [distance if plane.mode == DISTANCE else (0, 1) for plane in hint_planes(task)]
    size = (task.crop_size, task.crop_size) if task.has_cursor else (task.height, task.width)
    low, high = (np.tile(np.array(ends, np.int8), (*size, 1)) for ends in zip(*bounds, strict=True))
    parts: dict[str, spaces.Space] = {"view": spaces.Box(low, high, dtype=np.int8), "status": status}
    if task.settings.observation == "lookahead":
        at_cursor = (task.edit_count, metrics * observations.LOOKAHEAD_PER_METRIC + observations.LOOKAHEAD_SHARED)
        by_cell = ((BLOCK_CELLS if task.has_cursor else task.area) * tiles, observations.LOOKAHEAD_SHARED)
        parts["lookahead"] = spaces.Box(-1, 1, at_cursor if task.editing.edits_at_cursor else by_cell, np.float32)
    if task.editing.cursor == "walks" and task.settings.observation != "tiles":
        parts["tour"] = spaces.Box(0, 1, (TURTLE_MOVES,), np.float32)
    return spaces.Dict(parts)


def observation_bytes(task: Task) -> int:
    return sum(part.low.nbytes for part in observation_space(task).values() if isinstance(part, spaces.Box))
