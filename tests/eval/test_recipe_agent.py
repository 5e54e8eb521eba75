from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.eval.agent_choice import open_recipe
from pcgrl.generation.maker import LevelMaker
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from tests import oracle
from tests.helpers import TINY

pytestmark = pytest.mark.slow
SUITE = {"suite": "standard", "baselines": "none", "out": "out"}


@pytest.fixture
def recipes(monkeypatch):
    """What tells apart the recipes that have been run."""
    seen, attempts = [], LevelMaker.attempts

    def noted(maker, goal, *args, **keywords):
        recipe, policy = maker.recipe, maker.recipe.basis.policy
        weights = recipe.uses_policy and sum(float(array.sum()) for array in policy.agent.weights.values())
        style = recipe.problem.style and (recipe.problem.style.rows, recipe.problem.window)
        size = recipe.part.width, recipe.part.height
        seen.append((weights, style, size, recipe.problem.solver_budget, recipe.puzzle_measures, recipe.preferences))
        return attempts(maker, goal, *args, **keywords)

    monkeypatch.setattr(LevelMaker, "attempts", noted)
    return seen


@pytest.mark.parametrize(
    ("game", "control", "value", "more"),
    [
        ("zelda_ctrl", "path-length", 40, {}),
        ("zelda_ctrl", "path-length", 40, {"like": "rooms", "width": 20, "height": 16}),
        ("zelda_ctrl", "path-length", 40, {"width": 60, "height": 50}),
        ("ice_ctrl", "sol-length", 9, {}),
        ("ddave_ctrl", "sol-length", 30, {}),
        ("zelda", "path-length", 20, {}),
    ],
)
def test_it_runs_the_recipe_that_generate_does(recipes, game, control, value, more):
    pcgrl.generate(game, targets={control: value}, **more)
    expected = recipes[0]
    recipes.clear()
    sweep = {"eval_controls": [control], "control_ranges": {control: value}, "bins": 1, "maps": 2}
    data = pcgrl.evaluate(agent="generate", game=game, out="out", **sweep, **more)
    assert recipes and all(recipe == expected for recipe in recipes)
    assert data.scores["exact"] == 1 and (data.metrics[control] == value).all()
    assert ("like" in more) <= ("style" in data.aids) and "retries" in data.aids
    if "like" in more:
        assert data.style_scores["foreign"] == 0


@pytest.mark.parametrize("agent", ["greedy", "untrained", "search"])
def test_beside_a_baseline_it_is_still_the_games_own_recipe(agent):
    (alone,) = pcgrl.evaluate(agent="generate", game="sokoban_ctrl", maps=6, **SUITE)
    _, beside = pcgrl.evaluate(agent=agent, game="sokoban_ctrl", maps=6, **SUITE | {"baselines": "generate"})
    assert np.array_equal(alone.levels, beside.levels) and alone.aids == beside.aids and "guard" in alone.aids


def test_it_finishes_what_a_runs_policy_leaves_and_keeps_the_runs_pins(cli):
    start, pinned = ["w.....", "......", "..w...", "......", "......"], np.zeros((5, 6), bool)
    start = [row.replace("w", "#") for row in start]
    pinned[0, :2] = pinned[2, 2] = True
    run = pcgrl.train(**TINY | {"frames": 1, "start_maps": [start], "pinned": pinned.tolist()})
    flags = ("--eval-controls=path-length", "--control-range=path-length=8..12", "--bins=2", "--maps=4")
    assert cli("evaluate", "--run", run, *flags, "--baselines=generate", "--out=out")[0] == 0
    policy, data = (pcgrl.EvalData.load(f"out/path-length{end}_eval_data.pkl") for end in ("", "_generate"))
    assert policy.scores["exact"] < 0.5
    for cell, number in np.ndindex(2, 4):
        rows = data.rows(cell, number, 0)
        metrics, playable = oracle.measure("zelda", rows)
        assert playable and metrics["path-length"] == (8, 12)[cell] and rows[0][:2] + rows[2][2] == "#.#"
    assert cli("evaluate", "--run", run, *flags, "--agent=generate", "--load-best", "--out=out")[0] == 0
    assert Path("out/path-length_generate_report.html").exists()


def test_a_level_does_not_depend_on_those_before_it():
    run, seeds = open_recipe(None, "zelda_ctrl"), level_seeds(0, 5)
    whole, last = (roll_out(headline_task(run.task), run.agent, some).grids for some in (seeds, seeds[-1:]))
    assert np.array_equal(whole[-1], last[0])


def test_as_long_as_possible_is_maximized():
    data = pcgrl.evaluate(agent="generate", game="binary_ctrl", fix_trgs=True, maps=4, out="out")
    # Unasked, the length would be drawn from 10..90.
    assert data.metrics["path-length"].min() > 90


@pytest.mark.parametrize("game", ["binary_ctrl", "sokoban_ctrl", "ddave_ctrl"])
@pytest.mark.parametrize("budget", ["max_steps", "max_measurements"])
def test_a_budget_holds_for_all_attempts_together(game, budget):
    (data,) = pcgrl.evaluate(agent="generate", game=game, maps=6, **{budget: 20}, **SUITE)
    assert data.episodes.measurements.max() == data.budgets["measurements"] == 20


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--change-percentage=0.2"], "takes no --change-percentage"),
        (["--tries=5"], "by --run or --game alone"),
        (["--checkpoints=all"], "--checkpoints"),
    ],
)
def test_what_it_cannot_do_is_refused(cli, flags, words):
    status, _, error = cli("evaluate", "--game=zelda_ctrl", "--agent=generate", "--fix-trgs", "--maps=1", *flags)
    assert status == 2 and words in error
