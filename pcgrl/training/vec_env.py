"""The engine as a stable-baselines3 VecEnv, with the reward that training uses."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels.tables import MAX_STEPS
from pcgrl.envs.spaces import Observation
from pcgrl.eval.scores import Episodes

RECENT_EPISODES = 100
# Keeps returns near 1, so that the critic's error does not drown the actor's in their shared layers.
REWARD_SCALE = 0.2


class TrainingEnv(VecEnv):
    """Budgets are part of the task and of the observation, so their end is terminal and needs no bootstrapping."""

    render_mode = None

    def __init__(self, engine: Engine, log_reward: bool, success_bonus: float) -> None:
        self.engine, self._log_reward, self._success_bonus = engine, log_reward, success_bonus
        self.recent = Episodes.of(engine, np.arange(0))
        super().__init__(engine.size, engine.observation_space, spaces.Discrete(engine.task.action_count))

    def reset(self) -> Observation:
        self.engine.reset()
        # First episodes of different lengths keep the levels from all starting over on the same step.
        budgets = self.engine.program.rules.shapes[self.engine.state.shapes, MAX_STEPS]
        self.engine.state.steps[:] = np.arange(self.num_envs) * budgets // self.num_envs
        return self.engine.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        engine = self.engine
        before = np.abs(engine.state.gaps)
        by_metric, succeeded, timed_out = engine.step(self._actions)
        if self._log_reward:
            by_metric = np.log((1 + before) / (1 + np.abs(engine.state.gaps))) * engine.task.log_weights
        rewards = REWARD_SCALE * (by_metric.sum(axis=1) + self._success_bonus * succeeded)
        done = succeeded | timed_out
        if done.any():
            which = np.flatnonzero(done)
            self.recent = Episodes.join([self.recent, Episodes.of(engine, which)]).take(slice(-RECENT_EPISODES, None))
            engine.reset(which)
        return engine.observe(), rewards.astype(np.float32), done, [{} for _ in range(self.num_envs)]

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
