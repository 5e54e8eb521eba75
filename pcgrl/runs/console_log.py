"""A run's console.log: a copy of the package's messages while it trains."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TIMESTAMPED = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S")


class _Appender(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.setFormatter(TIMESTAMPED)

    def emit(self, record: logging.LogRecord) -> None:
        # On a full disk, the next checkpoint or row reports it.
        with suppress(OSError), self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(self.format(record) + "\n")


@contextmanager
def copying_messages(path: Path) -> Iterator[None]:
    log, handler = logging.getLogger("pcgrl"), _Appender(path)
    level = log.level
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
