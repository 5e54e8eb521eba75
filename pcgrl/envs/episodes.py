"""A record of episodes as they stand, apart from the engine that played them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

NOT_COUNTED = -1


class Episodes(NamedTuple):
    """Arrays with the same leading axes, such as (episodes,)."""

    grids: np.ndarray
    """(..., height, width)"""
    values: np.ndarray
    """(..., metrics), with UNKNOWN_VALUE where a solver ran out of budget."""
    targets: np.ndarray
    """(..., metrics, 2)"""
    start_gaps: np.ndarray
    playable: np.ndarray
    unknown: np.ndarray
    """Whether any of the values is."""
    steps: np.ndarray
    edits: np.ndarray
    measurements: np.ndarray
    """NOT_COUNTED where that is not known."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> "Episodes":
        """From stored arrays, each named after its field."""
        return cls(*(arrays[prefix + name] for name in cls._fields))

    @classmethod
    def join(cls, parts: Iterable["Episodes"]) -> "Episodes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: Any) -> "Episodes":
        return Episodes(*(array[index] for array in self))
