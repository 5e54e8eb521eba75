"""The ranges that a request leaves each metric, and the error for one that no level can meet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from pcgrl.errors import InputError
from pcgrl.metrics.targets import Target

if TYPE_CHECKING:
    from pcgrl.metrics.metric import Metric


class Drawing(Protocol):
    """A partly drawn level. Masks are (height, width)."""

    drawn: np.ndarray
    border: int
    """1 if its file has an outer wall, which the masks lack."""

    def holding(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the cells drawn with these tiles."""


class Obstacle(NamedTuple):
    """A proof that these metrics cannot all lie in their ranges."""

    names: Collection[str]
    reason: str


@dataclass
class Limits:
    """What a metric may reason from when it looks for an obstacle."""

    width: int
    height: int
    ranges: Mapping[str, Target]
    """By metric: the values that both the targets and being playable allow."""
    counted: Mapping[str, frozenset[str]]
    """For each metric that counts tiles, those tiles."""
    metrics: Mapping[str, "Metric"]

    def count_of(self, tiles: Collection[str]) -> str | None:
        """The metric that counts just these tiles."""
        return next((name for name, counted in self.counted.items() if counted == set(tiles)), None)


class Impossible(InputError):
    """A proof that no playable level of this size meets a request. `worded` puts it in a front end's own terms."""

    def __init__(self, width: int, height: int, wanted: str, reason: str, liftable: str | None) -> None:
        self.width, self.height = width, height
        self.wanted = wanted
        """The targets at fault, as in "crate=0 and ratio=0"."""
        self.reason = reason
        """It says `{sketch}` for the cells that may not change, and `{blank}` to describe the others."""
        self.liftable = liftable
        """A metric whose target is only the game's own, which a request may lift."""
        advice = f" The target for {liftable} is the game's own, which --target {liftable}=0.. lifts."
        self.advice = advice * bool(liftable)
        super().__init__(self.worded() + self.advice)

    def worded(self, sketch: str = "the sketch", blank: str = "blank") -> str:
        reason = self.reason.format(sketch=sketch, blank=blank)
        if "{sketch}" in self.reason:
            return f"No playable level that keeps {sketch} has {self.wanted}: {reason}."
        return f"No playable {self.width}x{self.height} level has {self.wanted}: {reason}."
