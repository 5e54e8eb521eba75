"""Playing a platformer's level from Python, one step at a time.

state = course.start
for letter in level.moves:
    state, status = course.step(state, letter)
"""

import numpy as np

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import Layout, make_layout
from pcgrl.play.platformer.physics import (
    START_X,
    CourseMap,
    Physics,
    PlayerState,
    fill_course_map,
    make_course_map,
    start_y,
    step_in_play,
)
from pcgrl.runtime.jit import entry_point


class Course:
    """A level and its physics. The masks are (height, width). Only one thread at a time may step a course."""

    def __init__(self, physics: Physics, walls: np.ndarray, deadly: np.ndarray, one_way: np.ndarray) -> None:
        self.physics, self.walls, self.one_way = physics, walls, one_way
        layout = make_layout(walls.shape[1], walls.shape[0])
        terrain, self._registers = make_course_map(layout, physics), np.zeros(5, np.int64)
        boards = (_bitboard(layout, mask) for mask in (walls, deadly, one_way))
        self.start = PlayerState(START_X, _set_up(terrain, layout, *boards), 0, 0)
        self._step = _step_in_place.bind(terrain, self._registers)

    def step(self, state: PlayerState, letter: str) -> tuple[PlayerState, int]:
        """The state after one of the physics' letters, and PLAYING, WON or LOST."""
        letters = self.physics.letters
        if letter not in letters:
            raise InputError(f"A platformer's move is one of {' '.join(letters)}, not {letter!r}.")
        self._registers[:] = (*state, letters.index(letter))
        status = self._step()
        return PlayerState(*self._registers[:4].tolist()), status


def _bitboard(layout: Layout, mask: np.ndarray) -> np.ndarray:
    bits = np.zeros(64 * layout.words, bool)
    bits[64 * layout.margin :][: layout.height * layout.stride].reshape(layout.height, -1)[:, :-1] = mask
    return np.packbits(bits, bitorder="little").view(np.uint64)


@entry_point
def _set_up(terrain: CourseMap, layout: Layout, walls: np.ndarray, deadly: np.ndarray, one_way: np.ndarray) -> int:
    """Returns the y at which the player starts."""
    fill_course_map(terrain, layout, walls, deadly, one_way)
    return start_y(layout, walls, terrain.physics, True)


@entry_point
def _step_in_place(terrain: CourseMap, registers: np.ndarray) -> int:
    """`registers` holds a state and a move, and gets the next state. Returns the status."""
    status, after = step_in_play(
        terrain, PlayerState(registers[0], registers[1], registers[2], registers[3]), registers[4]
    )
    registers[0], registers[1], registers[2], registers[3] = after
    return status
