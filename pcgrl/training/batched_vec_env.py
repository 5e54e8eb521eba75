"""What our stable-baselines3 VecEnvs share. Each steps one engine, and has a stand-in for each of its envs."""

import time
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from pcgrl.errors import InputError

Infos = list[dict[str, Any]]


class BatchedVecEnv(VecEnv):
    engine: Any
    fixed_settings: ClassVar[frozenset[str]]
    """The keywords of the env, which `set_attr` refuses."""

    def __init__(self, stand_ins: Sequence[Any], observation_space: spaces.Space, action_space: spaces.Space) -> None:
        self._levels, self._made_at = stand_ins, time.time()
        self._running_infos: Infos = []
        for level in stand_ins:
            level.observation_space, level.action_space = observation_space, action_space
        super().__init__(len(stand_ins), observation_space, action_space)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [level.render() if self.render_mode == "rgb_array" else None for level in self._levels]

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._levels[index], attr_name) for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name == "targets" and hasattr(self._levels[0], "set_targets"):
            raise InputError('To change the targets, call env_method("set_targets", targets).')
        if attr_name in self.fixed_settings:
            raise InputError(f"{attr_name} is fixed when the env is made. Make another with that keyword.")
        for index in self._get_indices(indices):
            setattr(self._levels[index], attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """True for Monitor, since this env reports episodes as one does and `evaluate_policy` asks."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _usual_infos(self) -> Infos:
        """Those of a step in which no episode ends."""
        # New dicts on every step would cost a sixth of the rate, so they serve until someone adds to one.
        if sum(map(len, self._running_infos)) != self.num_envs:
            self._running_infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        return self._running_infos.copy()

    def _episode(self, total_reward: float, steps: int) -> dict[str, Any]:
        return {"r": total_reward, "l": steps, "t": round(time.time() - self._made_at, 6)}


def infos_by_level(arrays: dict[str, Any], which: np.ndarray) -> Infos:
    """From nested dicts of arrays over all levels, to a dict of plain values for each of these levels."""
    columns = [infos_by_level(one, which) if isinstance(one, dict) else one[which].tolist() for one in arrays.values()]
    return [dict(zip(arrays, row, strict=True)) for row in zip(*columns, strict=True)]
