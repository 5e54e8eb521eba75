"""What a game may ask of a module, and what it is told."""

from itertools import pairwise

import pytest

import pcgrl
from tests.export.helpers import EXAMPLES, ZELDA, as_record, in_node, in_python

pytestmark = pytest.mark.slow


def test_a_level_has_its_tiles_things_and_route(web):
    pin = {"x": 3, "y": 14, "tile": "player"}
    (answer,) = in_node(web, [{"seed": 5, "targets": {"path-length": 44, "enemies": 7}, "pins": [pin]}])
    level = answer["level"]
    rows, path = level["level"], level["path"]
    names = {"@": "player", "K": "key", "D": "door", "b": "bat", "s": "scorpion", "x": "spider"}
    assert ["".join(".#@KDbsx"[tile] for tile in row) for row in level["tiles"]] == rows
    assert level["things"] == [
        {"tile": names[cell], "x": x, "y": y}
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell in names
    ]
    assert pin in level["things"] and len(level["things"]) == 3 + 7
    walked = "".join(rows[y][x] for x, y in path)
    assert len(walked) == 45 and walked[0] + walked[-1] == "@D" and "K" in walked and "#" not in walked
    assert all(abs(one[0] - other[0]) + abs(one[1] - other[1]) == 1 for one, other in pairwise(path))


def test_neither_pauses_nor_earlier_requests_change_a_level(web):
    request = {"seed": 8, "targets": {"path-length": [70, 75]}}
    between = [
        {"seed": 1, "targets": {"path-length": 150}, "slice": 0, "dropped": True},
        {"seed": 2, "targets": {"regions": 2}, "pins": [{"x": 0, "y": 0, "tile": "key"}]},
        {"seed": -1},
    ]
    answers = in_node(web, [request, *between, request | {"slice": 0}])
    assert answers[1]["level"] is None and answers[-1]["steps"] > 3
    assert as_record(answers[0]) == as_record(answers[-1]) == in_python(ZELDA, request)
    assert as_record(answers[2]) == in_python(ZELDA, between[1], (16, 16))


WALLED_IN = [{"x": 0, "y": 0, "tile": "player"}, {"x": 1, "y": 0, "tile": "solid"}, {"x": 0, "y": 1, "tile": "solid"}]


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"targets": {"path-length": 5000}}, "No playable level has path-length of 5000 or more"),
        ({"targets": {"player": 0}}, "No playable level has player of 0 or less"),
        ({"pins": [{"x": x, "y": 0, "tile": "player"} for x in (0, 5)]}, "The pins alone make player 2"),
        ({"pins": [{"x": 0, "y": 0, "tile": "bat"}], "targets": {"enemies": 0}}, "The pins alone make enemies 1"),
        ({"pins": WALLED_IN, "attempts": 2}, "No level was found in 2 attempt(s)"),
    ],
)
def test_a_target_that_is_not_met_gives_a_reason_and_no_level(web, asked, reason):
    before, answer = in_node(web, [{}, asked])
    assert before["level"] and not before["reason"]
    assert answer["level"] is None and reason in answer["reason"]


def test_bad_requests_are_refused_by_their_cause(web):
    pin = {"x": 1, "y": 1, "tile": "key"}
    causes = {
        "A seed is a whole number": {"seed": 1.5},
        "from 0 to 2**63 - 1": {"seed": -1},
        "and no target.": {"target": {}},
        "no metric 'length'. Choose from: player,": {"targets": {"length": 4}},
        "begins at 9, above its end, 3": {"targets": {"path-length": [9, 3]}},
        "is a number, or [low, high]": {"targets": {"path-length": [1, 2, 3]}},
        "must be a whole number, not string 40": {"targets": {"path-length": "40"}},
        "by its name": {"targets": {"x" * 9999: 1}},
        "The pin at 16, 1 lies outside the 16x16 map": {"pins": [pin | {"x": 16}]},
        "The pin at 1, -1 lies outside": {"pins": [pin | {"y": -1}]},
        "The pin at 2147483647, 1 lies outside": {"pins": [pin | {"x": 2**32 + 1}]},
        "no tile 'lava' to pin": {"pins": [pin | {"tile": "lava"}]},
        "two pins at 1, 1": {"pins": [pin, pin]},
        "0 to 255 pins, not 9000": {"pins": [pin] * 9000},
        "work takes a number": {"slice": "4"},
        "at least 1 attempt": {"attempts": 0},
    }
    *answers, after = in_node(web, [*causes.values(), {"seed": 1}])
    for cause, answer in zip(causes, answers, strict=True):
        assert cause in answer["error"]
    assert as_record(after) == in_python(ZELDA, {"seed": 1})


OTHER_RECIPES = {
    "a large map": (ZELDA | {"width": 72, "height": 60}, [{"path-length": 30}, {"path-length": [300, 340]}]),
    "the export's own target": (ZELDA | {"targets": {"enemies": 9}}, [{}, {"enemies": 1}, {"path-length": 20}]),
    "a preference": (ZELDA | {"maximize": "nearest-enemy"}, [{"path-length": 40}]),
    "a puzzle's measure": ({"game": "sokoban_ctrl", "targets": {"box-lines": 4}}, [{}, {"box-lines": 6}]),
    "large tiles": ({"game": EXAMPLES / "large/lair.toml"}, [{}]),
}


@pytest.mark.parametrize("name", OTHER_RECIPES)
def test_the_flags_choose_the_recipe_of_generate(name):
    terms, targets = OTHER_RECIPES[name]
    requests = [{"seed": seed, "targets": each} for seed, each in enumerate(targets)]
    answers = in_node(pcgrl.export(format="web", out="web", **terms), requests)
    assert [as_record(answer) for answer in answers] == [in_python(terms, request) for request in requests]


def test_a_later_attempt_is_that_of_generate():
    """A crowded map, on which first attempts often fail."""
    terms, requests = ZELDA | {"width": 6, "height": 6}, [{"seed": seed} for seed in range(12)]
    requests = [request | {"targets": {"path-length": 42, "enemies": 1}} for request in requests]
    records = [as_record(answer) for answer in in_node(pcgrl.export(format="web", out="web", **terms), requests)]
    assert any(record["stage"] == "retry" for record in records)
    assert records == [in_python(terms, request) for request in requests]
