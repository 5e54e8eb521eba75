"""Where a Tiled map's key lies. The stored answers are where Tiled 1.8 draws it, and it is asked again if installed."""

import json
import os
import random
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from pcgrl import InputError
from pcgrl.levels.formats import load_tile_map
from tests.levels.samples import DUNGEON, ZELDA, read_levels, rows_in, saved, write
from tests.levels.test_tiled import needs_tiled, rasterized

SIDE = 6
ORTHOGONAL, ISOMETRIC = ("orthogonal", 32, 32), ("isometric", 64, 32)
KEY_GID, KEY_COLOUR = 2, (255, 0, 0)


def key_object(x, y, size=(32, 32), more="", layer=""):
    place = f'x="{x}" y="{y}" width="{size[0]}" height="{size[1]}"'
    return f'<objectgroup {layer}><object id="1" gid="{KEY_GID}" {place} {more}/></objectgroup>'


def tile_layer(gids, attributes=""):
    data = ",".join(map(str, gids))
    return f'<layer name="L" width="{SIDE}" height="{SIDE}" {attributes}><data encoding="csv">{data}</data></layer>'


def key_tile(x, y, attributes=""):
    return tile_layer([KEY_GID * (place == y * SIDE + x) for place in range(SIDE * SIDE)], attributes)


def map_of(grid, body, align="unspecified", offset=(0, 0), ground=""):
    """A floor, and the key in `body`. The floor's tile has a white pixel in its corner, by which the grid is found."""
    orientation, width, height = grid
    floor = Image.new("RGBA", (width, height))
    floor.putpixel((0, 0), (255, 255, 255, 255))
    floor.save("floor.png")
    Image.new("RGB", (width, height), KEY_COLOUR).save("key.png")
    size = f'tilewidth="{width}" tileheight="{height}"'

    def tileset(gid, name, picture, attributes="", inner=""):
        image = f'<image source="{picture}.png" width="{width}" height="{height}"/><tile id="0" type="{name}"/>'
        return f'<tileset firstgid="{gid}" name="{name}" {size} {attributes}>{inner}{image}</tileset>'

    keys = tileset(KEY_GID, "key", "key", f'objectalignment="{align}"', '<tileoffset x="{}" y="{}"/>'.format(*offset))
    layers = tile_layer([1] * SIDE * SIDE, ground) + body
    header = f'version="1.8" orientation="{orientation}" width="{SIDE}" height="{SIDE}" {size}'
    return saved("a.tmx", f"<map {header}>{tileset(1, 'empty', 'floor')}{keys}{layers}</map>")


def key_read(path):
    (rows,) = rows_in(path, ZELDA)
    (cell,) = [(x, y) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile == "K"]
    return cell


def key_drawn(path, grid):
    """The middle of the key's pixels, in cells."""
    (orientation, width, height), pixels = grid, rasterized(path)
    corners, key = (np.argwhere((pixels == colour).all(2))[:, ::-1] for colour in ((255,) * 3, KEY_COLOUR))
    x, y = (key.mean(0) + 0.5 - corners.min(0)) / (width, height)
    return (x, y) if orientation == "orthogonal" else (y + x - SIDE / 2, y - x + SIDE / 2)


def exported(path):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(["tiled", "--export-map", "json", path, "a.tmj"], env=environment, check=True, timeout=60)
    return "a.tmj"


def grouped(body, *offsets):
    for x, y in offsets:
        body = f'<group offsetx="{x}" offsety="{y}">{body}</group>'
    return body


CASES = {
    "layer offset": (ORTHOGONAL, key_object(32, 32, layer='offsetx="96"'), {}, (4, 0)),
    "nested groups": (ORTHOGONAL, grouped(key_object(32, 64, layer='offsety="32"'), (64, 0), (-32, 40)), {}, (2, 3)),
    "tile layer": (ORTHOGONAL, grouped(key_tile(1, 3, 'offsetx="60"'), (0, -32)), {}, (3, 2)),
    "nudged tile layer": (ORTHOGONAL, key_tile(2, 2, 'offsetx="-15" offsety="15"'), {}, (2, 2)),
    "layer moved by cells": (ORTHOGONAL, key_tile(1, 1, 'x="2" y="1"'), {}, (3, 2)),
    "ground moved": (ORTHOGONAL, key_object(96, 96), {"ground": 'offsetx="64" offsety="-32"'}, (1, 3)),
    "tile offset": (ORTHOGONAL, key_tile(2, 2), {"offset": (32, -64)}, (3, 0)),
    "scaled tile offset": (ORTHOGONAL, key_object(16, 112, (64, 64)), {"offset": (32, 16)}, (3, 3)),
    "top right": (ORTHOGONAL, key_object(96, 96), {"align": "topright"}, (2, 3)),
    "centre": (ORTHOGONAL, key_object(80, 112), {"align": "center"}, (2, 3)),
    "turned": (ORTHOGONAL, key_object(96, 96, (96, 32), 'rotation="90"'), {}, (3, 4)),
    "turned offset": (ORTHOGONAL, key_object(96, 96, more='rotation="180"'), {"offset": (32, 0)}, (1, 3)),
    "iso": (ISOMETRIC, key_object(96, 64, (64, 32)), {}, (2, 1)),
    "iso bottom": (ISOMETRIC, key_object(96, 64, (64, 32)), {"align": "bottom"}, (2, 1)),
    "iso nudged": (ISOMETRIC, key_object(95, 63, (64, 32)), {}, (2, 1)),
    "iso left": (ISOMETRIC, key_object(96, 96, (64, 32)), {"align": "left"}, (3, 2)),
    "iso turned": (ISOMETRIC, key_object(96, 96, (64, 32), 'rotation="180"'), {}, (3, 3)),
    "iso layer offset": (ISOMETRIC, key_object(96, 96, (64, 32), layer='offsetx="64"'), {}, (3, 1)),
    "iso tile layer": (ISOMETRIC, grouped(key_tile(2, 2), (-32, 48)), {}, (3, 4)),
    "iso tile offset": (ISOMETRIC, key_tile(2, 2), {"offset": (32, 16)}, (3, 2)),
}
each_case = pytest.mark.parametrize(("grid", "body", "options", "cell"), CASES.values(), ids=CASES)


@each_case
def test_the_key_lies_where_tiled_draws_it(grid, body, options, cell):
    assert key_read(map_of(grid, body, **options)) == cell


@pytest.mark.slow
@needs_tiled
@each_case
def test_tiled_agrees_with_the_stored_answers_and_its_json_reads_the_same(grid, body, options, cell):
    path = map_of(grid, body, **options)
    assert tuple(np.floor(key_drawn(path, grid))) == cell == key_read(exported(path))


@pytest.mark.slow
@needs_tiled
def test_random_objects_lie_where_tiled_draws_them():
    rng, compared = random.Random(0), 0
    aligns = ["unspecified", "center", "left", "right"]
    aligns += [edge + side for edge in ("top", "bottom") for side in ("left", "", "right")]
    for _ in range(24):
        grid, pair = (
            rng.choice([ORTHOGONAL, ISOMETRIC]),
            lambda low, high: (rng.randint(low, high), rng.randint(low, high)),
        )
        body = grouped(key_object(*pair(85, 110), pair(16, 40), f'rotation="{rng.randrange(360)}"'), pair(-20, 20))
        path = map_of(grid, body, rng.choice(aligns), pair(-12, 12))
        middle = np.array(key_drawn(path, grid))
        if (abs(middle - middle.round()) > 0.05).all():
            assert key_read(path) == tuple(np.floor(middle)), path.read_text()
            compared += 1
    assert compared > 15


def test_json_has_the_same_geometry():
    tiles = [{"id": 0, "type": "empty"}, {"id": 1, "type": "key", "imagewidth": 8, "imageheight": 8}]
    key = {"type": "objectgroup", "offsetx": 8, "objects": [{"gid": 2, "x": 0, "y": 8}]}
    table = {
        **{"width": 5, "height": 1, "tilewidth": 8, "tileheight": 8},
        "tilesets": [{"tilewidth": 8, "tileheight": 24, "tileoffset": {"x": 0, "y": 0}, "tiles": tiles}],
        "layers": [{"type": "tilelayer", "data": [1] * 5}, {"type": "group", "offsetx": 16, "layers": [key]}],
    }
    assert rows_in(saved("a.tmj", json.dumps(table)), ZELDA) == [["...K."]]


@pytest.mark.parametrize(
    ("grid", "shape", "cell"),
    [
        (ORTHOGONAL, 'x="32" y="32"><polygon points="0,0 96,0 96,32 0,32"/>', (2, 1)),
        (ORTHOGONAL, 'x="64" y="0" width="96" height="32" rotation="90">', (1, 1)),
        (ISOMETRIC, 'x="64" y="32" width="32" height="32">', (2, 1)),
        (ISOMETRIC, 'x="70" y="40"><point/>', (2, 1)),
    ],
)
def test_a_shape_lies_in_the_cell_that_holds_its_middle(grid, shape, cell):
    assert key_read(map_of(grid, f'<objectgroup><object name="key" {shape}</object></objectgroup>')) == cell


def test_a_large_tile_stays_in_its_cell_while_it_covers_it():
    path = map_of(ISOMETRIC, key_tile(2, 2), offset=(-32, 24))
    tall = path.read_text().replace('name="key" tilewidth="64" tileheight="32"', 'tilewidth="128" tileheight="96"')
    assert key_read(saved("a.tmx", tall)) == (2, 2)


def test_nothing_is_moved_off_the_map_in_silence():
    with pytest.raises(InputError, match=r"a\.tmx: an offset moves a tile of layer 'L' off the map, to x=6, y=0"):
        read_levels(map_of(ORTHOGONAL, key_tile(5, 0, 'offsetx="32"')), ZELDA)
    with pytest.raises(InputError, match="an object of layer '' lies off the map, at x=-2, y=0"):
        read_levels(map_of(ORTHOGONAL, key_object(-64, 32)), ZELDA)


@pytest.mark.parametrize("orientation", ["staggered", "hexagonal"])
def test_maps_without_a_square_grid_are_refused(orientation):
    with pytest.raises(InputError, match=f"the map is {orientation}"):
        read_levels(map_of((orientation, 32, 32), ""), ZELDA)


def test_cells_are_written_at_the_size_of_the_floor_and_not_of_the_tallest_image():
    heights = dict.fromkeys(ZELDA.tile_names, 16) | {"door": 48}
    tiles = "".join(
        f'<tile id="{index}"><image source="{name}.png" width="16" height="{height}"/></tile>'
        for index, (name, height) in enumerate(heights.items())
    )
    saved("coll.tsx", f'<tileset name="coll" tilewidth="16" tileheight="48" tilecount="8">{tiles}</tileset>')
    ids = "".join(f"{name} = {index}\n" for index, name in enumerate(heights))
    tile_map = load_tile_map(saved("coll.toml", f'tileset = "coll.tsx"\n[tiles]\n{ids}'))
    (path,) = write("a.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map)
    header = ElementTree.parse(path).getroot().attrib
    assert (header["tilewidth"], header["tileheight"]) == ("16", "16")
    assert rows_in(path, ZELDA, tile_map=tile_map) == [DUNGEON]
