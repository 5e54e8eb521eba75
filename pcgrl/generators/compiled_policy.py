"""A policy that needs no torch: the default cursor network's weights, run in compiled code."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from pcgrl.envs.calls import Calls
from pcgrl.envs.engine import Engine
from pcgrl.envs.spaces import Observation
from pcgrl.errors import InputError
from pcgrl.generators.agent import Agent, most_measured_in_a_step
from pcgrl.generators.budget import UNLIMITED, Budget
from pcgrl.generators.compiled_network import Weights, compile_network
from pcgrl.generators.policy_kernel import NOT_FINITE, Turn, play_levels
from pcgrl.runtime.arguments import LaidOut

# A step takes microseconds, or a solver's seconds, so the steps between two pauses follow the clock.
PAUSE_SECONDS, FIRST_STRIDE, LONGEST_STRIDE, LONGEST_WATCHED_STRIDE = 0.03, 16, 8192, 512


class CompiledPolicy:
    """Plays one level after another, with the draws and the action probabilities that the network has in torch."""

    takes_actions: ClassVar[bool] = True

    def __init__(self, weights: Weights, in_torch: Callable[[], Agent]) -> None:
        """`in_torch` makes the same policy in torch. Only `network`, and a call with observations, need that."""
        self.weights, self._make_in_torch = weights, in_torch

    @property
    def network(self) -> Any:
        """The same network in torch."""
        return self._in_torch.network  # type: ignore[attr-defined]

    def __call__(self, observation: Observation, draws: np.ndarray) -> np.ndarray:
        return self._in_torch(observation, draws)

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = UNLIMITED) -> Iterator[float]:
        """A batch of one level may be watched, so it also pauses after every change."""
        try:
            network = compile_network(self.weights, engine.task)
        except ValueError as error:
            raise InputError(f"This policy cannot play {engine.task.game.name} on these terms: {error}.") from None
        calls = engine.bind(np.zeros(1, np.int64))
        most_measured = int(budget.measurements or np.iinfo(np.int64).max) - most_measured_in_a_step(engine)
        terms = [*map(LaidOut, (_turn_of(calls), network, np.zeros(len(network.logits)), streams)), most_measured]
        level, stride, is_watched = 0, FIRST_STRIDE, engine.size == 1
        while level < engine.size:
            yield level + int(engine.steps[level]) / engine.task.max_steps
            started = time.monotonic()
            level = engine.run_kernel(play_levels, level, *terms, stride, is_watched)
            if level == NOT_FINITE:
                found = "NaN" if np.isnan(network.logits).any() else "infinity"
                raise InputError(f"The network 'default' returned {found} in its logits.")
            stride = 2 * stride if time.monotonic() - started < PAUSE_SECONDS else (stride + 3) // 4
            stride = min(stride, LONGEST_WATCHED_STRIDE if is_watched else LONGEST_STRIDE)
        yield engine.size

    @cached_property
    def _in_torch(self) -> Agent:
        return self._make_in_torch()


def _turn_of(calls: Calls) -> Turn:
    """Of the calls on one level. Its addresses hold for as long as they live."""
    observer, stepper = calls.observer, calls.stepper
    parts = {"lookahead": np.zeros((0, 0), np.float32), "tour": np.zeros(0, np.float32)}
    parts |= {name: batch[0] for name, batch in observer.parts.items()}
    seen = parts["view"].ravel(), parts["status"], parts["lookahead"], parts["tour"]
    observers = np.array([call.address for call in observer.calls], np.int64)
    return Turn(calls.which, observers, *seen, stepper.call.address, stepper.actions[0], *stepper.step[1:])
