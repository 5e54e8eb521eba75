"""A measured level, from which a metric words why it is not playable."""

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
    """By a metric's name and one of its outputs, where the game has a metric that shows that output."""
    is_solved: Callable[[str], bool | None] | None = field(default=None, kw_only=True)
    """By a metric's name, for a kind whose value does not tell. It measures the level again."""

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.tiles.shape[1], self.tiles.shape[0]

    def holding(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the cells with these tiles."""
        return np.isin(self.tiles, [self.tile_names.index(name) for name in names])

    def miscounts(self, names: Sequence[str], least: int, most: int | None = None) -> list[str]:
        """Without `most`, it needs exactly `least`."""
        needed = least, least if most is None else most
        if needed[0] <= self.holding(names).sum() <= needed[1]:
            return []
        return [f"it has {self._counted(names)}, and needs {in_words(needed, self.tiles.size)}"]

    def mismatches(self, names: Sequence[str], others: Sequence[str]) -> list[str]:
        if self.holding(names).sum() == self.holding(others).sum():
            return []
        return [f"it has {self._counted(names)} but {self._counted(others)}"]

    def _counted(self, names: Sequence[str]) -> str:
        count = int(self.holding(names).sum())
        return f"{count or 'no'} {any_of(names)} tile{'s' * (count > 1)}"


def in_words(allowed: Target, ceiling: int) -> str:
    low, high = allowed
    if low == high:
        return str(low)
    if high >= ceiling:
        return f"at least {low}"
    return f"from {low} to {high}" if low else f"at most {high}"


def any_of(names: Sequence[str]) -> str:
    """Tiles in words. Stacks are left out, since their parts are named."""
    return " or ".join(name for name in names if "-on-" not in name) or " or ".join(names)
