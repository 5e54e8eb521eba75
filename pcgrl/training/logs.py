"""A run's CSV files, TensorBoard events and console.log.

All are appended to. On a resume they are cut back to the checkpoint, so that no step is missing or doubled.
"""

import io
import logging
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary as summaries

from pcgrl.files import write_atomically, writing
from pcgrl.levels.pictures import png_bytes
from pcgrl.runs.folder import CONSOLE_LOG, EVAL_CSV, TENSORBOARD, TRAIN_CSV

EVENT_FILES = "events.out.tfevents.*.pcgrl"


def _append(path: Path, data: bytes) -> None:
    with writing(path), path.open("ab") as file:
        file.write(data)


class RunLogs:
    """Writes events itself: TensorBoard's own writer has a thread, which hides write errors and unflushed data."""

    def __init__(self, folder: Path, frames: int, event_sizes: Mapping[str, int]) -> None:
        """`frames` and `event_sizes` are those of the checkpoint that training goes on from."""
        self._folder, self._board = folder, folder / TENSORBOARD
        for name in (TRAIN_CSV, EVAL_CSV):
            _cut_table(folder / name, frames)
        with writing(self._board):
            self._board.mkdir(exist_ok=True)
            for path in self._board.glob(EVENT_FILES):
                if path.name not in event_sizes or path.is_symlink():
                    path.unlink()
                elif path.stat().st_size > event_sizes[path.name]:
                    os.truncate(path, event_sizes[path.name])
        self._events = self._board / EVENT_FILES.replace("*", str(time.time_ns()))
        self._event(0, file_version="brain.Event:2")
        # Tells a TensorBoard that is already open to forget the steps that were cut.
        self._event(frames + 1 if frames else 0, session_log=SessionLog(status=SessionLog.START))

    def row(self, table: str, frames: int, groups: Mapping[str, Mapping[str, float]]) -> None:
        """One row of a CSV file. In TensorBoard, each value is tagged with its group."""
        values = {name: value for group in groups.values() for name, value in group.items()}
        path = self._folder / table
        header = "" if path.exists() else ",".join(["frames", *values]) + "\n"
        cells = [f"{value:.7g}" if math.isfinite(value) else "" for value in values.values()]
        _append(path, (header + ",".join([str(frames), *cells]) + "\n").encode())
        scalars = [
            Summary.Value(tag=f"{prefix}/{name}", simple_value=value)
            for prefix, group in groups.items()
            for name, value in group.items()
            if math.isfinite(value)
        ]
        self._event(frames, summary=Summary(value=scalars))

    def image(self, tag: str, frames: int, image: Image.Image) -> None:
        encoded = Summary.Image(
            height=image.height, width=image.width, colorspace=3, encoded_image_string=png_bytes(image)
        )
        self._event(frames, summary=Summary(value=[Summary.Value(tag=tag, image=encoded)]))

    def text(self, tag: str, frames: int, text: str) -> None:
        """Indented, so that TensorBoard's Markdown shows it as it is."""
        self._event(frames, summary=summaries.text(tag, "\n".join(f"    {line}" for line in text.splitlines())))

    def sync(self) -> dict[str, int]:
        """Put everything on disk ahead of a checkpoint, and return the event files' sizes for it."""
        events = sorted(self._board.glob(EVENT_FILES))
        for path in (self._folder / TRAIN_CSV, self._folder / EVAL_CSV, self._events):
            if path.exists():
                with writing(path), path.open("ab") as file:
                    os.fsync(file.fileno())
        return {path.name: path.stat().st_size for path in events}

    def _event(self, step: int, **content: object) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
        _append(self._events, record.getvalue())


def _cut_table(path: Path, frames: int) -> None:
    """Drop the rows after `frames`, and a last line that was only half written."""
    if not path.exists():
        return
    with writing(path):
        lines = path.read_bytes().split(b"\n")[:-1]
        kept = [line for line in lines[1:] if not (first := line.split(b",")[0]).isdigit() or int(first) <= frames]
        if kept:
            write_atomically(path, b"\n".join([lines[0], *kept, b""]))
        else:
            path.unlink()


class _ConsoleLog(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        # On a full disk, the next checkpoint or row reports it.
        with suppress(OSError), self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(self.format(record) + "\n")


@contextmanager
def console_log(folder: Path) -> Iterator[None]:
    """Copy the package's messages into the run."""
    log, handler = logging.getLogger("pcgrl"), _ConsoleLog(folder / CONSOLE_LOG)
    level = log.level
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
