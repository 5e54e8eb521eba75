"""Where compiled kernels are kept between starts: one file of object code for each, after a checksum."""

import hashlib
import os
import re
import tempfile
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


def read(symbol: str) -> bytes | None:
    """The object code that is stored under this name, or None if it is missing or damaged."""
    path = _path(symbol)
    try:
        stored = path.read_bytes() if path else b""
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return code if checksum == _checksum(symbol, code) else None


def write(symbol: str, code: bytes) -> None:
    """Store object code, if the cache can be written."""
    if path := _path(symbol):
        with suppress(PcgrlError):
            write_atomically(path, _checksum(symbol, code) + code, sync=False)


def is_writable() -> bool:
    folder = cache_root()
    if folder is None:
        return False
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def cache_root() -> Path | None:
    """The folder for this kind of CPU and compiler, or None if it cannot be made. Machines may share a home folder."""
    from pcgrl.runtime import machine

    # The versions come from the packages' metadata, since importing numba would slow every start.
    name = digest((machine.cpu(), version("numba"), version("llvmlite"), os.environ.get("NUMBA_BOUNDSCHECK")))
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
    return digest([_source_digest(name) for name in sorted(imported_by(module) | imported_by(_COMPILER))])


def imported_by(module: str) -> set[str]:
    """A module of ours, and those that it imports, directly or not."""
    found, waiting = set[str](), [module]
    while waiting:
        if (name := waiting.pop()) not in found and _source(name):
            found.add(name)
            waiting += _imports(name)
    return found


def _path(symbol: str) -> Path | None:
    folder = cache_root()
    return folder / f"{symbol}.kernel" if folder else None


def _checksum(symbol: str, code: bytes) -> bytes:
    return hashlib.sha256(symbol.encode() + code).digest()


def digest(value: object) -> str:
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
