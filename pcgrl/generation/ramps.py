"""Targets that change evenly from a pack's first level to its last."""

import re
from itertools import groupby
from typing import Any

from pcgrl.errors import InputError
from pcgrl.metrics.targets import Target, parse_named, parse_target

_ENDS = re.compile(r"\s*(-?\d{1,12})\s*\.\.\s*(-?\d{1,12})\s*")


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


def ramp_steps(ramps: dict[str, tuple[int, int]], count: int) -> list[tuple[dict[str, Target], int]]:
    """Each different set of targets, in order, and how many of the `count` levels have it."""
    gaps = max(1, count - 1)
    # Rounded half up, in whole numbers.
    values = (
        tuple(first + (2 * (last - first) * at + gaps) // (2 * gaps) for first, last in ramps.values())
        for at in range(count)
    )
    return [
        ({name: (value, value) for name, value in zip(ramps, step, strict=True)}, len(list(levels)))
        for step, levels in groupby(values)
    ]
