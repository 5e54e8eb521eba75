from itertools import combinations

import numpy as np
import pytest

from pcgrl.envs.episodes import Episodes
from pcgrl.eval.scores import diversity, score_episodes
from pcgrl.metrics.targets import GapRule

RULE = GapRule(np.array([100, 100]), np.array([100, 100]))


def scores(values, targets, start_gaps=(2, 20), playable=True):
    """Of one episode with a fixed metric of weight 5, and a control of weight 1."""
    arrays = ([[0]], values, targets, start_gaps, playable, False, 1, 1, 1)
    episodes = Episodes(*(np.array([array]) for array in arrays))
    return {
        name: value[0]
        for name, value in score_episodes(episodes, np.array([5, 1]), np.array([False, True]), RULE).items()
    }


@pytest.mark.parametrize(
    ("values", "control", "on_target", "exact"),
    [
        ((1, 30), (30, 30), 1, 1),
        ((1, 33), (30, 30), 1, 0),
        ((1, 26), (30, 30), 0, 0),
        ((1, 5), (4, 4), 1, 0),
        ((1, 6), (4, 4), 0, 0),
        ((1, 50), (40, 50), 1, 1),
        ((2, 30), (30, 30), 0, 0),
    ],
)
def test_on_target_and_exact(values, control, on_target, exact):
    found = scores(values, [(1, 1), control])
    assert (found["on_target"], found["exact"]) == (on_target, exact)
    unplayable = scores(values, [(1, 1), control], playable=False)
    assert unplayable["on_target"] == unplayable["exact"] == 0


def test_loss_and_progress():
    found = scores((2, 25), [(1, 1), (30, 30)])
    assert [found[name] for name in ("loss", "fixed_loss", "ctrl_loss")] == [10, 5, 5]
    assert [found[f"{part}progress"] for part in ("", "fixed_", "ctrl_")] == pytest.approx([2 / 3, 0.5, 0.75])
    from_nothing = scores((2, 30), [(1, 1), (30, 30)], start_gaps=(0, 0))
    assert (from_nothing["fixed_progress"], from_nothing["ctrl_progress"]) == (0, 1)
    assert scores((9, 30), [(1, 1), (30, 30)])["progress"] == 0


def test_diversity_is_the_mean_over_pairs():
    grids = np.random.default_rng(0).integers(0, 4, (7, 3, 5))
    assert diversity(grids) == pytest.approx(np.mean([(a != b).mean() for a, b in combinations(grids, 2)]))
    assert np.isnan(diversity(grids[:1]))
