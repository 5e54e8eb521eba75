"""A run's record of the files that training wrote. Training deletes or truncates only files that it lists.

Logs grow and checkpoints are replaced all the time, so a ledger of checksums cannot list them. A checkpoint or an event
file is entered by name before it is written. A text log is entered by its size and checksum when training ends.
"""

import codecs
import hashlib
import itertools
import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_bytes, read_table, replace_file, write_json, writing
from pcgrl.validation import StrictModel, check_format_version

RECORD, REPLACED = ".pcgrl-run.json", "replaced"
RECORD_FORMAT_VERSION = 1
MAX_CHECKSUMMED_BYTES = 1024 * MEGABYTE


class _Log(StrictModel):
    size: int
    sha256: str

    @classmethod
    def of(cls, text: bytes) -> "_Log":
        return cls(size=len(text), sha256=hashlib.sha256(text).hexdigest())


class _Entries(StrictModel):
    format_version: int = RECORD_FORMAT_VERSION
    files: list[str] = []  # noqa: RUF012
    logs: dict[str, _Log] = {}  # noqa: RUF012


class RunRecord:
    """Reads the record's file on every call. Only the trainer that holds the run's lock changes it.

    A run without that file, such as a partial copy, has an empty record.
    """

    def __init__(self, run: Path) -> None:
        self._run, self.path = run, run / RECORD

    def files(self) -> set[Path]:
        """The checkpoints and event files that training wrote."""
        return {self._run / name for name in self._read().files}

    def enter(self, paths: Iterable[Path]) -> None:
        entries = self._read()
        if names := {self._name(path) for path in paths} - set(entries.files):
            self._write(sorted([*entries.files, *names]), entries.logs)

    def forget(self, paths: Iterable[Path]) -> None:
        entries, names = self._read(), set(map(self._name, paths))
        logs = {name: log for name, log in entries.logs.items() if name not in names}
        if names & {*entries.files, *entries.logs}:
            self._write([name for name in entries.files if name not in names], logs)

    def enter_logs(self, paths: Iterable[Path]) -> None:
        """Record each log's present size and checksum."""
        entries = self._read()
        if logs := {self._name(path): _Log.of(_text_of(path)) for path in paths if path.is_file()}:
            self._write(entries.files, entries.logs | logs)

    def is_as_left(self, log: Path) -> bool:
        """Whether the log is exactly as training left it."""
        entry = self._read().logs.get(self._name(log))
        return entry is not None and entry == _Log.of(_text_of(log))

    def was_rewritten(self, log: Path) -> bool:
        """Whether someone has changed the lines that training left, rather than only added to them."""
        entry = self._read().logs.get(self._name(log))
        return entry is not None and bool(text := _text_of(log)) and entry != _Log.of(text[: entry.size])

    def move_aside(self, paths: Sequence[Path]) -> None:
        """Move files that are in training's way, but are not listed, into a new folder such as replaced/1/."""
        if not paths:
            return
        folder = new_numbered_folder(self._run / REPLACED)
        for path in paths:
            with writing(folder):
                destination = folder / self._name(path)
                destination.parent.mkdir(parents=True, exist_ok=True)
                replace_file(path, destination)
        note = "Moved %d file(s), such as %s, to %s, since the run has no record that they are as pcgrl wrote them."
        logging.getLogger("pcgrl").warning(note, len(paths), paths[0].name, folder)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._run).as_posix()

    def _read(self) -> _Entries:
        table = {}
        with suppress(InputError):
            table = read_table(self.path) if os.path.lexists(self.path) else {}
        if type(version := table.get("format_version")) is int:
            check_format_version(version, RECORD_FORMAT_VERSION, self.path)
        try:
            return _Entries.parse(table)
        except InputError:
            return _Entries()

    def _write(self, files: list[str], logs: dict[str, _Log]) -> None:
        write_json(self.path, _Entries(files=files, logs=logs).model_dump())


def new_numbered_folder(parent: Path) -> Path:
    """The first of parent/1, parent/2 and so on that does not exist. It is not made."""
    folders = (parent / str(number) for number in itertools.count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))


def _text_of(log: Path) -> bytes:
    """A log's bytes, without the byte-order mark and CRLFs that a spreadsheet or a Windows checkout may add."""
    return read_bytes(log, MAX_CHECKSUMMED_BYTES).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
