import pytest

from pcgrl.eval import outputs
from pcgrl.eval.figure_files import figure_names
from pcgrl.experiments.compare import comparison
from pcgrl.experiments.sweep import sweeper
from pcgrl.experiments.sweep.worker import work
from pcgrl.stop_request import StopRequest
from pcgrl.training import loop
from pcgrl.training.logs import RunLogs


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes longer than these tiny runs do."""
    monkeypatch.setattr(outputs, "_drawn_files", lambda *_: {})
    monkeypatch.setattr(RunLogs, "image", lambda *_: None)
    monkeypatch.setattr(loop, "levels_sheet", lambda *_: None)
    monkeypatch.setattr(comparison, "figure_files", lambda name, _: dict.fromkeys(figure_names(name), b""))


@pytest.fixture
def in_process(monkeypatch, no_pictures):
    """Does a sweep's jobs in this process, last first, and lists them. Starting a worker takes seconds."""
    done = []

    class Executor:
        def __init__(self, *_):
            self.jobs = []

        def submit(self, jobs):
            self.jobs += jobs

        def wait(self):
            work(job := self.jobs.pop(), StopRequest())
            done.append(job)
            return [(job, "It left no result.")]

        def close(self):
            return "Stopped."

    monkeypatch.setattr(sweeper, "LocalExecutor", Executor)
    return done
