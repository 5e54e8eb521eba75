"""`evaluate` and `infer` replace their own files, those of the first release too, and nobody else's."""

import io
import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from PIL import Image

import pcgrl
from pcgrl.eval.outputs import claim_outputs, redraw, save_with_outputs
from pcgrl.eval.own_files import evaluation_folder, remove_outputs
from pcgrl.output_folder import LEDGER, FileInTheWay
from tests.helpers import contents

OLD = Path(__file__).parents[1] / "fixtures" / "v1_outputs"
OLD_NAMES = sorted(path.name for path in OLD.glob("*.*"))


def strangers_file(name):
    """A sound file of the kind that the name says, made with the libraries that we use."""
    kind, buffer = name.rpartition(".")[2], io.BytesIO()
    if kind in ("png", "pdf"):
        Figure((1, 1)).savefig(buffer, format=kind)
    elif kind == "gif":
        first, second = (Image.new("RGB", (40, 40), colour) for colour in ("white", "red"))
        first.save(buffer, "GIF", save_all=True, append_images=[second], duration=[70, 2000], loop=0)
    else:
        texts = {"json": '{"format_version": 1, "scores": {}}', "csv": "frames,on_target\n1,2\n"}
        buffer.write(texts.get(kind, '<!doctype html>\n<html lang="en">\n<h1>Mine</h1>\n</html>\n').encode())
    return buffer.getvalue()


@pytest.fixture
def old():
    return shutil.copytree(OLD, Path("old"))


def test_the_first_releases_files_are_known(old):
    assert len(OLD_NAMES) == 10 and all(map(evaluation_folder(old).owns, OLD_NAMES))


@pytest.mark.parametrize("name", [*OLD_NAMES, "fixed_levels.pdf"])
def test_a_strangers_file_among_them_is_not(old, name):
    (old / name).write_bytes(strangers_file(name))
    assert not evaluation_folder(old).owns(name)


@pytest.mark.slow
def test_redrawing_replaces_old_files_and_knows_new_ones_without_a_ledger(old):
    (data,) = redraw(old)
    assert (old / "fixed_levels.png").read_bytes() != (OLD / "fixed_levels.png").read_bytes()
    written = evaluation_folder(old).listed()
    (old / LEDGER).unlink()
    assert "fixed_levels.pdf" in written and all(map(evaluation_folder(old).owns, written))
    for name in written:
        Path(f"{name}.d").mkdir()
        Path(f"{name}.d", name).write_bytes(strangers_file(name))
        with pytest.raises(FileInTheWay, match=f"{name} is in the way"):
            claim_outputs(Path(f"{name}.d"), "fixed", data.terms)


def test_a_new_evaluation_takes_the_place_of_an_old_one(old):
    save_with_outputs(pcgrl.EvalData.load(old / "fixed_eval_data_fixTrgs.pkl"), old, "fixed", drawn=False)
    assert sorted(evaluation_folder(old).listed()) == ["fixed_eval_data_fixTrgs.pkl", "fixed_scores.json"]
    assert not (old / "fixed_levels.png").exists() and (old / "fixed_checkpoints.png").exists()


def test_removing_outputs_leaves_only_the_strangers(old):
    (old / "mine_levels.png").write_bytes(strangers_file("a.png"))
    remove_outputs(old)
    assert list(contents(old)) == [old / "mine_levels.png"]


def test_redrawing_refuses_before_it_writes_anything(old, cli):
    (old / "fixed_scores.csv").write_text("my,notes\n")
    before = contents(old)
    status, _, err = cli("evaluate", "--vis-only", "--out", old)
    assert status == 2 and "fixed_scores.csv is in the way" in err and contents(old) == before


@pytest.mark.slow
def test_infer_replaces_its_own_gif_only(old, run, cli, monkeypatch):
    for _ in range(2):
        assert cli("infer", "--render", "--out", old)[0] == 0
    assert (old / "infer.gif").read_bytes() != (OLD / "infer.gif").read_bytes()
    Path("infer.gif").write_bytes(strangers_file("infer.gif"))
    monkeypatch.setattr("pcgrl.eval.playback.roll_out", lambda *_, **__: pytest.fail("work was started"))
    status, _, err = cli("infer", "--render", "--out", ".")
    assert status == 2 and "infer.gif is in the way" in err
    assert Path("infer.gif").read_bytes() == strangers_file("infer.gif")


def test_infer_wants_a_path(finished_run):
    with pytest.raises(pcgrl.InputError, match="out should be a path"):
        pcgrl.infer(finished_run, render=True, out=["a"])
