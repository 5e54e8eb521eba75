"""What training logs, in a run's CSV files and TensorBoard events."""

import math
from collections.abc import Mapping
from typing import Any

from PIL import Image
from stable_baselines3.common.logger import TensorBoardOutputFormat
from tensorboard.compat.proto.summary_pb2 import Summary
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard import summary as summaries

from pcgrl.levels.pictures import png_bytes
from pcgrl.runs.event_log import EventLog
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.score_logs import ScoreLog


class RunLogs:
    """Writes a run's logs. It first cuts them back to the checkpoint being resumed, so that no step is doubled."""

    def __init__(self, folder: RunFolder, frames: int, event_sizes: Mapping[str, int]) -> None:
        self._tables, self._events = (folder.training_log, folder.evaluation_log), folder.events
        for table in self._tables:
            table.cut(frames)
        self._events.cut(event_sizes)
        self._events.start(frames)

    def row(self, table: ScoreLog, frames: int, groups: Mapping[str, Mapping[str, float]]) -> None:
        """Add one row to a CSV file. In TensorBoard, each value is tagged with its group."""
        table.append({"frames": frames} | {name: value for group in groups.values() for name, value in group.items()})
        scalars = [
            Summary.Value(tag=f"{prefix}/{name}", simple_value=value)
            for prefix, group in groups.items()
            for name, value in group.items()
            if math.isfinite(value)
        ]
        self._events.add_summary(Summary(value=scalars), frames)

    def image(self, tag: str, frames: int, image: Image.Image) -> None:
        encoded = Summary.Image(
            height=image.height, width=image.width, colorspace=3, encoded_image_string=png_bytes(image)
        )
        self._events.add_summary(Summary(value=[Summary.Value(tag=tag, image=encoded)]), frames)

    def text(self, tag: str, frames: int, text: str) -> None:
        """Add text to TensorBoard, indented so that it is not read as Markdown."""
        self._events.add_summary(summaries.text(tag, "\n".join(f"    {line}" for line in text.splitlines())), frames)

    def sync(self) -> None:
        """Flush the logs to disk. It is called before each checkpoint."""
        for table in self._tables:
            table.sync()
        self._events.sync()


class BoardOutput(TensorBoardOutputFormat):
    """Stable-baselines3's TensorBoard output, which callbacks log to, writing into the run's own event file."""

    def __init__(self, events: EventLog) -> None:
        self.writer, self._is_closed = _RunSummaryWriter(events), False


class _RunSummaryWriter(SummaryWriter):
    """Writes into the run's event file, since a second file would stop TensorBoard from following the first."""

    def __init__(self, events: EventLog) -> None:
        self._events = events
        super().__init__(str(events.path))
        self.file_writer = self  # type: ignore[assignment]

    def _get_file_writer(self) -> Any:
        return self

    def add_summary(self, summary: Summary, global_step: int | None = None, walltime: float | None = None) -> None:
        self._events.add_summary(summary, global_step)
