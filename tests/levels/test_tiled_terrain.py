"""Walls drawn through a Wang set. Tiled's renderer judges whether they join."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from pcgrl import InputError
from pcgrl.levels.formats import LevelWriter
from tests.levels.samples import DUNGEON, ZELDA, level_of, read_levels, rows_in, saved, write
from tests.levels.test_tiled import both_formats, needs_tiled, rasterized, walled
from tests.levels.wang_sets import (
    BLOCK,
    COLOURS,
    FIRST_WANG,
    FLOOR,
    PAINTS,
    PILLAR,
    ROCK,
    SAND,
    SIZE,
    blob_ids,
    corner_ids,
    edge_ids,
    one_of_each_turn,
    saved_by_tiled,
    wang_map,
    wang_tileset,
    without_diagonals,
)

LONE_WALL, PLAIN_FLOOR = f"solid = {PILLAR}\n", f"empty = {FLOOR}\n"
ROCK_ONLY = '[wang]\ncolors = { solid = "Rock" }\n'
UPRIGHT = [each for each in corner_ids() if (each[1], each[3]) <= (each[7], each[5])]
# The type, the ids, the tileset's options, and the tile map's [tiles] and [wang].
WHOLE = {
    "corner": ("corner", corner_ids(), {}, "", COLOURS),
    "clear corner": ("corner", corner_ids(0), {}, PLAIN_FLOOR, ROCK_ONLY),
    "turned corner": ("corner", one_of_each_turn(corner_ids()), {"turns": ["rotate"]}, "", COLOURS),
    "mirrored corner": ("corner", UPRIGHT, {"turns": ["hflip"]}, "", COLOURS),
    "edge": ("edge", edge_ids(), {}, LONE_WALL, COLOURS),
    "blob": ("mixed", blob_ids(), {}, LONE_WALL, COLOURS),
    "clear blob": ("mixed", blob_ids(other=0), {}, LONE_WALL + PLAIN_FLOOR, ROCK_ONLY),
    "turned blob": ("mixed", one_of_each_turn(blob_ids()), {"turns": ["rotate", "vflip"]}, LONE_WALL, COLOURS),
}
OTHERS = {
    "no diagonals": ("corner", without_diagonals(corner_ids()), {}, "", COLOURS),
    "clear, no diagonals": ("corner", without_diagonals(corner_ids(0)), {}, PLAIN_FLOOR, ROCK_ONLY),
    "three corners": ("corner", [corner_ids()[index] for index in (0, 3, 15)], {}, "", COLOURS),
    "whole cells": ("corner", corner_ids(), {}, "", COLOURS + "dual_grid = false"),
    "no lone wall": ("edge", edge_ids(), {}, "", COLOURS),
    "half a blob": ("mixed", blob_ids()[::2], {}, "", COLOURS),
    "carved": ("mixed", blob_ids(SAND, ROCK), {"own": SAND}, "", COLOURS + 'background = "solid"'),
}


def tile_map_of(name, suffix="tsx", top=""):
    kind, ids, options, tiles, wang = (WHOLE | OTHERS)[name]
    wang_tileset(kind, ids, suffix=suffix, **options)
    return wang_map(tiles, wang, suffix, top)


def cave(rng, width, height):
    return ["".join(rng.choices(ZELDA.characters, [12, 14, *[1] * 6], k=width)) for _ in range(height)]


def layers_of(path):
    return {layer["name"]: layer for layer in json.loads(Path(path).read_text())["layers"]}


@pytest.mark.parametrize("name", WHOLE | OTHERS)
@pytest.mark.parametrize(("format", "suffix", "top"), [("tmx", "tsx", ""), ("tmj", "tsj", "objects = true")])
def test_any_level_reads_back_and_only_what_cannot_be_drawn_is_reported(name, format, suffix, top, caplog):
    rng, tile_map = random.Random(1), tile_map_of(name, suffix, top)
    batch = [cave(rng, rng.randint(1, 7), rng.randint(1, 7)) for _ in range(12)] + [["#.#.", ".#.#"] * 2, ["."], ["#"]]
    paths = write("out", format, ZELDA, batch, tile_map=tile_map)
    assert len(caplog.records) == ("lacks a tile for" in caplog.text) == (name in OTHERS)
    caplog.clear()
    assert [rows_in(path, ZELDA, tile_map=tile_map)[0] for path in paths] == batch and not caplog.text
    bare = [["#@.#", "..##", "#.K."], ["#", ".", "#"], [".#"]]
    paths = write("bare", format, ZELDA, bare, tile_map=tile_map, tiled_wall=False)
    assert [rows_in(path, ZELDA, tile_map=tile_map)[0] for path in paths] == bare


@pytest.mark.slow
@needs_tiled
@pytest.mark.parametrize("name", WHOLE)
def test_tiled_draws_walls_that_join_and_saves_the_same_level(name):
    rows, tile_map, kind = cave(random.Random(2), 20, 16), tile_map_of(name), WHOLE[name][0]
    (path,) = write("a.tmx", None, ZELDA, [rows], tile_map=tile_map)
    is_wall = np.array([[tile == "#" for tile in row] for row in walled(rows)])
    height, width = is_wall.shape
    is_rock = (rasterized(path) == PAINTS[ROCK][:3]).all(axis=2)[: height * SIZE, : width * SIZE]
    if kind == "corner":
        expected = np.kron(is_wall, np.ones((SIZE, SIZE), bool))
    else:
        around, blocks = np.pad(is_wall, 1, constant_values=True), np.zeros((height * 3, width * 3), bool)
        for row, column in np.ndindex(3, 3):
            touching = [around[y : y + height, x : x + width] for y in {1, row} for x in {1, column}]
            blocks[row::3, column::3] = np.all(touching, axis=0) & (kind == "mixed" or 1 in (row, column))
        expected = np.kron(blocks, np.ones((BLOCK, BLOCK), bool))
    assert np.array_equal(is_rock, expected)
    assert rows_in(saved_by_tiled(path, "again.json"), ZELDA, tile_map=tile_map) == [rows]


def test_tiles_come_as_often_as_their_probabilities_say_and_follow_the_seed():
    sand = corner_ids()[-1]
    common, rare, never, cactus = range(FIRST_WANG + 15, FIRST_WANG + 19)
    wang_tileset("corner", [*corner_ids(), *[sand] * 3], probabilities=[(rare, 0.25), (never, 0)])
    tile_map, rows = wang_map(top=f"ignore = {cactus}"), ["." * 41] * 41
    with LevelWriter("out", "tmj", ZELDA, count=3, tile_map=tile_map) as writer:
        for seed in (1, 1, 2):
            writer.add(level_of(ZELDA, rows, seed=seed))
    first, same, other = (layers_of(path)["terrain"]["data"] for path in writer.paths)
    counts = Counter(gid - 1 for gid in first)
    assert first == same != other and counts[never] == counts[cactus] == 0
    assert counts[common] + counts[rare] == 1600 and 270 < counts[rare] < 370


@pytest.mark.parametrize(
    ("turns", "has_flips"), [([], False), (["hflip"], True), (["hflip", "preferuntransformed"], False)]
)
def test_tiles_are_flipped_only_as_the_tileset_allows(turns, has_flips):
    wang_tileset("corner", corner_ids(), turns=turns)
    (path,) = write("a.tmj", None, ZELDA, [cave(random.Random(3), 8, 8)], tile_map=wang_map())
    assert {gid >> 28 for gid in layers_of(path)["terrain"]["data"]} == ({0, 8} if has_flips else {0})


def brushed(corners, ids):
    """The gids that Tiled's terrain brush leaves, for these corners."""
    tiles, colour = {tuple(each[1::2]): tile + 1 for tile, each in ids.items()}, {"#": ROCK, ".": SAND}
    return [
        [
            tiles[tuple(colour[corners[y + down][x + right]] for right, down in ((1, 0), (1, 1), (0, 1), (0, 0)))]
            for x in range(len(corners[0]) - 1)
        ]
        for y in range(len(corners) - 1)
    ]


def drawn_map(*layers):
    size = {"width": len(layers[0][0]), "height": len(layers[0]), "tilewidth": SIZE, "tileheight": SIZE}
    data = [{"type": "tilelayer", "name": "L", "data": [gid for row in rows for gid in row]} for rows in layers]
    return saved("mine.tmj", json.dumps(size | {"tilesets": [{"source": "art/cave.tsx"}], "layers": data}))


def test_later_strokes_of_the_brush_count_and_tiles_that_do_not_join_are_reported(caplog):
    ids, tile_map = wang_tileset("corner", corner_ids()), wang_map()
    (path,) = write("a.tmj", None, ZELDA, [["@#.", ".#K"]], tile_map=tile_map)
    found = json.loads(path.read_text())
    terrain = next(layer for layer in found["layers"] if layer["name"] == "terrain")
    edited = ["#####", "#..##", "#.#..", "#####"]
    terrain["data"] = [gid for row in brushed(edited, ids) for gid in [*row, 0]] + [0] * 5
    assert rows_in(saved(path, json.dumps(found)), ZELDA, tile_map=tile_map) == [["#####", "#@.##", "#.#K.", "#####"]]
    assert not caplog.text
    terrain["data"][6] = FIRST_WANG + 1
    read_levels(saved(path, json.dumps(found)), ZELDA, tile_map)
    assert "do not join at 3 corner(s)" in caplog.text


@both_formats
def test_a_tile_maps_layers_do_not_hide_ours(format):
    tile_map = tile_map_of("corner", top='layers = ["terrain"]')
    assert rows_in(write("out", format, ZELDA, [DUNGEON], tile_map=tile_map)[0], ZELDA, tile_map=tile_map) == [DUNGEON]


def test_colours_with_the_names_of_tiles_need_no_table():
    wang_tileset("corner", corner_ids())
    saved("art/cave.tsx", Path("art/cave.tsx").read_text().replace("Rock", "Walls").replace("Sand", "Empty"))
    tile_map = wang_map(wang="[wang]")
    assert rows_in(write("a.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map)[0], ZELDA, tile_map=tile_map) == [DUNGEON]


@pytest.mark.parametrize(
    ("wang", "message"),
    [
        ('[wang]\nset = "Wals"', "Unknown Wang set 'Wals'. Did you mean 'Walls'"),
        ("[wang]", "needs a color for a tile such as solid. The set has: Rock, Sand"),
        ('[wang]\ncolors = { solid = "Brick" }', "Unknown Wang color 'Brick'"),
        ('[wang]\ncolors = { stone = "Rock" }', "Unknown zelda_ctrl tile 'stone'"),
        ('[wang]\ncolors = { solid = "Rock", empty = "Rock" }', "given to two tiles"),
        (ROCK_ONLY, "needs a tile of the tileset for empty"),
        ("[wang]\ncolours = {}", "Did you mean 'colors'"),
    ],
)
def test_a_wrong_choice_is_refused_before_any_file_is_written(wang, message):
    wang_tileset("corner", corner_ids())
    with pytest.raises(InputError, match=message):
        write("out", "tmx", ZELDA, [DUNGEON], tile_map=wang_map(wang=wang))
    assert not Path("out").exists()


def test_a_set_from_an_old_tiled_matters_only_if_it_is_asked_for():
    wang_tileset("corner", corner_ids())
    text = (
        Path("art/cave.tsx")
        .read_text()
        .replace("wangcolor", "wangcornercolor")
        .replace("0,1,0,1,0,1,0,1", "0x10101010")
    )
    saved("art/cave.tsx", text)
    plain = wang_map(LONE_WALL + PLAIN_FLOOR, wang="")
    assert rows_in(write("a.tmx", None, ZELDA, [DUNGEON], tile_map=plain)[0], ZELDA, tile_map=plain) == [DUNGEON]
    with pytest.raises(InputError, match="save the tileset again"):
        write("b.tmx", None, ZELDA, [DUNGEON], tile_map=wang_map())


def test_terrain_without_a_wang_table_says_what_to_add():
    path = drawn_map(brushed(["##", "#."], wang_tileset("corner", corner_ids())))
    with pytest.raises(InputError, match=r"\[wang\] which colors of 'Cave'"):
        read_levels(path, ZELDA)
