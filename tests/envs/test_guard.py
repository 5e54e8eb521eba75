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


@pytest.mark.parametrize(("is_lenient", "target", "is_cut"), [(False, 2, False), (True, 4, True), (True, 5, False)])
def test_a_lenient_guard_lets_a_loop_be_cut_only_if_it_is_well_too_long(is_lenient, target, is_cut):
    loop = [".....", ".###.", ".###.", ".###.", "....."]
    cut = ["..#..", *loop[1:]]
    assert [oracle.measure("binary", rows)[0]["path-length"] for rows in (loop, cut)] == [8, 14]
    keywords = {"start_maps": [loop], "targets": {"path-length": target, "regions": 1}}
    env = gymnasium.make("binary_ctrl-wide-v0", guard=True, lenient_guard=is_lenient, **keywords).unwrapped
    env.reset(seed=0)
    env.step(2 * 2 + 1)
    assert env.level == (cut if is_cut else loop)


@pytest.mark.parametrize("seed", range(4))
def test_with_revisits_one_sweep_fills_a_corridor_whichever_way_it_winds(seed):
    spiral = [".....", "####.", "...#.", ".###.", "....."]
    keywords = {"start_maps": [spiral], "targets": {"path-length": 1, "regions": 1}, "max_steps": 999}
    steps = {}
    for revisits in (False, True):
        env = gymnasium.make("binary_ctrl-narrow-v0", guard=True, revisits=revisits, **keywords).unwrapped
        env.reset(seed=seed)
        steps[revisits] = next(step for step in range(1, 999) if env.step(1 + env.plane_names.index("solid"))[2])
    # Each of the 15 cells that are filled sends the cursor back to at most 3 others.
    assert steps[True] <= 25 + 15 * 3 and steps[True] < steps[False]


@pytest.mark.parametrize("edit_share", [0, 0.3, 1])
def test_a_sweep_with_revisits_reaches_every_free_cell_and_changes_none_twice(edit_share):
    random = np.random.default_rng(0)
    pinned = random.random((4, 6)) < 0.2
    free = {(x, y) for y, x in np.argwhere(~pinned).tolist()}
    keywords = {"width": 6, "height": 4, "pinned": pinned, "targets": {"path-length": 23}, "max_steps": 999}
    env = gymnasium.make("binary_ctrl-narrow-v0", revisits=True, **keywords).unwrapped
    _, info = env.reset(seed=0)
    for _ in range(5):
        due, changed = set(free), set()
        while due:
            x, y = info["cursor"]
            due.remove((x, y))
            edits = random.random() < edit_share
            *_, info = env.step(edits * (1 + "#.".index(env.level[y][x])))
            if edits:
                changed.add((x, y))
                due |= {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} & free - changed


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("narrow", {"guard_temperature": 1}, "guard, which is off"),
        ("turtle", {"back_and_forth": True}, "turtle has none"),
        ("narrow", {"lenient_guard": True}, "guard, which is off"),
        ("wide", {"revisits": True}, "wide has none"),
    ],
)
def test_a_keyword_that_would_do_nothing_is_refused(name, keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        gymnasium.make(f"zelda_ctrl-{name}-v0", **keywords)
