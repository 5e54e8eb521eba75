"""A small town simulator, as a plain Gymnasium env that reports named metrics. It knows nothing of pcgrl."""

from typing import Any

import gymnasium
import numpy as np

SIDE = 6
FIELD, HOUSE, ROAD, PARK = range(4)
CHARACTERS = ".H=*"


def _beside(mask: np.ndarray) -> np.ndarray:
    """For each lot, how many of its four neighbours are in the mask."""
    padded = np.pad(mask, 1).astype(int)
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]


class Town(gymnasium.Env):
    """Each step zones one lot, in reading order, and then a month passes.

    A house beside a road has room for two people, and one more for each park beside it. One moves in or out a month.
    """

    action_space = gymnasium.spaces.Discrete(len(CHARACTERS))
    observation_space = gymnasium.spaces.MultiDiscrete(np.full(9, len(CHARACTERS) + 1))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.lots = self.np_random.choice(len(CHARACTERS), (SIDE, SIDE), p=[0.55, 0.15, 0.2, 0.1])
        self.people, self.month = np.zeros((SIDE, SIDE), int), 0
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self.lots.flat[self.month % self.lots.size] = action
        is_home = (self.lots == HOUSE) & (_beside(self.lots == ROAD) > 0)
        self.people += np.sign(is_home * (2 + _beside(self.lots == PARK)) - self.people)
        self.month += 1
        return self._observe(), 0.0, False, False, self._info()

    def _observe(self) -> np.ndarray:
        """The next lot and those around it."""
        y, x = divmod(self.month % self.lots.size, SIDE)
        return np.pad(self.lots, 1, constant_values=len(CHARACTERS))[y : y + 3, x : x + 3].ravel()

    def _info(self) -> dict[str, Any]:
        return {
            "metrics": {"population": self.people.sum(), "parks": (self.lots == PARK).sum()},
            "level": ["".join(CHARACTERS[lot] for lot in row) for row in self.lots],
        }


gymnasium.register("Town-v0", Town)
