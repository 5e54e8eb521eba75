"""The shapes and bounds of an observation's parts. `spaces.py` makes Gymnasium's spaces of them."""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.lookahead import LOOKAHEAD_PER_METRIC, LOOKAHEAD_SHARED
from pcgrl.envs.kernels.observations import FIRST_HINT_PLANE, STATUS_PER_METRIC, STATUS_SHARED
from pcgrl.envs.kernels.tables import DISTANCE_RANGE
from pcgrl.envs.representations import BLOCK_CELLS, TURTLE_MOVES
from pcgrl.envs.task import Task
from pcgrl.metrics.kernels import DISTANCE, WITH_CURSOR

Observation = dict[str, np.ndarray]


class Part(NamedTuple):
    """One array of an observation. Its bounds are one number, or one for each entry along its last axis."""

    shape: tuple[int, ...]
    low: np.ndarray | int = -1
    high: np.ndarray | int = 1
    dtype: type = np.float32


class Plane(NamedTuple):
    """A plane of the view that shows one of the metrics' hint fields."""

    name: str
    field: int
    mode: int
    metric: int


def hint_planes(task: Task) -> list[Plane]:
    """Those that the task's observation shows."""
    return game_hint_planes(task) if task.has_hints else []


def game_hint_planes(task: Task) -> list[Plane]:
    fields = [(metric, planes) for metric in task.game.metrics for planes in metric.hint_fields()]
    return [
        Plane(f"{metric.name}: {name}", field, mode, task.names.index(metric.name))
        for field, (metric, planes) in enumerate(fields)
        for name, mode in planes.items()
        if metric.observed and (task.has_cursor or mode != WITH_CURSOR)
    ]


def plane_names(task: Task) -> list[str]:
    return [*task.game.tile_names, "outside", "pinned", *(plane.name for plane in hint_planes(task))]


def observation_parts(task: Task) -> dict[str, Part]:
    tiles, metrics = len(task.game.tiles), sum(metric.observed for metric in task.game.metrics)
    status = Part((metrics * STATUS_PER_METRIC + STATUS_SHARED + tiles,))
    if task.game.simulator:
        return {"state": Part((task.simulator_interface.observation_size,)), "status": status}
    if task.editing.candidates:
        from pcgrl.envs.kernels.candidates import PLANE_FEATURES, SHARED_FEATURES, TILE_FEATURES

        features = SHARED_FEATURES + TILE_FEATURES * tiles + PLANE_FEATURES * len(hint_planes(task))
        return {"candidates": Part((task.editing.candidates, features)), "status": status}
    distance = (-DISTANCE_RANGE, DISTANCE_RANGE) if task.has_cursor else (0, np.iinfo(np.int8).max)
    bounds = [(0, 1)] * (tiles + FIRST_HINT_PLANE)
    bounds += [distance if plane.mode == DISTANCE else (0, 1) for plane in hint_planes(task)]
    size = (task.crop_size, task.crop_size) if task.has_cursor else (task.height, task.width)
    low, high = np.array(bounds, np.int8).T
    parts = {"view": Part((*size, len(bounds)), low, high, np.int8), "status": status}
    if task.settings.observation == "lookahead":
        at_cursor = (task.edit_count, metrics * LOOKAHEAD_PER_METRIC + LOOKAHEAD_SHARED)
        by_cell = ((BLOCK_CELLS if task.has_cursor else task.area) * tiles, LOOKAHEAD_SHARED)
        parts["lookahead"] = Part(at_cursor if task.editing.edits_at_cursor else by_cell)
    if task.settings.observation == "map":
        parts["map"] = Part((task.height, task.width), 0, tiles - 1, np.uint8)
        parts["cursor"] = Part((2,), 0, np.array([task.width, task.height]) - 1, np.int16)
    if task.editing.cursor == "walks" and task.has_hints:
        parts["tour"] = Part((TURTLE_MOVES,), low=0)
    # In the order that Gymnasium gives them.
    return dict(sorted(parts.items()))


def observation_bytes(task: Task) -> int:
    return sum(math.prod(part.shape) * np.dtype(part.dtype).itemsize for part in observation_parts(task).values())
