"""Ending a solver's search early.

Solvers call `check_interrupts` many times a second, from compiled code too. That lets Python deliver Ctrl-C, and runs
the checks that the calling thread has put in force. Whatever a check raises leaves the solver like any exception:

    with interrupted_by(stop.check):
        engine.step(actions)  # Raises Stopped soon after a stop is requested.

The engine's levels are then part of the way through an edit, so reset them before they are used again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Step = TypeVar("Step")

_checks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("checks", default=())


@contextmanager
def interrupted_by(check: Callable[[], None]) -> Iterator[None]:
    """Have this thread's solvers call `check`, which raises to end them. A generator must not yield inside it."""
    token = _checks.set((*_checks.get(), check))
    try:
        yield
    finally:
        _checks.reset(token)


def check_interrupts() -> None:
    for check in _checks.get():
        check()


def steps_interrupted_by(check: Callable[[], None], steps: Iterator[Step]) -> Iterator[Step]:
    """The same for a generator: `check` is in force while it runs, and not while it is paused."""
    while True:
        with interrupted_by(check):
            try:
                step = next(steps)
            except StopIteration:
                return
        yield step
