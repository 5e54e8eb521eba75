import sys
from pathlib import Path
from statistics import median

import pytest

import pcgrl
from pcgrl.experiments.sweep import scheduler
from pcgrl.experiments.sweep.labels import folder_name
from pcgrl.experiments.sweep.spec import read_sweep_spec
from pcgrl.experiments.sweep.study import StudyResult, proposals
from pcgrl.stop_request import Stopped
from tests.experiments.specs import BASE, write_spec
from tests.helpers import same_weights, table

SEARCH = """[search]
trials = 6
learning_rate = { low = 1e-4, high = 1e-1, log = true }
hidden = { low = 4, high = 32 }
"""
TOP = 'baselines = []\nscore = "progress"'


@pytest.mark.slow
def test_poor_trials_stop_early_and_an_interruption_changes_nothing(in_process, monkeypatch):
    rows = pcgrl.sweep(write_spec(SEARCH, TOP, frames=512), out="whole")
    order = [row["trial"] for row in pcgrl.sweep("spec.toml", out="whole", status=True)]
    rows_in_order = sorted(rows, key=lambda row: order.index(row["trial"]))
    folders = [Path("whole") / folder_name(row["settings"]) / "seed0" for row in rows_in_order]
    curves = [[float(line["progress"]) for line in table(folder / "eval.csv")] for folder in folders]
    assert len(rows) == 6 and {row["kind"] for row in rows} == {"trial", "pruned"}
    for number, (row, curve) in enumerate(zip(rows_in_order, curves, strict=True)):
        finished = [other for other in curves[: number // 2 * 2] if len(other) == 4]
        poor = [i + 1 for i in (0, 1) if finished and max(curve[: i + 1]) < median(other[i] for other in finished)]
        assert len(curve) == [*poor, 4][0] and (row["kind"] == "pruned") == bool(poor)
    assert same_weights(folders[0], pcgrl.train(run="hand", **BASE | rows_in_order[0]["settings"] | {"frames": 512}))

    def stop_midway(driver, job, problem, report=scheduler.Scheduler._report):
        report(driver, job, problem)
        driver._stop.requested = len(in_process) == 7

    in_process.clear()
    monkeypatch.setattr(scheduler.Scheduler, "_report", stop_midway)
    with pytest.raises(Stopped):
        pcgrl.sweep("spec.toml")
    assert pcgrl.sweep("spec.toml") == rows
    in_process.clear()
    assert pcgrl.sweep("spec.toml") == rows and not in_process
    with pytest.raises(pcgrl.InputError, match="other values"):
        pcgrl.sweep(write_spec(SEARCH.replace("32", "64"), TOP, frames=512))


def test_choices_gather_where_scores_were_high():
    spec = read_sweep_spec(write_spec("[search]\ngamma = { low = 0, high = 1 }"))
    results = [StudyResult({"gamma": step / 20}, {}, 1 - abs(step / 20 - 0.8)) for step in range(21)]
    chosen = [next(proposals(spec, number, results))["gamma"] for number in range(9)]
    assert median(abs(gamma - 0.8) for gamma in chosen) < 0.1


@pytest.mark.slow
def test_a_small_space_is_tried_once(in_process):
    rows = pcgrl.sweep(write_spec("[search]\nprune = false\nhidden = [4, 8]", TOP))
    assert sorted(row["trial"] for row in rows) == ["hidden=4", "hidden=8"]


def test_without_optuna_it_says_so(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    status, _, err = cli("sweep", write_spec(SEARCH))
    assert status == 2 and "pip install optuna" in err and not Path("rl_runs").exists()
