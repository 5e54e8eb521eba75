"""A game's rules as the arrays that the machine reads, for one size of level. `assembler` fills them."""

from typing import NamedTuple

import numpy as np

AGAIN, CANCEL, CHECKPOINT, RESTART, WIN = (1 << bit for bit in range(5))
# More bits that a rule may give: it changed something; a replay watches it.
CHANGES, NOTED = WIN << 1, WIN << 2
COMMAND_BITS = {"again": AGAIN, "cancel": CANCEL, "checkpoint": CHECKPOINT, "restart": RESTART, "win": WIN}
NO, SOME, ALL = range(3)
KEPT, NO_LOOP = -1, -1


def _record(fields: str) -> np.dtype:
    return np.dtype([(name, np.int32) for name in fields.split()])


# A pair such as `first_test` and `end_test` is a range of another array.

TEST = np.dtype([("plane", np.int32), ("offset", np.int32), ("bit", np.int64), ("inversion", np.uint64)])
"""The cell at `offset` must be in the plane, or with an `inversion` of all ones, must not. `bit` adds the two up."""
WRITE = _record("removed_plane removed_movement slot_offset new_object new_movement")
"""As `effects.Write`, in values. The object is removed if its cell is in `removed_plane`."""
SEGMENT = _record("first_test end_wanted end_test first_write end_write span")
"""The cells between a pattern's ellipses. Its tests that are not inverted come first. `span` leads to its last cell."""
PATTERN = _record("first_segment end_segment")
RULE = _record(
    "first_need end_need first_pattern end_pattern commands on_change rigid_group is_horizontal has_writes step line"
)
"""`needs` are planes that must not be empty. A match gives the bits `commands`, and a change `on_change` too.

`rigid_group` is its group plus 1, or 0. `step` leads to the next cell.
"""
GROUP = _record("first_rule end_rule line loops_to")
OBJECT_SET = _record("first_member end_member needs_all")
"""The cells in any of some planes, or in all of them. Set 0 is the player."""
WIN_CONDITION = _record("quantifier subject on")


class Program(NamedTuple):
    tests: np.ndarray
    writes: np.ndarray
    segments: np.ndarray
    patterns: np.ndarray
    needs: np.ndarray
    rules: np.ndarray
    groups: np.ndarray
    first_late_group: int
    sets: np.ndarray
    members: np.ndarray
    wins: np.ndarray
    player_layers: np.ndarray
    is_player: np.ndarray
    """By value."""
    first_movement: int
    """A movement's value is this + 5 x its layer + its index in MOVES."""
    neighbours: np.ndarray
    """By a movement's value: the offset of the cell that it leads to."""
    reading_rank: np.ndarray
    cell_by_rank: np.ndarray
    """With `reading_rank`: the cells row by row, which is the order in which a horizontal rule takes them."""
    has_rigid_rules: bool
    requires_movement: bool
    runs_rules_on_start: bool
    keeps_checkpoints: bool
    turn_work: int
    """The work of a turn in which no rule matches."""


class Scratch(NamedTuple):
    """The memory that a turn works in."""

    starts: np.ndarray
    """The cells in which one pattern's first segment matches."""
    ranked: np.ndarray
    """A bitboard by reading rank, which sorts those. It is empty between uses."""
    matches: np.ndarray
    """(any number, 3): the first cell of each segment, for every match of one rule's patterns."""
    match_ends: np.ndarray
    picks: np.ndarray
    """With `match_ends`, by pattern: where its matches end, and which of them is being tried."""
    players: np.ndarray
    """A bitboard of the player's cells as the turn began."""
    rigid_groups: np.ndarray
    is_rigid: np.ndarray
    """With `rigid_groups`, by slot: a bitboard of those that a rigid rule has moved, and that rule's `rigid_group`."""
    is_banned: np.ndarray
    """By group."""
