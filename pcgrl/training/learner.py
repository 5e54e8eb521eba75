"""PPO and its envs: one update at a time, with a state that can be saved and restored exactly."""

import math
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from pcgrl.envs.observation_parts import observation_bytes
from pcgrl.envs.simulator_engine import make_engine
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, PcgrlError
from pcgrl.generators.rollout import headline_task
from pcgrl.policies.networks import Network, NetworkError
from pcgrl.runs.checkpoints import Arrays, prefixed, without_prefix
from pcgrl.runs.methods import NETWORK
from pcgrl.runs.settings import TrainSettings
from pcgrl.training import random_states
from pcgrl.training.optimizers import is_orthogonalised
from pcgrl.training.policy import NetworkPolicy, policy_arguments, ppo_arguments
from pcgrl.training.training_env import REWARD_SCALE, TrainingEnv

MAX_ROLLOUT_BYTES = 4 << 30
MAX_SOUND_ENT_COEF = 1e6


def _stretched(task: Task, stretch: float) -> Task:
    """The task for training's episodes, with the top of the headline control's range multiplied by `stretch`."""
    if stretch == 1:
        return task
    if not (names := headline_task(task).controls):
        raise InputError("--stretch widens the range of a control, and this run has none.")
    index = task.names.index(names[0])
    low, high = task.control_ranges[index]
    high = max(high, min(round(stretch * high), task.problem.bounds[index][1]))
    return task.changed(control_ranges=task.settings.control_ranges | {names[0]: (low, high)})


def _shortened(task: Task, share: float) -> Task:
    """The task with a share of its step budget. A policy that has done what it can only idles after that."""
    return task if share == 1 else task.changed(max_steps=math.ceil(task.max_steps * share))


class _Ppo(PPO):
    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        """Only callbacks read that buffer, and searching each level's info on each step takes 2% of training."""
        if cast(TrainingEnv, self.env).describes_ends:
            super()._update_info_buffer(infos, dones)


class Learner:
    """PPO with its envs, built from complete settings. Making one seeds the global random streams."""

    def __init__(self, settings: TrainSettings, task: Task, device: torch.device) -> None:
        assert settings.n_envs and settings.n_steps and settings.batch_size and settings.frames
        self._settings = settings
        self.frames_per_update = settings.n_envs * settings.n_steps
        self.total_frames = settings.frames
        frame_bytes = observation_bytes(task) + 8 * math.prod(task.action_shape) + 64
        if self.frames_per_update * frame_bytes > MAX_ROLLOUT_BYTES:
            raise InputError(
                f"A rollout of {self.frames_per_update:,} frames would take more than {MAX_ROLLOUT_BYTES >> 30} GB. "
                "Lower --n-envs, --n-steps or --crop-size."
            )
        if self.frames_per_update % settings.batch_size:
            raise InputError(
                f"batch_size ({settings.batch_size}) must divide n_envs x n_steps ({self.frames_per_update})."
            )
        random_states.seed(settings.seed)
        practice = _shortened(_stretched(task, settings.stretch), settings.budget_share or 1)
        engine = make_engine(practice, settings.n_envs, settings.seed)
        self.env = TrainingEnv(engine, settings)
        arguments = ppo_arguments(settings) | {"learning_rate": lambda remaining: settings.learning_rate * remaining}
        policy = policy_arguments(settings, task.game)
        self.model = _Ppo(NetworkPolicy, self.env, policy_kwargs=policy, device=device, **arguments)  # type: ignore[arg-type]
        self.network = cast(Network, self.model.policy.network)
        self.model.set_logger(Logger(None, []))
        self.model._setup_learn(settings.frames)

    @property
    def frames(self) -> int:
        return self.model.num_timesteps

    @property
    def reward_per_step(self) -> float:
        """The mean over the last rollout, before it was scaled."""
        return float(self.model.rollout_buffer.rewards.mean()) / REWARD_SCALE

    def collect(self, callback: BaseCallback) -> None:
        """Play one rollout. `callback` must not cut it short."""
        model = self.model
        # Taken before the rollout, whose last may overshoot the total, so that the rate stays above 0.
        model._current_progress_remaining = 1 - self.frames / self.total_frames
        model.collect_rollouts(self.env, callback, model.rollout_buffer, model.n_steps)

    def learn(self) -> dict[str, float]:
        """Update the network from the last rollout, and return PPO's statistics."""
        model = self.model
        model.logger.name_to_value.clear()
        model.logger.name_to_excluded.clear()
        try:
            model.train()
        except NetworkError:
            if self.network.has_finite_weights:
                raise
        except RuntimeError as error:
            if self.network.name in NETWORK.builtin:
                raise
            raise NetworkError(self.network.name, f"cannot be trained: its backward pass raised {error!r}") from error
        finally:
            # Evaluations act without dropout, and leave batch statistics alone.
            model.policy.set_training_mode(False)
        if not self.network.has_finite_weights:
            raise self._divergence()
        if self.env.curriculum:
            self.env.curriculum.refit()
        return {name.removeprefix("train/"): float(value) for name, value in model.logger.name_to_value.items()}

    def _divergence(self) -> PcgrlError:
        """The error for weights that are no longer finite. Rewards are not the cause, since each is checked."""
        settings = self._settings
        if (settings.ent_coef or 0) > MAX_SOUND_ENT_COEF:
            cause = f"--ent-coef {settings.ent_coef:g} makes the loss overflow. It is usually below 0.1"
        elif self.network.name in NETWORK.builtin:
            cause = "the weights are no longer finite. Try a lower --learning-rate"
        else:
            cause = (
                f"the network {self.network.name!r} had gradients that are not finite. "
                "Look for a square root, logarithm or division at 0, or try a lower --learning-rate"
            )
        return PcgrlError(f"Training diverged by frame {self.frames:,}: {cause}.")

    def save(self) -> Arrays:
        """A copy of the state that an exact resume needs. Call it between updates."""
        model = self.model
        arrays = random_states.save(model.device) | self.env.save()
        # The two counters of NumPy's random stream follow PPO's own.
        arrays["counters"] = np.array([model.num_timesteps, model._n_updates, *arrays.pop("counters")], np.int64)
        arrays["episode_starts"] = np.asarray(model._last_episode_starts, bool)
        for index, moments in model.policy.optimizer.state_dict()["state"].items():
            arrays |= prefixed(f"adam.{index}", {name: value.cpu().numpy() for name, value in moments.items()})
        return {name: array.copy() for name, array in arrays.items()} | prefixed("policy", self.network.weights())

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Load what `save` returned. Raises ValueError or KeyError for arrays that do not fit."""
        model, optimizer = self.model, self.model.policy.optimizer
        self.network.load_weights(without_prefix("policy", arrays))
        moments = {}
        for index, parameter in enumerate(self.network.parameters()):
            if saved := without_prefix(f"adam.{index}", arrays):
                needed = ("exp_avg",) if is_orthogonalised(optimizer, parameter) else ("exp_avg", "exp_avg_sq")
                if any(saved[name].shape != parameter.shape for name in needed):
                    raise ValueError("the optimizer's state does not fit the network")
                moments[index] = {name: torch.tensor(value) for name, value in saved.items()}
        optimizer.load_state_dict({"state": moments, "param_groups": optimizer.state_dict()["param_groups"]})
        self.env.restore(arrays)
        model.num_timesteps, model._n_updates = arrays["counters"][:2].tolist()
        model._last_obs, model._last_episode_starts = self.env.engine.observe(), arrays["episode_starts"]
        random_states.restore({**arrays, "counters": arrays["counters"][2:]}, model.device)
