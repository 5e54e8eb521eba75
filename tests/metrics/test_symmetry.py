"""A level's turns and mirror images measure the same, even where a metric reads one of several shortest solutions."""

import random

import numpy as np
import pytest

import pcgrl
from pcgrl.metrics.push.second_search import solving
from tests.metrics.test_solution_measures import described, measures, replayed


def images(rows):
    cells = np.array([list(row) for row in rows])
    return [["".join(row) for row in np.rot90(image, turns)] for image in (cells, cells[::-1]) for turns in range(4)]


def open_puzzles(count):
    rng = random.Random(0)
    while count:
        cells = [*"@$$..###", *"-" * 22]
        rng.shuffle(cells)
        rows = ["".join(cells[at : at + 6]) for at in range(0, 30, 6)]
        if described(rows).playable:
            count -= 1
            yield rows


@pytest.mark.slow
def test_sokoban_levels_measure_the_same_in_any_orientation_and_inside_any_wall():
    for rows in open_puzzles(100):
        # With this much wall the level is past the solver for boards of one word.
        walled = ["#" * 12] * 2 + [f"####{row}##" for row in rows] + ["#" * 12] * 3
        expected = described(rows).metrics
        for image in images(rows) + images(walled):
            level = described(image)
            assert level.metrics == expected, image
            assert measures(level.metrics) == replayed(image, level.moves), image


@pytest.mark.slow
def test_so_does_a_solution_that_need_not_be_the_shortest(monkeypatch):
    monkeypatch.setattr(solving, "MOST_BYTES", 1 << 20)
    for rows in open_puzzles(10):
        counts = set()
        for image in images(rows):
            cells = np.array([list(row) for row in image])
            found = solving.find_any_solution(cells != "#", cells == "@", cells == "$", cells == ".")
            assert cells[found.path[0][::-1]] == "@"
            counts.add((len(found.path), sum(found.pushes)))
        assert len(counts) == 1, rows


@pytest.mark.slow
@pytest.mark.parametrize("game", ["binary", "zelda", "maze", "dungeon", "ice", "mdungeon"])
def test_games_seen_from_above_measure_the_same_in_any_orientation(game):
    for level in pcgrl.generate(f"{game}_ctrl", n=30):
        assert all(pcgrl.measure(level.game, image) == level.metrics for image in images(level.rows)), level.rows
