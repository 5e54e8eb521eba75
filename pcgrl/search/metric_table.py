"""A problem's metrics in the form that kernels call."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from pcgrl.games import plugins
from pcgrl.grid.bitboard import make_layout
from pcgrl.levels.large_tiles import large_tiles_of
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.probe import hints_forms, measure_forms, reading_class, trace_forms
from pcgrl.metrics.targets import GapRule
from pcgrl.runtime.arguments import LaidOut
from pcgrl.search.problem import Problem
from pcgrl.search.tables import ANYTHING, IF_SOLVED, METRIC

Functions = dict[str, Callable[..., Any] | None]


class MetricTable:
    """It owns the metrics' scratch memory, so each batch has its own. Kernels read `rows` and `tile_layers`."""

    def __init__(self, problem: Problem, gap_rule: GapRule, functions: Functions | None = None) -> None:
        """`functions` has users' functions by name. Those that it lacks are looked up."""
        self._problem, self._gap_rule, self._functions = problem, gap_rule, functions or {}
        game, self.layout = problem.game, make_layout(problem.width, problem.height)
        is_exact, self.large = problem.rules == "exact", large_tiles_of(game.legend)
        context = KernelContext(
            game.tile_names,
            game.groups,
            self.layout,
            is_exact,
            problem.is_judge,
            problem.solver_budget,
            self._find,
            self.large,
            game.characters,
        )
        for metric in game.metrics:
            context.add(metric.name, metric.kernels(context))
        self.kernels, self.layers = list(context.kernels.values()), context.layers
        self._failure_checks = [kernels.raise_failure for kernels in self.kernels if kernels.raise_failure]
        self._arguments = [LaidOut(kernels.arguments) for kernels in self.kernels]
        masks = [sum(1 << at for at, layer in enumerate(self.layers) if tile in layer) for tile in game.tile_names]
        self.tile_layers = np.array(masks, np.int64)

        self.rows = rows = np.zeros(len(game.metrics), METRIC)
        for index, (metric, kernels) in enumerate(zip(game.metrics, self.kernels, strict=True)):
            kernels.measure.store_address(
                measure_forms(kernels.measure, self._arguments[index]), rows["measure"], index
            )
            otherwise = IF_SOLVED if metric.playable == "solved" else ANYTHING
            needed = metric.needed_values(problem.width, problem.height) or (otherwise, 0)
            rows["playable_if"][index], rows["playable_up_to"][index] = needed
        rows["arguments"] = [arguments.address for arguments in self._arguments]
        rows["depends_on"] = context.depends_on[:-1]
        rows["ceiling"], rows["largest_excess"] = gap_rule
        rows["is_linear"] = [metric.linear for metric in game.metrics]
        rows["is_count"] = [bool(metric.tile_roles().counted) for metric in game.metrics]

    def hint_addresses(self) -> np.ndarray:
        """(metrics,): of each one's `fill_hints` kernel, or 0. Asking for them compiles them."""
        addresses = np.zeros(len(self.kernels), np.int64)
        for index, kernels in enumerate(self.kernels):
            if kernels.fill_hints:
                forms = hints_forms(kernels.measure, self._arguments[index])
                kernels.fill_hints.store_address(forms, addresses, index)
        return addresses

    def trace_address(self, metric: int) -> np.ndarray:
        """(1,): of its `trace` kernel."""
        kernels, address = self.kernels[metric], np.zeros(1, np.int64)
        assert kernels.trace
        kernels.trace.store_address(trace_forms(kernels.measure, self._arguments[metric]), address, 0)
        return address

    def reading(self, metric: int, columns: list[int]) -> Any:
        """A row of readings, with the names that the metric's kind gives them."""
        named = reading_class(self.kernels[metric].measure)
        return named(*columns[: len(named._fields)])

    def raise_failure(self) -> None:
        """Raise what a metric in Python did. Call this after any kernel that measures."""
        for index, check in enumerate(self._failure_checks):
            try:
                check()
            except BaseException:
                # Other failures of the same call must not be blamed on the next one.
                for other in self._failure_checks[index + 1 :]:
                    with suppress(BaseException):
                        other()
                raise

    def _find(self, name: str) -> Callable[..., Any] | None:
        if name not in self._functions:
            self._functions[name] = plugins.find(plugins.METRICS, name)
        return self._functions[name]

    def __getstate__(self) -> tuple[Problem, GapRule, bytes]:
        """Addresses mean nothing elsewhere, so a copy is made anew. It takes along the users' functions."""
        import cloudpickle

        return self._problem, self._gap_rule, cloudpickle.dumps(self._functions)

    def __setstate__(self, state: tuple[Problem, GapRule, bytes]) -> None:
        import cloudpickle

        MetricTable.__init__(self, state[0], state[1], cloudpickle.loads(state[2]))
