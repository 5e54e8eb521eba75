"""The guard, against the plain-Python metrics and an env that has none."""

import math

import gymnasium
import pytest

import pcgrl  # noqa: F401
from tests import oracle

WEIGHTS = {"player": 3, "key": 3, "door": 3, "enemies": 1, "regions": 5, "nearest-enemy": 1, "path-length": 1}
REPRESENTATIONS = ["narrow", "turtle", "wide", "narrowcast", "turtlecast", "narrowmulti", "cellular"]


def log_loss(rows, targets):
    metrics, _ = oracle.measure("zelda", rows)
    gaps = {name: max(low - metrics[name], metrics[name] - high, 0) for name, (low, high) in targets.items()}
    return sum(WEIGHTS[name] * math.log(1 + gap) for name, gap in gaps.items())


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_an_edit_is_taken_back_if_and_only_if_the_loss_rose(representation):
    keywords = {"width": 5, "height": 4, "swaps": representation in ("narrow", "turtle"), "max_steps": 10**6}
    env = gymnasium.make(f"zelda_ctrl-{representation}-v0", guard=True, **keywords).unwrapped
    free = gymnasium.make(f"zelda_ctrl-{representation}-v0", **keywords).unwrapped
    _, info = env.reset(seed=1)
    free.reset(seed=1)
    env.action_space.seed(0)
    kept = refused = 0
    for _ in range(150):
        free._engine.restore(env._engine.save())
        before, edits, action = env.level, info["edits"], env.action_space.sample()
        _, free_reward, *_ = free.step(action)
        _, reward, ended, _, info = env.step(action)
        if log_loss(free.level, info["targets"]) > log_loss(before, info["targets"]) + 1e-9:
            assert (env.level, reward, info["edits"]) == (before, 0, edits)
            refused += 1
        else:
            assert (env.level, reward) == (free.level, free_reward)
            kept += env.level != before
        assert info["metrics"] == oracle.measure("zelda", env.level)[0]
        if ended:
            _, info = env.reset()
    assert kept and refused


def test_a_refused_edit_is_one_measurement_and_a_skip_is_none():
    env = gymnasium.make("zelda_ctrl-narrow-v0", guard=True, start_maps=[["@KD", "..."]]).unwrapped
    env.reset(seed=0)
    second_player = 1 + env.plane_names.index("player")
    for action in [0] * 6 + [second_player] * 6:
        env.step(action)
    assert env.level == ["@KD", "..."] and env._engine.measurements[0] == 5


def test_the_guard_is_off_unless_asked_for():
    env = gymnasium.make("zelda_ctrl-narrow-v0", start_maps=[["@KD", "..."]]).unwrapped
    env.reset(seed=0)
    for _ in range(6):
        env.step(1 + env.plane_names.index("player"))
    assert env.level == ["@@@", "@@@"]
