"""The cells that the player can get to by a game's own rules."""

import numpy as np

from pcgrl.metrics.moves.readings import SolverLink, search_level
from pcgrl.metrics.reach import OUT_OF_REACH, SAFE, mark_unplayable
from pcgrl.play.survey import CAN_BE_PLAYED, NEVER, cell_of
from pcgrl.runtime.jit import entry_point

# In states. Cells that a search of this many has not found count as out of reach.
REACH_BUDGET = 100_000


@entry_point
def find_played_cells(link: SolverLink, grid: np.ndarray, reach: np.ndarray) -> None:
    """`link` is to an exhaustive search that plays on past a win."""
    search_level(grid, link, len(link.survey.search.states))
    if not link.survey.facts[CAN_BE_PLAYED]:
        mark_unplayable(reach)
        return
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            moves = link.survey.reached[cell_of(link.survey, x, y)]
            reach[y, x] = OUT_OF_REACH if moves == NEVER else SAFE
