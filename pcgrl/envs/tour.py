"""A round trip over a map, as a hint for the turtle, which has no memory with which to cover one."""

import numpy as np

LEFT, RIGHT, UP, DOWN = range(4)


def tour(width: int, height: int) -> np.ndarray:
    """(height, width): the move to make from each cell. It snakes down the rows, and comes back up the first column.

    With two odd sides no round trip exists, and this one misses the bottom left cell. A single row or column has none.
    """
    y, x = np.indices((height, width))
    moves = np.where(y % 2, np.where(x == 1, DOWN, LEFT), np.where(x == width - 1, DOWN, RIGHT))
    if height % 2 and height > 1:
        descends = (width - 1 - x[0]) % 2 == 0
        moves[-2], moves[-1] = np.where(descends, DOWN, LEFT), np.where(descends, LEFT, UP)
    else:
        moves[-1] = LEFT
    moves[:, 0], moves[0, 0] = UP, RIGHT
    return moves
