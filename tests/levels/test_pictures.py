import re
from itertools import combinations

import numpy as np
import pytest
from PIL import ImageChops, ImageColor

from pcgrl.games.catalog import load_game
from pcgrl.levels.level import Legend, grid_from_rows
from pcgrl.levels.palette import FLOOR, GRASS, SKY, VERMILION
from pcgrl.levels.pictures import captioned, draw_level, draw_rows, sheet_layout, tile_size, tile_strip
from pcgrl.levels.sprites import LOOK_NAMES, check_look, sprite
from pcgrl.levels.terminal import PATH_MARK, ansi_level, plain_level, without_colour
from tests.levels.samples import COURSE, PLATFORMER


def legend_of(looks):
    characters = "abcdefghij"[: len(looks)]
    return Legend("", tuple(characters), characters, tuple(looks), (), wall=None, floor="a", blank="")


def test_tiles_differ_without_colour():
    for game in ("zelda", "sokoban"):
        looks = load_game(game).looks
        greys = [
            np.asarray(draw_level(np.array([[tile]]), legend_of(looks), 16).convert("L"), int)[4:-4, 4:-4]
            for tile in range(len(looks))
        ]
        assert min((abs(first - second) > 40).mean() for first, second in combinations(greys, 2)) > 0.15


def test_path_and_cursor_are_drawn_where_they_are():
    picture = draw_level(np.zeros((2, 3), int), legend_of(["floor"]), 40, path=[(0, 1), (1, 1)], cursor=(2, 0))
    assert picture.size == (140, 100)
    colours = [picture.getpixel((10 + x, 10 + y)) for x, y in ((40, 60), (81, 20), (20, 20))]
    assert colours == [ImageColor.getrgb(colour) for colour in (SKY, VERMILION, FLOOR)]


def cell(picture, x, y, size):
    left, top = size // 4 + x * size, size // 4 + y * size
    return np.asarray(picture, int)[top : top + size, left : left + size]


def course(rows, size, **marks):
    return draw_level(grid_from_rows(rows, PLATFORMER.characters), PLATFORMER, size, **marks)


def test_no_two_entities_share_a_silhouette():
    shapes = {name: np.asarray(sprite(name, 32))[..., 3] > 127 for name in LOOK_NAMES}
    entities = [name for name in LOOK_NAMES if not check_look(name).is_ground]
    assert all(shapes[name].all() for name in LOOK_NAMES if name not in entities)
    for first, second in combinations(entities, 2):
        assert (shapes[first] != shapes[second]).mean() > 0.04, (first, second)


@pytest.mark.parametrize(
    ("looks", "colour"),
    [(["wall", "#123456", "coin"], "#123456"), (["grass", "floor", "coin"], GRASS), (["wall", "key", "coin"], FLOOR)],
)
def test_entities_stand_on_the_games_own_ground(looks, colour):
    expected = ImageColor.getrgb(colour)
    assert tuple(cell(draw_level(np.array([[2]]), legend_of(looks), 40), 0, 0, 40)[3, 3]) == expected
    assert tile_strip(looks, 40).getpixel((83, 3)) == expected


def test_grass_grows_only_on_top():
    picture = course(["---", "-X-", "XXX"], 20)
    grassy = [
        [red < green > blue for red, green, blue in (cell(picture, x, y, 20)[1, 10] for x in range(3))]
        for y in range(3)
    ]
    assert grassy == [[False, False, False], [False, True, False], [True, False, True]]


def test_pipes_pair_off_from_the_left_and_have_a_lip_on_top():
    picture = course(["TTTTT-T", "TTTTT-T"], 40)

    def is_sky(x, y, column):
        return cell(picture, x, y, 40)[10, column, 2] > 230

    assert [is_sky(x, 1, 1) for x in range(7)] == [True, False, True, False, True, True, True]
    assert [is_sky(x, 1, 38) for x in range(7)] == [False, True, False, True, True, True, True]
    assert [is_sky(x, 0, 1) for x in range(7)] == [False] * 5 + [True, False]


def test_a_route_runs_diagonally_and_is_cut_at_the_edge():
    path = [(-2, 2), (-1, 2), (0, 2), (0, 2), (1, 1), (2, 0), (2, -5), (5, -5)]
    plain, drawn = course(["----"] * 3, 40), course(["----"] * 3, 40, path=path)
    for x, y in ((10, 110), (50, 90), (90, 50), (110, 10)):
        assert drawn.getpixel((x, y)) == ImageColor.getrgb(VERMILION)
    assert (cell(drawn, 0, 0, 40) == cell(plain, 0, 0, 40)).all()
    left, top, _, _ = ImageChops.difference(plain, drawn).getbbox()
    assert (left, top) == (10, 10)


def test_a_terminal_marks_a_route_on_sky_and_keeps_tiles_legible():
    grid = grid_from_rows(COURSE, PLATFORMER.characters)
    text = ansi_level(grid, PLATFORMER.characters, PLATFORMER.looks, [(-2, 1), (0, 1), (1, 0), (2, -1)])
    assert [row[::2] for row in without_colour(text).split("\n")] == COURSE
    assert without_colour(text).count(PATH_MARK) == 2
    colours = np.array(re.findall(r"38;2;(\d+);(\d+);(\d+);48;2;(\d+);(\d+);(\d+)m", text), int).reshape(4, 10, 2, 3)
    assert (abs(np.diff(colours @ [0.3, 0.59, 0.11])) > 90).all()
    assert (colours[0, 1, 1] != colours[0, 0, 1]).any()


@pytest.mark.parametrize("looks", [["lava", "floor"], ["#ff4400", "sky"]])
def test_a_route_in_a_terminal_hides_no_lava(looks):
    grid, path = np.array([[1, 0, 0, 1]]), [(0, 0), (1, 0)]
    assert plain_level(grid, "^.", looks, path) == "\N{BULLET} ^\N{BULLET}^ . "
    papers = re.findall(r"48;2;([\d;]+)m", ansi_level(grid, "^.", looks, path))
    assert papers[1] == papers[2] and len(set(papers)) == 3


@pytest.mark.parametrize("shape", [(14, 50), (14, 114), (14, 202), (14, 1024), (58, 1024)])
def test_strips_are_drawn_at_a_readable_size(shape):
    picture = draw_rows(["-" * shape[1]] * shape[0], PLATFORMER)
    assert picture.width < 8300 and picture.height >= 8 * shape[0]
    if shape[1] > 100:
        assert tile_size(shape, 200) == 8
        assert captioned(picture, "text").height < 1.25 * picture.height


def test_sheets_stack_strips_and_stay_bounded():
    assert sheet_layout((16, 16), 10, 5, 340) == (5, 20)
    assert sheet_layout((14, 114), 10, 5, 350) == (1, 15)
    assert sheet_layout((14, 114), 100, 10, 210) == (4, 8)
    assert 100 * 58 * 1024 * sheet_layout((58, 1024), 100, 10, 210)[1] ** 2 < 40e6
