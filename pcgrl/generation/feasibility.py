"""Refusing requests that no level can meet. Every rule here is a proof; what passes may still be impossible."""

from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np

from pcgrl.envs.measurement import describe_level
from pcgrl.envs.task import Task
from pcgrl.envs.vocabulary import (
    Count,
    Diameter,
    Difference,
    Nearest,
    Platformer,
    PushDistance,
    PushMoves,
    Reach,
    Regions,
    Route,
)
from pcgrl.errors import InputError
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.cells import cells_of, distances, reached
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target, format_target


def playable_range(task: Task, index: int) -> Target:
    """The values that a metric can have in a playable level."""
    metric, ceiling = task.game.metrics[index], task.ceilings[index]
    if isinstance(metric.playable, int):
        return metric.playable, metric.playable
    if isinstance(metric, PushDistance) and task.game.metrics[task.names.index(metric.of)].playable == "solved":
        return 0, 0
    if metric.playable == "solved" and isinstance(metric, Reach):
        return ceiling, ceiling
    if metric.playable == "solved" and isinstance(metric, Platformer):
        return task.width + 3, ceiling
    if metric.playable == "solved" and isinstance(metric, Route | Nearest | PushMoves):
        return len(metric.stops) - 1 if isinstance(metric, Route) else 1, ceiling
    return 0, ceiling


def longest_distance(width: int, height: int) -> int:
    """A shortest path of n cells never touches itself, so 2n + 2 of its sides face the rim or cells off the path."""
    return min(width * height, (2 * width * height + width + height - 1) // 3) - 1


class _Limits:
    """The range that each metric must lie in, and words for why."""

    def __init__(self, task: Task, required: Mapping[str, Target], asked: Collection[str]) -> None:
        self._task, self._required, self._asked = task, required, asked
        self.ranges = {}
        for index, name in enumerate(task.names):
            least, most = playable_range(task, index)
            low, high = required.get(name, (least, most))
            self.ranges[name] = (max(low, least), min(high, most))

    def count_of(self, tiles: Collection[str]) -> str | None:
        counts = (metric for metric in self._task.game.metrics if isinstance(metric, Count))
        return next((metric.name for metric in counts if set(metric.tiles) == set(tiles)), None)

    def refusal(self, names: Collection[str], reason: str) -> InputError:
        task, targets = self._task, self.ranges | dict(self._required)
        names = [name for name in names if name in self._required] or names
        wanted = " and ".join(f"{name}={task.describe_target(name, targets[name])}" for name in names)
        own = [name for name in names if name not in self._asked and name in self._required]
        free = [name for name in own if task.game.metrics[task.names.index(name)].playable in (None, "solved")]
        return Impossible(
            task.width,
            task.height,
            wanted,
            reason.replace("the sketch", "{sketch}").replace("blank cells", "{blank} cells"),
            free[0] if free else None,
        )


def refuse_impossible_targets(task: Task, required: Mapping[str, Target], asked: Collection[str]) -> None:
    limits = _Limits(task, required, asked)
    ranges, counted, cells_needed = limits.ranges, set[str](), {}
    for index, metric in enumerate(task.game.metrics):
        name, (low, high) = metric.name, ranges[metric.name]
        if low > high:
            usual = format_target(playable_range(task, index), task.ceilings[index])
            raise limits.refusal([name], f"being playable takes {name}={usual}")
        if isinstance(metric, Diameter | Nearest | Route):
            legs = len(metric.stops) - 1 if isinstance(metric, Route) else 1
            if low > (most := legs * longest_distance(task.width, task.height)):
                raise limits.refusal([name], f"no path of over {most} steps fits in the map")
        if isinstance(metric, Count) and low and not counted & set(metric.tiles):
            counted |= set(metric.tiles)
            cells_needed[name] = low
        elif isinstance(metric, Nearest) and (sought := limits.count_of(metric.tiles)):
            if low and not ranges[sought][1]:
                raise limits.refusal([sought, name], f"with no {sought}, {name} is 0")
        elif isinstance(metric, PushMoves) and metric.playable and (crates := limits.count_of(metric.crates)):
            if not ranges[crates][1]:
                raise limits.refusal([crates], "a puzzle needs something to push")
            if high < ranges[crates][0] and not set(metric.crates) & set(metric.goals):
                raise limits.refusal([crates, name], f"each {crates} takes at least one move")
        elif isinstance(metric, Difference):
            first, second = limits.count_of(metric.tiles), limits.count_of(metric.versus)
            if first and second:
                if max(ranges[first][0] - ranges[second][1], ranges[second][0] - ranges[first][1]) > high:
                    raise limits.refusal([first, second, name], f"{name} is the difference between the two counts")
                for one, other in ((first, second), (second, first)):
                    if one in cells_needed and not set(metric.tiles) & set(metric.versus):
                        cells_needed[other] = max(cells_needed.get(other, 0), ranges[one][0] - high)
    if (needed := sum(cells_needed.values())) > task.area:
        raise limits.refusal(cells_needed, f"those take {needed} cells, and the map has {task.area}")


def _route_obstacle(route: Route, target: Target, sketch: Sketch) -> str | None:
    stops, length = [cells_of(sketch.holding([stop])) for stop in route.stops], 0
    for leg, ((name, starts), (next_name, ends)) in enumerate(pairwise(zip(route.stops, stops, strict=True))):
        floor = ~sketch.holding(route.walls_of(leg))
        if len(starts) + len(ends) == 1:
            if sketch.drawn[reached(floor, starts + ends)].all():
                return f"the sketch walls in the {name if starts else next_name}"
        elif len(starts) == len(ends) == 1:
            steps = distances(floor | sketch.holding([next_name]), starts)[ends[0][::-1]]
            if steps < 0:
                return f"the sketch walls off the {next_name} from the {name}"
            length += steps
    if length > target[1]:
        return f"the shortest way that the sketch leaves open takes {length} steps"
    if all(len(cells) == 1 for cells in stops) and target[0] == target[1] and (length - target[0]) % 2:
        return f"every path through the sketch's {', '.join(route.stops)} has an {('even', 'odd')[length % 2]} length"
    return None


def _nearest_obstacle(nearest: Nearest, least: int, sketch: Sketch) -> str | None:
    sources, sought = cells_of(sketch.holding([nearest.source])), sketch.holding(nearest.tiles)
    away = distances(sketch.drawn & ~sketch.holding(nearest.walls), sources if len(sources) == 1 else [])
    steps = min(away[sought & (away >= 0)], default=least)
    return f"the sketch's drawn cells already make it {steps} or less" if steps < least else None


def _push_obstacle(pushes: PushMoves, sketch: Sketch) -> str | None:
    walls = np.pad(sketch.holding(pushes.walls), 1, constant_values=True)
    cornered = (walls[:-2, 1:-1] | walls[2:, 1:-1]) & (walls[1:-1, :-2] | walls[1:-1, 2:])
    stuck = cells_of(cornered & sketch.holding(pushes.crates) & ~sketch.holding(pushes.goals))
    return f"the {pushes.crates[0]} in row {stuck[0][1] + 1 + sketch.border} is stuck in a corner" if stuck else None


def refuse_impossible_sketch(
    task: Task, required: Mapping[str, Target], asked: Collection[str], sketch: Sketch
) -> None:
    limits, blanks = _Limits(task, required, asked), int((~sketch.drawn).sum())
    measured = describe_level(sketch.game, sketch.over(sketch.tiles)).metrics if sketch.is_complete else {}
    for metric in sketch.game.metrics:
        (low, high), obstacle = limits.ranges[metric.name], None
        if isinstance(metric, Count):
            drawn = int(sketch.holding(metric.tiles).sum())
            if drawn > high or drawn + blanks < low:
                obstacle = f"the sketch has {drawn}" + (f", and {blanks} blank cells" if drawn < low else "")
        elif isinstance(metric, Regions):
            floor, regions = ~sketch.holding(metric.walls), 0
            unseen = floor & sketch.drawn
            while unseen.any():
                unseen &= ~reached(floor, cells_of(unseen)[:1])
                regions += 1
            obstacle = f"the sketch's walls make at least {regions}" if regions > high else None
        elif isinstance(metric, Route) and low:
            obstacle = _route_obstacle(metric, (low, high), sketch)
        elif isinstance(metric, Nearest):
            obstacle = _nearest_obstacle(metric, low, sketch)
        elif isinstance(metric, PushMoves) and low:
            obstacle = _push_obstacle(metric, sketch)
        if not obstacle and measured and not low <= (value := measured[metric.name] or 0) <= high:
            shown = "unknown" if measured[metric.name] is None else value
            obstacle = f"the sketch has no blank cells, and its {metric.name} is {shown}"
        if obstacle:
            raise limits.refusal([metric.name], obstacle)
