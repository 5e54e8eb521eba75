"""Maps that people draw with a corner set and Tiled's terrain brush, whose tiles lie on the map's cells."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import pcgrl
from pcgrl.levels.formats import load_tile_map
from tests.levels.samples import ZELDA, read_levels, rows_in, saved, write
from tests.levels.test_tiled import walled
from tests.levels.test_tiled_terrain import brushed, drawn_map, layers_of
from tests.levels.wang_sets import COLOURS, FIRST_WANG, THING_IDS, corner_ids, wang_map, wang_tileset

PLAYER, KEY, DOOR = 1, 2, 3


@pytest.fixture
def ids():
    return wang_tileset("corner", corner_ids())


def whole_map(path, tile_map, blank=None):
    (level,) = read_levels(path, ZELDA, tile_map, blank)
    return walled(level.rows) if level.border else level.rows


def regions(rows):
    """A label for each cell that is not wall."""
    labels = {(x, y): None for y, row in enumerate(rows) for x, tile in enumerate(row) if tile != "#"}
    for start in labels:
        stack = [start]
        while stack:
            x, y = cell = stack.pop()
            if cell in labels and labels[cell] is None:
                labels[cell] = start
                stack += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    return labels


def random_corners(rng, width, height):
    return walled(["".join(rng.choices(".#", [3, 1], k=width - 1)) for _ in range(height - 1)])


def test_each_tile_is_a_cell_and_a_wall_one_corner_thick_holds(ids):
    path = drawn_map(brushed(walled(["..#..."] * 3), ids))
    assert whole_map(path, wang_map()) == ["#######", "#.##..#", "#.##..#", "#######"]


def test_a_passage_one_corner_wide_stays_open(ids):
    path = drawn_map(brushed(walled([".......", "..###..", "..###.."]), ids))
    assert whole_map(path, wang_map()) == ["########", "#......#", "#.####.#", "########"]


def test_floors_are_joined_in_the_level_exactly_where_they_are_in_the_picture(ids):
    rng, tile_map, compared = random.Random(0), wang_map(), 0
    for _ in range(30):
        corners = random_corners(rng, 12, 9)
        rows = whole_map(drawn_map(brushed(corners, ids)), tile_map)
        assert (len(rows[0]), len(rows)) == (12, 9)
        read, drawn = regions(rows), regions(corners)
        pairs = {(read[cell], drawn[cell]) for cell in read}
        assert len(pairs) == len(set(read.values())) == len(set(drawn.values()))
        compared += len(pairs) > 1
    assert compared > 10


def test_an_entity_on_the_edge_of_a_wall_joins_the_floor_that_its_tile_shows(ids):
    ground, things = brushed(walled(["..#..."] * 3), ids), [[0] * 7 for _ in range(4)]
    things[0][0], things[1][3], things[3][5] = PLAYER, KEY, DOOR
    assert whole_map(drawn_map(ground, things), wang_map()) == ["#######", "#@#K..#", "#.##..#", "#####D#"]


def test_a_sketch_is_open_where_it_has_no_terrain(ids):
    ground = [[*row, 0, 0] for row in brushed(["#..", "#.."], ids)]
    assert rows_in(drawn_map(ground), ZELDA, tile_map=wang_map(), blank="?") == [["#.??"]]


def test_whatever_is_written_over_a_sketch_reads_back_and_no_layer_is_moved(ids):
    rng = random.Random(1)
    for number in range(20):
        ground = [[*row[:7], 0, 0, 0] for row in brushed(random_corners(rng, 10, 8), ids)]
        tile_map = replace(wang_map(top="objects = true" if number % 2 else ""), sketch=drawn_map(ground))
        sketch = whole_map(tile_map.sketch, tile_map, "?")
        rows = [
            "".join(rng.choice("..##K") if tile == "?" or rng.random() < 0.1 else tile for tile in row)
            for row in sketch
        ]
        (path,) = write(f"{number}.tmj", None, ZELDA, [rows], tile_map=tile_map, tiled_wall=False)
        assert whole_map(path, tile_map) == rows and "offsetx" not in path.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("is_embedded", [False, True])
def test_a_furnished_map_comes_back_with_its_own_size_and_tiles(is_embedded):
    rooms = ["." * 14 + "###" + "." * 14] * 9
    corners = walled([*rooms, *["." * 31] * 5, *rooms])
    ground = brushed(corners, wang_tileset("corner", corner_ids(), suffix="tsj"))
    table = json.loads(drawn_map(ground).read_text()) | {"tilesets": [{"firstgid": 1, "source": "art/cave.tsj"}]}
    wang_map(suffix="tsj")
    if is_embedded:
        table["tilesets"] = [json.loads(Path("art/cave.tsj").read_text()) | {"firstgid": 1}]
        saved("tiles.toml", f"[tiles]\n{THING_IDS}{COLOURS}")
    saved("mine.tmj", json.dumps(table))
    (level,) = pcgrl.generate(
        game="zelda_ctrl", sketch="mine.tmj", furnish=True, tile_map="tiles.toml", out="out.tmj", seed=0, timeout=300
    )
    found, layers = json.loads(Path("out.tmj").read_text()), layers_of("out.tmj")
    assert (found["width"], found["height"]) == (32, 24) and not any("offsetx" in each for each in layers.values())
    assert layers["terrain"]["data"] == [gid for row in ground for gid in row]
    under_things = {
        under for under, thing in zip(layers["terrain"]["data"], layers["things"]["data"], strict=True) if thing
    }
    assert under_things == {FIRST_WANG + 16}
    assert rows_in("out.tmj", ZELDA, tile_map=load_tile_map("tiles.toml")) == [level.rows]
