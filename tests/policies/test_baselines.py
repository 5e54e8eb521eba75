import json
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.generators.agent import Agent
from pcgrl.generators.rollout import level_seeds, roll_out
from pcgrl.levels.level import rows_from_grid
from tests import oracle


@pytest.mark.parametrize("game", ["binary_ctrl", "zelda_ctrl", "sokoban_ctrl"])
def test_search_reaches_targets_keeps_pins_and_reports_true_metrics(game):
    run = pcgrl.load(game=game, agent="search", tries=3000)
    task = run.task.changed(
        width=5,
        height=5,
        pinned=np.eye(5)[::-1] * np.eye(5),
        pin_share=0,
        fixed_share=0,
        controls=run.task.controls[-1:],
    )
    seeds = level_seeds(0, 20)
    starts = roll_out(task.changed(max_steps=1), Agent(lambda _, draws: np.zeros(len(draws), int)), seeds)
    episodes = roll_out(task, run.agent, seeds)
    assert np.array_equal(episodes.targets, starts.targets)
    assert np.array_equal(episodes.grids[:, 2, 2], starts.grids[:, 2, 2])
    errors = task.gap_rule().distances(episodes.values, episodes.targets)
    assert (errors.sum(axis=1) == 0).sum() >= 10 and episodes.steps.max() <= 3000
    for grid, values, playable in zip(episodes.grids, episodes.values, episodes.playable, strict=True):
        metrics, truly_playable = oracle.measure(game, rows_from_grid(grid, task.game.characters))
        assert (list(metrics.values()), truly_playable) == (values[: len(metrics)].tolist(), playable)


def test_greedy_never_raises_the_loss():
    run = pcgrl.load(game="zelda_ctrl", agent="greedy")
    engine, rng = Engine(run.task, 16, seed=0), np.random.default_rng(0)
    engine.reset()
    losses = [engine.log_losses()]
    for _ in range(300):
        engine.step(run.agent(engine.observe(), rng.random(16)))
        losses.append(engine.log_losses())
    assert np.diff(losses, axis=0).max() < 1e-6 and (losses[-1] < losses[0] / 2).all()


@pytest.mark.slow
def test_baselines_go_through_the_evaluator(cli):
    scores = {}
    for agent in ("random", "search"):
        status, out, _ = cli("evaluate", "--game", "sokoban", "--agent", agent, "--fix-trgs", "--maps", 6, "--json")
        assert status == 0 and Path(f"rl_runs/sokoban_baselines/eval/fixed_{agent}_report.html").exists()
        scores[agent] = json.loads(out)["scores"]["playable"]
    assert scores["random"] < 0.2 and scores["search"] > 0.8
