"""Tilesets with Wang sets, whose pictures show their colours: a tile is 3x3 blocks, each of them one spot's colour."""

import json
import os
import subprocess
from itertools import product

import numpy as np
from PIL import Image

from pcgrl.levels.formats import load_tile_map
from tests.levels.samples import saved

BLOCK, SIZE = 4, 12
ROCK, SAND = 1, 2
PAINTS = {0: (0, 0, 0, 0), ROCK: (60, 60, 80, 255), SAND: (230, 210, 150, 255)}
# Row and column of each place in a Wang id.
BLOCKS = [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]
THINGS = ("player", "key", "door", "bat", "scorpion", "spider")
PILLAR, FLOOR = len(THINGS), len(THINGS) + 1
FIRST_WANG = FLOOR + 1
THING_IDS = "".join(f"{name} = {index}\n" for index, name in enumerate(THINGS))
COLOURS = '[wang]\ncolors = { solid = "Rock", empty = "Sand" }\n'


def corner_ids(other=SAND):
    return [[0, a, 0, b, 0, c, 0, d] for a, b, c, d in product((ROCK, other), repeat=4)]


def edge_ids(other=SAND):
    return [[a, 0, b, 0, c, 0, d, 0] for a, b, c, d in product((ROCK, other), repeat=4)]


def blob_ids(own=ROCK, other=SAND):
    """The 47 in which a corner has the colour only if both of its edges do."""
    ids = map(list, product((own, other), repeat=8))
    return [
        each for each in ids if all(each[i - 1] == each[(i + 1) % 8] == own for i in (1, 3, 5, 7) if each[i] == own)
    ]


def without_diagonals(ids):
    return [each for each in ids if not each[1] == each[5] != each[3] == each[7]]


def one_of_each_turn(ids):
    return [each for each in ids if each == min(each[turn:] + each[:turn] for turn in (0, 2, 4, 6))]


def picture(kind, wang_id, own):
    tile = np.zeros((SIZE, SIZE, 4), np.uint8)
    if kind == "corner":
        for colour, (row, column) in zip(wang_id[1::2], BLOCKS[1::2], strict=True):
            tile[row * 3 : row * 3 + 6, column * 3 : column * 3 + 6] = PAINTS[colour]
        return tile
    blocks = dict(zip(BLOCKS, wang_id, strict=True)) | {(1, 1): own if own in wang_id else max(wang_id)}
    for (row, column), colour in blocks.items():
        tile[row * BLOCK : (row + 1) * BLOCK, column * BLOCK : (column + 1) * BLOCK] = PAINTS[colour]
    return tile


def wang_tileset(kind, ids, *, turns=(), probabilities=(), own=ROCK, suffix="tsx"):
    """Saves art/cave.tsx or .tsj. Returns the Wang id of each tile."""
    ids = dict(enumerate((each for each in ids if any(each)), FIRST_WANG))
    plain = np.zeros((FIRST_WANG, SIZE, SIZE, 4), np.uint8)
    for index in range(len(THINGS)):
        plain[index, 5:7, 5:7] = (255, 40 * index, 0, 255)
    plain[[PILLAR, FLOOR]] = PAINTS[SAND]
    plain[PILLAR, BLOCK:-BLOCK, BLOCK:-BLOCK] = PAINTS[ROCK]
    strip = np.hstack([*plain, *(picture(kind, each, own) for each in ids.values())])
    Image.fromarray(strip).save(saved("art/cave.png", b""))
    count = FIRST_WANG + len(ids)
    head = {"name": "Cave", "tilewidth": SIZE, "tileheight": SIZE, "tilecount": count, "columns": count}
    if suffix == "tsj":
        tiles = [{"tileid": tile, "wangid": each} for tile, each in ids.items()]
        parts = {
            "image": "cave.png",
            "transformations": dict.fromkeys(turns, True),
            "tiles": [{"id": tile, "probability": chance} for tile, chance in probabilities],
            "wangsets": [
                {"name": "Walls", "type": kind, "colors": [{"name": "Rock"}, {"name": "Sand"}], "wangtiles": tiles}
            ],
        }
        saved("art/cave.tsj", json.dumps(head | parts))
        return ids
    lines = [
        "<tileset " + " ".join(f'{key}="{value}"' for key, value in head.items()) + ">",
        "<transformations " + " ".join(f'{turn}="1"' for turn in turns) + "/>",
        f'<image source="cave.png" width="{count * SIZE}" height="{SIZE}"/>',
        *(f'<tile id="{tile}" probability="{chance}"/>' for tile, chance in probabilities),
        f'<wangsets><wangset name="Walls" type="{kind}" tile="-1">',
        *(f'<wangcolor name="{name}" color="#ff0000" tile="-1" probability="1"/>' for name in ("Rock", "Sand")),
        *(f'<wangtile tileid="{tile}" wangid="{",".join(map(str, each))}"/>' for tile, each in ids.items()),
        "</wangset></wangsets></tileset>",
    ]
    saved("art/cave.tsx", "\n".join(lines))
    return ids


def wang_map(tiles="", wang=COLOURS, suffix="tsx", top=""):
    return load_tile_map(
        saved("tiles.toml", f'tileset = "art/cave.{suffix}"\n{top}\n[tiles]\n{THING_IDS}{tiles}\n{wang}')
    )


def saved_by_tiled(path, name):
    command = ["tiled", "--export-map", "tmx" if name.endswith(".tmx") else "json", path, name]
    private = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": os.path.realpath("settings")}
    subprocess.run(command, env=os.environ | private, check=True, timeout=60, capture_output=True)
    return name
