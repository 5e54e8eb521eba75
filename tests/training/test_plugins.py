"""Networks and rewards of a user's own."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from stable_baselines3 import PPO
from torch import nn

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.games import plugins
from pcgrl.policies.agents import action_probabilities
from tests.helpers import TINY, flags, same_weights, table, weights

pytestmark = pytest.mark.slow
SHORT = TINY | {"frames": 512, "checkpoint_every": 256, "eval_every": 256, "max_steps": 10}


@pytest.fixture(autouse=True)
def _forgetting_methods(monkeypatch):
    for group in ("pcgrl.networks", "pcgrl.rewards"):
        monkeypatch.setitem(plugins._registered, group, {})


class Dense(nn.Module):
    """It has all that makes resuming hard: dropout, batch statistics, and noise from every global stream."""

    def __init__(self, observation_space, action_space, sizes: tuple[int, ...] = (8,), dropout=0.2, noisy=False):
        super().__init__()
        assert isinstance(sizes, tuple)
        layers = [layer for size in sizes for layer in (nn.LazyLinear(size), nn.BatchNorm1d(size), nn.Dropout(dropout))]
        actions = action_space.nvec.sum() if action_space.shape else action_space.n
        self.trunk, self.actor, self.critic = nn.Sequential(*layers), nn.Linear(sizes[-1], actions), nn.LazyLinear(1)
        self.noisy = noisy

    def forward(self, observation):
        hidden = self.trunk(torch.cat([part.flatten(1) for part in observation.values()], 1))
        if self.noisy:
            hidden = hidden + torch.randn_like(hidden) * random.random() * np.random.random()
        return self.actor(hidden), self.critic(hidden)


class Novelty:
    def __init__(self, n_envs, scale=1.0):
        self.scale, self.calls, self.seen = scale, 0, {}
        self.trace, self.random = np.zeros(n_envs), np.random.default_rng(0)

    def __call__(self, step):
        self.calls += 1
        keys = [str(value) for value in step.after.metrics["regions"]]
        for key in keys:
            self.seen[key] = self.seen.get(key, 0) + 1
        self.trace = 0.9 * self.trace + step.env_reward
        bonus = np.array([self.seen[key] ** -0.5 for key in keys])
        return self.scale * bonus + self.trace / self.calls + self.random.random()


def stored(run):
    return json.loads((Path(run) / "settings.json").read_text())


def test_a_network_and_a_reward_with_state_resume_exactly():
    pcgrl.register_network("dense")(Dense), pcgrl.register_reward("novelty")(Novelty)
    alone = pcgrl.train(run="alone", network="dense", network_options={"noisy": True}, reward="novelty", **SHORT)
    copy = shutil.copytree(alone, Path("resumed"))
    (copy / "checkpoints" / "latest.safetensors").unlink()
    assert same_weights(pcgrl.train(run=copy), alone) and table(copy / "train.csv") == table(alone / "train.csv")
    # Four updates of one pass over eight minibatches, and none from evaluations.
    assert weights(alone)["policy.trunk.1.num_batches_tracked"] == 32


def test_options_are_checked_and_stored_in_full(cli):
    pcgrl.register_network("dense")(Dense), pcgrl.register_reward("novelty")(Novelty)
    line = ["train", *flags(run="run", frames=1, network="dense", reward="novelty", reward_option="scale=2")]
    for _ in range(2):
        assert cli(*line, "--network-option", "sizes=[4,6]", "noisy=false")[0] == 0
    settings = pcgrl.load("run").settings
    assert settings.network_options == {"sizes": [4, 6], "dropout": 0.2, "noisy": False}
    assert settings.reward_options == {"scale": 2.0} and weights(Path("run"))["policy.actor.weight"].shape[1] == 6
    assert same_weights(pcgrl.train(config="run", run="again"), Path("run"))
    for option, message in [
        ("sizes=[4,7]", "network_options is"),
        ("size=4", "no option 'size'. Its options are sizes, dropout, noisy"),
        ("dropout=lots", "'dense' cannot take dropout='lots'"),
        ("dropout=nan", "finite"),
        ("dropout", "heads=4"),
    ]:
        status, _, err = cli(*line, "--network-option", option)
        assert status == 2 and message in err and err.count("\n") == 1
    assert "takes none" in cli("train", "--network-option", "depth=2")[2]
    assert "Did you mean 'dense'" in cli("train", "--network", "dence")[2]


def test_a_reward_sees_the_step_and_ours_are_no_different():
    @pcgrl.register_reward("again")
    def again(step, success_bonus):
        assert step.env_reward == pytest.approx(step.before.loss - step.after.loss)
        changed = (step.before.grids != step.after.grids).sum((1, 2))
        assert np.array_equal(changed, step.after.edits - step.before.edits)
        low, high = step.after.targets["path-length"].T
        value = step.after.metrics["path-length"]
        assert np.array_equal(step.after.gaps["path-length"], value.clip(low, high) - value)
        return step.before.log_loss - step.after.log_loss + success_bonus * step.succeeded

    assert same_weights(pcgrl.train(run="run", reward="again", **TINY), pcgrl.train(run="log", reward="log", **TINY))


@pytest.mark.parametrize("representation", ["narrow", "wide", "narrowmulti"])
def test_a_users_network_works_in_every_command(representation):
    pcgrl.register_network("dense")(Dense)
    run = pcgrl.load(pcgrl.train(network="dense", representation=representation, **SHORT))
    assert [level.rows for level in pcgrl.infer(run, n=3)] == [level.rows for level in pcgrl.infer(run, n=3)]
    engine = Engine(run.task, 5, seed=0)
    engine.reset()
    expected = action_probabilities(run.network, observation := engine.observe())
    assert np.array_equal(PPO.load(pcgrl.export(run)).predict(observation, deterministic=True)[0], expected.argmax(-1))
    if representation == "narrow":
        assert pcgrl.generate(run=run, targets={"path-length": 9})[0].metrics["path-length"] == 9
        assert 0 < pcgrl.evaluate(run, fix_trgs=True, maps=4).scores["diversity"] < 1
    if representation == "wide":
        (logits,) = onnxruntime.InferenceSession(pcgrl.export(run, format="onnx")).run(None, observation)
        assert torch.tensor(logits).softmax(-1).numpy() == pytest.approx(expected, abs=1e-5)
        with pytest.raises(pcgrl.InputError, match=r"network 'dense' raised .* view \(1, 5, 9,"):
            pcgrl.infer(run, n=1, width=9)


def spoilt(spoil):
    class Spoilt(Dense):
        def forward(self, observation):
            return spoil(self, *super().forward(observation))

    return Spoilt


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (spoilt(lambda _, logits, values: (logits[:, 1:], values)), "returned logits of shape (2, "),
        (spoilt(lambda _, logits, values: (logits, values.T)), "returned values of shape (1, 2), not (2,)"),
        (spoilt(lambda _, logits, values: logits), "should return two float tensors"),
        (spoilt(lambda _, logits, values: (logits * torch.nan, values)), "returned NaN in its logits"),
        (
            spoilt(lambda self, logits, values: (logits, values / (not self.training))),
            "returned infinity in its values",
        ),
        (spoilt(lambda self, logits, values: (logits, values, 1 / (not self.training))[:2]), "raised ZeroDivision"),
        (spoilt(lambda _, logits, values: (logits.detach(), values.detach())), "cannot be trained"),
        (spoilt(lambda _, logits, values: (logits, (values * 0).sqrt())), "had gradients that are not finite"),
        (lambda observation_space, action_space: {}[1], "raised KeyError(1) while it was being made"),
        (lambda observation_space, action_space: None, "should be a torch.nn.Module"),
        (lambda observation_space, action_space, depth: None, "needs --network-option depth=VALUE"),
    ],
)
def test_a_bad_network_is_named(cli, network, message):
    pcgrl.register_network("mine")(network)
    status, _, err = cli("train", *flags(network="mine"))
    assert status and f"network 'mine' {message}" in err.splitlines()[-1]


def test_minus_infinity_rules_an_action_out():
    only_skips = spoilt(lambda _, logits, values: (logits + torch.eye(logits.shape[1])[0].log(), values))
    pcgrl.register_network("idle")(only_skips)
    rows = table(pcgrl.train(network="idle", **SHORT) / "train.csv")
    assert {float(row["entropy_loss"]) for row in rows} == {0}


class Unsavable:
    def __init__(self):
        self.seen = set()

    def __call__(self, step):
        return step.env_reward


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda step: 1.0, "should return a number for each level, of shape (8,), not 1.0"),
        (lambda step: step.env_reward[:, None], "should return a number for each level, of shape (8,), not float64"),
        (lambda step: step.env_reward * np.nan, "returned NaN"),
        (lambda step: step.env_reward + 1e40, "returned 1e+40, which is too large"),
        (lambda step: step.after.metrics["fun"], "raised KeyError('fun')"),
        (Unsavable, "holds seen, a set"),
    ],
)
def test_a_bad_reward_is_named(cli, reward, message):
    pcgrl.register_reward("mine")(reward)
    status, _, err = cli("train", *flags(reward="mine"))
    assert status == 2 and f"reward 'mine' {message}" in err.splitlines()[-1]


@pytest.mark.parametrize(("setting", "flag"), [("success_bonus", "`success_bonus`"), ("ent_coef", "`ent_coef`")])
def test_an_overflow_is_blamed_on_its_setting(setting, flag):
    with pytest.raises(pcgrl.PcgrlError, match=flag) as caught:
        pcgrl.train(**TINY | {"game": "binary", "targets": {"path-length": "1.."}, setting: 1e38})
    assert "learning-rate" not in str(caught.value)


def test_registering_is_checked():
    for register, name, definition, message in [
        (pcgrl.register_network, "default", Dense, "built-in"),
        (pcgrl.register_network, Dense, None, r'register_network\("name"\)'),
        (pcgrl.register_network, "mine", lambda space: None, "observation_space, action_space"),
        (pcgrl.register_reward, "mine", 3, "a function that takes"),
    ]:
        with pytest.raises(pcgrl.InputError, match=message):
            register(name)(definition)


def test_a_run_names_the_plugin_that_it_lacks(cli, monkeypatch):
    Path("my_method.py").write_text(
        "import pcgrl\nfrom tests.training.test_plugins import Dense\n"
        "pcgrl.register_reward('plain')(lambda step: step.env_reward)\n"
        "@pcgrl.register_network('dense')\nclass Mine(Dense): pass\n"
    )
    with monkeypatch.context() as patch:
        patch.setenv(plugins.PLUGINS_VARIABLE, "")
        status, _, err = cli("train", "--plugin", "my_method.py", *flags(frames=1, network="dense", reward="plain"))
    assert status == 0 and "evaluate --plugin" in err
    run, network = pcgrl.load().path, plugins._registered["pcgrl.networks"].pop("dense")
    plugins._registered["pcgrl.rewards"].clear()
    for command in ("train", "infer", "evaluate", "generate", "export"):
        status, _, err = cli(command, "--run", run)
        assert status == 2 and "needs the network 'dense'" in err and "came from my_method.py" in err
    pcgrl.register_network("dense")(network)
    assert cli("infer")[0] == 0 and "needs the reward 'plain'" in cli("train", "--run", run)[2]


def test_entry_points_supply_them():
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text(
        f"[pcgrl.networks]\ndense = {__name__}:Dense\n[pcgrl.rewards]\nnovelty = {__name__}:Novelty\n"
    )
    path = os.pathsep.join([str(Path.cwd()), str(Path(__file__).parents[2])])
    command = [sys.executable, "-m", "pcgrl", "train", *flags(run="run", frames=1, network="dense", reward="novelty")]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": path})
    assert stored("run")["plugins"] == {"network": __name__, "reward": __name__}


def test_the_manuals_network_and_reward_train(cli, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "training.md").read_text()
    Path("dense.py").write_text("".join(re.findall(r"```python\n(import .*?)```", manual, re.DOTALL)))
    monkeypatch.setenv(plugins.PLUGINS_VARIABLE, "")
    line = flags(frames=1, network="dense", network_option="width=64", reward="thrifty", reward_option="cost=0.1")
    assert cli("train", "--plugin", "dense.py", *line)[0] == 0
    assert weights(pcgrl.load().path)["policy.critic.weight"].shape == (1, 64)
