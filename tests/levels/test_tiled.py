import base64
import gzip
import json
import os
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import pytiled_parser
from PIL import Image

from pcgrl import InputError
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.sprites import sprite
from tests.levels.samples import (
    DUNGEON,
    LEGENDS,
    PUZZLE,
    SOKOBAN,
    ZELDA,
    guess_legend,
    read_levels,
    rows_in,
    saved,
    write,
)

both_formats = pytest.mark.parametrize("format", ["tmj", "tmx"])
needs_tiled = pytest.mark.skipif(not shutil.which("tmxrasterizer"), reason="Tiled is not installed")

TILESET = """<tileset version="1.10" name="Cave" tilewidth="8" tileheight="8" tilecount="12" columns="12">
 <image source="cave.png" width="96" height="8"/>
</tileset>"""
CLASSES = "".join(f'<tile id="{index}" class="{name.title()}"/>' for index, name in enumerate(SOKOBAN.tile_names[:5]))
NAMED_TILES = f'<tileset firstgid="1" name="Named" tilewidth="8" tileheight="8">{CLASSES}</tileset>'
CAVE_TILES = '<tileset firstgid="1" source="art/cave.tsx"/>'
TILE_MAP = """tileset = "art/cave.tsx"
ignore = [11]
[tiles]
floor = [9, "0..2"]
solid = "3..5"
player = 6
crate = 7
target = 8
"""


def tmx(body, tilesets=NAMED_TILES, extra=""):
    size = 'width="3" height="1" tilewidth="8" tileheight="8"'
    return saved("a.tmx", f'<?xml version="1.0"?>\n<map {size} {extra}>\n{tilesets}\n{body}\n</map>')


def layer(data, attributes='name="L"', encoding='encoding="csv"'):
    return f"<layer {attributes}><data {encoding}>{data}</data></layer>"


def packed(data, compression):
    pack = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress}[compression]
    return base64.b64encode(pack(data)).decode()


def walled(rows):
    return ["#" * (len(rows[0]) + 2), *(f"#{row}#" for row in rows), "#" * (len(rows[0]) + 2)]


def rasterized(path):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(["tmxrasterizer", "--no-smoothing", path, "drawn.png"], env=environment, check=True, timeout=60)
    with Image.open("drawn.png") as image:
        return np.asarray(image.convert("RGB"))


@pytest.fixture
def cave():
    """Someone's tileset, in which tile n is a grey of 20 n, and its tile map."""
    saved("art/cave.tsx", TILESET)
    Image.fromarray(np.tile(np.arange(12, dtype=np.uint8).repeat(8) * 20, (8, 1))).save("art/cave.png")
    return load_tile_map(saved("tiles.toml", TILE_MAP))


@both_formats
def test_an_independent_reader_finds_the_level_and_its_details(format):
    found = pytiled_parser.parse_map(write("out", format, ZELDA, [DUNGEON])[0])
    tileset, (tiles,) = found.tilesets[1], found.layers
    characters = dict(
        zip(["empty", "solid", "player", "key", "door", "bat", "scorpion", "spider"], ".#@KDbsx", strict=True)
    )
    assert ["".join(characters[tileset.tiles[gid - 1].class_] for gid in row) for row in tiles.data] == walled(DUNGEON)
    with Image.open(Path("out") / Path(tileset.image).name) as image:
        assert image.size == (tileset.image_width, tileset.image_height) == (32 * tileset.tile_count, 32)
    assert found.properties == {
        "pcgrl-format": 1,
        "pcgrl-game": "zelda_ctrl",
        "playable": True,
        "seed": "7",
        "solution": "[[1,1],[1,2]]",
        "metric:regions": 1,
        "target:regions": "1..3",
    }


@pytest.mark.slow
@needs_tiled
@both_formats
@pytest.mark.parametrize(("legend", "rows"), [(ZELDA, DUNGEON), (SOKOBAN, PUZZLE)], ids=["zelda", "sokoban"])
def test_tiled_draws_each_sprite_in_its_cell(format, legend, rows):
    def cell(character):
        look = legend.looks[legend.characters.index(character)]
        return np.asarray(Image.alpha_composite(sprite("floor", 32), sprite(look, 32)).convert("RGB"))

    expected = np.vstack([np.hstack([cell(character) for character in row]) for row in walled(rows)])
    assert np.array_equal(rasterized(write("out", format, legend, [rows])[0]), expected)


@both_formats
def test_maps_can_be_written_with_someones_own_tileset(format, cave):
    (path,) = write("deep/out", format, SOKOBAN, [PUZZLE], tile_map=cave)
    assert list(path.parent.glob("[!.]*")) == [path]
    assert rows_in(path, SOKOBAN, tile_map=cave) == [PUZZLE]
    found = pytiled_parser.parse_map(path)
    assert found.tilesets[1].name == "Cave" and tuple(found.tile_size) == (8, 8)
    assert [each.data[1][1:4] for each in found.layers] == [[10, 10, 10], [9, 8, 0], [7, 0, 0]]
    if shutil.which("tmxrasterizer"):
        assert (rasterized(path)[12::8, 12::8, 0][:3, :3] // 20).tolist() == [[6, 7, 9], [9, 7, 9], [3, 9, 9]]


def test_the_path_of_a_tileset_stays_text():
    saved("a&b <c>/cave.tsx", TILESET)
    tile_map = load_tile_map(saved("tiles.toml", TILE_MAP.replace("art/", "a&b <c>/")))
    (path,) = write("out", "tmx", SOKOBAN, [PUZZLE], tile_map=tile_map)
    assert pytiled_parser.parse_map(path).tilesets[1].name == "Cave"


@pytest.mark.parametrize("compression", ["", "zlib", "gzip"])
def test_packed_layers_and_flipped_tiles(compression):
    data = packed(struct.pack("<3I", 3 | 1 << 31, 4 | 1 << 30 | 1 << 29, 5 | 1 << 28), compression)
    path = tmx(layer(f"\n  {data}\n", encoding=f'encoding="base64" compression="{compression}"'))
    assert rows_in(path, SOKOBAN) == [["@$."]]
    assert guess_legend(path, LEGENDS) is SOKOBAN
    tiles = [{"id": index, "type": name} for index, name in enumerate(SOKOBAN.tile_names)]
    saved("set.tsj", json.dumps({"type": "tileset", "name": "S", "tiles": tiles}))
    as_json = {
        **{
            "width": 3,
            "height": 1,
            "tilewidth": 8,
            "tileheight": 8,
            "tilesets": [{"firstgid": 1, "source": "set.tsj"}],
        },
        "layers": [{"type": "tilelayer", "encoding": "base64", "compression": compression, "data": data}],
    }
    assert rows_in(saved("a.json", json.dumps(as_json)), SOKOBAN) == [["@$."]]


@pytest.mark.parametrize(
    ("body", "row"),
    [
        (layer('<tile gid="3"/><tile gid="2147483652"/><tile gid="5"/>', encoding=""), "@$."),
        (layer("1,1,1") + layer("5,5,0") + f"<group>{layer('3,4,2')}</group>", "+*#"),
        (layer("3,4,5") + layer("3,0,0", 'visible="0"') + f'<group visible="0">{layer("0,0,0")}</group>', "@$."),
        (
            layer("1,1,5") + '<objectgroup><object gid="4" x="8" y="8" width="8" height="8"/>'
            '<object name="Player" x="3" y="3"/></objectgroup>',
            "@$.",
        ),
        (layer("1,1,1") + '<objectgroup><object gid="4" x="8" y="0" rotation="90"/></objectgroup>', "-$-"),
    ],
    ids=["xml tiles", "stacks", "hidden", "objects", "turned object"],
)
def test_layers_and_objects_are_laid_over_each_other(body, row):
    assert rows_in(tmx(body), SOKOBAN) == [[row]]


def test_an_infinite_map_is_cut_to_what_is_painted():
    chunks = '<chunk x="-2" y="4" width="2" height="2">0,0,0,3</chunk><chunk x="0" y="4" width="2" height="2">0,0,4,5'
    assert rows_in(tmx(layer(chunks + "</chunk>"), extra='infinite="1"'), SOKOBAN) == [["@$."]]


def test_empty_cells_are_open_in_a_sketch_and_otherwise_need_a_meaning():
    path = tmx(layer("3,0,5"))
    assert rows_in(path, SOKOBAN, blank="?") == [["@?."]]
    with pytest.raises(InputError, match=r'x=1, y=0 has no tile.*unpainted = "floor"'):
        read_levels(path, SOKOBAN)
    tile_map = load_tile_map(saved("tiles.toml", 'unpainted = "floor"'))
    assert rows_in(path, SOKOBAN, tile_map=tile_map) == [["@-."]]
    assert rows_in(path, SOKOBAN, tile_map=tile_map, blank="?") == [["@?."]]


def test_one_painted_entity_does_not_hide_another():
    with pytest.raises(InputError, match="share the cell at x=1, y=0"):
        read_levels(tmx(layer("1,4,5") + layer("0,3,0")), SOKOBAN)


def test_unknown_tiles_are_listed_until_a_tile_map_covers_them(cave):
    path = tmx(layer("2,5,2") + layer("7,12,0"), CAVE_TILES)
    with pytest.raises(InputError, match=r"1, 4, 6, 11 of tileset 'Cave'.*--tile-map.*floor, solid, player"):
        read_levels(path, SOKOBAN)
    assert rows_in(path, SOKOBAN, tile_map=cave) == [["@#-"]]
    assert guess_legend(path, LEGENDS, tile_map=cave) is SOKOBAN
    with pytest.raises(InputError, match=r"10 of tileset 'Cave'. Add them to tiles.toml"):
        read_levels(tmx(layer("11,1,1"), CAVE_TILES), SOKOBAN, tile_map=cave)


def test_a_tile_map_can_name_tilesets_and_layers_and_needs_no_tileset_file():
    tilesets = CAVE_TILES + '<tileset firstgid="50" name="Props"/>'
    path = tmx(layer("1,50,51", 'name="Logic" visible="0"') + layer("9,9,9", 'name="Art"'), tilesets)
    table = {"layers": ["Logic"], "tiles": {"player": 0, "crate": "Props:0", "target": ["Props:1..3"]}}
    assert rows_in(path, SOKOBAN, tile_map=load_tile_map(saved("tiles.json", json.dumps(table)))) == [["@$."]]
    with pytest.raises(InputError, match=r"cave\.tsx: there is no such tileset file"):
        read_levels(path, SOKOBAN)


def test_a_tile_map_does_not_renumber_our_own_tileset():
    tile_map = load_tile_map(saved("tiles.toml", 'layers = ["Logic"]\n[tiles]\nsolid = "0..9"'))
    assert rows_in(write("out", "tmx", SOKOBAN, [PUZZLE])[0], SOKOBAN, tile_map=tile_map) == [PUZZLE]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("solid =", "soild =", "Did you mean 'solid'"),
        ("ignore", "ignored", "Did you mean 'ignore'"),
        ("crate = 7", "crate = 4", "tile 4 is given to both solid and crate"),
        ("crate = 7", "crate = -1", "write tile ids as"),
        ("crate = 7", 'crate = "9..7"', "write tile ids as"),
        ("crate = 7", "crate = 12", "ids end at 11"),
        ("crate = 7", "", "needs a tile of the tileset for crate"),
        ("ignore", "format_version = 2\nignore", "Upgrade pcgrl"),
    ],
)
def test_a_mistake_in_a_tile_map_is_named(old, new, message, cave):
    with pytest.raises(InputError, match=f"tiles.toml.*{message}"):
        write("out", "tmj", SOKOBAN, [PUZZLE], tile_map=load_tile_map(saved("tiles.toml", TILE_MAP.replace(old, new))))


ZLIB = 'encoding="base64" compression="zlib"'


@pytest.mark.parametrize(
    ("body", "extra", "message"),
    [
        (layer("1,1"), "", "line 4: layer 'L' has 2 cells, but should have 3"),
        (layer("1,x,1"), "", "line 4: layer 'L' is damaged"),
        (layer("1,-1,1"), "", "line 4: layer 'L' is damaged"),
        (layer(packed(bytes(12), "zlib")[:-4], encoding=ZLIB), "", "line 4: layer 'L' is damaged"),
        (layer(packed(bytes(1 << 22), "zlib"), encoding=ZLIB), "", "line 4: layer 'L' has too many cells"),
        (layer("AAAA", encoding=ZLIB.replace("zlib", "zstd")), "", "line 4: .*'zstd'.* Tile Layer Format"),
        (layer('<chunk width="9999" height="9999"/>'), 'infinite="1"', "limit of 1,048,576 cells"),
        (layer("1,1,1"), 'orientation="hexagonal"', "line 2: the map is hexagonal"),
        ('<objectgroup>\n<object x="left"/></objectgroup>', "", "line 5: layers.0.objects.0.x: should be a"),
        ('<objectgroup><object template="a.tx"/></objectgroup>', "", "line 4: .*Detach"),
        ("<layer>", "", "line 5: this is not valid XML: mismatched tag"),
        ("<group>" * 40 + "</group>" * 40, "", "groups of layers may nest 32 deep"),
        ("<a/>" * 300_000, "", "limit of 300,000 XML tags"),
        ("<a>" * 5000, "", "line 4: XML elements may nest 64 deep"),
        ('<properties><property name="pcgrl-format" value="2"/></properties>', "", "Upgrade pcgrl"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_map_is_named_with_its_line_and_cause(body, extra, message):
    with pytest.raises(InputError, match=f"a.tmx.*{message}"):
        read_levels(tmx(body, extra=extra), SOKOBAN)


def test_an_old_doctype_is_read_but_entities_are_not():
    text = tmx(layer("3,4,5")).read_text()
    assert rows_in(saved("a.tmx", text.replace("\n", '\n<!DOCTYPE map SYSTEM "map.dtd">', 1)), SOKOBAN) == [["@$."]]
    swelling = text.replace("\n", '\n<!DOCTYPE map [<!ENTITY row "3,4,5">]>', 1).replace(">3,4,5<", ">&row;<")
    with pytest.raises(InputError, match=r"line 2: .*entities"):
        read_levels(saved("a.tmx", swelling), SOKOBAN)
