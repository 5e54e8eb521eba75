import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from tests import oracle
from tests.helpers import contents

pytestmark = pytest.mark.slow


def random_maze(seed, width, height):
    return ["".join(row) for row in np.random.default_rng(seed).choice([".", "#"], (height, width), p=[0.8, 0.2])]


@pytest.fixture
def mazes():
    """Of two sizes, and some of them unplayable."""
    levels = [random_maze(seed, *((6, 4) if seed < 5 else (3, 7))) for seed in range(8)]
    Path("wfc").mkdir()
    for number, rows in enumerate(levels):
        Path(f"wfc/{number}.txt").write_text("\n".join(rows) + "\n")
    return levels


def test_levels_of_mixed_sizes_are_each_scored_at_their_own(mazes):
    pcgrl.evaluate(levels="wfc", game="binary_ctrl", targets={"path-length": 8}, out="out")
    data = pcgrl.EvalData.load(next(Path("out").glob("*.pkl")))
    assert (data.name, data.agent) == ("wfc", "levels")
    assert [data.rows(0, number, 0) for number in range(8)] == mazes
    measured = [oracle.measure("binary", rows) for rows in mazes]
    assert data.metrics["path-length"].ravel().tolist() == [metrics["path-length"] for metrics, _ in measured]
    hits = [metrics["regions"] == 1 and 7 <= metrics["path-length"] <= 9 for metrics, _ in measured]
    assert 0 < data.scores["on_target"] == np.mean(hits) < 1
    assert data.scores["playable"] == np.mean([playable for _, playable in measured])
    pairs = [pair for group in (mazes[:5], mazes[5:]) for pair in itertools.combinations(map("".join, group), 2)]
    assert data.scores["diversity"] == pytest.approx(np.mean([np.mean(np.array([*a]) != [*b]) for a, b in pairs]))
    assert np.isnan(data.scores["progress"]) and set(data.costs.values()) == {None}


def test_an_unreadable_file_is_named_and_counts_as_a_failure(mazes, cli):
    command = ("evaluate", "--levels=wfc", "--game=binary_ctrl", "--out=out", "--json")
    status, out, _ = cli(*command)
    before = json.loads(out)["scores"]["on_target"]
    assert status == 0 and before == np.mean([oracle.measure("binary", rows)[0]["regions"] == 1 for rows in mazes]) > 0
    Path("wfc/ragged.txt").write_text("..#.\n.#\n....\n")
    status, out, error = cli(*command)
    assert status == 1 and "ragged.txt" in error
    assert json.loads(out)["scores"]["on_target"] == pytest.approx(before * 8 / 9, abs=1e-6)
    assert "ragged.txt" in Path("out/levels_wfc_report.html").read_text()


def test_records_are_held_to_their_own_targets_and_score_as_they_did_when_made():
    made = pcgrl.infer(pcgrl.load(game="sokoban_ctrl", agent="greedy"), n=12)
    Path("made.jsonl").write_text("".join(json.dumps(level.to_json()) + "\n" for level in made))
    suite = pcgrl.evaluate(agent="greedy", game="sokoban_ctrl", suite="standard", maps=12, baselines="none")[0]
    for data in (pcgrl.evaluate(levels="made.jsonl"), pcgrl.evaluate(levels=made, name="in memory")):
        assert data.drawn_targets and data.ctrl_names == ["sol-length"]
        assert np.array_equal(data.level_scores["on_target"], suite.level_scores["on_target"])
        assert 0 < data.scores["exact"] == suite.scores["exact"] < 1


def test_a_crate_on_a_target_is_scored_as_check_judges_it():
    Path("two.xsb").write_text("#######\n#@$ .*#\n#######\n\n######\n#@.$ #\n#    #\n#$  .#\n######\n")
    data = pcgrl.evaluate(levels="two.xsb", game="sokoban_ctrl")
    assert (
        data.level_scores["playable"].ravel().tolist() == [level.playable for level in pcgrl.check("two.xsb")] == [1, 0]
    )
    assert data.metrics["sol-length"].ravel().tolist() == [2, 0]
    with pytest.raises(pcgrl.InputError, match="crate-on-target"):
        pcgrl.evaluate(agent="greedy", game="sokoban_ctrl", start_maps="two.xsb")


def test_a_strangers_file_is_kept(mazes):
    Path("out").mkdir()
    shutil.copy("wfc/0.txt", "out/levels_wfc_scores.csv")
    before = contents(Path("out"))
    with pytest.raises(pcgrl.InputError, match=r"levels_wfc_scores\.csv"):
        pcgrl.evaluate(levels="wfc", game="binary_ctrl", out="out")
    assert contents(Path("out")) == before


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"levels": "nowhere"}, "no file or folder nowhere"),
        ({"levels": 3}, "levels should be a path"),
        ({"levels": []}, "levels is empty"),
        ({"levels": [["..", "x."]]}, "Level 1: Unknown tile 'x'"),
        ({"levels": [[".."]], "game": None}, "Say which game"),
        ({"targets": {"pathlength": 3}}, "Did you mean 'path-length'"),
        ({"max_steps": 5}, "takes no `max_steps`"),
        ({"suite": "hard"}, "takes no `suite`"),
    ],
)
def test_a_mistake_gets_one_message(mazes, keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.evaluate(**{"levels": "wfc", "game": "binary_ctrl"} | keywords)
    assert not Path("rl_runs").exists()
