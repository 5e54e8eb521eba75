"""A policy that needs no torch: the default cursor network's weights, run in compiled code."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.spaces import Observation
from pcgrl.errors import InputError
from pcgrl.generators.agent import Agent, most_measured_in_a_step
from pcgrl.generators.budget import UNLIMITED, Budget
from pcgrl.generators.compiled_network import Weights, compile_network
from pcgrl.generators.policy_kernel import NOT_FINITE, Turn, play_levels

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
        return self._in_torch.network  # type: ignore[attr-defined]

    def __call__(self, observation: Observation, draws: np.ndarray) -> np.ndarray:
        return self._in_torch(observation, draws)

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = UNLIMITED) -> Iterator[float]:
        """A batch of one level may be watched, so it also pauses after every change."""
        try:
            network = compile_network(self.weights, engine.task)
        except ValueError as error:
            raise InputError(f"This policy cannot play {engine.task.game.name} on these terms: {error}.") from None
        views = np.zeros((1, *(engine.observation_space["view"].shape or ())), np.int8)
        turn = Turn(
            np.zeros(1, np.int64),
            views,
            views.ravel(),
            network.status[None],
            network.lookahead[None],
            engine._tours if len(network.tour) else np.zeros((1, 1, 1), np.int64),
            np.zeros((1, 1), np.int64),
            np.zeros((1, len(engine.task.names))),
            np.zeros(1, bool),
            np.zeros(1, bool),
        )
        if len(engine._hints.planes):
            engine._metrics.compile_hints()
        most_measured = int(budget.measurements or np.iinfo(np.int64).max) - most_measured_in_a_step(engine)
        level, stride, is_watched, odds = 0, FIRST_STRIDE, engine.size == 1, np.zeros(len(network.logits))
        while level < engine.size:
            yield level + int(engine.steps[level]) / engine.task.max_steps
            started = time.monotonic()
            terms = (network, odds, streams, most_measured, stride, is_watched)
            level = play_levels(
                engine._metrics.meter, engine._setup, engine._state, engine._scratch, level, engine._hints, turn, *terms
            )
            engine._metrics.raise_failure()
            if level == NOT_FINITE:
                found = "NaN" if np.isnan(network.logits).any() else "infinity"
                raise InputError(f"The network 'default' returned {found} in its logits.")
            stride = 2 * stride if time.monotonic() - started < PAUSE_SECONDS else (stride + 3) // 4
            stride = min(stride, LONGEST_WATCHED_STRIDE if is_watched else LONGEST_STRIDE)
        yield engine.size

    @cached_property
    def _in_torch(self) -> Agent:
        return self._make_in_torch()
