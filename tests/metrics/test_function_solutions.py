import json
from pathlib import Path

import gymnasium
import numba
import numpy as np
import pytest
from PIL import Image

import pcgrl

TILES = [{"name": "floor", "char": ".", "look": "floor"}, {"name": "wall", "char": "#", "look": "wall"}]
PLAIN_AND_COMPILED = pytest.mark.parametrize("prepare", [lambda function: function, numba.njit], ids=["plain", "njit"])


def game_with(function, *others, **keys):
    pcgrl.register_metric("mine")(function)
    metric = {"name": "mine", "kind": "function", "function": "mine", **keys}
    return pcgrl.register_game({"name": "own", "width": 3, "height": 3, "tiles": TILES, "metrics": [metric, *others]})


def checked(game, *rows):
    Path("level.txt").write_text("\n".join(rows))
    return pcgrl.check("level.txt", game=game)[0]


def diagonal(level):
    cells = [(step, step) for step in range(min(level.shape))]
    is_open = not np.diag(level).any()
    return 7, cells if is_open else cells[:0]


@PLAIN_AND_COMPILED
def test_a_path_makes_a_level_solved(prepare):
    game = game_with(prepare(diagonal), playable="solved", target=7)
    level = checked(game, ".#.", "#.#")
    assert (level.playable, level.metrics, level.solution) == (True, {"mine": 7}, [[0, 0], [1, 1]])
    level = checked(game, ".#.", "###")
    assert (level.playable, level.solution, level.problems) == (False, None, ("mine finds no solution",))
    env = gymnasium.make(f"{game}-narrow-v0")
    verdicts = [env.reset(seed=seed)[1]["playable"] for seed in range(30)]
    assert any(verdicts) and not all(verdicts)
    for made in pcgrl.generate(game, n=3):
        assert [made.rows[y][x] for x, y in made.path] == ["."] * 3


@PLAIN_AND_COMPILED
@pytest.mark.parametrize(
    ("function", "path", "moves"),
    [
        (lambda level: 2, [], None),
        (lambda level: (2, "hop hop"), [], "hop hop"),
        (lambda level: (2, np.array([[2, 0], [0, 0]]), "ww"), [(2, 0), (0, 0)], "ww"),
        (lambda level: (2, [(1, 0)], ""), [(1, 0)], None),
    ],
)
def test_each_form(prepare, function, path, moves):
    level = checked(game_with(prepare(function)), "...")
    assert (level.metrics, level.path, level.moves, level.playable) == ({"mine": 2}, path, moves, True)


def test_only_the_metric_that_failed_is_blamed():
    walls = {"name": "walls", "kind": "count", "tiles": ["wall"], "playable": 0}
    level = checked(game_with(diagonal, walls, playable="solved"), ".#", "..")
    assert level.problems == ("it has 1 wall tile, and needs 0",)


def test_it_is_shown_before_a_walk_that_playable_does_not_need():
    game = game_with(diagonal, {"name": "span", "kind": "diameter", "walls": ["wall"]})
    assert checked(game, "..", "..").path == [(0, 0), (1, 1)]
    assert sorted(checked(game, "#.", "..").path) == [(0, 1), (1, 0), (1, 1)]


def test_it_reaches_check_files_and_pictures(cli):
    game = game_with(diagonal, playable="solved", target=7)
    Path("level.txt").write_text(".#\n#.")
    assert "solution: through x,y = 0,0 1,1" in cli("check", "level.txt", "--game", game)[1]
    for file in ("out.jsonl", "drawn.png"):
        assert cli("generate", "--game", game, "--out", file)[0] == 0
    assert json.loads(Path("out.jsonl").read_text())["solution"] == [[0, 0], [1, 1], [2, 2]]
    picture = Image.open("drawn.png")
    assert picture.getpixel((picture.width // 2, picture.width // 2)) == (0xD5, 0x5E, 0)


@PLAIN_AND_COMPILED
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda level: (1, 2), r"A path is a list|Return a number"),
        (lambda level: (1, "a", "b", "c"), "Return a number"),
        (lambda level: ([(0, 0)], 1), "Return a number"),
        (lambda level: (1, [1, 2]), r"list of \(x, y\) cells"),
        (lambda level: (1, [(0.5, 0.0)]), "whole numbers"),
        (lambda level: (1, [(0, 2)]), "x=0, y=2, outside the 3x1 level"),
        (lambda level: (1, "a\nb"), "one line of text"),
        (lambda level: (-1, "a"), "no number from 0"),
    ],
)
def test_a_bad_return_is_named(prepare, function, message):
    with pytest.raises(pcgrl.InputError, match=f"function 'mine' of the metric mine .*({message})"):
        checked(game_with(prepare(function)), "...")
