"""Art of several tiles stays whole and the right way up, and entities keep their ground."""

import re
from pathlib import Path

import gymnasium
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.ground import ground_under
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from tests.styles import reference
from tests.styles.test_scores import saved

pytestmark = pytest.mark.slow

DATA = Path(__file__).parent / "data"
ART = "123456"


def art_game(*metrics, walls=ART):
    """Floor, wall, and six tiles of its own looks."""
    tiles = [{"name": "floor", "char": ".", "look": "floor"}, {"name": "wall", "char": "#", "look": "wall"}]
    tiles += [{"name": f"t{char}", "char": char, "look": f"#{char}0a0{char}0"} for char in ART]
    regions = {"name": "regions", "kind": "regions", "walls": ["wall", *(f"t{char}" for char in walls)], "target": 1}
    return pcgrl.register_game(
        {"name": "gallery", "width": 20, "height": 16, "tiles": tiles, "metrics": [regions, *metrics]}
    )


def room_with(art, places=((3, 3), (12, 4), (6, 10))):
    rows = [list("#" * 20), *(list("#" + "." * 18 + "#") for _ in range(14)), list("#" * 20)]
    for left, top in places:
        for y, row in enumerate(art):
            rows[top + y][left : left + len(row)] = row
    return ["".join(row) for row in rows]


def places_of(art, rows):
    return [
        (x, y)
        for y in range(len(rows) - len(art) + 1)
        for x in range(len(rows[0]))
        if [row[x : x + len(art[0])] for row in rows[y : y + len(art)]] == art
    ]


def count_whole(art, rows):
    """Fails unless every tile of the art in the level is part of a whole, upright copy."""
    found = len(places_of(art, rows))
    for char in set("".join(art)) & set(ART):
        assert "".join(rows).count(char) == found * "".join(art).count(char), "\n".join(rows)
    return found


def test_statues_are_whole_and_every_level_has_one():
    for level in pcgrl.generate(DATA / "statue.toml", like=DATA / "statue.txt", n=8):
        assert count_whole(["12", "34"], level.rows) and not level.fallbacks


def test_a_candidate_that_fell_back_is_taken_last():
    terms = {"game": DATA / "statue.toml", "like": DATA / "statue.txt"}
    assert any(level.fallbacks for level in pcgrl.generate(**terms, n=60, choices=1))
    assert not any(level.fallbacks for level in pcgrl.generate(**terms, n=20, choices=4))


@pytest.mark.parametrize(
    "art",
    [["1", "2"], ["12"], ["123", "456"], ["111", "111", ".2."], ["1.2"], ["111"], ["1.", ".2"], ["12223", "45556"]],
    ids="/".join,
)
def test_art_of_any_shape_is_whole_at_another_size(art):
    for level in pcgrl.generate(art_game(), like=[room_with(art)], width=27, height=22, n=3):
        assert count_whole(art, level.rows)


def test_art_at_the_edge_stays_at_that_edge():
    example = room_with(["12", "34"], [(3, 0), (9, 0), (15, 0)])
    for level in pcgrl.generate(art_game(), like=[example], width=30, height=13, n=3):
        assert count_whole(["12", "34"], level.rows) == level.rows[0].count("1") > 0


def test_a_walls_face_stays_under_it():
    def with_faces(rows):
        columns = ["".join(column).replace("#.", "#1") for column in zip(*rows, strict=True)]
        return ["".join(row) for row in zip(*columns, strict=True)]

    like = [with_faces(reference.bare(rows)) for rows in reference.examples("halls")]
    for level in pcgrl.generate(art_game(walls=""), like=like, n=3):
        assert "1" in "".join(level.rows) and level.rows == with_faces(reference.bare(level.rows, "1"))


@pytest.mark.parametrize("counted", ["1", "1234"])
def test_art_that_a_metric_counts_is_whole(counted):
    metric = {"name": "rugs", "kind": "count", "tiles": [f"t{char}" for char in counted]}
    game, like = art_game(metric, walls=""), [room_with(["12", "34"])]
    for level in pcgrl.generate(game, like=like, targets={"rugs": 4 * len(counted)}, n=3):
        assert count_whole(["12", "34"], level.rows) == 4


def test_a_counted_entity_that_hangs_on_one_side_stays_there():
    torches = {"name": "torches", "kind": "count", "tiles": ["t1"], "target": [4, 6]}
    example = room_with(["1"], [(3, 1), (7, 1), (11, 1), (15, 1)])
    for level in pcgrl.generate(art_game(torches, walls=""), like=[example], width=24, height=12, n=3):
        assert level.rows[1].count("1") == level.metrics["torches"]


def test_walls_turn_although_the_statue_beside_them_does_not():
    example = room_with(["12", "34"], [(3, 3)])
    example[10] = "#...######...####..#"
    levels = pcgrl.generate(art_game(), like=[example], width=30, height=30, n=4)
    # About one level in twelve has no statue.
    statues = [count_whole(["12", "34"], level.rows) for level in levels]
    parts = [sum("".join(level.rows).count(part) for part in "1234") for level in levels]
    assert sum(statues) >= 2 and parts == [4 * count for count in statues]
    assert any(places_of([".#."] * 3, level.rows) for level in levels)


def test_check_takes_a_turned_statue_for_unseen_patterns():
    example = room_with(["12", "34"])
    files = saved("levels.txt", [example, [row[::-1] for row in example]])
    upright, mirrored = pcgrl.check(files, game=art_game(), like=[example])
    assert upright.style.foreign == 0 and mirrored.style.foreign > 0.1


def test_half_a_statue_in_a_sketch_is_completed():
    sketch = ["?" * 20] * 14
    sketch[4], sketch[9] = "????????12??????????", "?????4??????????????"
    for level in pcgrl.generate(DATA / "statue.toml", like=DATA / "statue.txt", sketch=sketch, n=4):
        assert count_whole(["12", "34"], level.rows) >= 2


def test_a_repair_does_not_cut_through_art():
    sketch = ["########", "#..12..#", "#..34..#", "########"]
    like = [room_with(["12", "34"])]
    for seed in range(3):
        (level,) = pcgrl.generate(art_game(), like=like, sketch=sketch, repair=True, seed=seed)
        count_whole(["12", "34"], level.rows)
        assert level.metrics["regions"] == 1


THRONE_ROOM = """
####################
#........#,,,,,,,,,#
#..@.....#,,,,,,,,,#
#........#,,,,B,,,,#
#........#,,,,,,,,,#
#.....e..#,,,,,,,,,#
#........#,,,,,,,,,#
####.#########.#####
#..................#
#..................#
#....e.......e.....#
#..................#
#..................#
####################
""".split()  # noqa: SIM905


@pytest.fixture
def crypt():
    looks = {"floor": ".floor", "wall": "#wall", "carpet": ",#8b2030", "hero": "@player", "boss": "Bogre"}
    tiles = [
        {"name": name, "char": look[0], "look": look[1:], "piece": name in ("hero", "boss")}
        for name, look in (looks | {"enemy": "eskull"}).items()
    ]
    targets = {"hero": 1, "boss": 1, "enemy": [2, 5]}
    metrics = [{"name": name, "kind": "count", "tiles": [name], "target": target} for name, target in targets.items()]
    metrics += [{"name": "way", "kind": "route", "stops": ["hero", "boss"], "walls": ["wall"], "playable": "solved"}]
    return pcgrl.register_game({"name": "crypt", "width": 20, "height": 14, "tiles": tiles, "metrics": metrics})


def ground_of(game, rows):
    legend = load_game(game).legend
    return rows_from_grid(ground_under(grid_from_rows(rows, legend.characters), legend), legend.characters)


def assert_on_own_ground(game, rows):
    ground = ground_of(game, rows)
    stood_on = {pair for pair in zip("".join(rows), "".join(ground), strict=True) if pair[0] in "@Be"}
    assert stood_on == {("@", "."), ("B", ","), ("e", ".")}
    whole = reference.bare(reference.bare(THRONE_ROOM, "@e"), "B", ",")
    assert reference.windows([ground], 3).keys() <= reference.windows([whole], 3).keys(), "\n".join(rows)


def test_carpet_has_no_holes_and_the_boss_stands_on_it(crypt):
    for level in pcgrl.generate(crypt, like=[THRONE_ROOM], width=26, height=20, targets={"way": 25}, n=6):
        assert_on_own_ground(crypt, level.rows)


@pytest.mark.parametrize("has_entities", [False, True])
@pytest.mark.parametrize("like", [None, [THRONE_ROOM]], ids=["alone", "like"])
def test_furnishing_keeps_the_carpet(crypt, has_entities, like):
    bare = ground_of(crypt, THRONE_ROOM)
    plan = THRONE_ROOM if has_entities else bare
    for level in pcgrl.generate(crypt, sketch=plan, furnish=True, like=like, targets={"way": 17}, n=4):
        assert ground_of(crypt, level.rows) == bare
        if like or has_entities:
            assert_on_own_ground(crypt, level.rows)


def test_a_repair_keeps_the_carpet(crypt):
    shut = [row.replace("#########.#####", "###############") for row in THRONE_ROOM]
    (level,) = pcgrl.generate(crypt, like=[THRONE_ROOM], sketch=shut, repair=True)
    assert level.playable and len(level.changes) == 1
    assert_on_own_ground(crypt, level.rows)


def test_an_agents_edits_leave_no_holes(crypt):
    env = gymnasium.make(f"{crypt}-narrow-v0", like=[THRONE_ROOM], swaps=True)
    env.reset(seed=0)
    env.action_space.seed(0)
    bosses = set()
    for _ in range(4000):
        env.step(env.action_space.sample())
        rows = rows_from_grid(env.unwrapped._engine.grids[0], ".#,@Be")
        assert not re.search(r",\.,|\.,\.", "".join(rows))
        bosses.add("".join(rows).find("B"))
    assert len(bosses) > 1
