import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import pcgrl
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from tests import oracle

EMPTY, SOLID = 0, 1


def test_reward_is_the_fall_in_weighted_distance():
    env = gymnasium.make(
        "binary_ctrl-wide-v0",
        start_maps=[["....."]],
        targets={"regions": 1, "path-length": (2, 3)},
        weights={"regions": 4},
    )
    _, info = env.reset(seed=0)
    assert (info["loss"], info["targets"]) == (1, {"regions": [1, 1], "path-length": [2, 3]})
    _, reward, terminated, _, info = env.step(2 * 1 + SOLID)
    assert env.unwrapped.level == [".#..."]
    assert (reward, info["reward_by_metric"], terminated) == (-3, {"regions": -4, "path-length": 1}, False)
    env.step(2 * 4 + SOLID)
    _, _, terminated, _, info = env.step(2 * 1 + EMPTY)
    # The upper end of a range counts.
    assert info["metrics"]["path-length"] == 3 and terminated and info["is_success"]


def test_budgets_truncate_and_only_real_edits_count():
    env = gymnasium.make("binary_ctrl-wide-v0", start_maps=[["." * 10]], change_percentage=0.3, targets={"regions": 5})
    env.reset(seed=0)
    flags = [env.step(action)[2:4] for action in (0, 1, 1, 3, 5)]
    assert flags == [(False, False)] * 4 + [(False, True)]
    envs = gymnasium.make_vec("zelda_ctrl-narrow-v0", num_envs=2, max_episode_steps=3)
    envs.reset(seed=0)
    assert [envs.step([0, 0])[3].all() for _ in range(4)] == [False, False, True, False]


def test_narrow_sweeps_in_reading_order_and_turtle_stops_at_edges():
    env = gymnasium.make("zelda-narrow-v0", width=3, height=2, pinned=[[0, 1, 0], [0, 0, 0]])
    order = [[0, 0], [2, 0], [0, 1], [1, 1], [2, 1]] * 3
    first = order.index(env.reset(seed=0)[1]["cursor"])
    assert [env.step(0)[-1]["cursor"] for _ in range(7)] == order[first + 1 : first + 8]
    env = gymnasium.make("zelda-turtle-v0", width=3, height=2)
    env.reset(seed=0)
    assert [env.step(action)[-1]["cursor"] for action in (0, 0, 0, 2, 2, 1, 1, 1, 3, 3)][4:] == [
        [0, 0],
        [1, 0],
        [2, 0],
        [2, 0],
        [2, 1],
        [2, 1],
    ]


@pytest.mark.parametrize(("representation", "swaps"), [("narrow", True), ("turtle", True), ("wide", False)])
def test_no_action_changes_a_pinned_cell(representation, swaps):
    pinned = np.random.default_rng(0).random((6, 7)) < 0.5
    start = ["@K.#b.D"] * 6
    env = gymnasium.make(f"zelda-{representation}-v0", width=7, height=6, swaps=swaps)
    env.reset(seed=0, options={"start_map": start, "pinned": pinned}), env.action_space.seed(0)
    changed = np.zeros_like(pinned)
    for _ in range(1500):
        env.step(env.action_space.sample())
        changed |= np.array([list(row) for row in env.unwrapped.level]) != np.array([list(row) for row in start])
    assert np.array_equal(changed, ~pinned)


def test_a_swap_moves_a_piece_and_costs_two_edits():
    for budget, expected in ((0.4, ["#KD@."]), (0.2, ["@KD#."])):
        env = gymnasium.make("zelda-turtle-v0", start_maps=[["@KD#."]], swaps=True, change_percentage=budget)
        env.reset(seed=0)
        for action in (1, 1, 1, 1, 0, 4 + 8):
            *_, truncated, _ = env.step(action)
        assert (env.unwrapped.level, truncated) == (expected, budget == 0.4)


def test_targets_are_drawn_anew_over_the_whole_range():
    envs = gymnasium.make_vec(
        "zelda_ctrl-narrow-v0", num_envs=2000, controls=["path-length"], fixed_share=0, range_share=0.5
    )
    targets = envs.reset(seed=0)[1]["targets"]
    low, high = targets["path-length"].T
    assert set(low[low == high]) == set(range(10, 91))
    assert 0.45 < (low < high).mean() < 0.55 and high.max() == 90
    assert (targets["nearest-enemy"] == [5, 255]).all()
    assert not np.array_equal(envs.reset()[1]["targets"]["path-length"], targets["path-length"])


def test_start_maps_follow_the_games_shares():
    envs = gymnasium.make_vec("zelda_ctrl-narrow-v0", num_envs=200)
    envs.reset(seed=0)
    text = "".join(row for level in envs.levels for row in level)
    assert [text.count(tile) / len(text) for tile in ".#@x"] == pytest.approx([0.58, 0.30, 0.02, 0.02], abs=0.006)
    envs = gymnasium.make_vec("binary_ctrl-narrow-v0", num_envs=400)
    envs.reset(seed=0)
    shares = ["".join(level).count(".") / 256 for level in envs.levels]
    assert np.quantile(shares, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.07)


def test_the_2020_binary_goal_counts_from_the_start():
    _, info = gymnasium.make("binary-narrow-v0").reset(seed=3)
    assert info["targets"]["path-length"][0] == info["metrics"]["path-length"] + 20 > 20


def test_neighbouring_seeds_share_no_level():
    envs = gymnasium.make_vec("zelda-narrow-v0", num_envs=8)
    levels = {tuple(level) for seed in range(4) for level in (envs.reset(seed=seed), envs.levels)[1]}
    assert len(levels) == 32


def test_bounds_and_budgets_follow_the_size():
    def task(game, **size):
        return Task(EnvSettings(game=game, **size))

    assert task("binary_ctrl").problem.bounds == [(1, 128), (1, 136)]
    assert task("zelda_ctrl").problem.bounds[-2:] == [(1, 144), (3, 271)]
    assert [task("sokoban_ctrl").problem.bounds[index] for index in (1, 5)] == [(1, 7), (1, 40)]
    assert [task(f"{game}_ctrl").max_steps for game in ("binary", "zelda", "sokoban")] == [2304, 2304, 600]
    strip = task("binary_ctrl", width=9, height=1)
    assert (strip.problem.bounds, strip.max_steps) == ([(1, 5), (1, 8)], 81)


def test_varied_shapes_are_levels_of_their_own_size():
    envs = gymnasium.make_vec("binary_ctrl-wide-v0", num_envs=200, vary_shape=True, fixed_share=1)
    envs.reset(seed=0), envs.action_space.seed(0)
    for _ in range(40):
        observation, *_, info = envs.step(envs.action_space.sample())
    inside = observation["view"][..., envs.plane_names.index("outside")] == 0
    sizes = list(zip(inside[:, 0].sum(1).tolist(), inside[:, :, 0].sum(1).tolist(), strict=True))
    assert len(set(sizes)) == 25 and min(sizes) == (8, 8) and max(sizes) == (16, 16)
    assert info["targets"]["path-length"][sizes.index((8, 8))].tolist() == [36, 36]
    for rows, (width, height), regions in zip(envs.levels, sizes, info["metrics"]["regions"], strict=True):
        assert oracle.binary([row[:width] for row in rows[:height]], "legacy")[0]["regions"] == regions


def test_random_pins_never_hold_two_of_a_piece():
    envs = gymnasium.make_vec("zelda_ctrl-wide-v0", num_envs=400, pin_share=0.5)
    view = envs.reset(seed=0)[0]["view"]
    pinned = view[..., envs.plane_names.index("pinned")]
    assert 0.4 < pinned.any(axis=(1, 2)).mean() < 0.55
    assert (pinned * view[..., envs.plane_names.index("player")]).sum(axis=(1, 2)).max() == 1


def test_arrays_are_not_reused():
    envs = gymnasium.make_vec("zelda_ctrl-narrow-v0", num_envs=4, observation="lookahead")
    first = envs.reset(seed=0)
    kept = copy.deepcopy(first)
    for _ in range(5):
        envs.step([3] * 4)
    assert data_equivalence(first, kept, exact=True)


def test_vector_wrappers_read_our_info():
    envs = gymnasium.wrappers.vector.DictInfoToList(gymnasium.make_vec("zelda-narrow-v0", num_envs=2))
    infos = envs.reset(seed=0)[1]
    assert infos[1]["metrics"] == oracle.measure("zelda", envs.unwrapped.levels[1])[0]


@pytest.mark.parametrize("action", [-1, 9, 1.5, [1, 2]])
def test_a_bad_action_is_refused(action):
    with pytest.raises(pcgrl.InputError, match="ctions"):
        gymnasium.make("zelda-narrow-v0").unwrapped.step(action)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"widht": 3}, "Did you mean 'width'"),
        ({"width": 0}, "width"),
        ({"height": 257}, "256"),
        ({"width": True}, "whole number"),
        ({"controls": ["path_length"]}, "Did you mean 'path-length'"),
        ({"observation": "hint"}, "Did you mean 'hints'"),
        ({"targets": {"path-length": (9, 3)}}, "low end first"),
        ({"targets": {"path-length": 9999}}, "within 0..510"),
        ({"targets": {"path-length": 2.5}}, "whole number"),
        ({"change_percentage": 60}, "0.6 is 60%"),
        ({"start_maps": [["..."], [".."]]}, "is 2x1"),
        ({"pinned": [[True]]}, "16 rows"),
    ],
)
def test_a_bad_setting_is_explained(settings, message):
    with pytest.raises(pcgrl.InputError, match=message):
        gymnasium.make("zelda_ctrl-narrow-v0", **settings)
