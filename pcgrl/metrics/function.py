"""The kind of metric that a user's Python function measures. It is called by address, so nothing is compiled again."""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.interrupts import check_interrupts
from pcgrl.metrics.function_result import ADVICE, BadResult, split_result
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import MOVES, NO_SOLUTION
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.metrics.trace import Solution
from pcgrl.runtime.addresses import call_at, call_bound
from pcgrl.runtime.callbacks import Callback
from pcgrl.runtime.jit import int64, kernel
from pcgrl.validation import Name

_BAD_FORM = -1


class _Callback(NamedTuple):
    call: np.ndarray
    """(4,): the function's address, and then that of the level's cells, its height and its width."""
    is_compiled: int
    scale: int
    result: np.ndarray
    """(2,): the number, and the length of the solution that came with it, or _BAD_FORM."""
    has_failed: np.ndarray
    """(1,). Once it is set, the function is not called again until the failure has been raised."""


@kernel
def _call_function(level: Probe, callback: _Callback, _before: Reading) -> Reading:
    if not callback.has_failed[0]:
        height, width = level.grid.shape
        call, cells = callback.call, int64(level.grid.ctypes.data)
        if callback.is_compiled:
            call_at(call[0], (cells, height, width, int64(callback.result.ctypes.data)))
        else:
            call[1], call[2], call[3] = cells, height, width
            call_bound(int64(call.ctypes.data))
        result = callback.result[0] * callback.scale
        if 0 <= result <= BOUNDLESS:
            return Reading(int(result + 0.5), SOLVED if callback.result[1] else UNSOLVED)
    callback.has_failed[0] = True
    return Reading(0, UNSOLVED)


class Function(SolvableMetric):
    """What a registered Python `function` returns, times `scale`. It is solved if a path or moves come with that."""

    measured_by = "python"

    kind: Literal["function"]
    function: Name
    scale: int = Field(1, ge=1, le=10**6)

    @property
    def solution_is(self) -> int:  # type: ignore[override]
        """A function is only known to return solutions if the game requires it to be "solved"."""
        return MOVES if self.playable == "solved" else NO_SOLUTION

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        context.watch_every_tile()
        function = context.find_function(self.function)
        if function is None:
            raise InputError(
                f"The metric {self.name} needs the function {self.function!r}, which is not registered. "
                "Give the file that registers it with --plugin FILE.py, or install its package."
            )
        binding = _Binding(self, function)
        return MetricKernels(_call_function, binding.callback, raise_failure=binding.raise_failure, solve=binding.solve)

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        return [] if level.is_solved and level.is_solved(self.name) else [f"{self.name} finds no solution"]


class _Binding:
    """A function in the form that kernels call. The address holds for as long as this lives."""

    def __init__(self, metric: Function, function: Callable[[np.ndarray], Any]) -> None:
        self._metric, self._function = metric, function
        self._error: Exception | None = None
        is_compiled = _is_jitted(function)
        self._code = _compiled(function, metric.function) if is_compiled else Callback(self._interpret)
        call = np.array([self._code.address, 0, 0, 0], np.int64)
        self.callback = _Callback(call, int(is_compiled), metric.scale, np.zeros(2), np.zeros(1, bool))

    def raise_failure(self) -> None:
        if not self.callback.has_failed[0]:
            return
        error = BadResult(f"returned a tuple of other types. {ADVICE}") if self.callback.result[1] < 0 else self._error
        self._error, self.callback.has_failed[0] = None, False
        self._fail(error)

    def solve(self, grid: np.ndarray) -> Solution:
        try:
            return split_result(self._function(grid.copy()), grid.shape)[1]
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception | None) -> NoReturn:
        metric = self._metric
        problem = str(error) if isinstance(error, BadResult) else f"raised {error!r}"
        if error is None:
            problem = f"gave no number from 0 to {BOUNDLESS / metric.scale:,.0f}, or raised under numba.njit"
        raise InputError(f"The function {metric.function!r} of the metric {metric.name} {problem}.") from error

    def _interpret(self) -> None:
        """Ctrl-C and other interrupts end the kernel. The function's own errors wait until it has finished its edit."""
        check_interrupts()
        (_, address, height, width), result = self.callback.call.tolist(), self.callback.result
        try:
            cells = bytearray(ctypes.string_at(address, height * width))
            returned = self._function(np.frombuffer(cells, np.uint8).reshape(height, width))
            result[0], (path, moves) = split_result(returned, (height, width))
            result[1] = len(path) + len(moves or "")
        except Exception as error:
            # A function that calls `pcgrl.measure` may only have passed an interrupt on.
            check_interrupts()
            self._error, result[0] = error, math.nan


def _is_jitted(function: Any) -> bool:
    """Without importing numba, which whoever wrote such a function has done."""
    return "numba" in sys.modules and sys.modules["numba"].extending.is_jitted(function)


@cache
def _compiled(function: Any, name: str) -> Any:
    import numba

    def value_and_length(returned: Any) -> Any:
        raise TypeError("Only compiled code can call this.")

    # What a path holds is checked in Python, once it is to be shown.
    @numba.extending.overload(value_and_length, strict=False)
    def for_its_type(returned: Any) -> Any:
        types = numba.types
        if not isinstance(returned, types.BaseTuple):
            return lambda returned: (float(returned), 0)
        sized = (types.Array, types.List, types.ListType, types.BaseTuple, types.UnicodeType, types.StringLiteral)
        has_number = len(returned) in (2, 3) and isinstance(returned[0], types.Number | types.Boolean)
        if not has_number or not all(isinstance(part, sized) for part in returned.types[1:]):
            return lambda returned: (math.nan, _BAD_FORM)
        return lambda returned: (float(returned[0]), max(len(returned[1]), len(returned[-1])))

    def call(cells: Any, height: int, width: int, result: Any) -> None:
        try:
            result[0], result[1] = value_and_length(function(numba.carray(cells, (height, width)).copy()))
        except Exception:
            result[0] = math.nan

    pointer = numba.types.CPointer
    try:
        return numba.cfunc(numba.void(pointer(numba.uint8), numba.int64, numba.int64, pointer(numba.float64)))(call)
    except numba.core.errors.NumbaError as error:
        raise InputError(f"Numba cannot compile the function {name!r}: {error}") from None
