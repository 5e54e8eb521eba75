"""The engine's kernels, bound to its tables and to some of its levels. Binding costs more than a small call does."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from pcgrl.envs.kernels import loss, observations, starts, tables
from pcgrl.envs.kernels.hints import refresh_hints
from pcgrl.envs.kernels.reports import Report, fill_report
from pcgrl.envs.kernels.step import step_episodes
from pcgrl.envs.metric_table import MetricTable
from pcgrl.envs.spaces import Observation
from pcgrl.envs.tour import tour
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


class LaidTables:
    """An engine's tables as kernels take them."""

    def __init__(
        self,
        metrics: MetricTable,
        setup: tables.Setup,
        state: tables.State,
        scratch: tables.Scratch,
        draws: tables.Draws,
        hints: tables.Hints,
    ) -> None:
        self.metrics, self.draws, self.hints = metrics, LaidOut(draws), LaidOut(hints)
        self.usual = tuple(map(LaidOut, (metrics.meter, setup, state, scratch)))
        """The first arguments of most entry points."""
        self.meter, self.setup, self.state, self.scratch = self.usual

    @cached_property
    def tours(self) -> LaidOut:
        """(shapes, height, width): the turtle's move from each cell."""
        shapes = self.setup.value.shapes
        tours = np.zeros((len(shapes), *self.state.value.grids.shape[1:]), np.int64)
        for moves, (width, height, *_) in zip(tours, shapes, strict=True):
            moves[:height, :width] = tour(width, height)
        return LaidOut(tours)


class Calls:
    """Each is bound when it is first asked for, with the arrays that it overwrites whenever it is made."""

    def __init__(
        self, laid: LaidTables, which: np.ndarray, observed: spaces.Dict, action_shape: tuple[int, ...]
    ) -> None:
        self.which = which
        """The levels' numbers. The calls follow any change to them."""
        self._laid, self._levels, self._observed, self._action_shape = laid, LaidOut(which), observed, action_shape
        self._by_metric = len(which), len(laid.metrics.plans)

    @cached_property
    def draw_maps(self) -> Bound:
        laid, totals = self._laid, np.empty(len(self._laid.metrics.meter.tile_layers))
        return starts.draw_maps.bind(laid.draws, laid.setup, laid.state, self._levels, totals)

    @cached_property
    def starter(self) -> Starter:
        laid, from_start = self._laid, LaidOut(np.zeros(self._by_metric, bool))
        draw = starts.draw_targets.bind(laid.draws, laid.state, self._levels, from_start)
        return Starter(from_start.value, draw, starts.begin_episodes.bind(*laid.usual, self._levels, from_start))

    def _step_arrays(self) -> tuple[np.ndarray, Step]:
        """New ones, for a stepper."""
        count = len(self.which)
        actions = np.zeros((count, math.prod(self._action_shape)), np.int64)
        return actions, Step(np.empty(self._by_metric), np.empty(count, bool), np.empty(count, bool))

    @cached_property
    def stepper(self) -> Stepper:
        laid, (actions, step) = self._laid, self._step_arrays()
        return Stepper(actions, step, step_episodes.bind(*laid.usual, laid.hints, self._levels, actions, *step))

    @cached_property
    def refresh_hints(self) -> Bound:
        laid = self._laid
        laid.metrics.compile_hints()
        return refresh_hints.bind(laid.meter, laid.state, laid.hints, laid.scratch, self._levels)

    @cached_property
    def observer(self) -> Observer:
        laid, levels = self._laid, self._levels
        parts = {
            name: np.empty((len(self.which), *(space.shape or ())), space.dtype)
            for name, space in self._observed.spaces.items()
        }
        calls = [self.refresh_hints] if len(laid.hints.value.planes) else []
        calls.append(observations.observe_view.bind(*laid.usual[:3], laid.hints, levels, parts["view"]))
        calls.append(observations.observe_status.bind(*laid.usual[:3], levels, parts["status"]))
        if "lookahead" in parts:
            calls.append(observations.observe_lookahead.bind(*laid.usual, levels, parts["lookahead"]))
        if "tour" in parts:
            calls.append(observations.observe_tour.bind(laid.state, laid.tours, levels, parts["tour"]))
        return Observer(parts, calls)

    @cached_property
    def log_losses(self) -> tuple[np.ndarray, Bound]:
        losses = np.empty(len(self.which))
        return losses, loss.log_losses.bind(*self._laid.usual[:3], self._levels, losses)

    @cached_property
    def report(self) -> tuple[Report, Bound]:
        count, metrics = self._by_metric
        report = Report(np.empty((metrics, count), np.int64), np.empty((count, metrics)), np.empty(count, bool))
        return report, fill_report.bind(self._laid.state, self._levels, report)
