from pathlib import Path

import pytest

from pcgrl.runs.best_checkpoint import Merit, is_better
from pcgrl.runs.folder import RunFolder


def best_of(evaluations, episodes=100):
    """The number of the best, given each one's on target, progress and measurements."""
    best, top, chosen = Merit(-1), -1, None
    for number, (on_target, progress, measurements) in enumerate(evaluations):
        merit = Merit.of({"on_target": on_target, "playable": 1, "progress": progress, "measurements": measurements})
        if is_better(merit, best, top, episodes):
            best, chosen = merit, number
        top = max(top, merit.score)
    return chosen


@pytest.mark.parametrize(
    ("evaluations", "best"),
    [
        ([(1, 1, 400), (1, 1, 150), (1, 1, 200)], 1),
        ([(1, 1, 400), (0.99, 0.999, 150)], 1),
        ([(0.99, 0.999, 150), (1, 1, 400)], 0),
        ([(1, 1, 400), (0.9, 0.99, 20)], 0),
        ([(0.8, 0.9, 20), (1, 1, 400)], 1),
        # Each is within noise of the one before it, and cheaper.
        ([(1 - step / 50, 1, 400 - 20 * step) for step in range(10)], 1),
        # With nothing on target, doing nothing is cheapest.
        ([(0, 0.30, 0), (0, 0.31, 900), (0, 0.30, 0)], 1),
    ],
)
def test_the_best_is_the_cheapest_of_those_that_score_as_well_as_any(evaluations, best):
    assert best_of(evaluations) == best


def test_on_many_episodes_a_small_difference_counts():
    assert best_of([(1, 1, 400), (0.99, 1, 150)], episodes=10_000) == 0


def test_an_old_runs_best_score_loses_its_diversity():
    folder = RunFolder(Path(__file__).parents[1] / "fixtures/v1/run")
    record = folder.checkpoints.read_latest().record
    row = next(row for row in folder.evaluation_log.rows() if row["frames"] == record["best_frames"])
    assert record["best_score"] == pytest.approx(row["on_target"] + row["playable"] + row["progress"], abs=0.01)
    assert record["best_cost"] is None and record["top_score"] == record["best_score"]
