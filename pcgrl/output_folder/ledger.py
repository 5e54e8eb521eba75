"""A folder's ledger, which holds the SHA-256 of each file that pcgrl wrote there.

A file that someone has edited since no longer matches it, and so counts as theirs.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pcgrl.files import MEGABYTE, read_bytes
from pcgrl.validation import check_format_version

LEDGER = ".pcgrl-files.jsonl"
LEDGER_FORMAT_VERSION = 1
MAX_LEDGER_BYTES = 256 * MEGABYTE
MAX_TEXT_BYTES = 256 * MEGABYTE


class Ledger:
    """A snapshot of a folder's ledger. Names are relative to the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, path = folder, folder / LEDGER
        self.exists = os.path.lexists(path)
        version, listed = LEDGER_FORMAT_VERSION, dict[str, list[str]]()
        data = read_bytes(path, MAX_LEDGER_BYTES) if self.exists else b""
        for line in data.splitlines():
            # A line may be cut short, or be a marker of git's.
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                entry = json.loads(line)
                version = entry["format_version"]
                if is_name_inside(entry["name"]):
                    listed.setdefault(entry["name"], []).append(entry["sha256"])
        check_format_version(version, LEDGER_FORMAT_VERSION, path)
        self.digests = {name: _present_digest(folder / name, digests) for name, digests in listed.items()}

    def owns(self, name: str) -> bool:
        """Whether the file is listed, and is still as pcgrl wrote it."""
        return name in self.digests and has_digest(self._folder / name, self.digests[name])


def _present_digest(path: Path, digests: list[str]) -> str:
    """The digest that counts for a name with several lines, as after a merge: the one that matches the file."""
    return next((digest for digest in digests[:-1] if has_digest(path, digest)), digests[-1])


def ledger_text(digests: Mapping[str, str]) -> str:
    return "".join(
        json.dumps({"format_version": LEDGER_FORMAT_VERSION, "name": name, "sha256": digest}) + "\n"
        for name, digest in sorted(digests.items())
    )


def is_name_inside(name: str) -> bool:
    """Whether a stored name stays inside its folder. The folder may have come from someone else."""
    path = Path(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_digest(path: Path, digest: str) -> bool:
    """Whether this is a plain file with that SHA-256. The CRLF line ends of a checkout on Windows are no edit."""
    try:
        if path.is_symlink() or not path.is_file():
            return False
        if file_digest(path) == digest:
            return True
        if path.stat().st_size > MAX_TEXT_BYTES:
            return False
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == digest
    except OSError:
        return False
