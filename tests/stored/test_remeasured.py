"""A run resumes even if its checkpoint holds readings that today's metrics no longer give."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.metrics.targets import UNKNOWN_VALUE
from pcgrl.runs.checkpoints import without_prefix
from pcgrl.runs.folder import RunFolder
from tests.helpers import same_weights, table

pytestmark = pytest.mark.slow

CHANGED_METRIC = {"in_reach": "reach", "passed": "gates-passed", "box_lines": "box-lines", "unknown": "traps"}


class StopAt(BaseCallback):
    def __init__(self, frames):
        super().__init__()
        self.frames = frames

    def _on_step(self):
        return self.num_timesteps < self.frames


@pytest.mark.parametrize(("name", "metric"), CHANGED_METRIC.items())
def test_the_levels_in_progress_go_on_with_todays_metrics(unpacked, name, metric):
    folder = RunFolder(unpacked / "v2/remeasured" / name)
    task, saved = folder.read_spec().task, without_prefix("engine", folder.checkpoints.read_latest().arrays)
    restored, fresh = Engine(task, 4), Engine(task, 4)
    restored.restore(saved)
    fresh.reset(grids=saved["grids"], targets=dict(zip(task.names, saved["targets"].swapaxes(0, 1), strict=True)))

    column = task.names.index(metric)
    assert (restored.values[:, column] != saved["readings"][:, column, 0]).any()
    assert (restored.values[:, column] == UNKNOWN_VALUE).all() == (name == "unknown")
    assert np.array_equal(restored.values, fresh.values) and np.array_equal(restored.gaps, fresh.gaps)
    assert np.array_equal(restored.grids, saved["grids"]) and np.array_equal(restored.steps, saved["steps"])


@pytest.mark.parametrize("path", [*(f"remeasured/{name}" for name in CHANGED_METRIC), "runs/play"])
def test_training_goes_on_and_a_further_pause_changes_nothing(unpacked, path):
    straight, paused = (Path(shutil.copytree(unpacked / "v2" / path, name)) for name in ("straight", "paused"))
    start, history = pcgrl.load(straight).frames, table(straight / "train.csv")
    pcgrl.train(run=straight, frames=start + 192, progress=False)
    pcgrl.train(run=paused, frames=start + 192, progress=False, callbacks=StopAt(start + 100))
    assert start < pcgrl.load(paused).frames < start + 192
    pcgrl.train(run=paused, progress=False)

    assert same_weights(straight, paused) and not same_weights(straight, unpacked / "v2" / path)
    log = table(straight / "train.csv")
    assert log[: len(history)] == history and int(log[-1]["frames"]) == start + 192


def test_training_says_how_many_levels_changed(unpacked, caplog):
    run = shutil.copytree(unpacked / "v2/remeasured/in_reach", "run")
    pcgrl.train(run=run, frames=192, progress=False)
    assert "1 of the saved levels measure differently" in caplog.text
    caplog.clear()
    pcgrl.train(run=run, frames=256, progress=False)
    assert "measure differently" not in caplog.text
