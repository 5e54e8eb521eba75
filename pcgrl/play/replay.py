"""Playing a search's moves again, to see what each does. It has the same form whichever machine plays them.

A move is an *interaction* unless the player only waits or takes one step, and nothing else changes but what would
change anyway, such as a patrol. The solver does not look for those, so a replay costs it nothing.
"""

from typing import NamedTuple

import numpy as np

# The entries of `Replay.turn`. PLACE is a number that stands for where the player is now. INTERACTION is 1 if the
# last move was one, and IS_NOTED if a rule that is watched did something in it.
PLACE, INTERACTION, IS_NOTED = range(3)


class Replay(NamedTuple):
    restart: int
    """The address of a call that sets up the start of the last search."""
    play: int
    """The address of a call that takes a move, and makes it."""
    turn: np.ndarray
    touched: np.ndarray
    """By a survey's cell: whether the player has been there since `restart`, or it has changed."""
