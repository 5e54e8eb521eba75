"""Gymnasium's two interfaces to play. A win earns 1 and terminates, as a loss does with 0. The step limit truncates."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pcgrl.envs.gym_env import RENDER_MODES, check_render_mode
from pcgrl.envs.resets import is_list_of_maps, is_list_of_targets, levels_to_reset, one_for_each, seed_streams
from pcgrl.play_envs.engine import PlayEngine
from pcgrl.play_envs.pictures import render_play
from pcgrl.validation import known_names


def spaces_of(engine: PlayEngine) -> tuple[spaces.Box, spaces.Discrete]:
    """The observation and action spaces of one env."""
    highest = np.broadcast_to(np.array(engine.machine.highest, np.uint8), engine.table.planes.shape[1:])
    observations = spaces.Box(np.zeros_like(highest), highest.copy(), dtype=np.uint8)
    return observations, spaces.Discrete(len(engine.machine.action_names))


def render_env(engine: PlayEngine, env: int, mode: str | None) -> Any:
    return render_play(engine.machine, engine.planes(env), engine.table.planes.shape[1:3], mode)


def reset_envs(engine: PlayEngine, options: Mapping[int, Mapping[str, Any]], seed: Any) -> None:
    """Reset these envs, each with its own options."""
    known_names("reset option", {name for own in options.values() for name in own}, ["level", "targets"])
    levels = {env: engine.checked_level(own["level"]) for env, own in options.items() if own.get("level") is not None}
    which, streams = np.array(list(options), np.int64), engine.table.streams.copy()
    seed_streams(streams, seed, which)
    if targets := {env: own["targets"] for env, own in options.items() if own.get("targets") is not None}:
        engine.set_targets(targets)
    engine.table.streams[:] = streams
    engine.start(which, levels)


def _new_engine(size: int, render_mode: str | None, keywords: dict[str, Any]) -> PlayEngine:
    check_render_mode(render_mode)
    return PlayEngine(keywords, size)


class PlayEnv(gymnasium.Env):
    """One level at a time. Keywords are those of `PlaySettings`; reset's options are `level` and `targets`."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 8}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self._engine, self.render_mode = _new_engine(1, render_mode, keywords), render_mode
        self.observation_space, self.action_space = spaces_of(self._engine)
        self.plane_names, self.action_names = self._engine.machine.plane_names, self._engine.machine.action_names

    @property
    def level(self) -> list[str]:
        """The level as it started, one string for each row."""
        return self._engine.rows(0)

    def set_targets(self, targets: Any) -> None:
        """For the levels of all later episodes."""
        self._engine.set_targets({0: targets})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        reset_envs(self._engine, {0: options or {}}, seed)
        return self._engine.table.planes[0].copy(), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        engine, table = self._engine, self._engine.table
        engine.step(np.reshape(action, -1))
        ends = engine.terminated.item(), table.truncated.item()
        return table.planes[0].copy(), table.rewards.item(), *ends, self._info()

    def render(self) -> Any:
        return render_env(self._engine, 0, self.render_mode)

    def _info(self) -> dict[str, Any]:
        return {name: values.item() for name, values in self._engine.info().items()}


class PlayVectorEnv(VectorEnv):
    """Many levels in one compiled call. A finished one is replaced by the next step, which ignores its action."""

    metadata: dict[str, Any] = {**PlayEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> None:
        # As in `gymnasium.make`, -1 stands for no limit of Gymnasium's own.
        if keywords.get("max_episode_steps") in (None, -1):
            keywords.pop("max_episode_steps", None)
        self._engine = _new_engine(num_envs, render_mode, keywords)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = spaces_of(self._engine)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.plane_names, self.action_names = self._engine.machine.plane_names, self._engine.machine.action_names

    @property
    def levels(self) -> list[list[str]]:
        return [self._engine.rows(env) for env in range(self.num_envs)]

    def set_targets(self, targets: Any) -> None:
        """For the levels of all later episodes: one dict for every env, or a list with one for each."""
        self._engine.set_targets(dict(enumerate(self._for_each("targets", targets))))

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        """The seed and each option may be a list with an entry for each env, in which None gives nothing."""
        options = dict(options or {})
        mask = levels_to_reset(options.pop("reset_mask", None), self.num_envs)
        lists = {name: self._for_each(name, value) for name, value in options.items()}
        by_env = {env: {name: each[env] for name, each in lists.items()} for env in np.flatnonzero(mask).tolist()}
        reset_envs(self._engine, by_env, seed)
        super().reset(seed=seed if isinstance(seed, int) else None)
        return self._engine.table.planes.copy(), self._info(mask)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        engine, table = self._engine, self._engine.table
        engine.step(actions, np.flatnonzero(engine.terminated | table.truncated))
        info = self._info(np.ones(self.num_envs, bool))
        return table.planes.copy(), table.rewards.copy(), engine.terminated, table.truncated.copy(), info

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(render_env(self._engine, env, self.render_mode) for env in range(self.num_envs))

    def _for_each(self, name: str, value: Any) -> Any:
        is_list = is_list_of_targets(value) if name == "targets" else is_list_of_maps(value)
        return one_for_each(value, self.num_envs, name) if is_list else [value] * self.num_envs

    def _info(self, mask: np.ndarray) -> dict[str, Any]:
        """Gymnasium's vector wrappers expect `_key` beside each key, to say which envs have it."""
        info = self._engine.info()
        return info | {f"_{key}": mask for key in info}
