"""The cells that the player can get to by a game's own rules."""

import numpy as np

from pcgrl.metrics.moves.readings import SolverLink, search_level
from pcgrl.metrics.reach import OUT_OF_REACH, SAFE, mark_unplayable
from pcgrl.play.rules.machine import NEVER
from pcgrl.play.rules.search import NO_PLAYER, PLAYER
from pcgrl.runtime.jit import entry_point

# In states. Cells that a search of this many has not found count as out of reach.
REACH_BUDGET = 100_000


@entry_point
def find_played_cells(link: SolverLink, grid: np.ndarray, reach: np.ndarray) -> None:
    """`link` is to an exhaustive search that plays on past a win."""
    search_level(grid, link, len(link.machine.search.states))
    if link.machine.start[PLAYER] == NO_PLAYER:
        mark_unplayable(reach)
        return
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            moves = link.machine.board.reached[link.first_cell + y * link.stride + x]
            reach[y, x] = OUT_OF_REACH if moves == NEVER else SAFE
