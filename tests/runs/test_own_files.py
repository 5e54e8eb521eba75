"""`train` and `export` replace and delete only what pcgrl wrote."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

import pcgrl
from tests.helpers import TINY, contents, flags

pytestmark = pytest.mark.slow
FIXTURES = Path(__file__).parents[1] / "fixtures"
THEIRS = {
    "settings.json": b'{"editor.tabSize": 4}',
    "train.csv": b"id,label\n1,cat\n",
    "eval.csv": b"frames,seconds,actor\n1,2,Ann\n",
    "console.log": b"2024-01-01 10:00:00 server started\n",
    ".lock": b"4711",
    "checkpoints/best.safetensors": save({"weight": np.zeros(2)}),
}
UNTOUCHED = {
    "infer.gif": b"GIF89a",
    "policy.zip": b"PK",
    "weights.safetensors": b"mine",
    ".draft.partial": b"mine",
    "checkpoints/mine.safetensors": b"mine",
    "eval/fixed_scores.json": b"{}",
    "eval/deep/notes.txt": b"mine",
    "tensorboard/events.out.tfevents.1.pcgrl": b"not an event",
}


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "files",
    [
        THEIRS | UNTOUCHED,
        {"settings.json": b'// mine\n{"a": 1,}', "eval/notes.txt": b"mine"},
        {"settings.json": b'{"format_version": 1, "settings": {"game": "zelda"}}'},
        {"train.csv": THEIRS["train.csv"]},
    ],
)
@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_a_strangers_folder_is_refused_and_left_exactly_as_it_was(cli, files, overwrite):
    put(Path("mine"), files)
    before = everything(Path("mine"))
    status, _, err = cli("train", "--run", "mine", *overwrite, *flags())
    assert status == 2 and next(iter(files)) in err and everything(Path("mine")) == before


@pytest.mark.parametrize("name", THEIRS)
def test_a_strangers_file_that_training_would_change_is_refused(run, cli, name):
    put(run, {name: THEIRS[name]})
    before = everything(run)
    for line in (["--overwrite", *flags()], ["--frames", 2000]):
        status, _, err = cli("train", "--run", run, *line)
        assert status == 2 and Path(name).name in err and everything(run) == before


def test_overwriting_an_old_run_removes_all_of_ours_and_nothing_else():
    run = shutil.copytree(FIXTURES / "v1" / "run", Path("run"))
    put(run, UNTOUCHED | {"checkpoints/previous.safetensors": b"unreadable"})
    pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    assert all((run / name).read_bytes() == data for name, data in UNTOUCHED.items())
    assert (run / "checkpoints" / "previous.damaged").read_bytes() == b"unreadable"
    assert not [*run.glob("eval/coins*"), *run.glob("checkpoints/0*")]
    assert "1,280" not in (run / "console.log").read_text() and pcgrl.load(run).frames == 128


def test_overwriting_removes_todays_outputs_and_follows_no_link(run, finished_run):
    pcgrl.evaluate(run, fix_trgs=True, maps=2)
    shutil.copy(FIXTURES / "v1_outputs" / "infer.gif", run)
    pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    assert not (run / "eval").exists() and not (run / "infer.gif").exists()
    other = shutil.copytree(finished_run, Path("other").absolute())
    shutil.rmtree(run / "checkpoints"), (run / "checkpoints").symlink_to(other / "checkpoints")
    before = contents(other)
    with pytest.raises(pcgrl.InputError, match="checkpoints is in the way"):
        pcgrl.train(run=run, overwrite=True, **TINY)
    assert contents(other) == before


@pytest.mark.parametrize(("format", "name"), [("sb3", "policy.zip"), ("onnx", "policy.onnx")])
def test_export_replaces_only_an_export_or_the_file_named(run, cli, format, name):
    theirs = Path("out") / name
    put(Path("out"), {name: b"mine"})
    for line in (["--out", "out"], ["--out", "out", "--overwrite"], ["--out", theirs]):
        status, _, err = cli("export", "--format", format, *line)
        assert status == 2 and name in err and contents(Path("out")) == {theirs: b"mine"}
    assert cli("export", "--out", theirs, "--overwrite")[0] == 0
    # No ledger lists it, as with the exports of 0.1.0, whose ONNX files name another module.
    theirs.write_bytes(theirs.read_bytes().replace(b"exports._Logits", b"exporting._Logits"))
    assert cli("export", "--format", format, "--out", "out", "--overwrite")[0] == 0
