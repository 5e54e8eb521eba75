"""Where compiled kernels are kept between starts."""

import hashlib
import os
import platform
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numba
from llvmlite import binding
from numba.core.codegen import get_host_cpu_features

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (pcgrl[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def cache_root() -> Path | None:
    """A writable folder for this kind of CPU, or None if there is none.

    Machines that share a home folder must not share one: numba numbers its files without a lock, so one machine could
    load another's code.
    """
    config = numba.config
    cpu = (platform.machine(), config.CPU_NAME or binding.get_host_cpu_name(), config.CPU_FEATURES)
    name = hashlib.sha256(repr((cpu, get_host_cpu_features())).encode()).hexdigest()[:12]
    try:
        folder = Path(config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pcgrl"
        (folder / name).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder / name).close()
    except (OSError, RuntimeError):
        return None
    return folder / name


@cache
def cache_folder(module: str) -> Path | None:
    """The folder for a module's kernels, named after its source and that of all that it imports.

    Numba checks only a function's own file, so by itself it would keep the callers of an edited kernel stale.
    """
    if (root := cache_root()) is None:
        return None
    sources = b"".join(_source(name) for name in sorted(imported_by(module)))
    return root / f"{module.rpartition('.')[2]}-{hashlib.sha256(sources).hexdigest()[:12]}"


def imported_by(module: str) -> set[str]:
    """A module of ours, and those that it imports, directly or not."""
    found, waiting = set[str](), [module]
    while waiting:
        if (name := waiting.pop()) not in found and _source(name):
            found.add(name)
            waiting += _imports(name)
    return found


@contextmanager
def caching_for(module: str) -> Iterator[bool]:
    """Point numba at the module's folder while its kernels are declared. Yields whether there is one."""
    folder, users_folder = cache_folder(module), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or users_folder)
    try:
        yield folder is not None
    finally:
        numba.config.CACHE_DIR = users_folder


@cache
def _imports(module: str) -> list[str]:
    """A name that is imported may itself be a module."""
    pairs = [(parent.decode(), names.decode()) for parent, names in _IMPORT.findall(_source(module))]
    inside = [
        f"{parent}.{name}" for parent, names in pairs if not _source(parent) for name in re.findall(r"\w+", names)
    ]
    return [parent for parent, _ in pairs] + inside


@cache
def _source(module: str) -> bytes:
    """Empty for a package, or for a name that is no module."""
    path = _SOURCES / f"{module.replace('.', '/')}.py"
    return path.read_bytes() if path.is_file() else b""
