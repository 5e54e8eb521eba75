"""The ranges that a request leaves each metric, and the error for one that no level can meet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pcgrl.errors import InputError
from pcgrl.metrics.targets import Target


class Drawing(Protocol):
    """A partly drawn level. Masks are (height, width)."""

    drawn: np.ndarray
    border: int
    """1 if its file has an outer wall, which the masks lack."""

    def holding(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the cells drawn with these tiles."""


class Obstacle(NamedTuple):
    """The reason why the metrics with these names cannot all lie in their ranges."""

    names: Collection[str]
    reason: str


@dataclass
class Limits:
    """A request's size and ranges, in which `Metric.obstacle` looks for a contradiction."""

    width: int
    height: int
    ranges: Mapping[str, Target]
    """By metric: the values that both the targets and being playable allow."""
    counted: Mapping[str, frozenset[str]]
    """For each metric that counts tiles, those tiles."""
    metrics: Mapping[str, object]
    """The game's metrics, by name."""

    def count_of(self, tiles: Collection[str]) -> str | None:
        """The name of the metric that counts exactly these tiles, if there is one."""
        return next((name for name, counted in self.counted.items() if counted == set(tiles)), None)


class Impossible(InputError):
    """No playable level of this size meets a request. `worded` gives the message in a front end's own terms."""

    def __init__(self, width: int, height: int, wanted: str, reason: str, liftable: str | None) -> None:
        """`liftable` is a metric whose target is only the game's own, which a request may lift."""
        self.width, self.height = width, height
        self.wanted = wanted
        """The targets at fault, as in "crate=0 and ratio=0"."""
        self.reason = reason
        """A template: `{sketch}` stands for the cells that may not change, and `{blank}` describes the others."""
        advice = f" The target for {liftable} is the game's own, which --target {liftable}=0.. lifts."
        self.advice = advice if liftable else ""
        super().__init__(self.worded() + self.advice)

    def worded(self, sketch: str = "the sketch", blank: str = "blank") -> str:
        reason = self.reason.format(sketch=sketch, blank=blank)
        if "{sketch}" in self.reason:
            return f"No playable level that keeps {sketch} has {self.wanted}: {reason}."
        return f"No playable {self.width}x{self.height} level has {self.wanted}: {reason}."
