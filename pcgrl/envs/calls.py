"""The engine's kernels, bound to its tables and to some of its levels. Binding costs more than a small call does."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels import observations, starts
from pcgrl.envs.kernels.lookahead import observe_lookahead
from pcgrl.envs.kernels.step import step_episodes
from pcgrl.envs.observation_parts import Observation
from pcgrl.envs.view import BatchView
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import Bound


class Step(NamedTuple):
    rewards: np.ndarray
    """(levels, metrics): each metric's fall in weighted distance to its target."""
    succeeded: np.ndarray
    timed_out: np.ndarray
    """The step or edit budget ran out short of the targets."""


class Stepper(NamedTuple):
    actions: np.ndarray
    """(levels, parts): what the call takes, unchecked."""
    step: Step
    call: Bound


class Observer(NamedTuple):
    parts: Observation
    calls: list[Bound]
    """To be made in order."""


class Starter(NamedTuple):
    from_start: np.ndarray
    """(levels, metrics): the targets that count from the start map's value. One call writes it, and one reads it."""
    draw_targets: Bound
    begin_episodes: Bound


class Calls:
    """Each is bound when it is first asked for, with the arrays that it overwrites whenever it is made."""

    def __init__(self, view: BatchView, which: np.ndarray) -> None:
        self.which = which
        """The levels' numbers. The calls follow any change to them."""
        self._view, self._levels = view, LaidOut(which)
        self._tables, self._by_metric = (view.batch.table, view.table), (len(which), len(view.task.names))

    @cached_property
    def draw_maps(self) -> Bound:
        return starts.draw_maps.bind(*self._tables, self._view.draws, self._levels)

    @cached_property
    def starter(self) -> Starter:
        from_start = LaidOut(np.zeros(self._by_metric, bool))
        draw = starts.draw_targets.bind(*self._tables, self._view.draws, self._levels, from_start)
        return Starter(from_start.value, draw, starts.begin_episodes.bind(*self._tables, self._levels, from_start))

    @cached_property
    def stepper(self) -> Stepper:
        count = len(self.which)
        actions = np.zeros((count, math.prod(self._view.action_shape)), np.int64)
        step = Step(np.zeros(self._by_metric), np.zeros(count, bool), np.zeros(count, bool))
        return Stepper(actions, step, step_episodes.bind(*self._tables, self._levels, actions, *step))

    @cached_property
    def observer(self) -> Observer:
        view, tables, levels = self._view, self._tables, self._levels
        parts: Observation = {
            name: np.zeros((len(self.which), *part.shape), part.dtype) for name, part in view.parts.items()
        }
        calls = [observations.refresh_hints.bind(*tables, view.hints, levels)] if len(view.hints.value.planes) else []
        if "candidates" in parts:
            calls.append(view.candidates.observer(view.hints, levels, parts["candidates"]))
        else:
            calls.append(observations.observe_view.bind(*tables, view.hints, levels, parts["view"]))
        calls.append(observations.observe_status.bind(*tables, levels, parts["status"]))
        if "lookahead" in parts:
            calls.append(observe_lookahead.bind(*tables, levels, parts["lookahead"]))
        if "map" in parts:
            calls.append(observations.observe_map.bind(*tables, levels, parts["map"], parts["cursor"]))
        if "tour" in parts:
            calls.append(observations.observe_tour.bind(view.table, view.tours, levels, parts["tour"]))
        return Observer(parts, calls)
