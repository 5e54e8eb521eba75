"""Which sprite each cell shows, in two layers: the ground, and the entities on it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.levels.ground import ground_under, walkable_grounds
from pcgrl.levels.large_tiles import standing_tiles
from pcgrl.levels.level import Legend
from pcgrl.levels.sprites import backdrop, check_look, part_look

NO_SPRITE = -1


class SpriteLayer(NamedTuple):
    sprites: list[tuple[str, int]]
    """The distinct sprites of the layer, each as a look and its variant."""
    cells: np.ndarray
    """For each cell, an index into `sprites`, or NO_SPRITE. The shape is (height, width)."""


def usual_ground_look(legend: Legend) -> str:
    walkable = walkable_grounds(legend)
    return legend.looks[walkable[0]] if walkable else backdrop(legend.looks)


def sprite_layers(grid: np.ndarray, legend: Legend) -> tuple[SpriteLayer, SpriteLayer]:
    """The layer of ground, and the layer of the entities on it."""
    looks, walkable = legend.looks, walkable_grounds(legend)
    is_part = np.isin(list(legend.characters), list(legend.large_characters + legend.fillers))
    fills_cell = np.array([check_look(look).is_ground for look in looks]) & ~is_part
    is_covered = fills_cell[grid] & ~np.isin(grid, walkable)
    # A game may have no ground of its own, so one more id stands for the backdrop.
    under = ground_under(grid, legend) if walkable else np.full(grid.shape, len(looks))
    ground = _layer(np.where(fills_cell[grid], grid, under), [*looks, backdrop(looks)], is_covered)
    entity_looks = [None if fills else look for look, fills in zip(looks, fills_cell, strict=True)]
    entities = _layer(grid, entity_looks, is_covered)
    _show_large_tiles(entities, grid, legend)
    return ground, entities


def _show_large_tiles(layer: SpriteLayer, grid: np.ndarray, legend: Legend) -> None:
    """Each of a large tile's cells shows its part of the one sprite."""
    numbers: dict[str, int] = {}
    for (left, top), tile in standing_tiles(grid, legend).items():
        for y, x in np.ndindex(tile.height, tile.width):
            part = part_look(legend.looks[grid[top, left]], x, y, tile.width, tile.height)
            layer.cells[top + y, left + x] = numbers.setdefault(part, len(layer.sprites) + len(numbers))
    layer.sprites.extend((part, 0) for part in numbers)


def _layer(grid: np.ndarray, looks: Sequence[str | None], is_covered: np.ndarray) -> SpriteLayer:
    layer = SpriteLayer([], np.full(grid.shape, NO_SPRITE))
    for look in filter(None, dict.fromkeys(looks)):
        mask = np.array([other == look for other in looks])[grid]
        find_variants, joins = check_look(look).variants, check_look(look).joins
        joined = mask | np.array([other in joins for other in looks])[grid]
        variants = find_variants(joined, is_covered) if find_variants else np.zeros(grid.shape, int)
        for variant in np.unique(variants[mask]).tolist():
            layer.cells[mask & (variants == variant)] = len(layer.sprites)
            layer.sprites.append((look, variant))
    return layer
