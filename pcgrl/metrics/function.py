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
from pcgrl.grid.addresses import call_at
from pcgrl.grid.jit import int64, kernel
from pcgrl.metrics.function_result import FORMS, BadResult, split_result
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import MOVES, NO_SOLUTION, Metric
from pcgrl.metrics.plan import Plan, Planner, Solution
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.validation import Name

# It takes the cells, the height and the width, and where to put its result.
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.POINTER(ctypes.c_double))
_BAD_FORM = -1


class _Callback(NamedTuple):
    address: int
    scale: int
    result: np.ndarray
    """(2,): the number, and the length of the solution that came with it, or _BAD_FORM."""
    has_failed: np.ndarray
    """(1,). Once it is set, the function is not called again until the failure has been raised."""


@kernel
def _call_function(level: Probe, callback: _Callback, _before: Reading) -> Reading:
    if not callback.has_failed[0]:
        height, width = level.grid.shape
        call_at(callback.address, (int64(level.grid.ctypes.data), height, width, int64(callback.result.ctypes.data)))
        result = callback.result[0] * callback.scale
        if 0 <= result <= BOUNDLESS:
            return Reading(int(result + 0.5), SOLVED if callback.result[1] else UNSOLVED)
    callback.has_failed[0] = True
    return Reading(0, UNSOLVED)


class Function(Metric):
    """What a registered Python `function` returns, times `scale`. It is solved if a path or moves come with that."""

    searches = True

    kind: Literal["function"]
    function: Name
    scale: int = Field(1, ge=1, le=10**6)

    @property
    def solution_is(self) -> int:  # type: ignore[override]
        """The game's file cannot tell what any other function returns."""
        return MOVES if self.playable == "solved" else NO_SOLUTION

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def plan(self, planner: Planner) -> Plan:
        planner.watch_every_tile()
        function = planner.find_function(self.function)
        if function is None:
            raise InputError(
                f"The metric {self.name} needs the function {self.function!r}, which is not registered. "
                "Give the file that registers it with --plugin FILE.py, or install its package."
            )
        binding = _Binding(self, function)
        return Plan(_call_function, binding.callback, raise_failure=binding.raise_failure, solve=binding.solve)

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        return [] if level.is_solved and level.is_solved(self.name) else [f"{self.name} finds no solution"]


class _Binding:
    """A function in the form that kernels call. The address holds for as long as this lives."""

    def __init__(self, metric: Function, function: Callable[[np.ndarray], Any]) -> None:
        self._metric, self._function = metric, function
        self._error: BaseException | None = None
        self._code = (
            _compiled(function, metric.function).ctypes if _is_jitted(function) else self._interpreted(function)
        )
        address = ctypes.cast(self._code, ctypes.c_void_p).value or 0
        self.callback = _Callback(address, metric.scale, np.zeros(2), np.zeros(1, bool))

    def raise_failure(self) -> None:
        if not self.callback.has_failed[0]:
            return
        error = BadResult(f"returned a tuple of other types. {FORMS}") if self.callback.result[1] < 0 else self._error
        self._error, self.callback.has_failed[0] = None, False
        self._fail(error)

    def solve(self, grid: np.ndarray) -> Solution:
        try:
            return split_result(self._function(grid.copy()), grid.shape)[1]
        except Exception as error:
            self._fail(error)

    def _fail(self, error: BaseException | None) -> NoReturn:
        metric = self._metric
        if error is not None and not isinstance(error, Exception):
            raise error
        problem = str(error) if isinstance(error, BadResult) else f"raised {error!r}"
        if error is None:
            problem = f"gave no number from 0 to {BOUNDLESS / metric.scale:,.0f}, or raised under numba.njit"
        raise InputError(f"The function {metric.function!r} of the metric {metric.name} {problem}.") from error

    def _interpreted(self, function: Callable[[np.ndarray], Any]) -> Any:
        def call(address: int, height: int, width: int, result: Any) -> None:
            try:
                cells = bytearray(ctypes.string_at(address, height * width))
                returned = function(np.frombuffer(cells, np.uint8).reshape(height, width))
                result[0], (path, moves) = split_result(returned, (height, width))
                result[1] = len(path) + len(moves or "")
            except BaseException as error:  # Even Ctrl-C would be lost on its way through the kernel.
                self._error, result[0] = error, math.nan

        return _CALLBACK(call)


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
