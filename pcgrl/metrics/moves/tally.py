"""Counting what a solution's moves do. Each solver plays its solution into a tally, one move at a time."""

from typing import NamedTuple

import numpy as np

from pcgrl.runtime.jit import kernel

# What a metric may ask of a solution.
INTERACTIONS, RUNS, WAITING, USES, UNUSED_FLOOR = range(5)
# Neither the number of a move nor the offset of a step.
NO_MOVE = 1 << 30


class Tally(NamedTuple):
    interactions: int
    runs: int
    last_move: int
    last_place: int
    """With `last_move`: the last interaction, and where it left the player."""


@kernel
def empty_tally() -> Tally:
    return Tally(0, 0, NO_MOVE, 0)


@kernel
def add_interaction(tally: Tally, move: int, before: int, after: int) -> Tally:
    """`before` and `after` are the player's places. A solution that is played backward gives the same counts."""
    is_new_run = move != tally.last_move or before != tally.last_place
    return Tally(tally.interactions + 1, tally.runs + is_new_run, move, after)


@kernel
def add_step(walk: np.ndarray, length: int, place: int) -> int:
    """Lengthen a walk, or cut it back if it has been at this place already. Returns its new length."""
    for index in range(length):
        if walk[index] == place:
            return index + 1
    walk[length] = place
    return length + 1
