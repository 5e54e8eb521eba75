"""The kind of metric that a user's Python function measures. It is called by address, so nothing is compiled again."""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.grid.addresses import call_at
from pcgrl.grid.jit import int64, kernel
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.plan import Plan, Planner
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.validation import Name

# It takes the cells, the height and the width, and where to put its result.
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.POINTER(ctypes.c_double))


class _Callback(NamedTuple):
    address: int
    scale: int
    result: np.ndarray
    """(1,)"""
    has_failed: np.ndarray
    """(1,). Once it is set, the function is not called again until the failure has been raised."""


@kernel
def _call_function(level: Probe, callback: _Callback, _before: Reading) -> Reading:
    if not callback.has_failed[0]:
        height, width = level.grid.shape
        call_at(callback.address, (int64(level.grid.ctypes.data), height, width, int64(callback.result.ctypes.data)))
        result = callback.result[0] * callback.scale
        if 0 <= result <= BOUNDLESS:
            return Reading(int(result + 0.5), SOLVED)
    callback.has_failed[0] = True
    return Reading(0, SOLVED)


class Function(Metric):
    """What a registered Python `function` returns, times `scale`."""

    kind: Literal["function"]
    function: Name
    scale: int = Field(1, ge=1, le=10**6)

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
        return Plan(_call_function, binding.callback, raise_failure=binding.raise_failure)


class _Binding:
    """A function in the form that kernels call. The address holds for as long as this lives."""

    def __init__(self, metric: Function, function: Callable[[np.ndarray], Any]) -> None:
        self._metric = metric
        self._error: BaseException | None = None
        self._code = (
            _compiled(function, metric.function).ctypes if _is_jitted(function) else self._interpreted(function)
        )
        address = ctypes.cast(self._code, ctypes.c_void_p).value or 0
        self.callback = _Callback(address, metric.scale, np.zeros(1), np.zeros(1, bool))

    def raise_failure(self) -> None:
        if not self.callback.has_failed[0]:
            return
        metric, error = self._metric, self._error
        self._error, self.callback.has_failed[0] = None, False
        if error is not None and not isinstance(error, Exception):
            raise error
        problem = f"raised {error!r}"
        if error is None:
            problem = f"gave no number from 0 to {BOUNDLESS / metric.scale:,.0f}, or raised under numba.njit"
        raise InputError(f"The function {metric.function!r} of the metric {metric.name} {problem}.") from error

    def _interpreted(self, function: Callable[[np.ndarray], Any]) -> Any:
        def call(address: int, height: int, width: int, result: Any) -> None:
            try:
                cells = bytearray(ctypes.string_at(address, height * width))
                result[0] = float(function(np.frombuffer(cells, np.uint8).reshape(height, width)))
            except BaseException as error:  # Even Ctrl-C would be lost on its way through the kernel.
                self._error, result[0] = error, math.nan

        return _CALLBACK(call)


def _is_jitted(function: Any) -> bool:
    """Without importing numba, which whoever wrote such a function has done."""
    return "numba" in sys.modules and sys.modules["numba"].extending.is_jitted(function)


@cache
def _compiled(function: Any, name: str) -> Any:
    import numba

    def call(cells: Any, height: int, width: int, result: Any) -> None:
        try:
            result[0] = float(function(numba.carray(cells, (height, width)).copy()))
        except Exception:
            result[0] = math.nan

    pointer = numba.types.CPointer
    try:
        return numba.cfunc(numba.void(pointer(numba.uint8), numba.int64, numba.int64, pointer(numba.float64)))(call)
    except numba.core.errors.NumbaError as error:
        raise InputError(f"Numba cannot compile the function {name!r}: {error}") from None
