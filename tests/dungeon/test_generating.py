"""Dungeons as `generate` makes them, before the judge in plain Python."""

from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from tests.dungeon import judge
from tests.dungeon.judge import CASTLE, MINE
from tests.dungeon.test_metrics import BLUE, KEEP, RED, ROUTE, keep
from tests.styles import reference

pytestmark = pytest.mark.slow
DATA = Path(__file__).parent / "data"
FLOORS = load_game("castle_ctrl").examples


def narrowest(rows, game):
    return min(sides[0] for room in judge.rooms_of(rows, game)[0] if (sides := judge.sides(room)))


def assert_planned(level, game=CASTLE, length="sol-length", like=FLOORS):
    rows, shown = level.rows, "\n".join(level.rows)
    assert not level.fallbacks, shown
    assert judge.fewest_steps(rows, game) == level.metrics[length], shown
    assert judge.are_keys_needed(rows, game) and judge.is_boss_at_home(rows, game), shown
    assert narrowest(rows, game) >= min(4, *(narrowest(floor, game) for floor in like)), shown


def test_a_graded_campaign_has_its_keys_loops_boss_and_loot_where_they_belong():
    levels = pcgrl.generate("castle_ctrl", ramp={"sol-length": (90, 190)}, tolerance="5%", n=3)
    for level, step in zip(levels, (90, 140, 190), strict=True):
        assert_planned(level)
        assert abs(level.metrics["sol-length"] - step) <= 0.05 * step + 0.5
        assert 1 <= judge.loops(level.rows, CASTLE) <= 2 and judge.loot_in_side_rooms(level.rows, CASTLE) >= 1


def test_targets_on_the_graph_are_met():
    (level,) = pcgrl.generate("castle_ctrl", targets={"loops": 2, "key-distance": (15, 99), "off-route-chest": 4})
    assert_planned(level)
    assert judge.loops(level.rows, CASTLE) == 2 and judge.loot_in_side_rooms(level.rows, CASTLE) == 4
    for gate, key in CASTLE.locks.items():
        assert judge.fewest_steps(level.rows, CASTLE._replace(locks={}, stops=key + gate)) >= 15


def test_one_floor_is_enough():
    """Its walls always cross, and its carpet is in a corner."""
    for level in pcgrl.generate("castle_ctrl", like=DATA / "grid.txt", width=34, height=22, n=2):
        assert_planned(level)


def test_a_prefab_appears_whole_and_can_be_entered():
    (shop,) = (metric.rows for metric in load_game("castle_ctrl").optional_metrics if metric.name == "shops")
    for level in pcgrl.generate("castle_ctrl", targets={"shops": 1}, n=2):
        assert_planned(level)
        assert len(judge.copies(level.rows, shop)) == 1
        assert len(judge.components(judge.cells(level.rows, set("".join(level.rows)) - set(CASTLE.walls)))) == 1


def test_an_arena_with_the_boss_is_the_only_throne_room():
    """The nooks behind its pillars are no corridors to be shut."""
    arena = ["#########", "#,,,>,,,#", "#,#,,,I,#", "#,,,&,,,#", "#,,,,,,,#", "#,,,,,,,#", "####O####"]
    table = load_game("castle_ctrl").model_dump(mode="json") | {"name": "arena"}
    table["metrics"].append({"name": "arena", "kind": "prefab", "rows": arena, "target": 1})
    (level,) = pcgrl.generate(pcgrl.register_game(table))
    assert_planned(level)
    assert len(judge.copies(level.rows, arena)) == 1
    assert len(judge.cells(level.rows, ",")) == len(judge.cells(arena, ","))


def test_furnishing_puts_gates_in_doorways_and_the_boss_in_its_room():
    bare = str.maketrans("@ruo$e&>RUO", "......,,+++")
    plan = [row.translate(bare) for row in FLOORS[1]]
    for level in pcgrl.generate("castle_ctrl", sketch=plan, furnish=True, n=2):
        assert_planned(level)
        assert judge.cells(level.rows, "+RUO") == judge.cells(plan, "+")
        assert judge.cells(level.rows, CASTLE.walls) == judge.cells(plan, CASTLE.walls)


def test_repairing_a_lost_gate_leaves_the_rooms_as_they_are():
    broken = [row.replace("O", "+") for row in FLOORS[0]]
    (level,) = pcgrl.generate("castle_ctrl", sketch=broken, repair=True)
    assert judge.are_keys_needed(level.rows, CASTLE)
    assert judge.cells(level.rows, CASTLE.walls) == judge.cells(broken, CASTLE.walls)


def test_a_game_with_rules_of_its_own_gets_tunnels_and_locks():
    (level,) = pcgrl.generate(DATA / "mine.toml", like=DATA / "mine")
    assert_planned(level, MINE, "moves", [path.read_text().split() for path in (DATA / "mine").iterdir()])


def test_a_village_has_doors_and_is_no_dungeon():
    """Its houses stand apart on one green, so it keeps to its own patterns."""
    village = (DATA / "village.txt").read_text().split()
    (level,) = pcgrl.generate(DATA / "village.toml", like=[village], timeout=60)
    drawn, made = ([row.replace("@", ",").replace(">", ".") for row in rows] for rows in (village, level.rows))
    assert reference.windows([made], 3).keys() <= reference.windows([drawn], 3).keys() and not level.fallbacks


def test_locks_need_no_examples_and_no_counts_of_their_own():
    counts = [{"name": name, "kind": "count", "tiles": [name], "target": 1} for name in ("player", "exit")]
    (level,) = pcgrl.generate(keep(*counts, RED, BLUE, ROUTE), width=32, height=24, timeout=60)
    assert judge.are_keys_needed(level.rows, KEEP)


def test_a_prefab_that_no_player_could_enter_is_refused():
    regions = {"name": "regions", "kind": "regions", "walls": ["wall"], "target": 1}
    with pytest.raises(pcgrl.InputError, match="walled all round"):
        pcgrl.generate(keep(regions, {"name": "vault", "kind": "prefab", "rows": ["###", "#$#", "###"], "target": 1}))
