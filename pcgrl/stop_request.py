"""Stopping long work at a point where it can be saved.

Library calls only poll a `StopRequest`, and leave signals to their host. A program of ours (the command line, a sweep's
worker) runs inside `stop_on_signals`, which turns Ctrl-C and SIGTERM into such requests.
"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from pcgrl.errors import PcgrlError

# `timeout` and process managers deliver one request twice: to the process and to its group.
ECHO_SECONDS = 0.3

_polled: list["StopRequest"] = []


class Stopped(PcgrlError):
    """The work was asked to stop. It did not fail."""


class StopRequest:
    """A flag that long work polls. Enter it for as long as the work does, so that `stop_on_signals` can set it."""

    def __init__(self) -> None:
        self.requested = False

    def __enter__(self) -> Self:
        _polled.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _polled.remove(self)

    def check(self, *_: object) -> None:
        if self.requested:
            raise Stopped("Stopped.")


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Ctrl-C and SIGTERM ask the work under way to stop, and a second Ctrl-C leaves at once.

    While no work polls a request, they do what they did before. Only the main thread can take signals.
    """
    requested_at = 0.0

    def handle(number: int, _frame: object) -> None:
        nonlocal requested_at
        if not _polled:
            signal.signal(number, before[number])
            try:
                signal.raise_signal(number)
            finally:
                signal.signal(number, handle)
        elif not all(request.requested for request in _polled):
            requested_at = time.monotonic()
            for request in _polled:
                request.requested = True
        elif number == signal.SIGINT and time.monotonic() - requested_at > ECHO_SECONDS:
            raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {int(number): signal.getsignal(number) for number in numbers}
    try:
        for number in before:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
