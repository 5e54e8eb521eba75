"""A job is one run or baseline of a sweep. Where it stands follows from its files alone."""

import hashlib
import math
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from pcgrl.errors import InputError
from pcgrl.files import MAX_TABLE_BYTES, read_bytes, read_table, write_json
from pcgrl.runs.folder import EVAL
from pcgrl.runs.score_logs import evaluations, frames_trained
from pcgrl.validation import StrictModel, check_format_version

SWEEP_FORMAT_VERSION = 1


class Outcome(StrictModel):
    """How a job last ended. It lies beside the job's folder, which a run that fails early does not leave behind."""

    format_version: int = SWEEP_FORMAT_VERSION
    state: Literal["done", "failed"]
    error: str = ""
    evaluation: dict[str, Any] = {}  # noqa: RUF012
    scores: str = ""
    """The name of its *_scores.json, and that file's checksum."""
    sha256: str = ""


def beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(folder.name + suffix)


def read_outcome(folder: Path) -> Outcome | None:
    """A damaged one counts as none, since the job writes it again."""
    path = beside(folder, ".json")
    try:
        table = read_table(path)
    except InputError:
        return None
    if type(version := table.get("format_version")) is int:
        check_format_version(version, SWEEP_FORMAT_VERSION, path)
    with suppress(InputError):
        return Outcome.parse(table)
    return None


def checksum(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, MAX_TABLE_BYTES)).hexdigest() if path.is_file() else "missing"


class Job(NamedTuple):
    name: str
    folder: Path
    settings: dict[str, Any]
    evaluation: dict[str, Any]
    frames: int = 0
    """That it is to train for."""
    agent: str = "policy"
    pause_at: float = math.inf

    @property
    def log(self) -> Path:
        return beside(self.folder, ".log")

    def lock(self, timeout: float) -> FileLock:
        return FileLock(beside(self.folder, ".lock"), timeout=timeout)

    @property
    def is_running(self) -> bool:
        try:
            with suppress(PermissionError):
                if beside(self.folder, ".lock").exists():
                    with self.lock(0):
                        pass
        except Timeout:
            return True
        return False

    @property
    def scores_path(self) -> Path | None:
        """If it is done, on this job's terms, and nothing has replaced its scores since."""
        outcome = read_outcome(self.folder)
        if outcome is None or outcome.state != "done" or outcome.evaluation != self.evaluation:
            return None
        path = self.folder / EVAL / Path(outcome.scores).name
        return path if checksum(path) == outcome.sha256 else None

    @property
    def error(self) -> str | None:
        outcome = read_outcome(self.folder)
        return outcome.error if outcome and outcome.state == "failed" else None

    @property
    def share_trained(self) -> float:
        return min(1, frames_trained(self.folder) / max(1, min(self.frames, self.pause_at)))

    def evaluation_from(self, frames: float) -> dict[str, float] | None:
        """Training's first evaluation at or after these frames."""
        with suppress(InputError):
            return next((row for row in evaluations(self.folder) if row["frames"] >= frames), None)
        return None

    @property
    def needs_work(self) -> bool:
        return not (self.scores_path or (self.pause_at < math.inf and self.evaluation_from(self.pause_at)))

    def record(self, outcome: Outcome | None) -> None:
        if outcome:
            write_json(beside(self.folder, ".json"), outcome.model_dump())
        else:
            beside(self.folder, ".json").unlink(missing_ok=True)

    def fail(self, error: str) -> None:
        self.record(Outcome(state="failed", error=error))
