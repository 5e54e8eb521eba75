"""Making a level takes no setting of training, and a task's terms are not lost on the way."""

import pytest

import pcgrl
from pcgrl.envs.task import Task, task_from_keywords
from pcgrl.runs.run import Run
from pcgrl.runs.settings import TrainSettings
from pcgrl.search.batch import Batch

pytestmark = pytest.mark.slow


def test_the_search_builds_no_run_task_or_training_settings(monkeypatch):
    for built in (Run, Task, TrainSettings):
        monkeypatch.setattr(built, "__init__", lambda *_, name=built.__name__, **__: pytest.fail(f"It built a {name}."))
    (level,) = pcgrl.generate("zelda_ctrl", like="rooms", targets={"path-length": 50})
    assert level.metrics["path-length"] == 50


def test_a_ramp_builds_no_more_batches_than_one_level_for_each_core(monkeypatch):
    built, build = [], Batch.__init__
    monkeypatch.setattr(Batch, "__init__", lambda *given, **named: built.append(1) or build(*given, **named))
    monkeypatch.setattr("pcgrl.generation.scheduler.available_cores", lambda: 1)
    pcgrl.generate("zelda_ctrl", targets={"path-length": 30})
    for_one = len(built)
    pcgrl.generate("zelda_ctrl", ramp={"path-length": (20, 60)}, n=20)
    assert 0 < len(built) - for_one <= for_one


def test_a_budget_of_edits_outlasts_a_change_of_other_settings():
    plain = task_from_keywords({"game": "binary_ctrl"})
    task = Task(plain.settings, plain.game, max_edits=7)
    assert task.changed(guard=False).max_edits == task.for_scoring().max_edits == 7
    assert task.changed(change_percentage=0.5).max_edits == plain.width * plain.height // 2
