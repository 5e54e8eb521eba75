"""The observation `map`, from which the default network predicts the hints."""

import re
import shutil

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

import pcgrl
from pcgrl.envs.kernels import observations
from pcgrl.generators.agent import action_draws
from pcgrl.generators.rollout import level_seeds, roll_out, start_batch
from pcgrl.policies import hint_predictor
from pcgrl.policies.agents import action_probabilities
from pcgrl.runs.network_choice import untrained_network
from pcgrl.runs.resumption import new_spec
from tests import oracle
from tests.helpers import TINY, flags, same_weights, weights
from tests.internals import without_figures

pytestmark = pytest.mark.slow

SETTINGS = TINY | {"preset": "no-aids", "observation": "map", "frames": 512, "pin_share": 0}
TILES = ".#@KDbsx"
# Wider than the maps that it is taught on, with one shortest route, a dead end, and a room out of reach.
LEVEL = [
    "@........b..........",
    "###################.",
    "....K......s........",
    ".#######.###########",
    ".#...###.#..........",
    "...#...D##..........",
]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    return pcgrl.train(run=tmp_path_factory.mktemp("taught") / "run", **SETTINGS)


@pytest.fixture
def no_hints(monkeypatch):
    """Any engine that would work out a hint raises an exception."""
    monkeypatch.setattr(observations, "refresh_hints", None)
    with pytest.raises(AttributeError):
        gymnasium.make("zelda_ctrl-narrow-v0", observation="hints").reset()


class Stopper(BaseCallback):
    def _on_step(self):
        return False


def seen_at(grid, x, y, side=5):
    """An observation less its status, from nothing but a map with no pins, and a cursor."""
    planes = np.vstack([np.eye(8, 10), [0] * 8 + [1, 1]]).astype(np.int8)
    view = planes[np.pad(grid, side // 2, constant_values=8)[y : y + side, x : x + side]]
    return {"view": view, "map": grid.astype(np.uint8), "cursor": np.array([x, y], np.int16)}


def stacked(each):
    return {name: np.stack([one[name] for one in each]) for name in each[0]}


def predicted(predictor, each):
    return predictor({name: torch.tensor(part).float() for name, part in stacked(each).items()}).numpy()[..., 10:]


def test_the_env_shows_the_map_and_the_cursor():
    env = gymnasium.make("zelda_ctrl-narrow-v0", observation="map", width=7, height=4)
    env.reset(seed=0)
    for step in range(30):
        observation, *_, info = env.step(step % 9)
        expected = seen_at(np.array([list(map(TILES.index, row)) for row in env.unwrapped.level]), *info["cursor"])
        assert observation in env.observation_space and observation.keys() == {*expected, "status"}
        assert all(np.array_equal(observation[name], expected[name]) for name in expected)


@pytest.mark.parametrize("remembered_bytes", [0, 5000, 1 << 20])
def test_it_is_a_convolution_repeated_until_nothing_changes(remembered_bytes, monkeypatch):
    """With random weights. Maps come twice, whether one, a few or all of them are remembered."""
    monkeypatch.setattr(hint_predictor, "REMEMBERED_BYTES", remembered_bytes)
    spec, random = new_spec(SETTINGS), np.random.default_rng(0)
    predictor = untrained_network(spec.settings, spec.task, seed=remembered_bytes).module.predictor
    predictor.starts *= torch.tensor(random.choice([1.0, 20, 50, 150], (3, 8)))
    predictor.moves /= 3
    starts, costs, moves, mixes, margins = (buffer.numpy() for buffer in predictor.buffers())
    grids = random.integers(8, size=(6, 4, 5))[[*range(6), 5, *range(6)]]
    for grid, found in zip(grids, predicted(predictor, [seen_at(grid, 2, 2) for grid in grids]), strict=True):
        values, kernel = starts[:, grid], np.insert(moves, 4, np.inf, axis=1).reshape(3, 1, 1, 3, 3)
        for _ in range(grid.size):
            padded = np.pad(values, ((0, 0), (1, 1), (1, 1)), constant_values=np.inf)
            windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
            values = np.minimum(values, (windows + kernel).min(axis=(3, 4)) + costs[:, grid])
        here = values[:, [1, 3, 2, 2], [2, 2, 1, 3]].min(axis=1) + 1
        sums = np.einsum("mc,cyx->yxm", mixes, values)
        marks = np.clip(0.5 + (margins.T - sums + sums.min(axis=(0, 1))) / 4, 0, 1)
        expected = np.dstack([np.clip((values.transpose(1, 2, 0) - here) / 8, -1, 1), marks])
        np.testing.assert_allclose(found[:4], expected, atol=1e-4)
        assert not found[4].any()


def test_teaching_learns_the_distances_and_the_route(taught):
    grid, floor = np.array([list(map(TILES.index, row)) for row in LEVEL]), oracle.cells(LEVEL, ".@Kbsx")
    player, key, door = (oracle.distances(floor, *oracle.cells(LEVEL, piece)) for piece in "@KD")
    run, cells = pcgrl.load(taught), sorted(player)
    assert len(cells) < len(floor)
    cursors = [seen_at(grid, x, y) for x, y in cells]
    crops = predicted(run.network.module.predictor, cursors)
    expected = np.zeros((len(cells), 5, 5, 3))
    for number, row, column, plane in np.ndindex(expected.shape):
        (x, y), distances = cells[number], (player, key, door)[plane]
        if (cell := (x + column - 2, y + row - 2)) in distances:
            expected[number, row, column, plane] = np.clip(distances[cell] - distances[x, y], -8, 8)
    # A cursor on a plane's own start is shown two steps off.
    elsewhere = [LEVEL[y][x] not in "@K" for x, y in cells]
    np.testing.assert_allclose(8 * crops[elsewhere, ..., :3], expected[elsewhere], atol=0.25)
    on_the_way_to_the_key = [player[cell] + key[cell] == key[0, 0] for cell in cells]
    assert (crops[:, 2, 2, 6] > 0.5).tolist() == on_the_way_to_the_key

    untaught = predicted(untrained_network(run.settings, run.task).module.predictor, cursors)
    assert np.abs(8 * untaught[..., :3] - expected).mean() > 0.5


@pytest.mark.parametrize(("game", "is_predictable"), [("maze_ctrl", True), ("binary_ctrl", False)])
def test_training_warns_of_hints_that_it_cannot_predict(game, is_predictable, cli):
    """The ends of binary's longest path are no tiles of their own."""
    status, _, error = cli("train", *flags(**SETTINGS | {"game": game}))
    share = int(re.search(r"predicts (\d+)% of the distances", error)[1])
    assert status == 0 and (share > 95 if is_predictable else share < 50)
    assert ("cannot predict the hints" not in error) == is_predictable


def test_negative_weights_count_as_zero():
    """Or values would fall for as long as a float can."""
    spec = new_spec(SETTINGS)
    predictor = untrained_network(spec.settings, spec.task).module.predictor
    seen = [seen_at(np.arange(20).reshape(4, 5) % 8, 2, 2)]
    predictor.moves[:] = predictor.costs[:] = 0
    expected = predicted(predictor, seen)
    predictor.moves[:] = predictor.costs[:] = -1
    assert np.array_equal(predicted(predictor, seen), expected)


def test_the_policy_sees_only_the_tiles_the_cursor_and_the_status(taught, no_hints):
    """Its compiled episodes are those of the torch network, given observations that are made here."""
    run, seeds = pcgrl.load(taught), level_seeds(0, 4)
    engine, streams = start_batch(run.task, [(seed, 0) for seed in seeds])
    going = np.arange(len(seeds))
    while len(going):
        seen = stacked([seen_at(engine.grids[level], *engine.cursors[level]) for level in going])
        actions = run.agent(seen | {"status": engine.observe(going)["status"]}, action_draws(engine, streams, going))
        _, succeeded, timed_out = engine.step(actions, going)
        going = going[~(succeeded | timed_out)]
    assert engine.edits.all() and np.array_equal(roll_out(run.task, run.agent, seeds).grids, engine.grids)


def test_evaluating_and_generating_work_out_no_hint(taught, no_hints, cli):
    with without_figures():
        policy, _ = pcgrl.evaluate(taught, suite="standard", maps=2, baselines=["blind"], out="scores")
    assert policy.aids == ["map"]
    assert cli("infer", "--run", taught)[0] == 0
    (level,) = pcgrl.generate(run=taught, width=9, height=7, targets={"path-length": 12}, seed=0)
    assert oracle.measure("zelda_ctrl", level.rows)[0]["path-length"] == 12


def test_resuming_is_exact_and_neither_it_nor_init_from_teaches_again(taught, no_hints):
    longer = pcgrl.train(run=shutil.copytree(taught, "longer"), frames=1024)
    in_two = pcgrl.train(run=shutil.copytree(taught, "in_two"), frames=1024, callbacks=Stopper())
    assert pcgrl.load(in_two).frames < 1024 and same_weights(pcgrl.train(run=in_two), longer)
    child = pcgrl.train(run="child", init_from=taught, **SETTINGS)
    for later in (longer, child):
        unchanged = {name for name, array in weights(later).items() if np.array_equal(array, weights(taught)[name])}
        assert unchanged == {f"policy.predictor.{name}" for name in ("starts", "costs", "moves", "mixes", "margins")}


def test_it_exports_as_sb3_and_not_as_onnx(taught, cli):
    observation, _ = gymnasium.make("zelda_ctrl-narrow-v0", observation="map", width=6, height=5).reset(seed=0)
    policy = PPO.load(pcgrl.export(taught, out="policy.zip")).policy
    found = policy.get_distribution(policy.obs_to_tensor(observation)[0]).distribution.probs.detach()
    np.testing.assert_allclose(found, action_probabilities(pcgrl.load(taught).network, stacked([observation])), 1e-5)
    status, _, error = cli("export", "--run", taught, "--out", "policy.onnx")
    assert status == 2 and "Export a .zip" in error


@pytest.mark.parametrize("change", [{"cursor": [6, 0]}, {"cursor": [0, -1]}, {"map": np.full((5, 6), 8)}])
def test_an_impossible_observation_is_refused(taught, change):
    observation, _ = gymnasium.make("zelda_ctrl-narrow-v0", observation="map", width=6, height=5).reset(seed=0)
    with pytest.raises(pcgrl.InputError, match="the cursor is off the map, or the map holds"):
        action_probabilities(pcgrl.load(taught).network, stacked([observation | change]))


@pytest.mark.parametrize(
    ("change", "cause"), [({"game": "sokoban_ctrl"}, "no hint of sokoban_ctrl"), ({"representation": "wide"}, "cursor")]
)
def test_a_task_that_it_cannot_serve_is_refused(change, cause, cli):
    status, _, error = cli("train", *flags(observation="map", **change))
    assert status == 2 and cause in error
