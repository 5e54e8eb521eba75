"""No object of a Tiled map vanishes or shrinks: it is read, or refused by name."""

import json
import random

import pytest

from pcgrl import InputError
from pcgrl.games.catalog import load_game
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.formats.tiled.footprint import covered_cells
from tests.levels.samples import PLATFORMER, SOKOBAN, ZELDA, read_levels, rows_in, saved
from tests.levels.test_tiled_corner_maps import regions

DUNGEON_GAME = load_game("dungeon_ctrl").legend
FLOOR, WALL, BOULDER, FLOWER, KEY = range(1, 6)
TILESETS = """
<tileset firstgid="1" name="Ground" tilewidth="16" tileheight="16" tilecount="2">
 <image source="art.png"/><tile id="0" type="Floor"/><tile id="1" type="wall"/></tileset>
<tileset firstgid="3" name="Props" tilewidth="32" tileheight="32">
 <tile id="0" type="wall"><image width="32" height="32"/></tile><tile id="1"><image width="16" height="16"/></tile>
 <tile id="2" type="key"><image width="16" height="16"/></tile></tileset>"""


def thing(label, x, y, width=16, height=16, more="", inner=""):
    return f'<object type="{label}" x="{x}" y="{y}" width="{width}" height="{height}" {more}>{inner}</object>'


def painted(gids, attributes='name="Tiles"'):
    return f'<layer {attributes}><data encoding="csv">{",".join(map(str, gids))}</data></layer>'


def room(objects, group='name="Objects"', above="", ground=(FLOOR,) * 15):
    """Five cells by three."""
    layers = f"{painted(ground)}<objectgroup {group}>{objects}</objectgroup>{above}"
    return saved("a.tmx", f'<map width="5" height="3" tilewidth="16" tileheight="16">{TILESETS}{layers}</map>')


def read(path, text=None, legend=ZELDA):
    tile_map = None if text is None else load_tile_map(saved("tiles.toml", text))
    return " ".join(rows_in(path, legend, tile_map=tile_map)[0])


COLUMN = "..#.. ..#.. ..#.."
SHAPES = {
    "rectangle": (thing("solid", 32, 0, 16, 48), COLUMN),
    "off the grid": (thing("wall", 29.5, 2, 19, 43), COLUMN),
    "half a cell off": (thing("wall", 24, 0, 16, 48), COLUMN),
    "thin": (thing("wall", 33, 0, 3, 48), COLUMN),
    "no width": (thing("wall", 40, 0, 0, 48), COLUMN),
    "past the edges": (thing("wall", 32, -1e9, 16, 2e9), COLUMN),
    "turned": (thing("wall", 48, 0, 48, 16, 'rotation="90"'), COLUMN),
    "slanting": (thing("wall", 16, 0, 68, 1, 'rotation="45"'), ".#... ..#.. ...#."),
    "stretched tile": (thing("", 32, 48, 16, 48, f'gid="{WALL}"'), COLUMN),
    "large tile": (thing("", 16, 32, 32, 32, f'gid="{BOULDER}"'), ".##.. .##.. ....."),
    "ellipse": (thing("wall", 0, 0, 80, 48, inner="<ellipse/>"), ".###. ##### .###."),
    "polygon": (thing("wall", 0, 0, inner='<polygon points="0,0 48,0 48,16 16,16 16,48 0,48"/>'), "###.. #.... #...."),
    "thin polygon": (thing("wall", 0, 0, inner='<polygon points="0,0 48,0 48,2 2,2 2,48 0,48"/>'), "###.. #.... #...."),
    "polyline": (thing("wall", 8, 8, inner='<polyline points="0,0 32,0 32,32"/>'), "###.. ..#.. ..#.."),
    "polyline on the grid": (thing("wall", 32, 0, inner='<polyline points="0,0 0,48"/>'), COLUMN),
    "fence outside": (thing("wall", -16, 0, 16, 48), "..... ..... ....."),
    "row of enemies": (thing("bat", 0, 16, 48, 16), "..... bbb.. ....."),
    "one large enemy": (thing("bat", 12, 12, 24, 24), "..... .b... ....."),
    "one large sprite": (thing("bat", 8, 40, 32, 32, f'gid="{BOULDER}"'), "..... .b... ....."),
    "large player": (thing("player", 16, 0, 48, 48), "..... ..@.. ....."),
    "door in a wall": (thing("door", 32, 0) + thing("wall", 32, 1, 16, 47), "..D.. ..#.. ..#.."),
    "floor round a key": (thing("key", 0, 0) + thing("floor", 0, 1, 80, 47), "K.... ..... ....."),
    "hidden": (thing("wall", 32, 0, 16, 48, 'visible="0"'), COLUMN),
}


@pytest.mark.parametrize(("objects", "rows"), SHAPES.values(), ids=SHAPES)
def test_an_object_fills_its_cells(objects, rows):
    assert read(room(objects)) == rows


def test_json_shapes_fill_their_cells_too():
    line = {"type": "Wall", "x": 0, "y": 8, "polyline": [{"x": 0, "y": 0}, {"x": 32, "y": 0}]}
    layers = [{"type": "objectgroup", "objects": [line, {"type": "Bat", "x": 32, "width": 32, "height": 16}]}]
    path = saved("a.tmj", json.dumps({"width": 5, "height": 1, "tilewidth": 16, "tileheight": 16, "layers": layers}))
    assert read(path, 'unpainted = "empty"') == "##bb."


def test_no_wall_across_the_map_has_a_gap():
    rng = random.Random(0)
    for _ in range(200):
        top, bottom, thickness = complex(rng.uniform(2, 8), 0), complex(rng.uniform(2, 8), 6), rng.uniform(0, 1.5)
        for points, is_closed in ([top, bottom], False), ([top, bottom, bottom + thickness, top + thickness], True):
            cells = set(covered_cells(points, is_closed, range(12), range(6)))
            labels = regions(["".join("#" if (x, y) in cells else "." for x in range(12)) for y in range(6)])
            assert labels[0, 0] != labels[11, 0]


def test_gates_and_targets_fill_their_cells_and_other_pieces_are_said_to_be_one(caplog):
    assert read(room(thing("Silver Door", 32, 0, 16, 48)), legend=DUNGEON_GAME) == "..d.. ..d.. ..d.."
    assert read(room(thing("target", 0, 0, 48, 16) + thing("crate", 16, 0)), legend=SOKOBAN) == ".*.-- ----- -----"
    assert not caplog.text
    read(room(thing("player", 16, 0, 48, 48)))
    assert "object 'player' of layer 'Objects' is one piece, so it stands in its middle cell, x=2, y=1" in caplog.text


def test_objects_that_would_take_too_long_are_refused(monkeypatch):
    monkeypatch.setattr("pcgrl.levels.formats.tiled.placing.MAX_COVERING_STEPS", 100)
    with pytest.raises(InputError, match="cover more than the limit"):
        read(room(thing("wall", 0, 0, 80, 48) * 4))


@pytest.mark.parametrize("label", ["Silver_Key", "silver key", "SilverKey", " SILVER-KEY ", "silver_keys"])
def test_names_match_however_they_are_spelt(label):
    assert read(room(thing(label, 0, 0) + thing("", 16, 0, more=f'name="{label}"')), legend=DUNGEON_GAME)[:3] == "kk."


def test_wall_is_the_solid_tile_of_a_platformer():
    assert read(room(thing("Wall", 0, 32, 80, 16)), legend=PLATFORMER) == "----- ----- XXXXX"


@pytest.mark.parametrize(
    ("objects", "message", "text", "row"),
    [
        (thing("Enemy", 0, 0), "'Enemy'", 'objects = { bat = "enemy" }', "b...."),
        (thing("Enemy", 0, 0), "'Enemy'", 'ignore = ["Enemy"]', "....."),
        (thing("Enemy", 0, 0), "'Enemy'", 'ignore = "objects"', "....."),
        (thing("Enemy", 0, 0, more=f'gid="{FLOWER}"'), "1 of tileset 'Props'.*'Enemy'", 'ignore = "Props:1"', "....."),
        (thing("", 0, 0, more='name="moth"'), "'moth'", 'objects = { bat = "Moth" }', "b...."),
        (
            thing("", 0, 0, 32),
            "'rectangle' with no class or name in layer 'Objects'",
            'objects.solid = "Objects"',
            "##...",
        ),
        (thing("", 0, 0, inner="<text>Hello</text>"), "'text' with no class", 'ignore = ["text"]', "....."),
    ],
)
def test_an_unknown_object_is_refused_by_name_until_the_tile_map_speaks_of_it(objects, message, text, row):
    with pytest.raises(InputError, match=f"a.tmx: .*stand for no known tile: {message}"):
        read(room(objects))
    assert read(room(objects), text)[:5] == row


def test_an_objects_name_counts_before_its_class():
    objects = "".join(thing("Enemy", 16 * x, 0, more=f'name="{name}"') for x, name in enumerate(["a", "Boss", "decoy"]))
    assert read(room(objects), 'ignore = ["Decoy"]\n[objects]\nbat = "Enemy"\nspider = "boss"')[:5] == "bx..."


def test_bare_shapes_are_what_their_layer_is_called_even_if_it_is_hidden():
    assert read(room(thing("", 32, 0, 16, 48), 'name="Walls" visible="0"')) == COLUMN


def test_a_hidden_tile_layer_that_would_change_the_level_is_refused():
    hidden = painted([0, 0, WALL, 0, 0] * 3, 'name="Collision" visible="0"')
    transparent = hidden.replace("visible", "opacity")
    for above in (hidden, transparent, f'<group visible="0">{hidden.replace("visible", "locked")}</group>'):
        with pytest.raises(InputError, match="layer 'Collision' is hidden, and would change the level"):
            read(room("", above=above))
    assert read(room("", above=hidden), 'ignore = ["collision"]') == "..... ..... ....."
    assert read(room(thing("wall", 32, 0, 16, 48), above=hidden)) == COLUMN


def test_tiles_that_are_painted_over_objects_do_not_hide_them():
    path = room(thing("player", 0, 0) + thing("wall", 32, 0, 16, 48), above=painted([FLOOR] * 15))
    assert read(path) == "@.#.. ..#.. ..#.."
    assert read(room(thing("floor", 0, 0, 80, 48), above=painted([0, 0, WALL, 0, 0] * 3))) == COLUMN


def test_two_entities_in_one_cell_are_refused_unless_one_marks_the_other():
    with pytest.raises(InputError, match=r"object 'bat' .* and object 'key' .* share the cell at x=1, y=0"):
        read(room(thing("key", 16, 0) + thing("bat", 18, 2)))
    with pytest.raises(InputError, match="and a tile of layer 'Tiles' share the cell"):
        read(room(thing("bat", 0, 0), ground=[KEY] + [FLOOR] * 14))
    assert read(room(thing("key", 0, 0), ground=[KEY] + [FLOOR] * 14))[:2] == "K."


def test_a_cell_with_only_an_ignored_tile_is_floor():
    path = room("", ground=[FLOWER, WALL] + [FLOOR] * 13)
    assert read(path, 'ignore = ["Props:1"]')[:3] == ".#."


def test_entries_that_match_nothing_in_any_file_are_reported(caplog):
    text = (
        'ignore = ["Torch"]\n[wang]\n[tiles]\ndoor = ["Prop:1", 7]\nsolid = 1\n[objects]\nbat = "moth"\nspider = "ant"'
    )
    tile_map = load_tile_map(saved("tiles.toml", text))
    read_levels(room(""), ZELDA, tile_map)
    read_levels(room(thing("moth", 0, 0)), ZELDA, tile_map)
    tile_map.report_unmatched()
    entries = "ignore ('Torch'), objects.spider ('ant'), tiles.door (Prop:1), tiles.door (7), [wang]."
    assert caplog.messages == [f"tiles.toml: these entries match nothing in what was read: {entries}"]


def test_colours_stand_beside_ids():
    tile_map = load_tile_map(saved("tiles.toml", 'ignore = ["#F0F"]\n[tiles]\nsolid = ["#00aA00", 3]'))
    assert tile_map.colours == {"#00aa00": "solid", "#ff00ff": ""}
    with pytest.raises(InputError, match="#000000 is given to both empty and solid"):
        load_tile_map(saved("tiles.toml", 'tiles = { empty = "#000", solid = "#000000" }'))
    with pytest.raises(InputError, match="ignore: write tile ids"):
        load_tile_map(saved("tiles.toml", 'ignore = ["4-7"]'))
