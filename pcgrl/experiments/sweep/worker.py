"""A sweep's worker, which trains and evaluates jobs.

As a program, it reads one job a line as JSON on stdin, and answers "done" on stdout after each.
"""

import json
import logging
import math
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from pcgrl.errors import PcgrlError
from pcgrl.eval.outputs import claim_outputs, save_with_outputs
from pcgrl.experiments.sweep.definitions import register_definitions
from pcgrl.experiments.sweep.job_planner import baseline_run, plans_for
from pcgrl.experiments.sweep.jobs import Outcome, SweepJob, checksum
from pcgrl.interrupts import interrupted_by
from pcgrl.runs.console_log import TIMESTAMPED
from pcgrl.runs.run import load
from pcgrl.stop_request import Stopped, StopRequest, stop_on_signals
from pcgrl.training.core_sharing import in_a_thread
from pcgrl.training.trainer import run_training

# The workers of a sweep that was killed need a moment to save and leave.
LOCK_SECONDS = 120
HEARTBEAT_SECONDS = 0.2

log = logging.getLogger("pcgrl")


def work(job: SweepJob, stop: StopRequest) -> None:
    """Run a job and record its outcome. A job that was stopped or paused gets no outcome."""
    try:
        with job.lock(LOCK_SECONDS):
            if job.needs_work:
                _train_and_evaluate(job, stop)
    except Stopped as stopped:
        log.info("%s", stopped)
    except Timeout:
        job.fail("Another process is working on it.")
    except PcgrlError as error:
        log.error("%s", error)
        job.fail(str(error))
    except Exception as error:  # Whatever it is, the other runs go on.
        traceback.print_exc()
        job.fail(f"{type(error).__name__}: {error}")


def _train_and_evaluate(job: SweepJob, stop: StopRequest) -> None:
    register_definitions(job.definitions or {})
    if job.agent == "policy":
        run_training(job.settings, job.folder, stop=stop, pause_at=job.pause_at)
        if job.pause_at < math.inf and not job.needs_work:
            return
        run = load(job.folder, best=job.evaluation["load_best"], device=job.settings.get("device", "auto"))
    else:
        run = baseline_run(job)
    plans, folder = plans_for(job, run), job.files.evaluations
    # As in a suite, a baseline gets no figures, which take longer than its evaluation.
    drawn = job.agent == "policy"
    claimed = [(plan, claim_outputs(folder, plan.stem, plan.terms(run), drawn=drawn)) for plan in plans]
    with interrupted_by(stop.check):
        first, *_ = [
            save_with_outputs(plan.carry_out(run, stop.check), into, plan.stem, drawn=drawn) for plan, into in claimed
        ]
    job.record(Outcome(state="done", evaluation=job.evaluation, scores=first.name, sha256=checksum(first)))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(TIMESTAMPED)
    log.addHandler(handler)
    log.setLevel(logging.INFO)


def _heartbeat(finished: threading.Event, answers: int, stop: StopRequest) -> None:
    """Send the sweep empty lines while a job runs, and stop the job once that fails: the sweep has ended or died.

    A thread that waited for the end of stdin would tell the same, but on Windows that can hang the import of SciPy.
    """
    try:
        while not finished.wait(HEARTBEAT_SECONDS):
            os.write(answers, b"\n")
    except OSError:
        stop.requested = True


def _serve() -> None:
    answers = os.dup(1)
    log_to_stderr()
    with stop_on_signals(), StopRequest() as stop:
        while not stop.requested and (line := sys.stdin.readline()):
            fields = json.loads(line)
            job = SweepJob(**fields | {"folder": Path(fields["folder"])})
            with job.log.open("ab") as file:
                os.dup2(file.fileno(), 1)
                os.dup2(file.fileno(), 2)
            with in_a_thread(_heartbeat, answers, stop):
                work(job, stop)
            sys.stdout.flush()
            if not stop.requested:
                with suppress(OSError):
                    os.write(answers, b"\ndone\n")


if __name__ == "__main__":
    _serve()
