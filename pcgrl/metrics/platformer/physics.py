"""The numbers that say how a platformer's player moves, and the ground that is added around a level."""

from typing import NamedTuple

# The columns added on each side of the map, their solid rows, and the one of them in which the player starts.
PADDING, GROUND_ROWS, START_COLUMN = 3, 2, 1
USUAL_JUMP = 4
DROP_IN_Y = -2
"""A player who drops in from this high is still above the first column on reaching it."""
UNLIMITED_REACH = 0


class Physics(NamedTuple):
    jump_height: int = USUAL_JUMP
    jump_reach: int = UNLIMITED_REACH
    player_height: int = 1
    hang: int = 1
    """The steps for which a held jump stays at its top."""
    flush_ends: int = 0
    """1 if the added ground is as high as that of the map's end beside it, and the flag has no block."""


def physics_for(jump_height: int, jump_reach: int | None, player_height: int, flush_ends: bool) -> Physics:
    """Rising and falling each pass `jump_height` columns, so a jump hangs for the rest of its reach."""
    reach = jump_reach or UNLIMITED_REACH
    return Physics(jump_height, reach, player_height, max(1, reach - 2 * jump_height), int(flush_ends))
