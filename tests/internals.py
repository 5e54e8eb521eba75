"""The private names that tests/test_floors.py and tests/stored/ need. Only this file follows them when they move."""

import runpy
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import gymnasium

from pcgrl.envs.engine import Engine
from pcgrl.games import plugins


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
    work, engines, retarget = SimpleNamespace(measurements=0), set(), Engine.retarget

    def counting_retarget(engine, *arguments, **keywords):
        # Every episode begins here, and that sets its count back to 0.
        engines.add(engine)
        before = int(engine.measurements.sum())
        retarget(engine, *arguments, **keywords)
        work.measurements += before - int(engine.measurements.sum())
        so_far = work.measurements + sum(int(each.measurements.sum()) for each in engines)
        assert so_far <= give_up_at, f"Gave up after {so_far:,} measurements."

    one_core = mock.patch("pcgrl.generation.scheduler.available_cores", return_value=1)
    with one_core, mock.patch.object(Engine, "retarget", counting_retarget):
        yield work
    work.measurements += sum(int(engine.measurements.sum()) for engine in engines)
    assert work.measurements > 0, "Nothing was counted, so this helper no longer sees the work."
