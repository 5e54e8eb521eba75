"""The engine as a stable-baselines3 VecEnv, with the reward and the curricula that training uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from pcgrl.envs.engine import Engine
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.spaces import Observation
from pcgrl.runs.checkpoints import Arrays, prefixed, without_prefix
from pcgrl.runs.settings import TrainSettings
from pcgrl.training.curricula import AlpGmm

RECENT_EPISODES = 100
# Keeps returns near 1, so that the critic's error does not drown the actor's in their shared layers.
REWARD_SCALE = 0.2
# With mid-episode targets: how often they change in one step budget, and the share of finished maps that get new ones.
CHANGES_PER_BUDGET, KEPT_AFTER_SUCCESS = 1, 0.5


class TrainingEnv(VecEnv):
    """Budgets are part of the task and of the observation, so their end is terminal and needs no bootstrapping."""

    render_mode = None

    def __init__(self, engine: Engine, settings: TrainSettings) -> None:
        self.engine, self._settings = engine, settings
        self.curriculum = AlpGmm(engine.task) if settings.alp_gmm else None
        self.recent = engine.episodes(np.arange(0))
        super().__init__(engine.size, engine.observation_space, engine.action_space)

    def reset(self) -> Observation:
        self.engine.reset()
        self.engine.stagger_steps()
        return self.engine.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        engine, settings = self.engine, self._settings
        before = engine.log_losses()
        by_metric, succeeded, timed_out = engine.step(self._actions)
        fall = before - engine.log_losses() if settings.reward == "log" else by_metric.sum(axis=1)
        rewards = REWARD_SCALE * (fall + settings.success_bonus * succeeded)
        finished, kept = succeeded | timed_out, np.zeros(self.num_envs, bool)
        if finished.any():
            episodes = engine.episodes(np.flatnonzero(finished))
            self.recent = Episodes.join([self.recent, episodes]).take(slice(-RECENT_EPISODES, None))
            if self.curriculum:
                self.curriculum.record(episodes)
        if settings.midep_trgs:
            chance = np.where(succeeded, KEPT_AFTER_SUCCESS, CHANGES_PER_BUDGET / engine.task.max_steps)
            kept = (np.random.random(self.num_envs) < chance) & ~timed_out
        self._start(engine.reset, np.flatnonzero(finished & ~kept))
        self._start(engine.retarget, np.flatnonzero(kept))
        return engine.observe(), rewards.astype(np.float32), finished | kept, [{} for _ in range(self.num_envs)]

    def _start(self, start: Any, which: np.ndarray) -> None:
        if self.curriculum and (chosen := self.curriculum.chooses(len(which))).any():
            start(which[chosen], targets=self.curriculum.draw(int(chosen.sum())))
            which = which[~chosen]
        if len(which):
            start(which)

    def save(self) -> Arrays:
        arrays = prefixed("engine", self.engine.save()) | prefixed("recent", self.recent._asdict())
        return arrays | prefixed("curriculum", self.curriculum.state if self.curriculum else {})

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.engine.restore(without_prefix("engine", arrays))
        self.recent = Episodes.from_arrays(arrays, "recent.")
        if self.curriculum:
            self.curriculum.restore(without_prefix("curriculum", arrays))

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("The levels share one engine and have no attributes of their own.")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("The levels share one engine and have no methods of their own.")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
