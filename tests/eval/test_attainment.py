"""Evaluations whose on-target score is 0 by construction: "as long as possible", and targets that rule out play."""

import csv
import io
import json
from pathlib import Path

import pytest

import pcgrl
from pcgrl.eval.budget_curves import budget_figure
from pcgrl.eval.figures import USUAL_FIGURES, planned_figures
from pcgrl.eval.history import history_rows
from pcgrl.eval.mosaic_figures import mosaic_figure
from pcgrl.eval.report import html_report
from pcgrl.eval.scoreboard import table_files, table_text
from pcgrl.eval.summaries import summary, summary_text
from tests.eval.test_figures import evaluation


def longest_paths(layout="fixed", **terms):
    """Paths of 100, 200, 150 and 110. The second level has too many enemies, and the third is not playable."""
    others = {"path-length": [100, 200, 150, 110], "enemies": [3, 9, 3, 3]}
    return evaluation(
        {"nearest-enemy": [6]}, [0] * 4, layout=layout, others=others, playable=[True, True, False, True], **terms
    )


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_summary_and_the_report_lead_with_the_length_reached():
    data = longest_paths()
    lines = lines_of(summary_text(data))
    assert lines[1].startswith("path-length reached 140.0 (the mean, from 100 to 200;")
    assert lines[2].startswith("Other targets met 0.500") and "Targets missed enemies in 1 (of 4 levels)" in lines
    page = html_report(data, {})
    assert '"scores"><div>path-length reached<b>140.0</b>' in page and "On target" not in page + summary_text(data)
    assert summary(data)["attained"] == {"reached/path-length": 140, "targets_met": 0.5}
    assert summary(data)["scores"]["on_target"] == 0


def test_tables_and_curves_do_too():
    rows = [longest_paths(max_measurements=most) for most in (10, 20)]
    heading, first = lines_of(table_text(rows))[3:5]
    assert "path-length reached Other targets met Playable" in heading and "140.0 0.500 0.750" in first
    stored = next(csv.DictReader(io.StringIO(table_files("a", rows)["a_table.csv"])))
    assert (stored["reached/path-length"], stored["targets_met"]) == ("140.0", "0.5")
    assert history_rows(rows)[0]["reached/path-length"] == 140
    curves = {
        axes.get_ylabel(): list(axes.lines[0].get_ydata()) for axes in budget_figure(rows, "max_measurements").axes
    }
    assert curves == {"path-length reached": [140, 140], "Other targets met": [0.5, 0.5]}


def test_a_mosaic_marks_only_levels_that_fail_the_other_targets():
    captions = [text.get_text().split("\n")[-1] for text in mosaic_figure(longest_paths(), "best").axes[0].texts]
    cross = "\N{MULTIPLICATION SIGN}"
    assert captions == ["path-length 110", "path-length 100", "path-length 200 *", f"path-length 150 {cross}"]


def test_a_grid_over_another_control_maps_the_length_reached():
    data = longest_paths("grid")
    figures = planned_figures(data.terms, USUAL_FIGURES)
    for name, value in (("reached", 140), ("targets_met", 0.5), ("on_target", 0)):
        assert figures[name](data).axes[0].collections[0].get_array().tolist() == [[value]]


def test_a_length_that_is_swept_is_judged_as_usual():
    data = evaluation({"path-length": [50]}, [0, 9])
    assert lines_of(summary_text(data))[3] == "On target 0.500" and not summary(data)["attained"]
    assert not {"reached", "targets_met"} & set(planned_figures(data.terms, USUAL_FIGURES))


def test_a_level_that_was_asked_to_be_unplayable_is_not_marked_for_it():
    data = evaluation({"key": [1, 3], "path-length": [50]}, [0, 9], playable=False)
    assert data.targets_met.ravel().tolist() == [False, False, True, False]
    assert lines_of(summary_text(data))[1].startswith("Targets met 0.250")
    axes = mosaic_figure(data, "best").axes[0]
    assert [text.get_text() for text in axes.texts] == ["3, 50", "1, 50 \N{MULTIPLICATION SIGN}"]
    assert "playable only with key 1" in " ".join(axes.get_title().split())


@pytest.mark.slow
def test_fixed_targets_from_the_command_line(cli):
    command = ("evaluate", "--game=binary_ctrl", "--fix-trgs", "--maps=4", "--out=out")
    _, out, _ = cli(*command)
    data = pcgrl.EvalData.load("out/fixed_eval_data_fixTrgs.pkl")
    measured = [pcgrl.measure("binary_ctrl", data.rows(0, number, 0)) for number in range(4)]
    mean = sum(level["path-length"] for level in measured) / 4
    assert lines_of(out)[1].startswith(f"path-length reached {mean:.1f}")
    met = json.loads(Path("out/fixed_scores.json").read_text())["attained"]["targets_met"]
    assert met == sum(level["regions"] == 1 for level in measured) / 4 > 0
    assert lines_of(cli(*command, "--target=path-length=30")[1])[3].startswith("On target")
