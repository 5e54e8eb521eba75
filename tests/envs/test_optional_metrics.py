"""Metrics that an env has only when it is asked for them, and targets that lift others."""

import json
import shutil

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.catalog import game_from, load_game
from pcgrl.runs.shipped import SHIPPED
from tests.helpers import TINY
from tests.metrics.test_solution_measures import NAMES, described, measures, replayed

ENV = "sokoban_ctrl-narrow-v0"
PUZZLE = ["#--##", "@$-$.", "#--##", "##.##", "#####"]


def table(**changes):
    return load_game("sokoban_ctrl").model_dump(mode="json") | {"name": "mine"} | changes


@pytest.mark.parametrize("keywords", [{}, {"controls": "ALL"}, {"observation": "lookahead"}])
def test_an_env_that_does_not_ask_is_that_of_the_game_without_them(keywords):
    envs = [gymnasium.make(ENV, **keywords), gymnasium.make(ENV, game=table(optional_metrics=[]), **keywords)]
    np.testing.assert_equal(*(env.reset(seed=1) for env in envs))
    for action in np.random.default_rng(0).integers(envs[0].action_space.n, size=60):
        np.testing.assert_equal(*(env.step(action) for env in envs))
    with pytest.raises(pcgrl.InputError, match="pushes is optional"):
        envs[0].reset(options={"targets": {"pushes": 3}})


@pytest.mark.parametrize("observation", ["tiles", "hints", "lookahead"])
def test_an_env_that_asks_keeps_them_true_through_its_edits(observation):
    env = gymnasium.make(
        ENV, controls=list(NAMES), start_maps=[PUZZLE], observation=observation, swaps=True, guard=True
    )
    plain = gymnasium.make(ENV).observation_space["status"].shape[0]
    assert env.reset(seed=0)[0]["status"].shape == (plain + 9,)
    seen = set()
    for action in np.random.default_rng(0).integers(env.action_space.n, size=400):
        *_, ended, timed_out, info = env.step(action)
        level = described(env.unwrapped.level)
        assert measures(info["metrics"]) == (
            replayed(level.rows, level.moves) if level.playable else dict.fromkeys(NAMES, 0)
        )
        seen.add(tuple(measures(info["metrics"]).values()))
        if ended or timed_out:
            env.reset()
    assert len(seen) > 5


@pytest.mark.parametrize(
    ("keywords", "target"),
    [
        ({"targets": {"box-lines": 4}}, [1, 10**8]),
        ({"targets": {"pushes": "0.."}}, [1, 10**8]),
        ({"controls": ["pushes"]}, [1, 10**8]),
        ({"targets": {"box-lines": 4, "sol-length": 12}}, [12, 12]),
        ({"targets": {"unused-floor": 0}, "controls": "NONE"}, [20, 20]),
    ],
)
def test_asking_for_pushes_lifts_the_fixed_length(keywords, target):
    assert gymnasium.make(ENV, **keywords).reset(seed=0)[1]["targets"]["sol-length"] == target


def test_one_that_is_added_to_an_agents_task_is_not_observed():
    task = Task(EnvSettings.parse({"game": "sokoban_ctrl", "observation": "lookahead", "start_maps": [PUZZLE]}))
    engines = [Engine(one, 3, seed=0) for one in (task, task.changed(targets={"unused-floor": "0.."}))]
    for engine in engines:
        engine.reset(targets={"sol-length": (9, 9), "crate": (2, 2)})
    np.testing.assert_equal(*(engine.observe() for engine in engines))
    assert engines[1].values[0, -1] == described(PUZZLE).metrics["unused-floor"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": 3}, r"optional_metrics\[pushes\].target: .*in `metrics`"),
        ({"playable": 3}, r"optional_metrics\[pushes\].playable"),
        ({"name": "crate"}, "'crate' is used twice"),
        ({"of": "crate"}, r"optional_metrics\[pushes\].of: name an earlier push-moves"),
        ({"lifts": ["sol-lenght"]}, r"optional_metrics\[pushes\].lifts: .*sol-length"),
    ],
)
def test_a_bad_one_is_refused(change, message):
    with pytest.raises(pcgrl.InputError, match=message):
        game_from(table(optional_metrics=[{"name": "pushes", "kind": "pushes", "of": "sol-length"} | change]), "mine")


def test_a_run_from_before_them_takes_them_as_targets(tmp_path):
    run = shutil.copytree(SHIPPED / "sokoban_ctrl", tmp_path / "old")
    stored = json.loads((run / "settings.json").read_text())
    del stored["game"]["optional_metrics"]
    (run / "settings.json").write_text(json.dumps(stored))
    (level,) = pcgrl.generate("sokoban_ctrl", run=run, targets={"box-lines": 5})
    assert replayed(level.rows, level.moves)["box-lines"] == 5


@pytest.mark.slow
def test_the_shipped_policy_is_evaluated_on_them(cli):
    data = pcgrl.evaluate(game="sokoban_ctrl", eval_controls=["box-lines"], bins=2, maps=4)
    assert data.ctrl_names == ["box-lines"] and data.task.fixed_targets[data.task.names.index("sol-length")][0] == 1
    assert cli("evaluate", "--game", "sokoban_ctrl", "--vis-only")[0] == 0
    status, out, _ = cli("infer", "--game", "sokoban_ctrl", "--target", "pushes=4", "-n", 8, "--json")
    assert status == 0 and any(json.loads(line)["metrics"]["pushes"] == 4 for line in out.splitlines())


@pytest.mark.slow
def test_a_run_can_learn_one_as_its_control(tmp_path):
    keywords = TINY | {"game": "sokoban_ctrl", "width": 5, "height": 5, "controls": ["box-lines"]}
    pcgrl.train(run=tmp_path / "run", **keywords)
    pcgrl.train(run=tmp_path / "run", **keywords | {"frames": 2 * TINY["frames"]})
    for name in ("box-lines", "pushes"):
        (level,) = pcgrl.generate("sokoban_ctrl", run=tmp_path / "run", targets={name: 4})
        assert replayed(level.rows, level.moves)[name] == 4
