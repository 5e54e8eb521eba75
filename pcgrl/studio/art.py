"""Sprites and thumbnails for the page. A sprite is sent when the page first needs it."""

import base64
from typing import Any

import numpy as np
from PIL import Image

from pcgrl.levels.level import Legend, Level, grid_from_rows
from pcgrl.levels.pictures import draw_level, png_bytes, tile_size
from pcgrl.levels.sprite_layers import NO_SPRITE, sprite_layers, usual_ground_look
from pcgrl.levels.sprites import check_look, sprite
from pcgrl.metrics.playing import Pictures

SPRITE_PIXELS, THUMBNAIL_PIXELS = 192, 280


def data_url(image: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(png_bytes(image, compress_level=3)).decode()


def thumbnail(level: Level, legend: Legend) -> str:
    grid = grid_from_rows(level.rows, legend.characters)
    return data_url(draw_level(grid, legend, tile_size(grid.shape, THUMBNAIL_PIXELS), path=level.path))


class SpriteTable:
    """Numbers the sprites of one tab. A cell has two: its ground, and the entity that stands on it."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, int], int] = {}
        self._sent = 0

    def number(self, look: str | None, variant: int = 0) -> int:
        return NO_SPRITE if look is None else self._numbers.setdefault((look, variant), len(self._numbers))

    def take_new(self) -> list[str]:
        """The pictures of the sprites that were numbered since the last call."""
        new, self._sent = list(self._numbers)[self._sent :], len(self._numbers)
        return [data_url(sprite(look, SPRITE_PIXELS, variant)) for look, variant in new]

    def tiles(self, legend: Legend) -> list[dict[str, Any]]:
        tiles, usual = [], usual_ground_look(legend)
        for name, char, look in zip(legend.tile_names, legend.characters, legend.looks, strict=True):
            ground, entity = (look, None) if check_look(look).is_ground else (usual, look)
            tiles.append({"name": name, "char": char, "sprites": [self.number(ground), self.number(entity)]})
            if large := legend.large_tile(char):
                tiles[-1] |= {"size": [large.width, large.height], "filler": large.filler}
        return tiles

    def layers(self, grid: np.ndarray, legend: Legend) -> list[list[int]]:
        """The sprite numbers of the ground layer and of the entity layer, each in reading order."""
        layers = []
        for layer in sprite_layers(grid, legend):
            # NO_SPRITE is -1, which picks the last.
            numbers = np.array([*(self.number(look, variant) for look, variant in layer.sprites), NO_SPRITE])
            layers.append(numbers[layer.cells].ravel().tolist())
        return layers

    def picture_layers(self, pictures: Pictures) -> list[list[int]]:
        """As `layers`, for cells that each have one whole picture."""
        numbers = np.array([self.number(look) for look in pictures.looks])
        return [numbers[pictures.cells].ravel().tolist(), [NO_SPRITE] * pictures.cells.size]
