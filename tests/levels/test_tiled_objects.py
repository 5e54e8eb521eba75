"""Things as objects with classes and properties."""

import json
from pathlib import Path

import numpy as np
import pytest
import pytiled_parser
from PIL import Image

from pcgrl import InputError
from pcgrl.levels.formats import load_tile_map
from tests.levels.samples import (
    COURSE,
    DUNGEON,
    LEGENDS,
    PLATFORMER,
    PUZZLE,
    SOKOBAN,
    ZELDA,
    guess_legend,
    rows_in,
    saved,
    write,
)
from tests.levels.test_tiled import both_formats, needs_tiled, rasterized
from tests.levels.wang_sets import saved_by_tiled

OBJECTS = """[objects]
player = "Hero"
key = { class = "Item", properties = { kind = "<a> & \\"b\\"" }, defaults = { weight = 0.5, glows = true } }
bat = { class = "Enemy", properties = { rank = 1 }, defaults = { health = 2 } }
spider = { class = "Enemy", properties = { rank = 2 } }
door = false
"""


def tile_map_of(text):
    return load_tile_map(saved("tiles.toml", text))


@both_formats
def test_an_independent_reader_finds_the_objects(format):
    tile_map = tile_map_of(OBJECTS)
    (path,) = write("out", format, ZELDA, [DUNGEON], tile_map=tile_map)
    ground, group = pytiled_parser.parse_map(path).layers
    found = [(*each.coordinates, each.class_, each.properties or {}) for each in group.tiled_objects]
    assert found == [
        (32, 64, "Hero", {}),
        (32, 96, "Item", {"kind": '<a> & "b"', "weight": 0.5, "glows": True}),
        (96, 96, "Enemy", {"rank": 1, "health": 2}),
        (32, 128, "scorpion", {}),
        (64, 128, "Enemy", {"rank": 2}),
    ]
    assert {gid for row in ground.data for gid in row} == {1, 2, 5}
    assert rows_in(path, ZELDA, tile_map=tile_map) == [DUNGEON]


@both_formats
@pytest.mark.parametrize(("legend", "rows"), [(ZELDA, DUNGEON), (SOKOBAN, PUZZLE), (PLATFORMER, COURSE)])
def test_objects_with_our_tiles_read_back_without_the_tile_map(format, legend, rows, caplog):
    (path,) = write("out", format, legend, [rows], tile_map=tile_map_of("objects = true"))
    assert "objectgroup" in path.read_text() and not caplog.text
    assert rows_in(path, legend) == [rows] and guess_legend(path, [*LEGENDS, PLATFORMER]) is legend


def test_edits_count_and_an_object_that_fits_nothing_is_refused():
    tile_map = tile_map_of(OBJECTS)
    (path,) = write("a.tmj", None, ZELDA, [["bbb."]], tile_map=tile_map)
    found = json.loads(path.read_text())
    stronger, promoted, odd = found["layers"][1]["objects"]
    stronger["properties"][0]["value"], stronger["x"] = 9, stronger["x"] + 96
    promoted["properties"][1]["value"], odd["properties"][1]["value"], odd["gid"] = 2, 7, 0
    with pytest.raises(InputError, match="stand for no known tile: 'Enemy' with rank = 7"):
        rows_in(saved(path, json.dumps(found)), ZELDA, tile_map=tile_map)
    found["layers"][1]["objects"].remove(odd)
    assert rows_in(saved(path, json.dumps(found)), ZELDA, tile_map=tile_map) == [[".x.b"]]


@pytest.mark.slow
@needs_tiled
@both_formats
@pytest.mark.parametrize("alignment", ["unspecified", "center", "topright"])
def test_tiled_draws_a_tall_object_standing_in_its_cell(format, alignment):
    tiles = ""
    for index, (colour, height) in enumerate([("white", 8), ("black", 8), ("red", 16)]):
        Image.new("RGB", (8, height), colour).save(f"{colour}.png")
        tiles += f'<tile id="{index}"><image source="{colour}.png" width="8" height="{height}"/></tile>'
    saved("t.tsx", f'<tileset name="T" tilewidth="8" tileheight="16" objectalignment="{alignment}">{tiles}</tileset>')
    tile_map, rows = (
        tile_map_of('tileset = "t.tsx"\nobjects = true\ntiles = {empty=0, solid=1, door=2}'),
        ["@..", "K.D"],
    )
    (path,) = write(f"a.{format}", None, ZELDA, [rows], tile_map=tile_map)
    red = np.argwhere((rasterized(path) == (255, 0, 0)).all(axis=2))
    assert [*red.min(axis=0), *red.max(axis=0)] == [8, 24, 23, 31]
    assert rows_in(saved_by_tiled(path, "again.tmx"), ZELDA, tile_map=tile_map) == [rows]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('bat = "Enemy"\nspider = "enemy"', "objects.bat cannot be told from spider"),
        ('bat = "spider"', "objects.bat cannot be told from"),
        ('bta = "Enemy"', "Unknown zelda_ctrl tile 'bta'"),
        ("bat = 3", "give a class"),
        ('bat = { type = "Enemy" }', "Unknown setting 'type'"),
        ('bat = { properties = { a = "\\u0001" } }', "one line of text"),
        ("bat = { defaults = { a = [1] } }", "one line of text"),
    ],
)
def test_a_wrong_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        write("out", "tmx", ZELDA, [DUNGEON], tile_map=tile_map_of(f"[objects]\n{text}"))
    assert not Path("out").exists()
