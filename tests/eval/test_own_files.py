"""`evaluate` and `infer` replace the files that their ledger lists, and nobody else's."""

import shutil
from pathlib import Path

import pytest

import pcgrl
from pcgrl.eval.outputs import claim_outputs, redraw, save_with_outputs
from pcgrl.output_folder import FileInTheWay, OutputFolder
from tests.helpers import contents

OLD = Path(__file__).parents[1] / "fixtures" / "v1_outputs"
OLD_NAMES = sorted(path.name for path in OLD.glob("*.*"))


@pytest.fixture
def old():
    return shutil.copytree(OLD, Path("old"))


@pytest.fixture
def listed():
    """The first release's files, as if today's pcgrl had written them."""
    OutputFolder(Path("listed")).replace({name: (OLD / name).read_bytes() for name in OLD_NAMES})
    return Path("listed")


@pytest.mark.parametrize("name", [name for name in OLD_NAMES if "checkpoints" not in name and name != "infer.gif"])
def test_without_a_ledger_none_of_our_names_is_replaced(name):
    Path("copy").mkdir(), shutil.copy(OLD / name, "copy")
    terms = pcgrl.EvalData.load(OLD / "fixed_eval_data_fixTrgs.pkl").terms
    with pytest.raises(FileInTheWay, match=f"{name} is in the way.*Move or delete it, or .* --out"):
        claim_outputs(Path("copy"), "fixed", terms)


@pytest.mark.slow
def test_an_old_evaluation_is_redrawn_once_the_files_named_in_the_refusal_are_moved(old):
    with pytest.raises(FileInTheWay) as refusal:
        redraw(old)
    for name in OLD_NAMES:
        if name in str(refusal.value):
            (old / name).unlink()
    (data,) = redraw(old)
    assert data.fixed_targets and {"fixed_levels.pdf", "fixed_scores.csv"} <= set(OutputFolder(old).listed())


def test_a_new_evaluation_takes_the_place_of_an_earlier_one_but_not_of_copies(listed):
    shutil.copy(listed / "fixed_levels.png", listed / "fixed_levels_best.png")
    data = pcgrl.EvalData.load(listed / "fixed_eval_data_fixTrgs.pkl")
    save_with_outputs(data, claim_outputs(listed, "fixed", data.terms, drawn=False), "fixed", drawn=False)
    assert not (listed / "fixed_levels.png").exists() and not (listed / "fixed_scores.csv").exists()
    assert (listed / "fixed_checkpoints.png").exists() and (listed / "fixed_levels_best.png").exists()


def test_results_are_kept_when_drawing_them_is_interrupted(listed, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pcgrl.eval.outputs._drawn_files", interrupt)
    data = pcgrl.EvalData.load(listed / "fixed_eval_data_fixTrgs.pkl")
    with pytest.raises(KeyboardInterrupt):
        save_with_outputs(data, claim_outputs(Path("new"), "fixed", data.terms), "fixed")
    assert OutputFolder(Path("new")).listed() == ["fixed_eval_data_fixTrgs.pkl", "fixed_scores.json"]


def test_redrawing_refuses_before_it_writes_anything(listed, cli):
    (listed / "fixed_scores.csv").write_text("my,notes\n")
    before = contents(listed)
    status, _, err = cli("evaluate", "--vis-only", "--out", listed)
    assert status == 2 and "fixed_scores.csv is in the way" in err and contents(listed) == before


@pytest.mark.slow
def test_infer_replaces_its_own_gif_only(listed, run, cli, monkeypatch):
    for _ in range(2):
        assert cli("infer", "--render", "--out", listed)[0] == 0
    assert (listed / "infer.gif").read_bytes() != (OLD / "infer.gif").read_bytes()
    Path("infer.gif").write_bytes((OLD / "infer.gif").read_bytes())
    monkeypatch.setattr("pcgrl.eval.playback.roll_out", lambda *_, **__: pytest.fail("work was started"))
    status, _, err = cli("infer", "--render", "--out", ".")
    assert status == 2 and "infer.gif is in the way" in err
    assert Path("infer.gif").read_bytes() == (OLD / "infer.gif").read_bytes()


def test_infer_wants_a_path(finished_run):
    with pytest.raises(pcgrl.InputError, match="out should be a path"):
        pcgrl.infer(finished_run, render=True, out=["a"])
