"""Putting edited levels back into the file that they were read from, and leaving the rest of it as it was.

Each format's reviser offers one or more new texts, the gentlest first. The first that reads back as the wanted levels
is kept, so a reviser need not foresee every file.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MAX_PIPE_BYTES, read_as_saved, write_atomically
from pcgrl.levels.formats.level_file import LevelFile
from pcgrl.levels.formats.revising import ldtk, lines, records, slc, tiled
from pcgrl.levels.formats.revising.revision import Entry, Original, Revision
from pcgrl.levels.formats.stored import StoredLevel

__all__ = ["Entry", "Original", "Revision", "holds_many", "revise"]

_REVISERS: dict[str, Callable[[Revision], Iterator[str]]] = {
    "jsonl": records.revised,
    "slc": slc.revised,
    "ldtk": ldtk.revised,
    "tmx": tiled.revised,
    "tmj": tiled.revised,
}
_ONE_LEVEL = ("csv", "MovingAI", "tmx", "tmj", "png")


def holds_many(file: LevelFile) -> bool:
    return file.format.name not in _ONE_LEVEL


def revise(revision: Revision, path: Path, read: Callable[[Path], list[StoredLevel]]) -> None:
    """Write the revised file at `path`, which is the original or lies beside it. Raises InputError if that fails.

    `read` reads a file as the original was read. The folder must be a scratch copy, since each try is written to it.
    """
    file = revision.original.file
    if revision.changes_nothing and path == file.path:
        return
    if file.format.is_binary:
        raise InputError(f"A {file.format.name} file cannot be edited in place.")
    saved, encoding = read_as_saved(file.path, MAX_PIPE_BYTES)
    line_end = "\r\n" if "\r\n" in saved else "\r" if "\r" in saved else "\n"
    for text in _REVISERS.get(file.format.name, lines.revised)(revision):
        write_atomically(path, _encoded(text.replace("\n", line_end), encoding), sync=False)
        if _rows_in(path, read) == [entry.rows for entry in revision.entries]:
            return
    raise InputError("With them, it would be read as other levels.")


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode()


def _rows_in(path: Path, read: Callable[[Path], list[StoredLevel]]) -> list[list[str]] | None:
    try:
        return [level.rows for level in read(path)]
    except InputError:
        return None
