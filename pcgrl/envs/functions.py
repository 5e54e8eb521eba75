"""Users' metric functions, in the form that kernels call."""

import ctypes
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from pcgrl.envs.kernels.calling import ADDRESS, HAS_FAILED, MAX_RESULT
from pcgrl.envs.kernels.tables import ARGUMENTS
from pcgrl.envs.vocabulary import Function
from pcgrl.errors import InputError
from pcgrl.games import plugins
from pcgrl.games.game import Game

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)


class Functions:
    """Writes the addresses of a game's functions into its table of metrics. They live as long as this does."""

    def __init__(self, game: Game, table: np.ndarray) -> None:
        self._bound: list[tuple[Function, np.ndarray, Any]] = []
        self._error: BaseException | None = None
        for metric, row in zip(game.metrics, table, strict=True):
            if not isinstance(metric, Function):
                continue
            function = plugins.find(plugins.METRICS, metric.function)
            if function is None:
                raise InputError(
                    f"The metric {metric.name} of {game.name} needs the function {metric.function!r}, which is not "
                    "registered. Give the file that registers it with --plugin FILE.py, or install its package."
                )
            try:
                callback = _compiled(function).ctypes if is_jitted(function) else self._interpreted(function)
            except NumbaError as error:
                raise InputError(f"Numba cannot compile the function {metric.function!r}: {error}") from None
            row[ARGUMENTS + ADDRESS] = ctypes.cast(callback, ctypes.c_void_p).value
            self._bound.append((metric, row[ARGUMENTS:], callback))

    def raise_failure(self) -> None:
        """Kernels cannot raise, so this follows every call of one that measures."""
        for metric, arguments, _ in self._bound:
            if arguments[HAS_FAILED]:
                error, self._error = self._error, None
                for _, others, _ in self._bound:
                    others[HAS_FAILED] = 0
                if error is not None and not isinstance(error, Exception):
                    raise error
                problem = f"raised {error!r}"
                if error is None:
                    problem = f"gave no number from 0 to {MAX_RESULT / metric.scale:,.0f}, or raised under numba.njit"
                raise InputError(f"The function {metric.function!r} of the metric {metric.name} {problem}.") from error

    def _interpreted(self, function: Callable[[np.ndarray], Any]) -> Any:
        def call(address: int, height: int, width: int) -> float:
            try:
                cells = bytearray(ctypes.string_at(address, height * width))
                return float(function(np.frombuffer(cells, np.uint8).reshape(height, width)))
            except BaseException as error:  # Even Ctrl-C would be lost on its way through the kernel.
                self._error = error
                return math.nan

        return _SIGNATURE(call)


@cache
def _compiled(function: Any) -> Any:
    @numba.cfunc(numba.float64(numba.types.CPointer(numba.uint8), numba.int64, numba.int64))
    def call(cells: Any, height: int, width: int) -> float:
        try:
            return float(function(numba.carray(cells, (height, width)).copy()))
        except Exception:
            return math.nan

    return call
