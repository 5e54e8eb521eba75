"""The search gives up no target for good, whatever the weights."""

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import rows_from_grid
from pcgrl.search.problem import Problem
from tests.search.making import searched

pytestmark = pytest.mark.slow

# Adding a crate or a pad alone breaks `ratio`, which outweighs all else.
GAME = """
name = "pairs"
width = 6
height = 5
tiles = [
    { name = "floor", char = ".", look = "floor" },
    { name = "wall", char = "#", look = "wall", share = 0.25 },
    { name = "hero", char = "@", look = "player", share = 0.02, piece = true },
    { name = "crate", char = "o", look = "crate", share = 0.03, piece = true },
    { name = "pad", char = "X", look = "goal", share = 0.03, piece = true },
]
metrics = [
    { name = "moves", kind = "fewest-moves", playable = "solved", control_range = [5, 30] },
    { name = "hero", kind = "count", tiles = ["hero"], target = 1, weight = 3 },
    { name = "ratio", kind = "difference", tiles = ["pad"], versus = ["crate"], target = 0, weight = 8 },
    { name = "crates", kind = "count", tiles = ["crate"], weight = 0.5 },
]
controls = ["moves"]
[play]
player = "hero"
walls = ["wall"]
objects = ["crate"]
rules = ["push ahead", "go ahead"]
win = "every crate is on pad"
"""
STARTS_WON = ["......", ".#..#.", "..@...", ".#..#.", "......"]
ONE_PAIR = ["......", ".#..#.", "..@oX.", ".#..#.", "......"]


@pytest.fixture
def game(tmp_path):
    (path := tmp_path / "pairs.toml").write_text(GAME)
    return str(path)


def repaired(game, rows, targets, seed, is_watched=False):
    problem = Problem(load_game(game), 6, 5)
    attempt = searched(problem, rows, {"hero": (1, 1), "ratio": (0, 0), **targets}, seed, is_watched=is_watched)
    return rows_from_grid(attempt.grid, problem.game.characters)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_leaves_a_level_that_starts_won(game, seed):
    rows = repaired(game, STARTS_WON, {"moves": (15, 15)}, seed)
    assert pcgrl.measure(game, rows)["moves"] == 15


@pytest.mark.parametrize("seed", range(4))
def test_a_light_target_is_not_traded_away(game, seed):
    rows = repaired(game, ONE_PAIR, {"moves": (20, 20), "crates": (2, 2)}, seed)
    assert pcgrl.measure(game, rows) == {"moves": 20, "hero": 1, "ratio": 0, "crates": 2}


def test_pauses_make_no_difference(game):
    targets = {"moves": (20, 20), "crates": (2, 2)}
    first, second = (repaired(game, STARTS_WON, targets, 0, is_watched) for is_watched in (True, False))
    assert first == second


def test_a_target_that_needs_the_solvers_full_budget_is_met(game, monkeypatch):
    monkeypatch.setattr("pcgrl.search.stages.cells.QUICK_BUDGETS_PER_CELL", (1,))
    rows = repaired(game, ONE_PAIR, {"moves": (35, 99), "crates": (2, 2)}, 0)
    assert pcgrl.measure(game, rows)["moves"] >= 35


def test_a_drawing_that_starts_won_is_mended_by_adding_one_pair(game):
    (level,) = pcgrl.generate(game, sketch=STARTS_WON, repair=True)
    assert len(level.changes) == 2 and level.metrics["moves"] > 0 and level.metrics["ratio"] == 0
