"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


class PcgrlError(Exception):
    """Not all that was asked could be done."""

    exit_status = 1


class InputError(PcgrlError, ValueError):
    """Bad usage or input."""

    exit_status = 2


class ShortfallError(PcgrlError):
    """`generate` ran out of time, or was stopped. `levels` holds the good ones that it did make.

    With `keep_misses`, `misses` holds the nearest of the others.
    """

    def __init__(self, message: str, levels: Sequence[Any] = (), misses: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.levels, self.misses = list(levels), list(misses)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """An error that suggests the nearest known name, and lists them all if they are few."""
    names = list(known)
    message = f"Unknown {kind} {name!r}."
    if nearest := get_close_matches(str(name).lower(), names, n=1, cutoff=0.5):
        message += f" Did you mean {nearest[0]!r}?"
    if len(names) <= 12 or not nearest:
        message += f" Choose from: {', '.join(names)}."
    return InputError(message)
