"""Clocks that stand still while a kernel is compiled, so that compiling never counts against a time limit."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_thread = threading.local()
# The seconds spent on earlier kernels, and when the present one was begun. One tuple, so that readers need no lock.
_compiled: tuple[float, float | None] = (0.0, None)


@contextmanager
def compiling() -> Iterator[None]:
    """Only one thread at a time may be inside this, which the kernel cache's lock sees to."""
    global _compiled
    earlier, began, cpu_began = _compiled[0], time.monotonic(), time.thread_time()
    _compiled = earlier, began
    try:
        yield
    finally:
        _compiled = earlier + time.monotonic() - began, None
        _thread.cpu_seconds = getattr(_thread, "cpu_seconds", 0.0) + time.thread_time() - cpu_began


def wall_seconds() -> float:
    """As `time.monotonic`, less the time in which any thread was compiling."""
    earlier, began = _compiled
    return (time.monotonic() if began is None else began) - earlier


def thread_seconds() -> float:
    """As `time.thread_time`, less what this thread has spent on compiling."""
    return time.thread_time() - getattr(_thread, "cpu_seconds", 0.0)
