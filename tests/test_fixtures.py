"""What the first release stored still opens, whole."""

import json
import shutil
from pathlib import Path

import pytest

import pcgrl
from tests.helpers import table

STORED = Path(__file__).parent / "fixtures" / "v1"


@pytest.fixture
def old_run():
    return Path(shutil.copytree(STORED / "run", "run"))


@pytest.mark.slow
def test_its_evaluation_opens_and_its_policy_still_makes_the_same_levels(old_run):
    (path,) = old_run.glob("eval/*_eval_data.pkl")
    scores = json.loads(next(old_run.glob("eval/*_scores.json")).read_text())["scores"]
    stored = pcgrl.EvalData.load(path)
    assert {name: stored.scores[name] for name in scores} == pytest.approx(scores, abs=1e-6)
    assert set(stored.scores) - set(scores) == {"solution_diversity", "metric_coverage"}
    # Another processor may round differently, and so draw another action now and then.
    again = pcgrl.evaluate(old_run, bins=2, maps=2, out="again")
    assert (again.levels == stored.levels).all((-2, -1)).mean() >= 0.75


def test_it_resumes_with_its_history(old_run):
    before = table(old_run / "train.csv")
    run = pcgrl.load(pcgrl.train(run=old_run, frames=1536))
    after = table(old_run / "train.csv")
    assert run.frames == 1536 and after[:10] == before and [row["frames"] for row in after[10:]] == ["1408", "1536"]


def test_its_other_checkpoints_open(old_run):
    assert pcgrl.load(old_run, best=True).checkpoint == "best"
    assert len(pcgrl.evaluate(old_run, checkpoints="all", bins=1, maps=1)) == 3


def test_its_game_file_and_levels_open(old_run):
    records = [json.loads(line) for line in (STORED / "levels.jsonl").read_text().splitlines()]
    assert pcgrl.load(old_run, game=STORED / "island.toml").frames == 1280
    levels = pcgrl.check(STORED / "levels.jsonl", game=STORED / "island.toml")
    assert [(level.metrics, level.playable) for level in levels] == [(record["metrics"], True) for record in records]
