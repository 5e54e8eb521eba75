"""The tiles of games that are seen from above."""

from pcgrl.levels.art.pen import Pen, mirrored
from pcgrl.levels.palette import (
    BLUE,
    FLOOR,
    FLOOR_LINE,
    GRASS,
    GREEN,
    INK,
    LAVA,
    ORANGE,
    PURPLE,
    RED,
    SILVER,
    VERMILION,
    WALL,
    WALL_FACE,
    WATER,
    WHITE,
    WOOD,
    YELLOW,
)


def floor(pen: Pen) -> None:
    pen.box(FLOOR_LINE, 0, 0, 100, 100)
    pen.box(FLOOR, 2, 2, 98, 98)


def wall(pen: Pen) -> None:
    pen.box(WALL, 0, 0, 100, 100)
    for brick in ((3, 3, 97, 47), (-9, 53, 47, 97), (53, 53, 109, 97)):
        pen.box(WALL_FACE, *brick, radius=5)


def player(pen: Pen) -> None:
    for limb in (*mirrored(42, 68, 39, 89), *mirrored(36, 50, 21, 64)):
        pen.line(BLUE, 13, *limb)
    pen.box(BLUE, 32, 42, 68, 74, radius=9)
    pen.disc(BLUE, 50, 25, 21)
    pen.box(WHITE, 35, 20, 65, 37, radius=8)
    for x, y in mirrored(43, 28):
        pen.disc(INK, x, y, 3.5)


def key(pen: Pen) -> None:
    for colour, extra in ((INK, 4), (YELLOW, 0)):
        pen.line(colour, 10 + 2 * extra, 40, 40, 82, 82)
        pen.line(colour, 9 + 2 * extra, 80, 80, 70, 90)
        pen.line(colour, 9 + 2 * extra, 63, 63, 53, 74)
        pen.disc(colour, 31, 31, 21 + extra)
    pen.disc(INK, 29, 29, 8)


def door(pen: Pen) -> None:
    for colour, inset in ((INK, 0), (GREEN, 7)):
        pen.disc(colour, 50, 42, 38 - inset)
        pen.box(colour, 12 + inset, 42, 88 - inset, 97 - inset)
    pen.disc(WHITE, 50, 46, 10)
    pen.shape(WHITE, 50, 44, 41, 73, 59, 73)


def bat(pen: Pen) -> None:
    for wing in mirrored(50, 46, 22, 22, 2, 46, 3, 68, 15, 57, 24, 71, 33, 61, 50, 78):
        pen.shape(PURPLE, *wing)
    for ear in mirrored(37, 46, 38, 20, 50, 38):
        pen.shape(PURPLE, *ear)
    pen.disc(PURPLE, 50, 48, 15)
    for x, y in mirrored(43, 47):
        pen.disc(WHITE, x, y, 4.5)


def scorpion(pen: Pen) -> None:
    pen.line(VERMILION, 11, 64, 66, 82, 56, 87, 36, 77, 19, 60, 16)
    pen.shape(INK, 61, 8, 61, 24, 40, 27)
    for x in (38, 52, 66):
        pen.line(VERMILION, 5, x, 70, x + 5, 81, x + 1, 91)
    pen.line(VERMILION, 25, 36, 65, 62, 65)
    pen.line(VERMILION, 7, 32, 64, 18, 56)
    pen.shape(VERMILION, 18, 62, 4, 50, 7, 30, 17, 47, 27, 31, 30, 50)
    pen.disc(WHITE, 35, 63, 4.5)


def spider(pen: Pen) -> None:
    for leg in ((42, 46, 28, 26, 30, 9), (40, 50, 18, 38, 7, 46), (40, 56, 18, 58, 9, 74), (42, 60, 29, 74, 31, 91)):
        for side in mirrored(*leg):
            pen.line(INK, 5.5, *side)
    pen.disc(INK, 50, 43, 18)
    pen.disc(INK, 50, 63, 14)
    for x, y in mirrored(44, 64):
        pen.disc(WHITE, x, y, 4)


def crate(pen: Pen) -> None:
    pen.box(WOOD, 9, 9, 91, 91, radius=8)
    pen.box(ORANGE, 18, 18, 82, 82, radius=2)
    for brace in mirrored(19, 19, 81, 81):
        pen.line(WOOD, 8, *brace)


def goal(pen: Pen) -> None:
    for colour, radius in ((GREEN, 33), (FLOOR, 23), (GREEN, 12)):
        pen.disc(colour, 50, 50, radius)


def silver_key(pen: Pen) -> None:
    """A key with a diamond, which the silver door has too."""
    for colour, extra in ((INK, 4), (SILVER, 0)):
        pen.line(colour, 10 + 2 * extra, 40, 48, 88, 48)
        for x in (70, 87):
            pen.line(colour, 8 + 2 * extra, x, 50, x, 66)
        reach = 21 + 1.5 * extra
        pen.shape(colour, 29 - reach, 48, 29, 48 - 1.2 * reach, 29 + reach, 48, 29, 48 + 1.2 * reach)
    pen.shape(INK, 20, 48, 29, 37, 38, 48, 29, 59)


def silver_door(pen: Pen) -> None:
    pen.shape(INK, 50, 1, 89, 33, 89, 97, 11, 97, 11, 33)
    pen.shape(SILVER, 50, 10, 82, 36, 82, 90, 18, 90, 18, 36)
    pen.shape(INK, 50, 34, 66, 55, 50, 76, 34, 55)


def _clover(pen: Pen, colour: str, y: float, spread: float, radius: float) -> None:
    for x, rise in ((50, spread), (50 - spread, -spread / 2), (50 + spread, -spread / 2)):
        pen.disc(colour, x, y - rise, radius)


def gold_key(pen: Pen) -> None:
    """A key with a clover, which the gold door has too."""
    for colour, extra in ((INK, 4), (ORANGE, 0)):
        pen.line(colour, 10 + 2 * extra, 50, 40, 50, 89)
        pen.box(colour, 50, 70 - extra, 72 + extra, 88 + extra, radius=2 + extra)
        _clover(pen, colour, 31, 13, 12 + extra)
    pen.disc(INK, 50, 31, 6.5)


def gold_door(pen: Pen) -> None:
    pen.box(INK, 4, 4, 96, 22, radius=4)
    pen.box(INK, 11, 10, 89, 97)
    pen.box(YELLOW, 10, 10, 90, 17)
    pen.box(ORANGE, 18, 23, 82, 90)
    _clover(pen, INK, 50, 9, 9)
    pen.shape(INK, 50, 48, 43, 77, 57, 77)


def treasure(pen: Pen) -> None:
    pen.box(INK, 5, 20, 95, 70, radius=24)
    pen.box(INK, 5, 48, 95, 88, radius=5)
    pen.box("#b06a22", 10, 25, 90, 66, radius=20)
    pen.box(WOOD, 10, 52, 90, 83)
    for x in (23, 68):
        pen.box(YELLOW, x, 26, x + 9, 83)
    pen.box(INK, 5, 49, 95, 54)
    pen.box(INK, 38, 40, 62, 69, radius=6)
    pen.box(YELLOW, 42, 44, 58, 65, radius=3)
    pen.disc(INK, 50, 54, 3.5)


def skull(pen: Pen) -> None:
    for colour, extra in ((INK, 6), (WHITE, 0)):
        pen.disc(colour, 50, 42, 31 + extra)
        pen.box(colour, 33 - extra, 55, 67 + extra, 87 + extra, radius=4 + extra)
    for x, y in mirrored(37, 45):
        pen.disc(INK, x, y, 10)
        pen.disc(VERMILION, x, y, 3.5)
    pen.shape(INK, 50, 56, 44, 67, 56, 67)
    for gap in mirrored(44, 78, 44, 88):
        pen.line(INK, 4, *gap)


def water(pen: Pen) -> None:
    pen.box(WATER, 0, 0, 100, 100)
    for x, y in ((10, 28), (44, 72)):
        pen.line("#a9d8f5", 5, x, y + 3, x + 11, y - 4, x + 22, y + 3, x + 33, y - 4, x + 44, y + 3)


def grass(pen: Pen) -> None:
    pen.box(GRASS, 0, 0, 100, 100)
    for x, y in ((26, 36), (72, 80)):
        for lean, height in ((-9, 11), (0, 16), (9, 11)):
            pen.line("#8fc274", 4, x + lean / 2, y, x + lean, y - height)


def lava(pen: Pen) -> None:
    pen.box(LAVA, 0, 0, 100, 100)
    for x, y, radius in ((28, 30, 16), (72, 68, 19), (76, 20, 7), (22, 78, 8)):
        pen.disc("#f08a24", x, y, radius)
        pen.disc(YELLOW, x - radius / 5, y - radius / 5, radius * 0.45)


def tree(pen: Pen) -> None:
    pen.box(WOOD, 43, 70, 57, 97, radius=3)
    for top, bottom, reach in ((36, 80, 42), (18, 58, 33), (2, 36, 23)):
        pen.shape("#0b5d45", 50, top, 50 + reach, bottom, 50 - reach, bottom)
        pen.shape(GREEN, 50, top, 50, bottom - 4, 54 - reach, bottom - 4)


def flag(pen: Pen) -> None:
    pen.shape(VERMILION, 28, 12, 90, 12, 74, 32, 90, 52, 28, 52)
    pen.line(INK, 7, 26, 9, 26, 90)
    pen.box(INK, 10, 86, 42, 96, radius=4)


def potion(pen: Pen) -> None:
    for colour, extra in ((INK, 5), (WHITE, 0)):
        pen.box(colour, 41 - extra, 18, 59 + extra, 50)
        pen.disc(colour, 50, 64, 27 + extra)
    pen.disc(RED, 50, 65, 26)
    pen.box(WHITE, 38, 39, 62, 47, radius=4)
    pen.disc(WHITE, 39, 63, 5)
    pen.box(WOOD, 33, 5, 67, 21, radius=5)


def goblin(pen: Pen) -> None:
    dark, skin = "#1f4d1a", "#6dbb3c"
    for ear in mirrored(36, 38, 0, 24, 10, 54, 32, 68):
        pen.shape(dark, *ear)
    pen.disc(dark, 50, 56, 31)
    for ear in mirrored(36, 44, 8, 33, 15, 51, 32, 61):
        pen.shape(skin, *ear)
    pen.disc(skin, 50, 56, 26)
    for eye in mirrored(30, 43, 47, 52, 43, 59, 33, 57):
        pen.shape(INK, *eye)
    pen.line(INK, 5, 39, 68, 50, 72, 61, 68)


def ogre(pen: Pen) -> None:
    dark, skin = "#4a1c0a", "#c8642a"
    for horn in mirrored(10, 40, 6, 1, 38, 20):
        pen.shape(dark, *horn)
    for colour, inset in ((dark, 0), (skin, 6)):
        pen.box(colour, 12 + inset, 12 + inset, 88 - inset, 70, radius=24)
        pen.box(colour, 3 + inset, 44 + inset, 97 - inset, 98 - inset, radius=22)
    for x, y in mirrored(36, 44):
        pen.disc(WHITE, x, y, 8)
        pen.disc(INK, x, y + 1, 4)
    pen.line(dark, 7, 25, 31, 50, 40, 75, 31)
    pen.box(dark, 22, 70, 78, 83, radius=6)
    for tusk in mirrored(25, 80, 28, 55, 40, 80):
        pen.shape(WHITE, *tusk)
