"""A playing env as a stable-baselines3 VecEnv."""

from typing import Any

import numpy as np

from pcgrl.play_envs.engine import PlayEngine
from pcgrl.play_envs.gym_env import render_env, reset_envs, spaces_of
from pcgrl.play_envs.settings import PlaySettings
from pcgrl.training.batched_vec_env import BatchedVecEnv, Infos, infos_by_level


class _OnePlayer:
    """Stands in for one Gymnasium env in `get_attr`, `set_attr` and `env_method`."""

    def __init__(self, engine: PlayEngine, index: int, render_mode: str | None) -> None:
        self._engine, self._index, self.render_mode = engine, index, render_mode
        self.plane_names, self.action_names = engine.machine.plane_names, engine.machine.action_names

    @property
    def level(self) -> list[str]:
        return self._engine.rows(self._index)

    def set_targets(self, targets: Any) -> None:
        self._engine.set_targets({self._index: targets})

    def render(self) -> Any:
        return render_env(self._engine, self._index, self.render_mode)


class PlayVecEnv(BatchedVecEnv):
    """A finished level is replaced within the step, as stable-baselines3 expects.

    Only then does its info hold more than `TimeLimit.truncated`: all that the Gymnasium env's does, `level`,
    `terminal_observation`, and the `episode` that a Monitor would add.
    """

    engine: PlayEngine
    fixed_settings = frozenset(PlaySettings.model_fields)

    def __init__(self, engine: PlayEngine, render_mode: str | None = None) -> None:
        self.engine = engine
        super().__init__([_OnePlayer(engine, index, render_mode) for index in range(engine.size)], *spaces_of(engine))

    def reset(self) -> np.ndarray:
        # All streams are spawned from the first seed. With seed + i, neighbouring seeds would share levels.
        reset_envs(self.engine, {index: own or {} for index, own in enumerate(self._options)}, self._seeds[0])
        self._describe_starts(np.arange(self.num_envs))
        self._reset_seeds()
        self._reset_options()
        return self.engine.table.planes.copy()

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, Infos]:
        engine, table = self.engine, self.engine.table
        engine.step(self._actions)
        rewards, done = table.rewards.astype(np.float32), engine.terminated | table.truncated
        infos = self._usual_infos()
        if np.count_nonzero(done):
            finished = np.flatnonzero(done)
            for index, info in zip(finished.tolist(), infos_by_level(engine.info(), finished), strict=True):
                infos[index] = info | {
                    "episode": self._episode(rewards.item(index), info["steps"]),
                    "level": engine.rows(index),
                    "terminal_observation": table.planes[index].copy(),
                    "TimeLimit.truncated": table.truncated.item(index),
                }
            engine.start(finished)
            self._describe_starts(finished)
        return table.planes.copy(), rewards, done, infos

    def _describe_starts(self, started: np.ndarray) -> None:
        for index, info in zip(started.tolist(), infos_by_level(self.engine.info(), started), strict=True):
            self.reset_infos[index] = info
