"""The `proposals` representation, in which a policy picks among the search's own edits."""

import copy
import dataclasses
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.envs.kernels import candidates as columns
from pcgrl.experiments.sweep.job_planner import JobPlanner
from pcgrl.experiments.sweep.spec import read_sweep_spec
from pcgrl.generators.compiled_network import weight_shapes
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.runs.resumption import new_spec
from tests import oracle
from tests.experiments.specs import write_spec
from tests.helpers import TINY, same_weights
from tests.styles import reference
from tests.styles.test_blocks import rows_in
from tests.styles.test_generating import is_in_style

pytestmark = pytest.mark.slow

TILES = ".#@KDbsx"
LIKE = reference.examples("halls")
STYLED = TINY | {"like": "halls", "width": 14, "height": 12}


def make_env(**keywords):
    terms = {"like": "halls", "representation": "proposals", "observation": "hints", "width": 16, "height": 14}
    env = gymnasium.make("zelda_ctrl-narrow-v0", **terms, **keywords)
    env.action_space.seed(0)
    return env


def of_tiles(features, column):
    return features[columns.SHARED_FEATURES :][column : columns.TILE_FEATURES * len(TILES) : columns.TILE_FEATURES]


def of_plane(env, features, name):
    plane = env.unwrapped.plane_names.index(name) - len(TILES) - 2
    return features[columns.SHARED_FEATURES + columns.TILE_FEATURES * len(TILES) + columns.PLANE_FEATURES * plane :]


def test_every_step_stays_in_style_and_is_measured_truly():
    env = make_env(pin_share=1)
    env.reset(seed=0)
    start, pins, seen = rows_in(env), env.unwrapped._engine.pinned[0].copy(), set()
    for _ in range(300):
        observation, *_, info = env.step(env.action_space.sample())
        seen.add(tuple(rows := rows_in(env)))
        assert observation in env.observation_space
        assert info["metrics"] == oracle.measure("zelda_ctrl", rows)[0]
    assert is_in_style(map(list, seen), LIKE) and len({tuple(reference.bare(rows)) for rows in seen}) > 3
    assert pins.any() and all(start[y][x] == rows[y][x] for y, x in zip(*np.nonzero(pins), strict=True))


def test_the_edit_that_is_made_is_the_one_that_was_shown():
    env, blocks, moves = make_env(), 0, 0
    for seed in range(5):
        observation, info = env.reset(seed=seed, options={"targets": {"path-length": 150}})
        for _ in range(150):
            action, before, length = env.action_space.sample(), rows_in(env), info["metrics"]["path-length"]
            shown = observation["candidates"][action]
            observation, *_, info = env.step(action)
            after = rows_in(env)
            changed = np.argwhere(np.array([*map(list, before)]) != np.array([*map(list, after)]))
            if not len(changed):
                continue
            assert shown[columns.IS_EDIT]
            if shown[columns.IS_BLOCK]:
                blocks += 1
                assert all(np.ptp(changed, axis=0) < 12 * shown[[columns.BLOCK_HEIGHT, columns.BLOCK_WIDTH]] - 0.5)
                assert all(of_tiles(shown, columns.INSIDE)[TILES.index(before[y][x])] for y, x in changed)
                continue
            placed = {TILES[tile] for tile in np.flatnonzero(of_tiles(shown, columns.PLACED))}
            assert placed == {after[y][x] for y, x in changed} - {"."}
            # Moving the player changes the route by just the change in its distance from the key.
            if placed == {"@"} and len(changed) == 2 and length and info["metrics"]["path-length"]:
                moves += 1
                change = info["metrics"]["path-length"] - length
                found = of_plane(env, shown, "path-length: from key")[columns.CHANGE_TO_GAP]
                assert found == pytest.approx(change / (150 - length) / 2, abs=1e-6)
    assert blocks > 20 and moves > 10


def test_looking_changes_nothing_and_a_copy_goes_on_alike():
    env = make_env(guard=True)
    env.reset(seed=1)
    env.step(0)
    twin = copy.deepcopy(env)
    for action in range(18):
        env.step(action)
        twin.unwrapped._engine.step(np.array([action]))
    assert rows_in(env) == rows_in(twin) and env.unwrapped._engine.edits[0]
    assert env.unwrapped._engine.measurements[0] <= 19


def test_a_run_resumes_exactly_and_serves_every_command(cli):
    whole = pcgrl.train(run="whole", **STYLED)
    parted = pcgrl.training.trainer.run_training(STYLED, "parted", pause_at=500)
    assert same_weights(whole, pcgrl.train(run=parted))
    assert json.loads((whole / "settings.json").read_text())["settings"]["representation"] == "proposals"

    (level,) = pcgrl.generate(run=whole, targets={"path-length": 25})
    assert level.metrics["path-length"] == 25 and is_in_style([level.rows], LIKE)
    terms = {"fix_trgs": True, "targets": {"path-length": 25}, "maps": 4, "max_steps": 2000}
    rows = pcgrl.evaluate(whole, **terms, baselines=["blind", "untrained", "search", "generate"])
    assert all(row.scores["on_target"] >= 0.75 and row.style_scores["foreign"] == 0 for row in rows)
    assert cli("infer", "--run", whole, "-n", "1", "--render", "--out", "shown")[0] == 0
    assert cli("export", "--run", whole, "--format", "onnx", "--out", "policy.onnx")[0] == 0
    assert cli("collect", "--run", whole, "-n", "2", "--out", "episodes")[0] == 0
    pcgrl.train(run="cloned", **STYLED, pretrain="episodes")
    pcgrl.train(run="child", **STYLED, init_from=whole)


def test_generate_follows_the_policy_and_a_level_depends_only_on_its_seed(cli):
    run = pcgrl.load(pcgrl.train(run="run", **STYLED))
    terms = {"width": 20, "height": 16, "targets": {"path-length": 70}}
    levels = [level.rows for level in pcgrl.generate(run=run, n=6, **terms)]
    assert [level.rows for level in pcgrl.generate(run=run, n=3, **terms)] == levels[:3]
    other = {name: -run.agent.weights[name] * 50 for name in weight_shapes(run.task, 16, 32)}
    changed = pcgrl.generate(run=dataclasses.replace(run, agent=CompiledPolicy(other)), n=6, **terms)
    assert [level.rows for level in changed] != levels


@pytest.mark.parametrize(
    ("settings", "representation"),
    [
        ({"like": "rooms"}, "proposals"),
        ({"like": "rooms", "representation": "narrow"}, "blocks"),
        ({"like": "rooms", "preset": "no-aids"}, "blocks"),
        ({"like": "rooms", "init_from": "zelda_ctrl"}, "blocks"),
        ({"game": "ddave_ctrl", "representation": "proposals"}, "proposals"),
    ],
)
def test_which_representation_a_style_trains(settings, representation):
    assert new_spec({"game": "zelda_ctrl"} | settings).task.settings.representation == representation


def test_a_stored_sweep_goes_on_in_blocks(cli):
    spec = read_sweep_spec(write_spec('[grid]\nlike = ["rooms"]', "", game="zelda_ctrl"))
    planners = [JobPlanner(spec, Path("sweep"), defaults_version=2), JobPlanner(spec, Path("sweep"))]
    jobs = [planner.runs(spec.known_trials()[0])[0] for planner in planners]
    assert [new_spec(job.settings).settings.representation for job in jobs] == ["blocks", "proposals"]


@pytest.mark.parametrize("settings", [{"swaps": True}, {"network": "paper"}], ids=str)
def test_what_needs_a_cursor_names_the_way_out(settings, cli):
    with pytest.raises(pcgrl.InputError, match='add `representation="blocks"'):
        pcgrl.train(**STYLED | settings)
