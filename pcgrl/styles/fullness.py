"""How full a level's terrain is: its cells of ground, its cells that are not floor, and its corners.

The outermost cells are left out, or a wall around an empty room would pass for a level.
"""

import numpy as np

from pcgrl.runtime.jit import entry_point
from pcgrl.styles.terrain import Terrain, bit_mask

GROUND, NOT_FLOOR, CORNERS = range(3)


@entry_point
def count_fullness(choices: np.ndarray, ground_kinds: int, floor_kind: int, counts: np.ndarray) -> None:
    """Fill the (3,) `counts`. The kinds are bit masks. A corner is a 2x2 window whose rows and columns differ."""
    height, width = choices.shape[0] - 2, choices.shape[1] - 2
    # A map that is only one or two cells thick keeps its outermost cells.
    top, left = 1 + (height > 2), 1 + (width > 2)
    ground, not_floor, corners = 0, 0, 0
    for y in range(top, height + 2 - top):
        for x in range(left, width + 2 - left):
            here, before, above, diagonal = choices[y, x], choices[y, x - 1], choices[y - 1, x], choices[y - 1, x - 1]
            ground += here & ground_kinds != 0
            not_floor += here != floor_kind
            rows_differ = (here != above) | (before != diagonal)
            columns_differ = (here != before) | (above != diagonal)
            corners += (y > top) & (x > left) & rows_differ & columns_differ
    counts[GROUND], counts[NOT_FLOOR], counts[CORNERS] = ground, not_floor, corners


def room_for_fullness(width: int, height: int) -> np.ndarray:
    """(3,): the most that `count_fullness` can find in a level of this size."""
    columns, rows = (side - 2 if side > 2 else side for side in (width, height))
    return np.array([columns * rows, columns * rows, (columns - 1) * (rows - 1)])


def fullness_of(kinds: np.ndarray, terrain: Terrain) -> np.ndarray:
    """(3,): each count as a share of the most that there is room for."""
    counts, floor_kind = np.zeros(3, np.int64), 1 << int(terrain.kinds[terrain.floor])
    count_fullness(terrain.as_choices(kinds), bit_mask(terrain.is_ground), floor_kind, counts)
    return counts / np.maximum(room_for_fullness(*kinds.shape[::-1]), 1)
