"""The batched engine as a stable-baselines3 VecEnv, for any of its algorithms."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from pcgrl.envs.calls import Step
from pcgrl.envs.engine import Engine
from pcgrl.envs.gym_env import LevelVectorEnv, batch_info, render_level
from pcgrl.envs.observation_parts import Observation, plane_names
from pcgrl.envs.resets import reset_arguments, reset_levels
from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.level import rows_from_grid
from pcgrl.runs.settings import TrainSettings

Infos = list[dict[str, Any]]
_ENTRY_POINT = "pcgrl.envs.gym_env:LevelVectorEnv"


def make_sb3_vec_env(id: str, n_envs: int = 1, *, seed: int | None = None, **env_keywords: Any) -> "EngineVecEnv":
    """`n_envs` levels of a Gymnasium id of ours, stepped in one compiled call.

    The keywords, observations and rewards are those of `gymnasium.make(id)`. Use it with "MultiInputPolicy".
    """
    ours = {name: spec for name, spec in gymnasium.registry.items() if spec.vector_entry_point == _ENTRY_POINT}
    if not isinstance(id, str) or id not in ours:
        raise unknown_name("env id", id, ours)
    checked = TrainSettings.parse({"n_envs": n_envs, "seed": seed or 0})
    engine = LevelVectorEnv(checked.n_envs or 1, **ours[id].kwargs | env_keywords)._engine
    env = EngineVecEnv(engine, env_keywords.get("render_mode"))
    if seed is not None:
        env.seed(checked.seed)
    return env


class _OneLevel:
    """Stands in for one Gymnasium env in `get_attr`, `set_attr` and `env_method`."""

    def __init__(self, engine: Engine, index: int, render_mode: str | None) -> None:
        self._engine, self._index, self.render_mode = engine, index, render_mode
        self.observation_space, self.action_space = engine.observation_space, engine.action_space

    @property
    def level(self) -> list[str]:
        return rows_from_grid(self._engine.grids[self._index], self._engine.task.game.characters)

    @property
    def plane_names(self) -> list[str]:
        return plane_names(self._engine.task)

    def action_masks(self) -> np.ndarray:
        return self._engine.action_masks(np.array([self._index]))[0]

    def render(self) -> Any:
        return render_level(self._engine, self._index, self.render_mode)


class EngineVecEnv(VecEnv):
    """A finished level starts again within the step, as stable-baselines3 expects.

    Only then does its info hold more than `TimeLimit.truncated`: all that the Gymnasium env's does, `level`,
    `terminal_observation`, and the `episode` that a Monitor would add. `reset_infos` has each level's
    info at the start of its episode.
    """

    def __init__(self, engine: Engine, render_mode: str | None = None) -> None:
        self.engine = engine
        self._levels = [_OneLevel(engine, index, render_mode) for index in range(engine.size)]
        self._returns, self._made_at = np.zeros(engine.size), time.time()
        self._running_infos: Infos = []
        # A product with these is four times as fast as a sum over so short an axis.
        self._ones = np.ones(len(engine.task.names))
        super().__init__(engine.size, engine.observation_space, engine.action_space)

    def reset(self) -> Observation:
        options = [reset_arguments(self.engine.task, chosen or {}) for chosen in self._options]
        if self._seeds[0] is not None:
            # All streams are spawned from the first seed. With seed + i, neighbouring seeds would share levels.
            self.engine.seed(self._seeds[0])
        reset_levels(self.engine, dict(enumerate(options)))
        self._describe_starts(np.arange(self.num_envs))
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        return self.engine.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, Infos]:
        engine = self.engine
        step = engine.step(self._actions)
        # On small batches a call's own cost counts, and `dot` and `count_nonzero` have less than `@` and `any`.
        rewards, done = step.rewards.dot(self._ones), step.succeeded | step.timed_out
        self._returns += rewards
        # New dicts on every step would cost a sixth of the rate, so they serve until someone adds to one.
        if sum(map(len, self._running_infos)) != self.num_envs:
            self._running_infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        infos = self._running_infos.copy()
        if np.count_nonzero(done):
            finished = np.flatnonzero(done)
            last = engine.observe(finished)
            self._describe_ends(finished, step, infos)
            for row, index in enumerate(finished.tolist()):
                infos[index]["terminal_observation"] = {name: part[row] for name, part in last.items()}
                infos[index]["TimeLimit.truncated"] = not step.succeeded[index]
            engine.reset(finished)
            self._describe_starts(finished)
        return engine.observe(), rewards.astype(np.float32), done, infos

    def _describe_starts(self, started: np.ndarray) -> None:
        everyone = batch_info(self.engine, np.zeros(self.engine.gaps.shape), np.zeros(self.num_envs, bool))
        for index, info in zip(started.tolist(), _by_level(everyone, started), strict=True):
            self.reset_infos[index] = info

    def _describe_ends(self, finished: np.ndarray, step: Step, infos: Infos) -> None:
        """Replace the infos of these levels, whose episodes end with this step."""
        everyone, seconds = batch_info(self.engine, step.rewards, step.succeeded), round(time.time() - self._made_at, 6)
        task = self.engine.task
        rows = rows_from_grid(self.engine.grids[finished].reshape(-1, task.width), task.game.characters)
        for number, (index, info) in enumerate(zip(finished.tolist(), _by_level(everyone, finished), strict=True)):
            infos[index] = info
            info["episode"] = {"r": self._returns.item(index), "l": info["steps"], "t": seconds}
            info["level"] = rows[number * task.height : (number + 1) * task.height]
        self._returns[finished] = 0

    def action_masks(self) -> np.ndarray:
        """(n_envs, actions): the actions worth taking."""
        return self.engine.action_masks()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [level.render() if self.render_mode == "rgb_array" else None for level in self._levels]

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._levels[index], attr_name) for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in TrainSettings.model_fields:
            raise InputError(f"{attr_name} is fixed when the env is made. Make another with that keyword.")
        for index in self._get_indices(indices):
            setattr(self._levels[index], attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks" and indices is None:
            return list(self.action_masks())
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """True for Monitor, since this env reports episodes as one does and `evaluate_policy` asks."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


def _by_level(arrays: dict[str, Any], which: np.ndarray) -> Infos:
    """From nested dicts of arrays over all levels, to a dict of plain values for each of these levels."""
    columns = [_by_level(each, which) if isinstance(each, dict) else each[which].tolist() for each in arrays.values()]
    return [dict(zip(arrays, row, strict=True)) for row in zip(*columns, strict=True)]
