"""What every id that edits levels must do."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

IDS = [name for name, spec in gymnasium.registry.items() if str(spec.entry_point).startswith("pcgrl.envs.")]
CASES = [(name, observation) for name in IDS for observation in ("tiles", "hints", "lookahead")]


def quick(name, observation):
    """Looking ahead at every cell of a whole level that needs a solver takes a tenth of a second a step."""
    is_slow = (
        name.startswith(("smb", "loderunner", "ddave", "mdungeon", "ice", "city", "park", "castle"))
        and observation == "lookahead"
    )
    small = {"width": 12} if name.startswith("smb") else {"width": 6, "height": 5}
    return {"observation": observation} | (small if is_slow else {})


def test_sixteen_games_have_seven_representations():
    assert len(IDS) == 112


@pytest.mark.slow
# SB3 takes any array of three axes for a photograph, and any of two for a mistake.
@pytest.mark.filterwarnings(
    "ignore:.*(is an image|minimal resolution|unconventional shape)", "error::DeprecationWarning"
)
@pytest.mark.parametrize(("name", "observation"), CASES)
def test_both_checkers_pass_and_steps_stay_in_the_space(name, observation):
    env = gymnasium.make(name, render_mode="rgb_array", **quick(name, observation)).unwrapped
    check_env(env)
    check_env_for_sb3(env)
    assert env.render().shape[2] == 3
    assert len(env.plane_names) == env.observation_space["view"].shape[2]


def play(name, seed, **settings):
    envs = gymnasium.make_vec(name, num_envs=3, max_steps=12, **settings)
    envs.action_space.seed(0)
    history = [envs.reset(seed=seed)] + [envs.step(envs.action_space.sample()) for _ in range(30)]
    assert all(step[0] in envs.observation_space for step in history)
    return history


@pytest.mark.slow
@pytest.mark.parametrize(("name", "observation"), CASES)
def test_a_seed_repeats_exactly(name, observation):
    settings = quick(name, observation)
    assert data_equivalence(play(name, 1, **settings), play(name, 1, **settings), exact=True)
    assert not data_equivalence(play(name, 1)[0], play(name, 2)[0])


@pytest.mark.slow
@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize(("width", "height"), [(1, 1), (256, 1), (2, 256), (13, 4)])
def test_any_size(name, width, height):
    if name.startswith("smb"):
        width, height = 4 * width - 3, min(height, 58)
    play(name, 0, width=width, height=height, observation="hints", controls="ALL")
    env = gymnasium.make(name, width=width, height=height, render_mode="ansi")
    env.reset(seed=0)
    assert [len(row) for row in env.unwrapped.level] == [width] * height
    assert env.render().count("\n") == height - 1


@pytest.mark.slow
@pytest.mark.parametrize("name", IDS)
def test_the_first_of_a_batch_is_the_single_env(name):
    env, envs = gymnasium.make(name, max_steps=9), gymnasium.make_vec(name, num_envs=4, max_steps=9)
    env.reset(seed=5), envs.reset(seed=5), envs.action_space.seed(0)
    done = False
    for _ in range(40):
        actions = envs.action_space.sample()
        batch = envs.step(actions)
        single = (env.reset()[0], 0, False, False) if done else env.step(actions[0])[:4]
        assert np.array_equal(single[0]["view"], batch[0]["view"][0])
        assert single[1:] == tuple(part[0] for part in batch[1:4])
        done = single[2] or single[3]
