"""Showing an episode as it happens: in a window where there is a display, or else in the terminal."""

import base64
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from pcgrl.eval.scenes import SnapshotView
from pcgrl.levels.pictures import png_bytes

log = logging.getLogger("pcgrl")


class Viewer:
    """A context manager that shows snapshots. Without a window, each goes to `show_text` as text."""

    def __init__(self, show_text: Callable[[str], None] = lambda _: None) -> None:
        self.show_text = show_text
        self._window: Any = None
        self.is_closed = False

    def __enter__(self) -> Self:
        try:
            import tkinter
        except ImportError:
            log.info("This Python has no tkinter, so the level is shown in the terminal.")
            return self
        try:
            self._window = tkinter.Tk()
        except tkinter.TclError:
            log.info("There is no display, so the level is shown in the terminal.")
            return self
        self._window.title("pcgrl")
        self._window.protocol("WM_DELETE_WINDOW", self._close)
        # The window can also be destroyed without being asked.
        self._window.bind("<Destroy>", lambda _: setattr(self, "is_closed", True))
        self._image = tkinter.PhotoImage(master=self._window)
        tkinter.Label(self._window, image=self._image, borderwidth=0).pack()
        self._window_error = tkinter.TclError
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def has_window(self) -> bool:
        return self._window is not None

    @property
    def is_watched(self) -> bool:
        """Whether someone can see scenes change, so that it is worth pacing them."""
        return not self.is_closed and (self.has_window or sys.stderr.isatty())

    def show(self, scene: SnapshotView) -> None:
        """Show a snapshot, unless the user has closed the window."""
        if self._window is not None:
            with suppress(self._window_error):
                self._image.configure(data=base64.b64encode(png_bytes(scene.picture(), compress_level=0)))
            self.handle_events()
        elif not self.is_closed:
            self.show_text(scene.text(colour=sys.stderr.isatty()))

    def handle_events(self) -> None:
        """Let the window redraw itself, and notice that it was closed."""
        if self._window is not None:
            try:
                self._window.update()
            except self._window_error:
                self._close()

    def _close(self) -> None:
        window, self._window, self.is_closed = self._window, None, True
        if window is not None:
            with suppress(self._window_error):
                window.destroy()
