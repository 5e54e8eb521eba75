import shutil
from pathlib import Path

import pytest
from PIL import Image

import pcgrl
from pcgrl.eval.plans import EvalPlan
from pcgrl.runs.folder import RunFolder
from pcgrl.training.learner import Learner
from tests.helpers import TINY, flags, same_weights, table, weights

pytestmark = pytest.mark.slow
TERMS = {"eval_controls": ["path-length"], "bins": 2, "maps": 3}


def kept(run):
    return list(RunFolder(Path(run)).checkpoints.kept())


def test_numbered_checkpoints_are_kept_and_change_nothing(finished_run, cli):
    assert cli("train", *flags(run="run", keep_every=500))[0] == 0
    assert kept("run") == [0, 512, 1024, 1280] and same_weights(Path("run"), finished_run)
    last, latest = weights(Path("run"), f"{1280:012d}"), weights(finished_run)
    assert last.keys() == latest.keys() and all((last[name] == latest[name]).all() for name in last)
    status, _, err = cli("train", *flags(run="many", keep_every=1, frames=10**6))
    assert status == 2 and "at least 1000" in err


def test_checkpoints_are_evaluated_once_and_while_training_goes_on(monkeypatch, cli):
    evaluated, carry_out, update = [], EvalPlan.carry_out, Learner.collect

    def counted(plan, run, watch):
        evaluated.append(run.frames)
        return carry_out(plan, run, watch)

    def look_in(learner, *arguments):
        if learner.frames == 640:
            assert len(pcgrl.evaluate("run", checkpoints="all", **TERMS)) == 2
        return update(learner, *arguments)

    monkeypatch.setattr(EvalPlan, "carry_out", counted)
    monkeypatch.setattr(Learner, "collect", look_in)
    run = pcgrl.train(run="run", keep_every=512, **TINY)
    status, out, _ = cli(
        "evaluate", "--run", run, "--checkpoints", "all", "--eval-controls=path-length", "--bins=2", "--maps=3"
    )
    assert status == 0 and evaluated == [0, 512, 1024, 1280] and len(out.splitlines()) == 5
    assert Image.open(run / "eval" / "path-length_checkpoints_levels.png").width > 4 * 150
    assert Image.open(run / "eval" / "path-length_checkpoints.png").width > 500
    last = table(run / "eval" / "path-length_checkpoints.csv")[-1]
    assert float(last["progress"]) == pytest.approx(pcgrl.evaluate(run, **TERMS).scores["progress"], abs=1e-5)

    evaluated.clear()
    pcgrl.evaluate(run, checkpoints="1e3..", **TERMS | {"seed": 1})
    other = pcgrl.train(run="other", keep_every=512, **TINY | {"seed": 1, "frames": 512})
    shutil.copy(other / "checkpoints" / f"{512:012d}.safetensors", run / "checkpoints")
    (run / "checkpoints" / f"{0:012d}.safetensors").write_bytes(b"damaged")
    assert len(pcgrl.evaluate(run, checkpoints="all", **TERMS)) == 3 and evaluated == [1024, 1280, 512]
    for which, message in [("7", "at frames 0, 512, 1024, 1280"), ("soon", "takes all")]:
        with pytest.raises(pcgrl.InputError, match=message):
            pcgrl.evaluate(run, checkpoints=which)


def test_a_run_stops_at_its_score_and_a_higher_one_trains_it_on(finished_run, cli):
    rows = table(finished_run / "eval.csv")
    goal = max(float(row["progress"]) for row in rows[:-1])
    first = next(row for row in rows if float(row["progress"]) >= goal)
    for _ in range(2):
        assert cli("train", *flags(run="run", stop_at=f"progress={goal}"))[0] == 0
        assert pcgrl.load("run").frames == int(first["frames"]) < TINY["frames"]
    assert same_weights(pcgrl.train(run="run", stop_at=1), finished_run)
    for value, message in [("speed=1", "Unknown score"), ("90", "less than or equal to 1")]:
        status, _, err = cli("train", "--stop-at", value)
        assert status == 2 and message in err
