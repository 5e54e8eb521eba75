"""Pausable jobs on several threads, whose results come back in the order of the jobs. Kernels release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from pcgrl.interrupts import interrupted_by

Result = TypeVar("Result")
Work = Iterator[Result | None]
"""Yields its results, and None wherever it can be paused."""

# With jobs in hand beyond the one that is awaited, a slow one leaves no thread idle.
JOBS_PER_THREAD = 4
PAUSE_SECONDS = 0.05


def results_in_order(next_job: Callable[[], Work[Result] | None], threads: int) -> Generator[Result | None, None, None]:
    """Yields as one job would that did them all in turn. Closing it ends the jobs, even inside a solver.

    `next_job` returns None if no more are wanted for now. It is asked again after each job's results have been taken.
    """
    if threads == 1:
        for job in iter(next_job, None):
            yield from job
        return

    closed = threading.Event()
    waiting: deque[Future[list[Result]]] = deque()

    def check_open() -> None:
        if closed.is_set():
            raise CancelledError

    def drain(job: Work[Result]) -> list[Result]:
        results = []
        with interrupted_by(check_open):
            for result in job:
                check_open()
                if result is not None:
                    results.append(result)
        return results

    pool = ThreadPoolExecutor(threads, "pcgrl-generate")
    try:
        while True:
            while len(waiting) < JOBS_PER_THREAD * threads and (new := next_job()):
                waiting.append(pool.submit(drain, new))
            if not waiting:
                return
            while not wait([waiting[0]], PAUSE_SECONDS).done:
                yield None
            yield from waiting.popleft().result()
    finally:
        closed.set()
        pool.shutdown(cancel_futures=True)
