import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.eval.archive import Axis
from tests.test_docs import ROOT

# Symmetry, path length and regions: 100, 4, 1; 100, 1, 2; 60, 3, 1; 60, 2, 2; 100, 0, 3; 100, 2, 1.
LEVELS = [["....."], ["..#.."], ["....#"], [".#..."], [".#.#."], ["..."]]
RANGES = {"symmetry": (0, 100), "path-length": (0, 3)}


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("pcgrl.eval.outputs._drawn_files", lambda *_: {})


def archive_of(**keywords):
    return pcgrl.evaluate(levels=LEVELS, game="binary_ctrl", out="out", **keywords).archive


@pytest.mark.usefixtures("undrawn")
def test_each_cell_keeps_its_best_level():
    archive = archive_of(archive=RANGES, archive_bins=(3, 2))
    assert archive.elites.tolist() == [[-1, -1], [-1, 2], [1, 0]]
    assert (archive.coverage, archive.playable_coverage, archive.qd_score) == pytest.approx((3 / 6, 2 / 6, 2 + 1 / 3))
    assert json.loads(next(Path("out").glob("*_scores.json")).read_text())["archive"]["qd_score"] == 2.333333


@pytest.mark.usefixtures("undrawn")
def test_a_metric_can_be_the_quality_and_a_stored_evaluation_can_be_given_an_archive():
    assert archive_of() is None
    terms = {"archive": ["regions=1..3", "symmetry"], "archive_bins": 5, "quality": "count-empty"}
    (data,) = pcgrl.evaluate(vis_only=True, out="out", **terms)
    assert data.archive.axes == [Axis("regions", 1, 3, 3), Axis("symmetry", 0, 100, 5)]
    assert data.archive.qd_score == 5 + 4 and data.archive.coverage == 5 / 15


def test_the_ranges_of_an_axis_are_its_bins():
    axis = Axis("any", 3, 25, 10)
    assert [at for at, (low, high) in enumerate(axis.ranges) for _ in range(low, high + 1)] == list(
        axis.bins_of(np.arange(3, 26))
    )


@pytest.mark.slow
def test_the_command_prints_and_draws_it(cli):
    Path("mazes").mkdir()
    for number, rows in enumerate(LEVELS):
        Path(f"mazes/{number}.txt").write_text(rows[0])
    flags = ("--archive", "symmetry", "path-length=0..3", "--archive-bins", 3, 2, "--out", "out")
    status, out, _ = cli("evaluate", "--levels", "mazes", "--game", "binary_ctrl", *flags)
    assert status == 0 and "0.500 of 6 cells" in out and "2.33" in out
    assert {"levels_mazes_archive.pdf", "levels_mazes_archive_levels.png"} < {one.name for one in Path("out").iterdir()}
    assert "The best level of each cell" in Path("out/levels_mazes_report.html").read_text()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"archive": ["symmetry"]}, "two different metrics"),
        ({"archive": ["symmetry", "symetry"]}, "Unknown binary_ctrl metric 'symetry'"),
        ({"archive": ["symmetry=200..300", "regions"]}, "always lies within 0..100"),
        ({"archive": RANGES, "archive_bins": 0}, "`archive_bins` takes one or two whole numbers"),
        ({"archive": RANGES, "quality": "fun"}, "Unknown binary_ctrl metric 'fun'"),
        ({"quality": "regions"}, "name its metrics with `archive`"),
    ],
)
def test_a_mistake_is_refused_before_any_work(keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        archive_of(**keywords)
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("undrawn")
def test_the_example_s_archive_scores_as_in_pyribs():
    example = runpy.run_path(ROOT / "examples/research/quality_diversity.py")
    (_, theirs), (ours, policy) = example["evolve"](2000, 0), example["main"](2000)
    assert (ours.archive.coverage, ours.archive.qd_score) == pytest.approx(
        (float(theirs.stats.coverage), theirs.stats.qd_score)
    )
    assert policy.archive.coverage > 0
