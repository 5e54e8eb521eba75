"""Push puzzles that are asked for by their solutions."""

import json
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.studio.menu import Menu
from pcgrl.studio.tab import Tab
from tests.levels.test_stacks import fewest_moves, parts, wins
from tests.metrics.test_solution_measures import measures, replayed
from tests.studio.test_tab import draft_of, finish


def generate(targets, **options):
    return pcgrl.generate("sokoban_ctrl", targets=targets, **{"width": 7, "height": 7} | options)


@pytest.mark.parametrize("lines", [4, 9, 15])
def test_a_puzzle_has_the_box_lines_asked_for_and_hardly_any_unused_floor(lines):
    (level,) = generate({"box-lines": lines, "unused-floor": (0, 1)}, seed=lines)
    found = replayed(level.rows, level.moves)
    assert found == measures(level.metrics) and found["box-lines"] == lines and found["unused-floor"] <= 1
    assert wins(level.rows, level.moves) and fewest_moves(level.rows) == len(level.moves)
    assert "sol-length" not in level.targets


@pytest.mark.parametrize(
    ("width", "height", "targets"),
    [
        (9, 1, {"pushes": 5, "crate": 1}),
        (1, 9, {"pushes": 5, "crate": 1}),
        (5, 5, {"unused-floor": 0}),
        (10, 8, {"box-lines": 9, "crate": 4}),
        (20, 20, {"pushes": 8, "box-lines": 5, "unused-floor": 2}),
        (7, 7, {"pushes": 6, "sol-length": 15}),
    ],
)
def test_other_sizes_and_targets(width, height, targets):
    (level,) = generate(targets, width=width, height=height)
    found = replayed(level.rows, level.moves) | {"crate": len(parts(level.rows)[2]), "sol-length": len(level.moves)}
    assert (len(level.rows[0]), len(level.rows)) == (width, height) and found | targets == found


def test_levels_spread_over_a_range_in_compact_rooms_with_some_crates_on_goals():
    levels = generate({"box-lines": (4, 11)}, n=30)
    assert len({level.metrics["box-lines"] for level in levels}) >= 6
    assert 0 < sum("*" in "".join(level.rows) for level in levels) < 20
    for level in levels:
        floor, _, crates, _ = parts(level.rows)
        squares = [{(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)} for x, y in floor]
        assert len(set().union(*(square for square in squares if square <= floor))) >= 0.6 * len(floor)
        assert crates <= set(level.path)
    assert generate({"box-lines": (4, 11)}, seed=levels[7].seed)[0].rows == levels[7].rows


@pytest.mark.parametrize("targets", [{"box-lines": "0.."}, {"unused-floor": 0, "sol-length": "0.."}])
def test_no_level_starts_solved(targets):
    assert all(level.moves for level in generate(targets, n=10))


def test_a_sketch_is_kept():
    sketch = ["#????#", "?$#???", "??????", "???#.?", "#????#"]
    (level,) = pcgrl.generate("sokoban_ctrl", sketch=sketch, targets={"box-lines": 7})
    assert replayed(level.rows, level.moves)["box-lines"] == 7
    assert all(drawn in ("?", tile) for drawn, tile in zip("".join(sketch), "".join(level.rows), strict=True))


@pytest.mark.parametrize(
    ("targets", "reason"),
    [
        ({"box-lines": 6, "pushes": 5}, "each box line takes at least one push"),
        ({"pushes": 9, "sol-length": 8}, "every push is a move"),
        ({"box-lines": 0}, r"being playable takes box-lines=1\+"),
        ({"unused-floor": 47}, "stand on at least 3 cells"),
        ({"box-line": 4}, "box-lines"),
    ],
)
def test_what_cannot_be_is_refused(targets, reason):
    with pytest.raises(pcgrl.InputError, match=reason):
        generate(targets)


@pytest.mark.parametrize("key", ["metrics", "optional_metrics"])
def test_a_users_own_game_has_them_under_its_own_names(key):
    looks = {"ice": "floor", "rock": "wall", "seal": "player", "floe": "crate", "hole": "goal", "fish": "key"}
    tiles = [{"name": name, "char": char, "look": looks[name]} for name, char in zip(looks, "-#@$.f", strict=True)]
    rules = {"player": ["seal"], "crates": ["floe"], "goals": ["hole"], "walls": ["rock"], "playable": "solved"}
    game = {"name": "floes", "width": 6, "height": 6, "tiles": tiles, "optional_metrics": []}
    game["metrics"] = [
        {"name": "fish", "kind": "count", "tiles": ["fish"], "target": 1},
        {"name": "moves", "kind": "push-moves", "target": 3, **rules},
    ]
    game[key].append({"name": "turns", "kind": "box-lines", "of": "moves", "lifts": ["moves"]})
    (level,) = pcgrl.generate(pcgrl.register_game(game), targets={"turns": 6})
    assert replayed([row.replace("f", "-") for row in level.rows], level.moves)["box-lines"] == 6
    assert "".join(level.rows).count("f") == 1


def test_a_file_of_them_has_outlines_and_is_checked_and_evaluated(cli):
    levels = generate({"box-lines": 5}, n=8, out="pack.sok")
    checked = pcgrl.check("pack.sok", targets={"box-lines": 5})
    assert [(level.rows, level.metrics, True) for level in levels] == [
        (one.rows, one.metrics, one.passed) for one in checked
    ]
    assert any(line.startswith(" ") for line in Path("pack.sok").read_text().splitlines())
    status, out, _ = cli("check", "pack.sok", "--target", "box-lines=6")
    assert status == 1 and "box-lines is 5, and the target is 6" in out
    data = pcgrl.evaluate(levels=levels, game="sokoban_ctrl", fix_trgs=True)
    assert (data.metrics["box-lines"] == 5).all() and not data.level_scores["loss"].any()


def test_games_lists_them(cli):
    _, out, _ = cli("games", "show", "sokoban_ctrl", "--json")
    listed = [metric["name"] for metric in json.loads(out)["metrics"] if metric["optional"]]
    assert listed == load_game("sokoban_ctrl").optional_names == ["unused-floor", "pushes", "box-lines"]


def test_the_studio_lists_them_and_meets_one():
    tab, key = Tab(Menu()), "game:sokoban_ctrl"
    assert tab.open({"generator": key})["metrics"][-3:] == ["unused-floor", "pushes", "box-lines"]
    frame = finish(tab, draft_of(["?????"] * 5, key, **{"box-lines": [9, 9]}))
    assert frame["phase"] == "met" and pcgrl.measure("sokoban_ctrl", frame["rows"])["box-lines"] == 9
    assert frame["metrics"]["sol-length"]["target"][0] == 0
