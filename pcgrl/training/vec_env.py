"""The batched engine as a stable-baselines3 VecEnv, for any of its algorithms."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from pcgrl.envs.calls import Step
from pcgrl.envs.engine import Engine
from pcgrl.envs.gym_env import batch_info, render_level
from pcgrl.envs.observation_parts import Observation, plane_names
from pcgrl.envs.resets import reset_arguments, reset_levels
from pcgrl.errors import unknown_name
from pcgrl.levels.level import rows_from_grid
from pcgrl.runs.settings import TrainSettings
from pcgrl.training.batched_vec_env import BatchedVecEnv, Infos, infos_by_level
from pcgrl.training.play_vec_env import PlayVecEnv


def make_sb3_vec_env(id: str, n_envs: int = 1, *, seed: int | None = None, **env_keywords: Any) -> BatchedVecEnv:
    """`n_envs` levels of a Gymnasium id of ours, stepped in one compiled call.

    The keywords, observations and rewards are those of `gymnasium.make(id)`. Use it with "MultiInputPolicy", or
    with "MlpPolicy" for a playing env.
    """
    ours = {name: spec for name, spec in gymnasium.registry.items() if str(spec.entry_point).startswith("pcgrl.")}
    if not isinstance(id, str) or id not in ours:
        raise unknown_name("env id", id, ours)
    checked = TrainSettings.parse({"n_envs": n_envs, "seed": seed or 0})
    make: Any = load_env_creator(str(ours[id].vector_entry_point))
    engine = make(checked.n_envs or 1, **ours[id].kwargs | env_keywords)._engine
    adapter: Any = EngineVecEnv if isinstance(engine, Engine) else PlayVecEnv
    env = adapter(engine, env_keywords.get("render_mode"))
    if seed is not None:
        env.seed(checked.seed)
    return env


class _OneLevel:
    """Stands in for one Gymnasium env in `get_attr`, `set_attr` and `env_method`."""

    def __init__(self, engine: Engine, index: int, render_mode: str | None) -> None:
        self._engine, self._index, self.render_mode = engine, index, render_mode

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


class EngineVecEnv(BatchedVecEnv):
    """A finished level starts again within the step, as stable-baselines3 expects.

    Only then does its info hold more than `TimeLimit.truncated`: all that the Gymnasium env's does, `level`,
    `terminal_observation`, and the `episode` that a Monitor would add. `reset_infos` has each level's
    info at the start of its episode.
    """

    engine: Engine
    fixed_settings = frozenset(TrainSettings.model_fields)

    def __init__(self, engine: Engine, render_mode: str | None = None) -> None:
        self.engine, self._returns = engine, np.zeros(engine.size)
        # A product with these is four times as fast as a sum over so short an axis.
        self._ones = np.ones(len(engine.task.names))
        levels = [_OneLevel(engine, index, render_mode) for index in range(engine.size)]
        super().__init__(levels, engine.observation_space, engine.action_space)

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

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, Infos]:
        engine = self.engine
        step = engine.step(self._actions)
        # On small batches a call's own cost counts, and `dot` and `count_nonzero` have less than `@` and `any`.
        rewards, done = step.rewards.dot(self._ones), step.succeeded | step.timed_out
        self._returns += rewards
        infos = self._usual_infos()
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
        for index, info in zip(started.tolist(), infos_by_level(everyone, started), strict=True):
            self.reset_infos[index] = info

    def _describe_ends(self, finished: np.ndarray, step: Step, infos: Infos) -> None:
        """Replace the infos of these levels, whose episodes end with this step."""
        everyone, task = batch_info(self.engine, step.rewards, step.succeeded), self.engine.task
        rows = rows_from_grid(self.engine.grids[finished].reshape(-1, task.width), task.game.characters)
        for number, (index, info) in enumerate(zip(finished.tolist(), infos_by_level(everyone, finished), strict=True)):
            infos[index] = info
            info["episode"] = self._episode(self._returns.item(index), info["steps"])
            info["level"] = rows[number * task.height : (number + 1) * task.height]
        self._returns[finished] = 0

    def action_masks(self) -> np.ndarray:
        """(n_envs, actions): the actions worth taking."""
        return self.engine.action_masks()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks" and indices is None:
            return list(self.action_masks())
        return super().env_method(method_name, *args, indices=indices, **kwargs)
