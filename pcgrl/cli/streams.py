"""Standard output and error that survive a closed pipe and a narrow encoding."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from pcgrl import shell
from pcgrl.errors import PcgrlError


class _Stream:
    """A text stream that drops what is written once its reader has gone, as after `| head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.reader_has_gone = stream, False
        # UTF-8 with surrogateescape, Python's choice in the C locale, can already write anything.
        if isinstance(stream, io.TextIOWrapper) and (stream.encoding, stream.errors) != ("utf-8", "surrogateescape"):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._surviving():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._surviving():
            self._stream.flush()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # What is still buffered would fail again as Python exits.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if not (error.errno == errno.EPIPE or (error.errno == errno.EINVAL and shell.on_windows())):
                raise PcgrlError(f"Cannot print the output: {error.strerror}.") from None
            self.reader_has_gone = True


def stdout_is_closed() -> bool:
    """Whether nobody reads what is printed any more. A command that only prints can then end early."""
    return getattr(sys.stdout, "reader_has_gone", False)


@contextmanager
def lasting_streams() -> Iterator[None]:
    """While this holds, a closed pipe neither stops a command nor changes its exit status."""
    before = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (stream and _Stream(stream) for stream in before)
    try:
        yield
    finally:
        try:
            for stream in filter(None, (sys.stderr, sys.stdout)):
                stream.flush()
        finally:
            sys.stdout, sys.stderr = before
