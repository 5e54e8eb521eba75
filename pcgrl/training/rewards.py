"""What training rewards: the step that a reward is shown, the two plain rewards, and the checks around anyone's."""

import inspect
import json
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.runs.checkpoints import Arrays, prefixed, without_prefix
from pcgrl.runs.methods import REWARD
from pcgrl.runs.settings import TrainSettings

# The critic's loss is a square, and has to fit a float32.
MAX_REWARD = 1e15


class Levels:
    """A copy of all the levels at one moment. Each array's first axis is the level."""

    def __init__(self, engine: Engine) -> None:
        self._task = engine.task
        self._values, self._targets = engine.values, engine.targets.copy()
        self.gap_table = engine.gaps.copy()
        """(levels, metrics): `gaps` as one array."""
        self.grids = engine.grids.copy()
        """(levels, height, width): tile ids."""
        self.playable = engine.playable.copy()
        self.steps = engine.steps.copy()
        """Used of this episode's step budget."""
        self.edits = engine.edits.copy()
        """Cells changed in this episode."""
        self.measurements = engine.measurements.copy()
        """Edits measured in this episode, whether they were kept, taken back or only looked at."""
        self.tile_counts = engine.tile_counts.copy()
        """(levels, tiles)"""
        self.log_loss = engine.log_losses()
        """The weighted sum of log(1 + gap) over the metrics."""

    @property
    def loss(self) -> np.ndarray:
        """The weighted sum of the metrics' distances to their targets."""
        return np.abs(self.gap_table) @ self._task.weights

    @property
    def metrics(self) -> dict[str, np.ndarray]:
        """An unknown one is 0, as in an env's info, and its gap is wider than any known value's."""
        return self._by_metric(np.maximum(self._values, 0))

    @property
    def targets(self) -> dict[str, np.ndarray]:
        """By metric, (levels, 2): low and high."""
        return self._by_metric(self._targets)

    @property
    def gaps(self) -> dict[str, np.ndarray]:
        """By metric: how far it must rise to meet its target; negative if it must fall."""
        return self._by_metric(self.gap_table)

    def _by_metric(self, array: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._task.names, array.swapaxes(0, 1), strict=True))


class Transition(NamedTuple):
    """One step of all the levels. `after` is taken before any finished level starts again."""

    before: Levels
    after: Levels
    actions: np.ndarray
    env_reward: np.ndarray
    """What the Gymnasium env pays: the fall in `loss`."""
    succeeded: np.ndarray
    """Every target is met."""
    timed_out: np.ndarray
    """A budget ran out short of the targets."""


def log_reward(step: Transition, success_bonus: float) -> np.ndarray:
    return step.before.log_loss - step.after.log_loss + success_bonus * step.succeeded


def linear_reward(step: Transition, success_bonus: float) -> np.ndarray:
    return step.env_reward + success_bonus * step.succeeded


class Reward:
    """The reward that a run's settings name. Whatever goes wrong in it becomes one message with its name."""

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
            remedy = "Lower --weight or --success-bonus" if self._name in REWARD.ours else "Scale it down"
            raise self._error(f"returned {largest:.3g}, which is too large to learn from. {remedy}")
        return rewards

    def save(self) -> Arrays:
        """Its `state_dict()`, or else its attributes: arrays as they are, and plain data as JSON."""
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
    """Whether it comes back from JSON with the same types."""
    if type(value) is dict:
        return all(type(key) is str and _survives_json(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_survives_json, value))
    return value is None or isinstance(value, int | float | str)
