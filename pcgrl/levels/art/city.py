"""The tiles of a city: its ways, which join their neighbours, and its buildings."""

from collections.abc import Iterator

import numpy as np

from pcgrl.levels.art.pen import Pen
from pcgrl.levels.palette import (
    BLUE,
    GRASS,
    INK,
    ORANGE,
    RED,
    SILVER,
    SKY,
    STEEL,
    STONE,
    VERMILION,
    WHITE,
    WOOD,
    YELLOW,
)

ASPHALT, PAVEMENT, CONCRETE = "#565c68", "#d5d2c8", "#a9adb5"
SEE_THROUGH = "78"
"""The alpha of a building's plot, so that the building has a silhouette of its own."""
# The middle of each side of a cell: up, right, down and left. A way's variant has a bit for each side that it joins.
_SIDES = ((50, 0), (100, 50), (50, 100), (0, 50))


def way_variants(mask: np.ndarray, _filled: np.ndarray) -> np.ndarray:
    """Each cell's joined sides. A way that heads straight for the level's edge runs on past it."""
    padded = np.pad(mask, 1)
    up, right, down, left = padded[:-2, 1:-1], padded[1:-1, 2:], padded[2:, 1:-1], padded[1:-1, :-2]
    upright, level = ~(left | right), ~(up | down)
    variants = 1 * up | 2 * right | 4 * down | 8 * left
    for edge, bit, is_straight in (
        (np.s_[0], 1, upright),
        (np.s_[:, -1], 2, level),
        (np.s_[-1], 4, upright),
        (np.s_[:, 0], 8, level),
    ):
        variants[edge] |= bit * is_straight[edge]
    return variants


def _joined_sides(variant: int) -> Iterator[tuple[int, int]]:
    return (side for bit, side in enumerate(_SIDES) if (variant or 0b1010) >> bit & 1)


def draw_band(pen: Pen, colour: str, width: float, variant: int) -> None:
    """From the middle of the cell to each side that it joins."""
    for x, y in _joined_sides(variant):
        pen.line(colour, width, 50, 50, x, y)


def road(pen: Pen, variant: int = 0) -> None:
    pen.box(PAVEMENT, 0, 0, 100, 100)
    draw_band(pen, ASPHALT, 74, variant)
    for x, y in _joined_sides(variant):
        pen.line(WHITE, 5, (x + 100) / 3, (y + 100) / 3, (2 * x + 50) / 3, (2 * y + 50) / 3)


def wired_road(pen: Pen, variant: int = 0) -> None:
    road(pen, variant)
    for corner in (7, 93):
        pen.disc(INK, corner, corner, 7)
        pen.disc(YELLOW, corner, corner, 4.5)


def rail(pen: Pen, variant: int = 0) -> None:
    pen.box(GRASS, 0, 0, 100, 100)
    draw_band(pen, "#b8a888", 70, variant)
    for colour, width in ((INK, 42), ("#b8a888", 28)):
        draw_band(pen, colour, width, variant)
    for x, y in _joined_sides(variant):
        for along in (0.4, 0.8):
            middle_x, middle_y, across_x, across_y = (
                50 + (x - 50) * along,
                50 + (y - 50) * along,
                (y - 50) / 1.8,
                (x - 50) / 1.8,
            )
            pen.line(WOOD, 6, middle_x - across_x, middle_y - across_y, middle_x + across_x, middle_y + across_y)


def pylon(pen: Pen) -> None:
    for x, y in _SIDES:
        pen.line(STEEL, 3, 50, 50, x, y)
    pen.line(INK, 6, 34, 90, 50, 14, 66, 90)
    for y, reach in ((30, 20), (50, 26)):
        pen.line(INK, 6, 50 - reach, y, 50 + reach, y)
    pen.disc(YELLOW, 50, 14, 8)


def rubble(pen: Pen) -> None:
    for colour, x, y, side in ((STEEL, 14, 52, 30), (CONCRETE, 48, 58, 34), (STONE, 36, 24, 26)):
        pen.box(colour, x, y, x + side, y + side * 0.8, radius=4)


def _lot(pen: Pen, border: str, ground: str) -> None:
    pen.box(border, 1, 1, 99, 99, radius=4)
    pen.box(ground + SEE_THROUGH, 4, 4, 96, 96, radius=2)


def _block(pen: Pen, wall: str, window: str, left: float, top: float, right: float, bottom: float) -> None:
    pen.box(INK, left - 1.5, top - 1.5, right + 1.5, bottom + 1.5)
    pen.box(wall, left, top, right, bottom)
    for y in np.arange(top + 4, bottom - 7, 10).tolist():
        for x in np.arange(left + 4, right - 6, 9).tolist():
            pen.box(window, x, y, x + 5, y + 5)


def houses(pen: Pen) -> None:
    _lot(pen, "#2e8b57", "#5fb86a")
    for x, y, roof in ((28, 10, VERMILION), (72, 10, WOOD), (28, 53, WOOD), (72, 53, VERMILION)):
        pen.box("#fbf3df", x - 13, y + 16, x + 13, y + 35)
        pen.shape(roof, x - 18, y + 18, x, y, x + 18, y + 18)
        pen.box(INK, x - 9, y + 24, x - 2, y + 35)
        pen.box(SKY, x + 2, y + 23, x + 9, y + 30)


def offices(pen: Pen) -> None:
    _lot(pen, BLUE, "#cfe0ff")
    _block(pen, BLUE, "#d9f0ff", 13, 12, 44, 88)
    _block(pen, SKY, WHITE, 49, 42, 89, 88)


def factory(pen: Pen) -> None:
    _lot(pen, ORANGE, "#ffe2b0")
    pen.box(INK, 72, 18, 84, 60)
    pen.box(RED, 72, 24, 84, 31)
    for x, y, radius in ((66, 13, 6), (54, 14, 7)):
        pen.disc(CONCRETE, x, y, radius)
    for x in (12, 31, 50):
        pen.shape(WOOD, x, 56, x + 19, 36, x + 19, 56)
    _block(pen, ORANGE, "#fff3c4", 12, 56, 88, 88)


def police(pen: Pen) -> None:
    _lot(pen, "#1c2f78", "#d4d0ff")
    _block(pen, WHITE, SKY, 16, 48, 84, 88)
    pen.box("#1c2f78", 12, 38, 88, 49)
    pen.shape("#1c2f78", 35, 10, 65, 10, 65, 30, 50, 44, 35, 30)
    pen.disc(YELLOW, 50, 24, 8)
    pen.box(INK, 43, 70, 57, 88)


def _bolt(pen: Pen, x: float, y: float) -> None:
    pen.shape(YELLOW, x + 4, y - 13, x - 8, y + 2, x - 1, y + 2, x - 4, y + 13, x + 8, y - 3, x + 1, y - 3)


def coal_plant(pen: Pen) -> None:
    _lot(pen, INK, CONCRETE)
    for x in (58, 76):
        pen.box(INK, x, 18, x + 11, 56)
        pen.box(RED, x, 23, x + 11, 29)
        pen.disc(STEEL, x + 2, 11, 6)
    pen.shape(INK, 8, 48, 26, 22, 46, 48)
    pen.box("#3a3f4c", 10, 54, 90, 90)
    _bolt(pen, 50, 72)


def nuclear_plant(pen: Pen) -> None:
    _lot(pen, INK, CONCRETE)
    for x in (29, 71):
        pen.disc(WHITE, x, 17, 10)
        pen.shape(INK, x - 14, 20, x + 14, 20, x + 12, 40, x + 20, 66, x - 20, 66, x - 12, 40)
        pen.shape(SILVER, x - 12, 22, x + 12, 22, x + 10, 40, x + 18, 66, x - 18, 66, x - 10, 40)
    pen.box("#3a3f4c", 10, 62, 90, 92)
    _bolt(pen, 50, 77)
