from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageColor

from pcgrl.levels.ground import ground_under
from pcgrl.levels.level import Legend, grid_from_rows, rows_from_grid
from pcgrl.levels.pictures import draw_level
from pcgrl.studio.art import Art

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


def test_a_tile_map_may_make_more_tiles_entities():
    assert under(",,, ,+, ,,,", entities="+") == ",,, ,,, ,,,"


def test_pictures_and_the_studio_show_that_ground():
    grid = grid_from_rows(["%.,,,", ".e,B,", "%.,,,"], CRYPT.characters)
    picture = draw_level(grid, CRYPT, 40)
    assert picture.getpixel((10 + 3 * 40 + 38, 51)) == ImageColor.getrgb(CARPET)
    assert picture.getpixel((10 + 40 + 2, 52)) == picture.getpixel((10 + 40 + 2, 12))
    ground = np.reshape(Art().layers(grid, CRYPT)[0], grid.shape)
    assert (ground[1, 1:] == ground[0, 1:]).all() and ground[1, 1] != ground[1, 3]


@pytest.mark.parametrize("look", ["lava", "water", "brick", "#ff4400"])
def test_no_grass_grows_under_an_obstacle(look):
    legend = Legend("volcano", ("air", "rock", "lava"), "-X^", ("sky", "ground", look), (), None, "-", "?")
    picture = draw_level(grid_from_rows(["-^", "XX"], "-X^"), replace(legend, special_terrain="X^"), 20)
    assert [red < green > blue for red, green, blue in map(picture.getpixel, [(15, 26), (35, 26)])] == [True, False]
