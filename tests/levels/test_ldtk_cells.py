"""LDtk: no entity shrinks or vanishes, padding comes off again, and a project need not have every tile."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pcgrl
from pcgrl import InputError
from pcgrl.games.catalog import load_game
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.formats.format import Destination
from pcgrl.levels.formats.ldtk.entries import LDTK
from pcgrl.levels.formats.ldtk.noise import perlin
from tests.levels.ldtk_projects import (
    DOOR,
    ENEMY,
    GRID,
    HERO,
    KEY,
    OBJECTS,
    TORCH,
    entity,
    level,
    project,
    save_project,
)
from tests.levels.samples import BINARY, COURSE, PLATFORMER, SOKOBAN, ZELDA, rows_in, saved, write
from tests.levels.test_ground import CRYPT
from tests.levels.test_ldtk import added, read

RUNNER = load_game("loderunner_ctrl").legend
OPEN = ["000"] * 3
TORCH_IS_WALL = f'{OBJECTS}solid = "Torch"'


def with_definition(table, uid, **changes):
    next(each for each in table["defs"]["entities"] if each["uid"] == uid).update(changes)
    return table


def runner_project(*levels, **more):
    table = with_definition(
        with_definition(project(*levels, **more), HERO, identifier="Player"), KEY, identifier="Gold"
    )
    table["defs"]["layers"][1]["intGridValues"][1]["identifier"] = "Ladder"
    return table


@pytest.mark.parametrize(
    ("uid", "definition", "size", "expected"),
    [
        (TORCH, {"resizableY": True}, (16, 48), ["#..", "#..", "#.."]),
        (TORCH, {"width": 32, "height": 32}, (32, 32), ["##.", "##.", "..."]),
        (TORCH, {"height": 28}, (16, 28), ["#..", "...", "..."]),
        (ENEMY, {"width": 32, "height": 32}, (32, 32), ["b..", "...", "..."]),
        (ENEMY, {"width": 32, "height": 32, "resizableX": True}, (32, 32), ["bb.", "...", "..."]),
        (DOOR, {"width": 32, "resizableX": True}, (32, 16), ["D..", "...", "..."]),
    ],
)
def test_an_entity_fills_its_cells_unless_it_is_a_large_sprite(uid, definition, size, expected):
    table = with_definition(project(level("A", OPEN, entity(uid, 0, 0, size, kind="Bat"))), uid, **definition)
    assert read(table, objects=TORCH_IS_WALL) == [expected]


def test_a_stretched_gate_fills_its_cells_and_a_stretched_key_counts_once(caplog):
    table = project(level("A", OPEN, entity(DOOR, 0, 0, (48, 16)), entity(TORCH, 0, 16, (48, 16))))
    objects = '[objects]\ngold-door = "Torch"\ngold-key = "DOOR"'
    assert read(table, load_game("dungeon_ctrl").legend, objects=objects) == [["K..", "DDD", "..."]]
    assert "the stretched DOOR counts once, at x=0, y=0" in caplog.text and "Torch" not in caplog.text


def test_a_large_entity_is_written_in_one_cell_or_refused():
    added(with_definition(project(), ENEMY, width=48, height=32, resizableX=True, resizableY=True))
    with pytest.raises(InputError, match="Torch fills several cells"):
        added(with_definition(project(), TORCH, width=32), objects=TORCH_IS_WALL)


def test_nothing_covers_a_piece_whatever_the_order(caplog):
    covers = entity(ENEMY, 0, 0, (48, 16), kind="Bat"), entity(TORCH, 0, 16, (48, 16))
    table = project(level("A", OPEN, entity(DOOR, 16, 0), entity(KEY, 8, 24, (8, 8)), *covers))
    assert read(table, objects=TORCH_IS_WALL) == [["bDb", "K##", "..."]]
    assert "DOOR takes the place of bat at x=1, y=0" in caplog.text


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (entity(KEY, 24, 8, (8, 8)), "in level 'A', Key and DOOR share the cell at x=1, y=0"),
        (entity(DOOR, 18, 0), "DOOR and DOOR share"),
        (entity(KEY, 99, 8, (8, 8)), "the entity Key at 99, 8 pixels lies outside level 'A'"),
    ],
)
def test_an_entity_that_would_vanish_is_refused_by_name(other, message):
    with pytest.raises(InputError, match=message):
        read(project(level("A", OPEN, entity(DOOR, 16, 0), other)))


def test_an_unknown_entity_is_named_with_the_field_that_fits_no_entry():
    table = project(level("A", OPEN, entity(ENEMY, 0, 0, kind="Apple", life=3), entity(ENEMY, 16, 0)))
    with pytest.raises(InputError, match=r'Enemy with kind = "Apple", Enemy with no field kind\.'):
        read(table)


def test_entries_that_fit_nothing_are_reported():
    table = project(level("A", ["02"], entity(TORCH, 0, 0)))
    ldtk = 'ignore = ["Troch", "Key"]\nlevels = ["A", "Cellar"]'
    path, tile_map = save_project(table, ldtk, '[objects]\nkey = "Kye"', top='ignore = ["torch", "moss"]')
    assert rows_in(path, ZELDA, tile_map=tile_map) == [[".."]]
    assert sorted(tile_map.unmatched()) == ["ldtk.ignore ('Troch')", "ldtk.levels ('Cellar')", "objects.key ('Kye')"]


def test_a_tile_map_may_rename_the_values_of_our_own_project():
    (path,) = write("a.ldtk", None, BINARY, [[".#"]], tiled_wall=False)
    for values, expected in (('{ solid = "empty", empty = "solid" }', "#."), ("{ solid = 1 }", ".#")):
        tile_map = load_tile_map(saved("tiles.toml", f"[ldtk]\nvalues = {values}"))
        assert rows_in(path, BINARY, tile_map=tile_map) == [[expected]]


def test_an_enum_field_of_ldtk_1_0_is_understood():
    table = project()
    table["defs"]["entities"][3]["fieldDefs"][0]["type"] = {"id": "F_Enum", "params": [30]}
    entities = added(table)["levels"][0]["layerInstances"][0]["entityInstances"]
    assert [each["fieldInstances"][0]["__value"] for each in entities if each["defUid"] == ENEMY] == [
        "Bat",
        "Scorpion",
        "Spider",
    ]


def test_walls_are_the_wall_of_a_side_on_game():
    table = runner_project(level("A", ["0000", "1111"], entity(HERO, 8, 16, (16, 40)), entity(KEY, 56, 8, (8, 8))))
    (found,) = pcgrl.check(save_project(table)[0], game="loderunner_ctrl")
    assert (found.rows, found.playable, found.solution) == (["@..$", "####"], True, "rrr")


def test_only_a_level_with_a_tile_that_the_project_lacks_is_refused():
    _, tile_map = save_project(runner_project(), objects="")
    assert LDTK.encoder(Destination(RUNNER, tile_map=tile_map)).unwritable == "-"
    added(runner_project(), [["@H$e", "####"]], RUNNER, objects="")
    with pytest.raises(InputError, match=r"no IntGrid value or entity for rope\."):
        added(runner_project(), [["@-$e", "####"]], RUNNER, objects="")


def test_a_stack_is_unwritable_if_a_part_is():
    _, tile_map = save_project(project(), objects='[objects]\nplayer = "Hero"\ncrate = "Torch"')
    assert set(LDTK.encoder(Destination(SOKOBAN, tile_map=tile_map)).unwritable) == set(".*+")


GRIDVANIA = {"worldLayout": "GridVania", "worldGridWidth": 8 * GRID, "worldGridHeight": 5 * GRID}


def walls_of(stored):
    layer = stored["layerInstances"][1]
    return ["".join(map(str, row)) for row in np.reshape(layer["intGridCsv"], (layer["__cHei"], layer["__cWid"]))]


def test_gridvania_levels_are_padded_with_wall_and_read_back_without_it():
    batch = [[".#", "##"], ["." * 6] * 3, ["." * 7] * 4, ["." * 256]]
    levels = added(project(**GRIDVANIA), batch, BINARY, objects="")["levels"]
    assert [(each["pxWid"] // GRID, each["pxHei"] // GRID) for each in levels] == [(8, 5), (8, 5), (16, 10), (264, 5)]
    assert walls_of(levels[0]) == ["11111111", "10111111", "11111111", "11111111", "11111111"]


def test_padding_plays_as_the_outside_of_a_side_on_game():
    (shut_in,) = added(runner_project(**GRIDVANIA), [["@H$", "#.#"]], RUNNER, objects="")["levels"]
    assert walls_of(shut_in) == ["02011111", "10111111", *["11111111"] * 3]
    (course,) = added(project(**GRIDVANIA), [["--X", "X-X"], ["---", "X-X"]], PLATFORMER, objects="")["levels"][1:]
    assert walls_of(course) == [*["00000000"] * 4, "10111111"]


def test_what_is_drawn_in_the_padding_is_read():
    copy = added(project(**GRIDVANIA), [[".."]], BINARY, objects="")
    del copy["__header__"]
    assert read(copy, BINARY, objects="") == [[".."]]
    copy["levels"][0]["layerInstances"][1]["intGridCsv"][8 + 5] = 0
    assert read(copy, BINARY, objects="") == [["..##.#", "######", "######"]]


def test_the_size_field_is_defined_once_with_a_uid_of_its_own():
    copy = added(added(project(**GRIDVANIA)))
    (field,) = copy["defs"]["levelFields"]
    assert field["uid"] == 60 and [each["uid"] for each in copy["levels"]] == [61, 62] and copy["nextUid"] == 63


def test_a_new_project_has_the_keys_that_strict_loaders_ask_for():
    defs = json.loads(write("a.ldtk", None, PLATFORMER, [COURSE])[0].read_text())["defs"]
    assert {"uiTileRect", "doc", "minWidth", "maxWidth", "minHeight", "maxHeight"} <= defs["entities"][0].keys()
    assert {"arrayMinLength", "tilesetUid", "textLanguageMode"} <= defs["levelFields"][0].keys()
    assert "autoTilesKilledByOtherLayerUid" in defs["layers"][0]


def test_an_entity_is_a_clear_sprite_on_the_ground_around_it():
    legend, rows = CRYPT, ["..,,,", ".e,B,"]
    (path,) = write("a.ldtk", None, legend, [rows], tiled_wall=False)
    table = json.loads(path.read_text())
    names = {each["value"]: each["identifier"] for each in table["defs"]["layers"][1]["intGridValues"]}
    ground = table["levels"][0]["layerInstances"][1]["intGridCsv"]
    assert [names[ground[5 + x]] for x in (1, 3)] == ["floor", "carpet"] and rows_in(path, legend) == [rows]
    rect = next(each for each in table["defs"]["entities"] if each["identifier"] == "boss")["tileRect"]
    tileset = next(each for each in table["defs"]["tilesets"] if each["uid"] == rect["tilesetUid"])
    with Image.open(Path(tileset["relPath"])) as picture:
        assert [picture.getpixel((rect["x"] + step, step))[3] for step in (31, 16)] == [0, 255]


def test_noise_has_the_signs_of_plain_perlin_noise():
    """The rows were worked out a point at a time, by a separate program. They run past the period of 50."""
    ys, xs = np.indices((3, 24))
    noise = perlin(xs * 2.3, ys * 0.2 + 0.1, 8_765_432, 2)
    assert ["".join(".#"[int(value >= 0)] for value in row) for row in noise] == [
        ".##.#####..#.#.#.......#",
        ".##.#####............#.#",
        ".##.#####...##..#..#.#.#",
    ]
