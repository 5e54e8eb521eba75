"""Running jobs on a Slurm cluster, through submitit."""

import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError, PcgrlError
from pcgrl.experiments.sweep.jobs import SweepJob
from pcgrl.experiments.sweep.local import POLL_SECONDS, job_environment
from pcgrl.experiments.sweep.manifest import SLURM
from pcgrl.experiments.sweep.spec import Slurm
from pcgrl.files import write_atomically
from pcgrl.migrations.digests import digest
from pcgrl.optional_packages import require_package
from pcgrl.output_folder import check_writable
from pcgrl.runs.record import new_numbered_folder
from pcgrl.shell import command_line
from pcgrl.stop_request import StopRequest, stop_on_signals

SECONDS_BETWEEN_QUERIES = 10
# Slurm's default limit is 1,001.
MAX_ARRAY = 1000

log = logging.getLogger("pcgrl")


def check_slurm(sweep: Path) -> None:
    if missing := [command for command in ("sbatch", "srun", "squeue", "scontrol") if not shutil.which(command)]:
        raise InputError(
            f"There is no Slurm here: {missing[0]} was not found. Nothing was started. "
            "Run this on a cluster's login node, or leave out --executor slurm."
        )
    require_package("submitit", "--executor slurm")
    if special := set(str(sweep.resolve())) & set("%\\\n"):
        raise InputError(f"Slurm cannot write into a folder with {special.pop()!r} in its path. Give another --out.")
    check_writable(sweep / SLURM)
    try:
        _queue(sweep)
    except PcgrlError as error:
        raise InputError(f"{error} Nothing was started.") from None


def queued_jobs(sweep: Path, jobs: Sequence[SweepJob]) -> dict[Path, str]:
    """Slurm's state of each job that it holds, by the job's folder."""
    ids = {job.folder: found for job in jobs if (found := _id_of(job))}
    states = _queue(sweep) if ids and shutil.which("squeue") else {}
    return {folder: states[found] for folder, found in ids.items() if found in states}


class _Task:
    """What a Slurm job calls. When submitit's signal says that time is up, the run is saved, and then requeued."""

    def __call__(self, job: SweepJob) -> None:
        from submitit.core.job_environment import JobEnvironment

        number, caught = signal.Signals[f"SIG{JobEnvironment.USR_SIG}"], []

        def time_is_up(*arguments: Any) -> None:
            caught.append(arguments)
            stop.requested = True

        with stop_on_signals(), StopRequest() as stop, job.log.open("ab") as file:
            requeue: Any = signal.signal(number, time_is_up)
            os.dup2(file.fileno(), 2)
            from pcgrl.experiments.sweep.worker import log_to_stderr, work

            log_to_stderr()
            work(job, stop)
        if caught and job.needs_work and job.error is None:
            requeue(*caught[0])

    def checkpoint(self, job: SweepJob) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, job)


class SlurmExecutor:
    """Runs jobs through Slurm. They outlive this command, and the next one waits for them rather than resubmit."""

    def __init__(self, sweep: Path, resources: Slurm, workers: int | None, threads: int) -> None:
        import submitit

        self._sweep, self._jobs = sweep, list[SweepJob]()
        self._asked_at, self._gone = 0.0, set[Path]()
        # Submitit names its files by job id and replaces any that is there, so each command gets a new folder.
        folder = new_numbered_folder(sweep.resolve() / SLURM)
        self._executor = submitit.SlurmExecutor(
            folder, max_num_timeout=resources.requeues, python=f"{shlex.quote(sys.executable)} -P"
        )
        parameters = {
            "job_name": _job_name(sweep),
            "time": resources.time,
            "signal_delay_s": min(300, 15 * resources.time),
            "cpus_per_task": resources.cpus or threads,
            "mem": resources.memory_gb and f"{round(resources.memory_gb * 1024)}M",
            "gpus_per_node": resources.gpus,
            "array_parallelism": workers,
            "setup": [f"export {name}={shlex.quote(value)}" for name, value in job_environment(threads).items()],
            **resources.model_dump(include={"partition", "account", "qos", "constraint"}),
        }
        self._executor.update_parameters(
            **{name: value for name, value in parameters.items() if value},
            # Clusters that enforce wckeys refuse submitit's own.
            wckey=None,
            additional_parameters={"requeue": True},
        )

    def submit(self, jobs: Sequence[SweepJob]) -> None:
        from submitit.core.utils import FailedJobError

        held = queued_jobs(self._sweep, jobs)
        if held:
            log.info("Slurm still has %d of these jobs, so waiting for them.", len(held))
        new = [job for job in jobs if job.folder not in held]
        for first in range(0, len(new), MAX_ARRAY):
            part = new[first : first + MAX_ARRAY]
            try:
                submitted = self._executor.map_array(_Task(), part)
            except FailedJobError as error:
                raise InputError(f"Slurm refused the jobs ({_last_line(error)}). Check [slurm] in the spec.") from None
            for job, handle in zip(part, submitted, strict=True):
                write_atomically(_id_file(job), handle.job_id)
            log.info("Submitted %d job(s) to Slurm as %s.", len(part), submitted[0].job_id.partition("_")[0])
        self._jobs += jobs
        self._gone.clear()

    def wait(self) -> list[tuple[SweepJob, str]]:
        time.sleep(POLL_SECONDS)
        if time.monotonic() - self._asked_at < SECONDS_BETWEEN_QUERIES:
            return []
        self._asked_at = time.monotonic()
        try:
            held = queued_jobs(self._sweep, self._jobs)
        except PcgrlError as error:
            log.warning("%s Asking again.", error)
            return []
        gone = [job for job in self._jobs if job.folder not in held]
        # A shared disk may show a job's last files late, so one without an outcome gets a second look.
        ended = [job for job in gone if not job.needs_work or job.error or job.folder in self._gone]
        self._gone = {job.folder for job in gone}
        self._jobs = [job for job in self._jobs if job not in ended]
        problem = "Slurm job {} ended early: it was cancelled, or ran out of memory or requeues."
        return [(job, problem.format(_id_of(job))) for job in ended]

    def close(self) -> str:
        return (
            "Stopped waiting, but the Slurm jobs go on. The same command waits for them again, "
            f"and `{command_line('scancel', '--name', _job_name(self._sweep))}` ends them."
        )


def _last_line(text: object) -> str:
    return str(text).strip().rpartition("\n")[2]


def _job_name(sweep: Path) -> str:
    return f"pcgrl-{digest(str(sweep.resolve()))}"


def _id_file(job: SweepJob) -> Path:
    return job.log.with_suffix(".slurm")


def _id_of(job: SweepJob) -> str:
    return _id_file(job).read_text(errors="replace").strip() if _id_file(job).is_file() else ""


def _queue(sweep: Path) -> dict[str, str]:
    """The state of each of the sweep's Slurm jobs, by id. This asks squeue, since submitit's sacct needs accounting."""
    command = ["squeue", "--noheader", "--array", "--all", "--name", _job_name(sweep), "--format", "%i %T"]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except subprocess.TimeoutExpired:
        raise PcgrlError("Slurm does not answer.") from None
    except subprocess.CalledProcessError as error:
        raise PcgrlError(f"Slurm does not answer ({_last_line(error.stderr)}).") from None
    return {words[0]: words[-1] for words in map(str.split, result.stdout.splitlines()) if words}
