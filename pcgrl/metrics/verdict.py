"""A level's final values and playability, from its readings. Where the solver gave up, a second search is tried."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.outputs import Follower
from pcgrl.metrics.probe import SOLVED, UNKNOWN
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.metrics.trace import Solution


class Verdict(NamedTuple):
    metrics: dict[str, int | None]
    """None where the value is unknown."""
    playable: bool
    found: dict[int, Solution]
    """By a metric's number: what a second search found after the exact search had run out of budget."""


def verdict_of(metrics: Sequence[Metric], level: JudgedLevel, readings: Sequence[Any], tries_harder: bool) -> Verdict:
    """`readings` has each metric's NamedTuple. Only with `tries_harder` is there a second search."""
    names, readings = [metric.name for metric in metrics], list(readings)
    values = [None if reading.outcome == UNKNOWN else reading.value for reading in readings]
    found: dict[int, Solution] = {}
    for index, metric in enumerate(metrics):
        if tries_harder and values[index] is None and isinstance(metric, SolvableMetric):
            answer = metric.any_solution(level, readings[index])
            if answer is not None:
                readings[index], found[index] = answer
                # The solution may not be the shortest, so its length is not the metric's value.
                values[index] = None if readings[index].outcome == SOLVED else readings[index].value
    for index, metric in enumerate(metrics):
        if found and isinstance(metric, Follower) and (source := names.index(metric.source_name)) in found:
            if readings[source].outcome == SOLVED:
                values[index] = metric.value_for(metrics[source], level, readings[source], found[source])
            else:
                values[index] = readings[index].value
    playable = True
    for metric, reading, value in zip(metrics, readings, values, strict=True):
        if needed := metric.needed_values(*level.size):
            playable &= value is not None and needed[0] <= value <= needed[1]
        elif metric.playable == "solved":
            playable &= reading.outcome == SOLVED
    return Verdict(dict(zip(names, values, strict=True)), playable, found)
