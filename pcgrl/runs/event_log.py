"""A run's tensorboard/: event files that training adds to, and cuts back to a checkpoint when it resumes."""

import io
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pcgrl.files import writing
from pcgrl.runs.record import RunRecord

_NAME = r"events\.out\.tfevents\.[0-9]{19}\.pcgrl"


class EventLog:
    """Writes TensorBoard events directly. TensorBoard's own writer uses a thread, which hides write errors.

    Files are emptied and never deleted, since an open TensorBoard stops at a file that has gone.
    """

    def __init__(self, path: Path, record: RunRecord) -> None:
        self.path, self._record = path, record
        self._current: Path | None = None

    def named_like_ours(self) -> list[Path]:
        return sorted(path for path in self.path.glob("*") if re.fullmatch(_NAME, path.name) and not path.is_symlink())

    def files(self) -> list[Path]:
        """The event files that the run's record lists as training's."""
        ours = self._record.files()
        return [path for path in self.named_like_ours() if path in ours]

    def sizes(self) -> dict[str, int]:
        """Each event file's size in bytes. A checkpoint stores these for `cut`."""
        return {path.name: path.stat().st_size for path in self.files()}

    def cut(self, sizes: Mapping[str, int]) -> None:
        """Truncate the event files to a checkpoint's `sizes`. The files that it names are known to be training's."""
        self._record.enter(path for path in self.named_like_ours() if path.name in sizes)
        for name, size in self.sizes().items():
            if size > sizes.get(name, 0):
                with writing(self.path / name):
                    os.truncate(self.path / name, sizes.get(name, 0))

    def start(self, frames: int) -> None:
        """Begin a new file, for the steps after `frames`."""
        from tensorboard.compat.proto.event_pb2 import SessionLog

        # TensorBoard reads files in the order of their names, and clocks can go back.
        number = max([time.time_ns(), *(int(path.name.split(".")[3]) + 1 for path in self.named_like_ours())])
        self._current = self.path / f"events.out.tfevents.{number:019d}.pcgrl"
        self._record.enter([self._current])
        with writing(self.path):
            self.path.mkdir(exist_ok=True)
        self._write(0, file_version="brain.Event:2")
        # Tells a TensorBoard that is already open to forget the steps that were cut.
        self._write(frames + 1 if frames else 0, session_log=SessionLog(status=SessionLog.START))

    def add_summary(self, summary: Any, frames: int | None = None) -> None:
        """Append `summary`, which is TensorBoard's Summary protocol buffer."""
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
