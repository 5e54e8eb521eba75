"""Changing several files of a folder so that readers see all of the changes at once.

No file system renames several files in one step, but Linux and macOS can exchange two folders. So a stand-in, made of
hard links to the folder's files, takes the folder's place while that is changed. Then the two are exchanged back, and
shells, editors and mounts that have the folder open still have it. A kill in between leaves the stand-in as the folder.
"""

import ctypes
import logging
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pcgrl.output_folder.ledger import LEDGER, Ledger

# In a folder that holds more of other people's files, linking them all would take too long.
MOST_OTHER_FILES = 10_000
LOCK = ".pcgrl-lock"
_AT_FDCWD, _RENAME_EXCHANGE, _RENAME_SWAP = -100, 2, 2

log = logging.getLogger("pcgrl")


def stand_in_path(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.parent / f".{folder.name}.pcgrl-stand-in"


@contextmanager
def behind_stand_in(folder: Path, names: Collection[str], draft: str) -> Iterator[Path]:
    """Yields the path under which to change the files `names`. Where there can be no stand-in, that is the folder's.

    The caller holds the folder's lock. `draft` is the name of the caller's own subfolder.
    """
    folder, other = folder.resolve(), stand_in_path(folder)
    files = _files_to_link(folder, names, draft)
    if files is None or os.path.lexists(other):
        yield folder
        return
    original, linked = folder.stat(), set[int]()
    try:
        with suppress(OSError, NotImplementedError):
            other.mkdir()
            shutil.copymode(folder, other)
            for name in files:
                if "/" in name:
                    (other / name).parent.mkdir(exist_ok=True)
                os.link(folder / name, other / name, follow_symlinks=False)
                linked.add((other / name).lstat().st_ino)
            exchange(folder, other)
        yield folder if os.path.samestat(folder.stat(), original) else other
    finally:
        if not os.path.samestat(folder.stat(), original):
            exchange(folder, other)
            # Another program may have saved a file while the stand-in was in place.
            for entry in list(os.scandir(other)):
                if entry.inode() not in linked and entry.name not in names:
                    with suppress(OSError):
                        Path(entry).replace(folder / entry.name)
        with suppress(OSError):
            remove_stand_in(other)


def remove_stand_in(path: Path) -> None:
    """Delete a stand-in, but not a file that has no other link and is not pcgrl's: that is someone's only copy."""
    if path.is_symlink() or not path.is_dir():
        return
    ledger = Ledger(path)
    for parent, _, names in os.walk(path, topdown=False):
        for file in (Path(parent, name) for name in names if name != LEDGER):
            if file.lstat().st_nlink > 1 or file.name == LOCK or ledger.owns(file.relative_to(path).as_posix()):
                file.unlink()
        Path(parent, LEDGER).unlink(missing_ok=True)
        with suppress(OSError):
            Path(parent).rmdir()
    if path.exists():
        log.warning("%s holds files that were saved while their folder was replaced. Move or delete them.", path)


def exchange(first: Path, second: Path) -> None:
    """Swap the names of two folders in one step. Raises OSError where the system cannot."""
    libc, paths = ctypes.CDLL(None, use_errno=True), (os.fsencode(first), os.fsencode(second))
    if hasattr(libc, "renameat2"):
        status = libc.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _RENAME_EXCHANGE)
    elif hasattr(libc, "renamex_np"):
        status = libc.renamex_np(*paths, _RENAME_SWAP)
    else:
        raise OSError("This system cannot exchange folders.")
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _files_to_link(folder: Path, names: Collection[str], draft: str) -> list[str] | None:
    """The files to link into a stand-in. None if the folder must stay put, as the working folder or one with others."""
    if sys.platform == "win32" or Path.cwd().is_relative_to(folder):
        return None
    subfolders, files = {name.partition("/")[0] for name in names if "/" in name}, list[str]()
    for prefix in ("", *(f"{name}/" for name in subfolders if (folder / name).is_dir())):
        if (folder / prefix).is_symlink():
            return None
        with os.scandir(folder / prefix) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    files.append(prefix + entry.name)
                elif prefix + entry.name not in (draft, *subfolders):
                    return None
    return files if len(files) <= len(names) + MOST_OTHER_FILES else None
