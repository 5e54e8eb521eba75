"""Reading LDtk projects, and adding levels to a copy of one."""

import json
import random
from itertools import combinations
from pathlib import Path

import pytest

import pcgrl
from pcgrl import InputError
from pcgrl.levels.folders import search_folder
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.formats.ldtk import models
from tests.levels.ldtk_projects import (
    ART,
    DOOR,
    ENEMY,
    GRID,
    HERO,
    KEY,
    OBJECTS,
    TORCH,
    entity,
    grid_layer,
    layer_def,
    level,
    project,
    save_project,
)
from tests.levels.samples import (
    BINARY,
    COURSE,
    DUNGEON,
    PLATFORMER,
    PUZZLE,
    SOKOBAN,
    ZELDA,
    read_levels,
    rows_in,
    saved,
    write,
)
from tests.levels.test_properties import random_rows

ROOM = ["11111", "10001", "10101", "11111"]


def read(table, legend=ZELDA, blank=None, **options):
    path, tile_map = save_project(table, **options)
    return rows_in(path, legend, tile_map=tile_map, blank=blank)


def added(table, batch=(DUNGEON,), legend=ZELDA, **options):
    """The copy's JSON, once its new levels have been read back."""
    _, tile_map = save_project(table, **options)
    (path,) = write("out/deep/pack.ldtk", None, legend, batch, tile_map=tile_map, overwrite=True)
    found = read_levels(path, legend, tile_map)
    assert [each.rows for each in found if each.title.lower().startswith("level_0")][-len(batch) :] == list(batch)
    return json.loads(path.read_text())


def test_levels_of_several_sizes_are_read_with_their_names_and_lines():
    hall = level(
        "Hall", ROOM, entity(HERO, 24, 48, (16, 40)), entity(KEY, 56, 24, (8, 8)), entity(ENEMY, 32, 16, kind="Bat")
    )
    path, tile_map = save_project(project(hall, level("Ledge", ["001"], entity(DOOR, 0, 0))))
    found = read_levels(path, ZELDA, tile_map)
    assert [(each.title, each.rows, each.border) for each in found] == [
        ("Hall", [".bK", "@#."], 1),
        ("Ledge", ["D.#"], 0),
    ]
    assert [path.read_text().splitlines()[each.line - 1].strip() for each in found] == [
        f'"identifier": "{name}",' for name in ("Hall", "Ledge")
    ]


def test_offsets_move_things_and_a_stretched_hazard_fills_its_cells():
    table = project(
        level(
            "A",
            ["0000", "0001"],
            entity(DOOR, 0, 0),
            entity(ENEMY, 0, -16, (32, 16), kind="Spider"),
        )
    )
    table["defs"]["layers"][0]["pxOffsetX"], table["levels"][0]["layerInstances"][0]["pxOffsetY"] = 18, 15
    assert read(table) == [[".xx.", ".D.#"]]


def test_several_grids_are_read_from_the_bottom_up_whatever_their_cell_size():
    layers = [grid_layer(4, ["000010", "000000"]), grid_layer(5, ["10"])]
    table = project(level("A", ["011"], layers=layers))
    table["defs"]["layers"][1:1] = [
        layer_def(4, "Fine", "IntGrid", "Bat", gridSize=8),
        layer_def(5, "Coarse", "IntGrid", "web", gridSize=32),
    ]
    assert read(table, ldtk='values = { spider = "Coarse:1" }') == [["xxb"]]
    assert read(table, ldtk='ignore = ["Coarse"]') == [[".#b"]]
    assert read(table, top='layers = ["Collisions"]') == [[".##"]]


def test_all_that_is_unknown_is_named_and_can_be_mapped_or_ignored():
    table = project(level("A", ["012"], entity(TORCH, 0, 0)), level("B", ["0"], entity(ENEMY, 0, 0, kind=None)))
    with pytest.raises(
        InputError,
        match=r"values Collisions:moss; the entities Torch, Enemy with kind = null\. Add them to tiles\.toml",
    ):
        read(table)
    with pytest.raises(InputError, match=r"such as 'B', in ldtk\.levels"):
        read(table, ldtk='ignore = ["Enemy"]')
    assert read(table, ldtk='ignore = ["torch", "Enemy", "moss"]') == [[".#."], ["."]]
    assert read(table, ldtk='ignore = ["Torch"]\nlevels = ["a*"]\nvalues = { solid = [1, "moss"] }') == [[".##"]]


def test_with_no_game_given_what_some_game_knows_is_not_called_unknown():
    path, _ = save_project(project(level("A", ROOM, entity(KEY, 24, 24), entity(DOOR, 32, 16), entity(TORCH, 0, 0))))
    with pytest.raises(InputError, match=r"the entities Torch\. .* The tiles of zelda_ctrl"):
        pcgrl.check(path)


def test_a_sketch_is_open_where_it_says_so_or_has_no_floor():
    table = project(level("A", ["012"]))
    for name, expected in (("Sketch", ".#?"), ("floor", "?#.")):
        table["defs"]["layers"][1]["intGridValues"][1]["identifier"] = name
        assert read(table, blank="?") == [[expected]]
        with pytest.raises(InputError, match=f"in level 'A', the cell at x={expected.index('?')}, y=0 has no tile"):
            read(table)
    assert read(table, top='unpainted = "solid"') == [["##."]]


def with_level_files(table):
    for each in table["levels"]:
        each["externalRelPath"] = f"world/{each['identifier']}.ldtkl"
        saved(f"game/{each['externalRelPath']}", json.dumps({"__header__": {}} | each))
        each["layerInstances"] = None
    return table | {"externalLevels": True}


def test_separate_level_files_are_read_through_their_project_and_go_into_the_copy(caplog):
    table = with_level_files(project(level("A", ROOM)))
    assert read(table) == [["...", ".#."]]
    found = search_folder(Path("game"))
    assert ([path.name for path in found.levels], found.unread) == (["world.ldtk"], [])
    with pytest.raises(InputError, match="Give the project"):
        read_levels("game/world/A.ldtkl", ZELDA)
    copy = added(table)
    assert not copy["externalLevels"] and "Save levels separately" in caplog.text
    assert copy["levels"][0] == level("A", ROOM) | {"externalRelPath": None}
    Path("game/world/A.ldtkl").unlink()
    with pytest.raises(InputError, match="the file of level 'A' is missing"):
        read(table)


def test_levels_go_into_the_world_that_is_named():
    worlds = [
        {"identifier": name, "iid": name, "worldLayout": "LinearVertical", "levels": [level(name + "_1", ROOM)]}
        for name in ("Top", "Deep")
    ]
    copy = added(project(worlds=worlds), ldtk='world = "Deep"')
    assert [len(world["levels"]) for world in copy["worlds"]] == [1, 2] and not copy["levels"]
    assert copy["worlds"][1]["levels"][1]["worldX"] == -1 and copy["toc"][0]["instances"][0]["worldIid"] == "Deep"


@pytest.mark.parametrize("layout", ["Free", "GridVania"])
def test_new_levels_overlap_nothing_and_share_no_id_even_when_added_twice(layout):
    rng, old = random.Random(1), [level("Level_0002", ROOM, x=-200, y=100), level("B", ROOM, uid=70, x=100, y=-300)]
    table = project(*old, worldLayout=layout, worldGridWidth=100, worldGridHeight=50)
    batch = [random_rows(rng, ZELDA) for _ in range(12)]
    copy = added(added(table, batch), batch)
    levels = copy["levels"]
    layers = [layer for each in levels[2:] for layer in each["layerInstances"]]
    iids = [part["iid"] for part in levels + layers + [each for layer in layers for each in layer["entityInstances"]]]
    assert levels[:2] == [each | {"externalRelPath": None} for each in old] and len(set(iids)) == len(iids)
    assert len({each["uid"] for each in levels}) == len({each["identifier"] for each in levels}) == 26
    assert copy["nextUid"] > max(each["uid"] for each in levels)
    for a, b in combinations(levels, 2):
        axes = (("worldX", "pxWid"), ("worldY", "pxHei"))
        assert any(a[at] + a[size] < b[at] or b[at] + b[size] < a[at] for at, size in axes)
    assert layout == "Free" or all(each["worldX"] % 100 == each["worldY"] % 50 == 0 for each in levels)


def test_entities_stand_on_their_pivots_with_the_projects_defaults():
    table = project()
    table["defs"]["layers"][0]["pxOffsetY"] = -4
    copy = added(table, [["@K", ".b"]])
    hero, key, bat = copy["levels"][0]["layerInstances"][0]["entityInstances"]
    assert [each["px"] for each in (hero, key, bat)] == [[24, 36], [40, 28], [32, 36]] and hero["height"] == 40
    assert {field["__identifier"]: field["__value"] for field in hero["fieldInstances"]} == {
        "life": 3,
        "speed": 2,
        "voice": "../../game/sounds/hey.ogg",
        "tint": "#000000",
        "bag": [],
    }
    assert bat["fieldInstances"][0]["realEditorValues"] == [{"id": "V_String", "params": ["Bat"]}]
    (listed,) = copy["toc"][0]["instancesData"]
    assert (listed["iids"]["entityIid"], listed["fields"]) == (hero["iid"], {"life": 3})


def test_the_copy_finds_the_art_and_the_project_is_never_replaced():
    table = project(level("A", ROOM) | {"bgRelPath": "sky.png"})
    copy, before = added(table), Path("game/world.ldtk").read_bytes()
    assert (copy["defs"]["tilesets"][0]["relPath"], copy["levels"][0]["bgRelPath"]) == (
        "../../art/cave.png",
        "../../game/sky.png",
    )
    tile_map = load_tile_map("tiles.toml")
    assert (
        json.loads(write("game/b.ldtk", None, ZELDA, [DUNGEON], tile_map=tile_map)[0].read_text())["defs"]
        == table["defs"]
    )
    with pytest.raises(InputError, match="is your own project"):
        write("game/../game/world.ldtk", None, ZELDA, [DUNGEON], tile_map=tile_map, overwrite=True)
    with pytest.raises(InputError, match="is your own project"):
        write("game/world.ldtk", None, ZELDA, [DUNGEON], overwrite=True)
    assert Path("game/world.ldtk").read_bytes() == before
    chained = load_tile_map(saved("chained.toml", f'[ldtk]\nproject = "game/b.ldtk"\n{OBJECTS}'))
    with pytest.raises(InputError, match="is your own project"):
        write("game/b.ldtk", None, ZELDA, [DUNGEON], tile_map=chained, overwrite=True)


def test_stacks_may_lie_in_two_grids_or_be_an_entity_on_a_value():
    table = project()
    table["defs"]["layers"][1:1] = [
        layer_def(4, "Goals", "IntGrid", "target"),
        layer_def(5, "Boxes", "IntGrid", "crate"),
    ]
    layers = added(table, [PUZZLE], SOKOBAN, objects='[objects]\nplayer = "Hero"')["levels"][0]["layerInstances"]
    assert [sum(layer["intGridCsv"]) for layer in layers] == [0, 2, 2, 17]


def test_what_ldtk_will_complain_of_is_reported(caplog):
    table = project(level("A", ROOM, entity(DOOR, 16, 16)))
    table["defs"]["entities"][2] |= {"maxCount": 1, "limitScope": "PerWorld"}
    del table["defs"]["entities"][0]["fieldDefs"][2]["defaultOverride"]
    added(table)
    assert "it allows 1 DOOR" in caplog.text and "Hero requires voice" in caplog.text


def rule(uid, pattern, tiles, **more):
    return {
        "uid": uid,
        "size": round(len(pattern) ** 0.5),
        "pattern": pattern,
        "tileRectsIds": tiles,
        "breakOnMatch": True,
    } | more


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (
            [rule(40, [1], [[5]]), rule(41, [0], [[1]], xModulo=2)],
            {(0, 0, 1), (2, 0, 1), (4, 0, 1), (1, 0, 5), (3, 0, 5)},
        ),
        ([rule(40, [0, 0, 0, 1, -1000001, 0, 0, 0, 0], [[2]])], {(2, 0, 2), (4, 0, 2)}),
        ([rule(40, [0, 0, 0, 1, -1, 0, 0, 0, 0], [[2]], flipX=True)], {(0, 0, 2), (2, 0, 2), (4, 0, 2)}),
        ([rule(40, [0, 1, 0, 0, 1, 0, 0, 0, 0], [[2]])], set()),
        ([rule(40, [0, 1, 0, 0, 1, 0, 0, 0, 0], [[2]], outOfBoundsValue=1)], {(1, 0, 2), (3, 0, 2)}),
        ([rule(40, [1000], [[1, 5]], tileMode="Stamp", pivotY=1)], {(1, -1, 1), (1, 0, 5), (3, -1, 1), (3, 0, 5)}),
        ([rule(40, [1], [[1]], active=False), rule(41, [1], [[2]], chance=0)], set()),
    ],
)
def test_auto_layer_rules_are_applied(rules, expected):
    table, groups = project(), [{"isOptional": True, "rules": [rule(39, [0], [[9]])]}, {"rules": rules}]
    art = layer_def(ART, "Art", "AutoLayer", autoSourceLayerDefUid=2, tilesetDefUid=31, autoRuleGroups=groups)
    table["defs"]["layers"].append(art)
    _, tile_map = save_project(table, objects="")
    (path,) = write("a.ldtk", None, BINARY, [[".#.#."]], tile_map=tile_map, tiled_wall=False)
    tiles = json.loads(path.read_text())["levels"][0]["layerInstances"][2]["autoLayerTiles"]
    assert {(tile["px"][0] // GRID, tile["px"][1] // GRID, tile["t"]) for tile in tiles} == expected
    assert all(tile["src"] == [tile["t"] % 4 * GRID, tile["t"] // 4 * GRID] for tile in tiles)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objects": ""}, "no IntGrid value or entity for player, bat"),
        ({"objects": OBJECTS.replace('"Hero"', '"Heroine"')}, "Unknown entity 'Heroine'"),
        ({"objects": OBJECTS.replace("speed", "sped")}, "Unknown field 'sped'"),
        ({"objects": OBJECTS.replace("= 2", "= 9")}, "speed takes -inf to 5, not 9"),
        ({"objects": OBJECTS.replace("= 2", '= "fast"')}, "speed is of type Float"),
        ({"objects": OBJECTS.replace('"Spider"', '"Wasp"')}, "Unknown value of kind 'Wasp'"),
        (
            {"ldtk": "values = { solid = 7 }"},
            "7 is no IntGrid value. The project has: Collisions:walls, Collisions:moss",
        ),
        ({"ldtk": 'values = { solid = 1, empty = "walls" }'}, "given to two tiles"),
        ({"ldtk": 'world = "Moon"'}, "Unknown world 'Moon'"),
        ({"ldtk": 'ignore = ["Things"]'}, "No entity layer takes Hero"),
        ({"top": 'layers = ["Colisions"]'}, "Unknown layer 'Colisions'"),
    ],
)
def test_a_project_that_cannot_hold_the_levels_is_refused_before_any_file_is_written(options, message):
    with pytest.raises(InputError, match=message):
        added(project(), **options)
    assert not Path("out").exists()


def test_a_batch_too_large_to_read_back_is_refused_at_its_first_level(monkeypatch):
    monkeypatch.setattr(models, "MAX_LDTK_BYTES", 1 << 20)
    with pytest.raises(InputError, match=r"room for about \d+ levels"):
        write("out", "ldtk", ZELDA, [DUNGEON] * 1000)
    assert not Path("out").exists()


def test_a_damaged_project_gives_levels_or_a_message():
    rng, table = random.Random(2), project(level("A", ROOM, entity(HERO, 24, 32), entity(ENEMY, 32, 16, kind="Bat")))
    table["defs"]["layers"][1] |= {"tilesetDefUid": 31, "autoRuleGroups": [{"rules": [rule(40, [1], [[5], [6]])]}]}
    refused = 0
    for _ in range(150):
        spoilt = json.loads(json.dumps(table))
        parts = [spoilt]
        for part in parts:
            parts += [
                each
                for each in (part.values() if isinstance(part, dict) else part)
                if each and isinstance(each, dict | list)
            ]
        part = rng.choice(parts)
        part[rng.choice(list(part) if isinstance(part, dict) else range(len(part)))] = rng.choice(
            [None, -1, 0, 10**30, "x", [], {}, 2.5]
        )
        try:
            added(spoilt)
        except InputError as error:
            assert ".ldtk" in str(error) or "tiles.toml" in str(error)
            refused += 1
    assert 50 < refused < 150


def test_the_tile_map_in_the_docs_works():
    page = (Path(__file__).parents[2] / "docs" / "editors.md").read_text().split("## LDtk")[1]
    save_project(project())
    tile_map = load_tile_map(saved("tiles.toml", page.split("```toml")[1].split("```")[0]))
    write("a.ldtk", None, ZELDA, [DUNGEON], tile_map=tile_map)
    assert pcgrl.check("a.ldtk", tile_map="tiles.toml")[0].rows == DUNGEON


def test_our_own_project_names_its_game_even_after_ldtk_saves_it():
    (path,) = write("pack.ldtk", None, PLATFORMER, [COURSE])
    table = json.loads(path.read_text()) | {"__header__": {"app": "LDtk"}}
    assert Path(table["defs"]["tilesets"][0]["relPath"]).is_file()
    assert [(each.game, each.rows) for each in pcgrl.check(saved("saved.json", json.dumps(table)))] == [
        ("smb_ctrl", COURSE)
    ]


@pytest.mark.slow
def test_a_sketch_in_a_project_is_completed_in_a_copy_with_its_details(cli):
    table = project(
        level("Done", ROOM), level("Plan", ["02222", "12222", "12222", "22222"], entity(HERO, 8, 16, (16, 40)))
    )
    table["defs"]["layers"][1]["intGridValues"][1]["identifier"] = "sketch"
    command = ("generate", "--game", "zelda_ctrl", "--from", "game/world.ldtk", "--tile-map", "tiles.toml")
    save_project(table)
    status, _, err = cli(*command)
    assert status == 2 and 'ldtk.levels = ["Done"]' in err
    save_project(table, ldtk='levels = ["Plan"]')
    assert cli(*command, "-n", 2, "--out", "pack.ldtk")[0] == 0
    save_project(table, ldtk='levels = ["Level_*"]')
    found = pcgrl.check("pack.ldtk", tile_map="tiles.toml")
    records = list(map(json.loads, Path("pack_details.jsonl").read_text().splitlines()))
    assert [each.rows for each in found] == [record["level"] for record in records] and len(found) == 2
    assert all(each.playable and [row[0] for row in each.rows[:3]] == ["@", "#", "#"] for each in found)
