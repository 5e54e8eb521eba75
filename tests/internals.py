"""The private names that tests/test_floors.py and tests/stored/ need. Only this file follows them when they move."""

import runpy
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import gymnasium

from pcgrl.games import plugins
from pcgrl.generation.maker import LevelMaker


def without_figures():
    """`evaluate` draws nothing inside this block. Drawing takes longer than a small evaluation does."""
    return mock.patch("pcgrl.eval.outputs._drawn_files", return_value={})


@contextmanager
def with_plugins(paths):
    """What these files register is known only inside this block."""
    copies = {group: dict(names) for group, names in plugins._registered.items()}
    with mock.patch.dict(plugins._registered, copies), mock.patch.dict(gymnasium.registry):
        for path in paths:
            runpy.run_path(str(path))
        yield


@contextmanager
def counted_work(give_up_at):
    """Counts the edits that are measured inside this block, as `.measurements`.

    It fails past `give_up_at`, so that a broken search ends without a timeout. `generate` gets one core, because on
    several it works ahead on attempts that it may not need.
    """
    work, attempts = SimpleNamespace(measurements=0), LevelMaker.attempts

    def counting_attempts(maker, *arguments, **keywords):
        for attempt in attempts(maker, *arguments, **keywords):
            work.measurements += attempt.measurements if attempt else 0
            assert work.measurements <= give_up_at, f"Gave up after {work.measurements:,} measurements."
            yield attempt

    one_core = mock.patch("pcgrl.generation.scheduler.available_cores", return_value=1)
    with one_core, mock.patch.object(LevelMaker, "attempts", counting_attempts):
        yield work
    assert work.measurements > 0, "Nothing was counted, so this helper no longer sees the work."
