"""How a kind of metric says which cells of a level the player can get to."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcgrl.runtime.jit import EntryPoint, kernel

# A cell is out of reach; touching it ends the game or the chance to win; or the player can touch it and go on.
# Every cell of a level that cannot be played, such as for want of a player, is UNPLAYABLE.
OUT_OF_REACH, FATAL, SAFE, UNPLAYABLE = range(4)


class ReachFinder(NamedTuple):
    """`find(arguments, grid, reach)` overwrites `reach` for the level in `grid`. Both are (height, width) uint8."""

    find: EntryPoint
    arguments: Any
    """With scratch memory, so they serve one thread."""
    is_approximate: bool = False
    """Designers also count the cells beside those in reach, as they do for a jump that only grazes a coin."""


def tile_flags(tile_names: Sequence[str], names: Collection[str]) -> np.ndarray:
    """(tiles,): whether each tile is one of `names`."""
    return np.array([name in names for name in tile_names])


@kernel
def mark_unplayable(reach: np.ndarray) -> None:
    for y in range(reach.shape[0]):
        for x in range(reach.shape[1]):
            reach[y, x] = UNPLAYABLE
