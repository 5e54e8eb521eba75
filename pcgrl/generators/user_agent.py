"""A user's model as a generator: anything with Stable-Baselines3's `predict`, or a function of observations."""

import inspect
from collections.abc import Iterator
from typing import Any, ClassVar

import gymnasium
import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.observation_parts import Observation
from pcgrl.errors import InputError
from pcgrl.generators.agent import play
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.global_state import seeded_globals


class UserAgent:
    """Whatever goes wrong in the model, or is wrong with its actions, is one InputError that names it.

    Models sample from the global random generators, which are seeded for each batch. So the same rollout repeats
    exactly, but a level depends on the batch that it is made in.
    """

    takes_actions: ClassVar[bool] = True

    def __init__(self, model: Any, name: str | None = None) -> None:
        self.model = model
        self.name = name or str(getattr(model, "__name__", type(model).__name__))
        self.has_predict = callable(getattr(model, "predict", None))
        if inspect.isclass(model):
            raise InputError(f"The agent {self.name} is a class. Give an instance of it.")
        if not (self.has_predict or callable(model)):
            raise InputError(
                "An agent has a `predict` method, as Stable-Baselines3's models do, or is a function from a batch of "
                f"observations to actions. This is neither: {model!r:.60}."
            )

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        own = getattr(self.model, "action_space", None)
        if isinstance(own, gymnasium.Space) and own != engine.action_space:
            raise self._fault(f"has the actions {own!s:.60}, and this env has {engine.action_space!s:.60}. {_SAME_ENV}")
        predictor = _Predictor(self.model, engine) if self.has_predict else None

        def choose(which: np.ndarray) -> np.ndarray:
            observation = engine.observe(which)
            try:
                answer, asked = predictor(observation, which) if predictor else (self.model(observation), which)
            except Exception as error:
                advice = f" {_SAME_ENV}" * _expects_other_observations(self.model, engine)
                raise self._fault(f"raised {type(error).__name__}: {str(error).rstrip('.')}.{advice}") from error
            if predictor:
                if not (isinstance(answer, tuple) and len(answer) == 2):
                    raise self._fault(f"should return (actions, state) from `predict`, not {_described(answer)}.")
                answer, predictor.state = answer
            actions = self._checked(answer, engine, len(asked))
            return actions if asked is which else actions[which]

        with seeded_globals(int(streams[0])):
            yield from play(engine, choose, budget)

    def _checked(self, answer: Any, engine: Engine, count: int) -> np.ndarray:
        """(count, *action shape) whole numbers, each a valid action."""
        shape, last = (count, *engine.task.action_shape), engine.task.action_count - 1
        try:
            actions = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
        except (ValueError, TypeError):
            actions = np.array(None)
        if actions.dtype.kind not in "biuf":
            raise self._fault(f"returned {_described(answer)}, where an array of whole numbers belongs.")
        if actions.shape != shape:
            raise self._fault(f"returned actions of shape {actions.shape} for {count} observation(s), not {shape}.")
        if np.isnan(actions).any():
            raise self._fault("returned NaN as an action.")
        if len(wrong := actions[(actions < 0) | (actions > last) | (actions != np.floor(actions))]):
            raise self._fault(f"returned the action {wrong[0]}, but actions are whole numbers from 0 to {last}.")
        return actions.astype(np.int64)

    def _fault(self, what: str) -> InputError:
        return InputError(f"The agent {self.name} {what}")


_SAME_ENV = "Give the game and the env's keywords that it was trained with."


class _Predictor:
    """The calls to one model's `predict` over one batch of episodes.

    A model's memory may have any layout, and may be kept inside it. So each level keeps its row to the end, as in a
    vector env, and a finished level repeats its last observation. Only a Stable-Baselines3 model that returns no state
    is known to have no memory, and is asked about the unfinished levels alone.
    """

    def __init__(self, model: Any, engine: Engine) -> None:
        self._model, self._engine, self._keywords = model, engine, _keywords_of(model.predict)
        self._last: Observation = {}
        self.state: Any = None

    def __call__(self, observation: Observation, which: np.ndarray) -> tuple[Any, np.ndarray]:
        """What `predict` returned, and the levels that it was asked about."""
        is_start = not self._last
        if is_start:
            self._last = {name: part.copy() for name, part in observation.items()}
        elif self.state is not None or not _is_from_sb3(self._model):
            for name, part in observation.items():
                self._last[name][which] = part
            observation = {name: part.copy() for name, part in self._last.items()}
            which = np.arange(self._engine.size)
        offered = {"state": self.state, "episode_start": np.full(len(which), is_start), "deterministic": False}
        if "action_masks" in self._keywords:
            offered["action_masks"] = self._engine.action_masks(which)
        return self._model.predict(observation, **{name: offered[name] for name in self._keywords}), which


def _keywords_of(predict: Any) -> list[str]:
    """Which of Stable-Baselines3's keywords it takes. Masks go only to a `predict` that names them."""
    usual = ["state", "episode_start", "deterministic"]
    try:
        parameters = inspect.signature(predict).parameters
    except ValueError:  # A compiled function may have no signature.
        return usual
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return [name for name in (*usual, "action_masks") if name in parameters or (takes_any and name in usual)]


def _is_from_sb3(model: Any) -> bool:
    """Judged by its `predict`, since a subclass that replaces that may keep a memory of its own."""
    return str(getattr(model.predict, "__module__", "")).startswith(("stable_baselines3.", "sb3_contrib."))


def _expects_other_observations(model: Any, engine: Engine) -> bool:
    own = getattr(model, "observation_space", None)
    return isinstance(own, gymnasium.Space) and own != engine.observation_space


def _described(answer: Any) -> str:
    return "None" if answer is None else f"a {type(answer).__name__}"
