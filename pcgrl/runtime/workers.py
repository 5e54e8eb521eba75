"""Compiling several kernels at once. Numba holds the GIL, so each further core gets a worker process.

A worker is a fresh interpreter that runs this module, so nothing is forked and the user's program is not imported. It
reads pickled jobs from stdin, and writes their object code to stdout. Workers only shorten the wait: the calling thread
compiles too, and takes every job that no worker has done. A faulty kernel therefore raises its error in the caller.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from pcgrl.cores import available_cores
from pcgrl.runtime.arguments import Form
from pcgrl.runtime.definition import KernelDefinition

# Each worker takes about 200 MB, and more of them would only wait for the longest job.
MAX_WORKERS = 7


class Job(NamedTuple):
    """A kernel to compile for arguments of these forms, as a function that is named `symbol`."""

    kernel: KernelDefinition
    forms: tuple[Form, ...]
    symbol: str


# The jobs that a worker may take, each with the future of its object code.
Queue = deque[tuple[Job, "Future[bytes | None]"]]


def compile_jobs(jobs: list[Job]) -> Generator[tuple[Job, bytes], None, None]:
    """Yield each job with its object code. Close the generator to end the workers early.

    This thread starts at the front of the list and the workers at the back. Neighbours tend to call the same kernels,
    which a process translates only once.
    """
    futures: list[Future[bytes | None]] = [Future() for _ in jobs]
    # A kernel without a fingerprint is not part of this package, and a worker must not import it.
    queue = deque((job, future) for job, future in zip(jobs, futures, strict=True) if job.kernel.fingerprint)
    with ExitStack() as workers:
        with suppress(OSError):
            for _ in range(min(available_cores() - 1, len(queue) - 1, MAX_WORKERS)):
                workers.enter_context(_worker(queue))
        from pcgrl.runtime import compiler

        for job, future in zip(jobs, futures, strict=True):
            # Cancelling fails if a worker has taken the job.
            code = None if future.cancel() else future.result()
            yield job, code or compiler.object_code(*job)


@contextmanager
def _worker(queue: Queue) -> Iterator[None]:
    """While this holds, a worker process takes jobs from the back of the queue."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    feeder = threading.Thread(target=_feed, args=(process, queue), daemon=True)
    try:
        feeder.start()
        yield
    finally:
        process.kill()
        process.wait()


def _feed(process: Any, queue: Queue) -> None:
    """Pass jobs to a worker until none is left, or until anything goes wrong with it."""
    with suppress(Exception), process.stdin, process.stdout:
        # No job waits for a worker that is still starting.
        pickle.load(process.stdout)
        while queue:
            job, future = queue.pop()
            if not future.set_running_or_notify_cancel():
                return
            code = None
            try:
                _send((job, job.kernel.fingerprint), process.stdin)
                code = pickle.load(process.stdout)
            finally:
                future.set_result(code)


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
