"""A run's record of the files that training wrote there. Nothing else says that one of them may be deleted or cut.

Logs grow and checkpoints are replaced all the time, so a ledger of checksums cannot list them. A checkpoint or an event
file is entered by name before it is written. A text log is entered by its size and checksum when training ends.
"""

import codecs
import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_bytes, read_table, write_json
from pcgrl.validation import StrictModel, check_format_version

RECORD = ".pcgrl-run.json"
RECORD_FORMAT_VERSION = 1
MAX_LOG_BYTES = 1024 * MEGABYTE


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
    """Every call reads the file afresh. Only the trainer that holds the run's lock changes it.

    A run may have no record, if it is old or was copied without it. It then lists nothing.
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
        """As they are now."""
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


def _text_of(log: Path) -> bytes:
    """A byte-order mark and CRLF, as from a spreadsheet or a checkout on Windows, are no edit."""
    return read_bytes(log, MAX_LOG_BYTES).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
