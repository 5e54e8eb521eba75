"""How kernels are compiled and cached."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Inside a kernel this casts to what Python calls an int, and is typed so.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def _cache_folder() -> Path | None:
    """A writable folder named after all kernel sources.

    Numba checks only a function's own file, so by itself it would keep callers of an edited kernel stale.
    """
    sources = b"".join(
        path.read_bytes()
        for path in sorted(
            path
            for part in ("grid/*.py", "envs/kernels/*.py", "generators/*er.py")
            for path in Path(__file__).parents[1].glob(part)
        )
    )
    name = hashlib.sha256(sources).hexdigest()[:16]
    try:
        root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(root) / "pcgrl" / name
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


CACHE_FOLDER = _cache_folder()


def _compile(function: Function, **options: Any) -> Function:
    # Without numba's runtime there is no reference counting, which would cost more than a small flood does.
    return numba.njit(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def kernel(function: Function) -> Function:
    """A function that only other kernels may call."""
    return _compile(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers. Only such a one may return a slice."""
    return _compile(function, inline="always")


def entry_point(function: Function) -> Function:
    """A kernel that Python calls. It releases the GIL, and is cached on disk with all that it calls."""
    if CACHE_FOLDER is None:
        return _compile(function, nogil=True)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        return _compile(function, nogil=True, cache=True)
    finally:
        numba.config.CACHE_DIR = users_folder
