"""A job is one run or baseline of a sweep. Its state is read from its files, so it survives a kill."""

import hashlib
import math
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from pcgrl.errors import InputError
from pcgrl.files import MAX_TABLE_BYTES, read_bytes, read_table, write_json
from pcgrl.migrations.sweeps import SWEEP_FORMAT_VERSION, migrate_outcome
from pcgrl.output_folder import FileInTheWay, check_writable
from pcgrl.runs.folder import RunFolder
from pcgrl.validation import StrictModel

_JOB_FILES = (".json", ".log", ".lock", ".slurm")


class Outcome(StrictModel):
    """How a job last ended. Its file is beside the job's folder, since a run that fails early leaves no folder."""

    format_version: int = SWEEP_FORMAT_VERSION
    state: Literal["done", "failed"]
    error: str = ""
    evaluation: dict[str, Any] = {}  # noqa: RUF012
    scores: str = ""
    """The name of its *_scores.json, and that file's checksum. For a suite, those of its first case."""
    sha256: str = ""


def beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(folder.name + suffix)


def read_outcome(folder: Path) -> Outcome | None:
    """The outcome of the job in `folder`. None if there is none, or if it is damaged."""
    path = beside(folder, ".json")
    try:
        table = read_table(path)
    except InputError:
        return None
    if type(table.get("format_version")) is int:
        table = migrate_outcome(table, path)
    with suppress(InputError):
        return Outcome.parse(table)
    return None


def _is_job_file(path: Path, is_listed: bool) -> bool:
    """Whether pcgrl may replace this file: it is empty, or sweep.json lists its job and it is still readable."""
    if path.is_symlink() or not path.is_file():
        return False
    if not path.stat().st_size:
        return True
    if not is_listed or path.suffix == ".lock":
        return False
    if path.suffix == ".json":
        return read_outcome(path.with_suffix("")) is not None
    if path.suffix == ".slurm":
        return re.fullmatch(rb"[\d_]+", read_bytes(path, MAX_TABLE_BYTES)) is not None
    return True


def claim_job_files(folder: Path, is_listed: bool) -> None:
    """Check that pcgrl may write the files beside a job's folder. `is_listed` says that sweep.json has the job."""
    check_writable(folder)
    for path in (beside(folder, suffix) for suffix in _JOB_FILES):
        if os.path.lexists(path) and not _is_job_file(path, is_listed):
            raise in_the_way(path)


def remove_job_files(folder: Path) -> None:
    for path in (beside(folder, suffix) for suffix in _JOB_FILES):
        if _is_job_file(path, is_listed=True):
            path.unlink()


def in_the_way(path: Path) -> FileInTheWay:
    return FileInTheWay(
        path, "is in the way: pcgrl did not write it, or it has changed. Move it, or give another --out."
    )


def checksum(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, MAX_TABLE_BYTES)).hexdigest() if path.is_file() else "missing"


class SweepJob(NamedTuple):
    name: str
    folder: Path
    settings: dict[str, Any]
    evaluation: dict[str, Any]
    frames: int = 0
    """How many frames it is to train for."""
    agent: str = "policy"
    pause_at: float = math.inf
    definitions: dict[str, list[str]] | None = None
    """The user's own network and reward, from `pack_definitions`."""
    beside_run: str | None = None
    """For the blind agent: the folder of the trained run whose aids it has, and whose shares of actions it may take."""

    @property
    def files(self) -> RunFolder:
        return RunFolder(self.folder)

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
        """The job's *_scores.json. None unless it finished with these evaluation terms, and the file is unchanged."""
        outcome = read_outcome(self.folder)
        if outcome is None or outcome.state != "done" or outcome.evaluation != self.evaluation:
            return None
        path = self.files.evaluations / Path(outcome.scores).name
        return path if checksum(path) == outcome.sha256 else None

    @property
    def error(self) -> str | None:
        outcome = read_outcome(self.folder)
        return outcome.error if outcome and outcome.state == "failed" else None

    @property
    def share_trained(self) -> float:
        return min(1, self.files.training_log.last_frames() / max(1, min(self.frames, self.pause_at)))

    def evaluation_from(self, frames: float) -> dict[str, float] | None:
        """Training's first evaluation at or after these frames."""
        with suppress(InputError):
            return next((row for row in self.files.evaluation_log.rows() if row["frames"] >= frames), None)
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
