import csv
import dataclasses
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.generators.agent import Agent
from tests import oracle
from tests.helpers import TINY, contents

STEM = "nearest-enemy-path-length"


@pytest.fixture(scope="module")
def evaluated(finished_run, tmp_path_factory):
    run = shutil.copytree(finished_run, tmp_path_factory.mktemp("evaluated") / "<b>&$x_$")
    return run, pcgrl.evaluate(run, bins=[2, 3], maps=4, trials=2)


@pytest.mark.slow
def test_a_grids_scores_follow_from_its_levels(evaluated):
    run, data = evaluated
    assert data.ctrl_names == ["nearest-enemy", "path-length"]
    assert data.ctrl_ranges == [(1, 7), (3, 13)] and data.ctrl_targets == [[1, 7], [3, 8, 13]]
    assert data.levels.shape == (2, 3, 4, 2, 5, 6)
    assert {
        array.shape for array in (data.cell_scores, data.cell_ctrl_scores, data.cell_static_scores, data.div_scores)
    } == {(2, 3)}
    with (run / "eval" / f"{STEM}_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    for cell, row in zip(np.ndindex(2, 3), rows, strict=True):
        measured = [oracle.measure("zelda", data.rows(*cell, *level)) for level in np.ndindex(4, 2)]
        losses = [
            sum(abs(metrics[name] - int(row[f"target/{name}"])) for name in data.ctrl_names) for metrics, _ in measured
        ]
        assert float(row["ctrl_loss"]) == np.mean(losses)
        assert float(row["playable"]) == np.mean([playable for _, playable in measured])
    assert json.loads((run / "eval" / f"{STEM}_scores.json").read_text())["levels"] == 48


@pytest.mark.slow
def test_every_cell_starts_from_the_same_maps(finished_run):
    idle = dataclasses.replace(pcgrl.load(finished_run), agent=Agent(lambda _, draws: np.zeros(len(draws), int)))
    data = pcgrl.evaluate(idle, eval_controls=["path-length"], bins=3, maps=5, out="out")
    assert (data.levels == data.levels[0]).all()
    assert data.scores["diversity"] > 0.4 and data.scores["shared_start_diversity"] == 0


@pytest.mark.slow
def test_the_report_stands_alone_and_keeps_names_as_text(evaluated):
    page = (evaluated[0] / "eval" / f"{STEM}_report.html").read_text()
    sources = re.findall(r'(?:src|href)="(.{10})', page)
    assert set(sources) == {"data:image"}
    assert "&lt;b&gt;&amp;$x_$" in page and "<b>&$" not in page


@pytest.mark.slow
def test_vis_only_redraws_everything_from_a_moved_folder(evaluated, cli):
    moved = shutil.copytree(evaluated[0], Path("elsewhere"))
    before = contents(moved / "eval")
    shutil.rmtree(moved / "checkpoints")
    for path in before:
        if path.suffix not in (".pkl", ".jsonl"):
            path.unlink()
    assert cli("evaluate", "--run", moved, "--vis-only")[0] == 0
    assert contents(moved / "eval") == before


@pytest.mark.slow
def test_plain_pickle_and_our_loader_agree(evaluated):
    run, data = evaluated
    path = run / "eval" / f"{STEM}_eval_data.pkl"
    for loaded in (pickle.loads(path.read_bytes()), pcgrl.EvalData.load(path)):
        assert np.array_equal(loaded.cell_scores, data.cell_scores) and np.array_equal(loaded.levels, data.levels)
        assert loaded.levels_image == data.levels_image


def test_a_pickle_that_would_run_code_is_refused():
    class Toucher:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    Path("data.pkl").write_bytes(pickle.dumps(Toucher()))
    with pytest.raises(pcgrl.InputError, match="not EvalData"):
        pcgrl.EvalData.load("data.pkl")
    assert not Path("ran").exists()


@pytest.mark.slow
def test_a_damaged_pickle_is_refused_or_read_rightly(evaluated):
    run, data = evaluated
    sound = (run / "eval" / f"{STEM}_eval_data.pkl").read_bytes()
    refused = 0
    for at in np.random.default_rng(0).integers(0, len(sound), 60):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 16]) + sound[at + 1 :]):
            Path("data.pkl").write_bytes(damaged)
            try:
                assert pcgrl.EvalData.load("data.pkl").scores == data.scores
            except pcgrl.InputError:
                refused += 1
    assert refused > 80


@pytest.mark.slow
def test_fixed_targets(run, cli):
    status, out, _ = cli("evaluate", "--fix-trgs", "--maps", 12, "--json")
    assert (status, json.loads(out)["levels"]) == (0, 12)
    data = pcgrl.EvalData.load(run / "eval" / "fixed_eval_data_fixTrgs.pkl")
    assert data.ctrl_ranges == [(5, 29), (39, 39)] and data.cell_scores.shape == (1,)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "representation", "swept"), [("sokoban", "wide", "sol-length"), ("binary", "turtle", "path-length")]
)
def test_a_policy_without_controls_can_be_swept(game, representation, swept):
    run = pcgrl.train(**TINY | {"game": game, "representation": representation, "frames": 1})
    assert run == Path(f"rl_runs/{game}_{representation}_none_0_log")
    assert pcgrl.evaluate(bins=2, maps=1).ctrl_names == [swept]
    assert pcgrl.evaluate(fix_trgs=True, maps=2, width=7).levels.shape == (1, 2, 1, 5, 7)
