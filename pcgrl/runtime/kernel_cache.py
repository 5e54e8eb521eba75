"""Where compiled kernels are kept between starts: one file of object code for each, after a checksum."""

import hashlib
import logging
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from pcgrl.errors import PcgrlError
from pcgrl.files import write_atomically

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(rb"\nfrom (pcgrl[\w.]*) import (\([^)]*\)|.*)")
_COMPILER = "pcgrl.runtime.compiler"
_CHECKSUM_BYTES = 32
# Kernels that are compiled within this many seconds of each other are one wait, and get one line.
_ONE_WAIT = 10

_lock = threading.Lock()
_loaded: dict[str, int] = {}
_last_compiled = -float("inf")

if hasattr(os, "register_at_fork"):
    # A child that was forked while another thread compiled would wait for that thread for ever.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def load(name: str, sources: str | None, forms: object, compile_as: Callable[[str], bytes]) -> int:
    """The address of a kernel's code, from its file if that is sound, and else from `compile_as(symbol)`.

    `sources` is its module's fingerprint. Without one it is compiled in every process.
    """
    from pcgrl.runtime import machine

    with _lock:
        symbol = f"{name.removeprefix('pcgrl.')}-{_digest((sources or len(_loaded), forms))}"
        symbol = symbol.encode("ascii", "backslashreplace").decode()
        if symbol not in _loaded:
            path = root / f"{symbol}.kernel" if sources and (root := cache_root()) else None
            _loaded[symbol] = machine.link(_read(path) or _compile(compile_as, symbol, path), symbol)
        return _loaded[symbol]


@cache
def cache_root() -> Path | None:
    """The folder for this kind of CPU and compiler, or None if it cannot be made. Machines may share a home folder."""
    from pcgrl.runtime import machine

    # The versions come from the packages' metadata, since importing numba would slow every start.
    name = _digest((machine.cpu(), version("numba"), version("llvmlite"), os.environ.get("NUMBA_BOUNDSCHECK")))
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    try:
        parent = Path(chosen, "pcgrl") if chosen else user_cache_path("pcgrl", appauthor=False)
        folder = parent.absolute() / name
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder


@cache
def fingerprint(module: str) -> str | None:
    """A digest of the source of a module of ours, of all that it imports, and of the compiler. None for others."""
    if not _source(module):
        return None
    return _digest([_source_digest(name) for name in sorted(imported_by(module) | imported_by(_COMPILER))])


def imported_by(module: str) -> set[str]:
    """A module of ours, and those that it imports, directly or not."""
    found, waiting = set[str](), [module]
    while waiting:
        if (name := waiting.pop()) not in found and _source(name):
            found.add(name)
            waiting += _imports(name)
    return found


def _read(path: Path | None) -> bytes | None:
    try:
        stored = path.read_bytes() if path else b""
    except OSError:
        return None
    code = stored[_CHECKSUM_BYTES:]
    return code if path and stored[:_CHECKSUM_BYTES] == _checksum(path, code) else None


def _compile(compile_as: Callable[[str], bytes], symbol: str, path: Path | None) -> bytes:
    global _last_compiled
    if time.monotonic() - _last_compiled > _ONE_WAIT:
        kept = "They are kept for next time" if _is_writable(cache_root()) else "Set XDG_CACHE_HOME to keep them"
        logging.getLogger("pcgrl").info(
            "Compiling the kernels that this game needs, for up to half a minute. %s.", kept
        )
    code = compile_as(symbol)
    if path:
        with suppress(PcgrlError):
            write_atomically(path, _checksum(path, code) + code, sync=False)
    _last_compiled = time.monotonic()
    return code


def _is_writable(folder: Path | None) -> bool:
    try:
        if folder:
            tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return folder is not None


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


@cache
def _imports(module: str) -> list[str]:
    """A name that is imported may itself be a module."""
    pairs = [(parent.decode(), names.decode()) for parent, names in _IMPORT.findall(_source(module))]
    inside = [
        f"{parent}.{name}" for parent, names in pairs if not _source(parent) for name in re.findall(r"\w+", names)
    ]
    return [parent for parent, _ in pairs] + inside


@cache
def _source_digest(module: str) -> bytes:
    return hashlib.sha256(_source(module)).digest()


@cache
def _source(module: str) -> bytes:
    """Empty for a package, for a name that is no module, and for a module that is not ours."""
    path = _SOURCES / f"{module.replace('.', '/')}.py"
    return path.read_bytes() if module.startswith("pcgrl.") and path.is_file() else b""
