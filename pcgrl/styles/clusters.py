"""Clusters of cells, and the formations that the examples keep their entities in, such as a row of coins."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcgrl.levels.cells import Cell, cells_of

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
SIDES_AND_CORNERS = (*SIDES, (1, 1), (1, -1), (-1, 1), (-1, -1))
# In cells. A larger cluster is an area, such as a carpet or a maze full of dots.
LARGEST_CLUSTER = 36
# Fewer entities than this may touch by chance.
FEWEST_IN_GROUP = 3
NOTHING = -1

Formation = tuple[tuple[int, int, int], ...]
"""The x, y and tile of each of its entities, from its top left, in reading order."""


def shifted(array: np.ndarray, dx: int, dy: int, fill: int = NOTHING) -> np.ndarray:
    """For each cell, what lies at this step from it, or `fill` beyond the edge."""
    (height, width), reach = array.shape, max(abs(dx), abs(dy))
    padded = np.pad(array, reach, constant_values=fill)
    return padded[reach + dy : reach + dy + height, reach + dx : reach + dx + width]


def edge_mask(grid: np.ndarray) -> np.ndarray:
    """The outermost cells."""
    is_edge = np.ones(grid.shape, bool)
    is_edge[1:-1, 1:-1] = False
    return is_edge


def touching(mask: np.ndarray) -> np.ndarray:
    """The cells that share a side or a corner with one of the mask's."""
    return np.any([shifted(mask, dx, dy, False) for dx, dy in SIDES_AND_CORNERS], axis=0)


def clusters(mask: np.ndarray, steps: Sequence[Cell] = SIDES_AND_CORNERS) -> Iterator[list[Cell]]:
    """The connected groups of a mask's cells."""
    cells = cells_of(mask)
    left = set(cells)
    for first in cells:
        if first not in left:
            continue
        left.remove(first)
        cluster = [first]
        for x, y in cluster:
            joined = [(x + dx, y + dy) for dx, dy in steps if (x + dx, y + dy) in left]
            left.difference_update(joined)
            cluster += joined
        yield cluster


def formation_of(grid: np.ndarray, cluster: Sequence[Cell]) -> Formation:
    left, top = min(x for x, _ in cluster), min(y for _, y in cluster)
    return tuple((x - left, y - top, int(grid[y, x])) for x, y in sorted(cluster, key=lambda cell: cell[::-1]))


def grouped_tiles(grids: Sequence[np.ndarray], candidates: np.ndarray) -> np.ndarray:
    """(tiles,): those of the candidate tiles whose cells mostly touch a cell of such a tile."""
    cells, tiles = np.concatenate(grids, axis=None), len(candidates)
    counts = np.bincount(cells, minlength=tiles)
    while candidates.any():
        is_touching = np.concatenate([touching(candidates[grid]) for grid in grids], axis=None)
        accompanied = np.bincount(cells[is_touching], minlength=tiles)
        kept = candidates & (2 * accompanied >= counts) & (accompanied >= FEWEST_IN_GROUP)
        if np.array_equal(kept, candidates):
            break
        candidates = kept
    return candidates


def covers_areas(grids: Sequence[np.ndarray], tile: int) -> bool:
    """Whether most of a tile's cells lie in clusters that are too large to be formations."""
    sizes = [len(cluster) for grid in grids for cluster in clusters(grid == tile)]
    return 2 * sum(size for size in sizes if size > LARGEST_CLUSTER) > sum(sizes)
