from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.generators.agent import Agent, sample
from pcgrl.generators.blind import PRACTICE_SEEDS, Blind, blind, policy_shares, unobserved
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.runs.resumption import new_spec
from pcgrl.runs.run import with_agent
from tests.helpers import TINY

pytestmark = pytest.mark.slow
SUITE = {"suite": "standard", "out": "out"}


def drawing_from(shares, task):
    """An agent in plain NumPy, which leaves out the tile under the cursor, and the swap for it."""
    tiles = [-1, *range(len(task.game.tiles)), *task.swapped_tiles]

    def choose(observation, draws):
        middle = observation["view"].shape[1] // 2
        under = observation["view"][:, middle, middle, : len(task.game.tiles)].argmax(axis=1)
        return sample(shares * (under[:, None] != tiles), draws)

    return Agent(choose)


def test_it_makes_the_levels_that_drawing_from_its_shares_does():
    run = pcgrl.load(game="zelda_ctrl", agent="blind")
    task, seeds = headline_task(run.task).changed(max_steps=300), level_seeds(0, 8)
    compiled, plain = (roll_out(task, agent, seeds) for agent in (run.agent, drawing_from(run.agent.shares, task)))
    assert np.array_equal(compiled.grids, plain.grids) and np.array_equal(compiled.measurements, plain.measurements)


@pytest.mark.parametrize("is_compiled", [True, False])
def test_a_policys_shares_count_only_the_steps_on_which_an_action_is_allowed(is_compiled):
    task = unobserved(pcgrl.load(game="binary_ctrl").task)
    # Of skip, empty and solid, one tile is always masked. So each tile is taken in w / (w + skip) of its chances.
    odds = np.array([2.0, 1.0, 6.0])
    policy = Blind(odds).compiled(task) if is_compiled else drawing_from(odds, task)
    _, empty, solid = policy_shares(task, policy)
    assert empty / solid == pytest.approx((1 / 3) / (6 / 8), rel=0.05)


@pytest.mark.parametrize(("game", "has_own"), [("sokoban_ctrl", True), ("zelda_ctrl", False)])
def test_it_takes_the_shares_that_do_better_on_other_levels(game, has_own):
    run = pcgrl.load(game=game)
    task, chosen = blind(run.task, run.agent)
    own, searchs = Blind(policy_shares(run.task, run.agent)), blind(run.task, None)[1]
    kept, passed_over = (own, searchs) if has_own else (searchs, own)
    steps = [roll_out(headline_task(task), each, level_seeds(0, 100)).steps.mean() for each in (kept, passed_over)]
    assert np.array_equal(chosen.shares, kept.shares) and steps[0] < steps[1]
    with pytest.raises(pcgrl.InputError, match="A seed is"):
        pcgrl.evaluate(run, seed=PRACTICE_SEEDS[0], **SUITE)


def test_with_the_guard_it_solves_zelda_and_the_policy_is_only_cheaper():
    policy, data = pcgrl.evaluate(game="zelda_ctrl", baselines="blind", maps=60, **SUITE)
    assert data.aids == ["swaps", "guard", "back-and-forth"] and data.budgets == policy.budgets
    assert np.array_equal(data.episodes.start_gaps, policy.episodes.start_gaps)
    assert data.scores["on_target"] > 0.95 and policy.costs["measurements"] < data.costs["measurements"] < 750


@pytest.mark.parametrize("agent", ["blind", "search", "untrained", "generate"])
def test_it_is_the_same_whichever_agent_it_stands_beside(agent):
    *_, data = pcgrl.evaluate(game="sokoban_ctrl", agent=agent, baselines="blind", maps=4, **SUITE)
    expected = with_agent(pcgrl.load(game="sokoban_ctrl"), "blind").agent.shares
    assert data.agent == "blind" and data.terms.action_shares == pytest.approx(expected, abs=1e-6)
    assert pcgrl.EvalData.load("out/standard_blind_eval_data.pkl").terms == data.terms


@pytest.mark.parametrize("representation", ["turtle", "wide", "narrowcast", "narrowmulti", "cellular"])
def test_it_has_any_runs_actions_at_any_size(representation):
    run = pcgrl.train(**TINY | {"frames": 1, "representation": representation})
    data = pcgrl.evaluate(run, agent="blind", fix_trgs=True, maps=3, width=7)
    assert data.terms.settings.representation == representation and data.costs["measurements"] > 0
    task, agent = blind(new_spec({"game": "zelda_ctrl", "representation": representation}).task, None)
    assert roll_out(task.changed(max_steps=30), agent, [0]).measurements[0] > 0


def test_a_game_with_no_policy_gets_the_searchs_shares(cli):
    status, out, _ = cli("evaluate", "--game=zelda", "--agent=blind", "--fix-trgs", "--maps=10")
    data = pcgrl.EvalData.load(next(Path("rl_runs/zelda_baselines/eval").glob("fixed_blind*.pkl")))
    assert status == 0 and "blind" in out and data.terms.frames == 0 and data.scores["playable"] > 0.8
