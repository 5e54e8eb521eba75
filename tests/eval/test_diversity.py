"""Diversity among on-target levels, against answers worked by hand."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.eval import diversity
from pcgrl.eval.diversity import compare_pairs, noticeable_gaps, on_target_diversity
from pcgrl.eval.outputs import redraw
from pcgrl.eval.scores import diversity as tile_diversity
from pcgrl.eval.summaries import summary_text
from pcgrl.levels.edit_distance import EditDistances, edit_distance
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Each has a path of 4 steps: rrrr, rrdd and dddd. They have 2, 2 and 3 enemies, the nearest 5, 7 and 5 steps away.
EAST = ["@.K.D", ".....", ".....", ".....", ".b..b"]
CORNER = ["@.K..", ".....", "..D..", ".....", "...bb"]
SOUTH = ["@....", "....b", "K....", "....b", "D...b"]


def task_for(game, width, height, **settings):
    return Task(EnvSettings.parse({"game": game, "width": width, "height": height, **settings}))


def scored(levels, on_target=None, game="zelda_ctrl", asked=None, **settings):
    """Both scores of one cell, in which each level was asked for its own value of the headline metric."""
    task = task_for(game, len(levels[0][0]), len(levels[0]), **settings)
    grids = np.array([grid_from_rows(rows, task.game.characters) for rows in levels])
    values = np.array([[*map(describe_level(task.game, grid).metrics.get, task.names)] for grid in grids])
    targets, headline = np.array([task.fixed_targets] * len(levels)), task.names.index(task.game.headline)
    targets[:, headline] = values[:, [headline]] if asked is None else np.array(asked)[:, None]
    marks = np.ones(len(levels), bool) if on_target is None else np.array(on_target)
    found = on_target_diversity(task, grids[None], values[None], targets[None], marks[None])
    return found["solution_diversity"][0], found["metric_coverage"][0]


def test_the_edit_distance_agrees_with_the_textbook_table():
    def by_table(first, second):
        row = list(range(len(second) + 1))
        for y, step in enumerate(first, 1):
            above, row = row, [y]
            for x, other in enumerate(second, 1):
                row.append(min(above[x] + 1, row[-1] + 1, above[x - 1] + (step != other)))
        return row[-1]

    assert edit_distance("kitten", "sitting") == 3
    random = np.random.default_rng(0)
    for _ in range(150):
        first, second = (random.integers(0, random.integers(1, 5), random.integers(0, 80)).tolist() for _ in range(2))
        assert edit_distance(first, second) == by_table(first, second)
    sequences, together = [random.integers(0, 3, length).tolist() for length in (5, 0, 70, 1, 0, 9)], EditDistances()
    for sequence in sequences:
        together.add(sequence)
    for sequence in sequences:
        assert together.to(sequence).tolist() == [by_table(sequence, other) for other in sequences]


def test_three_levels_worked_by_hand():
    # The solutions differ in 2, 4 and 2 of 4 steps. Of enemies and nearest-enemy, the pairs differ in 1, 1 and 2.
    assert scored([EAST, CORNER, SOUTH]) == pytest.approx((2 / 3, 2 / 3))
    assert scored([EAST, CORNER]) == (0.5, 0.5)
    assert scored([EAST, EAST]) == (0, 0)


def test_a_metric_that_the_user_held_is_not_covered():
    assert scored([EAST, CORNER], targets={"enemies": (2, 3)}) == (0.5, 1)


def test_moves_are_compared_where_a_game_has_them():
    # rR against RR: the same way, but one step is a push.
    assert scored([["@-$.", "----"], ["@$-.", "----"]], game="sokoban_ctrl")[0] == 0.5


def test_levels_off_target_do_not_count():
    assert scored([EAST, SOUTH, CORNER], [True, False, True]) == (0.5, 0.5)


@pytest.mark.parametrize("on_target", [[False, False], [True, False]])
def test_fewer_than_two_on_target_is_unknown(on_target):
    assert np.isnan(scored([EAST, SOUTH], on_target)).all()


def test_one_level_for_each_target_is_no_diversity():
    assert scored([EAST, EAST, SOUTH, SOUTH], asked=[4, 4, 5, 5]) == (0, 0)
    assert np.isnan(scored([EAST, SOUTH], asked=[4, 5])).all()


def test_without_solutions_or_free_metrics_that_score_is_unknown():
    gaps, values = np.array([1, 5]), np.array([[1, 10], [2, 14]])
    assert np.array_equal(compare_pairs([(), ()], values, gaps), [[np.nan, 0.5]], equal_nan=True)
    assert np.array_equal(compare_pairs(["rr", "rd"], values[:, :0], gaps[:0]), [[0.5, np.nan]], equal_nan=True)


def test_a_gap_is_a_tenth_of_the_games_own_range():
    task = task_for("zelda_ctrl", 16, 16, control_ranges={"path-length": (10, 12)})
    gaps = dict(zip(task.names, noticeable_gaps(task), strict=True))
    assert (gaps["enemies"], gaps["nearest-enemy"], gaps["path-length"]) == (1, 2, 8)


def walk(random):
    """A 12x12 level that is all wall but for a random staircase of 16 steps, with 2 to 5 enemies on it."""
    cells = np.cumsum([(0, 0), *random.permutation([(0, 1), (1, 0)] * 8)], axis=0)
    rows = np.full((12, 12), "#")
    rows[tuple(cells.T)] = "."
    rows[tuple(random.choice(cells[5:15], random.integers(2, 6), replace=False).T)] = "b"
    for index, tile in ((0, "@"), (2, "K"), (16, "D")):
        rows[tuple(cells[index])] = tile
    return ["".join(row) for row in rows]


def decorated(random):
    """One corridor that leads to the door, beside a hall with walls and enemies scattered afresh."""
    hall = random.choice(list(".#"), (9, 12))
    hall[0, 0] = "."
    for y, x in random.integers(0, 4, (random.integers(2, 6), 2)):
        hall[y, x + 1] = random.choice(list("bs"))
    return ["@.K........D", ".###########", ".###########", *("".join(row) for row in hall)]


def test_scattered_decoration_scores_low_and_different_levels_high():
    random = np.random.default_rng(0)
    same, different = ([make(random) for _ in range(20)] for make in (decorated, walk))
    characters = task_for("zelda_ctrl", 12, 12).game.characters
    tiles = [
        tile_diversity(np.array([grid_from_rows(rows, characters) for rows in kind])) for kind in (same, different)
    ]
    # The count of tiles prefers the decoration, which moves the free metrics too.
    assert tiles[0] > 2 * tiles[1]
    assert len({pcgrl.measure("zelda_ctrl", rows)["enemies"] for rows in same}) > 2
    assert scored(same) == (0, 0)
    solutions, coverage = scored(different)
    assert solutions > 0.3 and coverage > 0.5


@pytest.mark.slow
def test_more_levels_raise_neither_score_nor_the_cost(monkeypatch):
    random = np.random.default_rng(1)
    levels = [walk(random) for _ in range(300)]
    in_threes = np.mean([scored(levels[first : first + 3]) for first in range(0, 300, 3)], axis=0)
    solved, solve = [], diversity.solution_steps
    monkeypatch.setattr(diversity, "solution_steps", lambda *arguments: solved.append(1) or solve(*arguments))
    assert scored(levels) == pytest.approx(in_threes, abs=0.06)
    assert len(solved) == diversity.MOST_IN_GROUP


def test_an_old_file_gains_the_scores_and_a_new_one_stores_them(monkeypatch):
    old = pcgrl.EvalData.load(FIXTURES / "v1/run/eval/coins-path-length_eval_data.pkl")
    too_few = old.level_scores["on_target"].sum((-2, -1)) < 2
    assert np.array_equal(np.isnan(old.cells["solution_diversity"]), too_few)
    old.cells["metric_coverage"][:] = 0.25
    old.save("new.pkl")
    monkeypatch.delattr("pcgrl.eval.data.on_target_diversity")
    assert pcgrl.EvalData.load("new.pkl").scores["metric_coverage"] == 0.25


@pytest.mark.slow
def test_unknown_is_written_as_null_and_old_costs_as_unknown():
    Path("old").mkdir()
    shutil.copy(FIXTURES / "v1_outputs/fixed_eval_data_fixTrgs.pkl", "old")
    (data,) = redraw(Path("old"))
    stored = json.loads(Path("old/fixed_scores.json").read_text(), parse_constant=pytest.fail)
    assert stored["scores"]["solution_diversity"] is stored["scores"]["metric_coverage"] is None
    assert stored["costs"]["measurements"] is stored["costs"]["cpu_ms"] is None
    assert "CPU time a level unknown" in " ".join(summary_text(data).split())
    assert math.isnan(data.scores["metric_coverage"])
