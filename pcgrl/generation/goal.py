"""What one level has to be: playable, and within its targets."""

from collections.abc import Mapping

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.feasibility import playable_range
from pcgrl.metrics.targets import Target


class Goal:
    def __init__(self, task: Task, targets: Mapping[str, Target]) -> None:
        self._task, self.targets = task, dict(targets)
        self.ranges: dict[str, Target] = {}
        """For every metric, in the game's order: the values at which a level is playable and meets its target."""
        for index, name in enumerate(task.names):
            # An optional metric that was not asked for must not weigh on a search.
            is_idle = name in task.game.optional_names and name not in targets
            least, most = (0, task.ceilings[index]) if is_idle else playable_range(task, index)
            low, high = targets.get(name, (least, most))
            self.ranges[name] = max(low, least), min(high, most)
        self._ranges, self._rule = np.array(list(self.ranges.values())), task.gap_rule()

    def at_least(self, name: str, sign: int, value: int) -> "Goal":
        """With a metric no lower than this, or for a `sign` of -1, no higher."""
        low, high = self.ranges[name]
        return Goal(self._task, self.targets | {name: (value, high) if sign > 0 else (low, value)})

    def knowing(self, name: str) -> "Goal":
        """With a range for this metric that leaves out its ceiling if need be, so that an unknown value misses it."""
        (low, high), ceiling = self.ranges[name], self._task.ceilings[self._task.names.index(name)]
        return self if low > 0 or high < ceiling else self.at_least(name, -1, ceiling - 1)

    def gaps(self, values: np.ndarray) -> np.ndarray:
        """(metrics,): how far each value lies outside its range. An unknown one is UNKNOWN_VALUE, and misses."""
        return self._rule.distances(values, self._ranges)

    def is_met_by(self, values: np.ndarray) -> bool:
        return not self.gaps(values).any()
