"""Reading files within limits, and writing them atomically."""

import codecs
import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError, PcgrlError

MEGABYTE = 1 << 20
MAX_TABLE_BYTES = 16 * MEGABYTE
PARTIAL_SUFFIX = ".partial"


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # Pipes report no size, so the read is bounded as well.
            data = b"" if size > limit else file.read(size or min(limit, MAX_TABLE_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if size > limit:
        raise InputError(f"{path} is larger than the limit of {limit // MEGABYTE} MB.")
    return data


def read_table(path: Path) -> dict[str, Any]:
    """A TOML or JSON file, in UTF-8 or UTF-16, as a dict."""
    data = read_bytes(path, MAX_TABLE_BYTES)
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    is_json = path.suffix.lower() == ".json"
    try:
        text = data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        is_json = is_json or text.lstrip().startswith("{")
        table = json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}.") from None
    if not isinstance(table, dict):
        raise InputError(f"{path} should hold a table of names and values.")
    return table


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"{key!r} is given twice")
        table[key] = value
    return table


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failed write, such as on a full disk, into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise PcgrlError(f"Cannot write {path}: {error.strerror or error}. What was saved before is intact.") from None


def write_atomically(path: Path, data: bytes | str, *, keep_old_as: Path | None = None) -> None:
    """Readers see the old file or the new one, never part of one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data.encode() if isinstance(data, str) else data)
                file.flush()
                os.fsync(file.fileno())
            if keep_old_as and path.exists():
                path.replace(keep_old_as)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2, allow_nan=False) + "\n")
