import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import pcgrl
from pcgrl.runs.shipped import SHIPPED
from tests.helpers import TINY, contents, flags, same_weights, weights

pytestmark = pytest.mark.slow
SCHEDULE = {"n_envs": 8, "n_steps": 16, "frames": 256, "max_steps": 20, "eval_episodes": 2, "threads": 1}


def equal(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def test_a_child_starts_with_its_parents_weights_and_outlives_it():
    parent = pcgrl.train(run="parent", **TINY | {"representation": "turtle", "observation": "hints", "frames": 128})
    asked = SCHEDULE | {"init_from": parent, "width": 8, "targets": {"path-length": 9}, "keep_every": 128}
    child = pcgrl.train(run="child", **asked)
    assert equal(weights(child, f"{0:012d}"), weights(parent)) and not same_weights(child, parent)
    settings = pcgrl.load(child).settings
    assert (settings.game, settings.representation, settings.observation) == ("zelda_ctrl", "turtle", "hints")
    assert (settings.hidden, settings.width, settings.height) == (16, 8, 5)
    record = json.loads((child / "settings.json").read_text())["parent"]
    assert (record["run"], record["checkpoint"], record["frames"]) == ("parent", "latest", 128)

    shutil.rmtree(parent)
    for name, keywords in (("by_folder", {}), ("by_command", asked)):
        copy = shutil.copytree(child, Path(name))
        (copy / "checkpoints" / "latest.safetensors").unlink()
        assert same_weights(pcgrl.train(run=copy, **keywords), child)
        assert json.loads((copy / "settings.json").read_text())["parent"] == record


def test_a_game_names_its_shipped_generator_and_a_file_one_checkpoint(finished_run):
    for _ in range(2):
        child = pcgrl.train(init_from="sokoban_ctrl", width=6, keep_every=128, **SCHEDULE)
    assert equal(weights(child, f"{0:012d}"), load_file(SHIPPED / "sokoban_ctrl" / "weights.safetensors"))
    earlier = finished_run / "checkpoints" / "previous.safetensors"
    child = pcgrl.train(init_from=earlier, keep_every=128, **SCHEDULE)
    assert equal(weights(child, f"{0:012d}"), weights(finished_run, "previous"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--hidden 20", ["trunk.0.weight is (16, ", "hidden is 16 there and 20 here"]),
        ("--game sokoban_ctrl", ["convolutions.0.weight", "game is zelda_ctrl there and sokoban_ctrl here"]),
        ("--representation wide", ["do not fit", "representation is narrow there and wide here"]),
        ("--observation tiles", ["do not fit", "observation is hints there and tiles here"]),
        ("--run rl_runs/tiny --overwrite", ["cannot start from itself"]),
        ("--init-from nowhere", ["nowhere is neither", "sokoban_ctrl"]),
    ],
)
def test_what_cannot_be_started_from_is_refused_by_name(run, cli, line, words):
    before = contents(Path())
    status, _, err = cli("train", "--init-from", "tiny", *line.split())
    assert status == 2 and all(word in err for word in words) and err.count("\n") == 1
    assert contents(Path()) == before


def test_a_copy_of_a_shipped_generator_is_never_trained_over_in_silence(cli, finished_run):
    copy = shutil.copytree(SHIPPED / "zelda_ctrl", Path("copy"))
    before = contents(copy)
    status, _, err = cli("train", "--run", copy)
    assert status == 2 and "pcgrl train --init-from copy" in err and contents(copy) == before
    assert cli("train", "--run", copy, "--overwrite", *flags())[0] == 0
    assert not (copy / "weights.safetensors").exists() and not (copy / "scores.json").exists()
    # An earlier version trained into such a copy, and left the shipped weights beside the new ones.
    shutil.copy(SHIPPED / "zelda_ctrl" / "weights.safetensors", copy)
    opened = pcgrl.load(copy)
    assert (opened.checkpoint, opened.frames, opened.path) == ("latest", 1280, copy)
