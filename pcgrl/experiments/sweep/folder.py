"""A sweep's folder: its trials, their jobs, and the state of each."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pcgrl.errors import InputError
from pcgrl.eval.attainment import score_in_place_of
from pcgrl.experiments.compare.outputs import NAMES
from pcgrl.experiments.compare.scored import read_scored
from pcgrl.experiments.sweep.job_planner import JobPlanner, claim_job_folder
from pcgrl.experiments.sweep.jobs import SweepJob, claim_job_files, in_the_way, remove_job_files
from pcgrl.experiments.sweep.manifest import COMPARISON, MANIFEST, Manifest, TrialRecord, read_manifest, write_manifest
from pcgrl.experiments.sweep.spec import Trial
from pcgrl.files import PARTIAL_SUFFIX, writing
from pcgrl.migrations.digests import digest
from pcgrl.output_folder import OutputFolder
from pcgrl.runs.folder import LOCK, RunFolder


class Sweep:
    """The jobs that a spec asks for in a folder. An Optuna study has only the trials that it has chosen so far."""

    def __init__(self, planner: JobPlanner, afresh: bool = False) -> None:
        self.planner, self.folder, self.spec = planner, planner.folder, planner.spec
        stored, spec = self._stored(), planner.spec
        if stored and not afresh:
            self.planner = planner._replace(defaults_version=stored.defaults_version)
        space = {axis.name: [axis.choices, axis.range and axis.range.log] for axis in spec.axes}
        self._space = digest(space) if spec.study else None
        if stored and (stored.space != self._space or stored.dev != planner.dev) and not (stored.dev and planner.dev):
            raise InputError(
                f"{self.folder} holds another sweep, or a search over other values. "
                "Give this one another name or --out, or delete that folder."
            )
        chosen = stored.trials if stored and stored.space == self._space and not afresh else []
        self._listed = set(stored.job_folders(self.folder)) if stored else set()
        self.trials: list[Trial] = []
        self.runs: list[list[SweepJob]] = []
        self.baselines: dict[Path, SweepJob] = {}
        self.runs_beside: dict[Path, list[SweepJob]] = {}
        """By a baseline's folder, the runs that it is the baseline of."""
        for trial in [spec.trial(record.labels) for record in chosen] if spec.study else spec.known_trials():
            self.add(trial)
        self.pruned = {number for number, record in enumerate(chosen) if record.pruned}

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.runs.append(self.planner.runs(trial))
        for job in self.planner.baselines(trial, self.runs[-1][0]):
            self.baselines.setdefault(job.folder, job)
            self.runs_beside.setdefault(job.folder, []).extend(self.runs[-1])

    def claim_files(self) -> None:
        """Check, before any work, that no user's file is where a job or the comparison will write."""
        for job in self.jobs:
            # A job that was taken out of the spec and put back has left its folder behind.
            claim_job_files(job.folder, job.folder in self._listed or job.folder.is_dir())
            if job.agent == "policy" and not job.files.has_settings and (others := job.files.other_files()):
                raise in_the_way(others[0])
            if job.folder.exists() and job.needs_work:
                claim_job_folder(job)
        OutputFolder(self.folder / COMPARISON).claim(NAMES)

    def delete_earlier_jobs(self) -> None:
        """Delete what the jobs of an earlier --dev sweep wrote, and leave any other file."""
        runs = [RunFolder(folder) for folder in self._listed if RunFolder(folder).has_settings]
        for run in runs:
            run.check_ours(replacing=True)
        with writing(self.folder):
            for folder in self._listed:
                RunFolder(folder).remove_evaluations()
                remove_job_files(folder)
            for run in runs:
                run.delete()
                (run.path / LOCK).unlink(missing_ok=True)
        for folder in self._listed:
            for path in (RunFolder(folder).evaluations, folder, folder.parent):
                with suppress(OSError):
                    path.rmdir()

    @property
    def jobs(self) -> list[SweepJob]:
        return [*(job for jobs in self.runs for job in jobs), *self.baselines.values()]

    def save(self) -> None:
        spec = self.spec
        manifest = Manifest(
            name=spec.name,
            dev=self.planner.dev,
            seeds=spec.seeds,
            score=spec.score,
            space=self._space,
            defaults_version=self.planner.defaults_version,
            trials=[TrialRecord(labels=t.labels, pruned=number in self.pruned) for number, t in enumerate(self.trials)],
            baselines=[folder.name for folder in self.baselines],
        )
        write_manifest(self.folder, manifest)

    def score_of(self, job: SweepJob) -> tuple[str, float | None]:
        """The name and value of the score that ranks the job: the spec's, unless that is 0 by construction."""
        if not (path := job.scores_path):
            return self.spec.score, None
        scored = read_scored(path)
        name = score_in_place_of(self.spec.score, scored.attained)
        return name, scored.scores[name]

    def states(self, queued: dict[Path, str]) -> list[dict[str, Any]]:
        """A row for each run. `queued` holds Slurm's states."""
        rows, scores = [], {job.folder: self.score_of(job) for jobs in self.runs for job in jobs}
        unscored = dict.fromkeys([self.spec.score, *(name for name, _ in scores.values())])
        for number, (trial, jobs) in enumerate(zip(self.trials, self.runs, strict=True)):
            for job in jobs:
                frames, error = job.files.training_log.last_frames(), job.error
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
                    | {"frames": frames, "total_frames": job.frames}
                    | unscored
                    | dict([scores[job.folder]])
                    | {"run": str(job.folder), "error": error}
                )
        study = self.spec.study
        for number in range(len(self.trials), study.trials if study else 0):
            unknown = dict.fromkeys(("total_frames", *unscored, "run", "error"))
            rows += [
                {"trial": f"Optuna's choice {number + 1}", "seed": seed, "state": "waiting", "frames": 0} | unknown
                for seed in self.spec.seeds
            ]
        return rows

    def _stored(self) -> Manifest | None:
        if (self.folder / MANIFEST).exists():
            return read_manifest(self.folder)
        if others := [self.folder] if self.folder.is_file() else _other_files(self.folder):
            raise InputError(
                f"{self.folder} is not a sweep, and {others[0]} is in the way. Give another name or --out."
            )
        return None


def _other_files(folder: Path) -> list[Path]:
    """The folder's files, except those that a killed start leaves behind."""
    return sorted(
        path
        for path in folder.glob("*")
        if not (path.suffix == PARTIAL_SUFFIX or (path.name == LOCK and not path.lstat().st_size))
    )


@contextmanager
def claim_sweep(folder: Path) -> Iterator[None]:
    """Lock the folder for one `pcgrl sweep`."""
    # Taking a lock empties its file.
    if os.path.lexists(folder / LOCK) and (folder / LOCK).lstat().st_size:
        raise in_the_way(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another `pcgrl sweep` is working in {folder}. Follow it with --status.") from None
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a sweep's folder: {error.strerror}.") from None
    with lock:
        yield
