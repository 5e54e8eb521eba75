"""A run's tensorboard/: event files that training adds to, and cuts back to a checkpoint when it resumes."""

import io
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pcgrl.files import writing
from pcgrl.runs import signatures


class EventLog:
    """It writes the events itself: TensorBoard's own writer has a thread, which hides write errors and unflushed data.

    Files are emptied and never deleted, since an open TensorBoard stops at a file that has gone.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._current: Path | None = None

    def files(self) -> list[Path]:
        named = (path for path in self.path.glob("*") if re.fullmatch(r"events\.out\.tfevents\.\d+\.pcgrl", path.name))
        return sorted(path for path in named if signatures.is_event_file(path))

    def sizes(self) -> dict[str, int]:
        """How far the files have got. A checkpoint keeps this for `cut`."""
        return {path.name: path.stat().st_size for path in self.files()}

    def cut(self, sizes: Mapping[str, int]) -> None:
        for name, size in self.sizes().items():
            if size > sizes.get(name, 0):
                with writing(self.path / name):
                    os.truncate(self.path / name, sizes.get(name, 0))

    def start(self, frames: int) -> None:
        """Begin a new file, for the steps after `frames`."""
        from tensorboard.compat.proto.event_pb2 import SessionLog

        # TensorBoard reads files in the order of their names, and clocks can go back.
        number = max([time.time_ns(), *(int(path.name.split(".")[3]) + 1 for path in self.files())])
        self._current = self.path / f"events.out.tfevents.{number}.pcgrl"
        with writing(self.path):
            self.path.mkdir(exist_ok=True)
        self._write(0, file_version="brain.Event:2")
        # Tells a TensorBoard that is already open to forget the steps that were cut.
        self._write(frames + 1 if frames else 0, session_log=SessionLog(status=SessionLog.START))

    def add_summary(self, summary: Any, frames: int | None = None) -> None:
        """`summary` is TensorBoard's protocol buffer."""
        self._write(int(frames or 0), summary=summary)

    def sync(self) -> None:
        if self._current:
            with writing(self._current), self._current.open("ab") as file:
                os.fsync(file.fileno())

    def _write(self, step: int, **content: object) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        assert self._current
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
        with writing(self._current), self._current.open("ab") as file:
            file.write(record.getvalue())
