"""Refusing requests that no level can meet. Every refusal is a proof; what passes may still be impossible."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from pcgrl.envs.measurement import describe_level
from pcgrl.envs.task import Task
from pcgrl.generation.sketch import Sketch
from pcgrl.metrics.counts import overfull_map
from pcgrl.metrics.limits import Impossible, Limits, Obstacle
from pcgrl.metrics.targets import Target, format_target, values_array


def playable_range(task: Task, index: int) -> Target:
    """The values that a metric can have in a playable level."""
    return task.game.metrics[index].playable_range(task.game.context_of(index, task.width, task.height))


def refuse_impossible_targets(task: Task, required: Mapping[str, Target], asked: Collection[str]) -> None:
    """`asked` names those of the `required` targets that are the user's. The rest are the game's own."""
    limits = _limits(task, required)
    for obstacle in _obstacles(task, limits):
        raise _refusal(task, limits, required, asked, obstacle)


def refuse_impossible_sketch(
    task: Task, required: Mapping[str, Target], asked: Collection[str], sketch: Sketch
) -> None:
    limits = _limits(task, required)
    missed = _missed_values(task, limits, sketch) if sketch.is_complete else {}
    for metric in task.game.metrics:
        low, high = limits.ranges[metric.name]
        reason = metric.sketch_obstacle((low, high), sketch)
        if not reason and metric.name in missed:
            reason = f"{{sketch}} has no {{blank}} cells, and its {metric.name} is {missed[metric.name]}"
        if reason:
            raise _refusal(task, limits, required, asked, Obstacle([metric.name], reason))


def _missed_values(task: Task, limits: Limits, sketch: Sketch) -> dict[str, int | str]:
    """Of a sketch with no blanks: the values that lie outside their ranges, by metric."""
    measured = describe_level(sketch.game, sketch.over(sketch.tiles)).metrics
    values = [measured[name] for name in task.names]
    distances = task.gap_rule().distances(
        values_array(measured, task.names),
        np.array([limits.ranges[name] for name in task.names]),
    )
    return {
        name: "unknown" if value is None else value
        for name, value, distance in zip(task.names, values, distances, strict=True)
        if distance
    }


def _limits(task: Task, required: Mapping[str, Target]) -> Limits:
    ranges = {}
    for index, name in enumerate(task.names):
        least, most = playable_range(task, index)
        low, high = required.get(name, (least, most))
        ranges[name] = (max(low, least), min(high, most))
    counted = {metric.name: frozenset(tiles) for metric in task.game.metrics if (tiles := metric.tile_roles().counted)}
    return Limits(task.width, task.height, ranges, counted, dict(zip(task.names, task.game.metrics, strict=True)))


def _obstacles(task: Task, limits: Limits) -> Iterator[Obstacle]:
    banned = {task.game.tile_names[tile] for tile in task.banned_tiles}
    for index, metric in enumerate(task.game.metrics):
        low, high = limits.ranges[metric.name]
        if low > high:
            usual = format_target(playable_range(task, index), task.ceilings[index])
            yield Obstacle([metric.name], f"being playable takes {metric.name}={usual}")
        tiles = metric.tile_roles().needed
        if low > 0 and tiles and banned.issuperset(tiles):
            yield Obstacle([metric.name], f"that takes {' or '.join(tiles)}, which the output has no tile for")
        if obstacle := metric.obstacle(limits):
            yield obstacle
    if obstacle := overfull_map(limits):
        yield obstacle


def _refusal(
    task: Task, limits: Limits, required: Mapping[str, Target], asked: Collection[str], obstacle: Obstacle
) -> Impossible:
    targets = {**limits.ranges, **required}
    names = [name for name in obstacle.names if name in required] or obstacle.names
    wanted = " and ".join(f"{name}={task.describe_target(name, targets[name])}" for name in names)
    own = [name for name in names if name not in asked and name in required]
    liftable = (name for name in own if not isinstance(task.game.metrics[task.names.index(name)].playable, int))
    return Impossible(task.width, task.height, wanted, obstacle.reason, next(liftable, None))
