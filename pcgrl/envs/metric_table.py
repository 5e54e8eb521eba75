"""A game's metrics in the form that the engine's kernels call."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.vector.utils import CloudpickleWrapper

from pcgrl.envs.kernels import tables
from pcgrl.envs.open_area import charged_tiles, penalises_open_area
from pcgrl.envs.task import Task
from pcgrl.games import plugins
from pcgrl.grid.bitboard import make_layout
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.probe import hints_address, measure_address, reading_class, trace_address
from pcgrl.runtime.arguments import LaidOut


class MetricTable:
    """It owns the metrics' scratch memory, so each engine has its own. `meter` is its part that kernels read."""

    def __init__(self, task: Task, functions: dict[str, Callable[..., Any] | None] | None = None) -> None:
        """`functions` has users' functions by name. Those that it lacks are looked up."""
        self._task, self._functions = task, functions or {}
        game, layout = task.game, make_layout(task.width, task.height)
        exact = task.settings.rules == "exact"
        planner = KernelContext(
            game.tile_names, game.groups, layout, exact, task.is_judge, task.solver_budget, self._find
        )
        charged_floor = tables.NO_LAYER
        for metric in game.metrics:
            plan = metric.kernels(planner)
            if (floor := charged_tiles(metric, game.tile_names)) is not None:
                charged_floor = planner.layers.index(floor)
            planner.add(metric.name, plan)
        self.plans, self.layer_count = list(planner.kernels.values()), len(planner.layers)
        self._checks = [plan.raise_failure for plan in self.plans if plan.raise_failure]
        self._readings = [reading_class(plan.measure) for plan in self.plans]
        self._arguments = [LaidOut(plan.arguments) for plan in self.plans]
        self.first_fields = np.cumsum([0, *(len(metric.hint_fields()) for metric in game.metrics)])
        self._has_hints = False

        rows = np.zeros(len(game.metrics), tables.METRIC)
        rows["measure"] = list(map(measure_address, (plan.measure for plan in self.plans), self._arguments))
        rows["arguments"] = [arguments.address for arguments in self._arguments]
        rows["depends_on"], rows["first_field"] = planner.depends_on[:-1], self.first_fields[:-1]
        for row, metric in zip(rows, game.metrics, strict=True):
            otherwise = tables.IF_SOLVED if metric.playable == "solved" else tables.ANYTHING
            row["playable_if"], row["playable_up_to"] = metric.needed_values(task.width, task.height) or (otherwise, 0)
        rows["ceiling"], rows["largest_excess"] = task.gap_rule()
        rows["is_linear"] = [metric.linear for metric in game.metrics]
        rows["is_count"] = [bool(metric.tile_roles().counted) for metric in game.metrics]
        observed = [metric.observed for metric in game.metrics]
        rows["observed_as"] = np.where(observed, np.cumsum(observed) - 1, tables.NOT_OBSERVED)
        rows["penalises_open_area"] = [penalises_open_area(metric) for metric in game.metrics]
        masks = [sum(1 << at for at, layer in enumerate(planner.layers) if tile in layer) for tile in game.tile_names]
        self.meter = tables.Meter(layout, np.array(masks, np.int64), rows, charged_floor)

    def compile_hints(self) -> None:
        """Not done until it is needed, since many envs show no hints."""
        if not self._has_hints:
            self.meter.metrics["fill_hints"] = [
                hints_address(plan.fill_hints, plan.measure, arguments) if plan.fill_hints else 0
                for plan, arguments in zip(self.plans, self._arguments, strict=True)
            ]
            self._has_hints = True

    def trace_address(self, metric: int) -> int:
        plan = self.plans[metric]
        assert plan.trace
        return trace_address(plan.trace, plan.measure, self._arguments[metric])

    def reading(self, metric: int, columns: list[int]) -> Any:
        """A row of readings, with the names that the metric's kind gives them."""
        named = self._readings[metric]
        return named(*columns[: len(named._fields)])

    def raise_failure(self) -> None:
        """Kernels cannot raise, so this follows every call of one that measures."""
        for index, check in enumerate(self._checks):
            try:
                check()
            except BaseException:
                # Other failures of the same call must not be blamed on the next one.
                for other in self._checks[index + 1 :]:
                    with suppress(BaseException):
                        other()
                raise

    def _find(self, name: str) -> Callable[..., Any] | None:
        if name not in self._functions:
            self._functions[name] = plugins.find(plugins.METRICS, name)
        return self._functions[name]

    def __getstate__(self) -> tuple[Task, CloudpickleWrapper]:
        """Addresses mean nothing elsewhere, so a copy is made anew. It takes along the users' functions."""
        return self._task, CloudpickleWrapper(self._functions)  # type: ignore[arg-type]

    def __setstate__(self, state: tuple[Task, Any]) -> None:
        MetricTable.__init__(self, state[0], state[1].fn)
