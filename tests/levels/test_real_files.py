"""Files made by other people, which are read where they are at hand."""

import json
import re

import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.formats.ldtk.auto_layers import AutoLayer
from pcgrl.levels.formats.ldtk.models import parse_project
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level
from tests import oracle
from tests.levels.samples import (
    BINARY,
    COURSE,
    DUNGEON,
    PLATFORMER,
    PUZZLE,
    SHARED,
    SOKOBAN,
    ZELDA,
    needs_shared,
    read_levels,
    rows_in,
    saved,
    write,
)
from tests.levels.test_stacks import wins
from tests.levels.test_tiled_objects import OBJECTS
from tests.metrics.test_solution_measures import measures, replayed

pytestmark = [needs_shared, pytest.mark.slow]


@pytest.mark.parametrize(
    ("name", "count"), [("microban_155.xsb", 155), ("boxoban_unfiltered_test_000_first100.txt", 100)]
)
def test_solutions_are_as_short_as_the_known_best(name, count):
    levels = {level.title.split()[0]: level.rows for level in read_levels(SHARED / "sokoban" / name, SOKOBAN)}
    best = json.loads((SHARED / "optimal_moves.json").read_text())[name]["min_moves"]
    assert len(levels) == count and len(best) > 90
    for number, fewest in best.items():
        level = describe_level(load_game("sokoban_ctrl"), grid_from_rows(levels[number], SOKOBAN.characters))
        assert level.metrics["sol-length"] == len(level.moves) == fewest, number
        assert wins(level.rows, level.moves)


def test_all_of_microban_is_playable():
    levels = pcgrl.check(SHARED / "sokoban" / "microban_155.xsb")
    assert len(levels) == 155 and any(level.metrics["sol-length"] is None for level in levels)
    for level in levels:
        assert level.playable and wins(level.rows, level.moves), level.title
        assert measures(level.metrics) == replayed(level.rows, level.moves), level.title


def test_two_editions_of_a_collection_agree():
    first, second = (
        read_levels(SHARED / "sokoban" / f"microban_{end}", SOKOBAN) for end in ("155.xsb", "titles_after.txt")
    )
    assert [(level.title.split()[0], level.rows) for level in first] == [(level.title, level.rows) for level in second]


def test_a_saved_solution_wins_the_board_as_read():
    path = SHARED / "sokoban" / "with_solutions.sok"
    (rows,) = rows_in(path, SOKOBAN)
    assert wins(rows, "".join(re.search(r"(?m)(^[lurdLURD]+\n)+", path.read_text())[0].split()))


def test_gvgai_levels_are_playable():
    levels = pcgrl.check(sorted((SHARED / "zelda").glob("*_lvl?.txt")))
    assert [(level.game, len(level.rows[0]), len(level.rows)) for level in levels] == [("zelda_ctrl", 11, 7)] * 3
    for level in levels:
        assert oracle.measure("zelda", level.rows) == (level.metrics, True) and level.metrics["enemies"] == 3
    with pytest.raises(pcgrl.InputError, match="holds no level"):
        pcgrl.check(SHARED / "zelda" / "zelda.txt")


@pytest.mark.parametrize("name", ["desert.tmx", "map-with-embedded-tileset.tmx", "map-with-embedded-tileset.tmj"])
def test_maps_of_unknown_tiles_say_how_to_map_them_and_then_match_another_reader(name):
    import pytiled_parser

    path = SHARED / "tiled" / name
    with pytest.raises(pcgrl.InputError, match=r"of tileset .*`tile_map"):
        pcgrl.check(path)
    tile_map = load_tile_map(saved("tiles.toml", 'unpainted = "empty"\n[tiles]\nsolid = "0..8"\nempty = "9..47"'))
    expected = [["#" if 1 <= gid <= 9 else "." for gid in row] for row in pytiled_parser.parse_map(path).layers[0].data]
    assert rows_in(path, BINARY, tile_map=tile_map) == [list(map("".join, expected))]


def test_the_desert_is_read_and_written_through_its_wang_set():
    colours = 'colors = { solid = "Brick", empty = ["Desert", "Cobblestone", "Dirt"] }'
    text = f"tileset = {json.dumps(str(SHARED / 'tiled' / 'desert.tsx'))}\n[wang]\n{colours}"
    tile_map = load_tile_map(saved("tiles.toml", text))
    (rows,) = rows_in(SHARED / "tiled" / "desert.tmx", BINARY, tile_map=tile_map)
    assert (len(rows[0]), len(rows)) == (40, 40) and set("".join(rows)) == {"#", "."}
    assert rows_in(write("a.tmx", None, BINARY, [rows], tile_map=tile_map)[0], BINARY, tile_map=tile_map) == [rows]


TOP_DOWN, STAMPS = (SHARED / "ldtk" / name for name in ("Typical_TopDown_example.ldtk", "AutoLayers_2_stamps.ldtk"))
TOP_DOWN_OBJECTS = """ignore = ["Item", "Button", "SecretWall"]
[objects]
key = { class = "Item", properties = { type = "KeyA" } }
bat = { class = "Item", properties = { type = "Wood" } }
scorpion = { class = "Item", properties = { type = "Gold" } }
spider = { class = "Item", properties = { type = "Rifle" } }
"""


@pytest.mark.parametrize("path", [TOP_DOWN, STAMPS], ids=lambda path: path.stem)
def test_auto_layer_rules_give_the_tiles_that_ldtk_saved(path):
    _, root, table = parse_project(path, path.read_text())
    layers, tilesets = {each.uid: each for each in root.defs.layers}, {each.uid: each for each in root.defs.tilesets}
    compared = 0
    for level in table["levels"]:
        saved_layers = {layer["layerDefUid"]: layer for layer in level["layerInstances"]}
        for layer, found in ((layers[uid], found) for uid, found in saved_layers.items() if found["autoLayerTiles"]):
            source, shape = layers[layer.auto_source_layer_def_uid or layer.uid], (found["__cHei"], found["__cWid"])
            values = np.reshape(saved_layers[source.uid]["intGridCsv"], shape)
            ours = AutoLayer(layer, source, tilesets[layer.tileset_def_uid], []).tiles(values, shape, found["seed"])
            ours, theirs = (
                [tile | {"a": round(tile["a"], 3)} for tile in tiles] for tiles in (ours, found["autoLayerTiles"])
            )
            assert ours == theirs
            compared += len(theirs)
    assert compared > 80


@pytest.mark.parametrize(
    ("legend", "rows", "text"),
    [
        (BINARY, [".#", "#."], ""),
        (ZELDA, DUNGEON, OBJECTS),
        (SOKOBAN, PUZZLE, ""),
        (PLATFORMER, COURSE, ""),
        (BINARY, [".#", "#."], f"[ldtk]\nproject = {json.dumps(str(STAMPS))}"),
        (ZELDA, DUNGEON, f"[ldtk]\nproject = {json.dumps(str(TOP_DOWN))}\n{TOP_DOWN_OBJECTS}"),
    ],
    ids=["binary", "objects", "sokoban", "platformer", "stamps", "top-down"],
)
def test_projects_fit_ldtks_schema_and_read_back(legend, rows, text):
    jsonschema = pytest.importorskip("jsonschema")
    tile_map = load_tile_map(saved("tiles.toml", text))
    (path,) = write("out/pack.ldtk", None, legend, [rows] * 2, tile_map=tile_map)
    schema = json.loads((SHARED / "ldtk" / "JSON_SCHEMA.json").read_text())
    jsonschema.Draft7Validator(schema).validate(json.loads(path.read_text()))
    assert rows_in(path, legend, tile_map=tile_map)[-2:] == [rows] * 2
