from itertools import combinations

import numpy as np
from PIL import ImageColor

from pcgrl.envs.catalog import load_game
from pcgrl.levels.pictures import draw_level
from pcgrl.levels.sprites import FLOOR, SKY, VERMILION


def test_tiles_differ_without_colour():
    for game in ("zelda", "sokoban"):
        looks = load_game(game).looks
        greys = [
            np.asarray(draw_level(np.array([[tile]]), looks, 16).convert("L"), int)[4:-4, 4:-4]
            for tile in range(len(looks))
        ]
        assert min((abs(first - second) > 40).mean() for first, second in combinations(greys, 2)) > 0.15


def test_path_and_cursor_are_drawn_where_they_are():
    picture = draw_level(np.zeros((2, 3), int), ["floor"], 40, path=[(0, 1), (1, 1)], cursor=(2, 0))
    assert picture.size == (140, 100)
    colours = [picture.getpixel((10 + x, 10 + y)) for x, y in ((40, 60), (81, 20), (20, 20))]
    assert colours == [ImageColor.getrgb(colour) for colour in (SKY, VERMILION, FLOOR)]
