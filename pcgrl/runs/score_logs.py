"""A run's train.csv and eval.csv: tables of numbers that one trainer adds to while others read them."""

import codecs
import logging
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_text, writing

MAX_LOG_BYTES = 64 * MEGABYTE
_TAIL_BYTES = 8192
_PART_OF_A_ROW = re.compile(rb"[-+.,e0-9\0]*")

Row = dict[str, float]
log = logging.getLogger("pcgrl")


class ScoreLog:
    """Each row starts with `frames` and `seconds`. An empty cell is NaN. A last line with no end is half written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unwritten: list[Mapping[str, float]] = []

    def rows(self) -> list[Row]:
        """Empty if there is no such file yet. Raises InputError for a damaged one."""
        text = read_text(self.path, MAX_LOG_BYTES) if self.path.exists() else ""
        lines = [_cells(line) for line in text.split("\n")[:-1] if line]
        try:
            rows = [dict(zip(lines[0], map(_number, line), strict=True)) for line in lines[1:]]
            if not all(math.isfinite(row["frames"] + row["seconds"]) for row in rows):
                raise ValueError
        except (ValueError, KeyError):
            raise InputError(f"{self.path} is damaged: it is not the table of numbers that training wrote.") from None
        return rows

    def can_be_continued(self) -> bool:
        """Whether rows can be added: its header, which may be only half written, starts as training's does."""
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
            with self.path.open("rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
                return _frames_of(file.read().split(b"\n")[-2])
        except (OSError, IndexError):
            return 0

    def append(self, row: Mapping[str, float]) -> None:
        """The first row sets the columns. While a spreadsheet locks the file, as on Windows, rows wait in memory."""
        self._unwritten.append(row)
        self.flush()
        if len(self._unwritten) == 1:
            log.warning("Another program has %s open. New rows are held back until it lets go.", self.path)

    def flush(self, sync: bool = False) -> None:
        if not self._unwritten and not self.path.exists():
            return
        with writing(self.path):
            try:
                file = self.path.open("a+b")
            except PermissionError:
                return
            with file:
                file.seek(0)
                header = file.readline().decode("utf-8-sig", "replace")
                if self._unwritten:
                    columns = _cells(header) if header else list(self._unwritten[0])
                    lines = [[_text(name, row.get(name, math.nan)) for name in columns] for row in self._unwritten]
                    file.write("".join(",".join(line) + "\n" for line in [columns] * (not header) + lines).encode())
                    self._unwritten = []
                if sync:
                    file.flush()
                    os.fsync(file.fileno())

    def cut(self, frames: int) -> None:
        """Drop the rows after `frames`, and a last line that was only half written."""
        if not self.path.exists():
            return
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
    """0 for the header."""
    first = line.partition(b",")[0]
    return int(first) if first.isdigit() else 0
