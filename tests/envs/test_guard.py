"""The guard, against the plain-Python metrics and an env that has none."""

import math

import gymnasium
import numpy as np
import pytest

import pcgrl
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


def test_a_warm_guard_keeps_a_worse_edit_with_the_chance_that_its_temperature_gives():
    keywords = {"start_maps": [["...", "..."]], "targets": {"path-length": 3, "regions": 1}, "num_envs": 4000}
    env = gymnasium.make_vec("binary_ctrl-wide-v0", guard=True, guard_temperature=0.5, **keywords)
    env.reset(seed=0)
    # A wall in the middle of the top row makes the longest path 4, which raises the loss by log 2.
    *_, info = env.step(np.full(4000, 3))
    assert oracle.measure("binary", [".#.", "..."])[0]["path-length"] == 4
    assert info["edits"].mean() == pytest.approx(math.exp(-math.log(2) / 0.5), abs=0.02)


def test_the_cursor_can_turn_round_after_each_sweep():
    env = gymnasium.make("zelda_ctrl-narrow-v0", back_and_forth=True, start_maps=[["@@@", "..."]]).unwrapped
    _, info = env.reset(seed=0)
    cursors = [info["cursor"]] + [env.step(0)[-1]["cursor"] for _ in range(18)]
    assert (np.diff([3 * y + x for x, y in cursors]) % 6).tolist() == [1] * 6 + [5] * 6 + [1] * 6


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("narrow", {"guard_temperature": 1}, "guard, which is off"),
        ("turtle", {"back_and_forth": True}, "turtle has none"),
    ],
)
def test_a_keyword_that_would_do_nothing_is_refused(name, keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        gymnasium.make(f"zelda_ctrl-{name}-v0", **keywords)
