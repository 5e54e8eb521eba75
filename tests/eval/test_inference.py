import json
import os
import signal
import subprocess
import sys
from itertools import islice

import pytest
from PIL import Image

import pcgrl
from pcgrl.eval import inference
from pcgrl.eval.viewer import Viewer
from tests import oracle


def test_json_tells_the_truth_about_each_level(run, cli):
    status, out, err = cli("infer", "-n", 12, "--json", "--target", "path-length=6..9", "--width", 8)
    levels = [json.loads(line) for line in out.splitlines()]
    assert (status, len(levels)) == (0, 12) and "rl_runs/tiny" in err
    for level in levels:
        assert list(level) == ["format_version", "game", "level", "metrics", "playable", "targets", "seed", "solution"]
        assert (level["metrics"], level["playable"]) == oracle.measure("zelda", level["level"])
        assert level["targets"]["path-length"] == [6, 9] and len(level["level"][0]) == 8
        assert (level["solution"] is not None) == level["playable"]


def test_a_levels_own_seed_makes_it_again(finished_run):
    levels = pcgrl.infer(finished_run, n=6, seed=7)
    assert len({tuple(level.rows) for level in levels + pcgrl.infer(finished_run, n=6, seed=8)}) == 12
    assert pcgrl.infer(finished_run, seed=levels[4].seed) == [levels[4]]


@pytest.mark.slow
def test_rendering_saves_a_gif_and_changes_no_level(run, cli):
    status, out, err = cli("infer", "--render", "-n", 2, "--json")
    assert status == 0 and "infer.gif" in err
    assert out == cli("infer", "-n", 2, "--json")[1]
    with Image.open(run / "infer.gif") as gif:
        assert gif.n_frames > 4


def test_endless_levels_are_those_of_infer_and_never_repeat(finished_run, monkeypatch):
    monkeypatch.setattr(inference, "SEEDS_AT_ONCE", 4)
    levels = list(islice(inference.endless_levels(pcgrl.load(finished_run), None, 7, None, None), 12))
    assert levels[:5] == pcgrl.infer(finished_run, n=5, seed=7)
    assert len({level.seed for level in levels}) == 12
    assert len({level.targets["path-length"] for level in levels}) > 3


def test_closing_the_window_ends_endless_rendering_in_mid_level(run, monkeypatch):
    shown = []

    def show(viewer, scene):
        shown.append(scene)
        viewer.is_closed = len(shown) == 2

    monkeypatch.setattr(Viewer, "is_watched", True)
    monkeypatch.setattr(Viewer, "show", show)
    assert pcgrl.infer(run, render=True, endless=True) == []
    assert len(shown) == 2 and not (run / "infer.gif").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "needs --render"), (["--render", "-n", 1], "no -n"), (["--render", "--out", "a"], "no --out")],
)
def test_endless_refuses_flags_that_make_no_sense(cli, flags, cause):
    status, _, err = cli("infer", "--endless", *flags)
    assert status == 2 and cause in err


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C"])
def test_endless_rendering_ends_cleanly(finished_run, ending):
    flags = ["--run", finished_run, "--agent", "random", "--render", "--endless", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "pcgrl", "infer", *flags], **pipes) as process:
        try:
            assert len({json.loads(process.stdout.readline())["seed"] for _ in range(7)}) == 7
            process.stdout.close() if ending == "closed pipe" else process.send_signal(signal.SIGINT)
            err = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 0 and "Traceback" not in err
    assert ("playable." in err) == (ending == "Ctrl-C")
