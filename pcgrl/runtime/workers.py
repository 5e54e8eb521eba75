"""Compiling several kernels at once. Numba holds the GIL, so each further core gets a worker process.

A worker is a fresh interpreter that runs this module, so nothing is forked and the user's program is not imported. It
reads pickled jobs from stdin, and writes their object code to stdout. Workers only shorten the wait: the calling thread
compiles too, and takes every job that no worker has done. A faulty kernel therefore raises its error in the caller.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from queue import LifoQueue
from typing import Any, NamedTuple

from pcgrl.cores import available_cores
from pcgrl.runtime.arguments import Form
from pcgrl.runtime.definition import KernelDefinition
from pcgrl.runtime.platforms import Platform

# Each worker takes about 200 MB, and more of them would only wait for the longest job.
MAX_WORKERS = 7
# A request compiles several groups of kernels in a row, and a worker takes a second to start. So it waits for more.
IDLE_SECONDS = 5


class CompileJob(NamedTuple):
    """A kernel to compile for arguments of these forms, as a function that is named `symbol`."""

    kernel: KernelDefinition
    forms: tuple[Form, ...]
    symbol: str
    platform: Platform | None = None
    """By default this process."""


class _Pool:
    """Worker processes, each with a thread that passes it jobs from the back of one queue."""

    def __init__(self) -> None:
        self.queue: LifoQueue[tuple[CompileJob, Future[bytes | None]]] = LifoQueue()
        self._processes: list[subprocess.Popen[bytes]] = []
        atexit.register(self._end)

    def grow_to(self, size: int) -> None:
        self._processes = [process for process in self._processes if process.poll() is None]
        while len(self._processes) < size:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._processes.append(process)
            threading.Thread(target=self._feed, args=(process,), daemon=True).start()

    def _feed(self, process: Any) -> None:
        """Pass jobs to a worker until it has been idle for a while, or until anything goes wrong with it."""
        with suppress(Exception), process.stdin, process.stdout:
            # No job waits for a worker that is still starting.
            pickle.load(process.stdout)
            while True:
                job, future = self.queue.get(timeout=IDLE_SECONDS)
                if future.set_running_or_notify_cancel():
                    code = None
                    try:
                        _send((job, job.kernel.fingerprint), process.stdin)
                        code = pickle.load(process.stdout)
                    finally:
                        future.set_result(code)
        process.kill()
        process.wait()

    def _end(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()


@cache
def _pool_of(_process_id: int) -> _Pool:
    """A forked child has none of its parent's threads, so it gets a pool of its own."""
    return _Pool()


def compile_jobs(jobs: list[CompileJob]) -> Generator[tuple[CompileJob, bytes], None, None]:
    """Yield each job with its object code. Closing the generator drops the jobs that have not begun.

    This thread starts at the front of the list and the workers at the back. Neighbours tend to call the same kernels,
    which a process translates only once.
    """
    work: list[tuple[CompileJob, Future[bytes | None]]] = [(job, Future()) for job in jobs]
    # A kernel without a fingerprint is not part of this package, and a worker must not import it.
    shared = [(job, future) for job, future in work[1:] if job.kernel.fingerprint]
    try:
        if size := min(available_cores() - 1, len(shared), MAX_WORKERS):
            pool = _pool_of(os.getpid())
            with suppress(OSError):
                pool.grow_to(size)
                for item in shared:
                    pool.queue.put(item)
        from pcgrl.runtime import compiler

        for job, future in work:
            # Cancelling fails if a worker has taken the job.
            code = None if future.cancel() else future.result()
            yield job, code or compiler.object_code(*job)
    finally:
        for _, future in work:
            future.cancel()


def _send(message: object, pipe: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _serve() -> None:
    """The worker's side. It ends with an error when its parent closes the pipes."""
    from pcgrl.runtime import compiler

    compiler.prepare()
    _send("ready", sys.stdout.buffer)
    while True:
        job, fingerprint = pickle.load(sys.stdin.buffer)
        # The source files may have been edited since the parent imported them.
        is_same_source = job.kernel.fingerprint == fingerprint
        _send(compiler.object_code(*job) if is_same_source else None, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
