import json
import random
from itertools import product
from pathlib import Path

import gymnasium
import pytest

import pcgrl
from pcgrl.metrics.paths.shortest_paths import longest_distance
from tests import oracle
from tests.generation.test_generating import distance, meets
from tests.helpers import contents

HALF_DRAWN = ["#####?????", "#@..#?????", "#.#..?????", "#####?????", "??????????", "???????..D"]
WALLED_IN = ["@..#....", "...#..K.", "...#....", "####..b.", "D.....s."]


def keeps(sketch, rows):
    return all(drawn in ("?", tile) for drawn, tile in zip("".join(sketch), "".join(rows), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("repair", [False, True])
def test_drawn_cells_stay_when_they_can(repair):
    Path("sketch.txt").write_text("\n".join(HALF_DRAWN))
    levels = pcgrl.generate(sketch="sketch.txt", n=8, targets={"path-length": (20, 30)}, repair=repair)
    for level in levels:
        assert keeps(HALF_DRAWN, level.rows) and not level.changes
        assert meets("zelda_ctrl", level.rows, {"path-length": (20, 30)})


@pytest.mark.slow
def test_a_tiled_maps_empty_cells_are_filled():
    rows = pcgrl.generate("sokoban_ctrl", out="level.tmj")[0].rows
    tiled = json.loads(Path("level.tmj").read_text())
    for layer in tiled["layers"]:
        if "data" in layer:
            layer["data"][22:27] = [0] * 5
    Path("level.tmj").write_text(json.dumps(tiled))
    sketch = [*rows[:2], "?????", *rows[3:]]
    (level,) = pcgrl.generate(sketch="level.tmj", targets={"sol-length": "1.."})
    assert keeps(sketch, level.rows) and oracle.measure("sokoban_ctrl", level.rows)[1]


def test_a_crate_on_a_target_stays():
    sketch = ["#???-", "?@?*?", "?????", "?????"]
    (level,) = pcgrl.generate("sokoban_ctrl", sketch=sketch, targets={"sol-length": (5, 15)})
    assert keeps(sketch, level.rows) and level.playable and 5 <= len(level.moves) <= 15


def test_repair_lists_its_changes(cli):
    Path("sketch.txt").write_text("\n".join(WALLED_IN))
    status, out, err = cli("generate", "--from", "sketch.txt", "--repair", "--json")
    record = json.loads(out)
    (change,) = record["changes"]
    assert status == 0 and distance(WALLED_IN, record["level"]) == 1 and meets("zelda_ctrl", record["level"])
    assert (change["old"], change["new"]) == ("#", record["level"][change["y"]][change["x"]])
    assert f"x={change['x']}, y={change['y']}: # to" in err and "the key cannot be reached" in err


@pytest.mark.slow
def test_a_wall_is_opened_with_plain_floor():
    run = pcgrl.load(game="zelda_ctrl")
    levels = [pcgrl.generate(run=run, sketch=WALLED_IN, repair=True, seed=seed)[0] for seed in range(30)]
    assert {change.new for level in levels for change in level.changes} == {"."}


@pytest.mark.slow
def test_repair_finds_the_fewest_changes():
    rng, target = random.Random(0), {"path-length": (7, 7)}
    every = (["".join(cells[at : at + 4]) for at in (0, 4, 8)] for cells in product(".#", repeat=12))
    good = [rows for rows in every if meets("binary_ctrl", rows, target)]
    run = pcgrl.load(game="binary_ctrl")
    for _ in range(25):
        sketch = ["".join(rng.choices(".#?", (5, 4, 1), k=4)) for _ in range(3)]
        fewest = min(distance(sketch, rows) for rows in good) - "".join(sketch).count("?")
        (level,) = pcgrl.generate(run=run, sketch=sketch, targets=target, repair=True)
        assert level.rows in good and len(level.changes) == fewest


@pytest.mark.parametrize(
    ("sketch", "targets", "message"),
    [
        (WALLED_IN, {}, "the key cannot be reached"),
        ([*WALLED_IN[:-1], "D?....s."], {}, "walls make at least 2"),
        (["@b..K", ".s..D"], {}, "playable but off target: nearest-enemy is 1"),
        (["@#K??", "##???", "????D"], {"regions": "1..", "nearest-enemy": "0.."}, "walls off the key"),
        (["@b???", "?????"], {}, "already make it 1 or less"),
        (["@#???", "##???"], {"regions": "1..", "nearest-enemy": "0.."}, "walls in the player"),
        (["$????", "?????"], {}, "stuck in a corner"),
        (["@@???", "?????"], {}, "the sketch has 2"),
        (["@???K", "????D"], {"path-length": 4}, "takes 5 steps"),
        (["@???K", "????D"], {"path-length": 8}, "odd length"),
    ],
)
def test_a_hopeless_sketch_is_refused(sketch, targets, message):
    with pytest.raises(pcgrl.InputError, match=f"{message}.*`repair=True`"):
        pcgrl.generate("sokoban_ctrl" if "$" in sketch[0] else None, sketch=sketch, targets=targets)


@pytest.mark.slow
def test_what_a_real_level_meets_is_never_refused():
    rng = random.Random(0)
    for game in ("zelda_ctrl", "binary_ctrl", "sokoban_ctrl"):
        run = pcgrl.load(game=game, agent="search", tries=1)
        for level in pcgrl.generate(game, n=10, width=6, height=5):
            sketch = ["".join(tile if rng.random() < 0.9 else "?" for tile in row) for row in level.rows]
            (filled,) = pcgrl.generate(run=run, sketch=sketch, targets=level.metrics)
            assert filled.metrics == level.metrics


@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 9), (2, 6), (3, 4)])
def test_no_path_is_longer_than_the_bound(width, height):
    starts = range(0, width * height, width)
    every = (["".join(cells[at : at + width]) for at in starts] for cells in product(".#", repeat=width * height))
    longest = max(oracle.measure("binary", rows)[0]["path-length"] for rows in every)
    assert longest <= longest_distance(width, height) <= longest + 1


def test_a_tiled_sketch_comes_back_with_its_cells_in_place():
    pcgrl.generate(width=10, height=8, out="whole.tmj", targets={"nearest-enemy": "0.."})
    tiled = json.loads(Path("whole.tmj").read_text())
    drawn = tiled["layers"][0]["data"] = [gid * (at % 12 < 6) for at, gid in enumerate(tiled["layers"][0]["data"])]
    Path("half.tmj").write_text(json.dumps(tiled))
    pcgrl.generate(sketch="half.tmj", out="done.tmj", targets={"nearest-enemy": "0..", "regions": "1.."})
    done = json.loads(Path("done.tmj").read_text())["layers"][0]["data"]
    assert all(new and old in (0, new) for old, new in zip(drawn, done, strict=True))


def test_overwriting_a_folder_never_removes_the_sketch():
    pcgrl.generate("sokoban_ctrl", n=3, out="batch")
    before = contents(Path("batch"))
    with pytest.raises(pcgrl.InputError, match="replace it alone"):
        pcgrl.generate(sketch="batch/level_0002.txt", repair=True, out="batch", overwrite=True)
    assert contents(Path("batch")) == before


@pytest.mark.slow
def test_a_sound_level_past_the_engines_solver_budget_is_left_alone():
    rows = ["--------", "-$-$-$--", "---@----", "-$------", "--------", "--------", "....----"]
    (level,) = pcgrl.generate("sokoban_ctrl", sketch=rows, targets={"crate": 4, "sol-length": "1.."}, repair=True)
    env = gymnasium.make("sokoban_ctrl-narrow-v0", start_maps=[rows])
    assert env.reset(seed=0)[1]["unknown"] and level.rows == rows and level.playable


def test_a_large_sketch_is_filled():
    sketch = ["@" + "?" * 59, *["?" * 60] * 48, "?" * 59 + "D"]
    (level,) = pcgrl.generate(sketch=sketch)
    assert keeps(sketch, level.rows) and meets("zelda_ctrl", level.rows)


PLAYABLE_ONLY = """
name = "cave"
width = 12
height = 8
tiles = [{name = "air", char = "-", look = "sky"}, {name = "solid", char = "X", look = "ground"}]
metrics = [{name = "route", kind = "platformer", walls = ["solid"], playable = "solved"}]
"""


@pytest.mark.slow
def test_a_game_with_no_target_gets_playable_levels():
    Path("cave.toml").write_text(PLAYABLE_ONLY)
    assert len(pcgrl.generate("cave.toml", n=3, out="levels.jsonl")) == 3
    assert [level.playable for level in pcgrl.check("levels.jsonl", game="cave.toml")] == [True] * 3


@pytest.mark.slow
@pytest.mark.parametrize("row", ["X-----------", "X---??????--"])
def test_a_sketch_that_check_calls_playable_is_kept(row):
    Path("cave.toml").write_text(PLAYABLE_ONLY)
    # Its first column is shut, so the player comes in from the sky.
    rows = ["-" * 12, "-" * 12, "X---XXXXXXXX", "X" + "-" * 11, "X" + "-" * 11, row, "X" * 12, "X" * 12]
    (level,) = pcgrl.generate("cave.toml", sketch=rows, timeout=20)
    assert all(drawn in ("?", made) for drawn, made in zip("".join(rows), "".join(level.rows), strict=True))
