"""Training beside other programs, and on systems that these tests reach only through a seam."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator

import pcgrl
from pcgrl import files, shell
from pcgrl.runs.score_logs import ScoreLog
from pcgrl.training import core_sharing, random_states
from pcgrl.training.loop import TrainingLoop
from tests.helpers import TINY, same_weights, table
from tests.training.test_resuming import UPDATES, assert_same_run


@pytest.fixture
def held_open(monkeypatch):
    """Names of files that another program has open. As on Windows, they cannot be replaced, moved or written."""
    names = set()

    def is_held(*paths):
        return any(path.name in names and path.exists() for path in paths)

    def refusing(original, applies):
        def call(path, *arguments, **keywords):
            if applies(path, *arguments) and path.exists():
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return original(path, *arguments, **keywords)

        return call

    monkeypatch.setattr(shell, "on_windows", lambda: True)
    monkeypatch.setattr(files, "REPLACE_WAITS", (0, 0))
    monkeypatch.setattr(Path, "replace", refusing(Path.replace, is_held))
    monkeypatch.setattr(
        Path, "open", refusing(Path.open, lambda path, mode="r", *_: path.name in names and "a" in mode)
    )
    return names


@pytest.mark.slow
@pytest.mark.parametrize("name", ["latest", "previous", "best"])
def test_a_checkpoint_that_is_held_open_costs_nothing(finished_run, held_open, name):
    held_open.add(f"{name}.safetensors")
    pcgrl.train(run="run", callbacks=lambda local, _: local["self"].num_timesteps < 900, **TINY)
    assert pcgrl.load("run").frames == 1024
    run = pcgrl.train(run="run")
    for best in (False, True):
        found, expected = pcgrl.load(run, best=best), pcgrl.load(finished_run, best=best)
        assert (found.frames, found.checkpoint) == (expected.frames, expected.checkpoint)
        assert all(map(torch.equal, found.network.parameters(), expected.network.parameters()))
    held_open.clear()
    pcgrl.train(run=run, frames=1400)
    assert sorted(path.stem for path in (run / "checkpoints").iterdir()) == ["best", "latest", "previous"]


@pytest.mark.slow
def test_rows_wait_while_a_spreadsheet_has_the_log(finished_run, held_open):
    def spreadsheet(local, _):
        held_open.clear()
        held_open.update(["train.csv", "eval.csv"] if 300 < local["self"].num_timesteps < 900 else [])
        return True

    assert_same_run(pcgrl.train(run="run", callbacks=spreadsheet, **TINY), finished_run)


def test_rows_that_still_wait_at_the_end_are_read_and_added_later(held_open):
    first = ScoreLog(Path("eval.csv"))
    first.append({"frames": 1, "seconds": 1})
    held_open.add("eval.csv")
    first.append({"frames": 2, "seconds": 2}), first.append({"frames": 3, "seconds": 3}), first.sync()
    resumed = ScoreLog(Path("eval.csv"))
    assert [row["frames"] for row in resumed.rows()] == [1, 2, 3] and resumed.last_frames() == 3
    held_open.clear()
    resumed.cut(2), resumed.append({"frames": 4, "seconds": 4})
    assert [path.read_text() for path in Path().iterdir()] == ["frames,seconds\n1,1\n2,2\n4,4\n"]


@pytest.mark.slow
@pytest.mark.parametrize("loader", [event_accumulator, plugin_event_accumulator])
def test_an_open_tensorboard_follows_two_kills_and_an_overwrite(monkeypatch, loader):
    def shown():
        read = board.Reload().Scalars if loader is event_accumulator else board.Reload().Tensors
        return [event.step for event in read("train/value_loss")]

    def kill_at(frames):
        def kill(local, _):
            if local["self"].num_timesteps > frames:
                patch.setattr(TrainingLoop, "_save", lambda _: None)
                raise KeyboardInterrupt
            return True

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            pcgrl.train(run="run", callbacks=kill, **TINY)

    kill_at(640)
    sizes = {"scalars": 0} if loader is event_accumulator else {"tensors": 0}
    board = loader.EventAccumulator("run/tensorboard", sizes)
    assert shown() == UPDATES[:5]
    # This one dies before its first checkpoint, so nothing in its event file is kept.
    kill_at(512)
    assert shown() == UPDATES[:4]
    pcgrl.train(run="run")
    assert shown() == UPDATES
    pcgrl.train(run="run", overwrite=True, **TINY | {"frames": 192, "n_envs": 4})
    assert shown() == [64, 128, 192]


def test_a_gpus_random_state_is_saved_and_restored(monkeypatch):
    gpu, device = torch.Generator().manual_seed(1), torch.device("cuda:1")
    monkeypatch.setattr(torch.cuda, "get_rng_state", {device: gpu.get_state()}.get)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, at: {device: gpu}[at].set_state(state))
    saved, expected = random_states.save(device), torch.rand(3, generator=gpu)
    random_states.restore(saved, device)
    assert torch.equal(torch.rand(3, generator=gpu), expected)
    # A run may move between a CPU and a GPU.
    random_states.restore(saved, torch.device("cpu"))
    random_states.restore(random_states.save(torch.device("cpu")), device)


def test_llvms_runtime_is_told_not_to_spin_unless_the_user_has_spoken(monkeypatch):
    told = []
    runtime = SimpleNamespace(kmp_get_blocktime=lambda: 200, kmp_set_blocktime=told.append)
    monkeypatch.setattr(core_sharing, "_openmp_runtime", lambda: runtime)
    for name in core_sharing.USERS_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with core_sharing.sharing_cores(2):
        assert told == [0]
    monkeypatch.setenv("OMP_WAIT_POLICY", "ACTIVE")
    with core_sharing.sharing_cores(2):
        assert told == [0, 200]


FOLLOWING_THE_LOAD = """
import os, time
from pcgrl.runs.score_logs import ScoreLog
from pcgrl.training import core_sharing
def threads_come_to(count):
    for _ in range(3000):
        if len(os.listdir("/proc/self/task")) == count:
            return
        time.sleep(0.01)
    raise SystemExit(f"Not {count} threads.")
free, alone = 0, len(os.listdir("/proc/self/task"))
core_sharing._free_cores = lambda ended: ended.wait(0.01) or free
with core_sharing.sharing_cores(2):
    for free, extra in ((1, os.cpu_count() + 2), (2, 1), (1.5, os.cpu_count() + 2)):
        threads_come_to(alone + extra)
threads_come_to(alone)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Torch has GNU's OpenMP only there.")
def test_gnus_runtime_has_more_threads_than_cores_only_while_the_machine_is_busy():
    others = {name: value for name, value in os.environ.items() if name not in core_sharing.USERS_VARIABLES}
    subprocess.run([sys.executable, "-c", FOLLOWING_THE_LOAD], check=True, env=others)


@pytest.mark.slow
def test_two_threads_give_the_same_weights_however_they_wait(monkeypatch):
    settings = TINY | {"threads": 2, "frames": 256, "hidden": 128, "batch_size": 128}
    monkeypatch.setattr(core_sharing, "_free_cores", lambda ended: ended.wait(0.01) and 0)
    sleeping = pcgrl.train(run="sleeping", **settings)
    monkeypatch.setenv("GOMP_SPINCOUNT", "300000")
    spinning = pcgrl.train(run="spinning", **settings)
    assert same_weights(sleeping, spinning) and table(sleeping / "train.csv") == table(spinning / "train.csv")
