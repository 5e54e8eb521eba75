import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageColor

from pcgrl.levels.ground import ground_under
from pcgrl.levels.level import Legend, grid_from_rows, rows_from_grid
from pcgrl.levels.pictures import draw_level
from pcgrl.studio.art import SpriteTable
from tests.styles.reference import CORNERS, SIDES, tiles_of

CARPET = "#8b2030"
_TILES = {
    "%": ("hedge", "#2e7d32"),
    ".": ("floor", "floor"),
    "#": ("wall", "wall"),
    ",": ("carpet", CARPET),
    "~": ("water", "water"),
    "^": ("lava", "lava"),
    "+": ("door", "#c8a060"),
    "i": ("ice", "ice"),
    "B": ("boss", "ogre"),
    "e": ("enemy", "skull"),
    "k": ("key", "#ffff00"),
    "S": ("skater", "ogre on ice"),
}
NAMES, LOOKS = zip(*_TILES.values(), strict=True)
CRYPT = Legend("crypt", NAMES, "".join(_TILES), LOOKS, ("SBi",), "#", ".", "?", pieces="Bk", special_terrain="%#")


def under(level, legend=CRYPT, entities=""):
    grid = grid_from_rows(level.split(), legend.characters)
    return " ".join(rows_from_grid(ground_under(grid, legend, entities), legend.characters))


@pytest.mark.parametrize(
    ("level", "ground"),
    [
        ("..,,, .e,B, ..,,,", "..,,, ..,,, ..,,,"),
        (".,,,,, .,eee, .,eBe, .,eee, .,,,,,", ".,,,,, .,,,,, .,,,,, .,,,,, .,,,,,"),
        ("..... .B,,. .,,,. .,,,. .....", "..... .,,,. .,,,. .,,,. ....."),
        ("..... ,,B,, ..... .....", "..... ,,,,, ..... ....."),
        ("... ~B~ ~,~ ~,~ ...", "... ~,~ ~,~ ~,~ ..."),
        (",,, #B# #.# ...", ",,, #.# #.# ..."),
        (".#k, .#,,", ".#,, .#,,"),
        ("^^^, ~e%, ###,", "^^^, ~.%, ###,"),
        (",,# #e# ,#, ,,,", ",,# #,# ,#, ,,,"),
        (",#, #e# ,#, ,,,", ",#, #.# ,#, ,,,"),
        ("### #e+ ###", "### #.+ ###"),
        ("iiii iBSi iiii", "iiii i.ii iiii"),
        ("eB", ".."),
    ],
    ids=[
        *("two floors", "a cluster", "a rug's corner", "a narrow road", "a bridge's end", "a doorway"),
        *("a piece that fills its cell", "hazards"),
        *("an alcove", "carpet only past corners", "a lone door", "a stack's bottom", "no ground"),
    ],
)
def test_entities_stand_on_the_walkable_ground_around_them(level, ground):
    assert under(level) == ground


def plainly_under(rows):
    """For CRYPT's walls, its three walkable grounds and two of its entities."""
    cells = tiles_of(rows)

    def around(cell, steps):
        return [cells.get((cell[0] + dx, cell[1] + dy)) for dx, dy in steps]

    patches = {tile for cell, tile in cells.items() if tile in around(cell, SIDES + CORNERS)}
    sizes = Counter(cells.values())
    grounds = sorted((tile for tile in ".,+" if tile == "." or tile in patches), key=lambda tile: -sizes[tile])

    def merit(cell, tile):
        sides, corners = around(cell, SIDES).count(tile), around(cell, CORNERS).count(tile)
        is_passage = any(set(around(cell, steps)).isdisjoint(grounds) for steps in (SIDES[::2], SIDES[1::2]))
        return sides, grounds.index(tile) if sides == 2 else -corners if is_passage else corners

    while rim := [cell for cell, tile in cells.items() if tile in "eB" and set(around(cell, SIDES)) & set(grounds)]:
        cells |= {cell: max(grounds, key=lambda tile, cell=cell: merit(cell, tile)) for cell in rim}
    return ["".join(cells[x, y] for x in range(len(row))) for y, row in enumerate(rows)]


def test_random_levels_get_the_ground_of_plain_python():
    rng = random.Random(0)
    for _ in range(300):
        tiles, width = rng.choice(["..,,+#eB", ".,+#eeeeBB", ".,,,##e"]), rng.randint(1, 9)
        rows = ["".join(rng.choices(tiles, k=width)) for _ in range(rng.randint(1, 9))]
        assert under(" ".join(rows)) == " ".join(plainly_under(rows)).replace("e", ".").replace("B", "."), rows


def test_a_picture_with_one_kind_of_ground_needs_no_kernel(monkeypatch):
    monkeypatch.delattr("pcgrl.levels.ground.fill_ground")
    assert draw_level(grid_from_rows(["#.e", ".B~"], CRYPT.characters), CRYPT, 8).width > 24
    with pytest.raises(NameError):
        draw_level(grid_from_rows(["#.e", ",,~"], CRYPT.characters), CRYPT, 8)


def test_a_tile_map_may_make_more_tiles_entities():
    assert under(",,, ,+, ,,,", entities="+") == ",,, ,,, ,,,"


def test_pictures_and_the_studio_show_that_ground():
    grid = grid_from_rows(["%.,,,", ".e,B,", "%.,,,"], CRYPT.characters)
    picture = draw_level(grid, CRYPT, 40)
    assert picture.getpixel((10 + 3 * 40 + 38, 51)) == ImageColor.getrgb(CARPET)
    assert picture.getpixel((10 + 40 + 2, 52)) == picture.getpixel((10 + 40 + 2, 12))
    ground = np.reshape(SpriteTable().layers(grid, CRYPT)[0], grid.shape)
    assert (ground[1, 1:] == ground[0, 1:]).all() and ground[1, 1] != ground[1, 3]


@pytest.mark.parametrize("look", ["lava", "water", "brick", "#ff4400"])
def test_no_grass_grows_under_an_obstacle(look):
    legend = Legend("volcano", ("air", "rock", "lava"), "-X^", ("sky", "ground", look), (), None, "-", "?")
    picture = draw_level(grid_from_rows(["-^", "XX"], "-X^"), replace(legend, special_terrain="X^"), 20)
    assert [red < green > blue for red, green, blue in map(picture.getpixel, [(15, 26), (35, 26)])] == [True, False]
