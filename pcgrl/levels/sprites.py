"""Sprites, drawn as shapes on a 100 x 100 canvas so that they are sharp at any size.

Colours come from the Okabe-Ito palette, and no two sprites share a silhouette, so none depends on its colour.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from PIL import Image, ImageDraw

from pcgrl.errors import unknown_name

FLOOR, FLOOR_LINE = "#f4efe4", "#e4ddcc"
WALL, WALL_FACE, INK, WHITE = "#2b3242", "#414b61", "#1b1e28", "#ffffff"
BLUE, SKY, GREEN, ORANGE, VERMILION, PURPLE = "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00", "#a8527f"
YELLOW, WOOD = "#f0d442", "#7a4a12"

_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_CANVAS_PIXELS = 400
_ON = " on "


class Pen:
    """Coordinates run from 0 to 100, given flat: x, y, x, y..."""

    def __init__(self, image: Image.Image, share: float = 1) -> None:
        """Draws on the middle `share` of the image's side."""
        self._image, self._draw = image, ImageDraw.Draw(image)
        self._scale, self._margin = image.width * share / 100, image.width * (1 - share) / 2

    def smaller(self, share: float) -> "Pen":
        return Pen(self._image, share)

    def _at(self, points: tuple[float, ...]) -> list[float]:
        return [self._margin + value * self._scale for value in points]

    def box(self, colour: str, *corners: float, radius: float = 0) -> None:
        self._draw.rounded_rectangle(self._at(corners), radius * self._scale, fill=colour)

    def disc(self, colour: str, x: float, y: float, radius: float) -> None:
        self._draw.ellipse(self._at((x - radius, y - radius, x + radius, y + radius)), fill=colour)

    def shape(self, colour: str, *points: float) -> None:
        self._draw.polygon(self._at(points), fill=colour)

    def line(self, colour: str, width: float, *points: float) -> None:
        self._draw.line(self._at(points), fill=colour, width=round(width * self._scale))
        for x, y in zip(points[::2], points[1::2], strict=True):
            self.disc(colour, x, y, width / 2)


def _mirrored(*points: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return points, tuple(value if index % 2 else 100 - value for index, value in enumerate(points))


def _floor(pen: Pen) -> None:
    pen.box(FLOOR_LINE, 0, 0, 100, 100)
    pen.box(FLOOR, 2, 2, 98, 98)


def _wall(pen: Pen) -> None:
    pen.box(WALL, 0, 0, 100, 100)
    for brick in ((3, 3, 97, 47), (-9, 53, 47, 97), (53, 53, 109, 97)):
        pen.box(WALL_FACE, *brick, radius=5)


def _player(pen: Pen) -> None:
    for limb in (*_mirrored(42, 68, 39, 89), *_mirrored(36, 50, 21, 64)):
        pen.line(BLUE, 13, *limb)
    pen.box(BLUE, 32, 42, 68, 74, radius=9)
    pen.disc(BLUE, 50, 25, 21)
    pen.box(WHITE, 35, 20, 65, 37, radius=8)
    for x, y in _mirrored(43, 28):
        pen.disc(INK, x, y, 3.5)


def _key(pen: Pen) -> None:
    for colour, extra in ((INK, 4), (YELLOW, 0)):
        pen.line(colour, 10 + 2 * extra, 40, 40, 82, 82)
        pen.line(colour, 9 + 2 * extra, 80, 80, 70, 90)
        pen.line(colour, 9 + 2 * extra, 63, 63, 53, 74)
        pen.disc(colour, 31, 31, 21 + extra)
    pen.disc(INK, 29, 29, 8)


def _door(pen: Pen) -> None:
    for colour, inset in ((INK, 0), (GREEN, 7)):
        pen.disc(colour, 50, 42, 38 - inset)
        pen.box(colour, 12 + inset, 42, 88 - inset, 97 - inset)
    pen.disc(WHITE, 50, 46, 10)
    pen.shape(WHITE, 50, 44, 41, 73, 59, 73)


def _bat(pen: Pen) -> None:
    for wing in _mirrored(50, 46, 22, 22, 2, 46, 3, 68, 15, 57, 24, 71, 33, 61, 50, 78):
        pen.shape(PURPLE, *wing)
    for ear in _mirrored(37, 46, 38, 20, 50, 38):
        pen.shape(PURPLE, *ear)
    pen.disc(PURPLE, 50, 48, 15)
    for x, y in _mirrored(43, 47):
        pen.disc(WHITE, x, y, 4.5)


def _scorpion(pen: Pen) -> None:
    pen.line(VERMILION, 11, 64, 66, 82, 56, 87, 36, 77, 19, 60, 16)
    pen.shape(INK, 61, 8, 61, 24, 40, 27)
    for x in (38, 52, 66):
        pen.line(VERMILION, 5, x, 70, x + 5, 81, x + 1, 91)
    pen.line(VERMILION, 25, 36, 65, 62, 65)
    pen.line(VERMILION, 7, 32, 64, 18, 56)
    pen.shape(VERMILION, 18, 62, 4, 50, 7, 30, 17, 47, 27, 31, 30, 50)
    pen.disc(WHITE, 35, 63, 4.5)


def _spider(pen: Pen) -> None:
    for leg in ((42, 46, 28, 26, 30, 9), (40, 50, 18, 38, 7, 46), (40, 56, 18, 58, 9, 74), (42, 60, 29, 74, 31, 91)):
        for side in _mirrored(*leg):
            pen.line(INK, 5.5, *side)
    pen.disc(INK, 50, 43, 18)
    pen.disc(INK, 50, 63, 14)
    for x, y in _mirrored(44, 64):
        pen.disc(WHITE, x, y, 4)


def _crate(pen: Pen) -> None:
    pen.box(WOOD, 9, 9, 91, 91, radius=8)
    pen.box(ORANGE, 18, 18, 82, 82, radius=2)
    for brace in _mirrored(19, 19, 81, 81):
        pen.line(WOOD, 8, *brace)


def _goal(pen: Pen) -> None:
    for colour, radius in ((GREEN, 33), (FLOOR, 23), (GREEN, 12)):
        pen.disc(colour, 50, 50, radius)


class Look(NamedTuple):
    draw: Callable[[Pen], None]
    colour: str
    """Stands for the sprite in a terminal, and where a tile is too small to draw."""
    is_ground: bool = False
    """Fills its cell, where the others stand on the floor."""


_LOOKS = {
    "floor": Look(_floor, FLOOR, is_ground=True),
    "wall": Look(_wall, WALL_FACE, is_ground=True),
    "player": Look(_player, BLUE),
    "key": Look(_key, ORANGE),
    "door": Look(_door, GREEN),
    "bat": Look(_bat, PURPLE),
    "scorpion": Look(_scorpion, VERMILION),
    "spider": Look(_spider, INK),
    "crate": Look(_crate, ORANGE),
    "goal": Look(_goal, GREEN),
}


def _stacked(top: Look, bottom: Look) -> Look:
    """The top would hide the bottom, so that becomes a frame of its colour."""

    def draw(pen: Pen) -> None:
        pen.box(bottom.colour, 1, 1, 99, 99, radius=22)
        pen.box(FLOOR, 12, 12, 88, 88, radius=12)
        top.draw(pen.smaller(0.76))

    return Look(draw, bottom.colour)


def stacked_look(top: str, bottom: str) -> str:
    return f"{top}{_ON}{bottom}"


def check_look(name: str) -> Look:
    if name.count(_ON) == 1:
        return _stacked(*map(check_look, name.split(_ON)))
    if _COLOUR.fullmatch(name):
        return Look(lambda pen: pen.box(name, 0, 0, 100, 100), name, is_ground=True)
    if name not in _LOOKS:
        raise unknown_name("look", name, _LOOKS)
    return _LOOKS[name]


@lru_cache(maxsize=256)
def sprite(name: str, size: int) -> Image.Image:
    """RGBA, `size` pixels a side."""
    look = check_look(name)
    if size < 6:
        return Image.new("RGBA", (size, size), look.colour)
    canvas = Image.new("RGBA", (_CANVAS_PIXELS, _CANVAS_PIXELS))
    look.draw(Pen(canvas))
    return canvas.resize((size, size), Image.Resampling.BOX)
