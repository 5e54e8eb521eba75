"""Telling whether a level has an example's puzzle: the same entities, wherever they lie and however turned."""

import numpy as np

from pcgrl.play.maps import cell_hash
from pcgrl.runtime.jit import entry_point, int64
from pcgrl.search.tables import BatchTable
from pcgrl.styles.style import Style
from pcgrl.styles.terrain import bit_mask, turns_and_mirrors

FEWEST_ENTITIES = 4


def example_arrangements(style: Style) -> np.ndarray:
    entities = bit_mask(style.terrain.is_entity)
    images = (np.ascontiguousarray(image).copy() for grid in style.grids for image in turns_and_mirrors(grid))
    return np.unique([arrangement_of(image, entities) for image in images])


@entry_point
def arrangement_of(grid: np.ndarray, entities: int) -> int:
    """A hash of where the tiles in this bit mask lie, from the first of them.

    With fewer than FEWEST_ENTITIES, it is the terrain that makes the puzzle, so then every tile counts.
    """
    key, first, count = 0, -1, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            count += entities >> grid[y, x] & 1
    entities = entities if count >= FEWEST_ENTITIES else -1
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if entities >> grid[y, x] & 1:
                first = (y << 12) + x if first < 0 else first
                key ^= cell_hash((y << 12) + x - first, int64(grid[y, x]))
    return key


@entry_point
def is_no_copy(level: int, batch: BatchTable, entities: int, examples: np.ndarray) -> bool:
    key, is_copy = arrangement_of(batch.grids[level], entities), False
    for other in examples:
        is_copy |= key == other
    return not is_copy
