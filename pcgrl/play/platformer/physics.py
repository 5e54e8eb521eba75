"""How a platformer's player moves. `start_y` and `step` are the rules, for the search and for play alike.

The player starts on ground that is added to the left of the map, and wins at a flag on that added to its right.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout, cell_at, has, non_negative
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.runtime.jit import int64, kernel

# The columns added on each side of the map, their solid rows, and the one of them in which the player starts.
PADDING, GROUND_ROWS, START_COLUMN = 3, 2, 1
START_X = START_COLUMN - PADDING
USUAL_JUMP = 4
DROP_IN_Y = -2
"""A player who drops in from this high is still above the first column on reaching it."""
UNLIMITED_REACH = 0

# A move is the sum of the buttons that are held.
RIGHT, JUMP, LEFT = 1, 2, 4
LETTERS = (".", "r", "j", "J", "l", "L")
BUTTONS = (0, RIGHT, JUMP, RIGHT + JUMP, LEFT, LEFT + JUMP)
"""Those of each letter."""
# What is true of a player whose feet are in a cell: a wall is in the way; a deadly tile is; something holds them up.
_BLOCKED, _DIES, _STANDS = 1, 2, 4


class Physics(NamedTuple):
    jump_height: int = USUAL_JUMP
    jump_reach: int = UNLIMITED_REACH
    player_height: int = 1
    hang: int = 1
    """The steps for which a held jump stays at its top."""
    flush_ends: int = 0
    """1 if the added ground is as high as that of the map's end beside it, and the flag has no block."""
    may_go_left: int = 0

    @property
    def letters(self) -> tuple[str, ...]:
        return LETTERS if self.may_go_left else LETTERS[: BUTTONS.index(LEFT)]


def physics_for(
    jump_height: int, jump_reach: int | None, player_height: int, flush_ends: bool, may_go_left: bool
) -> Physics:
    """Rising and falling each pass `jump_height` columns, so a jump hangs for the rest of its reach."""
    reach = jump_reach or UNLIMITED_REACH
    return Physics(
        jump_height, reach, player_height, max(1, reach - 2 * jump_height), int(flush_ends), int(may_go_left)
    )


class PlayerState(NamedTuple):
    """x and y are the cell of the player's feet, which may lie beside or above the map."""

    x: int
    y: int
    lift: int
    """The steps left in which a held jump rises or hangs."""
    drift: int
    """The columns moved since the last foothold, if the reach is limited."""


class CourseMap(NamedTuple):
    """A level as its player meets it. `fill_course_map` puts one in."""

    physics: Physics
    width: int
    height: int
    sky_rows: int
    """The open rows above the map, which go as high as a jump from its top."""
    cells: np.ndarray
    """(columns, rows), with the added columns and the sky."""


def make_course_map(layout: Layout, physics: Physics) -> CourseMap:
    sky_rows = physics.jump_height + 1
    cells = np.zeros((layout.width + 2 * PADDING, layout.height + sky_rows), np.uint8)
    return CourseMap(physics, layout.width, layout.height, sky_rows, cells)


@kernel
def _added_rows(layout: Layout, walls: np.ndarray, physics: Physics, x: int) -> int:
    """The depth of the ground beside column x. A column that is all wall, or has none at its foot, gets the usual."""
    rows = 0
    while physics.flush_ends and rows < layout.height and has(walls, cell_at(layout, x, layout.height - 1 - rows)):
        rows += 1
    return rows if 0 < rows < layout.height else GROUND_ROWS


@kernel
def fill_course_map(
    terrain: CourseMap, layout: Layout, walls: np.ndarray, deadly: np.ndarray, one_way: np.ndarray
) -> None:
    """From the bitboards of a level's three kinds of tile."""
    physics, cells, sky_rows = terrain.physics, terrain.cells, terrain.sky_rows
    left_rows = _added_rows(layout, walls, physics, int64(0))
    right_rows = _added_rows(layout, walls, physics, layout.width - 1)
    for column in range(cells.shape[0]):
        x, blocked_to, deadly_to = column - PADDING, 0, 0
        has_flag_block = x == layout.width + 1 and not physics.flush_ends
        added = (left_rows if x < 0 else right_rows) + has_flag_block
        for row in range(sky_rows):
            cells[column, row] = 0
        for y in range(layout.height):
            row = y + sky_rows
            if 0 <= x < layout.width:
                cell = cell_at(layout, x, y)
                is_wall, is_platform = has(walls, cell), has(one_way, cell)
                if has(deadly, cell):
                    deadly_to = row + physics.player_height
            else:
                is_wall, is_platform = y >= layout.height - added, False
            if is_wall:
                blocked_to = row + physics.player_height
            if is_wall or is_platform:
                cells[column, row - 1] |= _STANDS
            cells[column, row] = _BLOCKED * (row < blocked_to) + _DIES * (row < deadly_to)


@kernel
def start_y(layout: Layout, walls: np.ndarray, physics: Physics, may_drop_in: bool) -> int:
    """The player starts on the ground, or drops in from the sky if the level is underground.

    The first column of such a level is one wall from the ground up, with open sky above it or just behind it.
    """
    ground_y = layout.height - _added_rows(layout, walls, physics, int64(0)) - 1
    # A low wall that stops a weak jump is a fault, and does not make the level an underground one.
    out_of_reach = ground_y - max(USUAL_JUMP, physics.jump_height)
    if not may_drop_in or out_of_reach < 0 or not has(walls, cell_at(layout, 0, out_of_reach)):
        return ground_y
    for y in range(ground_y):
        if has(walls, cell_at(layout, 0, y)) and not has(walls, cell_at(layout, 0, y + 1)):
            return ground_y
    has_roof = has(walls, cell_at(layout, 0, 0)) and has(walls, cell_at(layout, min(1, layout.width - 1), 0))
    return ground_y if has_roof else DROP_IN_Y


@kernel
def _cell(terrain: CourseMap, x: int, y: int) -> int:
    return terrain.cells[non_negative(x + PADDING), non_negative(y + terrain.sky_rows)]


@kernel
def can_go(terrain: CourseMap, state: PlayerState, side: int) -> bool:
    """`side` is 1 for right, and -1 for left."""
    is_within_reach, x = state.drift <= terrain.physics.jump_reach, state.x + side
    return is_within_reach and -PADDING <= x <= terrain.width + 1 and not _cell(terrain, x, state.y) & _BLOCKED


@kernel
def side_of(buttons: int) -> int:
    return 1 if buttons & RIGHT else -1 if buttons & LEFT else 0


@kernel
def can_use_jump(terrain: CourseMap, state: PlayerState) -> bool:
    """If not, a step is the same whether or not jump is held."""
    return state.lift > 1 or _cell(terrain, state.x, state.y) & _STANDS != 0


@kernel
def has_just_taken_off(physics: Physics, state: PlayerState) -> bool:
    return state.lift == physics.jump_height + physics.hang - 1


@kernel
def step(terrain: CourseMap, state: PlayerState, move: int) -> tuple[int, PlayerState]:
    """The status and the state after a move. The player goes sideways first, and then up or down."""
    physics = terrain.physics
    x, y, lift, drift = state
    side = side_of(move)
    if side and can_go(terrain, state, side):
        x, drift = x + side, drift + (physics.jump_reach != UNLIMITED_REACH)
        if _cell(terrain, x, y) & _DIES:
            return LOST, PlayerState(x, y, lift, drift)
    has_headroom = y > -terrain.sky_rows and not _cell(terrain, x, y - 1) & _BLOCKED
    if not move & JUMP:
        lift = min(lift, 1)
    elif has_headroom and _cell(terrain, state.x, y) & _STANDS:
        lift = physics.jump_height + physics.hang
    if lift > physics.hang:
        y, lift = (y - 1, lift - 1) if has_headroom else (y, physics.hang)
    elif lift:
        lift -= 1
    elif y < terrain.height - 1 and not _cell(terrain, x, y) & _STANDS:
        y += 1
    cell = _cell(terrain, x, y)
    status = LOST if cell & _DIES else WON if x > terrain.width else PLAYING
    return status, PlayerState(x, y, lift, 0 if cell & _STANDS else drift)


@kernel
def step_in_play(terrain: CourseMap, state: PlayerState, letter: int) -> tuple[int, PlayerState]:
    """As `step`, by the number of a letter. A player who falls into the bottom row has lost, since nobody jumps out.

    The metric's search goes on from there, to measure how far one gets.
    """
    status, after = step(terrain, state, BUTTONS[letter])
    return LOST if after.y == terrain.height - 1 else status, after
