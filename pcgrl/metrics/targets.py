"""Targets as people write them. Every target is an inclusive range; a point is a range of one."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import InputError

Target = tuple[int, int]

UNLIMITED = 10**9
"""The high end of a target that has none, such as "40+". It is above every ceiling."""
BOUNDLESS = 10**8
"""The ceiling of a metric that the map's size does not bound."""
MAX_WEIGHT = 10**9
"""Training squares the rewards in 32-bit floats, which far larger weights would overflow."""
UNKNOWN_VALUE = -1
"""In an array of metrics' values, which are never negative otherwise: a solver ran out of budget."""
_TEXT = re.compile(r"\s*(-?\d{1,12})\s*(?:(\.\.)\s*(-?\d{1,12})?)?\s*")


class GapRule(NamedTuple):
    """How far values are from their targets, where some may be unknown. `readings.gap_of` is its kernel.

    An unknown value meets no target, and is further from one than any known value, so it never pays to exhaust a
    solver. Only a range that allows every value, and so is no target, accepts it.
    """

    ceilings: np.ndarray
    """(metrics,): a range from 0 to this allows every value."""
    largest_excesses: np.ndarray
    """(metrics,): see `Metric.largest_excess`."""

    def distances(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """For `values` of shape (..., metrics) and `targets` of shape (..., metrics, 2)."""
        low, high = targets[..., 0], targets[..., 1]
        if_known = np.maximum(low - values, np.clip(values - high, 0, self.largest_excesses))
        is_free = (low <= 0) & (high >= self.ceilings)
        if_unknown = np.where(is_free, 0, np.maximum(low, self.largest_excesses) + 1)
        return np.where(values == UNKNOWN_VALUE, if_unknown, if_known)


def parse_target(value: Any) -> Target:
    """From 40, (40, 50), "40", "40..50", or "40.." or "40+" (at least 40)."""
    if isinstance(value, str) and (match := _TEXT.fullmatch(re.sub(r"(?<=\d)\+$", "..", value))):
        ends = [int(match[1]), int(match[3] or UNLIMITED) if match[2] else int(match[1])]
    else:
        ends = list(value) if isinstance(value, list | tuple | np.ndarray) else [value, value]
    if len(ends) != 2 or not all(isinstance(end, Real) and not isinstance(end, bool) and end % 1 == 0 for end in ends):
        raise InputError(f"A target is a whole number or a range, such as 40 or 40..50, not {value!r}.")
    low, high = (max(-UNLIMITED, min(UNLIMITED, int(end))) for end in ends)
    if low > high:
        raise InputError(f"The range {low}..{high} is empty: write the low end first.")
    return low, high


def parse_named(values: Any) -> dict[str, Any]:
    """A dict from a mapping, or from texts of the form "name=value"."""
    if isinstance(values, Mapping):
        return dict(values)
    named: dict[str, Any] = {}
    for text in values if isinstance(values, list | tuple) else [values]:
        name, equals, value = str(text).partition("=")
        if not equals:
            raise InputError(f"Write a metric's name, = and its value, such as path-length=40, not {text!r}.")
        if name.strip() in named:
            raise InputError(f"{name.strip()} is given twice.")
        named[name.strip()] = value
    return named


def parse_targets(values: Any) -> dict[str, Target]:
    return {name: parse_target(value) for name, value in parse_named(values).items()}


def format_target(target: Target, ceiling: int = UNLIMITED) -> str:
    low, high = target
    if low == high:
        return str(low)
    if high >= ceiling:
        return f"{low}+" if low > 0 else "any"
    return f"{low}..{high}"


def values_array(metrics: Mapping[str, int | None], names: Iterable[str]) -> np.ndarray:
    """These metrics of a level, in this order, with UNKNOWN_VALUE in place of None."""
    return np.array([UNKNOWN_VALUE if metrics[name] is None else metrics[name] for name in names], np.int64)
