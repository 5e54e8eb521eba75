"""Refusing goals that no level can meet. Every refusal is a proof; what passes may still be impossible."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pcgrl.errors import InputError
from pcgrl.generation.sketch import Sketch
from pcgrl.metrics.counts import overfull_map
from pcgrl.metrics.limits import Impossible, Limits, Obstacle
from pcgrl.metrics.targets import values_array
from pcgrl.search.goal import Goal
from pcgrl.search.measurement import describe_level
from pcgrl.search.problem import Problem
from pcgrl.styles.terrain import Terrain


def refuse_impossible_targets(goal: Goal) -> None:
    limits = _limits(goal)
    for obstacle in _obstacles(goal.problem, limits):
        raise _refusal(goal, limits, obstacle)


def refuse_impossible_sketch(goal: Goal, sketch: Sketch) -> None:
    limits = _limits(goal)
    missed = _missed_values(goal.problem, limits, sketch) if sketch.is_complete else {}
    for metric in goal.problem.game.metrics:
        reason = metric.sketch_obstacle(limits.ranges[metric.name], sketch)
        if not reason and metric.name in missed:
            reason = f"{{sketch}} has no {{blank}} cells, and its {metric.name} is {missed[metric.name]}"
        if reason:
            raise _refusal(goal, limits, Obstacle([metric.name], reason))


def refuse_impossible_in_style(goal: Goal, counts_formations: bool) -> None:
    """A style draws only the terrain that its examples have, and places some entities only several at once."""
    problem, game, style = goal.problem, goal.problem.game, goal.problem.style
    assert style
    most_open = max(int(style.terrain.is_open[kinds].sum()) for kinds in style.kinds)
    if most_open < len(game.pieces):
        raise InputError(
            f"The examples are too small: none has more than {most_open} open cell(s), "
            f"and a level has {len(game.pieces)} pieces."
        )
    for name, (low, high) in goal.targets.items():
        roles, reason = game.metrics[game.metric_index(name)].tile_roles(), None
        needed, counted = (list(map(game.tile_names.index, names)) for names in (roles.needed, roles.counted))
        if needed and low > 0 and not (style.terrain.is_entity[needed] | (style.tile_counts[needed] > 0)).any():
            where = "in one of the examples"
            if style.rows == game.examples:
                where = "in the game file's `examples`, or delete `examples` and `window` to have no style"
            reason = f"no example has any {roles.needed[0]} to learn from. Draw some {where}"
        elif counts_formations and counted and style.terrain.in_formation[counted].all():
            sizes = {sum(tile in counted for _, _, tile in formation) for formation in style.constraints.formations} - {
                0
            }
            if not _can_add_up(sizes, low, high):
                groups = " or ".join(map(str, sorted(sizes)))
                reason = f"the examples have their {' and '.join(roles.counted)} tiles only in groups of {groups}"
        if reason:
            wanted = f"{name}={problem.describe_target(name, (low, high))}"
            raise Impossible(problem.width, problem.height, wanted, reason, None)


def refuse_unfurnishable(goal: Goal, terrain: Terrain, plan: np.ndarray) -> None:
    """Furnishing places only entities, so the plan must have the terrain that the targets count or need."""
    game, faults = goal.problem.game, []
    for name, (low, high) in goal.targets.items():
        roles = game.metrics[game.metric_index(name)].tile_roles()
        tiles = [game.tile_names.index(tile) for tile in roles.needed]
        # Entities cover some of the ground.
        if not tiles or terrain.is_entity[tiles].any() or terrain.is_ground[terrain.kinds[tiles]].any():
            continue
        count = int(np.isin(plan, tiles).sum())
        is_missed = not low <= count <= high if roles.counted else count == 0 < low
        if is_missed:
            wanted = f"{name}={goal.problem.describe_target(name, (low, high))}"
            faults.append(f"it has {count} {' or '.join(roles.needed)} tile(s) for {wanted}")
    if faults:
        raise InputError(
            f"The plan cannot be furnished: {'; '.join(faults)}. Those tiles are terrain, as walls and their art are, "
            "and --furnish leaves terrain as it is. Draw them in the plan, give another --target, or leave out "
            f"--furnish and mark the cells that may change with {game.blank}."
        )


def _can_add_up(sizes: set[int], low: int, high: int) -> bool:
    """Whether groups of these sizes, any number of each, can have a total from `low` to `high`."""
    totals = {0}
    for total in range(min(high, low + min(sizes)) + 1):
        if any(total - size in totals for size in sizes):
            totals.add(total)
    return any(low <= total <= high for total in totals)


def _missed_values(problem: Problem, limits: Limits, sketch: Sketch) -> dict[str, int | str]:
    """Of a sketch with no blanks: the values that lie outside their ranges, by metric."""
    measured = describe_level(sketch.game, sketch.over(sketch.tiles)).metrics
    ranges = np.array([limits.ranges[name] for name in problem.names])
    distances = problem.gap_rule.distances(values_array(measured, problem.names), ranges)
    missed = [name for name, distance in zip(problem.names, distances, strict=True) if distance]
    return {name: "unknown" if (value := measured[name]) is None else value for name in missed}


def _limits(goal: Goal) -> Limits:
    problem, metrics, ranges = goal.problem, goal.problem.game.metrics, {}
    for name, (least, most) in zip(problem.names, problem.playable_ranges, strict=True):
        low, high = goal.targets.get(name, (least, most))
        ranges[name] = (max(low, least), min(high, most))
    counted = {metric.name: frozenset(tiles) for metric in metrics if (tiles := metric.tile_roles().counted)}
    return Limits(problem.width, problem.height, ranges, counted, dict(zip(problem.names, metrics, strict=True)))


def _obstacles(problem: Problem, limits: Limits) -> Iterator[Obstacle]:
    banned = {problem.game.tile_names[tile] for tile in problem.banned_tiles}
    for metric, playable in zip(problem.game.metrics, problem.playable_ranges, strict=True):
        (low, high), tiles = limits.ranges[metric.name], metric.tile_roles().needed
        if playable[0] > problem.ceilings[problem.game.metric_index(metric.name)]:
            yield Obstacle([metric.name], "the map is too small for that, and with less it is not playable")
        elif low > high:
            usual = problem.describe_target(metric.name, playable)
            yield Obstacle([metric.name], f"being playable takes {metric.name}={usual}")
        if low > 0 and tiles and banned.issuperset(tiles):
            yield Obstacle([metric.name], f"that takes {' or '.join(tiles)}, which the output has no tile for")
        if obstacle := metric.obstacle(limits):
            yield obstacle
    if obstacle := overfull_map(limits):
        yield obstacle


def _refusal(goal: Goal, limits: Limits, obstacle: Obstacle) -> Impossible:
    problem, targets = goal.problem, {**limits.ranges, **goal.targets}
    names = [name for name in obstacle.names if name in goal.targets] or obstacle.names
    wanted = " and ".join(f"{name}={problem.describe_target(name, targets[name])}" for name in names)
    own = [name for name in names if name not in goal.asked and name in goal.targets]
    liftable = (name for name in own if _lifting_may_help(problem, limits, obstacle, name))
    return Impossible(problem.width, problem.height, wanted, obstacle.reason, next(liftable, None))


def _lifting_may_help(problem: Problem, limits: Limits, obstacle: Obstacle, name: str) -> bool:
    """False if the obstacle is there for any playable value of this metric."""
    index = problem.names.index(name)
    lifted = replace(limits, ranges={**limits.ranges, name: problem.playable_ranges[index]})
    return not isinstance(problem.game.metrics[index].playable, int) and obstacle not in _obstacles(problem, lifted)
