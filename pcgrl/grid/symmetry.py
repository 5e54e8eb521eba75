"""A level's canonical orientation, which it shares with its turns and mirror images.

A puzzle may have several shortest solutions. A solver that tries its moves in the canonical orientation's order finds
the same one however the level is turned, so measures of that solution do not change either.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.rng import scramble
from pcgrl.runtime.jit import int64, kernel

# A symmetry is a number from 0 to 7 with these bits. The flips come first.
FLIP_X, FLIP_Y, TRANSPOSE = 1, 2, 4
SYMMETRIES = 8
# A tile's role. Terrain only breaks ties, so that an edit far from the solution seldom changes which one is found.
PIECE, TERRAIN, IGNORED = range(3)


class Orienter(NamedTuple):
    roles: np.ndarray
    """(tiles,)"""
    hashes: np.ndarray
    """(SYMMETRIES,): scratch memory."""


def make_orienter(tile_names: Sequence[str], pieces: Sequence[str], ignored: Sequence[str]) -> Orienter:
    """Ignore the wall that lies outside a level, and a border of it makes no difference either."""
    roles = [PIECE if name in pieces else IGNORED if name in ignored else TERRAIN for name in tile_names]
    return Orienter(np.array(roles, np.int64), np.zeros(SYMMETRIES, np.uint64))


def transformed(x: int, y: int, symmetry: int) -> tuple[int, int]:
    x, y = -x if symmetry & FLIP_X else x, -y if symmetry & FLIP_Y else y
    return (y, x) if symmetry & TRANSPOSE else (x, y)


_transformed = kernel(transformed)


@kernel
def canonical_symmetry(grid: np.ndarray, orienter: Orienter) -> int:
    """The symmetry that brings a level into its canonical orientation: the one in which it has the lowest hash."""
    pieces, total_x, total_y = 0, 0, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if orienter.roles[grid[y, x]] == PIECE:
                pieces, total_x, total_y = pieces + 1, total_x + x, total_y + y
    hashes, candidates, best = orienter.hashes, (1 << SYMMETRIES) - 1, 0
    for role in range(IGNORED):
        for symmetry in range(SYMMETRIES):
            hashes[symmetry] = 0
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                if orienter.roles[grid[y, x]] == role:
                    # Places are measured from the middle of the pieces, in whole numbers.
                    _add_cell(hashes, pieces * x - total_x, pieces * y - total_y, int64(grid[y, x]))
        best, candidates = _lowest(hashes, candidates)
        if candidates == 1 << best:
            break
    return best


@kernel
def _add_cell(hashes: np.ndarray, x: int, y: int, tile: int) -> None:
    for symmetry in range(SYMMETRIES):
        new_x, new_y = _transformed(x, y, symmetry)
        hashes[symmetry] += scramble(np.uint64((new_x << 36) + (new_y << 8) + tile))


@kernel
def _lowest(hashes: np.ndarray, candidates: int) -> tuple[int, int]:
    """Among a bit mask of symmetries: the first with the lowest hash, and a mask of all that have it."""
    best, tied = -1, 0
    for symmetry in range(SYMMETRIES):
        if candidates >> symmetry & 1:
            if best < 0 or hashes[symmetry] < hashes[best]:
                best, tied = symmetry, 0
            if hashes[symmetry] == hashes[best]:
                tied |= 1 << symmetry
    return best, tied


@kernel
def canonical_offsets(symmetry: int, stride: int) -> tuple[int, int, int, int]:
    """The offsets to the neighbours that lie left, right, up and down once the level has been given this symmetry."""
    across, along = -1 if symmetry & FLIP_X else 1, -stride if symmetry & FLIP_Y else stride
    if symmetry & TRANSPOSE:
        across, along = along, across
    return -across, across, -along, along
