import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import pcgrl

ID, SMALL = "binary_ctrl-narrow-v0", {"width": 3, "height": 3, "max_steps": 12}


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def first_of(observation):
    return {name: part[0] for name, part in observation.items()}


@pytest.mark.parametrize("representation", ["narrow", "wide", "narrowmulti"])
def test_it_plays_the_episodes_of_the_gymnasium_env(representation):
    name, keywords = f"binary_ctrl-{representation}-v0", SMALL | {"observation": "lookahead"}
    batched, single = pcgrl.make_sb3_vec_env(name, n_envs=3, seed=4, **keywords), gymnasium.make(name, **keywords)
    assert same(first_of(batched.reset()), single.reset(seed=4)[0])
    single.action_space.seed(0)
    ends, rewards = set(), []
    for _ in range(300):
        assert np.array_equal(batched.env_method("action_masks")[0], single.unwrapped.action_masks())
        action = single.action_space.sample()
        observation, reward, terminated, truncated, info = single.step(action)
        observations, batch_rewards, dones, infos = batched.step(np.array([action] * 3))
        rewards.append(reward)
        assert (batch_rewards[0], dones[0]) == (reward, terminated or truncated)
        assert infos[0]["TimeLimit.truncated"] is truncated and (dones[0] or len(infos[0]) == 1)
        # What a wrapper adds to an info is gone by the next step.
        if len(rewards) == 2:
            infos[0]["note"] = 1
        if dones[0]:
            assert same(infos[0]["terminal_observation"], observation) and info.items() <= infos[0].items()
            assert (infos[0]["episode"]["r"], infos[0]["episode"]["l"]) == (sum(rewards), len(rewards))
            assert infos[0]["level"] == single.unwrapped.level
            ends.add(terminated)
            observation, rewards = single.reset()[0], []
        assert same(first_of(observations), observation)
    assert ends == {True, False}


def test_seeds_repeat_and_neighbouring_seeds_share_no_level():
    env = pcgrl.make_sb3_vec_env(ID, n_envs=4)

    def levels(seed):
        env.seed(seed), env.reset()
        return {"".join(rows) for rows in env.get_attr("level")}

    assert levels(1) == levels(1) and len(levels(1) | levels(2)) == 8


def test_attributes_options_and_pictures():
    env = pcgrl.make_sb3_vec_env(ID, n_envs=2, render_mode="rgb_array", **SMALL)
    env.reset()
    rows = env.get_attr("level", 0)[0]
    env.set_options([{}, {"start_map": rows}]), env.reset()
    assert env.get_attr("level", [1]) == [rows] and env.render().shape[2] == 3
    assert env.has_attr("action_masks") and not env.has_attr("note")
    env.set_attr("note", 5)
    assert env.get_attr("note") == [5, 5]
    assert np.array_equal(env.env_method("action_masks", indices=1)[0], env.action_masks()[1])


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("binary_ctrl-narow-v0", {}, "Did you mean 'binary_ctrl-narrow-v0'"),
        ("CartPole-v1", {}, "Unknown env id"),
        (ID, {"n_envs": 0}, "n_envs"),
        (ID, {"widht": 4}, "Did you mean 'width'"),
    ],
)
def test_a_mistake_gets_a_message(name, keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.make_sb3_vec_env(name, **keywords)


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "keywords"), [(PPO, {"n_steps": 16}), (DQN, {"buffer_size": 1000})])
def test_algorithms_train_on_it_and_repeat(algorithm, keywords):
    def trained():
        env = VecNormalize(pcgrl.make_sb3_vec_env(ID, n_envs=4, **SMALL), norm_obs=False)
        return algorithm("MultiInputPolicy", env, seed=1, **keywords).learn(256)

    model, again = trained(), trained()
    assert model._n_updates and np.array_equal(model.policy.parameters_to_vector(), again.policy.parameters_to_vector())
    assert max(episode["l"] for episode in model.ep_info_buffer) == 12
    assert len(evaluate_policy(model, model.get_env(), 6, return_episode_rewards=True)[0]) == 6


@pytest.mark.slow
def test_maskable_ppo_wastes_no_edit():
    def edits_a_step(algorithm):
        env, ends = pcgrl.make_sb3_vec_env("binary_ctrl-wide-v0", n_envs=4, **SMALL), []

        def note_ends(local, _):
            ends.extend(info for info in local["infos"] if "episode" in info)
            return True

        algorithm("MultiInputPolicy", env, n_steps=16, seed=0).learn(128, note_ends)
        return sum(info["edits"] for info in ends) / sum(info["steps"] for info in ends)

    assert edits_a_step(MaskablePPO) == 1 and edits_a_step(PPO) < 0.7
