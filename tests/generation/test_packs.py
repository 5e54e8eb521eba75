import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

import pcgrl
from pcgrl.generation.ramps import parse_ramps, parse_tolerance, ramp_steps
from tests import oracle
from tests.styles.reference import images

TINY_ZELDA = {"game": "zelda_ctrl", "width": 4, "height": 3}
NO_ENEMIES = {"enemies": 0, "nearest-enemy": "0.."}


def values(levels, name):
    return [oracle.measure(level.game, level.rows)[0][name] for level in levels]


def solution_shapes(level):
    steps = [(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in pairwise(level.path)]
    flips = [[(a * x, b * y) for x, y in steps] for a in (1, -1) for b in (1, -1)]
    return frozenset(map(tuple, flips + [[(y, x) for x, y in each] for each in flips]))


@pytest.mark.parametrize(
    ("ramp", "count", "expected"),
    [("4..15", 12, [*range(4, 16)]), ("10..0", 3, [10, 5, 0]), ("1..2", 4, [1, 1, 2, 2]), ("7..9", 1, [7])],
)
def test_a_ramp_is_even(ramp, count, expected):
    steps = ramp_steps(parse_ramps([f"a={ramp}"]), count)
    assert [step["a"][0] for step, levels in steps for _ in range(levels)] == expected


@pytest.mark.parametrize(
    ("ramp", "count", "tolerance", "expected"),
    [
        ("100..300", 3, "5%", [(95, 105), (190, 210), (285, 315)]),
        ("100..120", 3, "10 %", [(90, 105), (106, 115), (116, 132)]),
        ("30..10", 3, 3, [(27, 33), (17, 23), (7, 13)]),
        ("4..18", 3, "5%", [(4, 4), (11, 11), (18, 18)]),
        ("1..2", 4, 3, [(1, 1), (2, 2)]),
    ],
)
def test_a_tolerance_widens_each_step(ramp, count, tolerance, expected):
    steps = ramp_steps(parse_ramps([f"a={ramp}"]), count, parse_tolerance(tolerance))
    assert [step["a"] for step, _ in steps] == expected


def test_any_levels_within_a_tolerance_are_in_order():
    chooser = random.Random(0)
    for _ in range(300):
        first, last, count, margin = (chooser.randint(1, 40) for _ in range(4))
        exact, near = (
            [step["a"] for step, levels in ramp_steps({"a": (first, last)}, count, each) for _ in range(levels)]
            for each in (parse_tolerance(0), parse_tolerance(margin))
        )
        assert all(
            x - margin <= low <= x <= high <= x + margin for (x, _), (low, high) in zip(exact, near, strict=True)
        )
        assert all(one[1] <= other[0] for one, other in pairwise(near if first <= last else near[::-1]))


def test_a_tolerance_widens_exact_targets_and_leaves_ranges():
    levels = pcgrl.generate("zelda_ctrl", targets={"path-length": 40, "enemies": "2..3"}, tolerance="10%", n=20)
    assert {(level.targets["path-length"], level.targets["enemies"]) for level in levels} == {((36, 44), (2, 3))}
    assert {40} < set(values(levels, "path-length")) <= set(range(36, 45))


@pytest.mark.parametrize("given", ["-1", "0.05", "five", "5%%", True])
def test_a_tolerance_is_a_whole_number_or_a_percentage(given):
    with pytest.raises(pcgrl.InputError, match="such as 3, or a percentage"):
        pcgrl.generate(tolerance=given)


@pytest.mark.slow
def test_several_ramps_come_in_order(cli):
    status, out, _ = cli("generate", "--ramp", "path-length=20..60", "--ramp", "enemies=8..0", "--target",
                         "nearest-enemy=0..", "-n", 5, "--json")  # fmt: skip
    found = [oracle.measure("zelda_ctrl", json.loads(line)["level"])[0] for line in out.splitlines()]
    assert status == 0
    assert [(each["path-length"], each["enemies"]) for each in found] == [(20, 8), (30, 6), (40, 4), (50, 2), (60, 0)]


@pytest.mark.slow
@pytest.mark.parametrize("how", [{"distinct": True, "targets": {"path-length": 6}}, {"ramp": {"path-length": (5, 6)}}])
def test_distinct_levels_differ_in_their_solutions(how):
    asked = how | {"targets": NO_ENEMIES | how.get("targets", {})}
    levels = pcgrl.generate(**TINY_ZELDA, n=20, **asked)
    assert len(set(map(solution_shapes, levels))) == 20
    # Without it, so small a map does repeat itself.
    alike = pcgrl.generate(**TINY_ZELDA, n=60, targets=NO_ENEMIES | {"path-length": 6})
    assert len(set(map(solution_shapes, alike))) < 60


def test_a_turned_level_is_not_distinct():
    game = {
        "name": "dots",
        "width": 2,
        "height": 2,
        "metrics": [{"name": "n", "kind": "count", "tiles": ["b"], "target": 2}],
    }
    tiles = [{"name": "a", "char": ".", "look": "floor"}, {"name": "b", "char": "#", "look": "wall"}]
    with pytest.raises(pcgrl.ShortfallError) as short:
        pcgrl.generate(pcgrl.register_game(game | {"tiles": tiles}), n=3, distinct=True, timeout=1)
    assert sorted(min(images(level.rows)) for level in short.value.levels) == [["##", ".."], ["#.", ".#"]]


@pytest.mark.slow
def test_a_preference_reaches_the_best_that_the_targets_allow():
    (least,) = pcgrl.generate(
        width=8, height=8, targets={"path-length": (12, 40)}, minimize="path-length", maximize="enemies"
    )
    assert values([least], "path-length") == [12] and values([least], "enemies") == [5]
    # A snake through 3x3 is the longest there is.
    assert values(pcgrl.generate("binary_ctrl", width=3, height=3, maximize=["path-length"], n=2), "path-length") == [
        6,
        6,
    ]


@pytest.mark.slow
def test_a_preference_lifts_a_fixed_value_and_works_in_a_style():
    assert pcgrl.generate("sokoban_ctrl", maximize="sol-length")[0].metrics["sol-length"] > 20
    (plain,), (longer,) = (
        pcgrl.generate(like="rooms", width=20, height=16, **how) for how in ({}, {"maximize": "path-length"})
    )
    assert longer.metrics["path-length"] > plain.metrics["path-length"]


@pytest.mark.slow
def test_a_hard_step_leaves_the_others_in_order_and_its_miss_apart(cli):
    sketch = ["??????", "######", "######"]
    Path("sketch.txt").write_text("\n".join(sketch))
    lifted = ["--target", "enemies=0", "nearest-enemy=0..", "--game", "zelda_ctrl", "--from", "sketch.txt"]
    # One row holds a route of at most 4 + 5 steps.
    arguments = [*lifted, "--ramp", "path-length=11..5", "-n", 4, "--timeout", 4, "--keep-misses", "--out", "pack/"]
    status, _, err = cli("generate", *arguments)
    assert status == 1 and "For path-length=11:" in err
    assert [level.metrics["path-length"] for level in pcgrl.check("pack", game="zelda_ctrl")] == [9, 7, 5]
    (miss,) = map(json.loads, Path("pack_misses/details.jsonl").read_text().splitlines())
    assert miss["stage"] == "miss" and miss["miss"] == "playable, with path-length 9 (wanted 11)"

    status, out, _ = cli("generate", *lifted, "--target", "path-length=11", "--timeout", 1, "--keep-misses")
    assert status == 1 and out.startswith("; MISS") and all(line[:1] in ";" for line in out.splitlines())


@pytest.mark.slow
def test_a_hard_first_step_of_few_does_not_take_all_the_time():
    terms = {"targets": {"enemies": 0, "nearest-enemy": "0.."}, "sketch": ["??????", "######", "######"]}
    with pytest.raises(pcgrl.ShortfallError) as error:
        pcgrl.generate("zelda_ctrl", ramp={"path-length": (11, 5)}, n=2, timeout=4, **terms)
    assert [level.metrics["path-length"] for level in error.value.levels] == [5]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"ramp": ["path-length=40"]}, "first and last value"),
        ({"ramp": ["path-length=40.."]}, "first and last value"),
        ({"ramp": {"path-length": (1.5, 3)}}, "whole number"),
        ({"ramp": ["path-lenght=4..9"]}, "Did you mean 'path-length'"),
        ({"ramp": ["path-length=10..9000"], "n": 3}, "can have path-length=4505"),
        ({"ramp": ["enemies=1..4"], "targets": {"enemies": 2}}, "both a `targets` and a `ramp`"),
        ({"minimize": "enemy"}, "Did you mean 'enemies'"),
        ({"minimize": "enemies", "maximize": "enemies"}, "both minimized and maximized"),
        ({"minimize": "enemies", "targets": {"enemies": 3}}, "nothing to choose"),
        ({"maximize": 3}, "names of metrics"),
    ],
)
def test_a_bad_pack_is_refused_before_any_work(arguments, words):
    with pytest.raises(pcgrl.InputError, match=words):
        pcgrl.generate("zelda_ctrl", out="pack/", **arguments)
    assert not Path("pack").exists()
