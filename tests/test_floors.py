"""Floors under how often the generators succeed, and ceilings on the edits that they measure for a level.

They count work and not time, and hold for any seed. Each bound lies about three standard errors from the mean of
several seeds, which is noted beside it. So a change that only reshuffles random draws passes, and a worse generator
fails. If one fails, try other values of `SEED` before you blame luck, and never move a bound to pass.
"""

from collections import Counter

import pytest

import pcgrl
from tests import oracle
from tests.internals import counted_work, without_figures

pytestmark = pytest.mark.slow

SEED = 0

# The game, the number of levels, the least share on target, and the most measurements for a level.
POLICIES = [
    ("binary_ctrl", 200, 0.96, 185),  # .99, 163
    ("zelda_ctrl", 200, 0.98, 132),  # 1.00, 113
    ("sokoban_ctrl", 200, 0.97, 61),  # .99, 50
    ("maze_ctrl", 200, 0.90, 295),  # .96, 236
    ("dungeon_ctrl", 200, 0.95, 160),  # .97, 129
    ("ice_ctrl", 100, 0.97, 170),  # 1.00, 118
    ("mdungeon_ctrl", 40, 0.89, 270),  # .97, 181
    ("ddave_ctrl", 60, 0.95, 105),  # 1.00, 61
    ("loderunner_ctrl", 20, 0.85, 300),  # .99, 158
    ("smb_ctrl", 20, 0.75, 31_000),  # .95, 20,900
    ("city_ctrl", 60, 0.78, 665),  # .90, 505
    ("park_ctrl", 60, 0.85, 620),  # .95, 510
]
SEARCHES = [
    ("binary_ctrl", 200, 0.95, 3250),  # .98, 2,535
    ("zelda_ctrl", 200, 0.98, 735),  # 1.00, 661
    ("sokoban_ctrl", 200, 0.98, 2600),  # 1.00, 2,035
    ("ice_ctrl", 60, 0.95, 1160),  # 1.00, 720
    ("ddave_ctrl", 40, 0.92, 175),  # 1.00, 111
]

# The player is walled in, and the route is too short once the wall is opened.
BROKEN = ["@.#.......", "..#..##.K.", "###..#....", ".....#.###", ".b...#.#..", ".....#.#.D", "...s.#.#.."]


def on_the_standard_suite(generator, maps):
    with without_figures():
        (data,) = pcgrl.evaluate(generator, suite="standard", maps=maps, seed=SEED, baselines=["none"])
    return data


def generated(game, n, most_measurements, **request):
    """`n` levels, which must take no more than `most_measurements` each on average."""
    # The floors are on the cost of making one level, so none is passed over.
    with counted_work(give_up_at=n * most_measurements) as work:
        levels = pcgrl.generate(game, n=n, choices=1, seed=SEED, timeout=3600, **request)
    assert len(levels) == n and work.measurements <= n * most_measurements
    return levels


def stages(levels):
    return Counter(level.stage for level in levels)


def assert_playable_with(game, levels, metric, value):
    for level in levels:
        metrics, playable = oracle.measure(game, list(level.rows))
        assert playable and metrics[metric] == value


@pytest.mark.parametrize(("game", "maps", "least_on_target", "most_measurements"), POLICIES)
def test_a_shipped_generator(game, maps, least_on_target, most_measurements):
    data = on_the_standard_suite(pcgrl.load(game=game), maps)
    assert data.scores["on_target"] >= least_on_target
    assert data.costs["measurements"] <= most_measurements


@pytest.mark.parametrize(("game", "maps", "least_on_target", "most_measurements"), SEARCHES)
def test_the_search(game, maps, least_on_target, most_measurements):
    data = on_the_standard_suite(pcgrl.load(game=game, agent="search"), maps)
    assert data.scores["on_target"] >= least_on_target
    assert data.costs["measurements"] <= most_measurements


def test_an_order_is_filled_by_its_first_rollouts():
    levels = generated("binary_ctrl", 50, 225, targets={"path-length": 60})  # 196
    assert stages(levels)["rollout"] >= 48 and stages(levels)["retry"] <= 1
    assert_playable_with("binary", levels, "path-length", 60)


def test_a_style():
    levels = generated("zelda_ctrl", 48, 420, like="rooms", width=24, height=18, targets={"path-length": 50})  # 212
    assert stages(levels)["retry"] <= 2
    assert sum(bool(level.fallbacks) for level in levels) <= 3
    assert_playable_with("zelda", levels, "path-length", 50)


def test_a_puzzle_pack():
    request = {"width": 7, "height": 7, "ramp": {"box-lines": (4, 15)}, "targets": {"unused-floor": (0, 1)}}
    levels = generated("sokoban_ctrl", 12, 8000, **request)  # 4,740
    assert [level.metrics["box-lines"] for level in levels] == list(range(4, 16))
    assert stages(levels)["retry"] <= 1


def test_a_repair():
    levels = generated("zelda_ctrl", 4, 46_000, sketch=BROKEN, repair=True, targets={"path-length": 32})  # 42,000
    changed = [
        sum(old != new for old, new in zip("".join(BROKEN), "".join(level.rows), strict=True)) for level in levels
    ]
    # Each of 48 repairs changed four cells.
    assert sum(changed) <= 4 * 4 + 1
    assert_playable_with("zelda", levels, "path-length", 32)
