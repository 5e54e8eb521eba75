"""PPO and its envs: one update at a time, with a state that can be saved and restored exactly."""

import math
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger

from pcgrl.envs.simulator_engine import make_engine
from pcgrl.envs.spaces import observation_bytes
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, PcgrlError
from pcgrl.policies.networks import Network
from pcgrl.runs.checkpoints import Arrays, load_weights, prefixed, weights_of, without_prefix
from pcgrl.runs.settings import TrainSettings
from pcgrl.training.policy import NetworkPolicy, policy_arguments
from pcgrl.training.vec_env import TrainingEnv

MAX_ROLLOUT_BYTES = 4 << 30


class Learner:
    """`settings` must be complete. Seeds torch's and NumPy's global streams, which PPO draws from."""

    def __init__(self, settings: TrainSettings, task: Task, device: torch.device) -> None:
        assert settings.n_envs and settings.batch_size and settings.frames
        assert settings.gae_lambda is not None and settings.ent_coef is not None
        self.frames_per_update = settings.n_envs * settings.n_steps
        self.total_frames = settings.frames
        if (
            self.frames_per_update * (observation_bytes(task) + 8 * math.prod(task.action_shape) + 64)
            > MAX_ROLLOUT_BYTES
        ):
            raise InputError(
                f"A rollout of {self.frames_per_update:,} frames would take more than {MAX_ROLLOUT_BYTES >> 30} GB. "
                "Lower --n-envs, --n-steps or --crop-size."
            )
        if self.frames_per_update % settings.batch_size:
            raise InputError(
                f"batch_size ({settings.batch_size}) must divide n_envs x n_steps ({self.frames_per_update})."
            )
        torch.manual_seed(settings.seed)
        np.random.seed(settings.seed)
        engine = make_engine(task, settings.n_envs, settings.seed)
        self.env = TrainingEnv(engine, settings)
        self.model = PPO(
            NetworkPolicy,  # type: ignore[arg-type]
            self.env,
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            n_steps=settings.n_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.n_epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.ent_coef,
            policy_kwargs=policy_arguments(settings, task.game),
            device=device,
        )
        self.network = cast(Network, self.model.policy.network)
        self.model.set_logger(Logger(None, []))
        self.model._setup_learn(settings.frames)

    @property
    def frames(self) -> int:
        return self.model.num_timesteps

    def update(self, after_step: Callable[[], None] = lambda: None) -> dict[str, float]:
        """Collect one rollout and learn from it. Returns PPO's figures."""
        model = self.model

        def on_step(*_: Any) -> bool:
            after_step()
            return True

        callback = ConvertCallback(on_step)
        callback.init_callback(model)
        # Taken before the rollout, whose last may overshoot the total, so that the rate stays above 0.
        model._current_progress_remaining = 1 - self.frames / self.total_frames
        model.collect_rollouts(self.env, callback, model.rollout_buffer, model.n_steps)
        model.train()
        if self.env.curriculum:
            self.env.curriculum.refit()
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise PcgrlError("Training diverged: the weights are no longer finite. Try a lower --learning-rate.")
        return {name.removeprefix("train/"): float(value) for name, value in model.logger.name_to_value.items()}

    def save(self) -> Arrays:
        model = self.model
        _, key, position, has_gauss, gauss = np.random.get_state()
        arrays = {
            "counters": np.array([model.num_timesteps, model._n_updates, position, has_gauss], np.int64),
            "episode_starts": np.asarray(model._last_episode_starts, bool),
            "rng.numpy": np.asarray(key),
            "rng.gauss": np.array([gauss]),
            "rng.torch": torch.get_rng_state().numpy(),
        }
        for index, moments in model.policy.optimizer.state_dict()["state"].items():
            arrays |= prefixed(f"adam.{index}", {name: value.cpu().numpy() for name, value in moments.items()})
        return arrays | self.env.save() | prefixed("policy", weights_of(self.network))

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Raises ValueError or KeyError for arrays that do not fit."""
        model, optimizer = self.model, self.model.policy.optimizer
        load_weights(self.network, without_prefix("policy", arrays))
        moments = {}
        for index, parameter in enumerate(self.network.parameters()):
            if saved := without_prefix(f"adam.{index}", arrays):
                if not saved["exp_avg"].shape == saved["exp_avg_sq"].shape == parameter.shape:
                    raise ValueError("the optimizer's state does not fit the network")
                moments[index] = {name: torch.tensor(value) for name, value in saved.items()}
        optimizer.load_state_dict({"state": moments, "param_groups": optimizer.state_dict()["param_groups"]})
        self.env.restore(arrays)
        model.num_timesteps, model._n_updates, position, has_gauss = arrays["counters"].tolist()
        model._last_obs, model._last_episode_starts = self.env.engine.observe(), arrays["episode_starts"]
        np.random.set_state(
            ("MT19937", arrays["rng.numpy"].astype(np.uint32), position, has_gauss, float(arrays["rng.gauss"][0]))
        )
        torch.set_rng_state(torch.tensor(arrays["rng.torch"]))
