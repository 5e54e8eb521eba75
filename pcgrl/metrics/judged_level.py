"""A measured level, as metrics see it when they explain why it is not playable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pcgrl.metrics.targets import Target


@dataclass
class JudgedLevel:
    tiles: np.ndarray
    """(height, width): tile ids."""
    tile_names: Sequence[str]
    outputs: Mapping[tuple[str, str], int | None]
    """By a metric's name and the name of a further output of its reading. See `Metric.shown_output`."""
    is_solved: Callable[[str], bool | None] | None = field(default=None, kw_only=True)
    """Measures the level again, to say whether the named metric is solved. Some kinds' values do not tell."""

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.tiles.shape[1], self.tiles.shape[0]

    def holding(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the cells with these tiles."""
        return np.isin(self.tiles, [self.tile_names.index(name) for name in names])

    def miscounts(self, names: Sequence[str], least: int, most: int | None = None) -> list[str]:
        """A fault, unless the level has from `least` to `most` of these tiles. Without `most`, exactly `least`."""
        needed = least, least if most is None else most
        if needed[0] <= self.holding(names).sum() <= needed[1]:
            return []
        return [f"it has {self._counted(names)}, and needs {in_words(needed, self.tiles.size)}"]

    def mismatches(self, names: Sequence[str], others: Sequence[str]) -> list[str]:
        """A fault, unless the level has as many of these tiles as of the others."""
        if self.holding(names).sum() == self.holding(others).sum():
            return []
        return [f"it has {self._counted(names)} but {self._counted(others)}"]

    def _counted(self, names: Sequence[str]) -> str:
        return number_of(int(self.holding(names).sum()), f"{any_of(names)} tile")


def number_of(count: int, noun: str) -> str:
    """Such as "no cell", "1 cell" or "2 cells"."""
    return f"{count} {noun}s" if count > 1 else f"{count or 'no'} {noun}"


def in_words(allowed: Target, ceiling: int) -> str:
    """Such as "3", "at least 3" or "from 3 to 5"."""
    low, high = allowed
    if low == high:
        return str(low)
    if high >= ceiling:
        return f"at least {low}"
    return f"from {low} to {high}" if low else f"at most {high}"


def any_of(names: Sequence[str]) -> str:
    """Such as "bat or spider". Stacks are left out, since their parts are named."""
    return " or ".join(name for name in names if "-on-" not in name) or " or ".join(names)
