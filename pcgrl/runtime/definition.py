"""What the compiler knows of a kernel. `jit.Kernel` adds the ways to load and call one."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, cast

from pcgrl.runtime import kernel_cache


class KernelDefinition:
    """A function in numba's subset of Python. Numba itself reads `py_func` and `targetoptions`."""

    is_entry_point = False

    def __init__(self, function: Callable[..., Any], *, inline: str = "never", writes_ir: bool = False) -> None:
        update_wrapper(cast(Any, self), function)
        self.py_func = function
        self.targetoptions = {"inline": inline}
        self.writes_ir = writes_ir
        # Taken now, since the files may have changed by the time that the kernel is compiled.
        self.fingerprint = kernel_cache.fingerprint(function.__module__)

    def __reduce__(self) -> str:
        """A kernel is pickled by its name, as a function is."""
        return self.py_func.__qualname__
