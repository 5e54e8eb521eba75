"""The library's sprites, handed to a page as it comes to need them."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from pcgrl.levels.level import Legend, Level, grid_from_rows
from pcgrl.levels.pictures import draw_level, png_bytes, tile_size
from pcgrl.levels.sprites import backdrop, check_look, sprite

SPRITE_PIXELS, THUMBNAIL_PIXELS = 192, 280
NOTHING = -1


def data_url(image: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(png_bytes(image, compress_level=3)).decode()


def thumbnail(level: Level, legend: Legend) -> str:
    grid = grid_from_rows(level.rows, legend.characters)
    return data_url(draw_level(grid, legend.looks, tile_size(grid.shape, THUMBNAIL_PIXELS), path=level.path))


class Art:
    """Numbers the sprites of one tab. A cell has two: its ground, and the thing that stands on it."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, int], int] = {}
        self._sent = 0

    def number(self, look: str | None, variant: int = 0) -> int:
        return NOTHING if look is None else self._numbers.setdefault((look, variant), len(self._numbers))

    def take_new(self) -> list[str]:
        """The pictures of those numbered since the last call."""
        new, self._sent = list(self._numbers)[self._sent :], len(self._numbers)
        return [data_url(sprite(look, SPRITE_PIXELS, variant)) for look, variant in new]

    def tiles(self, legend: Legend) -> list[dict[str, Any]]:
        grounds, things = _layered(legend.looks)
        return [
            {"name": name, "char": char, "sprites": [self.number(ground), self.number(thing)]}
            for name, char, ground, thing in zip(legend.tile_names, legend.characters, grounds, things, strict=True)
        ]

    def layers(self, grid: np.ndarray, looks: Sequence[str]) -> list[list[int]]:
        """Each cell's two sprites, as suits its neighbours, in reading order."""
        layers = np.full((2, *grid.shape), NOTHING)
        for numbers, layer in zip(layers, _layered(looks), strict=True):
            for look in filter(None, dict.fromkeys(layer)):
                mask, find_variants = np.array([other == look for other in layer])[grid], check_look(look).variants
                variants = find_variants(mask) if find_variants else np.zeros(grid.shape, int)
                for variant in np.unique(variants[mask]).tolist():
                    numbers[mask & (variants == variant)] = self.number(look, variant)
        return layers.reshape(2, -1).tolist()


def _layered(looks: Sequence[str]) -> tuple[Sequence[str | None], Sequence[str | None]]:
    base, pairs = backdrop(looks), [(look, check_look(look).is_ground) for look in looks]
    return [look if ground else base for look, ground in pairs], [None if ground else look for look, ground in pairs]
