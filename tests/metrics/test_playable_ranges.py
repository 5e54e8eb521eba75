import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game

GAME = """
width = 4
height = 3
tiles = [{{ name = "floor", char = ".", look = "floor" }}, {{ name = "gem", char = "$", look = "diamond" }}]
metrics = [
    {{ name = "gems", kind = "count", tiles = ["gem"], playable = {playable} }},
    {{ name = "noise", kind = "noise", {noise} }},
]
"""


def game(playable, noise="weight = 1"):
    Path("gems.toml").write_text(GAME.format(playable=playable, noise=noise))
    return "gems.toml"


def checked(path, *rows):
    Path("level.txt").write_text("\n".join(rows))
    return pcgrl.check("level.txt", game=path)[0]


@pytest.mark.parametrize(
    ("playable", "allowed", "words"),
    [
        ("[2, 5]", range(2, 6), "from 2 to 5"),
        ('[1, "unlimited"]', range(1, 13), "at least 1"),
        ('[0, "area / 4"]', range(4), "at most 3"),
        ("[3, 3]", [3], "3"),
    ],
)
def test_the_verdict_and_its_words_need_no_target(playable, allowed, words):
    path = game(playable)
    for gems in range(13):
        cells = "$" * gems + "." * (12 - gems)
        level = checked(path, cells[:4], cells[4:8], cells[8:])
        assert level.playable == (gems in allowed) == (not level.problems)
        assert level.playable or level.problems[0].endswith(f", and needs {words}")


def test_another_kind_follows_the_size_of_the_level():
    path = game('[0, "unlimited"]', 'playable = ["width", "unlimited"]')
    assert checked(path, "$.", ".$").playable
    assert checked(path, "$....", "....$").problems == ("noise is 4, and must be at least 5",)


def test_the_engine_agrees_at_every_step():
    env = gymnasium.make(pcgrl.register_game(game("[4, 6]", "target = 17")) + "-narrow-v0")
    env.reset(seed=0)
    verdicts = set()
    for action in np.random.default_rng(0).integers(env.action_space.n, size=200):
        *_, done, cut, info = env.step(action)
        assert info["playable"] == (4 <= info["metrics"]["gems"] <= 6)
        verdicts.add(bool(info["playable"]))
        if done or cut:
            env.reset()
    assert verdicts == {False, True}


def test_levels_are_made_within_it_and_refused_outside():
    path = game("[2, 3]", 'target = [1, "unlimited"]')
    assert {"".join(level.rows).count("$") for level in pcgrl.generate(path, n=5)} <= {2, 3}
    with pytest.raises(pcgrl.InputError, match=r"being playable takes gems=2\.\.3"):
        pcgrl.generate(path, targets={"gems": 4})


def test_it_is_shown_worked_out_and_stored_as_written(cli):
    path = game('["width / 2", "unlimited"]')
    assert "2+" in cli("games", "show", path)[1]
    stored = json.loads(load_game(path).model_dump_json())
    assert stored["metrics"][0]["playable"] == ["width / 2", "unlimited"]
    assert type(load_game(path)).parse(stored).metrics == load_game(path).metrics


def test_a_range_that_takes_in_0_asks_for_no_solution():
    rules = load_game("sokoban_ctrl").model_dump(mode="json") | {"name": "lenient"}
    for metric in rules["metrics"]:
        metric |= {"playable": [0, 9], "target": None} if metric["name"] == "sol-length" else {}
    (level,) = pcgrl.generate(pcgrl.register_game(rules), sketch=["$-@--", "-$..-"], targets={"sol-length": 0})
    assert level.playable


@pytest.mark.parametrize(
    ("playable", "message"),
    [
        ("[5, 2]", "write the low end first"),
        ("[20, 30]", "lies within 0..12"),
        ('[1, "lots"]', "lots"),
        ("[1, 2, 3]", "or a range such as"),
        ("[1.5, 2]", "or a range such as"),
        ('"1..3"', "or a range such as"),
    ],
)
def test_a_bad_range_is_named(cli, playable, message):
    status, _, err = cli("games", "show", game(playable))
    assert status == 2 and "playable" in err and message in err.lower()
