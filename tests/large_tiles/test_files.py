"""A large tile has one sprite, and is one object in Tiled and LDtk."""

import json

import numpy as np
import pytest
import pytiled_parser

from pcgrl import InputError
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.level import grid_from_rows
from pcgrl.levels.pictures import draw_level
from pcgrl.levels.sprites import sprite
from tests.large_tiles.lair import FILE, LAIR, ROOM
from tests.levels.samples import rows_in, saved, write
from tests.levels.test_tiled import both_formats, needs_tiled, rasterized

LEGEND = LAIR.legend
# In cells, inside the wall around the level: the class, left, top, width and height.
THINGS = [("pond", 2, 0, 3, 2), ("statue", 5, 1, 1, 2), ("boss", 0, 2, 2, 2), ("statue", 3, 2, 1, 2)]


def moved(path, objects_of, name, **shifts):
    table = json.loads(path.read_text())
    (found,) = (each for each in objects_of(table) if name in (each.get("type"), each.get("__identifier")))
    found |= {key: (np.array(found[key]) + shift).tolist() for key, shift in shifts.items()}
    path.write_text(json.dumps(table))
    return path


@pytest.mark.parametrize("format", ["txt", "jsonl", "csv", "npz", "tmj", "tmx", "ldtk"])
def test_a_level_is_read_as_it_was_written(format):
    assert rows_in(write("out", format, LEGEND, [ROOM])[0], LEGEND) == [ROOM]


@both_formats
@pytest.mark.parametrize("objects", [None, "[objects]\nplayer = false\nboss = false"])
def test_an_independent_reader_finds_one_object_for_each(format, objects):
    tile_map = objects and load_tile_map(saved("tiles.toml", objects))
    *_, group = pytiled_parser.parse_map(write("out", format, LEGEND, [ROOM], tile_map=tile_map)[0]).layers
    # An object with a tile is placed by its bottom left corner.
    found = [(each.class_.lower(), *each.coordinates, *each.size) for each in group.tiled_objects]
    assert found == [(name, 32 * (x + 1), 32 * (y + 1 + h), 32 * w, 32 * h) for name, x, y, w, h in THINGS]


@needs_tiled
def test_tiled_draws_the_sprite_over_all_its_cells():
    drawn = rasterized(write("out", "tmj", LEGEND, [["Bb", "bb"]])[0])[32:96, 32:96]
    boss = np.asarray(sprite("spider", 32)).repeat(2, 0).repeat(2, 1)
    is_solid = boss[..., 3] == 255
    assert is_solid.mean() > 0.1 and np.array_equal(drawn[is_solid], boss[is_solid, :3])


def test_an_object_that_is_moved_in_tiled_takes_all_its_cells_along():
    (path,) = write("out", "tmj", LEGEND, [["Bb..", "bb..", "...@"]])
    moved(path, lambda table: table["layers"][-1]["objects"], "boss", x=35, y=28)
    assert rows_in(path, LEGEND) == [["....", ".Bb.", ".bb@"]]


def entities_of(project):
    return [each for layer in project["levels"][0]["layerInstances"] for each in layer["entityInstances"]]


def test_ldtk_has_one_entity_for_each():
    (path,) = write("out", "ldtk", LEGEND, [ROOM])
    found = [
        (each["__identifier"].lower(), *each["px"], each["width"], each["height"])
        for each in entities_of(json.loads(path.read_text()))
    ]
    assert found[1:] == [(name, 32 * (x + 1), 32 * (y + 1), 32 * w, 32 * h) for name, x, y, w, h in THINGS]


def test_an_entity_that_is_moved_in_ldtk_takes_its_cells_along_and_must_stay_inside():
    (path,) = write("out", "ldtk", LEGEND, [["Bb..", "bb..", "...@"]])
    assert rows_in(moved(path, entities_of, "boss", px=(32, 32)), LEGEND) == [["....", ".Bb.", ".bb@"]]
    with pytest.raises(InputError, match=r"reaches outside .* 2x2 cells"):
        rows_in(moved(path, entities_of, "boss", px=(0, 64)), LEGEND)


@pytest.mark.parametrize("format", ["tmj", "ldtk"])
def test_a_stray_cannot_be_an_object(format):
    with pytest.raises(InputError, match="a boss that is no part of a whole"):
        write("out", format, LEGEND, [[".B", ".b"]])


def test_check_says_that_a_tile_is_broken(cli):
    status, out, _ = cli("check", saved("level.txt", "@.Bb\n..b."), "--game", FILE)
    assert status == 1 and "3 cells of a large tile that is not whole" in " ".join(out.split())


def test_a_picture_has_one_sprite_over_all_its_cells():
    def drawn(rows):
        return draw_level(grid_from_rows(rows, LEGEND.characters), LEGEND, 32).convert("RGBA")

    expected = drawn(["..", ".."])
    frame = (expected.width - 64) // 2
    expected.alpha_composite(sprite("spider", 64), (frame, frame))
    assert np.array_equal(drawn(["Bb", "bb"]), expected)
