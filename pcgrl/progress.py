"""Progress on stderr: a bar on a terminal, and plain lines elsewhere."""

import logging
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

SECONDS_BETWEEN_LINES = 10
# Work that is over sooner shows no bar, and does not wait for rich to be imported.
SECONDS_BEFORE_BAR = 0.2
LONGEST_ESTIMATE = 10**9
log = logging.getLogger("pcgrl")


class Progress:
    """A context manager that shows how much of some work is done, and how long the rest will take."""

    def __init__(self, title: str, visible: bool, done: float = 0.0) -> None:
        """`done` is the share finished earlier, which the estimate leaves out."""
        self._title, self._visible = title, visible
        self._started = self._last_line = time.monotonic()
        self._done_before = self._done = done
        self._details, self._picture = "", ""
        self._live: Live | None = None
        self._awaits_bar = False

    def __enter__(self) -> Self:
        self._awaits_bar = self._visible and sys.stderr.isatty()
        return self

    def __exit__(self, *_: object) -> None:
        self._awaits_bar = False
        if self._live:
            self._live.stop()

    def update(self, done: float, details: str = "") -> None:
        self._done, self._details = min(1.0, done), details
        if self._awaits_bar and time.monotonic() - self._started >= SECONDS_BEFORE_BAR:
            self._start_bar()
        if time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            line = f"{self._title} {self._status()}  {details}".rstrip()
            log.debug("%s", line)
            if self._visible and not self._live:
                print(line, *filter(None, [self._picture]), sep="\n", file=sys.stderr, flush=True)

    def show_below(self, picture: str) -> None:
        self._picture = picture
        if self._awaits_bar:
            self._start_bar()
        if self._live:
            self._live.refresh()

    def _start_bar(self) -> None:
        from rich.console import Console
        from rich.live import Live

        console, self._awaits_bar = Console(stderr=True), False
        if not console.is_dumb_terminal:
            self._live = Live(console=console, get_renderable=self._render, transient=True, redirect_stdout=False)
            self._live.start()

    def _status(self) -> str:
        gained, spent = self._done - self._done_before, time.monotonic() - self._started
        left = timedelta(seconds=round(min(LONGEST_ESTIMATE, spent * (1 - self._done) / gained))) if gained > 0 else "?"
        return f"{self._done:4.0%}, {left} left"

    def _render(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        bar = Table.grid(padding=(0, 1))
        bar.add_row(Text(self._title), ProgressBar(1, self._done, width=40), Text(self._status()))
        return Group(bar, *(Text.from_ansi(text, no_wrap=True) for text in (self._details, self._picture) if text))
