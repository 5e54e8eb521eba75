"""The `log` and `linear` rewards, and the wrapper that checks any reward's results and saves its state."""

import inspect
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.runs.checkpoints import Arrays, prefixed, without_prefix
from pcgrl.runs.methods import REWARD
from pcgrl.runs.settings import TrainSettings
from pcgrl.training.transition import Transition

# The critic's loss is a square, and has to fit a float32.
MAX_REWARD = 1e15


def log_reward(step: Transition, success_bonus: float) -> np.ndarray:
    return step.before.log_loss - step.after.log_loss + success_bonus * step.succeeded


def linear_reward(step: Transition, success_bonus: float) -> np.ndarray:
    return step.env_reward + success_bonus * step.succeeded


class Reward:
    """Calls the reward that a run's settings name. Any failure becomes one InputError that names the reward."""

    def __init__(self, settings: TrainSettings, task: Task) -> None:
        self._name = str(settings.reward)
        definition, keywords = REWARD.prepare(settings, task)
        self._has_state = inspect.isclass(definition)
        self._function: Any = self._run(definition, **keywords) if self._has_state else partial(definition, **keywords)
        self._keywords = keywords

    def __call__(self, step: Transition) -> np.ndarray:
        shape = step.succeeded.shape
        result = self._run(self._function, step)
        try:
            rewards = np.asarray(_as_array(result))
        except (TypeError, ValueError):
            rewards = np.asarray(None)
        if rewards.shape != shape or rewards.dtype.kind not in "biuf":
            found = f"{rewards.dtype} of shape {rewards.shape}" if rewards.ndim else f"{result!r:.60}"
            raise self._error(f"should return a number for each level, of shape {shape}, not {found}")
        if not (largest := np.abs(rewards).max()) <= MAX_REWARD:
            if not np.isfinite(largest):
                raise self._error(f"returned {'NaN' if np.isnan(largest) else 'infinity'}")
            remedy = "Lower --weight or --success-bonus" if self._name in REWARD.builtin else "Scale it down"
            raise self._error(f"returned {largest:.3g}, which is too large to learn from. {remedy}")
        return rewards

    def save(self) -> Arrays:
        """The reward's `state_dict()`, or else its attributes: arrays as they are, and plain data as JSON."""
        arrays, tensors, plain = {}, {}, {}
        for name, value in self._state().items():
            if isinstance(value, torch.Tensor):
                tensors[name] = _as_array(value).copy()
            elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
                arrays[name] = np.array(value)
            elif isinstance(value, np.random.Generator):
                plain[name] = value.bit_generator.state
            elif _survives_json(value):
                plain[name] = value
            else:
                raise self._error(
                    f"holds {name}, a {type(value).__name__}, which a checkpoint cannot. Keep arrays and what JSON "
                    "can hold, or turn it into those in state_dict() and back in load_state_dict(state)"
                )
        text = {"plain": np.frombuffer(json.dumps(plain).encode(), np.uint8)} if plain else {}
        return prefixed("array", arrays) | prefixed("tensor", tensors) | text

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        state: dict[str, Any] = json.loads(saved["plain"].tobytes()) if "plain" in saved else {}
        state |= {name: array.copy()[()] for name, array in without_prefix("array", saved).items()}
        state |= {name: torch.tensor(array) for name, array in without_prefix("tensor", saved).items()}
        for name, fresh in self._state().items():
            if isinstance(fresh, np.random.Generator):
                fresh.bit_generator.state, state[name] = state[name], fresh
        if self._has_state and hasattr(self._function, "state_dict"):
            self._run(lambda: self._function.load_state_dict(state))
        elif self._has_state:
            vars(self._function).update(state)

    def _state(self) -> dict[str, Any]:
        if not self._has_state:
            return {}
        if hasattr(self._function, "state_dict"):
            return self._run(lambda: dict(self._function.state_dict()))
        # The task and options such as tuples cannot have changed, and are given again when it resumes.
        constant = [value for value in self._keywords.values() if isinstance(value, Task | tuple)]
        attributes = self._run(vars, self._function)
        return {name: value for name, value in attributes.items() if not any(value is each for each in constant)}

    def _run(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except Exception as error:  # A user's code can raise anything.
            raise self._error(f"raised {error!r}") from error

    def _error(self, problem: str) -> InputError:
        return InputError(f"The reward {self._name!r} {problem}.")


def _as_array(value: Any) -> Any:
    return value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value


def _survives_json(value: object) -> bool:
    """Whether the value comes back from JSON with the same types."""
    if type(value) is dict:
        return all(type(key) is str and _survives_json(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_survives_json, value))
    return value is None or isinstance(value, int | float | str)
