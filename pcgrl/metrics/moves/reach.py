"""The cells that the player can get to by a game's own rules."""

from typing import NamedTuple

import numpy as np

from pcgrl.metrics.moves.readings import Link, _search
from pcgrl.metrics.reach import OUT_OF_REACH, SAFE, mark_unplayable
from pcgrl.play.rules.machine import NEVER
from pcgrl.play.rules.search import NO_PLAYER, PLAYER
from pcgrl.runtime.jit import entry_point

# In states. Cells that a search of this many has not found count as out of reach.
REACH_BUDGET = 100_000


class Playouts(NamedTuple):
    grid: np.ndarray
    effort: np.ndarray
    """With `grid`: the fields of a `Probe` that the search reads."""
    link: Link
    """To an exhaustive search that plays on past a win."""


@entry_point
def find_played_cells(playouts: Playouts, grid: np.ndarray, reach: np.ndarray) -> None:
    link = playouts.link
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            playouts.grid[y, x] = grid[y, x]
    _search(playouts, link)
    if link.machine.start[PLAYER] == NO_PLAYER:
        mark_unplayable(reach)
        return
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            moves = link.machine.board.reached[link.first_cell + y * link.stride + x]
            reach[y, x] = OUT_OF_REACH if moves == NEVER else SAFE
