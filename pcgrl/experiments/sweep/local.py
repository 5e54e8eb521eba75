"""Running jobs on this machine, in a bounded number of worker processes."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from pcgrl.experiments.sweep.jobs import SweepJob

POLL_SECONDS = 0.5


def job_environment(threads: int) -> dict[str, str]:
    """The variables that a job's process gets: a limit on threads, and the modules that this process can import."""
    limits = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
    return limits | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8:backslashreplace"}


class LocalExecutor:
    """Runs jobs in worker processes, which are reused because starting one takes seconds."""

    def __init__(self, workers: int, threads: int) -> None:
        self._workers = workers
        self._environment = os.environ | job_environment(threads)
        self._closing = False
        self._waiting = deque[SweepJob]()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._busy: list[subprocess.Popen[bytes]] = []
        self._ended = queue.SimpleQueue[tuple[subprocess.Popen[bytes], SweepJob, bool]]()

    def submit(self, jobs: Sequence[SweepJob]) -> None:
        self._waiting.extend(jobs)

    def wait(self) -> list[tuple[SweepJob, str]]:
        """Wait briefly, and return the jobs that ended, each with the error to report if it left no outcome."""
        while self._waiting and len(self._busy) < self._workers:
            job = self._waiting.popleft()
            self._busy.append(self._idle.pop() if self._idle else self._start(job))
            threading.Thread(target=self._hand_over, args=(self._busy[-1], job), daemon=True).start()
        try:
            process, job, answered = self._ended.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return []
        self._busy.remove(process)
        if answered:
            self._idle.append(process)
            return [(job, "It left no result.")]
        _end([process])
        if (status := process.returncode) < 0:
            return [(job, f"Its process was ended by signal {-status} ({signal.strsignal(-status)}).")]
        return [(job, f"Its process ended early, with status {status}.")]

    def close(self) -> str:
        """End the workers, and return the message for a user who has stopped the sweep."""
        self._closing = True
        _end([*self._idle, *self._busy])
        return "Stopped, and the runs are saved. The same command goes on."

    def _start(self, job: SweepJob) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "pcgrl.experiments.sweep.worker"]
        with job.log.open("ab") as log:
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=self._environment
            )

    def _hand_over(self, process: subprocess.Popen[bytes], job: SweepJob) -> None:
        assert process.stdin and process.stdout
        answered = False
        with suppress(OSError, ValueError):
            process.stdin.write(json.dumps(job._asdict(), default=str).encode() + b"\n")
            process.stdin.flush()
            # Any other line is the worker's heartbeat, or was printed while it started.
            while not (answered or self._closing) and (line := process.stdout.readline()):
                answered = line == b"done\n"
        if not answered:
            process.stdout.close()
        self._ended.put((process, job, answered))


def _end(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    """End these workers. An idle one exits when its stdin closes, and a busy one when its heartbeat is not read."""
    for process in processes:
        assert process.stdin
        with suppress(OSError):
            process.stdin.close()
    for process in processes:
        assert process.stdout
        process.wait()
        process.stdout.close()
