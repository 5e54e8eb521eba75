"""A folder that a command writes into: claiming its files before the work, and publishing them afterwards."""

import ctypes
import hashlib
import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pcgrl.errors import InputError, PcgrlError
from pcgrl.files import open_making_folders, writing
from pcgrl.output_folder.commit import (
    DRAFT_PREFIX,
    JOURNAL,
    NEW,
    Conflict,
    Version,
    commit,
    locked,
    undo_killed_commits,
    version_of,
)
from pcgrl.output_folder.ledger import LEDGER, Ledger, file_digest, ledger_text
from pcgrl.output_folder.stand_in import LOCK

if TYPE_CHECKING:
    from filelock import FileLock

MOST_NAMED = 12
MOST_SYNCED_SINGLY = 100
_ELSEWHERE = "write somewhere else with --out"


class FileInTheWay(InputError):
    """Writing would replace `path`, which pcgrl is not allowed to replace."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}")
        self.path = path


def is_bookkeeping(name: str) -> bool:
    """Whether this is the name of a ledger, a draft, a lock or another of pcgrl's hidden files."""
    return name.startswith(".pcgrl-")


def check_writable(folder: Path) -> None:
    existing = folder if os.path.lexists(folder) else next(filter(os.path.lexists, folder.absolute().parents))
    if not existing.is_dir():
        raise InputError(f"Cannot write to {folder}: {existing} is a file, not a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {folder}: permission denied.")


class OutputFolder:
    """A folder that may hold other people's files too. Names are relative to it.

    Make one before the work and publish through the same one: it replaces only the files that it saw when they were
    claimed, so that a file which appears or changes meanwhile is safe.
    """

    def __init__(self, path: Path) -> None:
        undo_killed_commits(path)
        self.path, self.ledger = path, Ledger(path)
        self.claimed: dict[str, Version | None] = {}
        self.named_file: Path | None = None
        self.unlisted: set[str] = set()

    def owns(self, name: str) -> bool:
        return self.ledger.owns(name)

    def listed(self) -> list[str]:
        """The names in the ledger whose files are still as pcgrl wrote them."""
        return [name for name in self.ledger.digests if self.owns(name)]

    def claim(self, names: Iterable[str], way_out: str = _ELSEWHERE) -> None:
        """Check, before any work, that each name is free or is pcgrl's own file. The error suggests `way_out`."""
        check_writable(self.path)
        versions = {name: version_of(self.path / name) for name in names}
        if theirs := [name for name, version in versions.items() if version and not self.owns(name)]:
            raise self._in_the_way(theirs, way_out)
        self.claimed |= versions

    def claim_named(self, name: str, overwrite: bool, *, listed: bool = False) -> None:
        """Claim the one file that the user named, whoever wrote it. It goes into the ledger only if `listed`."""
        self.named_file = path = self.path / name
        check_writable(self.path)
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
            raise FileInTheWay(path, "is a folder, where a file is to be written. Choose another name.")
        self.claimed[name] = version_of(path)
        if self.claimed[name] and not overwrite:
            raise FileInTheWay(path, "exists already. Choose another name, or pass --overwrite.")
        if not listed:
            self.unlisted.add(name)

    def replace(self, files: Mapping[str, bytes | str], outdated: Iterable[str] = ()) -> None:
        """Publish these files together, and delete those of `outdated` that are ours."""
        with Draft(self) as draft:
            for name, data in files.items():
                draft.write(name, data)
            draft.publish(outdated)

    def write(self, name: str, data: bytes | str) -> Path:
        self.replace({name: data})
        return self.path / name

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of the files that pcgrl wrote, and leave the rest."""
        if ours := [name for name in names if self.owns(name)]:
            self.replace({}, ours)

    def _in_the_way(self, names: list[str], way_out: str) -> FileInTheWay:
        if names[0] in self.ledger.digests:
            cause = "has changed since pcgrl wrote it"
        elif self.ledger.exists:
            cause = "is not among the files that pcgrl wrote there"
        else:
            cause = f"may be yours: the folder has no {LEDGER}, in which pcgrl lists its own files"
        if len(names) == 1:
            advice = f"Move or delete it, or {way_out}."
        else:
            more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
            others = ", ".join(names[1:MOST_NAMED]) + more
            advice = f"Move or delete it and {others}, or {way_out}."
        return FileInTheWay(self.path / names[0], f"is in the way, and {cause}. {advice}")


class NamedFile:
    """The one output file that the user named. The constructor checks, before any work, that it may be written."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._folder = path, OutputFolder(path.parent)
        self._folder.claim_named(path.name, overwrite)

    def write(self, data: bytes | str) -> Path:
        return self._folder.write(self.path.name, data)


class Draft:
    """A context manager for files that are to be published together. They are deleted unless published or kept aside.

    Nothing touches the disk before the first file.
    """

    def __init__(self, output: OutputFolder) -> None:
        self._output, self._folder = output, output.path
        self._path = output.path.absolute() / f"{DRAFT_PREFIX}{secrets.token_hex(8)}"
        self._digests: dict[str, str] = {}
        self._shared: set[str] = set()
        # Held for as long as the draft is in use, which tells it from one that a kill left.
        self._lock: FileLock | None = None
        self._made_folders: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def files(self) -> Path:
        """The hidden folder that holds the draft's files. Call `add` for any file that is written there directly."""
        if self._lock is None:
            from filelock import FileLock

            folders = (self._path.parent, *self._path.parent.parents)
            self._made_folders = list(itertools.takewhile(lambda path: not os.path.lexists(path), folders))
            with writing(self._folder):
                self._folder.mkdir(parents=True, exist_ok=True)
                with locked(self._folder):
                    self._lock = FileLock(self._path / LOCK, thread_local=False)
                    (self._path / NEW).mkdir(parents=True)
                    self._lock.acquire()
        return self._path / NEW

    def write(self, name: str, data: bytes | str, *, shared: bool = False) -> None:
        """Add a file to the draft. A `shared` one, such as a tileset, is skipped if another command publishes it."""
        data = data.encode() if isinstance(data, str) else data
        with writing(self._folder / name), open_making_folders(self.files / name, "wb") as file:
            file.write(data)
        self._digests[name] = hashlib.sha256(data).hexdigest()
        if shared:
            self._shared.add(name)

    def add(self, name: str) -> None:
        with writing(self._folder / name):
            self._digests[name] = file_digest(self.files / name)

    def discard(self, name: str) -> None:
        self._digests.pop(name, None)
        with writing(self._folder / name):
            (self.files / name).unlink(missing_ok=True)

    def publish(self, outdated: Iterable[str] = ()) -> None:
        """Move the files into the folder, and delete those of `outdated` that are ours.

        If a file has appeared or changed under one of the names since it was claimed, the folder stays as it is, the
        draft is kept aside, and PcgrlError says where.
        """
        files = self.files
        try:
            with writing(self._folder), locked(self._folder):
                self._commit(files, outdated)
        except Conflict as conflict:
            raise PcgrlError(
                f"{self._folder / conflict.name} appeared or changed while this command was working, so nothing was "
                f"replaced. This command's files are in {self.keep_aside()}."
            ) from None

    def keep_aside(self) -> Path:
        """Move the files to a new folder beside their destination, such as levels_new/, and return that folder."""
        named, folder = self._output.named_file, self._folder
        if named:
            beside = named.with_suffix("")
        else:
            beside = folder.resolve() if folder.name in ("", "..") or folder.is_symlink() else folder
            # A mounted folder has its parent on another disk.
            if os.path.ismount(beside) or not os.access(beside.parent, os.W_OK):
                beside = folder / "output"
        with writing(beside):
            (self.files / LEDGER).write_text(ledger_text(self._digests), "utf-8", newline="\n")
            for number in itertools.count(1):
                aside = beside.with_name(f"{beside.name}_new{number if number > 1 else ''}")
                with suppress(FileExistsError):
                    aside.mkdir()
                    break
            for path in list(self.files.iterdir()):
                path.rename(aside / path.name)
        return aside

    def close(self) -> None:
        if self._lock:
            self._lock.release()
            # A journal is left only if undoing failed too. The draft then holds old files, for the next command.
            if not (self._path / JOURNAL).exists():
                shutil.rmtree(self._path, ignore_errors=True)
        with suppress(OSError):
            for folder in self._made_folders:
                folder.rmdir()

    def _commit(self, files: Path, outdated: Iterable[str]) -> None:
        output, folder, ledger = self._output, self._folder, Ledger(self._folder)
        there = {name for name in self._shared if ledger.digests.get(name) == self._digests[name] and ledger.owns(name)}
        new = {name: digest for name, digest in self._digests.items() if name not in there}
        old = {name: version_of(folder / name) for name in outdated if name not in self._digests}
        old = {name: version for name, version in old.items() if ledger.owns(name)}
        for name in new:
            if version := version_of(folder / name):
                if version != output.claimed.get(name):
                    raise Conflict(name)
                old[name] = version

        listed = {
            name: digest
            for name, digest in ledger.digests.items()
            if name not in old and os.path.lexists(folder / name)
        }
        listed |= {name: digest for name, digest in new.items() if name not in output.unlisted}
        if listed != ledger.digests and ledger.exists:
            old[LEDGER] = version_of(folder / LEDGER)
        if listed != ledger.digests and listed:
            (files / LEDGER).write_text(ledger_text(listed), "utf-8", newline="\n")
            new[LEDGER] = file_digest(files / LEDGER)
        # Where old files are deleted, a power cut must not leave the new ones empty.
        names = list(new)
        if old.keys() - {LEDGER}:
            _sync(files, names)
        elif names:
            _sync(files, [names[-1]])
        commit(self._path, new, old)
        ledger.digests, ledger.exists = listed, bool(listed)
        output.ledger = ledger
        output.claimed |= {name: version_of(folder / name) for name in new}


def _sync(folder: Path, names: list[str]) -> None:
    """Flush these files to disk. Each takes milliseconds, so on Linux many are flushed with their whole file system."""
    if sys.platform == "linux" and len(names) > MOST_SYNCED_SINGLY:
        with (folder / names[0]).open("rb+") as file:
            if ctypes.CDLL(None, use_errno=True).syncfs(file.fileno()):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return
    for name in names:
        with (folder / name).open("rb+") as file:
            os.fsync(file.fileno())
