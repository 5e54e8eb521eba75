from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
from stable_baselines3 import PPO

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.policies.agents import action_probabilities
from tests.helpers import TINY


@pytest.mark.parametrize("representation", ["narrow", "wide", "narrowmulti", "cellular"])
@pytest.mark.slow
def test_exports_give_the_same_probabilities(cli, representation):
    run = pcgrl.load(pcgrl.train(**TINY | {"representation": representation, "frames": 256, "learning_rate": 0.05}))
    assert cli("export")[0] == cli("export", "--out", "p.onnx")[0] == 0
    model, session = PPO.load(run.path / "policy.zip"), onnxruntime.InferenceSession("p.onnx")
    for task, size in ((run.task, 1), (run.task.changed(width=9), 7)):
        engine = Engine(task, size, seed=0)
        engine.reset()
        observation = engine.observe()
        expected = action_probabilities(run.network, observation)
        (logits,) = session.run(["logits"], observation)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        assert odds / odds.sum(axis=-1, keepdims=True) == pytest.approx(expected, abs=1e-5)
        if task is run.task:
            distribution = model.policy.get_distribution(model.policy.obs_to_tensor(observation)[0])
            parts = distribution.distribution if task.action_shape else [distribution.distribution]
            found = np.stack([part.probs.detach().numpy() for part in parts], 1)
            assert found.reshape(expected.shape) == pytest.approx(expected, abs=1e-5)
            actions, _, taken = model.policy(tensors := model.policy.obs_to_tensor(observation)[0])
            _, again, entropy = model.policy.evaluate_actions(tensors, actions)
            assert taken.item() == again.item() == pytest.approx(distribution.log_prob(actions).item(), abs=1e-4)
            assert entropy.item() == pytest.approx(distribution.entropy().item(), abs=1e-4)
    settings = {name: getattr(run.settings, name) for name in ("width", "height", "observation", "swaps")}
    env = gymnasium.make(f"zelda_ctrl-{representation}-v0", **settings)
    assert model.predict(env.reset(seed=0)[0])[0] in env.action_space
    status, _, err = cli("export")
    assert status == 2 and "--overwrite" in err


@pytest.mark.slow
def test_the_zip_has_the_ppo_settings_and_its_policy_saves_and_trains():
    chosen = {"n_steps": 8, "batch_size": 16, "n_epochs": 3, "gamma": 0.9, "gae_lambda": 0.6, "ent_coef": 0.02}
    run = pcgrl.load(pcgrl.train(**TINY | chosen | {"frames": 64, "clip_range": 0.3, "learning_rate": 0.001}))
    model = PPO.load(pcgrl.export(run))
    assert {name: getattr(model, name) for name in chosen} == chosen
    assert (model.clip_range(1), model.lr_schedule(1), model.num_timesteps) == (0.3, 0.001, 64)
    model.policy.save("policy.pt")
    loaded = type(model.policy).load("policy.pt")
    assert np.array_equal(loaded.parameters_to_vector(), model.policy.parameters_to_vector())

    env = pcgrl.make_sb3_vec_env("zelda_ctrl-narrow-v0", 2, width=6, height=5, observation="hints", swaps=True)
    tuned = PPO.load(run.path / "policy.zip", env).learn(16)
    assert not np.array_equal(tuned.policy.parameters_to_vector(), loaded.parameters_to_vector())
    # Saved over the export, it is the user's own work.
    Path("theirs").mkdir()
    tuned.save(run.path / "policy.zip"), tuned.save("theirs/policy.zip")
    for out in (None, "theirs"):
        with pytest.raises(pcgrl.InputError, match="is in the way"):
            pcgrl.export(run, out=out, overwrite=True)
