"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

from pcgrl.grid.kernel_cache import caching_for

Function = TypeVar("Function", bound=Callable[..., Any])

# Inside a kernel this casts to what Python calls an int, and is typed so.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Without numba's runtime there is no reference counting, which would cost more than a small flood does.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """A function that only other kernels may call."""
    return numba.njit(no_cfunc_wrapper=True, no_cpython_wrapper=True, **OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers. Only such a one may return a slice."""
    return numba.njit(no_cfunc_wrapper=True, inline="always", **OPTIONS)(function)


def entry_point(function: Function) -> Function:
    """A kernel that Python calls. It releases the GIL, and is cached on disk with all that it calls."""
    with caching_for(function.__module__) as cache:
        return numba.njit(no_cfunc_wrapper=True, nogil=True, cache=cache, **OPTIONS)(function)
