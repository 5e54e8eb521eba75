"""`pcgrl.sweep`: check a spec, finish what is unfinished, and compare."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from pcgrl.cores import available_cores
from pcgrl.errors import InputError, PcgrlError, unknown_name
from pcgrl.experiments.sweep.folder import Sweep, claim_sweep
from pcgrl.experiments.sweep.job_planner import JobPlanner, check_unchanged
from pcgrl.experiments.sweep.local import LocalExecutor
from pcgrl.experiments.sweep.manifest import COMPARISON
from pcgrl.experiments.sweep.scheduler import Executor, Scheduler
from pcgrl.experiments.sweep.slurm import SlurmExecutor, check_slurm, queued_jobs
from pcgrl.experiments.sweep.spec import SweepSpec, Trial, read_sweep_spec
from pcgrl.files import PathLike, as_path
from pcgrl.optional_packages import require_package
from pcgrl.runs.folder import RUNS
from pcgrl.runs.settings import TrainSettings
from pcgrl.stop_request import Stopped, StopRequest

EXECUTORS = ("local", "slurm")
DEV_TRIALS = 3
MOST_LISTED_FAILURES = 10

log = logging.getLogger("pcgrl")


def sweep(
    spec: PathLike,
    *,
    out: PathLike | None = None,
    executor: str = "local",
    workers: int | None = None,
    dry_run: bool = False,
    dev: bool = False,
    status: bool = False,
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Train and evaluate every run of the TOML file `spec` that is not done, and return the comparison's table.

    With `dry_run` or `status` it starts nothing, and returns a row for each run. If a run failed, it raises PcgrlError
    after comparing the others.
    """
    if executor not in EXECUTORS:
        raise unknown_name("executor", executor, EXECUTORS)
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise InputError(f"--workers must be a whole number from 1 up, not {workers!r}.")
    parsed = read_sweep_spec(as_path(spec, "spec"))
    folder = RUNS / parsed.name if out is None else as_path(out, "out")
    real = planner = JobPlanner(parsed, folder)
    if dev:
        study = parsed.study and parsed.study.model_copy(update={"trials": min(DEV_TRIALS, parsed.study.trials)})
        planner = JobPlanner(
            parsed._replace(study=study), Path(f"{folder if folder.name else folder.resolve()}_dev"), True
        )
    if executor == "slurm" and not (dry_run or status):
        check_slurm(planner.folder)

    def check(trial: Trial) -> None:
        with _quiet():
            real.check(trial, on_this_machine=executor == "local")

    if not status:
        if parsed.study:
            require_package("Optuna", "[search]")
        for trial in parsed.known_trials():
            check(trial)
    found = Sweep(planner)
    if not (status or dev):
        for job in found.jobs:
            check_unchanged(job)
    if dry_run and not status:
        found.claim_files()
    if status or dry_run:
        return _states(found)
    with claim_sweep(planner.folder):
        # A dev sweep tests the spec as it now is, so it starts afresh.
        found = Sweep(planner, afresh=dev)
        found.claim_files()
        if dev:
            found.delete_earlier_jobs()
            found.claim_files()
        found.save()
        runner = _executor(executor, planner.spec, planner.folder, workers)
        with StopRequest() as stop:
            scheduler = Scheduler(found, runner, stop, progress)
            try:
                scheduler.run(check)
            except Stopped:
                raise Stopped(runner.close()) from None
            finally:
                runner.close()
        return _conclude(found, scheduler)


def _states(found: Sweep) -> list[dict[str, Any]]:
    try:
        queued = queued_jobs(found.folder, found.jobs)
    except PcgrlError as error:
        log.warning("%s", error)
        queued = {}
    return found.states(queued)


def _executor(name: str, spec: SweepSpec, folder: Path, workers: int | None) -> Executor:
    threads = max(TrainSettings.parse(trial.settings).threads or 1 for trial in spec.known_trials())
    if name == "slurm":
        if spec.slurm.cpus and spec.slurm.cpus < threads:
            log.warning("threads is %d, but a job has only %d cpu(s) and will use no more.", threads, spec.slurm.cpus)
        log.info("Sweeping into %s, through Slurm.", folder)
        return SlurmExecutor(folder, spec.slurm, workers, threads)
    cores = available_cores()
    most = max(1, cores // threads)
    if workers and workers > most:
        log.warning("%d core(s) fit only %d run(s) of %d thread(s) at once.", cores, most, threads)
    workers = min(most, workers or most)
    log.info("Sweeping into %s, %d run(s) at a time.", folder, workers)
    return LocalExecutor(workers, min(cores, threads))


def _conclude(found: Sweep, scheduler: Scheduler) -> list[dict[str, Any]]:
    from pcgrl.experiments.compare.comparison import compare

    has_scores = any(job.scores_path for jobs in found.runs for job in jobs)
    rows = compare(found.folder) if has_scores else []
    if failed := scheduler.failed:
        listing = "".join(f"\n  {job.name}: {job.error}" for job in failed[:MOST_LISTED_FAILURES])
        if len(failed) > MOST_LISTED_FAILURES:
            listing += "\n  ..."
        others = f" The others are compared in {found.folder / COMPARISON}." if has_scores else ""
        raise PcgrlError(f"{len(failed)} job(s) failed, and the same command tries them again.{others}{listing}")
    return rows


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the messages of checking a trial, since each run repeats them in its own log."""

    def is_news(record: logging.LogRecord) -> bool:
        return record.getMessage().startswith("Compiling")

    log.addFilter(is_news)
    try:
        yield
    finally:
        log.removeFilter(is_news)
