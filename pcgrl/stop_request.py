"""Letting Ctrl-C and SIGTERM stop long work at a point where it can be saved."""

import signal
import threading
import time
from typing import Any, Self

from pcgrl.errors import PcgrlError

ECHO_SECONDS = 0.3


class Stopped(PcgrlError):
    """The work was asked to stop. It did not fail."""


class StopRequest:
    """The first signal sets `requested`. A second Ctrl-C leaves at once."""

    def __init__(self) -> None:
        self.requested, self._requested_at = False, 0.0
        self._before: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._before = {number: signal.signal(number, self._handle) for number in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def check(self, *_: object) -> None:
        if self.requested:
            raise Stopped("Stopped.")

    def _handle(self, number: int, _frame: object) -> None:
        now = time.monotonic()
        # `timeout` and process managers deliver one request twice: to the process and to its group.
        if self.requested and number == signal.SIGINT and now - self._requested_at > ECHO_SECONDS:
            raise KeyboardInterrupt
        if not self.requested:
            self.requested, self._requested_at = True, now
