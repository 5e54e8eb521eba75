"""The decorators that make kernels. Nothing is compiled, and numba is not imported, until a call misses the cache.

Compiled code is a C function of one argument, the address of a *block* of words: the function's own address, the
address for its result, and a word for each argument, which is a number itself or else the address of a `LaidOut`.
"""

import ctypes
import threading
from array import array
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from pcgrl.runtime import kernel_cache
from pcgrl.runtime.arguments import Form, LaidOut, lay_out
from pcgrl.runtime.compile_time import compiling

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Inside a kernel this casts to what Python calls an int, and is typed so.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Ctypes releases the GIL for the length of a call.
_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)
_RESULTS: dict[Any, Any] = {None: ctypes.c_int64, bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}

# Its `error` is what a `Callback` raised on this thread, until the kernel that made the call has returned.
callback_failure = threading.local()


class Kernel(Generic[Parameters, Result]):
    """A function that numba compiles. Numba reads `py_func`, `targetoptions` and `_numba_type_`."""

    def __init__(
        self, function: Callable[Parameters, Result], *, inline: str = "never", writes_ir: bool = False
    ) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions, self.writes_ir = function, {"inline": inline}, writes_ir
        # Taken now, since the files may have changed by the time that it is compiled.
        self._sources = kernel_cache.fingerprint(function.__module__)
        self._addresses: dict[tuple[Form, ...], int] = {}

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        raise TypeError(f"Only a kernel can call {self.py_func.__name__}.")

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def address_for(self, *forms: Form) -> int:
        """The address of its compiled code for arguments of these forms, which is loaded or compiled if need be."""
        if (address := self._addresses.get(forms)) is None:
            if len(forms) != self.py_func.__code__.co_argcount:
                raise TypeError(f"{self.py_func.__name__} cannot take {len(forms)} arguments.")
            name = f"{self.py_func.__module__}.{self.py_func.__name__}"
            address = self._addresses[forms] = kernel_cache.load(
                name, self._sources, forms, lambda symbol: self._compile(forms, symbol)
            )
        return address

    @compiling()
    def _compile(self, forms: tuple[Form, ...], symbol: str) -> bytes:
        return _compiler().object_code(self, forms, symbol)

    @property
    def _numba_type_(self) -> Any:
        return _compiler().type_of_kernel(self)


class EntryPoint(Kernel[Parameters, Result]):
    """A kernel that Python may call too. It returns what its annotation says: None, bool, int or float."""

    def __call__(self, *arguments: Any) -> Result:  # type: ignore[override]
        return self.bind(*arguments)()

    def bind(self, *arguments: Any) -> "Bound":
        return Bound(self, arguments)


class Bound:
    """An entry point with its arguments, which it keeps alive. Call it, or give `address` to `addresses.call_bound`."""

    __slots__ = ("_block", "_entry", "_function", "_kept", "_result", "address")

    def __init__(self, entry: EntryPoint, arguments: tuple[Any, ...]) -> None:
        self._entry, self._kept = entry, []
        self._result = _RESULTS[entry.py_func.__annotations__["return"]]()
        self._block, forms = array("q", (0, ctypes.addressof(self._result))), []
        for argument in arguments:
            if isinstance(argument, np.ndarray | tuple):
                argument = LaidOut(argument)
            if isinstance(argument, LaidOut):
                self._kept.append(argument)
                self._block.append(argument.address)
                forms.append(argument.form)
            else:
                forms.append(lay_out(argument, self._block))
        self._block[0] = entry.address_for(*forms)
        self._function, self.address = _C_FUNCTION(self._block[0]), self._block.buffer_info()[0]

    def __call__(self) -> Any:
        function = self._entry.py_func
        if self._function(self.address):
            own_error = RuntimeError(f"The kernel {function.__name__} raised an exception.")
            raise vars(callback_failure).pop("error", own_error)
        return self._result.value if function.__annotations__["return"] else None


def kernel(function: Callable[Parameters, Result]) -> Kernel[Parameters, Result]:
    """A function that only other kernels may call."""
    return Kernel(function)


def inlined(function: Callable[Parameters, Result]) -> Kernel[Parameters, Result]:
    """A kernel that is pasted into its callers. Only such a one may return a slice, or an `address_of`."""
    return Kernel(function, inline="always")


def intrinsic(function: Callable[..., Any]) -> Kernel[..., Any]:
    """As `numba.extending.intrinsic`. The function imports what it needs of numba and llvmlite when it is called."""
    return Kernel(function, writes_ir=True)


def entry_point(function: Callable[Parameters, Result]) -> EntryPoint[Parameters, Result]:
    """A kernel that Python calls. It releases the GIL, and is cached on disk with all that it calls."""
    return EntryPoint(function)


def _compiler() -> Any:
    from pcgrl.runtime import compiler

    return compiler
