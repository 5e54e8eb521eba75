"""Gymnasium's two interfaces, as thin adapters over the engine.

An episode terminates when every target is met, and is truncated when its step or edit budget runs out.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pcgrl.envs.engine import Engine
from pcgrl.envs.finished_levels import level_in
from pcgrl.envs.observation_parts import Observation, plane_names
from pcgrl.envs.resets import arguments_by_level, levels_to_reset, reset_arguments, reset_levels, seed_streams
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.simulator_engine import make_engine
from pcgrl.envs.task import task_from_keywords
from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.level import rows_from_grid
from pcgrl.levels.pictures import draw_level
from pcgrl.levels.terminal import ansi_level
from pcgrl.python_terms import for_python_callers

RENDER_MODES = ["rgb_array", "ansi"]
_BY_METRIC = ("metrics", "targets", "reward_by_metric")


def check_render_mode(render_mode: str | None) -> None:
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise unknown_name("render mode", render_mode, RENDER_MODES)


@for_python_callers
def _make_engine(size: int, render_mode: str | None, settings: dict[str, Any]) -> Engine:
    check_render_mode(render_mode)
    return make_engine(task_from_keywords(settings), size)


def render_level(engine: Engine, index: int, mode: str | None) -> Any:
    if mode is None:
        return None
    game = engine.task.game
    cursor, path = tuple(engine.cursors[index].tolist()), level_in(engine, index).path
    if mode == "ansi":
        return ansi_level(engine.grids[index], game.characters, game.looks, path, cursor)
    return np.array(draw_level(engine.grids[index], game.legend, path=path, cursor=cursor, pinned=engine.pinned[index]))


def batch_info(engine: Engine, rewards: np.ndarray, succeeded: np.ndarray) -> dict[str, Any]:
    """Arrays with one entry for each level."""
    names, info = engine.task.names, engine.metric_info()
    # A strict zip would read each array past its end, and pay for an IndexError.
    return {
        "metrics": dict(zip(names, info.values.copy(), strict=False)),
        "targets": dict(zip(names, engine.targets.copy().swapaxes(0, 1), strict=False)),
        "reward_by_metric": dict(zip(names, rewards.T, strict=False)),
        "loss": info.distances @ engine.task.weights,
        "playable": engine.playable.copy(),
        "unknown": info.has_unknown.copy(),
        "is_success": succeeded.copy(),
        "cursor": engine.cursors.copy(),
        "steps": engine.steps.copy(),
        "edits": engine.edits.copy(),
    }


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {key: _first(value) if isinstance(value, dict) else value[0].tolist() for key, value in info.items()}


class LevelEnv(gymnasium.Env):
    """One level. Keywords are those of `EnvSettings`; reset's options are `start_map`, `pinned` and `targets`."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self._engine = _make_engine(1, render_mode, settings)
        self.render_mode = render_mode
        self.observation_space = self._engine.observation_space
        self.action_space = self._engine.action_space
        self.plane_names = plane_names(self._engine.task)
        self._engine.reset()

    @property
    def level(self) -> list[str]:
        """The level as it stands, one string for each row."""
        return rows_from_grid(self._engine.grids[0], self._engine.task.game.characters)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        arguments = reset_arguments(self._engine.task, options or {})
        super().reset(seed=seed)
        if seed is not None:
            self._engine.seed(seed)
        self._engine.reset(**arguments)
        no_rewards = np.zeros(self._engine.gaps.shape)
        return self._observe(), _first(batch_info(self._engine, no_rewards, np.zeros(1, bool)))

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        rewards, succeeded, timed_out = self._engine.step(
            np.reshape(action, (1, -1) if self.action_space.shape else -1)
        )
        info = _first(batch_info(self._engine, rewards, succeeded))
        return self._observe(), float(rewards.sum()), bool(succeeded[0]), bool(timed_out[0]), info

    def action_masks(self) -> np.ndarray:
        """(actions,): the actions worth taking, as sb3-contrib's MaskablePPO reads them."""
        return self._engine.action_masks()[0]

    def render(self) -> Any:
        return render_level(self._engine, 0, self.render_mode)

    def _observe(self) -> Observation:
        return {name: part[0] for name, part in self._engine.observe().items()}


class LevelVectorEnv(VectorEnv):
    """Many levels in one compiled call. A finished level is reset by the next step, which ignores its action."""

    metadata: dict[str, Any] = {**LevelEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, num_envs: int = 1, render_mode: str | None = None, max_episode_steps: int | None = None, **settings: Any
    ) -> None:
        self._engine = _make_engine(num_envs, render_mode, settings)
        # Gymnasium passes this on without enforcing it. As in `gymnasium.make`, -1 stands for no limit of its own.
        if max_episode_steps not in (None, -1):
            self._engine.cap_steps(EnvSettings.parse({"max_steps": max_episode_steps}).max_steps or 0)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space = self._engine.observation_space
        self.single_action_space = self._engine.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.plane_names = plane_names(self._engine.task)
        self._finished, weights = np.zeros(num_envs, bool), self._engine.task.weights
        # A product with ones is four times as fast as a sum, and rounds nothing differently where all terms are whole.
        self._ones = None if (weights % 1).any() else np.ones(len(weights))
        self._everyone, self._mask_keys = np.ones(num_envs, bool), list[list[str]]()
        self._engine.reset()

    @property
    def levels(self) -> list[list[str]]:
        return [rows_from_grid(grid, self._engine.task.game.characters) for grid in self._engine.grids]

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict[str, Any]]:
        """The seed and each option may be a list with an entry for each level, in which None gives nothing."""
        engine, options = self._engine, dict(options or {})
        mask = levels_to_reset(options.pop("reset_mask", None), self.num_envs)
        which = np.flatnonzero(mask)
        arguments = arguments_by_level(engine.task, options, which, self.num_envs)
        seed_streams(engine.batch.streams, seed, which)
        super().reset(seed=seed if isinstance(seed, int) else None)
        reset_levels(engine, arguments)
        self._finished[which] = False
        return engine.observe(), self._info(np.zeros(engine.gaps.shape), np.zeros(self.num_envs, bool), mask)

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not np.count_nonzero(self._finished):
            rewards, succeeded, timed_out = self._engine.step(actions)
        else:
            going, actions = ~self._finished, np.asarray(actions)
            if actions.shape[:1] != going.shape:
                raise InputError(f"Expected {self.num_envs} actions, not an array of shape {actions.shape}.")
            rewards, succeeded, timed_out = np.zeros(self._engine.gaps.shape), *np.zeros((2, self.num_envs), bool)
            rewards[going], succeeded[going], timed_out[going] = self._engine.step(
                actions[going], np.flatnonzero(going)
            )
            self._engine.reset(np.flatnonzero(self._finished))
        self._finished = succeeded | timed_out
        totals = rewards.sum(axis=1) if self._ones is None else rewards @ self._ones
        return self._engine.observe(), totals, succeeded, timed_out, self._info(rewards, succeeded, self._everyone)

    def action_masks(self) -> np.ndarray:
        """(num_envs, actions): the actions worth taking."""
        return self._engine.action_masks()

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(render_level(self._engine, index, self.render_mode) for index in range(self.num_envs))

    def _info(self, rewards: np.ndarray, succeeded: np.ndarray, mask: np.ndarray) -> dict[str, Any]:
        """Gymnasium's vector wrappers expect `_key` beside each key, to say which envs have it."""
        info, mask = batch_info(self._engine, rewards, succeeded), mask.copy()
        if not self._mask_keys:
            self._mask_keys = [[f"_{key}" for key in keys] for keys in (info, info["metrics"])]
        masks, masks_by_metric = (dict.fromkeys(keys, mask) for keys in self._mask_keys)
        for key in _BY_METRIC:
            info[key] |= masks_by_metric
        info |= masks
        return info
