"""The kinds of metric for dungeons, against the judge in plain Python."""

import random
from collections import Counter
from pathlib import Path

import gymnasium
import pytest

import pcgrl
from pcgrl.games.catalog import game_from
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.play import player_of
from tests.dungeon import judge

KEEP = judge.Dungeon("#", "+", {"R": "r", "U": "u"}, "@>", loot="$")
NAMES = {".": "floor", "#": "wall", "+": "door", "$": "chest", "@": "player", ">": "exit"}
NAMES |= {"r": "red-key", "R": "red-gate", "u": "blue-key", "U": "blue-gate"}
RED, BLUE = ({"name": name, "kind": "lock", "key": f"{name}-key", "gate": f"{name}-gate"} for name in ("red", "blue"))
ROUTE = {"name": "steps", "kind": "route", "stops": ["player", "exit"], "walls": ["wall"], "playable": "solved"}
MOVES = {"name": "steps", "kind": "fewest-moves", "playable": "solved"}
PLAY = {"player": "player", "walls": ["wall"], "rules": ["go ahead"], "win": "here is exit"}
ROOMS = {"walls": ["wall"], "doors": ["door"]}
# The blue key is behind the red gate.
CHAIN = ["r.@.R.u", "##U####", "..>...."]


def table(*metrics, **keys):
    looks = {".": "floor", "#": "wall"}
    tiles = [
        {"name": name, "char": char, "look": looks.get(char, "key"), "piece": char in "@>rRuU", "share": 0.01}
        for char, name in NAMES.items()
    ]
    tiles[0]["share"], tiles[1]["share"] = None, 0.35
    return {"name": "keep", "width": 9, "height": 7, "tiles": tiles, "metrics": list(metrics)} | keys


def keep(*metrics, **keys):
    return pcgrl.register_game(table(*metrics, **keys))


def random_levels(count, tiles, width, height):
    for seed in range(count):
        rng = random.Random(seed)
        cells = rng.choices(tiles, k=width * height - 6) + list("@>rRuU")
        rng.shuffle(cells)
        yield ["".join(cells[y * width : (y + 1) * width]) for y in range(height)]


def test_the_graph_of_rooms_is_the_judges():
    figures = ("count", "dead-ends", "smallest", "largest", "narrowest", "stretch")
    metrics = [{"name": figure, "kind": "rooms", "figure": figure, **ROOMS} for figure in figures]
    metrics += [{"name": "loops", "kind": "loops", **ROOMS}]
    metrics += [{"name": "aside", "kind": "off-route", "tiles": ["chest"], **ROOMS}]
    game, seen = keep(RED, BLUE, ROUTE, *metrics), set()
    for rows in random_levels(200, "......###++$", 9, 7):
        rooms, pairs = judge.rooms_of(rows, KEEP)
        halls = [(len(room), *sides) for room in rooms if (sides := judge.sides(room))] or [(0, 0, 0)]
        expected = {
            "count": len(rooms),
            "dead-ends": sum(sum(room in pair for pair in pairs) == 1 for room in rooms),
            "smallest": min(halls)[0],
            "largest": max(halls)[0],
            "narrowest": min(width for _, width, _ in halls),
            "stretch": max(100 * length // max(1, width) for _, width, length in halls),
            "loops": judge.loops(rows, KEEP),
            "aside": judge.loot_in_side_rooms(rows, KEEP),
        }
        measured = pcgrl.measure(game, rows)
        assert {name: measured[name] for name in expected} == expected, "\n".join(rows)
        seen |= {(name, min(value, 2)) for name, value in expected.items()}
    assert seen >= {(name, value) for name in ("loops", "aside", "dead-ends") for value in range(3)}


@pytest.mark.parametrize(("rows", "loops"), [([".+.", ".#.", ".+."], 0), ([".+.", "+#+", ".+."], 1), ([".#+#."], 0)])
def test_two_rooms_are_joined_once_however_many_doors_they_share(rows, loops):
    assert pcgrl.measure(keep({"name": "loops", "kind": "loops", **ROOMS}), rows) == {"loops": loops}


@pytest.mark.parametrize(("solution", "keys"), [(ROUTE, {}), (MOVES, {"play": PLAY})], ids=["route", "play"])
def test_a_lock_opens_its_gate_and_is_needed_as_play_shows(solution, keys):
    game = keep(RED, BLUE, solution, {"name": "far", "kind": "key-distance", "keys": ["red-key"]}, **keys)
    seen = Counter()
    for rows in [*random_levels(150, "...##", 7, 3), *random_levels(150, ".", 9, 1)]:
        steps = judge.fewest_steps(rows, KEEP)
        needed = [int(steps is not None and judge.fewest_steps(rows, KEEP, key) is None) for key in "ru"]
        far = judge.fewest_steps(rows, KEEP._replace(locks={}, stops="rR"))
        measured = pcgrl.measure(game, rows)
        assert [measured[name] for name in ("steps", "red", "blue", "far")] == [steps or 0, *needed, far or 0], rows
        seen[steps is not None, sum(needed)] += 1
    assert len(seen) == 4


def test_keys_that_a_route_lists_come_in_its_order():
    for first, second, steps in (("red-key", "blue-key", 14), ("blue-key", "red-key", 0)):
        game = keep(RED, BLUE, ROUTE | {"stops": ["player", first, second, "exit"]})
        assert pcgrl.measure(game, CHAIN)["steps"] == steps


@pytest.mark.parametrize(("solution", "keys"), [(ROUTE, {}), (MOVES, {"play": PLAY})], ids=["route", "play"])
def test_a_gate_stops_a_player_and_an_agent_until_they_have_its_key(solution, keys):
    game = game_from(table(RED, BLUE, solution, **keys), "keep")
    player = player_of(game, grid_from_rows(CHAIN, game.characters), 1000)
    assert len(player.solution()) == 14
    env = gymnasium.make("maze_ctrl-play-v0", game=keep(RED, BLUE, solution, **keys), levels=[CHAIN])
    for moves, is_won in (("dd", False), ("rrrrlllldd", False), ("llrrrrrrlllldd", True)):
        env.reset(seed=0)
        *_, info = [env.step([name[0] for name in env.unwrapped.action_names].index(move)) for move in moves][-1]
        assert bool(info.get("is_success")) == is_won, moves


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (["r.@.R.u", "#.U####", "..>...."], "it can be won without the blue-key"),
        (["..@.Rru", "##U####", "..>...."], "no order of keys lets the player reach the red-key or blue-key"),
        (["rr@.R.u", "##U####", "..>...."], "2 red-key"),
    ],
)
def test_check_says_what_is_wrong_with_a_lock(cli, rows, fault):
    Path("level.txt").write_text("\n".join(rows))
    status, out, _ = cli("check", "level.txt", "--game", keep(RED, BLUE, ROUTE))
    assert status == 1 and fault in out


def test_a_lock_asks_for_one_key_and_gate_unless_the_file_counts_them():
    spare = {"name": "spares", "kind": "count", "tiles": ["red-key"], "target": 2}
    game = game_from(table(spare, RED, MOVES, play=PLAY), "keep")
    assert {metric.name: metric.target for metric in game.metrics if metric.kind == "count"} == {
        "spares": 2,
        "count-red-gate": 1,
    }
    assert game_from(game.model_dump(mode="json"), "keep").metric_names == game.metric_names


@pytest.mark.parametrize(("turns", "copies"), [(False, 1), (True, 2)])
def test_a_prefab_counts_whole_copies(turns, copies):
    game = keep({"name": "nook", "kind": "prefab", "rows": "#$?\n##+", "turns": turns})
    assert pcgrl.measure(game, ["#$.##.#$", "##+$#.##", "....+..."]) == {"nook": copies}


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ([RED], "needs a `route` metric or a .play. table"),
        ([RED | {"key": "red-kye"}, ROUTE], "Unknown tile 'red-kye'"),
        ([RED, *(ROUTE | {"name": f"way-{number}"} for number in range(30))], "with a count of each key and gate"),
        ([RED | {"key": ["red-key"]}, ROUTE], "key"),
        ([RED | {"gate": "red-key"}, ROUTE], "needs a tile of its own"),
        ([RED, BLUE | {"gate": "red-gate"}, ROUTE], "is in two locks"),
        ([ROUTE, {"name": "far", "kind": "key-distance"}], "needs a `lock` metric"),
        ([{"name": "loops", "kind": "loops", "walls": ["wall", "door"], "doors": ["door"]}], "is in `walls` too"),
        ([{"name": "aside", "kind": "off-route", "tiles": ["chest"], **ROOMS}], "name the tiles that play visits"),
        ([{"name": "shop", "kind": "prefab", "rows": ["##", "#"]}], "row 2 has another length"),
        ([{"name": "shop", "kind": "prefab", "rows": ["#Z"]}], "no tile has the character 'Z'"),
    ],
)
def test_a_bad_metric_is_refused_with_its_cause(metrics, message):
    with pytest.raises(pcgrl.InputError, match=message):
        game_from(table(*metrics), "keep")
