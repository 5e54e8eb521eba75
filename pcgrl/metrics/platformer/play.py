"""Playing a platformer one step at a time, in plain Python. The searches follow the same rules.

course = metric.course(holding)
state = start(course)
for move in level.moves:
    state, outcome = step(course, state, move)
"""

from typing import Literal, NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.metrics.platformer.physics import DROP_IN_Y, GROUND_ROWS, PADDING, START_COLUMN, USUAL_JUMP, Physics

Outcome = Literal["playing", "won", "lost"]
_MOVES = (".", "r", "j", "J")


class Course(NamedTuple):
    """A level as its player meets it. The masks are (height, width)."""

    physics: Physics
    walls: np.ndarray
    deadly: np.ndarray
    one_way: np.ndarray


class State(NamedTuple):
    """x and y are the cell of the player's feet, which may lie beside or above the map."""

    x: int
    y: int
    lift: int = 0
    """The steps left in which a held jump rises or hangs."""
    drift: int = 0
    """The columns moved since the last foothold, where the reach is limited."""


def spell_move(goes_right: bool, holds_jump: bool) -> str:
    return _MOVES[goes_right + 2 * holds_jump]


def start(course: Course) -> State:
    """On the ground before the map, or in the sky before an underground level."""
    ground_y = len(course.walls) - _added_rows(course, 0) - 1
    out_of_reach = ground_y - max(USUAL_JUMP, course.physics.jump_height)
    first = course.walls[: ground_y + 1, 0]
    is_one_wall = out_of_reach >= 0 and first[out_of_reach] and (first[:-1] <= first[1:]).all()
    return State(START_COLUMN - PADDING, DROP_IN_Y if is_one_wall and not course.walls[0, :2].all() else ground_y)


def step(course: Course, state: State, move: str) -> tuple[State, Outcome]:
    """`move` is a letter of a solution: `.` waits, `r` goes right, `j` holds jump and `J` does both.

    A deadly tile loses, and so does the bottom of a pit, since nobody jumps out of one.
    """
    if move not in _MOVES:
        raise InputError(f"A platformer's move is one of {' '.join(_MOVES)}, not {move!r}.")
    physics, (height, width) = course.physics, course.walls.shape
    x, y, lift, drift = state
    stood = _stands(course, x, y)
    if move in "rJ" and drift <= physics.jump_reach and _fits(course, x + 1, y):
        x, drift = x + 1, drift + bool(physics.jump_reach)
        if _dies(course, x, y):
            return State(x, y, lift, drift), "lost"
    if move not in "jJ":
        lift = min(lift, 1)
    elif stood and _fits(course, x, y - 1):
        lift = physics.jump_height + physics.hang
    if lift > physics.hang:
        y, lift = (y - 1, lift - 1) if _fits(course, x, y - 1) else (y, physics.hang)
    elif lift:
        lift -= 1
    elif y < height - 1 and not _stands(course, x, y):
        y += 1
    state = State(x, y, lift, 0 if _stands(course, x, y) else drift)
    if _dies(course, x, y) or y == height - 1:
        return state, "lost"
    return state, "won" if x > width else "playing"


def _holds(mask: np.ndarray, x: int, y: int) -> bool:
    return 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and bool(mask[y, x])


def _is_wall(course: Course, x: int, y: int) -> bool:
    height, width = course.walls.shape
    if 0 <= x < width or not 0 <= y < height:
        return _holds(course.walls, x, y)
    has_block = x == width + 1 and not course.physics.flush_ends
    return y >= height - _added_rows(course, 0 if x < 0 else -1) - has_block


def _added_rows(course: Course, end: int) -> int:
    """Of the ground beside this column. One that is all wall, or has none at its foot, gets the usual."""
    return int(course.walls[::-1, end].argmin()) * course.physics.flush_ends or GROUND_ROWS


def _stands(course: Course, x: int, y: int) -> bool:
    return _is_wall(course, x, y + 1) or _holds(course.one_way, x, y + 1)


def _fits(course: Course, x: int, y: int) -> bool:
    return not any(_is_wall(course, x, y - up) for up in range(course.physics.player_height))


def _dies(course: Course, x: int, y: int) -> bool:
    return any(_holds(course.deadly, x, y - up) for up in range(course.physics.player_height))
