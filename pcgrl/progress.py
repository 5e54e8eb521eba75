"""Progress on stderr: a bar on a terminal, and plain lines elsewhere."""

import logging
import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

SECONDS_BETWEEN_LINES = 10
log = logging.getLogger("pcgrl")


class Progress:
    """A context manager that shows how much of some work is done, and how long the rest will take."""

    def __init__(self, title: str, visible: bool, done: float = 0.0, limit: float = 1e9) -> None:
        """`done` is the share finished earlier, which the estimate leaves out. It ends within `limit` seconds."""
        self._title, self._visible, self._limit = title, visible, min(limit, 1e9)
        self._started = self._last_line = time.monotonic()
        self._done_before = self._done = done
        self._details, self._picture = "", ""
        console = Console(stderr=True)
        self._live = None
        if visible and sys.stderr.isatty() and not console.is_dumb_terminal:
            self._live = Live(console=console, get_renderable=self._render, transient=True, redirect_stdout=False)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def update(self, done: float, details: str = "") -> None:
        self._done, self._details = min(1.0, done), details
        if time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            line = f"{self._title} {self._status()}  {details}".rstrip()
            log.debug("%s", line)
            if self._visible and not self._live:
                print(line, *filter(None, [self._picture]), sep="\n", file=sys.stderr, flush=True)

    def show_below(self, picture: str) -> None:
        self._picture = picture
        if self._live:
            self._live.refresh()

    def _status(self) -> str:
        gained, spent = self._done - self._done_before, time.monotonic() - self._started
        most = max(0, self._limit - spent)
        left = timedelta(seconds=round(min(most, spent * (1 - self._done) / gained))) if gained > 0 else "?"
        return f"{self._done:4.0%}, {left} left"

    def _render(self) -> RenderableType:
        bar = Table.grid(padding=(0, 1))
        bar.add_row(Text(self._title), ProgressBar(1, self._done, width=40), Text(self._status()))
        return Group(bar, *(Text.from_ansi(text, no_wrap=True) for text in (self._details, self._picture) if text))
