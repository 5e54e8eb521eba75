"""Gives a sweep's jobs to an executor: a grid's all at once, and an Optuna study's a few trials at a time."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Protocol

from pcgrl.errors import InputError
from pcgrl.eval.attainment import score_text
from pcgrl.experiments.sweep.definitions import pack_definitions
from pcgrl.experiments.sweep.folder import Sweep
from pcgrl.experiments.sweep.jobs import SweepJob
from pcgrl.experiments.sweep.spec import Trial
from pcgrl.experiments.sweep.study import RUNGS, StudyResult, is_poor, proposals
from pcgrl.files import writing
from pcgrl.generators.blind import BLIND
from pcgrl.progress import Progress
from pcgrl.stop_request import StopRequest

log = logging.getLogger("pcgrl")


class Executor(Protocol):
    """Where jobs run: `LocalExecutor` or `SlurmExecutor`."""

    def submit(self, jobs: Sequence[SweepJob]) -> None: ...
    def wait(self) -> list[tuple[SweepJob, str]]: ...
    def close(self) -> str: ...


class Scheduler:
    def __init__(self, sweep: Sweep, executor: Executor, stop: StopRequest, progress: bool) -> None:
        self._sweep, self._executor, self._stop, self._progress = sweep, executor, stop, progress
        self.failed: list[SweepJob] = []

    def run(self, check: Callable[[Trial], None]) -> None:
        """Run all of the sweep's jobs. `check` raises InputError for a trial that cannot be run."""
        sweep = self._sweep
        if study := sweep.spec.study:
            results: list[StudyResult] = []
            for first in range(0, study.trials, study.parallel):
                wanted = min(study.trials, first + study.parallel)
                while len(sweep.trials) < wanted and self._choose(results, check):
                    pass
                results += self._try(range(first, min(wanted, len(sweep.trials))), results, study.prune)
                if len(sweep.trials) < wanted:
                    log.info("The search ends after %d trials: it finds no others that can run.", len(sweep.trials))
                    break
        kept = [job for number, jobs in enumerate(sweep.runs) if number not in sweep.pruned for job in jobs]
        self._run([*kept, *(job for job in sweep.baselines.values() if job.agent != BLIND)])
        self._run(list(self._blind_jobs()))

    def _blind_jobs(self) -> Iterator[SweepJob]:
        """Each goes beside the first of its runs that has not failed, since it needs a trained policy's shares."""
        failed = {job.folder for job in self.failed}
        for job in self._sweep.baselines.values():
            runs = [run for run in self._sweep.runs_beside[job.folder] if run.folder not in failed]
            if job.agent == BLIND and runs:
                # The run's settings name the network that the worker needs to open it.
                yield job._replace(settings=runs[0].settings, beside_run=str(runs[0].folder))

    def _choose(self, results: Sequence[StudyResult], check: Callable[[Trial], None]) -> bool:
        """Add Optuna's next new trial that can be run. Returns False if it finds none."""
        sweep = self._sweep
        seen = [trial.labels for trial in sweep.trials]
        for labels in proposals(sweep.spec, len(sweep.trials), results):
            self._stop.check()
            if labels in seen:
                continue
            seen.append(labels)
            try:
                check(trial := sweep.spec.trial(labels))
            except InputError as error:
                log.info("Passing over a choice. %s", error)
                continue
            sweep.add(trial)
            sweep.claim_files()
            sweep.save()
            log.info("Trial %d is %s.", len(sweep.trials), trial.name)
            return True
        return False

    def _try(self, numbers: Sequence[int], earlier: Sequence[StudyResult], prune: bool) -> list[StudyResult]:
        """Train these trials, pausing at each rung to stop the poor ones. Pauses change no result."""
        sweep, score = self._sweep, self._sweep.spec.score
        at_rungs: dict[int, dict[int, float]] = {number: {} for number in numbers}
        for rung, share in enumerate(RUNGS if prune else ()):
            jobs = {n: [job._replace(pause_at=share * job.frames) for job in sweep.runs[n]] for n in numbers}
            self._run([job for number in numbers if number not in sweep.pruned for job in jobs[number]])
            for number in numbers:
                if (mean := _mean([_score_in_training(job, score) for job in jobs[number]])) is None:
                    continue
                at_rungs[number][rung] = mean
                is_open = number not in sweep.pruned and any(job.needs_work for job in sweep.runs[number])
                if is_open and is_poor(sweep.spec, at_rungs[number], earlier):
                    sweep.pruned.add(number)
                    sweep.save()
                    log.info("Stopping %s early: %s %.3f is below the median.", sweep.trials[number].name, score, mean)
        self._run([job for number in numbers if number not in sweep.pruned for job in sweep.runs[number]])
        finals = {number: _mean([sweep.score_of(job)[1] for job in sweep.runs[number]]) for number in numbers}
        return [
            StudyResult(
                sweep.trials[number].labels, at_rungs[number], None if number in sweep.pruned else finals[number]
            )
            for number in numbers
            if number in sweep.pruned or finals[number] is not None
        ]

    def _run(self, jobs: Sequence[SweepJob]) -> None:
        """Run the jobs that are not done, and wait for them. A job that has failed is not retried by this command."""
        failed = {job.folder for job in self.failed}
        going = {job.folder: job for job in jobs if job.folder not in failed and job.needs_work}
        if not (total := len(going)):
            return
        for job in going.values():
            with writing(job.folder):
                job.folder.parent.mkdir(exist_ok=True)
                job.record(None)
        self._stop.check()
        self._executor.submit([job._replace(definitions=pack_definitions(job.settings)) for job in going.values()])
        before = sum(job.share_trained for job in going.values()) / total
        with Progress("Sweeping", self._progress, before) as bar:
            while going:
                ended = self._executor.wait()
                self._stop.check()
                for job, problem in ended:
                    del going[job.folder]
                    self._report(job, problem)
                # Jobs start in order, so the later ones of a long list need no look.
                started = sum(job.share_trained for job in list(going.values())[:256])
                bar.update((total - len(going) + started) / total, f"{total - len(going)} of {total} jobs have ended")

    def _report(self, job: SweepJob, problem: str) -> None:
        if job.scores_path:
            name, score = self._sweep.score_of(job)
            log.info("Done: %s (%s %s).", job.name, name, score_text(name, score) or "n/a")
        elif job.needs_work:
            if job.error is None:
                job.fail(problem)
            self.failed.append(job)
            log.warning("Failed: %s. %s See %s.", job.name, job.error, job.log)


def _score_in_training(job: SweepJob, score: str) -> float | None:
    """At the job's pause. A run that reached its stop_at before then has its last score."""
    row = job.evaluation_from(job.pause_at)
    if row is None and job.scores_path:
        row = job.evaluation_from(job.files.evaluation_log.last_frames())
    return row.get(score) if row else None


def _mean(scores: Sequence[float | None]) -> float | None:
    """The mean over seeds. None unless every seed has a score."""
    known = [score for score in scores if score is not None and math.isfinite(score)]
    return fmean(known) if len(known) == len(scores) else None
