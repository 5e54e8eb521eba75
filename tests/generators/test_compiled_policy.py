"""The compiled policy, held against the same network in torch."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import pcgrl
from pcgrl.generators import compiled_policy
from pcgrl.generators.budget import Budget
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.rollout import level_seeds, roll_out, start_batch
from pcgrl.policies.agents import action_probabilities, policy_agent, torch_agent
from pcgrl.runs.checkpoints import checkpoint_bytes, prefixed
from pcgrl.runs.network_choice import untrained_network
from pcgrl.runs.resumption import new_spec
from pcgrl.runs.shipped import SHIPPED
from tests import oracle

pytestmark = pytest.mark.slow

AIDED = {"observation": "hints", "swaps": True, "guard": True}
KINDS = [
    {"game": "zelda_ctrl", "observation": "tiles"},
    {"game": "zelda_ctrl", **AIDED, "crop_size": 7, "channels": 32, "hidden": 64},
    {"game": "zelda_ctrl", "observation": "lookahead", "representation": "turtlecast", "channels": 5, "hidden": 7},
    {"game": "zelda_ctrl", **AIDED, "representation": "turtle", "vary_shape": True, "crop_size": 3, "hidden": 150},
    {"game": "binary_ctrl", "observation": "hints", "representation": "narrowcast", "crop_size": 1},
    {"game": "binary_ctrl", "observation": "tiles", "representation": "turtle", "crop_size": 9},
    {"game": "binary_ctrl", "observation": "hints", "crop_size": 11, "channels": 17},
    {"game": "binary_ctrl", "observation": "lookahead", "crop_size": 31, "channels": 3},
    {"game": "zelda_ctrl", "observation": "lookahead", "channels": 0, "hidden": 33},
    {"game": "zelda_ctrl", "observation": "map", "width": 9, "height": 6},
    {"game": "maze_ctrl", "observation": "map", "representation": "turtle", "channels": 0, "crop_size": 4},
    {"game": "zelda_ctrl", "like": "rooms", "width": 16, "height": 14, "channels": 5, "hidden": 21},
]


def random_network(settings):
    """Fresh biases are 0 and a fresh actor is nearly so, which would hide most mistakes."""
    spec = new_spec({"pin_share": 0.5, **settings})
    network, stream = untrained_network(spec.settings, spec.task), torch.Generator().manual_seed(0)
    for weights in network.parameters():
        weights.data += torch.randn(weights.shape, generator=stream) * 0.5 / weights[0].numel() ** 0.5
    return spec.task, network


def assert_same_probabilities(task, network, policy, monkeypatch):
    """On every step of a few episodes. The logits are those that the kernel has just drawn its action from."""
    compiled, compile_network = [], compiled_policy.compile_network
    monkeypatch.setattr(compiled_policy, "compile_network", lambda *given: compiled[-1])
    monkeypatch.setattr(compiled_policy, "STEPS_PER_CALL", 1)
    found, expected = [], []
    for seed in range(4):
        compiled.append(compile_network(policy.weights, task))
        engine, streams = start_batch(task.changed(max_steps=60), [(seed, 0)])
        steps = policy.edit(engine, streams)
        while next(steps) < 1 or len(found) < len(expected):
            if len(found) < len(expected):
                found.append(torch.tensor(compiled[-1].logits).softmax(0).numpy())
            if engine.steps[0] == 60 or (engine.steps[0] and not engine.gaps[0][task.weights > 0].any()):
                break
            expected.append(action_probabilities(network, engine.observe())[0])
    assert len(found) > 20 and np.ptp(expected, axis=0).max() > 0.05
    np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize("settings", KINDS, ids=lambda settings: "-".join(map(str, settings.values())))
def test_random_weights_give_torchs_probabilities(settings, monkeypatch):
    task, network = random_network(settings)
    assert_same_probabilities(task, network, policy_agent(network), monkeypatch)


@pytest.mark.parametrize("game", sorted(path.parent.name for path in SHIPPED.glob("*/settings.json")))
def test_shipped_weights_give_torchs_probabilities(game, monkeypatch):
    run = pcgrl.load(game=game)
    assert_same_probabilities(run.task, run.network, run.agent, monkeypatch)
    assert list(run.weights()) == list(run.network.weights())


@pytest.mark.parametrize("settings", [*KINDS[1:4], KINDS[-1]], ids=["guard", "lookahead", "tour", "proposals"])
@pytest.mark.parametrize("budget", [Budget(steps=80), Budget(80, changes=9), Budget(80, measurements=31)], ids=str)
def test_it_plays_the_episodes_that_torch_plays(settings, budget):
    task, network = random_network(settings)
    found, expected = (
        roll_out(task, agent(network), level_seeds(3, 6), budget=budget) for agent in (policy_agent, torch_agent)
    )
    assert found.steps.all() and all(map(np.array_equal, found, expected))


def test_a_level_depends_on_neither_its_batch_nor_its_pauses(monkeypatch):
    run, seeds = pcgrl.load(game="zelda_ctrl"), level_seeds(0, 5)
    together = roll_out(run.task, run.agent, seeds)
    monkeypatch.setattr(compiled_policy, "STEPS_PER_CALL", 7)
    for number, seed in enumerate(seeds):
        edits = []
        alone = roll_out(run.task, run.agent, [seed], watch=lambda engine, _: edits.append(engine.edits[0]))  # noqa: B023
        assert all(map(np.array_equal, alone.take(0), together.take(number)))
        # Whoever watches one level sees every change. A swap changes two cells.
        assert 0 < np.diff(edits).max() <= 2


@pytest.mark.parametrize(
    "settings", [{"representation": "wide"}, {"representation": "narrowmulti"}, {"network": "paper"}]
)
def test_other_networks_stay_in_torch(settings):
    assert not isinstance(policy_agent(random_network({"game": "binary_ctrl", **settings})[1]), CompiledPolicy)


def test_a_task_that_the_weights_do_not_fit_is_refused():
    run = pcgrl.load(game="zelda_ctrl")
    with pytest.raises(pcgrl.InputError, match=r"trunk\.0\.weight"):
        roll_out(run.task.changed(crop_size=9), run.agent, [0])


def shipped_with(tmp_path, change):
    """A copy of the shipped zelda generator, with a sound checksum over other weights."""
    folder = tmp_path / "copy"
    folder.mkdir()
    for path in (SHIPPED / "zelda_ctrl").iterdir():
        (folder / path.name).write_bytes(path.read_bytes())
    weights = {name: change(name, array) for name, array in pcgrl.load(game="zelda_ctrl").weights().items()}
    (folder / "weights.safetensors").write_bytes(checkpoint_bytes(prefixed("policy", weights), {"frames": 1}))
    return folder


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda name, array: array * np.nan if name == "trunk.2.weight" else array, "weights hold NaN"),
        (lambda name, array: array[1:] if name == "actor.bias" else array, r"do not fit .* actor\.bias"),
        (lambda _, array: array * 1e20, "returned (NaN|infinity) in its logits"),
    ],
)
def test_bad_weights_get_a_message(tmp_path, change, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.generate(run=shipped_with(tmp_path, change))


def without_torch(code, *arguments):
    blocked = "import sys; sys.modules['torch'] = None; "
    return subprocess.run([sys.executable, "-c", blocked + code, *arguments], capture_output=True, text=True)


def command_without_torch(command):
    return without_torch("from pcgrl.cli.main import main; main(sys.argv[1:])", *command.split())


def test_levels_are_made_where_torch_cannot_be_imported():
    done = without_torch("import pcgrl; print(*pcgrl.generate('zelda_ctrl')[0].rows)")
    assert done.returncode == 0, done.stderr
    assert oracle.measure("zelda_ctrl", done.stdout.split())[1]


def test_the_studio_edits_without_torch():
    done = without_torch("from pcgrl.studio import menu, server; server._warm_up(menu.Menu(None, 'zelda_ctrl'))")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("command", ["infer --target path-length=30 --render", "evaluate --fix-trgs --maps 2"])
def test_a_shipped_policy_is_used_without_torch(command):
    done = command_without_torch(command)
    assert done.returncode == 0 and "shipped" in done.stderr, done.stderr


@pytest.mark.parametrize("command", ["train --game zelda", "export", "infer --agent untrained", "infer --device cuda"])
def test_a_command_that_needs_torch_says_so(command):
    done = command_without_torch(command)
    assert done.returncode == 1 and "needs torch" in done.stderr and "Traceback" not in done.stderr
