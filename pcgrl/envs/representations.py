"""The ways in which an agent can edit a map."""

import math
from typing import Literal, NamedTuple

TURTLE_MOVES, BLOCK_CELLS = 4, 9
# A wide agent edits on every step, where those with a cursor spend most of theirs getting to a cell.
WIDE_STEP_DIVISOR = 6
# A cellular agent gets this many steps for each sweep of a narrow one.
CELLULAR_STEPS_PER_SWEEP = 8


class Editing(NamedTuple):
    cursor: Literal["sweeps", "walks"] | None
    other_actions: int
    """Those that come before the edits: a skip, or the turtle's moves."""
    casts: bool = False
    """Each tile can also be painted as a 3x3 block."""
    chooses_cells: bool = False
    """An action has a choice for every cell of the block, or of the map."""
    redrawn_sides: tuple[int, ...] = ()
    """If it edits in a style: of the blocks around the cursor that an action may redraw."""
    candidates: int = 0
    """Or, in a style: how many of the search's proposals each step offers. An action picks one."""

    @property
    def has_cursor(self) -> bool:
        return self.cursor is not None

    @property
    def edits_at_cursor(self) -> bool:
        return self.has_cursor and not self.chooses_cells

    @property
    def sees_whole_map(self) -> bool:
        return not (self.has_cursor or self.candidates)

    @property
    def needs_style(self) -> bool:
        return bool(self.redrawn_sides or self.candidates)

    def action_shape(self, area: int) -> tuple[int, ...]:
        return (BLOCK_CELLS if self.has_cursor else area,) if self.chooses_cells else ()

    def step_budget(self, narrow_steps: int, area: int) -> int:
        if self.has_cursor or self.candidates:
            return narrow_steps
        return math.ceil(
            narrow_steps * CELLULAR_STEPS_PER_SWEEP / area if self.chooses_cells else narrow_steps / WIDE_STEP_DIVISOR
        )


REPRESENTATIONS = {
    "narrow": Editing("sweeps", 1),
    "turtle": Editing("walks", TURTLE_MOVES),
    "wide": Editing(None, 0),
    "narrowcast": Editing("sweeps", 1, casts=True),
    "turtlecast": Editing("walks", TURTLE_MOVES, casts=True),
    "narrowmulti": Editing("sweeps", 1, chooses_cells=True),
    "cellular": Editing(None, 0, chooses_cells=True),
    "blocks": Editing("sweeps", 1, redrawn_sides=(5, 10)),
    # A compiled network works on nine candidates at once. More than 18 take longer, and save no measurements.
    "proposals": Editing(None, 0, candidates=18),
}
