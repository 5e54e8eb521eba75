"""Users' functions, packages and simulators."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numba
import numpy as np
import pytest

import pcgrl
from tests.helpers import flags

EXAMPLES = Path(__file__).parents[2] / "examples"


def game_with(function, **keys):
    pcgrl.register_metric("mine")(function)
    metric = {"name": "mine", "kind": "function", "function": "mine", "target": 7, **keys}
    tiles = [{"name": name, "char": name, "look": "floor"} for name in "abc"]
    return pcgrl.register_game({"name": "own", "width": 5, "height": 3, "tiles": tiles, "metrics": [metric]})


def top_row(level):
    return level[0].sum() / 4


@pytest.mark.slow
@pytest.mark.parametrize("prepare", [lambda function: function, numba.njit])
def test_a_function_is_measured_looked_ahead_and_searched(prepare):
    game = game_with(prepare(top_row), scale=4)
    assert pcgrl.measure(game, ["abc", "ccc"]) == {"mine": 3}
    env = gymnasium.make(f"{game}-wide-v0", observation="lookahead", start_maps=[["ccba", "aaaa"]])
    assert np.flatnonzero(env.reset()[0]["lookahead"][:, 2]).tolist() == [3 * 3 + 2]
    for level in pcgrl.generate(game, n=3):
        assert sum(map("abc".index, level.rows[0])) == 7


@numba.njit
def compiled_and_raising(level):
    if level.size:
        raise ValueError("no")
    return 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda level: 1 // 0, "raised ZeroDivisionError"),
        (lambda level: None, "returned None. Return a number"),
        (lambda level: -1, "number from 0"),
        (lambda level: np.nan, "number from 0"),
        (compiled_and_raising, "number from 0"),
    ],
)
def test_a_failing_function_is_never_a_value(function, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.measure(game_with(function), ["ab"])


def python(code, path=""):
    environment = {name: value for name, value in os.environ.items() if name != "PCGRL_PLUGINS"}
    environment["PYTHONPATH"] = os.pathsep.join([path, environment.get("PYTHONPATH", "")])
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr


@pytest.mark.slow
def test_a_package_registers_by_entry_point_and_is_imported_only_to_measure(cli, monkeypatch):
    monkeypatch.setenv("PCGRL_PLUGINS", "")
    source = EXAMPLES / "function"
    assert cli("train", *flags(game=source / "skyline.toml"), "--run", "run", "--plugin", source / "skyline.py")[0] == 0
    Path("site/towers-1.dist-info").mkdir(parents=True)
    Path("site/towers-1.dist-info/METADATA").write_text("Name: towers\nVersion: 1\n")
    Path("site/towers-1.dist-info/entry_points.txt").write_text(
        "[pcgrl.games]\nskyline = towers:GAME\n[pcgrl.metrics]\ntallest-tower = towers:cells\n"
    )
    Path("site/towers.py").write_text(f"GAME = {str(source / 'skyline.toml')!r}\ndef cells(level): return level.size")
    code = "import sys, gymnasium, pcgrl; run = pcgrl.load('run'); print('towers' in sys.modules, flush=True);"
    code += "print(pcgrl.infer(run)[0].metrics['tallest'], gymnasium.make('skyline-turtle-v0').action_space.n)"
    assert python(code, "site").split() == ["False", "30", "6"]
    assert "Import the file that registers it" in python(code)


@pytest.mark.slow
def test_the_example_simulator_trains_resumes_and_is_evaluated(cli, monkeypatch):
    monkeypatch.setenv("PCGRL_PLUGINS", "")
    game, plugin = EXAMPLES / "simulator" / "town.toml", EXAMPLES / "simulator" / "town.py"
    train = ["train", "--plugin", plugin, "--game", game, "--max-steps", 20, "--eval-episodes", 2, "--frames"]
    assert cli(*train, 1024)[0] == 0 and "Resuming" in cli(*train, 2048)[2]
    data = pcgrl.evaluate(bins=2, maps=2)
    assert data.ctrl_targets == [[2, 8], [5, 35]]
    assert np.array_equal(data.metrics["parks"], (data.levels == 3).sum((-2, -1)))
    level = json.loads(cli("infer", "--json", "--render")[1])
    assert level["metrics"]["parks"] == "".join(level["level"]).count("*")
    for command in (["generate"], ["infer", "--agent", "search"], ["infer", "--width", 9]):
        status, _, err = cli(*command, "--game", game)
        assert status == 2 and "simulator" in err


class Dial(gymnasium.Env):
    """Continuous actions, unbounded observations, and no map."""

    action_space = gymnasium.spaces.Box(-1.5, 1.5, (2,))
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        self.angle = 0.0
        return np.array([0.0]), {"metrics": {"angle": 0.0}}

    def step(self, action):
        assert action in self.action_space
        self.angle += float(action[0])
        return np.array([self.angle]), 0, abs(self.angle) > 10, False, {"metrics": {"angle": self.angle}}


gymnasium.register("Dial-v0", Dial, disable_env_checker=True)


def dial(name="angle", simulator="Dial-v0"):
    metric = {"name": name, "kind": "reported", "scale": 2, "offset": 12, "control_range": [10, 38]}
    return pcgrl.register_game(
        {"name": "dial", "simulator": simulator, "max_steps": 12, "controls": [name], "metrics": [metric]}
    )


@pytest.mark.slow
def test_a_simulator_is_learned():
    env = gymnasium.make(f"{dial()}-narrow-v0", targets={"angle": 28})
    env.reset()
    assert [env.step([choice, 0])[1:4] for choice in (6, 4)] == [(3, False, False), (1, True, False)]
    run = pcgrl.train("dial", frames=40_000, eval_episodes=2, threads=1)
    exact = {
        agent: pcgrl.evaluate(pcgrl.load(run, agent=agent), maps=4).scores["exact"] for agent in ("random", "policy")
    }
    assert exact["random"] < 0.5 < 0.8 < exact["policy"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"name": "speed"}, r'info\["metrics"\]\["speed"\]'),
        ({"simulator": "Absent-v0"}, "not registered"),
        ({"simulator": "os:Dial-v0"}, "no module"),
    ],
)
def test_a_simulator_that_does_not_fit_is_explained(keys, message):
    with pytest.raises(pcgrl.InputError, match=message):
        gymnasium.make(f"{dial(**keys)}-narrow-v0")
