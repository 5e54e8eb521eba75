"""Many levels at once: `measure_many`, and seeds, start maps and targets for each level."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from pcgrl.search import array_measurement

ID, SMALL = "binary_ctrl-narrow-v0", {"width": 3, "height": 2}
MAPS = [["...", "..."], [".#.", ".#."], ["..#", "#.."]]


def test_measure_many_agrees_with_measure(monkeypatch):
    monkeypatch.setattr(array_measurement, "CELLS_AT_ONCE", 7 * 20)
    characters, random = load_game("sokoban_ctrl").legend.characters, np.random.default_rng(0)
    grids = np.array([random.permutation([0] * 15 + [1, 2, 3, 4, 5]).reshape(4, 5) for _ in range(60)])
    found = pcgrl.measure_many("sokoban_ctrl", grids)
    expected = [pcgrl.measure("sokoban_ctrl", rows_from_grid(grid, characters)) for grid in grids]
    assert {name: list(values) for name, values in found.items()} == {
        name: [one[name] for one in expected] for name in expected[0]
    }
    assert found["pushes"].any()
    assert data_equivalence(pcgrl.measure_many("sokoban_ctrl", grids, metrics="pushes"), {"pushes": found["pushes"]})
    assert pcgrl.measure_many("sokoban_ctrl", grids[:0])["crate"].shape == (0,)


def test_only_a_given_budget_leaves_a_hard_level_unknown(monkeypatch):
    grids = grid_from_rows(["@----", "-$-$-", "-----", ".---."], "-#@$.")[None]
    assert pcgrl.measure_many("sokoban_ctrl", grids, solver_budget=1)["sol-length"] == [-1]
    solved = pcgrl.measure_many("sokoban_ctrl", grids)["sol-length"]
    monkeypatch.setattr(array_measurement, "SOLVER_BUDGETS", (1,))
    assert pcgrl.measure_many("sokoban_ctrl", grids)["sol-length"] == solved > 0


@pytest.mark.parametrize(
    ("array", "keywords", "message"),
    [
        (np.zeros((3, 3), int), {}, r"shape \(levels, height, width\), not int64 of shape \(3, 3\)"),
        (np.zeros((1, 3, 3)), {}, "not float64"),
        ([[[0]], [[0, 0]]], {}, "one size"),
        ([[[0, 256]]], {}, r"Unknown tile id 256 at \[0, 0, 1\]. The ids are: 0 empty, 1 solid"),
        ([[[-1]]], {}, "Unknown tile id -1"),
        (np.zeros((1, 0, 3), int), {}, "not 3x0"),
        ([[[0]]], {"metrics": ["region"]}, "Did you mean 'regions'"),
        ([[[0]]], {"rules": "old"}, "Unknown rules"),
        ([[[0]]], {"solver_budget": 0}, "solver_budget is a whole number"),
    ],
)
def test_measure_many_refuses(array, keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.measure_many("binary_ctrl", array, **keywords)


def test_each_seed_of_a_list_gives_what_it_gives_a_single_env():
    envs, env = gymnasium.make_vec("binary_ctrl-narrow-v0", 3), gymnasium.make("binary_ctrl-narrow-v0")
    _, info = envs.reset(seed=[7, 3, 7])
    for index, seed in enumerate([7, 3, 7]):
        assert env.reset(seed=seed)[1]["targets"]["path-length"] == info["targets"]["path-length"][index].tolist()
        assert env.unwrapped.level == envs.unwrapped.levels[index]


@pytest.mark.parametrize("maps", [MAPS, np.array([grid_from_rows(rows, ".#") for rows in MAPS])], ids=["rows", "ids"])
def test_each_level_takes_its_own_start_targets_and_pins(maps):
    envs, pins = gymnasium.make_vec(ID, 3, **SMALL), np.arange(18).reshape(3, 2, 3) == 7
    targets = [{"path-length": 2}, {"path-length": (3, 4), "regions": 2}, {"path-length": 1}]
    _, info = envs.reset(options={"start_map": maps, "targets": targets, "pinned": pins})
    assert envs.unwrapped.levels == MAPS and info["metrics"]["regions"].tolist() == [1, 2, 1]
    assert info["targets"]["path-length"].tolist() == [[2, 2], [3, 4], [1, 1]]
    assert info["targets"]["regions"][1].tolist() == [2, 2] and np.array_equal(envs.unwrapped._engine.pinned, pins)


def test_a_masked_reset_leaves_the_others_and_says_so():
    envs, mask = gymnasium.make_vec(ID, 3, **SMALL), np.array([False, True, False])
    envs.reset(options={"start_map": MAPS[0], "pinned": [[0, 0, 1], [0, 0, 0]]})
    _, info = envs.reset(seed=[None, 1, None], options={"reset_mask": mask, "start_map": [None, MAPS[1], MAPS[2]]})
    assert envs.unwrapped.levels == [MAPS[0], MAPS[1], MAPS[0]]
    assert np.array_equal(info["_loss"], mask) and np.array_equal(info["metrics"]["_regions"], mask)
    assert envs.step(np.zeros(3, int))[4]["_loss"].all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seed": [1, 2]}, "seed has 2 entries, but there are 3 envs"),
        ({"seed": [1, -2, 3]}, "not -2"),
        ({"options": {"start_map": MAPS[:2]}}, "start_map has 2 entries"),
        ({"options": {"start_map": [MAPS[0], ["."], None]}}, "Env 1: A start map is 1x1"),
        ({"options": {"targets": [{}, {}, {"regions": 99}]}}, "Env 2: No 3x2 level"),
        ({"options": {"reset_mask": [True]}}, "reset_mask should be 3"),
    ],
)
def test_a_bad_reset_changes_nothing(keywords, message):
    envs = gymnasium.make_vec(ID, 3, **SMALL)
    before = envs.unwrapped.levels
    with pytest.raises(pcgrl.InputError, match=message):
        envs.reset(**keywords)
    assert envs.unwrapped.levels == before


def test_sb3_has_the_info_of_each_start():
    envs = pcgrl.make_sb3_vec_env(ID, 2, max_steps=1, targets={"path-length": 5}, start_maps=MAPS[:1])
    envs.set_options([{"start_map": MAPS[1]}, {}])
    envs.reset()
    assert [info["metrics"]["regions"] for info in envs.reset_infos] == [2, 1]
    assert envs.step(np.zeros(2, int))[2].all()
    assert [(info["metrics"]["regions"], info["steps"]) for info in envs.reset_infos] == [(1, 0), (1, 0)]


def test_infer_takes_targets_for_each_level():
    run = pcgrl.load(game="binary_ctrl")
    asked = [{"path-length": 20}, {"regions": 2, "path-length": 15}, None, {"path-length": (40, 50)}]
    levels = pcgrl.infer(run, targets=asked)
    assert levels == [pcgrl.infer(run, targets=own, seed=one.seed)[0] for own, one in zip(asked, levels, strict=True)]
    assert levels[3].targets["path-length"] == (40, 50)
    with pytest.raises(pcgrl.InputError, match="targets for 4 levels, but `n` is 2"):
        pcgrl.infer(run, targets=asked, n=2)
    with pytest.raises(pcgrl.InputError, match=r"targets\[1\]: No 16x16 level"):
        pcgrl.infer(run, targets=[{"regions": 1}, {"regions": 999}])


def test_infer_keeps_to_its_budgets():
    run, asked = pcgrl.load(game="binary_ctrl"), {"path-length": 90}
    budgets = ({}, {"max_measurements": 3}, {"max_steps": 3})
    lengths = [pcgrl.infer(run, targets=asked, **budget)[0].metrics["path-length"] for budget in budgets]
    assert lengths[0] > 80 > max(lengths[1:])
