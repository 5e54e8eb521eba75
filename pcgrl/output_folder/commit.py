"""Moving a draft's files into their folder, all or none, and undoing what a killed command left half done.

A draft is a hidden subfolder. Its `new/` holds the files to publish, and its `old/` receives those that they replace.
While files move, its journal lists the new ones. A draft that has a journal and no living owner is undone.
"""

import json
import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import InputError, PcgrlError
from pcgrl.files import read_bytes, rename_without_replacing, replace_file, write_atomically, writing
from pcgrl.output_folder.ledger import LEDGER, MAX_LEDGER_BYTES, has_digest, is_name_inside
from pcgrl.output_folder.stand_in import LOCK, behind_stand_in, remove_stand_in, stand_in_path
from pcgrl.validation import check_format_version

DRAFT_PREFIX = ".pcgrl-draft-"
NEW, OLD, JOURNAL, DONE = "new", "old", "journal.json", "done.json"
JOURNAL_FORMAT_VERSION = 1
LOCK_SECONDS = 120

_DRAFT_NAME = re.compile(re.escape(DRAFT_PREFIX) + "[0-9a-f]{16}")

log = logging.getLogger("pcgrl")


class Version(NamedTuple):
    """The facts about a file that change when it is edited or replaced."""

    inode: int
    size: int
    modified: int


class Conflict(Exception):
    """A file has appeared or changed under a name since that was claimed."""

    def __init__(self, name: str) -> None:
        self.name = name


def version_of(path: Path) -> Version | None:
    """The file's present version, or None if there is no such file."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from None
    return Version(status.st_ino, status.st_size, status.st_mtime_ns)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock the folder against other pcgrl commands, and first clear away whatever killed commands left in it."""
    # Imported here, since a command that writes nothing should start quickly.
    from filelock import FileLock, Timeout

    path = folder.resolve() / LOCK
    try:
        lock = FileLock(path, timeout=LOCK_SECONDS).acquire()
    except Timeout:
        raise PcgrlError(f"Another command has been writing to {folder} for {LOCK_SECONDS} s. Try again.") from None
    with lock:
        try:
            if (stand_in := stand_in_path(folder)).is_dir() and not stand_in.is_symlink():
                # If it holds a draft, it is the folder as it was being changed, and no reader has seen that change.
                for draft in _drafts_in(stand_in):
                    with suppress(FileNotFoundError):
                        replace_file(draft / DONE, draft / JOURNAL)
                _clear_dead_drafts(stand_in)
                remove_stand_in(stand_in)
            if _clear_dead_drafts(folder):
                log.warning("A command was killed while it changed %s. The files are back as they were.", folder)
            yield
        finally:
            # Windows refuses, and there filelock deletes the file itself.
            with suppress(OSError):
                path.unlink()


def undo_killed_commits(folder: Path) -> None:
    """Restore the folder, if a command was killed while it moved files in. Otherwise nothing is written."""
    if any(os.path.lexists(draft / JOURNAL) for draft in _drafts_in(folder)):
        with writing(folder), locked(folder):
            pass


def commit(draft: Path, new: Mapping[str, str], old: Mapping[str, Version | None]) -> None:
    """Replace the files `old` with the draft's files `new`, which maps names to digests. The caller holds the lock.

    Raises Conflict if an old file is not at that version, or another has a new one's name. After any exception, all is
    as it was.
    """
    names = {*new, *old}
    is_one_step = len(names - {LEDGER}) == 1
    with nullcontext(draft.parent) if is_one_step else behind_stand_in(draft.parent, names, draft.name) as folder:
        draft = folder / draft.name
        write_atomically(draft / JOURNAL, json.dumps({"format_version": JOURNAL_FORMAT_VERSION, "files": new}))
        try:
            _move_files(draft, list(new), old)
            replace_file(draft / JOURNAL, draft / DONE)
        except BaseException:
            _undo(draft)
            raise


def _move_files(draft: Path, new: Sequence[str], old: Mapping[str, Version | None]) -> None:
    """Move the old files out, and then the new ones in. The first new file replaces its old one in one step."""
    folder = draft.parent
    for subfolder in {Path(name).parent for name in (*new, *old)}:
        (draft / OLD / subfolder).mkdir(parents=True, exist_ok=True)
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
    in_one_step = None
    if new and new[0] in old and _try_link(folder / new[0], draft / OLD / new[0]):
        in_one_step = new[0]
    for name in old:
        if name != in_one_step:
            replace_file(folder / name, draft / OLD / name)
        # On FAT, moving a file changes its inode.
        before, moved = old[name], version_of(draft / OLD / name)
        if not before or not moved or (moved.size, moved.modified) != (before.size, before.modified):
            raise Conflict(name)
    for name in new:
        move = replace_file if name == in_one_step else rename_without_replacing
        try:
            move(draft / NEW / name, folder / name)
        except FileExistsError:
            raise Conflict(name) from None


def _try_link(source: Path, link: Path) -> bool:
    try:
        os.link(source, link, follow_symlinks=False)
    except (OSError, NotImplementedError):
        return False
    return True


def _undo(draft: Path) -> None:
    """Move the new files back into the draft, and the old ones back into the folder. It is safe to run twice."""
    folder = draft.parent
    for name, digest in reversed(_read_journal(draft / JOURNAL).items()):
        published, drafted = folder / name, draft / NEW / name
        if not has_digest(published, digest) or not published.resolve().is_relative_to(folder.resolve()):
            continue
        if not drafted.exists():
            drafted.parent.mkdir(parents=True, exist_ok=True)
            replace_file(published, drafted)
        elif drafted.samefile(published):
            published.unlink()
    for parent, _, names in os.walk(draft / OLD):
        for kept in (Path(parent, name) for name in names):
            with suppress(FileExistsError):
                rename_without_replacing(kept, folder / kept.relative_to(draft / OLD))
    (draft / JOURNAL).unlink(missing_ok=True)


def _read_journal(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        journal = json.loads(read_bytes(path, MAX_LEDGER_BYTES))
        version, files = journal["format_version"], dict(journal["files"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise PcgrlError(f"{path} is damaged. Take the files that you need from its folder, and delete it.") from None
    check_format_version(version, JOURNAL_FORMAT_VERSION, path)
    return {name: digest for name, digest in files.items() if is_name_inside(str(name))}


def _drafts_in(folder: Path) -> list[Path]:
    try:
        paths = [folder / name for name in os.listdir(folder) if _DRAFT_NAME.fullmatch(name)]  # noqa: PTH208 (speed)
    except OSError:
        return []
    # Ours hold no links to other folders.
    return [path for path in paths if path.is_dir() and not any(map(Path.is_symlink, (path, path / OLD, path / NEW)))]


def _clear_dead_drafts(folder: Path) -> bool:
    """Delete the drafts of commands that have ended. Returns whether one of them had to be undone."""
    from filelock import FileLock, Timeout

    undone = False
    for draft in _drafts_in(folder):
        try:
            with FileLock(draft / LOCK, timeout=0):
                pass
        # Its command is still running, is deleting it right now, or belongs to another user.
        except (Timeout, FileNotFoundError, PermissionError):
            continue
        if (draft / JOURNAL).exists():
            _undo(draft)
            undone = True
        shutil.rmtree(draft, ignore_errors=True)
    return undone
