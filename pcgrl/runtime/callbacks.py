"""Calling Python from a kernel without losing an exception, not even Ctrl-C."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller

from pcgrl.runtime.jit import callback_failure

_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int32)


class Callback:
    """A function of no arguments that a kernel can call: give `call_bound` a block that starts with `address`.

    If the function raises, the kernels end at once and their Python caller gets the exception. The address holds for as
    long as this object lives.
    """

    def __init__(self, function: Callable[[], None]) -> None:
        # Ctrl-C is raised by the first Python code to run after it, and ctypes would drop that. So only C code runs
        # until a generator is resumed, which is then already inside its `try`.
        self._c_function = _C_FUNCTION(partial(methodcaller("resume"), _ThreadsCaller(function)))
        self.address = ctypes.cast(self._c_function, ctypes.c_void_p).value or 0


class _ThreadsCaller(threading.local):
    """Each thread gets its own generator, since only one at a time can run it."""

    def __init__(self, function: Callable[[], None]) -> None:
        self.resume = _statuses(function).__next__
        self.resume()


def _statuses(function: Callable[[], None]) -> Iterator[int]:
    """Calls the function each time that it is resumed, and yields 1 if that raised, or else 0."""
    status = 0
    while True:
        try:
            while True:
                yield status
                function()
                status = 0
        except GeneratorExit:
            return
        except BaseException as error:
            callback_failure.error, status = error, 1
