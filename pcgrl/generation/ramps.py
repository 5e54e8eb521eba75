"""Targets that change evenly from a pack's first level to its last, and how near them a level must come."""

import re
from collections import Counter
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.metrics.targets import Target, parse_named, parse_target

_ENDS = re.compile(r"\s*(-?\d{1,12})\s*\.\.\s*(-?\d{1,12})\s*")
_TOLERANCE = re.compile(r"\s*(?:(\d{1,9})|(\d{1,3}(?:\.\d{1,6})?)\s*%)\s*")


class Tolerance(NamedTuple):
    """How far from an exact target will do."""

    units: int = 0
    share: Fraction = Fraction(0)

    def around(self, target: Target) -> Target:
        """A range stays as it is."""
        low, high = target
        margin = self.units + int(self.share * abs(low)) if low == high else 0
        return low - margin, high + margin


EXACT = Tolerance()


def parse_tolerance(given: object) -> Tolerance:
    """From 3, "3" or "5%"."""
    if given is None:
        return EXACT
    if not (match := _TOLERANCE.fullmatch(str(given))):
        raise InputError(f"--tolerance is a whole number, such as 3, or a percentage, such as 5%, not {given!r:.40}.")
    return Tolerance(int(match[1] or 0), Fraction(match[2] or 0) / 100)


def parse_ramps(ramps: Any) -> dict[str, tuple[int, int]]:
    """By name, the first level's value and the last's, from pairs or from texts such as "4..15". It may fall."""
    parsed = {}
    for name, ends in parse_named(ramps or {}).items():
        pair = match.groups() if isinstance(ends, str) and (match := _ENDS.fullmatch(ends)) else ends
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"A ramp needs its first and last value, as in --ramp {name}=20..80, not {ends!r:.40}.")
        first, last = map(parse_target, pair)
        if first[0] != first[1] or last[0] != last[1]:
            raise InputError(f"The ends of the ramp of {name} are whole numbers, not {ends!r:.40}.")
        parsed[name] = first[0], last[0]
    return parsed


def ramp_steps(
    ramps: dict[str, tuple[int, int]], count: int, tolerance: Tolerance = EXACT
) -> list[tuple[dict[str, Target], int]]:
    """Each different set of targets, in order, and how many of the `count` levels have it."""
    ranges = {name: _ranges(_spread(first, last, count), tolerance) for name, (first, last) in ramps.items()}
    targets = ({name: each[at] for name, each in ranges.items()} for at in range(count))
    return [(step, len(list(levels))) for step, levels in groupby(targets)]


def _spread(first: int, last: int, count: int) -> list[int]:
    """Rounded half up, in whole numbers."""
    gaps = max(1, count - 1)
    return [first + (2 * (last - first) * at + gaps) // (2 * gaps) for at in range(count)]


def _ranges(values: list[int], tolerance: Tolerance) -> list[Target]:
    """Each stops halfway to its neighbours, and a value that levels share stays exact, so any levels are in order."""
    counts, ranges = Counter(values), dict[int, Target]()
    rising = sorted(counts)
    for at, value in enumerate(rising):
        low, high = tolerance.around((value, value)) if counts[value] == 1 else (value, value)
        if at > 0:
            low = max(low, (rising[at - 1] + value) // 2 + 1)
        if at < len(rising) - 1:
            high = min(high, (value + rising[at + 1]) // 2)
        ranges[value] = low, high
    return [ranges[value] for value in values]
