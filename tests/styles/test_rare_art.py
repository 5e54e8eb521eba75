"""Art that one example shows once, art in walls, and furniture that stands in groups."""

import re
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.styles.style import Style
from tests.styles import reference

pytestmark = pytest.mark.slow

DATA = Path(__file__).parent / "data"
ROOMS = """
################
#..............#
#..............#
#..........##..#
#..........##..#
#..............#
######..########
#..............#
#..##..........#
#..##....@.....#
#..............#
################
""".split()  # noqa: SIM905
OUTER_WALL, INNER_WALL, LEFT_WALL, OPEN_FLOOR = (6, 0), (6, 6), (0, 2), (4, 2)
BUILT_IN, OWN = ("player", "door", "gate", "gold-door"), ("#0000ff", "#ff0000", "#00ff00", "#ffff00")


def rooms_with(art, place):
    rows, (left, top) = [list(row) for row in ROOMS], place
    for y, row in enumerate(art):
        rows[top + y][left : left + len(row)] = row
    return ["".join(row) for row in rows]


def gate_game(counts, looks=BUILT_IN, pieces="", more=()):
    """`counts` has the target for each group of characters that one metric counts."""
    names = {"@": "hero", "(": "left", "=": "middle", ")": "right"}
    tiles = [{"name": "floor", "char": ".", "look": "floor"}, {"name": "wall", "char": "#", "look": "wall"}]
    for (char, name), look in zip(names.items(), looks, strict=True):
        tiles.append({"name": name, "char": char, "look": look, "piece": char in "@" + pieces})
    metrics = [
        {"name": f"count-{names[chars[0]]}", "kind": "count", "tiles": [names[char] for char in chars], "target": count}
        for chars, count in ({"@": 1} | counts).items()
    ]
    metrics += [{"name": "regions", "kind": "regions", "walls": ["wall"], "target": 1}, *more]
    return pcgrl.register_game({"name": "gates", "width": 16, "height": 12, "tiles": tiles, "metrics": metrics})


def edge_of(rows):
    return rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)


def gate_tiles(rows):
    return "".join(re.findall("[(=)]", "".join(rows)))


@pytest.mark.parametrize("looks", [BUILT_IN, OWN], ids=["built-in", "own"])
@pytest.mark.parametrize(
    ("gate", "place", "counts", "pieces"),
    [
        ("()", OUTER_WALL, {"(": 1}, ""),
        ("()", OUTER_WALL, {"()": 2}, ""),
        ("()", OUTER_WALL, {"(": 1, ")": 1}, "()"),
        ("()", INNER_WALL, {"()": 2}, ""),
        ("(==)", INNER_WALL, {"()": 2}, ""),
        ("(", OUTER_WALL, {"(": 1}, ""),
    ],
)
def test_a_gate_that_is_shown_once_is_whole_and_in_a_wall(gate, place, counts, pieces, looks):
    for level in pcgrl.generate(gate_game(counts, looks, pieces), like=[rooms_with([gate], place)], n=2):
        assert gate_tiles(level.rows) == gate and any(f"#{gate}#" in row for row in level.rows), level.rows
        assert "." not in edge_of(level.rows)


def test_an_upright_gate_in_a_side_wall_is_whole_at_another_size():
    for level in pcgrl.generate(gate_game({"()": 2}), like=[rooms_with("()", LEFT_WALL)], width=24, height=16, n=2):
        assert gate_tiles(level.rows) == "()" and "#()#" in "".join(row[0] for row in level.rows)
        assert "." not in edge_of(level.rows)


@pytest.mark.parametrize(("art", "counts"), [("()", {"(": 1}), ("()", {"()": 2}), ("(==)", {"(": 1})])
def test_free_standing_art_that_is_shown_once_is_whole(art, counts):
    for level in pcgrl.generate(gate_game(counts), like=[rooms_with([art], OPEN_FLOOR)], n=2):
        assert gate_tiles(level.rows) == art and any(art in row for row in level.rows)


def test_a_way_to_a_gate_in_the_outer_wall_has_the_length_asked_for():
    way = {"name": "way", "kind": "route", "stops": ["hero", "left"], "walls": ["wall"], "playable": "solved"}
    game, like = gate_game({"(": 1}, pieces="(", more=[way]), [rooms_with(["()"], OUTER_WALL)]
    for level in pcgrl.generate(game, like=like, targets={"way": 18}, n=2):
        assert level.metrics["way"] == 18 and "#()#" in level.rows[0] and "." not in edge_of(level.rows)


@pytest.mark.parametrize(
    ("looks", "pair", "pieces"),
    [
        (BUILT_IN, "@(", ""),
        (OWN, "@(", ""),
        (OWN, "()", "()"),
        (("player", "key", "gate", "door"), "()", ""),
        (("player", "key", "gate", "bat"), "()", ""),
    ],
)
def test_a_key_that_lies_beside_something_once_is_no_art(looks, pair, pieces):
    example = rooms_with([pair], OPEN_FLOOR)
    if "@" in pair:
        example[9] = example[9].replace("@", ".")
    terrain = Style(load_game(gate_game({"(": 1, ")": [0, 1]}, looks, pieces)), [example]).terrain
    assert terrain.is_entity[[2, 3, 5]].all() and not terrain.in_formation.any()


def test_a_key_beside_the_player_in_a_narrow_passage_is_no_art():
    example = rooms_with(["@K"], INNER_WALL)
    example[9] = example[9].replace("@", "D")
    game = load_game("zelda_ctrl")
    terrain = Style(game, [example]).terrain
    assert terrain.is_entity[game.pieces].all() and not terrain.in_formation.any()


def test_a_player_who_starts_in_the_outer_wall_leaves_no_other_hole():
    example = rooms_with(["@"], OUTER_WALL)
    example[9] = example[9].replace("@", ".")
    for level in pcgrl.generate(gate_game({}), like=[example], width=30, height=20, n=6):
        assert "." not in edge_of(level.rows)


def test_tables_keep_their_chairs():
    for level in pcgrl.generate(DATA / "inn.toml", like=DATA / "inn.txt", width=24, height=16, n=2):
        assert set(re.findall("[cT]+", "".join(level.rows))) == {"cTc"}


def test_a_plan_that_lacks_counted_terrain_is_refused(cli):
    Path("plan.txt").write_text("\n".join(reference.bare(ROOMS, "@")))
    arguments = "--game", DATA / "inn.toml", "--like", DATA / "inn.txt", "--from", "plan.txt", "--furnish"
    status, out, err = cli("generate", *arguments)
    assert (status, out) == (2, "") and "0 table tile(s) for tables=2..4" in err and "0 fish tile(s)" in err


def test_a_plan_that_has_the_terrain_is_furnished():
    plan = reference.bare(reference.bare((DATA / "inn.txt").read_text().split(), "@"), "o", ",")
    (level,) = pcgrl.generate(DATA / "inn.toml", like=DATA / "inn.txt", sketch=plan, furnish=True)
    assert reference.bare(reference.bare(level.rows, "@"), "o", ",") == plan and level.metrics["coins"] >= 2


def test_a_town_of_one_house_may_be_barer_than_an_example_of_three():
    (level,) = pcgrl.generate(DATA / "town.toml", like=DATA / "town.txt", targets={"houses": 1})
    cells = "".join(level.rows)
    assert re.findall(r"[/^7]+|[\[d\]]+", cells) == ["/^7", "[d]"] and cells.index("[") == cells.index("/") + 20
