"""What the heatmaps and the figures of cost plot, and on which scales."""

import numpy as np
import pytest

from pcgrl.envs.episodes import NOT_COUNTED
from pcgrl.eval.cost_plots import cost_figure
from pcgrl.eval.heatmaps import heatmap
from pcgrl.eval.report import html_report
from tests.eval.test_figures import evaluation

TWO_CONTROLS = {"nearest-enemy": [6, 9], "path-length": [20, 40, 60]}


def plotted(figure):
    """A heatmap's values, the ends of its scale if it has a colour bar, and the text in its cells."""
    (mesh,) = figure.axes[0].collections
    scale = pytest.approx(mesh.get_clim()) if mesh.colorbar else None
    return mesh.get_array().tolist(), scale, [text.get_text() for text in figure.axes[0].texts]


def playable_in_each_cell(counts, levels):
    marks = np.arange(levels) < np.array(counts)[:, None]
    return evaluation({"path-length": [20, 40, 60][: len(counts)]}, [0] * levels, playable=marks, size=(8, 8))


@pytest.mark.parametrize(
    ("counts", "levels", "scale"),
    [
        ([62, 70, 78], 100, (0.6, 0.8)),
        ([97, 100], 100, (0.9, 1)),
        # One level in ten is noise, so it moves the colour by a fifth of the scale.
        ([9, 10], 10, (0.5, 1)),
        ([0, 1], 10, (0, 0.5)),
        ([1, 2], 2, (0, 1)),
    ],
)
def test_a_scale_fits_the_scores_without_stretching_noise(counts, levels, scale):
    values, ends, _ = plotted(heatmap(playable_in_each_cell(counts, levels), "playable"))
    assert values == [[count / levels for count in counts]] and ends == scale


@pytest.mark.parametrize(("counts", "words"), [([200, 200], "1"), ([0, 0], "0"), ([199, 200], ".99 to 1")])
def test_a_flat_score_is_said_in_words(counts, words):
    figure = heatmap(playable_in_each_cell(counts, 200), "playable")
    assert figure.get_suptitle() == f"Playable: {words} in every cell" and plotted(figure)[1] is None


def test_the_report_has_a_line_of_text_in_place_of_a_flat_heatmap():
    data = evaluation({"path-length": [10, 100]}, [0, 5])
    page = html_report(data, {"playable": b"flat", "on_target": b"varied"})
    assert "<li>Playable: 1 in every cell</li>" in page and "Heatmap: Playable" not in page
    assert "Heatmap: On target" in page


def test_cost_over_two_controls_is_each_cells_mean():
    costs = np.array([[10, 20, 40], [100, 1500, 30_000]])[..., None, None] + np.array([[-5], [5]])
    values, ends, texts = plotted(cost_figure(evaluation(TWO_CONTROLS, [0, 0], costs=costs)))
    assert values == [[10, 20, 40], [100, 1500, 30_000]] and ends == (10, 30_000)
    assert texts == ["10", "20", "40", "100", "1.5k", "30k"]


def test_costs_that_hardly_differ_are_not_stretched():
    figure = cost_figure(evaluation(TWO_CONTROLS, costs=np.array([99, 100, 101])[:, None, None]))
    low, high = figure.axes[0].collections[0].get_clim()
    assert high / low >= 4
    axes = cost_figure(evaluation({"path-length": [20, 40]}, costs=np.array([99, 101])[:, None, None])).axes[0]
    assert axes.get_yscale() == "linear" and axes.get_ylim()[0] <= 0


@pytest.mark.parametrize("layout", ["grid", "drawn"])
@pytest.mark.parametrize("least", [0, 2])
def test_cost_over_one_control_shows_every_level_and_the_means(layout, least):
    costs = np.array([[least, 30 - least], [100, 900]])[..., None]
    (axes,) = cost_figure(evaluation({"path-length": [20, 40]}, [0, 9], layout=layout, costs=costs)).axes
    points = {dots.get_label(): dots.get_offsets()[:, 1].tolist() for dots in axes.collections}
    assert points == {"on target (2)": [least, 100], "misses some target (2)": [30 - least, 900]}
    assert axes.lines[0].get_xydata().tolist() == [[20, 15], [40, 500]]
    assert axes.get_ylim()[0] < least and axes.get_ylim()[1] > 900


def test_steps_stand_in_where_measurements_were_not_counted():
    assert cost_figure(evaluation(TWO_CONTROLS, costs=NOT_COUNTED)).get_suptitle() == "Steps a level: 7 in every cell"
