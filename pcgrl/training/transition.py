"""What a reward function is shown: all the levels before and after one step."""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine


class Levels:
    """A copy of all the levels at one moment. Each array's first axis is the level."""

    def __init__(self, engine: Engine) -> None:
        self._task = engine.task
        self._values, self._targets = engine.values, engine.targets.copy()
        self.gap_table = engine.gaps.copy()
        """(levels, metrics): `gaps` as one array."""
        self.grids = engine.grids.copy()
        """(levels, height, width): tile ids."""
        self.playable = engine.playable.copy()
        self.steps = engine.steps.copy()
        """Used of this episode's step budget."""
        self.edits = engine.edits.copy()
        """Cells changed in this episode."""
        self.measurements = engine.measurements.copy()
        """Edits measured in this episode, whether they were kept, taken back or only looked at."""
        self.tile_counts = engine.tile_counts.copy()
        """(levels, tiles)"""
        self.log_loss = engine.log_losses()
        """The weighted sum of log(1 + gap) over the metrics."""

    @property
    def loss(self) -> np.ndarray:
        """The weighted sum of the metrics' distances to their targets."""
        return np.abs(self.gap_table) @ self._task.weights

    @property
    def metrics(self) -> dict[str, np.ndarray]:
        """An unknown one is 0, as in an env's info, and its gap is wider than any known value's."""
        return self._by_metric(np.maximum(self._values, 0))

    @property
    def targets(self) -> dict[str, np.ndarray]:
        """By metric, (levels, 2): low and high."""
        return self._by_metric(self._targets)

    @property
    def gaps(self) -> dict[str, np.ndarray]:
        """By metric: how far it must rise to meet its target; negative if it must fall."""
        return self._by_metric(self.gap_table)

    def _by_metric(self, array: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._task.names, array.swapaxes(0, 1), strict=True))


class Transition(NamedTuple):
    """One step of all the levels. `after` is taken before any finished level starts again."""

    before: Levels
    after: Levels
    actions: np.ndarray
    env_reward: np.ndarray
    """What the Gymnasium env pays: the fall in `loss`."""
    succeeded: np.ndarray
    """Every target is met."""
    timed_out: np.ndarray
    """A budget ran out short of the targets."""
