"""The tiles of puzzles: ice, switches, gates, teleporters, coloured locks and one-way cells."""

from pcgrl.levels.art.pen import Pen, mirrored
from pcgrl.levels.palette import BLUE, GREEN, ICE, INK, PURPLE, RED, ROCK, STEEL, WHITE, YELLOW


def ice(pen: Pen) -> None:
    pen.box("#b9dcee", 0, 0, 100, 100)
    pen.box(ICE, 2, 2, 98, 98)
    for glint in ((16, 42, 42, 16), (20, 58, 34, 44), (66, 84, 84, 66)):
        pen.line("#f4fbff", 5, *glint)


def rock(pen: Pen) -> None:
    pen.shape(INK, 2, 74, 10, 32, 36, 5, 72, 8, 94, 40, 98, 78, 82, 96, 18, 96)
    pen.shape("#4d5261", 8, 73, 15, 35, 38, 11, 69, 14, 88, 42, 92, 76, 79, 90, 21, 90)
    pen.shape(ROCK, 8, 73, 15, 35, 38, 11, 69, 14, 74, 52, 52, 76)
    pen.shape("#a7adba", 15, 35, 38, 11, 69, 14, 54, 36, 30, 44)


def switch(pen: Pen) -> None:
    """A lever, in the same yellow as the gate."""
    pen.line(INK, 10, 50, 76, 70, 28)
    pen.disc(INK, 72, 24, 20)
    pen.disc(YELLOW, 72, 24, 14)
    pen.disc(INK, 48, 76, 20)
    pen.box(INK, 10, 70, 86, 96, radius=7)
    pen.box(STEEL, 16, 76, 80, 90, radius=3)


def _gateposts(pen: Pen) -> None:
    for left in (1, 81):
        pen.box(INK, left, 3, left + 18, 97, radius=4)
        pen.box(YELLOW, left + 5, 8, left + 13, 92)


def gate(pen: Pen) -> None:
    pen.box(STEEL, 10, 10, 90, 92)
    for x in (34, 50, 66):
        pen.line(INK, 8, x, 9, x, 92)
    for y in (30, 70):
        pen.box(INK, 10, y - 8, 90, y + 8)
        pen.box(YELLOW, 10, y - 3, 90, y + 3)
    _gateposts(pen)


def open_gate(pen: Pen) -> None:
    """A gate whose bars are raised, so that only their tips show."""
    pen.box(INK, 10, 3, 90, 13)
    for x in (34, 50, 66):
        pen.shape(INK, x - 6, 12, x + 6, 12, x, 27)
    _gateposts(pen)


def teleporter(pen: Pen) -> None:
    pen.disc("#5a2346", 50, 50, 46)
    pen.disc(PURPLE, 50, 50, 40)
    arm = (50, 50, 57, 43, 56, 32, 46, 24, 33, 25, 23, 34)
    pen.line(WHITE, 8, *arm)
    pen.line(WHITE, 8, *(100 - value for value in arm))


def _heart(pen: Pen, colour: str, x: float, y: float, size: float) -> None:
    for side in (-1, 1):
        pen.disc(colour, x + side * size * 0.48, y - size * 0.3, size * 0.56)
    pen.shape(
        colour, x - size * 0.93, y + size * 0.03, x, y - size * 0.3, x + size * 0.93, y + size * 0.03, x, y + size
    )


def red_key(pen: Pen) -> None:
    """A key with a heart, which the red door has too."""
    for colour, extra in ((INK, 4), (RED, 0)):
        pen.line(colour, 11 + 2 * extra, 50, 44, 50, 89)
        for y in (71, 88):
            pen.line(colour, 8 + 2 * extra, 50, y, 31, y)
        _heart(pen, colour, 50, 30, 25 + 1.4 * extra)
    pen.disc(WHITE, 50, 31, 6.5)


def red_door(pen: Pen) -> None:
    for colour, inset in ((INK, 0), (RED, 7)):
        for half in mirrored(
            51, 3 + inset, 30 + inset / 2, 3 + inset, 9 + inset, 24 + inset / 2, 9 + inset, 97 - inset, 51, 97 - inset
        ):
            pen.shape(colour, *half)
    _heart(pen, WHITE, 50, 50, 21)


def blue_key(pen: Pen) -> None:
    """A key with a square, which the blue door has too."""
    for colour, extra in ((INK, 4), ("#2f8fe0", 0)):
        pen.line(colour, 11 + 2 * extra, 11, 50, 60, 50)
        for x in (12, 30):
            pen.line(colour, 8 + 2 * extra, x, 50, x, 68)
        pen.box(colour, 52 - extra, 29 - extra, 94 + extra, 71 + extra, radius=3 + extra)
    pen.box(WHITE, 66, 43, 80, 57)


def blue_door(pen: Pen) -> None:
    pen.box(INK, 9, 3, 91, 97, radius=4)
    pen.box(BLUE, 16, 10, 84, 90)
    pen.box(WHITE, 33, 33, 67, 67)
    pen.box(BLUE, 43, 43, 57, 57)


def pointer(pen: Pen, dx: int, dy: int) -> None:
    """An arrowhead at the cell's edge, which shows that its sprite faces along (dx, dy)."""
    outline = ((46, 0), (27, -19), (27, 19), (46, 0))
    points = [50 + value for on, off in outline for value in (on * dx - off * dy, on * dy + off * dx)]
    pen.shape(YELLOW, *points)
    pen.line(INK, 5, *points)


def arrow(pen: Pen, dx: int, dy: int) -> None:
    """An arrow that points along (dx, dy)."""
    outline = ((42, 0), (2, -38), (2, -16), (-38, -16), (-38, 16), (2, 16), (2, 38), (42, 0))
    points = [50 + value for on, off in outline for value in (on * dx - off * dy, on * dy + off * dx)]
    pen.shape(GREEN, *points)
    pen.line("#0b5d45", 5, *points)
