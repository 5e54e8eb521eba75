import errno
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

import pcgrl
from pcgrl.training import loop
from tests.helpers import TINY, contents, flags, same_weights, table, weights

pytestmark = pytest.mark.slow
UPDATES = list(range(128, 1281, 128))

# Trains, and dies without any clean-up on the given call of a function, leaving half of what it was writing.
DYING_TRAINER = """
import os, pathlib, sys
from pcgrl.cli.main import main
kind, left = sys.argv[1], int(sys.argv[2])

def die_in(owner, name, applies, last_words):
    original = getattr(owner, name)
    def patched(*arguments, **keywords):
        global left
        left -= applies(*arguments)
        if left == 0:
            last_words(original, *arguments)
            os._exit(9)
        return original(*arguments, **keywords)
    setattr(owner, name, patched)

if kind == "checkpoint":
    cut = lambda _, old, new: os.truncate(old, 100)
    die_in(pathlib.Path, "replace", lambda old, new: new.name == "latest.safetensors", cut)
else:
    def half_write(open, path, mode):
        with open(path, mode) as file:
            file.write(b"99999,1.5,2" if kind == "train.csv" else b"d" + bytes(7) + b"half")
    die_in(pathlib.Path, "open", lambda path, mode="r", *_: kind in path.name and "a" in mode, half_write)
main(sys.argv[3:])
"""


def board_steps(run):
    """Straight from the files, with no reader's purging to hide a doubled step."""
    steps = defaultdict(list)
    for path in sorted((run / "tensorboard").iterdir()):
        for event in LegacyEventFileLoader(str(path)).Load():
            for value in event.summary.value:
                steps[value.tag].append(event.step)
    return steps


def assert_same_run(run, reference):
    assert same_weights(run, reference) and same_weights(run, reference, "best")
    for name in ("train.csv", "eval.csv"):
        assert table(run / name) == table(reference / name)
    assert board_steps(run) == board_steps(reference)
    assert [
        event.step for event in EventAccumulator(str(run / "tensorboard")).Reload().Scalars("train/value_loss")
    ] == UPDATES


def test_a_run_logs_every_update_and_evaluation(finished_run):
    rows, steps = table(finished_run / "train.csv"), board_steps(finished_run)
    assert [int(row["frames"]) for row in rows] == steps["train/approx_kl"] == UPDATES
    assert all(float(row["learning_rate"]) > 0 for row in rows)
    for tag in ("levels", "on_target", "exact", "playable", "progress", "loss", "diversity", "error/path-length"):
        assert steps[f"eval/{tag}"] == UPDATES[1::2]
    assert steps["settings/text_summary"] == [0]
    assert steps["eval/measurements"] == UPDATES[1::2]


def test_the_best_checkpoint_is_the_cheapest_of_equals_even_across_a_resume(monkeypatch):
    """The first is the most diverse, the third as good and cheaper, and the last cheaper still but worse."""
    planned = iter([(1.0, 0.9, 400), (1.0, 0.5, 300), (0.99, 0.4, 100), (1.0, 0.5, 200), (0.9, 0.5, 10)])
    roll_out, mean_scores, scores = loop.roll_out, loop.mean_scores, {}

    def as_planned(task, *args, **keywords):
        episodes = roll_out(task, *args, **keywords)
        if task.controls == ["path-length"]:
            scores["on_target"], scores["diversity"], episodes.measurements[:] = next(planned)
        return episodes

    monkeypatch.setattr(loop, "roll_out", as_planned)
    monkeypatch.setattr(loop, "mean_scores", lambda *args: mean_scores(*args) | scores | {"playable": 1, "progress": 1})
    run = pcgrl.train(**TINY | {"eval_episodes": 100, "frames": 768})
    pcgrl.train(run=run, frames=1280)
    assert pcgrl.load(run, best=True).frames == 768 and pcgrl.load(run).frames == 1280


def test_killed_in_the_middle_of_writes(finished_run):
    for kind, call in (("checkpoint", 1), ("train.csv", 5), ("checkpoint", 1), ("tfevents", 8)):
        command = [sys.executable, "-c", DYING_TRAINER, kind, str(call), "train", "--run", "run", *flags()]
        assert subprocess.run(command, capture_output=True).returncode == 9
    assert_same_run(pcgrl.train(run="run"), finished_run)
    assert not list(Path("run").rglob("*.partial"))


def test_signals_and_a_second_trainer(cli):
    settings = {"frames": 128 * 200, "eval_every": 2560, "checkpoint_every": 1280}
    log = Path("run/train.csv")
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        size = log.stat().st_size if log.exists() else 0
        command = [sys.executable, "-m", "pcgrl", "train", "--run", "run", *flags(**settings)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as trainer:
            while not log.exists() or log.stat().st_size < size + 3000:
                assert trainer.poll() is None
                time.sleep(0.005)
            trainer.send_signal(signal.SIGSTOP)
            status, _, refusal = cli("train", "--run", "run", "--overwrite", *flags())
            trainer.send_signal(number), trainer.send_signal(signal.SIGCONT)
            message = trainer.stderr.read()
        assert status == 2 and "Another trainer" in refusal
        if number != signal.SIGKILL:
            assert trainer.returncode == 1 and "Stopped and saved" in message and "Traceback" not in message
            assert pcgrl.load("run").frames == int(table(log)[-1]["frames"])
    resumed, alone = pcgrl.train(run="run"), pcgrl.train(run="alone", **TINY | settings)
    assert same_weights(resumed, alone) and table(log) == table(alone / "train.csv")
    assert board_steps(resumed) == board_steps(alone)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[:500], lambda _: b""]
)
def test_a_damaged_checkpoint_falls_back(run, finished_run, cli, damage):
    latest = run / "checkpoints" / "latest.safetensors"
    latest.write_bytes(damage(latest.read_bytes()))
    (run / "checkpoints" / "best.safetensors").write_bytes(b"")
    for command in ("infer", "train"):
        status, _, err = cli(command, "--run", run)
        assert status == 0 and "is damaged" in err and "from frame 1,152" in err
    assert_same_run(run, finished_run)
    assert weights(run, "previous")


def test_with_no_sound_checkpoint_nothing_is_touched(run, cli):
    for name in ("latest", "previous"):
        (run / "checkpoints" / f"{name}.safetensors").write_bytes(b"broken")
    before = contents(run)
    status, _, err = cli("train", "--run", run, "--frames", 9999)
    assert status == 2 and "no sound earlier checkpoint" in err
    assert contents(run) == before


@pytest.mark.parametrize("good_writes", [0, 2, 9, 12, 13, 14, 15])
def test_a_full_disk_loses_nothing(finished_run, cli, monkeypatch, good_writes):
    calls = iter(range(1000))

    def fsync(_):
        if next(calls) >= good_writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, _, err = cli("train", "--run", "run", *flags())
    assert status == 1 and "No space left on device" in err
    assert Path("run").exists() == (good_writes > 2)
    assert_same_run(pcgrl.train(run="run", **TINY), finished_run)


def test_the_same_command_is_done_and_more_frames_extend(run, finished_run, cli):
    assert "already has 1,280 frames" in cli("train", "--run", run, *flags())[2]
    assert_same_run(run, finished_run)
    assert cli("train", "--run", run, "--frames", 1500)[0] == 0
    assert [int(row["frames"]) for row in table(run / "train.csv")] == [*UPDATES, 1408, 1536]
    assert not same_weights(run, finished_run)


def test_watching_changes_nothing_and_the_seed_does(finished_run):
    assert same_weights(pcgrl.train(run="watched", render=True, **TINY), finished_run)
    assert not same_weights(pcgrl.train(run="other", seed=1, **TINY), finished_run)
