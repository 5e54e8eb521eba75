"""The clocks that limit `generate`. Each starts when it is first read, and neither counts compiling."""

import threading
from collections.abc import Callable

from pcgrl.runtime.compile_time import thread_seconds, wall_seconds

Clock = Callable[[], float]
"""Returns the seconds spent so far."""

# A metric in Python may wait on another program, which takes none of our CPU time. This still ends such a request.
LEAST_CPU_SHARE = 0.1


class OutOfTime(Exception):
    """Ends a solver's search when time is up or a stop is requested. It never leaves `generate`."""


class WallClock:
    """For a timeout that the user gives."""

    def __init__(self) -> None:
        self._start: float | None = None

    def __call__(self) -> float:
        now = wall_seconds()
        if self._start is None:
            self._start = now
        return now - self._start


class CpuClock:
    """For the default limit: the CPU time of the threads that read it, so a busy machine gets as much work done."""

    def __init__(self) -> None:
        self._wall, self._total = WallClock(), 0.0
        self._thread, self._lock = threading.local(), threading.Lock()

    def __call__(self) -> float:
        now = thread_seconds()
        with self._lock:
            self._total += now - getattr(self._thread, "last_read", now)
            self._thread.last_read = now
            return max(self._total, LEAST_CPU_SHARE * self._wall())
