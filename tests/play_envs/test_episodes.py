"""The playing envs' levels, episodes and interfaces."""

import copy
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

import pcgrl
from pcgrl.levels.terminal import without_colour
from pcgrl.play_envs import generator
from tests.play_envs.test_machines import BRIDGES

ID, RIGHT = "sokoban_ctrl-play-v0", 1
LEVELS = [["@$."], ["@-$.", "----"], ["@$-#."]]
TERMS = {
    "generated": {},
    "given": {"levels": LEVELS},
    "platformer": {"game": "smb_ctrl", "levels": [["----", "--X-", "XXXX", "XXXX"], ["--", "XX", "XX"]]},
    "puzzlescript": {"game": BRIDGES, "levels": BRIDGES},
}


def play(envs, steps=30):
    actions = np.random.default_rng(0).integers(4, size=(steps, envs.num_envs))
    return [envs.step(each) for each in actions]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(is an image|minimal resolution|upper and lower bounds)")
@pytest.mark.parametrize("terms", TERMS)
def test_both_checkers_pass(terms):
    env = gymnasium.make(ID, render_mode="rgb_array", **TERMS[terms]).unwrapped
    check_env(env)
    check_env_for_sb3(env)


@pytest.mark.slow
@pytest.mark.parametrize("terms", TERMS)
def test_a_copy_goes_on_alike_and_by_itself(terms):
    envs = gymnasium.make_vec(ID, 3, max_steps=9, **TERMS[terms])
    envs.reset(seed=1), play(envs, 4)
    copies = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    expected = play(envs)
    assert all(data_equivalence(play(other), expected, exact=True) for other in copies)


@pytest.mark.slow
@pytest.mark.parametrize("terms", TERMS)
def test_each_env_of_a_batch_is_a_single_env(terms):
    envs, env = gymnasium.make_vec(ID, 2, max_steps=5, **TERMS[terms]), gymnasium.make(ID, max_steps=5, **TERMS[terms])
    envs.reset(seed=[3, 4]), env.reset(seed=4)
    done = False
    for actions in np.random.default_rng(0).integers(4, size=(40, 2)):
        single = (env.reset()[0], 0, False, False) if done else env.step(actions[1])[:4]
        assert all(np.array_equal(one, both[1]) for one, both in zip(single, envs.step(actions), strict=False))
        done = single[2] or single[3]


def test_given_levels_are_drawn_padded_and_solved():
    Path("one.txt").write_text("@$.\n")
    envs = gymnasium.make_vec(ID, 30, levels=["one.txt", *LEVELS[1:]], height=3)
    observations, info = envs.reset(seed=0)
    assert observations.shape == (30, 3, 5, 5) and not observations[:, 2].any()
    assert set(zip(info["level_id"], info["fewest_moves"], strict=True)) == {(0, 1), (1, 2), (2, -1)}
    assert envs.unwrapped.levels == [LEVELS[number] for number in info["level_id"]]


def test_each_generated_level_is_fresh_and_meets_the_targets_of_its_episode():
    env, seen = gymnasium.make(ID, levels=pcgrl.load(game="sokoban_ctrl"), targets={"sol-length": 6}), set()
    env.reset(seed=0)
    for length in (6, 6, 11, 11):
        if length == 11:
            env.unwrapped.set_targets({"sol-length": 11})
        assert (
            env.reset()[1]["fewest_moves"] == length == pcgrl.measure("sokoban_ctrl", env.unwrapped.level)["sol-length"]
        )
        seen.add(tuple(env.unwrapped.level))
    assert len(seen) == 4


def test_reset_takes_a_level_and_targets_for_each_env():
    envs = gymnasium.make_vec(ID, 3)
    options = {"level": [LEVELS[1], None, None], "targets": [None, {"sol-length": 5}, {"sol-length": 7}]}
    assert envs.reset(seed=0, options=options)[1]["fewest_moves"].tolist() == [2, 5, 7]
    before, (_, info) = envs.unwrapped.levels, envs.reset(options={"reset_mask": np.array([False, False, True])})
    assert info["fewest_moves"].tolist() == [2, 5, 7] and info["_steps"].tolist() == [False, False, True]
    assert [old == new for old, new in zip(before, envs.unwrapped.levels, strict=True)] == [True, True, False]


def test_the_step_limit_follows_the_level_and_gymnasium_can_lower_it():
    for keywords, limit in (({}, 100), ({"max_episode_steps": 7}, 7), ({"max_steps": 120}, 120)):
        envs = gymnasium.make_vec(ID, 1, levels=LEVELS[:1], **keywords)
        envs.reset()
        assert [envs.step([0])[3][0] for _ in range(limit)] == [False] * (limit - 1) + [True]


def test_a_move_after_the_end_does_nothing():
    env = gymnasium.make(ID, levels=LEVELS[:1], render_mode="ansi")
    env.reset()
    assert without_colour(env.render()) == "@<$ . "
    assert env.step(RIGHT)[1:3] == (1, True) and env.step(0)[1:3] == (0, True)
    assert without_colour(env.render()) == "- @<* "


def test_sb3_restarts_within_the_step_and_sets_targets():
    envs = pcgrl.make_sb3_vec_env(ID, 2, seed=0, max_steps=1, targets={"sol-length": 5})
    envs.set_options([{"level": LEVELS[0]}, {}])
    first = envs.reset()
    envs.env_method("set_targets", {"sol-length": 8}, indices=1)
    observations, rewards, done, (won, cut) = envs.step(np.array([RIGHT, 0]))
    assert rewards.tolist() == [1, 0] and done.all() and not np.shares_memory(first, observations)
    assert (won["is_success"], won["TimeLimit.truncated"], won["level"]) == (True, False, LEVELS[0])
    assert won["terminal_observation"][0, 2, 3] == 1 and won["episode"]["l"] == 1 and cut["TimeLimit.truncated"]
    assert [info["fewest_moves"] for info in envs.reset_infos] == [5, 8]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"game": "city_ctrl"}, "city_ctrl cannot be played"),
        ({"levels": [["@$."], ["-$."]]}, "Level 2 cannot be played: .*player"),
        ({"levels": [["@*"]]}, "Level 1 cannot be played: it is won before the first move"),
        ({"game": "binary_ctrl", "levels": [["#."]]}, "it has no path to walk"),
        ({"levels": [["@?"]]}, "Level 1: Unknown tile"),
        ({"levels": ["@$.", "---"]}, r"There is no file or folder @\$\..* a list of levels"),
        ({"levels": []}, "levels is empty"),
        ({"levels": iter(LEVELS)}, "no iterator"),
        ({"levels": LEVELS, "targets": {"crate": 1}}, "Targets are for generated levels"),
        ({"targets": {"crate": 40}}, "No 5x5 level can have crate=40"),
        ({"level": LEVELS}, "Did you mean 'levels'"),
    ],
)
def test_a_mistake_gets_one_message(keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        gymnasium.make(ID, **keywords)


def test_bad_actions_and_options_are_refused():
    envs = gymnasium.make_vec(ID, 2, levels=LEVELS[:1])
    envs.reset()
    for actions in ([0, 4], [-1, 0], [0], [0.5, 1]):
        with pytest.raises(pcgrl.InputError, match=r"[Aa]ctions"):
            envs.step(actions)
    with pytest.raises(pcgrl.InputError, match="is 4x2, but the env holds up to 3x1"):
        envs.reset(options={"level": LEVELS[1]})


def test_targets_that_no_attempt_meets_are_named(monkeypatch):
    monkeypatch.setattr(generator, "MOST_ATTEMPTS", 2)
    env = gymnasium.make(ID, width=3, height=2, targets={"crate": 1, "sol-length": 9})
    with pytest.raises(pcgrl.PcgrlError, match="No sokoban_ctrl level met crate=1, sol-length=9 in 2 attempts"):
        env.reset(seed=0)
