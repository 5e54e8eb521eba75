"""The engine's interface over outside simulators, one Gymnasium env a level."""

import math
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from pcgrl.envs.calls import Step
from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels import observations
from pcgrl.envs.kernels.tables import MAX_STEPS
from pcgrl.envs.observation_parts import Observation
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.grid.rng import draw_uniform
from pcgrl.metrics.reported import reported_values
from pcgrl.search.readings import measure_level
from pcgrl.search.tables import VALUE

SIMULATORS_AT_ONCE = 16


def make_engine(task: Task, size: int, seed: int | None = None) -> Engine:
    """For a tile game or a simulator alike."""
    return (SimulatorEngine if task.game.simulator else Engine)(task, size, seed)


class SimulatorEngine(Engine):
    """Targets, gaps and budgets are the engine's own. The simulator gives observations, metrics and perhaps a map."""

    simulates = True

    def __init__(self, task: Task, size: int, seed: int | None = None) -> None:
        # Imported only here, since it brings Gymnasium.
        from pcgrl.envs.simulators import interface_of, make_simulator

        super().__init__(task, size, seed)
        self._name = str(task.game.simulator)
        self._interface = interface_of(self._name)
        self._simulators = [make_simulator(self._name) for _ in range(size)]
        for simulator in self._simulators:
            weakref.finalize(self, simulator.close)
        self._seen = np.zeros((size, self._interface.observation_size), np.float32)

    def reset(
        self,
        which: np.ndarray | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
    ) -> None:
        if grids is not None or pinned is not None:
            raise InputError(f"{self._name} makes its own starts, so it takes no start map or pins.")
        which = self._levels(which)
        draws = np.zeros((len(which), 1))
        draw_uniform(self.batch.streams, which, draws)
        for level, draw in zip(which, draws[:, 0], strict=True):
            self._take(level, *self._simulators[level].reset(seed=int(draw * 2**31)))
        self.retarget(which, targets)

    def step(self, actions: Any, which: np.ndarray | None = None) -> Step:
        which, batch = self._levels(which), self.batch
        before, grids, ended = np.abs(batch.gaps[which]), batch.grids[which], np.zeros(len(which), bool)
        for row, (level, choices) in enumerate(zip(which, self._checked(actions, len(which)), strict=True)):
            observation, _, terminated, truncated, info = self._simulators[level].step(self._interface.action(choices))
            self._take(level, observation, info)
            measure_level(int(level), batch.table)
            ended[row] = terminated or truncated
        batch.steps[which] += 1
        batch.measurements[which] += 1
        batch.edits[which] += (grids != batch.grids[which]).sum((1, 2))
        after = np.abs(batch.gaps[which])
        met = after @ self.task.weights == 0
        is_spent = ended | (batch.steps[which] >= self.view.shapes[0, MAX_STEPS])
        return Step(self.task.weights * (before - after), met, is_spent & ~met)

    def observe(self, which: np.ndarray | None = None) -> Observation:
        which = self._levels(which)
        status = np.zeros((len(which), *self.view.parts["status"].shape), np.float32)
        observations.observe_status(self.batch.table, self.view.table, which, status)
        return {"state": self._seen[which], "status": status}

    def action_masks(self, which: np.ndarray | None = None) -> np.ndarray:
        return np.ones((len(self._levels(which)), math.prod(self.view.action_shape) * self._action_count), bool)

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """A simulator's state cannot be saved, so its episodes start again."""
        self.batch.streams[:] = saved["streams"]
        self.reset()

    def _take(self, level: int, observation: Any, info: Mapping[str, Any]) -> None:
        self._seen[level] = self._interface.vector(observation)
        self.batch.readings[level, :, VALUE] = reported_values(self.task.game.metrics, info, self._name)
        if "level" in info:
            self.batch.grids[level] = self.task.problem.check_map(info["level"])
