import json
import os
from pathlib import Path

import pytest

import pcgrl
from pcgrl.runs.settings import read_settings_file
from tests.helpers import TINY, contents, flags, same_weights


@pytest.mark.slow
def test_a_runs_settings_file_repeats_it(finished_run):
    assert same_weights(pcgrl.train(config=finished_run / "settings.json", run="again"), finished_run)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", 'problem = "zelda"\r\nlearning-rate = 0.01\r\n[targets]\r\npath-length = "4..6"\r\n'),
        ("a.JSON", '{"game": "zelda", "learning_rate": 0.01, "targets": {"path-length": "4..6"}}'),
    ],
)
def test_files_as_people_save_them(name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    assert read_settings_file(Path(name)) == {
        "game": "zelda",
        "learning_rate": 0.01,
        "targets": {"path-length": "4..6"},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gama = 0.9", "Did you mean 'gamma'"),
        ("game = ", "not valid TOML"),
        ('{"seed": 1, "seed": 2}', "twice"),
        ("gamma = nan", "finite"),
    ],
)
def test_a_bad_file_is_named(text, message):
    Path("a.toml").write_text(text)
    with pytest.raises(pcgrl.InputError, match=f"a.toml.*{message}"):
        pcgrl.train(config="a.toml")


@pytest.mark.slow
def test_flags_override_the_file_and_published_spellings_work(cli):
    Path("a.json").write_text(json.dumps(TINY | {"gamma": 0.5}))
    line = "--problem sokoban_ctrl --conditionals sol-length crate --n_frames 1e2 --n_cpu 1 --experiment_id 3"
    line += " --change_percentage 0.6 --max_step=7 --crop_size 3 --map_width 4"
    assert cli("train", "--config", "a.json", *line.split())[0] == 0
    settings = pcgrl.load("rl_runs/sokoban_ctrl_narrow_crate-sol-length_3_log").settings
    expected = {
        "frames": 100,
        "change_percentage": 0.6,
        "max_steps": 7,
        "crop_size": 3,
        "width": 4,
        "height": 5,
        "gamma": 0.5,
    }
    assert {name: getattr(settings, name) for name in expected} == expected
    status, _, err = cli("infer", "--problem", "sokoban_ctrl", "--conditionals", "DEFAULT", "--load_best")
    assert status == 0 and "best checkpoint, 128 frames" in err


@pytest.mark.slow
def test_a_changed_setting_is_refused_by_name(cli):
    assert cli("train", *flags(gamma=0.5, frames=1))[0] == 0
    before = contents(Path("rl_runs"))
    # Leaving a setting out asks for its default, which is a change too.
    for arguments in (flags(gamma=0.6), flags()):
        status, _, err = cli("train", *arguments)
        assert status == 2 and all(word in err for word in ("gamma is 0.5", "--experiment-id", "--overwrite"))
    assert cli("train", "--overwrite", *flags(batch_size=100))[0] == 2
    assert contents(Path("rl_runs")) == before
    notes = pcgrl.load().path / "notes.txt"
    notes.write_text("mine")
    assert cli("train", "--overwrite", *flags(gamma=0.6, frames=1))[0] == 0
    assert pcgrl.load().settings.gamma == 0.6 and notes.read_text() == "mine"


def test_a_folder_that_is_no_run_is_left_alone(cli):
    Path("mine/eval").mkdir(parents=True)
    status, _, err = cli("train", "--run", "mine", "--overwrite", *flags())
    assert status == 2 and "not a run" in err
    assert list(Path("mine").iterdir()) == [Path("mine/eval")]


@pytest.mark.slow
def test_the_newest_run_of_a_game(run):
    other = pcgrl.train(**TINY | {"game": "binary", "frames": 1})
    assert pcgrl.load().path == other
    assert pcgrl.load(game="zelda_ctrl").path.name == "tiny"
    os.utime(run / "checkpoints" / "latest.safetensors")
    assert pcgrl.load().path.name == "tiny"
    with pytest.raises(pcgrl.InputError, match="has game zelda_ctrl, not binary"):
        pcgrl.load(run, game="binary")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda _: "[]", "table"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99', 1), "Upgrade pcgrl"),
        (lambda text: text.replace('"hidden": 16', '"hidden": 17'), "do not fit"),
    ],
)
@pytest.mark.slow
def test_damaged_settings(run, cli, spoil, message):
    path = run / "settings.json"
    path.write_text(spoil(path.read_text()))
    for command in ("train", "infer", "evaluate"):
        status, _, err = cli(command, "--run", run)
        assert status == 2 and message in err and err.count("\n") == 1


@pytest.mark.slow
def test_ca_action_is_the_cellular_representation(cli):
    assert cli("train", *flags(frames=1), "--ca_action")[0] == 0
    assert pcgrl.load().settings.representation == "cellular"
