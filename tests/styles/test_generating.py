import logging
from pathlib import Path

import pytest

import pcgrl
from pcgrl.generation import scheduler
from pcgrl.styles.examples import style_names
from tests import oracle
from tests.generation.test_generating import meets
from tests.generation.test_sketches import keeps
from tests.styles import reference
from tests.styles.reference import bare, examples
from tests.styles.test_scores import saved

pytestmark = pytest.mark.slow

SMALL = ["##########", "#...######", "#.@....K.#", "#...###..#", "##.#####.#", "##.###...#", "##.....D.#", "##########"]


def rows_of(levels):
    return [level.rows for level in levels]


def is_in_style(levels, like, side=4):
    return reference.windows(map(bare, levels), side).keys() <= reference.windows(map(bare, like), side).keys()


@pytest.mark.parametrize("name", style_names())
def test_levels_have_the_windows_and_sites_of_their_examples(name):
    levels, like = pcgrl.generate(like=name, targets={"path-length": 80}, n=4), examples(name)
    assert all(meets("zelda_ctrl", level.rows, {"path-length": (80, 80)}) and not level.fallbacks for level in levels)
    assert is_in_style(rows_of(levels), like) and reference.sites(rows_of(levels)) <= reference.sites(like)
    assert reference.scores([bare(level.rows) for level in levels], [*map(bare, like)])["novelty"] >= 0.1


@pytest.mark.parametrize("size", [(14, 12), (20, 45)])
def test_one_example_serves_other_sizes(size):
    like = examples("halls")[:1]
    (level,) = pcgrl.generate(like=like, width=size[0], height=size[1], targets={"path-length": 30})
    assert (len(level.rows[0]), len(level.rows)) == size and is_in_style([level.rows], like)


def test_a_margin_never_runs_across_the_middle():
    like = [["#" * 37] * 3 + [f"###{row}###" for row in rows] + ["#" * 37] * 3 for rows in examples("maze")[::2]]
    for level in pcgrl.generate("zelda_ctrl", like=like, width=61, height=45, n=2):
        assert ("##", "##") not in reference.windows([[row[5:-5] for row in level.rows[5:-5]]], 2)


def test_a_side_view_keeps_its_ground_down_and_is_not_mirrored():
    sky, hill = "-" * 30, ["------X", "-----XX", "----XXX"]
    like = [[sky] * 7 + [(row + "---") * 3 for row in hill] + ["X" * 30] * 2]
    lifted = dict.fromkeys(["jumps", "gaps", "pipes", "platforms", "flaws", "enemies"], "0..")
    for level in pcgrl.generate("smb_ctrl", like=like, width=50, targets=lifted, n=3):
        assert oracle.measure("smb_ctrl", level.rows)[1] and level.rows[-1] == "X" * 50
        assert (
            reference.windows([bare(level.rows, "E", "-")], 3, False).keys() <= reference.windows(like, 3, False).keys()
        )


@pytest.mark.parametrize("game", ["binary_ctrl", "maze_ctrl", "dungeon_ctrl"])
def test_our_styles_suit_other_games(game):
    name = "maze" if game == "maze_ctrl" else "rooms"
    (level,) = pcgrl.generate(game, like=name, targets={"path-length": (50, 120)})
    metrics, playable = oracle.measure(game, level.rows)
    assert playable and 50 <= metrics["path-length"] <= 120
    assert is_in_style([bare(level.rows, "kd$e")], examples(name))


def test_the_seed_decides_on_any_number_of_cores(monkeypatch):
    levels = pcgrl.generate(like="temple", n=4, seed=3)
    monkeypatch.setattr(scheduler, "available_cores", lambda: 1)
    assert rows_of(pcgrl.generate(like="temple", n=4, seed=3)) == rows_of(levels)
    assert pcgrl.generate(like="temple", seed=levels[2].seed)[0].rows == levels[2].rows


def test_a_sketch_is_finished_in_style():
    sketch = ["#" * 8 + "?" * 24, *["#.....##" + "?" * 24] * 2, "#..@...." + "?" * 24] + ["?" * 32] * 20
    for level in pcgrl.generate(like="rooms", sketch=sketch, targets={"path-length": 70}, n=2):
        assert keeps(sketch, level.rows) and meets("zelda_ctrl", level.rows, {"path-length": (70, 70)})
        assert is_in_style([level.rows[4:], [row[8:] for row in level.rows]], examples("rooms"))


def test_a_sketch_with_unseen_patterns_is_reported():
    sketch = ["????" + "#.#.#" + "?" * 23] * 2 + ["????" + ".#.#." + "?" * 23] + ["?" * 32] * 21
    (level,) = pcgrl.generate(like="caves", sketch=sketch, targets={"regions": "1.."})
    assert keeps(sketch, level.rows) and any("cells that were drawn" in note for note in level.fallbacks)


def test_a_repair_reopens_a_corridor_and_leaves_the_rest():
    whole = examples("rooms")[0]
    y, x = next(
        (y, x)
        for y in range(1, 23)
        for x in range(2, 29)
        if [row[x - 1 : x + 3] for row in whole[y - 1 : y + 2]] == ["####", "....", "####"]
    )
    broken = [*whole[:y], whole[y][:x] + "##" + whole[y][x + 2 :], *whole[y + 1 :]]
    (level,) = pcgrl.generate(like="rooms", sketch=broken, repair=True)
    assert level.rows == whole and len(level.changes) == 2


def test_small_examples_fall_back_and_say_so(cli):
    status, out, err = cli("generate", "--like", saved("small.txt", [SMALL]), "--width", 24, "--height", 20)
    assert status == 0 and "1 level(s) fell back to a looser style (3x3 patterns)" in err
    assert is_in_style([out.split("\n")[1:21]], [SMALL], 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"like": [["#.", ".#"]]}, "too small to have a style: the largest is 2x2"),
        ({"like": [["#####", "#..##", "#...#", "#####"]], "width": 30, "height": 30}, "too small or too few to fill"),
        ({"like": "roms"}, "no such file or folder. Our styles are caves, halls"),
        ({"like": []}, "at least one example"),
        ({"like": [3]}, "An example is a file"),
        ({"like": [["#" * 256] * 256] * 8}, "the limit is 500,000"),
        ({"like": "rooms", "game": "smb_ctrl"}, "seen from above"),
        ({"like": [["###", "#.#", "##Z"]]}, "Unknown tile 'Z'"),
        ({"like": [["###", "#.#", "###"]], "game": "zelda_ctrl"}, "too small: none has more than 1 open cell"),
        ({"like": [["XXX"] * 3], "game": "smb_ctrl", "targets": {"empty": 4}}, "no example has any empty"),
    ],
)
def test_examples_that_cannot_serve_are_refused(arguments, words):
    with pytest.raises(pcgrl.InputError, match=words):
        pcgrl.generate(**{"game": "zelda_ctrl"} | arguments, out="out/")
    assert not Path("out").exists()


def test_a_bad_file_among_the_examples_is_never_skipped():
    Path("floors").mkdir()
    saved("floors/a.txt", examples("rooms")[:1])
    saved("floors/b.txt", [[*SMALL[:-1], "####"]])
    with pytest.raises(pcgrl.InputError, match=r"b\.txt"):
        pcgrl.generate("zelda_ctrl", like="floors")


def test_targets_out_of_a_styles_reach_name_the_style():
    with pytest.raises(pcgrl.ShortfallError, match="style of the examples may be unable"):
        pcgrl.generate(like="caves", width=12, height=12, targets={"path-length": 150}, timeout=2)


def test_only_the_games_own_targets_give_way_to_the_examples(caplog):
    crowded = [[row.replace(".....", "..b..") for row in rows] for rows in examples("halls")]
    with caplog.at_level(logging.INFO, "pcgrl"):
        (level,) = pcgrl.generate(like=crowded, targets={"nearest-enemy": "3.."})
    assert "widened: enemies=2.." in caplog.text and level.metrics["enemies"] > 20
    assert level.metrics["nearest-enemy"] >= 3
    assert pcgrl.generate(like=crowded, targets={"enemies": 3})[0].metrics["enemies"] == 3


def test_what_a_game_demands_of_its_play_does_not_give_way_to_the_examples(caplog):
    game = Path(__file__).parents[2] / "examples" / "mechanics" / "portals.toml"
    with caplog.at_level(logging.INFO, "pcgrl"):
        levels = pcgrl.generate(game, like="rooms", width=16, height=12, n=3)
    assert "widened" not in caplog.text
    assert all(level.metrics["gates-passed"] >= 2 and level.metrics["needs-switch"] for level in levels)


def test_furnishing_keeps_the_terrain_and_the_entities_that_are_drawn(cli):
    plan = [bare([row], "KDbsx")[0] for row in examples("halls")[0]]
    levels = pcgrl.generate(
        sketch=saved("plan.txt", [plan]), furnish=True, targets={"path-length": 71}, n=3, game="zelda_ctrl"
    )
    for level in levels:
        assert bare(level.rows, "KDbsx") == plan and not level.fallbacks
        assert meets("zelda_ctrl", level.rows, {"path-length": (71, 71), "enemies": (2, 5)})
    assert cli("generate", "--from", saved("bare.txt", [bare(plan)]), "--furnish")[0] == 0


def test_a_furnished_plan_is_furnished_anew():
    plan = examples("rooms")[1]
    for level in pcgrl.generate(sketch=plan, furnish=True, like="rooms", targets={"path-length": 33}, n=2):
        assert bare(level.rows) == bare(plan) and level.metrics["path-length"] == 33
        assert reference.sites([level.rows]) <= reference.sites(examples("rooms"))
        assert level.fallbacks == ("new places for the entities that the plan had",)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "needs `sketch"),
        ({"sketch": SMALL, "repair": True}, "`repair=True`"),
        ({"sketch": ["??", ".."]}, "finished plan"),
    ],
)
def test_furnishing_needs_a_finished_plan(arguments, words):
    with pytest.raises(pcgrl.InputError, match=words):
        pcgrl.generate("zelda_ctrl", furnish=True, **arguments)
