"""Which kinds of terrain bound a room, as a wall or a hedge does, and which only stand in one, as a statue does."""

from collections.abc import Sequence

import numpy as np

from pcgrl.levels.cells import beside
from pcgrl.styles.clusters import edge_mask
from pcgrl.styles.terrain import Terrain

# A kind lines the walls if more than this share of its cells touch the usual wall.
LEAST_AT_WALL = 0.1


def usual_wall(terrain: Terrain) -> int | None:
    return next(iter(np.flatnonzero(terrain.is_plain[:-1] & ~terrain.is_open).tolist()), None)


def lining_kinds(terrain: Terrain, examples: Sequence[np.ndarray], wall: int) -> np.ndarray:
    """(kinds,): those that lie along the usual wall, such as a hedge or a carpet. Floor and doors are left out."""
    touching = _counts(terrain, examples, [beside(kinds == wall) for kinds in examples])
    total = np.bincount(np.concatenate(examples, axis=None), minlength=terrain.outside)
    is_lining = (touching > LEAST_AT_WALL * total) & ~terrain.is_plain[:-1]
    is_lining[terrain.kinds[terrain.doors]] = False
    return is_lining


def room_walls(terrain: Terrain, examples: Sequence[np.ndarray]) -> np.ndarray:
    """(kinds,): the solid ones that are the usual wall or line it, that flank a door, or that lie at the map's edge."""
    if (wall := usual_wall(terrain)) is None:
        return ~terrain.is_open
    doors = terrain.kinds[terrain.doors]
    bounding = _counts(terrain, examples, [beside(np.isin(kinds, doors)) | edge_mask(kinds) for kinds in examples])
    return ~terrain.is_open & (terrain.is_plain[:-1] | lining_kinds(terrain, examples, wall) | (bounding > 0))


def _counts(terrain: Terrain, examples: Sequence[np.ndarray], masks: Sequence[np.ndarray]) -> np.ndarray:
    cells = np.concatenate([kinds[mask] for kinds, mask in zip(examples, masks, strict=True)])
    return np.bincount(cells, minlength=terrain.outside)
