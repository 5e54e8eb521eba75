"""What an evaluation's figures and tables show, on levels whose values the tests choose."""

import csv
import io
import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

import pcgrl
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.eval.figure_files import figure_files
from pcgrl.eval.figures import FigureChoices
from pcgrl.eval.heatmaps import heatmap
from pcgrl.eval.mosaic_figures import mosaic_figure
from pcgrl.eval.mosaics import level_pictures
from pcgrl.eval.outputs import claim_outputs, redraw, save_with_outputs
from pcgrl.eval.summaries import summary_text
from pcgrl.eval.target_plots import asked_achieved_figure, fixed_metrics_figure
from pcgrl.eval.terms import Terms

SOUND = {"player": 1, "key": 1, "door": 1, "enemies": 3, "regions": 1, "nearest-enemy": 6, "path-length": 9}


def evaluation(axes, misses=(0,), size=(16, 16), layout="grid", playable=True, others=None, costs=7, **terms):
    """Zelda levels over the targets in `axes`. Each cell has a level for each miss of its path-length."""
    settings = EnvSettings.parse({"game": "zelda_ctrl", "width": size[0], "height": size[1], "swaps": True})
    task = Task(settings)
    shape = (*map(len, axes.values()), len(misses), 1)
    values = np.tile([SOUND[name] for name in task.names], (*shape, 1))
    targets = np.tile(task.fixed_targets, (*shape, 1, 1))
    for name, asked in zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True):
        values[..., task.names.index(name)] = asked[..., None, None]
        targets[..., task.names.index(name), :] = asked[..., None, None, None]
    values[..., task.names.index("path-length")] += np.array(misses)[:, None]
    for name, column in (others or {}).items():
        values[..., task.names.index(name)] = np.array(column)[:, None]
    grids, counts = np.zeros((*shape, *size[::-1]), np.uint8), np.full(shape, 7)
    marks = np.broadcast_to(np.array(playable)[..., None], shape)
    episodes = Episodes(
        grids, values, targets, np.ones_like(values), marks, np.zeros(shape, bool), counts, counts, counts * 0 + costs
    )
    if layout != "grid":
        episodes = Episodes(*(array.reshape(1, -1, *array.shape[len(shape) - 1 :]) for array in episodes))
    named = {"run": "mine", "checkpoint": "latest", "frames": 0, "seed": 0, "agent": "policy"} | terms
    grid = {"ctrl_targets": list(axes.values()) if layout == "grid" else [], "drawn_targets": layout == "drawn"}
    terms = Terms(settings=settings, game=task.game, ctrl_names=list(axes), **grid, **named)
    return pcgrl.EvalData(terms, episodes, episodes.grids, cpu_ms=12.5)


@pytest.mark.parametrize("layout", ["grid", "drawn"])
def test_a_level_is_drawn_inside_a_box_exactly_when_it_is_on_target(layout):
    asked, misses = [12, 19, 30, 31, 88], range(-10, 11)
    data = evaluation({"path-length": asked}, misses, layout=layout)
    (axes,) = asked_achieved_figure(data).axes
    points = {dots.get_label().split(" (")[0]: dots.get_offsets() for dots in axes.collections}
    assert len(points["on target"]) == data.level_scores["on_target"].sum() == 3 + 3 + 7 + 7 + 17
    assert len(points["misses some target"]) == 5 * 21 - 37
    for label, inside in (("on target", True), ("misses some target", False)):
        assert {any(box.get_bbox().contains(*point) for box in axes.patches) for point in points[label]} == {inside}


def test_the_histograms_of_fixed_targets_agree_with_the_score_too():
    data = evaluation({"nearest-enemy": [6]}, [0] * 6, layout="fixed", others={"enemies": [1, 2, 3, 5, 6, 7]})
    accepted, others = fixed_metrics_figure(data).axes[-1].containers
    assert (accepted.datavalues.sum(), others.datavalues.sum()) == (3, 3) and data.targets_met.mean() == 0.5


def test_a_constant_metric_is_said_in_words_and_gets_no_histogram():
    data = evaluation({"nearest-enemy": [6]}, [0, 1], layout="fixed", others={"key": [2, 2]})
    figure = fixed_metrics_figure(data)
    assert [axes.get_title().split(":")[0] for axes in figure.axes] == ["path-length"]
    assert "player 1; key 2 (misses target 1); door 1; enemies 3;" in " ".join(figure.get_supxlabel().split())


def test_best_worst_and_random_levels():
    def chosen(which, **terms):
        data = evaluation(
            {"path-length": [50, 60]}, [9, 0, 2, 30, 1], playable=[True, False, True, True, True], **terms
        )
        return [index[1] for index in data.choose_levels(which)]

    assert chosen("best") == [4, 4] and chosen("worst") == [1, 1]
    assert chosen("worst", layout="drawn")[:4] == [1, 6, 3, 8]
    assert chosen("random", seed=3) == chosen("random", seed=3)
    assert {level for seed in range(15) for level in chosen("random", seed=seed)} == set(range(5))


def test_a_mosaic_says_which_levels_it_shows_and_marks_their_faults():
    data = evaluation({"path-length": [50, 60]}, [0, 9])
    best, worst = (mosaic_figure(data, which).axes[0] for which in ("best", "worst"))
    assert best.get_title().startswith("The best of the 2 levels") and "off target" not in best.get_title()
    assert worst.get_title().startswith("The worst of the 2 levels") and "* off target" in worst.get_title()
    assert [text.get_text() for text in worst.texts] == ["asked 50; got 59 *", "asked 60; got 69 *"]


@pytest.mark.slow
def test_a_mosaics_png_holds_a_level_upright_and_pixel_for_pixel():
    data = evaluation({"path-length": [50]})
    data.levels[..., :5, :3] = 1
    (level,), _ = level_pictures(data.task, [data.grid(*data.choose_levels("best")[0])], 1, 320)
    png = figure_files("a", mosaic_figure(data, "best"))["a.png"]
    drawn, wanted = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")), np.asarray(level)
    corners = np.argwhere((drawn == wanted[0, 0]).all(axis=2))[:20]
    assert not np.array_equal(wanted, wanted[::-1])
    assert any(np.array_equal(drawn[y : y + level.height, x : x + level.width], wanted) for y, x in corners)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("axes", "size"),
    [
        ({"path-length": list(range(100, 120))}, (16, 16)),
        ({"nearest-enemy": [10, 11], "path-length": list(range(100, 120))}, (16, 16)),
        ({"path-length": list(range(100, 120))}, (114, 16)),
    ],
)
def test_text_at_twenty_bins_fits_a_page_and_does_not_overlap(axes, size):
    data = evaluation(axes, size=size)
    for figure in (mosaic_figure(data, "best"), heatmap(data, "progress")):
        FigureCanvasAgg(figure)
        panel = figure.axes[0]
        assert figure.get_figwidth() <= 7.01
        for texts in (panel.texts, panel.get_xticklabels() if panel.axison else []):
            assert all(text.get_fontsize() >= 6.5 for text in texts)
            assert not any(a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in texts], 2))


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"mosaic": "median"}, "best, random or worst"),
        ({"mosaic": 3}, "list of names"),
        ({"expressive_range": ["enemies"]}, "two different metrics"),
        ({"expressive_range": "key,key"}, "two different metrics"),
        ({"expressive_range": ["key", "lava"]}, "lava"),
    ],
)
def test_bad_choices_are_refused_before_any_work(choices, cause):
    terms = evaluation({"path-length": [9]}).terms
    with pytest.raises(pcgrl.InputError, match=cause):
        claim_outputs(Path("out"), "a", terms, figures=FigureChoices.parse(**choices))


@pytest.mark.slow
def test_every_result_names_its_agent_aids_and_costs_and_leaves_no_stale_figure():
    data, out = evaluation({"path-length": [9, 12]}, size=(6, 5), layout="drawn", name="=<i>$\\x$"), Path("out")
    save_with_outputs(data, claim_outputs(out, "a", data.terms), "a")
    stored = json.loads((out / "a_scores.json").read_text())
    assert (stored["name"], stored["aids"]) == ("=<i>$\\x$", ["swaps"])
    assert (stored["costs"]["measurements"], stored["costs"]["cpu_ms"]) == (7, 12.5)
    (row,) = csv.DictReader((out / "a_scores.csv").read_text().splitlines())
    assert [row[key] for key in ("name", "aids", "measurements", "cpu_ms")] == ["'=<i>$\\x$", "swaps", "7.0", "12.5"]
    page = (out / "a_report.html").read_text()
    assert "=&lt;i&gt;$\\x$ (policy)" in page and "12.5 ms" in page and "<i>" not in page
    assert "Aids swaps" in " ".join(summary_text(data).split())

    redraw(out, figures=FigureChoices.parse("worst"))
    figures = {"a_levels", "a_levels_worst", "a_asked_achieved", "a_cost_by_target", "a_expressive_range"}
    assert {path.stem for path in out.glob("*.png")} == {path.stem for path in out.glob("*.pdf")} == figures
    (out / "a_levels.pdf").write_bytes(b"my notes on it")
    save_with_outputs(data, claim_outputs(out, "a", data.terms, drawn=False), "a", drawn=False)
    assert {path.name for path in out.glob("a_*")} == {"a_eval_data.pkl", "a_scores.json", "a_levels.pdf"}


def test_long_levels_are_stacked():
    image = evaluation({"path-length": [10, 20, 30, 40]}, size=(36, 4)).levels_image
    assert image.width < 36 * 20 and image.height > 4 * 4 * 16
