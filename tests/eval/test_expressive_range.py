"""Which metrics an expressive range is drawn over, and what it counts."""

import numpy as np
import pytest

import pcgrl
from pcgrl.eval.descriptors import Descriptors
from pcgrl.eval.expressive_range import expressive_range_figure
from tests.eval.test_figures import evaluation

LEVELS = 40


def labels(data, *names):
    axes = expressive_range_figure(data, names).axes[0]
    return axes.get_xlabel(), axes.get_ylabel()


def with_random_walls(axes, **terms):
    data, random = evaluation(axes, [0] * LEVELS, **terms), np.random.default_rng(0)
    data.levels[...] = random.random(data.levels.shape) < random.uniform(0.3, 0.7, (*data.levels.shape[:-2], 1, 1))
    return data


def test_the_users_pair_wins_and_only_playable_levels_are_counted():
    others = {"enemies": [2, 2, 3, 5]}
    data = evaluation({"path-length": [50]}, [0, 0, 1, 1], others=others, playable=[True, True, True, False])
    axes = expressive_range_figure(data, ["path-length", "enemies"]).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("path-length (controlled)", "enemies (target 2..5)")
    assert axes.collections[0].get_array().filled(0).tolist() == [[2, 0], [0, 1]]
    assert labels(data, "enemies", "regions")[1].endswith("the same in every level")


def test_a_share_that_hardly_varies_is_not_stretched():
    data = evaluation({"path-length": [50]}, [0, 0])
    data.levels[0, 0, 0, 0, 0] = 1
    axes = expressive_range_figure(data, ["solid-share", "empty-share"]).axes[0]
    assert [np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())] == pytest.approx([20, 20])
    assert axes.collections[0].get_array().sum() == 2


def test_unknown_values_are_left_out_and_said_to_be():
    axes = expressive_range_figure(evaluation({"path-length": [50]}, [0, 1, -51]), ["path-length", "key"]).axes[0]
    assert axes.collections[0].get_array().sum() == 2 and "1 with an unknown value" in axes.get_title()


@pytest.mark.parametrize("layout", ["grid", "drawn"])
def test_by_default_a_free_metric_that_varies_comes_first_and_a_control_never(layout):
    free = {"nearest-enemy": 5 + np.arange(LEVELS) % 9}
    data = with_random_walls({"path-length": list(range(10, 90, 10))}, others=free, layout=layout)
    assert labels(data) == ("nearest-enemy (target 5+)", "solid-share (% of cells)")


def test_tiles_are_measured_where_the_games_metrics_are_constant_or_follow_a_control():
    data = with_random_walls({"path-length": list(range(10, 90, 10))})
    data.metrics["nearest-enemy"][...] = data.metrics["path-length"] // 2
    assert [label.split()[0] for label in labels(data)] == ["solid-share", "roughness"]


def test_a_maximised_metric_is_not_free():
    data = with_random_walls({"nearest-enemy": [6]}, layout="fixed", others={"path-length": 100 + np.arange(LEVELS)})
    assert not any("path-length" in label for label in labels(data))


def test_the_measures_of_tiles_on_levels_of_two_sizes():
    data = pcgrl.evaluate(levels=[["#..#", "#..."], ["#.", "##"]], game="binary_ctrl", out="out")
    descriptors = Descriptors(data, [(0, 0, 0), (0, 1, 0)])
    by_hand = {"solid-share": [3 / 8, 3 / 4], "roughness": [4 / 10, 2 / 4], "mirror-symmetry": [3 / 4, 1 / 2]}
    for name, shares in by_hand.items():
        found = descriptors.by(name)
        assert found.values * found.percent_each / 100 == pytest.approx(shares)


@pytest.mark.slow
def test_optional_metrics_are_measured_from_the_stored_levels():
    corridors = [["@$.--"], ["@$-.-"], ["@-$-."], ["@$--."]]
    data = pcgrl.evaluate(levels=corridors, game="sokoban_ctrl", out="out", expressive_range=["pushes", "box-lines"])
    assert "pushes" not in data.metrics
    axes = expressive_range_figure(data, ["pushes", "box-lines"]).axes[0]
    assert axes.collections[0].get_array().tolist() == [[1, 2, 1]]
