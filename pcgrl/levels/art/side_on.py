"""The tiles of platformers.

Some have variants. A function named `..._variants` gives each cell's, from a mask of the cells that hold the tile
and one of those that any obstacle fills.
"""

import numpy as np

from pcgrl.levels.art.pen import Pen, mirrored
from pcgrl.levels.palette import (
    BLUE,
    CAVE,
    INK,
    ORANGE,
    PURPLE,
    RED,
    SILVER,
    SKY,
    SOIL,
    STEEL,
    STONE,
    WHITE,
    WOOD,
    YELLOW,
)

TOP, LEFT, RIGHT = 1, 2, 4

_ZENITH, _HORIZON, _SHADES = (172, 216, 245), (228, 243, 250), 16


def _tops(mask: np.ndarray) -> np.ndarray:
    return TOP * ~np.pad(mask, ((1, 0), (0, 0)))[:-1]


def sky_variants(mask: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Each cell's shade of sky, from 1. The shades get paler towards the horizon."""
    return np.broadcast_to(1 + np.arange(len(mask))[:, None] * _SHADES // len(mask), mask.shape)


def sky(pen: Pen, shade: int = 0) -> None:
    share = shade / _SHADES if shade else 0.5
    red, green, blue = (round(high + (low - high) * share) for high, low in zip(_ZENITH, _HORIZON, strict=True))
    pen.box(f"#{red:02x}{green:02x}{blue:02x}", 0, 0, 100, 100)


def ground_variants(mask: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Each cell's exposed sides. Ground goes on past the level's left and right edges, and has no grass under lava."""
    beside = np.pad(mask, ((0, 0), (1, 1)), constant_values=True)
    return _tops(mask | filled) | LEFT * ~beside[:, :-2] | RIGHT * ~beside[:, 2:]


def ground(pen: Pen, bare: int = 0) -> None:
    dark, light = "#5e3e27", "#9a7049"
    pen.box(SOIL, 0, 0, 100, 100)
    for colour, x, y, width in ((light, 16, 58, 20), (dark, 58, 76, 18), (light, 62, 20, 16), (dark, 22, 16, 12)):
        pen.box(colour, x, y, x + width, y + 11, radius=5)
    for side, x in ((LEFT, 0), (RIGHT, 92)):
        if bare & side:
            pen.box(dark, x, 0, x + 8, 100)
    if bare & TOP:
        for colour, depth in ((dark, 31), ("#3f9b4f", 23)):
            pen.box(colour, 0, 0, 100, depth)
            for middle in (100 / 6, 50, 500 / 6):
                pen.disc(colour, middle, depth - 3, 100 / 6)
        pen.box("#7ccb62", 0, 0, 100, 12)


def brick(pen: Pen) -> None:
    pen.box("#8a6238", 0, 0, 100, 100)
    for left, top, right, bottom in ((4, 4, 60, 47), (67, 4, 96, 47), (4, 54, 33, 96), (40, 54, 96, 96)):
        pen.box("#f0d6a8", left, top, right, bottom, radius=6)
        pen.box(STONE, left, top + 9, right, bottom, radius=6)


def question(pen: Pen) -> None:
    for colour, near, cut in (("#003f66", 0, 20), (BLUE, 7, 23)):
        for half in mirrored(51, near, cut, near, near, cut, near, 100 - cut, cut, 100 - near, 51, 100 - near):
            pen.shape(colour, *half)
    pen.line(WHITE, 12, 35, 36, 39, 27, 50, 23, 61, 27, 65, 36, 61, 45, 51, 51, 50, 58)
    pen.disc(WHITE, 50, 77, 7.5)


def pipe_variants(mask: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Each cell's part of a pipe. Cells pair off from the left, an odd one is a thin pipe, and tops have a lip."""
    columns = np.arange(mask.shape[1])
    place_in_run = columns - np.maximum.accumulate(np.where(mask, -1, columns), axis=1)
    right = mask & (place_in_run % 2 == 0)
    return _tops(mask) | LEFT * np.roll(right, -1, axis=1) | RIGHT * right


def pipe(pen: Pen, part: int = 0) -> None:
    # A half is the whole pipe, drawn with its other half off the canvas.
    left, right = -100 if part & RIGHT else 0, 200 if part & LEFT else 100

    def tube(inset: float, top: float, bottom: float, colours: tuple[str, str, str]) -> None:
        start, width = left + inset + 6, right - left - 2 * inset - 12
        pen.box("#26384a", left + inset, top, right - inset, bottom)
        for colour, (low, high) in zip(colours, ((0, 1), (0.14, 0.32), (0.76, 1)), strict=True):
            pen.box(colour, start + low * width, top, start + high * width, bottom)

    tube(11, 0, 100, (STEEL, "#93adc2", "#465e75"))
    if part & TOP:
        pen.box("#26384a", left, 0, right, 46, radius=7)
        tube(0, 6, 40, ("#c9793a", "#eaa96c", "#a35c26"))
        for x in range(left + 25, right, 50):
            pen.disc("#26384a", x, 23, 5.5)


def coin(pen: Pen) -> None:
    for colour, radius in ((WOOD, 36), (ORANGE, 30), (YELLOW, 24)):
        pen.disc(colour, 50, 50, radius)
    pen.shape(WOOD, 50, 36, 64, 50, 50, 64, 36, 50)


def critter(pen: Pen) -> None:
    dark = "#5a2346"
    for spike in ((36, 36, 50, 3, 64, 36), *mirrored(18, 52, 12, 15, 44, 32), *mirrored(16, 76, 0, 46, 28, 48)):
        pen.shape(dark, *spike)
    for foot in mirrored(32, 92, 22, 94):
        pen.line(dark, 12, *foot)
    pen.box(dark, 10, 26, 90, 92, radius=32)
    pen.box(PURPLE, 15, 31, 85, 87, radius=27)
    pen.disc(WHITE, 47, 56, 18)
    pen.disc(INK, 42, 57, 8.5)


def cave(pen: Pen) -> None:
    pen.box(CAVE, 0, 0, 100, 100)


def spike(pen: Pen) -> None:
    for left in (0, 50):
        pen.shape(INK, left - 2, 100, left + 25, 14, left + 52, 100)
        pen.shape(SILVER, left + 3, 100, left + 25, 26, left + 47, 100)
        pen.shape("#8792a5", left + 25, 100, left + 25, 26, left + 47, 100)
        pen.shape(RED, left + 17, 52, left + 25, 24, left + 33, 52)


def diamond(pen: Pen) -> None:
    pen.shape("#003f66", 26, 14, 74, 14, 97, 41, 50, 94, 3, 41)
    pen.shape(SKY, 29, 19, 71, 19, 90, 41, 50, 86, 10, 41)
    pen.shape("#c9f0ff", 29, 19, 71, 19, 90, 41, 10, 41)
    pen.shape("#8fd8fa", 50, 19, 67, 41, 50, 86, 33, 41)


def ladder(pen: Pen) -> None:
    for y in (25, 75):
        pen.box("#b9bfca", 20, y - 6, 80, y + 6)
    for left in (13, 75):
        pen.box("#8792a5", left, 0, left + 12, 100)


def rope(pen: Pen) -> None:
    pen.box(STONE, 0, 10, 100, 25)
    for x in range(5, 100, 25):
        pen.shape(WOOD, x + 7, 10, x + 14, 10, x + 7, 25, x, 25)


def gold(pen: Pen) -> None:
    for left, top in ((4, 68), (51, 68), (27, 38)):
        pen.shape(WOOD, left + 5, top - 2, left + 40, top - 2, left + 48, top + 32, left - 3, top + 32)
        pen.shape(ORANGE, left + 8, top + 1, left + 37, top + 1, left + 43, top + 28, left + 2, top + 28)
        pen.shape(YELLOW, left + 8, top + 1, left + 37, top + 1, left + 41, top + 19, left + 4, top + 19)


def guard(pen: Pen) -> None:
    """A guard stands upright with a spear, so that it differs from the striding runner."""
    pen.line(SILVER, 6, 85, 20, 85, 96)
    pen.shape(SILVER, 85, 0, 95, 24, 75, 24)
    for limb in ((32, 70, 30, 92), (54, 70, 56, 92), (58, 48, 82, 58), (26, 48, 15, 66)):
        pen.line(RED, 14, *limb)
    pen.box(RED, 24, 38, 62, 76, radius=8)
    pen.box(RED, 24, 4, 62, 40, radius=15)
    pen.box(YELLOW, 30, 19, 56, 28, radius=3)


def runner(pen: Pen) -> None:
    limbs = ((46, 62, 66, 72, 64, 92), (46, 62, 34, 80, 14, 84), (52, 40, 68, 52, 84, 42), (52, 40, 32, 38, 21, 52))
    # The dark edge shows on the sky, and the light body in a cave.
    for colour, head, extra in (("#003f66", "#003f66", 3), (SKY, WHITE, 0)):
        for limb in limbs:
            pen.line(colour, 11 + 2 * extra, *limb)
        pen.line(colour, 20 + 2 * extra, 53, 40, 46, 60)
        pen.disc(head, 60, 18, 15 + extra)
    pen.disc(INK, 66, 17, 3.5)


def ledge(pen: Pen) -> None:
    """A plank, with room to jump through below it."""
    pen.shape(WOOD, 30, 26, 70, 26, 50, 52)
    pen.box(WOOD, 0, 0, 100, 30)
    pen.box("#c98f4e", 3, 5, 97, 22)
