"""Shapes on a 100 x 100 canvas, so that a drawing is sharp at any size."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image


class Pen:
    """Draws shapes. Coordinates run from 0 to 100, and points are passed flat: x, y, x, y..."""

    def __init__(self, image: "Image", share: float = 1) -> None:
        """Draws on the middle `share` of the image's side."""
        self._share = share
        # Imported here, since loading a game needs its sprites' names but draws nothing.
        from PIL import ImageDraw

        self._image, self._draw = image, ImageDraw.Draw(image)
        self._scale, self._margin = image.width * share / 100, image.width * (1 - share) / 2

    def smaller(self, share: float) -> "Pen":
        return Pen(self._image, self._share * share)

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

    def picture(self, picture: "Image") -> None:
        from PIL.Image import Resampling

        side, corner = round(100 * self._scale), round(self._margin)
        self._image.alpha_composite(picture.resize((side, side), Resampling.NEAREST), (corner, corner))


def mirrored(*points: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return points, tuple(value if index % 2 else 100 - value for index, value in enumerate(points))
