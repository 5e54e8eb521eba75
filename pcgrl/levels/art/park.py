"""The tiles of a theme park. Each ride has its door at the top left."""

import math
from collections.abc import Iterator

from pcgrl.levels.art.city import ASPHALT, SEE_THROUGH, draw_band
from pcgrl.levels.art.pen import Pen, mirrored
from pcgrl.levels.palette import (
    BLUE,
    GRASS,
    GREEN,
    INK,
    ORANGE,
    PURPLE,
    RED,
    SILVER,
    SKY,
    STEEL,
    WATER,
    WHITE,
    WOOD,
    YELLOW,
)

SAND, SAND_EDGE = "#f3e3bd", "#cdb681"


def path(pen: Pen, variant: int = 0) -> None:
    pen.box(GRASS, 0, 0, 100, 100)
    draw_band(pen, SAND_EDGE, 84, variant)
    draw_band(pen, SAND, 72, variant)


def _counter(pen: Pen, colour: str) -> None:
    """A stall shows what it offers above this."""
    pen.box(INK, 5, 62, 95, 96, radius=6)
    for stripe in range(5):
        pen.box(WHITE if stripe % 2 else colour, 10 + 16 * stripe, 67, 26 + 16 * stripe, 91)


def food_stall(pen: Pen) -> None:
    pen.box(ORANGE, 18, 12, 82, 62, radius=22)
    pen.box(WOOD, 11, 33, 89, 46, radius=6)
    _counter(pen, ORANGE)


def drink_stall(pen: Pen) -> None:
    pen.line(RED, 7, 52, 24, 66, 6)
    pen.shape(BLUE, 26, 22, 74, 22, 64, 64, 36, 64)
    _counter(pen, SKY)


def kiosk(pen: Pen) -> None:
    pen.disc(INK, 50, 13, 10)
    pen.box(INK, 41, 28, 59, 64)
    _counter(pen, YELLOW)


def first_aid(pen: Pen) -> None:
    pen.box(GREEN, 39, 2, 61, 64)
    pen.box(GREEN, 19, 20, 81, 42)
    _counter(pen, GREEN)


def shop(pen: Pen) -> None:
    pen.box(PURPLE, 16, 28, 84, 64)
    pen.box(YELLOW, 45, 28, 55, 64)
    for bow in mirrored(50, 28, 28, 10, 28, 28):
        pen.shape(YELLOW, *bow)
    _counter(pen, PURPLE)


def _plot(pen: Pen, colour: str = "#ffe6b8", door: float = 22) -> None:
    """A fenced square, with its door's corner left open."""
    pen.box(WOOD, 1, 1, 99, 99, radius=door / 4)
    pen.box(colour + SEE_THROUGH, 1 + door / 9, 1 + door / 9, 99 - door / 9, 99 - door / 9, radius=door / 5)
    pen.shape(YELLOW, 0, 0, door, 0, 0, door)


def _ring(points: int, across: float, down: float, waves: int = 0) -> Iterator[tuple[float, float]]:
    for step in range(points + 1):
        angle = math.tau * step / points
        reach = 1 + 0.2 * math.sin(waves * angle)
        yield 50 + across * reach * math.cos(angle), 50 + down * reach * math.sin(angle)


def circus(pen: Pen) -> None:
    _plot(pen)
    for stripe in range(6):
        colour, left = WHITE if stripe % 2 else RED, 11 + 13 * stripe
        pen.shape(colour, 50, 20, left + 13, 56, left + 13, 88, left, 88, left, 56)
    pen.shape(INK, 40, 88, 50, 62, 60, 88)
    pen.shape(BLUE, 50, 21, 50, 7, 66, 13)


def tower(pen: Pen) -> None:
    _plot(pen)
    pen.shape(STEEL, 46, 8, 54, 8, 62, 90, 38, 90)
    pen.box(INK, 22, 26, 78, 48, radius=10)
    pen.box(SKY, 26, 30, 74, 44, radius=7)


def slide(pen: Pen) -> None:
    _plot(pen)
    pen.shape(WHITE, 38, 26, 62, 26, 70, 90, 30, 90)
    pen.shape(RED, 32, 28, 50, 7, 68, 28)
    pen.line(ORANGE, 10, 68, 36, 30, 52, 72, 66, 20, 86)


def crooked_house(pen: Pen) -> None:
    _plot(pen)
    pen.shape(PURPLE, 30, 40, 82, 48, 72, 90, 22, 90)
    pen.shape(INK, 20, 42, 64, 9, 92, 53)
    pen.shape(YELLOW, 56, 56, 70, 58, 67, 72, 53, 70)
    pen.shape(INK, 34, 64, 46, 66, 44, 90, 30, 90)


def cinema(pen: Pen) -> None:
    _plot(pen)
    pen.box(INK, 12, 22, 88, 84, radius=6)
    pen.box(WHITE, 20, 30, 80, 76)
    pen.shape(RED, 40, 38, 66, 53, 40, 68)


def motion_simulator(pen: Pen) -> None:
    _plot(pen)
    for leg in mirrored(42, 56, 26, 88):
        pen.line(INK, 7, *leg)
    pen.shape(BLUE, 12, 40, 70, 18, 90, 42, 84, 54, 22, 68)
    pen.shape(SKY, 60, 28, 69, 25, 82, 42, 66, 46)


def twister(pen: Pen) -> None:
    _plot(pen)
    pen.disc(SILVER, 50, 50, 42)
    for (x, y), colour in zip(_ring(5, 28, 28), (RED, BLUE, GREEN, ORANGE, PURPLE), strict=False):
        pen.line(INK, 4, 50, 50, x, y)
        pen.disc(colour, x, y, 11)


def flying_carpet(pen: Pen) -> None:
    _plot(pen)
    for leg in mirrored(50, 18, 24, 90):
        pen.line(STEEL, 6, *leg)
    pen.shape(RED, 10, 52, 30, 58, 70, 46, 90, 50, 90, 68, 70, 64, 30, 76, 10, 70)
    pen.line(YELLOW, 4, 16, 63, 30, 67, 70, 55, 84, 58)


def _circuit(pen: Pen, waves: int, edge: str, bed: str, cars: tuple[str, ...]) -> None:
    points = list(_ring(72, 35, 35, waves))
    for colour, width in ((edge, 7), (bed, 4.5)):
        pen.line(colour, width, *(value for point in points for value in point))
    for (x, y), colour in zip(points[5::14], cars, strict=False):
        pen.disc(INK, x, y, 3.4)
        pen.disc(colour, x, y, 2.6)


def boats(pen: Pen) -> None:
    _plot(pen, WATER, door=8)
    pen.disc(GRASS, 50, 50, 12)
    for (x, y), colour in zip(_ring(5, 31, 31), (RED, YELLOW, WHITE, ORANGE, PURPLE), strict=False):
        pen.shape(WOOD, x - 7, y + 2, x + 7, y + 2, x + 4, y + 6, x - 4, y + 6)
        pen.shape(colour, x - 1, y + 1, x - 1, y - 10, x + 6, y + 1)


def car_ride(pen: Pen) -> None:
    _plot(pen, "#9fd08a", door=8)
    _circuit(pen, 2, WHITE, ASPHALT, (RED, YELLOW, SKY, ORANGE))


def log_flume(pen: Pen) -> None:
    _plot(pen, "#9fd08a", door=8)
    _circuit(pen, 3, WOOD, SKY, (ORANGE,) * 4)


def roller_coaster(pen: Pen) -> None:
    _plot(pen, door=8)
    _circuit(pen, 5, RED, WHITE, (BLUE,) * 5)
