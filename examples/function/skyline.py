"""A metric of a kind that pcgrl lacks, for skyline.toml."""

import numba
import numpy as np

import pcgrl

SOLID = 1


@pcgrl.register_metric("tallest-tower")
@numba.njit
def tallest_tower(level: np.ndarray) -> int:
    """The most solid cells that stand on each other, from the bottom row up."""
    height, width = level.shape
    tallest = 0
    for x in range(width):
        tower = 0
        while tower < height and level[height - 1 - tower, x] == SOLID:
            tower += 1
        tallest = max(tallest, tower)
    return tallest
