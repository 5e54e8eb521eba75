"""The search gives up no target for good, whatever the weights."""

import numpy as np
import pytest

import pcgrl
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Repairer, repair_task
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.level import rows_from_grid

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


def search_for(game, **options):
    task = Task(EnvSettings.parse({"game": game}))
    return Repairer(repair_task(task, task.game), **options)


def repaired(search, rows, targets, seed):
    task = search.engine.task
    goal, grid = Goal(task, {"hero": (1, 1), "ratio": (0, 0), **targets}), task.check_map(rows)
    for _ in search.repair(grid, np.zeros(grid.shape, bool), goal, seed):
        pass
    return rows_from_grid(search.engine.grids[0], task.game.characters)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_leaves_a_level_that_starts_won(game, seed):
    rows = repaired(search_for(game), STARTS_WON, {"moves": (15, 15)}, seed)
    assert pcgrl.measure(game, rows)["moves"] == 15


@pytest.mark.parametrize("seed", range(4))
def test_a_light_target_is_not_traded_away(game, seed):
    rows = repaired(search_for(game), ONE_PAIR, {"moves": (20, 20), "crates": (2, 2)}, seed)
    assert pcgrl.measure(game, rows) == {"moves": 20, "hero": 1, "ratio": 0, "crates": 2}


def test_pauses_make_no_difference(game):
    targets = {"moves": (20, 20), "crates": (2, 2)}
    first, second = (repaired(search_for(game, stride=stride), STARTS_WON, targets, 0) for stride in (7, 500))
    assert first == second


def test_a_target_that_needs_the_solvers_full_budget_is_met(game, monkeypatch):
    monkeypatch.setattr("pcgrl.generation.repair.QUICK_BUDGETS_PER_CELL", (1,))
    rows = repaired(search_for(game), ONE_PAIR, {"moves": (35, 99), "crates": (2, 2)}, 0)
    assert pcgrl.measure(game, rows)["moves"] >= 35


def test_a_drawing_that_starts_won_is_mended_by_adding_one_pair(game):
    search, found = search_for(game), []
    task = search.engine.task
    sketch, goal = Sketch(STARTS_WON, task.game), Goal(task, {"hero": (1, 1), "ratio": (0, 0)})

    def accept(grid):
        measured = pcgrl.measure(game, rows_from_grid(grid, task.game.characters))
        if is_good := measured["moves"] > 0 and measured["ratio"] == 0:
            found.append(grid)
        return is_good

    for _ in search.mend(sketch, task.check_map(STARTS_WON), goal, 0, accept):
        pass
    assert sketch.differs_from(found[-1]).sum() == 2
