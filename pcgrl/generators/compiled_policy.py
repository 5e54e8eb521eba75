"""A policy that needs no torch: the default network's weights, run in compiled code."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from pcgrl.envs.calls import Calls, Observer
from pcgrl.envs.engine import Engine
from pcgrl.envs.observation_parts import Observation
from pcgrl.errors import InputError
from pcgrl.generators.agent import Agent, most_measured_in_a_step
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.compiled_network import Weights, compile_network
from pcgrl.generators.hint_predictor import PREDICTOR, HintPredictor, predictor_shapes
from pcgrl.generators.policy_kernel import Turn, play_episode
from pcgrl.generators.protocol import edit_by_stage
from pcgrl.runtime.jit import compiling_together
from pcgrl.search.compose import Stage, first_of, in_python, stage

STEPS_PER_CALL = 32


class CompiledPolicy:
    """Plays one level after another, with the draws and the action probabilities that the network has in torch."""

    takes_actions: ClassVar[bool] = True

    def __init__(self, weights: Weights, in_torch: Callable[[], Agent] | None = None) -> None:
        """`in_torch` makes the same policy in torch. Only `network`, and a call with observations, need that."""
        self.weights, self._make_in_torch = weights, in_torch
        self._action_counts = np.zeros((2, 0), np.int64)

    def counting_into(self, counts: np.ndarray) -> "CompiledPolicy":
        """The same policy, which counts its actions in this array: see `Turn.action_counts`."""
        counting = copy(self)
        counting._action_counts = counts
        return counting

    @property
    def network(self) -> Any:
        """The same network in torch."""
        return self._in_torch.network  # type: ignore[attr-defined]

    def __call__(self, observation: Observation, draws: np.ndarray) -> np.ndarray:
        return self._in_torch(observation, draws)

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        with compiling_together():
            episode = self.stage(engine, streams)
        return edit_by_stage(engine, episode, budget, engine.task.max_steps)

    def stage(self, engine: Engine, streams: np.ndarray) -> Stage:
        """Play an episode that has begun to its end, with the level's actions drawn from `streams`."""
        try:
            network = compile_network(self.weights, engine.task)
        except ValueError as error:
            raise InputError(f"This policy cannot play {engine.task.game.name} on these terms: {error}.") from None

        def refuse_logits(_level: int) -> int:
            found = "NaN" if np.isnan(network.logits).any() else "infinity"
            raise InputError(f"The network 'default' returned {found} in its logits.")

        calls, batch = Calls(engine.view, np.zeros(1, np.int64)), engine.batch
        observer, task = calls.observer, engine.task
        if weights := {name: self.weights[PREDICTOR + name] for name in predictor_shapes(task)}:
            call, view = HintPredictor(weights, task, (task.height, task.width)).bind(observer.parts)
            observer = Observer(observer.parts | {"view": view}, [*observer.calls, call])
        turn = _turn_of(calls, observer, most_measured_in_a_step(engine), self._action_counts)
        terms = (batch.table, turn, network, np.zeros(len(network.logits)))
        episode = stage(play_episode, *terms, streams, work=10 * batch.work_of_measuring, keep_alive=(calls, observer))
        return first_of(episode, in_python(refuse_logits))

    @cached_property
    def _in_torch(self) -> Agent:
        assert self._make_in_torch
        return self._make_in_torch()


def _turn_of(calls: Calls, observer: Observer, most_measured: int, action_counts: np.ndarray) -> Turn:
    """Of the calls on one level. Its addresses hold for as long as they live."""
    stepper = calls.stepper
    parts = {"lookahead": np.zeros((0, 0), np.float32), "tour": np.zeros(0, np.float32)}
    parts |= {name: batch[0] for name, batch in observer.parts.items()}
    seen = (
        parts["candidates" if "candidates" in parts else "view"].ravel(),
        parts["status"],
        parts["lookahead"],
        parts["tour"],
    )
    observers = np.array([call.address for call in observer.calls], np.int64)
    _, succeeded, timed_out = stepper.step
    stepping = stepper.call.address, stepper.actions[0], succeeded, timed_out
    return Turn(calls.which, observers, *seen, *stepping, most_measured, STEPS_PER_CALL, action_counts)
