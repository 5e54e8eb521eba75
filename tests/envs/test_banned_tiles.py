"""A task's banned tiles are in no start map, and nothing places them."""

from dataclasses import replace

import numpy as np
import pytest

from pcgrl.envs.engine import Engine
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.catalog import load_game
from pcgrl.generation.feasibility import refuse_impossible_targets
from pcgrl.metrics.limits import Impossible
from pcgrl.search.goal import Goal
from tests.search.making import searched

pytestmark = pytest.mark.slow


def task_without(tile, game, **settings):
    rules = load_game(game)
    task = Task(EnvSettings.parse({"game": game, **settings}))
    return Task(task.settings, replace(task.problem, banned=rules.characters[rules.tile_names.index(tile)]))


@pytest.mark.parametrize("representation", ["narrow", "turtlecast", "wide", "narrowmulti", "cellular"])
def test_no_action_places_a_banned_tile(representation):
    task = task_without("bat", "zelda_ctrl", width=6, height=6, representation=representation)
    engine, rng, seen = Engine(task, 8, seed=0), np.random.default_rng(0), set()
    engine.reset()
    for _ in range(100):
        seen |= set(engine.grids.ravel().tolist())
        engine.step(rng.integers(task.action_count, size=(8, *task.action_shape)))
    assert [name for tile, name in enumerate(task.game.tile_names) if tile not in seen] == ["bat"]


def test_lookahead_and_masks_rule_out_a_banned_tile_and_nothing_else():
    task = task_without("bat", "zelda_ctrl", width=6, height=6, observation="lookahead")
    engine, plain, bat = Engine(task, 8, seed=0), Engine(Task(task.settings), 8, seed=0), task.problem.banned_tiles[0]
    engine.reset()
    plain.restore(engine.save())
    lookahead, masks = plain.observe()["lookahead"], plain.action_masks()
    lookahead[:, bat], masks[:, 1 + bat] = 0, False
    assert np.array_equal(engine.observe()["lookahead"], lookahead) and np.array_equal(engine.action_masks(), masks)


def test_the_search_meets_its_goal_without_a_banned_tile():
    problem, seen = task_without("bat", "zelda_ctrl", width=6, height=6).problem, set()
    attempt = searched(
        problem, ["......"] * 6, {"enemies": (12, 12)}, is_watched=True, on_pause=lambda grid: seen.update(grid.flat)
    )
    assert attempt.is_met and attempt.metrics["enemies"] == 12
    assert [name for tile, name in enumerate(problem.game.tile_names) if tile not in seen] == ["bat"]


def test_a_request_that_needs_a_banned_tile_is_refused():
    with pytest.raises(Impossible, match="that takes key, which the output has no tile for"):
        refuse_impossible_targets(Goal(task_without("key", "zelda_ctrl").problem, {}))
