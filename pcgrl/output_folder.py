"""The one rule for writing: pcgrl replaces or deletes only its own files, or the one file named with --overwrite.

A folder's ledger holds the SHA-256 of each file that pcgrl wrote there. A file that someone has edited since no
longer matches it, and so counts as theirs.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, open_making_folders, read_bytes, replace_file, write_atomically, writing
from pcgrl.validation import check_format_version

LEDGER = ".pcgrl-files.jsonl"
LEDGER_FORMAT_VERSION = 1
MAX_LEDGER_BYTES = 256 * MEGABYTE
# The ledger is only appended to, which is safe beside another writer, until this many of its lines are out of date.
MOST_STALE_LINES = 2000


class FileInTheWay(InputError):
    """Writing would replace `path`, which pcgrl may not."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}")
        self.path = path


def claim_named_file(path: Path, overwrite: bool) -> None:
    """Check, before any work, that the file which the user named may be written."""
    check_writable(path.parent)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
        raise FileInTheWay(path, "is a folder, where a file is to be written. Choose another name.")
    if os.path.lexists(path) and not overwrite:
        raise FileInTheWay(path, "exists already. Choose another name, or pass --overwrite.")


def check_writable(folder: Path) -> None:
    existing = folder if os.path.lexists(folder) else next(filter(os.path.lexists, folder.absolute().parents))
    if not existing.is_dir():
        raise InputError(f"Cannot write to {folder}: {existing} is a file, not a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {folder}: permission denied.")


class OutputFolder:
    """A folder that a command writes into, and that may hold other people's files. Names are relative to it.

    `recognise` is asked about a file that the ledger does not list, and says whether its contents show it to be ours.
    That covers folders from before there were ledgers, and copies that lost theirs.
    """

    def __init__(self, path: Path, recognise: Callable[[Path], bool] = lambda _: False) -> None:
        self.path, self._recognise = path, recognise
        self._digests: dict[str, list[str]] = {}
        self._ledger = ledger = path / LEDGER
        for line in read_bytes(ledger, MAX_LEDGER_BYTES).splitlines() if os.path.lexists(ledger) else ():
            # A kill may have cut a line short. Its file was then never written.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._digests.setdefault(entry["name"], []).append(entry["sha256"])
                newest = entry["format_version"]
        if self._digests:
            check_format_version(newest, LEDGER_FORMAT_VERSION, ledger)

    def owns(self, name: str) -> bool:
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return False
        try:
            return _file_digest(path) in self._digests[name] if name in self._digests else self._recognise(path)
        except OSError:
            return False

    def listed(self) -> list[str]:
        """The names in the ledger whose files are still as pcgrl wrote them."""
        return [name for name in self._digests if Path(name).name == name and self.owns(name)]

    def claim(self, names: Iterable[str]) -> None:
        """Check, before any work, that each of these is free or ours."""
        check_writable(self.path)
        for name in names:
            if not os.path.lexists(path := self.path / name):
                continue
            if not self.owns(name):
                problem = "has changed since pcgrl wrote it" if name in self._digests else "was not written by pcgrl"
                raise FileInTheWay(path, f"is in the way, and {problem}. Move it, or write somewhere else.")
            if name not in self._digests:
                # Whatever it was recognised by may be replaced before it is.
                self._digests[name] = [_file_digest(path)]

    def write(self, name: str, data: bytes | str, *, sync: bool = True) -> Path:
        data = data.encode() if isinstance(data, str) else data
        self._enter(name, hashlib.sha256(data).hexdigest())
        write_atomically(path := self.path / name, data, sync=sync)
        return path

    def move_in(self, name: str, finished: Path) -> Path:
        """Give this name to a file that was written in pieces."""
        with writing(self.path / name):
            self._enter(name, _file_digest(finished))
            replace_file(finished, self.path / name)
        return self.path / name

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of them that are ours, and leave the rest."""
        for name in [name for name in names if self.owns(name)]:
            with writing(self.path / name):
                (self.path / name).unlink()
        self._tidy()

    def _enter(self, name: str, digest: str) -> None:
        """The ledger is written first, so that a kill leaves no file of ours unlisted."""
        self.claim([name])
        if digest in self._digests.get(name, ()) and self._ledger.exists():
            return
        with writing(self.path / name), open_making_folders(self._ledger, "ab") as ledger:
            ledger.write("".join(_line(name, known) for known in [*self._digests.get(name, [])[-1:], digest]).encode())
        self._digests.setdefault(name, []).append(digest)

    def _tidy(self) -> None:
        present = [name for name in self._digests if os.path.lexists(self.path / name)]
        if not present and self._digests:
            with writing(self._ledger):
                self._ledger.unlink(missing_ok=True)
            self._digests = {}
        elif sum(map(len, self._digests.values())) > len(present) + MOST_STALE_LINES:
            self._digests = {name: self._digests[name][-2:] for name in present}
            lines = (_line(name, digest) for name, digests in self._digests.items() for digest in digests)
            write_atomically(self._ledger, "".join(lines))


def _line(name: str, digest: str) -> str:
    """It starts on a new line, whatever a kill left before it."""
    return "\n" + json.dumps({"format_version": LEDGER_FORMAT_VERSION, "name": name, "sha256": digest})


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
