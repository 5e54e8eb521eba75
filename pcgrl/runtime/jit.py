"""The decorators that make kernels. Nothing is compiled, and numba is not imported, until a call misses the cache.

A compiled kernel is a C function with one argument, the address of a *block* of 64-bit words:

    word 0      the address of the function itself
    word 1      the address at which it stores its result
    words 2...  one for each argument: a number itself, or else the address of a `LaidOut`

The function returns 0, or 1 if the kernel raised an exception.
"""

import ctypes
import threading
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

import numpy as np

from pcgrl.runtime import loader
from pcgrl.runtime.arguments import Form, LaidOut, lay_out
from pcgrl.runtime.definition import KernelDefinition

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Inside a kernel this casts to what Python calls an int, and is typed so.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Ctypes releases the GIL for the length of a call.
_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)
_RESULTS: dict[Any, Any] = {None: ctypes.c_int64, bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}

# Its `error` is what a `Callback` raised on this thread, until the kernel that made the call has returned.
callback_failure = threading.local()


class Kernel(KernelDefinition, Generic[Parameters, Result]):
    """A function that numba compiles, and that only other kernels may call."""

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        raise TypeError(f"Only a kernel can call {self.py_func.__name__}.")

    def address_for(self, *forms: Form) -> int:
        """The address of the kernel's code for arguments of these forms. It is loaded or compiled now if need be."""
        if (self, forms) not in loader.addresses:
            self._check_count(forms)
            loader.load([(self, forms)])
        return loader.addresses[self, forms]

    def store_address(self, forms: Sequence[Form], words: Any, index: int) -> None:
        """Set `words[index]` to `address_for(*forms)`: now, or when `compiling_together` ends.

        `words` must be the array that kernels read, or a view of it such as `rows["measure"]`, and not a copy.
        """
        forms = tuple(forms)
        if _is_deferring.get() and (self, forms) not in loader.addresses:
            self._check_count(forms)
            _deferred.append(_DeferredAddress(self, forms, words, index))
        else:
            words[index] = self.address_for(*forms)

    def _check_count(self, forms: tuple[Form, ...]) -> None:
        if len(forms) != self.py_func.__code__.co_argcount:
            raise TypeError(f"{self.py_func.__name__} cannot take {len(forms)} arguments.")

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this when it meets the kernel in another one."""
        from pcgrl.runtime import compiler

        return compiler.type_of_kernel(self)


class EntryPoint(Kernel[Parameters, Result]):
    """A kernel that Python may call too. It returns what its annotation says: None, bool, int or float."""

    is_entry_point = True

    def __call__(self, *arguments: Any) -> Result:  # type: ignore[override]
        return Bound(self, arguments)()

    def bind(self, *arguments: Any) -> "Bound":
        return Bound(self, arguments)


class Bound:
    """An entry point with its arguments, which it keeps alive. Call it, or give `address` to `addresses.call_bound`."""

    __slots__ = ("_block", "_entry", "_function", "_kept", "_result", "address")

    def __init__(self, entry: EntryPoint, arguments: tuple[Any, ...]) -> None:
        self._entry = entry
        self._kept = list(arguments)
        self._function: Any = None
        self._result = _RESULTS[entry.py_func.__annotations__["return"]]()
        self._block = array("q", (0, ctypes.addressof(self._result)))
        forms = []
        for argument in arguments:
            if isinstance(argument, (np.ndarray, tuple)):
                argument = LaidOut(argument)
            if isinstance(argument, LaidOut):
                self._kept.append(argument)
                self._block.append(argument.address)
                forms.append(argument.form)
            else:
                forms.append(lay_out(argument, self._block))
        self.address = self._block.buffer_info()[0]
        entry.store_address(forms, self._block, 0)

    @property
    def words(self) -> array:
        """The block."""
        return self._block

    def __call__(self) -> Any:
        # All of them, since this kernel may call any other through its address.
        if _deferred:
            _store_deferred()
        if self._function is None:
            self._function = _C_FUNCTION(self._block[0])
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


class _DeferredAddress(NamedTuple):
    """A call of `store_address` that has not been carried out yet."""

    kernel: Kernel
    forms: tuple[Form, ...]
    words: Any
    position: int


_is_deferring = ContextVar("is_deferring", default=False)
# All threads share this, since one may call what another has bound.
_deferred: deque[_DeferredAddress] = deque()
# It stands in for a kernel that could not be compiled, so that a later call raises an exception and does not crash.
_FAILING_KERNEL = _C_FUNCTION(lambda _block: 1)


@contextmanager
def compiling_together() -> Iterator[None]:
    """Put off compiling until the outermost such block ends, and then compile on every core.

        with compiling_together():
            calls = [propose.bind(batch), accept.bind(batch)]

    It applies to this thread's calls of `bind` and `store_address`. A `Bound`'s `address` is valid at once. Calling any
    entry point first compiles all that has been put off so far, which is safe, but leaves less to do in parallel.
    """
    token = _is_deferring.set(True)
    try:
        yield
    finally:
        _is_deferring.reset(token)
    if _deferred and not _is_deferring.get():
        _store_deferred()


def _store_deferred() -> None:
    """An entry leaves the queue only once it is stored, so other threads wait, and Ctrl-C loses nothing."""
    with loader.lock:
        entries = list(_deferred)
        try:
            loader.load((entry.kernel, entry.forms) for entry in entries)
        except Exception:
            failing = ctypes.cast(_FAILING_KERNEL, ctypes.c_void_p).value
            for kernel, forms, words, position in entries:
                words[position] = loader.addresses.get((kernel, forms), failing)
                _deferred.popleft()
            raise
        for kernel, forms, words, position in entries:
            words[position] = kernel.address_for(*forms)
            _deferred.popleft()
