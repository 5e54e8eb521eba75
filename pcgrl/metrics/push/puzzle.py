"""What the kernels of a push puzzle are given."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.symmetry import Orienter
from pcgrl.metrics.push.solver import SolverSpace


class Puzzle(NamedTuple):
    """The kernels' arguments: the numbers of four layers, and the solver's memory."""

    floor: int
    player: int
    crates: int
    goals: int
    space: SolverSpace
    orienter: Orienter
    winner: np.ndarray
    """(1,): the winning row of `space.positions` after the latest search, or -1."""
