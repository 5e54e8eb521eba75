"""A run's train.csv and eval.csv: tables of numbers that one trainer adds to while others read them."""

import codecs
import logging
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_text, write_atomically, writing

MAX_LOG_BYTES = 64 * MEGABYTE
_TAIL_BYTES = 8192
_PART_OF_A_ROW = re.compile(rb"[-+.,e0-9\0]*")

LogRow = dict[str, float]
log = logging.getLogger("pcgrl")


class ScoreLog:
    """One of those files. Rows start with `frames` and `seconds`, and an empty cell is NaN."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Windows lets a spreadsheet lock the log. Lines then wait here.
        self.waiting = path.with_name(f".pcgrl-waiting-{path.name}")

    def rows(self) -> list[LogRow]:
        """The complete rows, or none if the file does not exist yet. Raises InputError if it is damaged."""
        texts = [read_text(path, MAX_LOG_BYTES) for path in (self.path, self.waiting) if path.exists()]
        lines = [_cells(line) for text in texts for line in text.split("\n")[:-1] if line]
        try:
            rows = [dict(zip(lines[0], map(_number, line), strict=True)) for line in lines[1:]]
            if not all(math.isfinite(row["frames"] + row["seconds"]) for row in rows):
                raise ValueError
        except (ValueError, KeyError):
            raise InputError(f"{self.path} is damaged: it is not the table of numbers that training wrote.") from None
        return rows

    def can_be_continued(self) -> bool:
        """Whether the header, which may be only half written, starts as training's does."""
        start = b"frames,seconds,"
        try:
            with self.path.open("rb") as file:
                header = file.readline(_TAIL_BYTES).removeprefix(codecs.BOM_UTF8)
        except OSError:
            return True
        return start.startswith(header[: len(start)])

    def last_frames(self) -> int:
        """The frames of the last row, or 0. Reads only the file's end, so it can be asked often."""
        try:
            with (self.waiting if self.waiting.exists() else self.path).open("rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
                return _frames_of(file.read().split(b"\n")[-2])
        except (OSError, IndexError):
            return 0

    def append(self, row: Mapping[str, float]) -> None:
        """Add a row. The first row's keys become the columns."""
        with writing(self.path):
            columns = self._columns()
            lines = [] if columns else [list(row)]
            lines.append([_text(name, row.get(name, math.nan)) for name in columns or row])
            text = "".join(",".join(line) + "\n" for line in lines).encode()
            if not self._add(text):
                if not self.waiting.exists():
                    log.warning("Another program has %s open. New rows are held back until it lets go.", self.path)
                with self.waiting.open("ab") as file:
                    file.write(text)

    def sync(self) -> None:
        """Flush the rows to disk."""
        if not self.path.exists():
            return
        with writing(self.path):
            path = self.path if self._add(b"") else self.waiting
            if path.exists():
                with path.open("ab") as file:
                    os.fsync(file.fileno())

    def _columns(self) -> list[str]:
        for path in filter(Path.exists, (self.path, self.waiting)):
            with path.open("rb") as file:
                if header := file.readline():
                    return _cells(header.decode("utf-8-sig", "replace"))
        return []

    def _add(self, text: bytes) -> bool:
        """Append the waiting lines and then `text` to the log. Returns False if another program has locked it."""
        try:
            file = self.path.open("ab")
        except PermissionError:
            return False
        with file:
            file.write((self.waiting.read_bytes() if self.waiting.exists() else b"") + text)
        self.waiting.unlink(missing_ok=True)
        return True

    def cut(self, frames: int) -> None:
        """Drop the rows after `frames`, and a last line that was only half written."""
        if not self.path.exists():
            return
        if self.waiting.exists():
            with writing(self.waiting):
                # A kill may have come after they were added to the log.
                logged = max(map(_frames_of, self.path.read_bytes().split(b"\n")[:-1]), default=0)
                waiting = self.waiting.read_bytes().split(b"\n")[:-1]
                write_atomically(
                    self.waiting, b"".join(line + b"\n" for line in waiting if logged < _frames_of(line) <= frames)
                )
        with writing(self.path):
            *lines, unended = self.path.read_bytes().split(b"\n")
            if lines and not _PART_OF_A_ROW.fullmatch(unended):
                # Someone's note, which is theirs to keep.
                with self.path.open("ab") as file:
                    file.write(b"\n")
                return
            while lines and _frames_of(lines[-1]) > frames:
                lines.pop()
            size = sum(len(line) + 1 for line in lines) if len(lines) > 1 else 0
            if size < self.path.stat().st_size:
                os.truncate(self.path, size)


def _cells(line: str) -> list[str]:
    return line.rstrip("\r\n").split(",")


def _number(cell: str) -> float:
    return float(cell or "nan")


def _text(column: str, value: float) -> str:
    if not math.isfinite(value):
        return ""
    return str(int(value)) if column == "frames" else f"{value:.7g}"


def _frames_of(line: bytes) -> int:
    """The first cell of a row, or 0 for the header."""
    first = line.partition(b",")[0]
    return int(first) if first.isdigit() else 0
