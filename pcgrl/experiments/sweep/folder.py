"""A sweep as its folder and its spec show it: its trials, their jobs, and where each stands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pcgrl.errors import InputError
from pcgrl.experiments.sweep.jobs import Job
from pcgrl.experiments.sweep.manifest import MANIFEST, Manifest, TrialRecord, read_manifest, write_manifest
from pcgrl.experiments.sweep.plan import Planner
from pcgrl.experiments.sweep.spec import Trial, digest
from pcgrl.files import PARTIAL_SUFFIX, read_table
from pcgrl.runs.folder import LOCK
from pcgrl.runs.score_logs import frames_trained


class Sweep:
    def __init__(self, planner: Planner) -> None:
        """Reads what the folder holds. A search has only the trials that it has chosen so far."""
        self.planner, self.spec, self.folder = planner, planner.spec, planner.folder
        spec, stored = self.spec, self._stored()
        space = {axis.name: [axis.choices, axis.range and axis.range.log] for axis in spec.axes}
        self._space = digest(space) if spec.search else None
        if stored and (stored.space != self._space or stored.dev != planner.dev) and not (stored.dev and planner.dev):
            raise InputError(
                f"{self.folder} holds another sweep, or a search over other values. "
                "Give this one another name or --out, or delete that folder."
            )
        chosen = stored.trials if stored and stored.space == self._space else []
        self.trials: list[Trial] = []
        self.runs: list[list[Job]] = []
        self.baselines: dict[Path, Job] = {}
        for trial in [spec.trial(record.labels) for record in chosen] if spec.search else spec.known_trials():
            self.add(trial)
        self.pruned = {number for number, record in enumerate(chosen) if record.pruned}

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.runs.append(self.planner.runs(trial))
        self.baselines |= {job.folder: job for job in self.planner.baselines(self.runs[-1][0])}

    @property
    def jobs(self) -> list[Job]:
        return [*(job for jobs in self.runs for job in jobs), *self.baselines.values()]

    def save(self) -> None:
        spec = self.spec
        manifest = Manifest(
            name=spec.name,
            dev=self.planner.dev,
            seeds=spec.seeds,
            score=spec.score,
            space=self._space,
            trials=[TrialRecord(labels=t.labels, pruned=number in self.pruned) for number, t in enumerate(self.trials)],
            baselines=[folder.name for folder in self.baselines],
        )
        write_manifest(self.folder, manifest)

    def score_of(self, job: Job) -> float | None:
        return read_table(path)["scores"][self.spec.score] if (path := job.scores_path) else None

    def states(self, queued: dict[Path, str]) -> list[dict[str, Any]]:
        """A row for each run. `queued` holds Slurm's states."""
        rows = []
        for number, (trial, jobs) in enumerate(zip(self.trials, self.runs, strict=True)):
            for job in jobs:
                frames, error = frames_trained(job.folder), job.error
                signs = {
                    "done": job.scores_path,
                    "running": queued.get(job.folder) == "RUNNING" or job.is_running,
                    "queued": job.folder in queued,
                    "pruned": number in self.pruned,
                    "failed": error is not None,
                    "unfinished": frames,
                    "waiting": True,
                }
                state = next(state for state, holds in signs.items() if holds)
                rows.append(
                    {"trial": trial.name, "seed": job.settings["seed"], "state": state}
                    | {"frames": frames, "total_frames": job.frames, self.spec.score: self.score_of(job)}
                    | {"run": str(job.folder), "error": error}
                )
        search = self.spec.search
        for number in range(len(self.trials), search.trials if search else 0):
            unknown = dict.fromkeys(("total_frames", self.spec.score, "run", "error"))
            rows += [
                {"trial": f"Optuna's choice {number + 1}", "seed": seed, "state": "waiting", "frames": 0} | unknown
                for seed in self.spec.seeds
            ]
        return rows

    def _stored(self) -> Manifest | None:
        if (self.folder / MANIFEST).exists():
            return read_manifest(self.folder)
        others = [path for path in self.folder.glob("*") if path.name != LOCK and path.suffix != PARTIAL_SUFFIX]
        if others or self.folder.is_file():
            raise InputError(f"{self.folder} holds other files and is not a sweep. Give it another name or --out.")
        return None


@contextmanager
def claim_sweep(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another `pcgrl sweep` is working in {folder}. Follow it with --status.") from None
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a sweep's folder: {error.strerror}.") from None
    with lock:
        yield
