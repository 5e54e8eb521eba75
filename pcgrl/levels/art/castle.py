"""The tiles of a castle's rooms."""

from pcgrl.levels.art.pen import Pen
from pcgrl.levels.palette import BLUE, GREEN, INK, ORANGE, PURPLE, RED, STEEL, WHITE, WOOD, YELLOW

CARPET, MARBLE, DARK_WOOD = "#c9a0d8", "#aab1c0", "#5b3a1c"


def carpet(pen: Pen) -> None:
    pen.box(CARPET, 0, 0, 100, 100)
    pen.shape("#d9b9e4", 50, 14, 86, 50, 50, 86, 14, 50)
    pen.shape(CARPET, 50, 34, 66, 50, 50, 66, 34, 50)


def wooden_door(pen: Pen) -> None:
    pen.box(DARK_WOOD, 4, 2, 96, 98, radius=8)
    for left in (11, 38, 65):
        pen.box("#c08a4a", left, 9, left + 24, 91, radius=3)
    for top in (22, 70):
        pen.box(DARK_WOOD, 8, top, 92, top + 8)
    pen.disc(INK, 76, 50, 7)


def pillar(pen: Pen) -> None:
    for colour, extra in ((INK, 4), (MARBLE, 0)):
        pen.box(colour, 30 - extra, 14, 70 + extra, 86)
        for top in (7, 77):
            pen.box(colour, 17 - extra, top - extra, 83 + extra, top + 16 + extra, radius=4)
    for x in (41, 59):
        pen.line("#7d8598", 5, x, 30, x, 70)


def bookshelf(pen: Pen) -> None:
    pen.box(DARK_WOOD, 0, 3, 100, 97)
    for top, colours in ((11, (RED, YELLOW, BLUE, GREEN)), (54, (GREEN, PURPLE, ORANGE, WHITE))):
        for index, colour in enumerate(colours):
            pen.box(colour, 9 + 21 * index, top + 6 * (index % 2), 26 + 21 * index, top + 35)


def counter(pen: Pen) -> None:
    pen.box(DARK_WOOD, 0, 16, 100, 88)
    pen.box("#d9a866", 0, 22, 100, 58)
    pen.box(WOOD, 0, 64, 100, 82)


def merchant(pen: Pen) -> None:
    pen.shape(GREEN, 34, 44, 66, 44, 84, 96, 16, 96)
    pen.disc("#f0c49a", 50, 36, 19)
    pen.shape(ORANGE, 20, 28, 50, 2, 80, 28)
    for x in (42, 58):
        pen.disc(INK, x, 38, 3.5)
    pen.disc(YELLOW, 50, 74, 10)


def stairs(pen: Pen) -> None:
    for step in range(4):
        pen.box(INK, 4 + 21 * step, 68 - 21 * step, 96, 96)
    for step, colour in enumerate((STEEL, MARBLE, "#d5d9e2", WHITE)):
        pen.box(colour, 10 + 21 * step, 74 - 21 * step, 90, 90 - 21 * step)
