"""A measured level, from which a metric words why it is not playable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass
class JudgedLevel:
    tiles: np.ndarray
    """(height, width): tile ids."""
    tile_names: Sequence[str]
    outputs: Mapping[tuple[str, str], int | None]
    """By a metric's name and one of its outputs, where the game has a metric that shows that output."""

    def holding(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the cells with these tiles."""
        return np.isin(self.tiles, [self.tile_names.index(name) for name in names])

    def miscounts(self, names: Sequence[str], needed: int) -> list[str]:
        if self.holding(names).sum() == needed:
            return []
        return [f"it has {self._counted(names)}, and needs {needed}"]

    def mismatches(self, names: Sequence[str], others: Sequence[str]) -> list[str]:
        if self.holding(names).sum() == self.holding(others).sum():
            return []
        return [f"it has {self._counted(names)} but {self._counted(others)}"]

    def _counted(self, names: Sequence[str]) -> str:
        count = int(self.holding(names).sum())
        return f"{count or 'no'} {any_of(names)} tile{'s' * (count > 1)}"


def any_of(names: Sequence[str]) -> str:
    """Tiles in words. Stacks are left out, since their parts are named."""
    return " or ".join(name for name in names if "-on-" not in name) or " or ".join(names)
