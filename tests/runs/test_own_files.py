"""`train` and `export` replace and delete only what pcgrl wrote."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

import pcgrl
from pcgrl.output_folder import OutputFolder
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


def test_overwriting_an_old_run_asks_for_its_evaluations_to_be_moved_and_deletes_nothing():
    run = shutil.copytree(FIXTURES / "v1" / "run", Path("run"))
    before = everything(run)
    with pytest.raises(pcgrl.InputError, match=r"eval holds evaluations.*Move or delete that folder"):
        pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    assert everything(run) == before
    shutil.rmtree(run / "eval")
    old = [data for path, data in everything(run).items() if path.name != "settings.json"]
    put(run, UNTOUCHED)
    pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    assert all((run / name).read_bytes() == data for name, data in UNTOUCHED.items())
    assert set(old) <= set(everything(run / "replaced").values()) and not [*run.glob("checkpoints/0*")]
    assert "1,280" not in (run / "console.log").read_text() and pcgrl.load(run).frames == 128


def test_copies_of_our_files_outlast_resuming_and_overwriting(run):
    (events,) = run.glob("tensorboard/*")
    copies = {
        "checkpoints/000000009999.safetensors": (run / "checkpoints/best.safetensors").read_bytes(),
        f"tensorboard/events.out.tfevents.{10**18}.pcgrl": events.read_bytes(),
        "train.csv": (run / "train.csv").read_bytes() + b"the loss jumps here",
    }
    put(run, copies)
    pcgrl.train(run=run, frames=1408)
    pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    kept = {path.name: data for path, data in everything(run / "replaced").items() if data}
    assert kept.keys() == {Path(name).name for name in copies}
    assert all(kept[Path(name).name].startswith(data) for name, data in copies.items())


def test_a_run_that_git_checked_out_with_crlf_is_still_ours(run):
    for name in ("settings.json", ".pcgrl-run.json", "train.csv", "eval.csv", "console.log"):
        (run / name).write_bytes((run / name).read_bytes().replace(b"\n", b"\r\n"))
    pcgrl.train(run=run, frames=1408)
    pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    assert not (run / "replaced").exists()


def test_overwriting_removes_todays_outputs_but_no_copies_and_follows_no_link(run, finished_run):
    pcgrl.evaluate(run, fix_trgs=True, maps=2)
    OutputFolder(run).write("infer.gif", b"GIF89a")
    shutil.copytree(run / "eval", "for the paper")
    shutil.copy(run / "eval/fixed_levels.png", run / "eval/best_levels.png")
    shutil.move("for the paper", run / "eval")
    copies = contents(run / "eval/for the paper") | {
        run / "eval/best_levels.png": (run / "eval/best_levels.png").read_bytes()
    }
    pcgrl.train(run=run, overwrite=True, **TINY | {"frames": 128})
    assert contents(run / "eval") == copies and not (run / "infer.gif").exists() and not (run / "replaced").exists()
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
    assert cli("export", "--format", format, "--out", "out", "--overwrite")[0] == 2
    theirs.unlink()
    for line, status in (([], 0), ([], 2), (["--overwrite"], 0)):
        assert cli("export", "--format", format, "--out", "out", *line)[0] == status
