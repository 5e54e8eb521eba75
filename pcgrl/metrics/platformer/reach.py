"""The cells that a platformer's player can touch, and those from which the flag can still be reached."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout, cell_at, clear, flip, has, make_layout
from pcgrl.metrics.reach import FATAL, SAFE, ReachFinder, mark_unplayable, tile_flags
from pcgrl.play.platformer.physics import (
    PADDING,
    START_X,
    CourseMap,
    Physics,
    PlayerState,
    fill_course_map,
    make_course_map,
    start_y,
    step_in_play,
)
from pcgrl.play.solver import IS_COMPLETE, IS_WON, STATE_COUNT, StateSearch, make_search, solve
from pcgrl.play.state_graph import CAN_WIN
from pcgrl.play.status import PLAYING
from pcgrl.runtime.jit import entry_point, int64, kernel

_WALLS, _DEADLY, _ONE_WAY = range(3)


class JumpSearch(NamedTuple):
    """A level and the search of every run through it."""

    layout: Layout
    is_in_board: np.ndarray
    """(3, tiles): whether each tile is a wall, is deadly, and is one-way."""
    boards: np.ndarray
    """(3, words): the bitboards of those."""
    may_drop_in: bool
    course: CourseMap
    search: StateSearch
    touched: np.ndarray
    """(height, width): the reach so far."""


def jumping_reach(
    tile_names: Sequence[str], boards: Sequence[Collection[str]], physics: Physics, width: int, height: int
) -> ReachFinder:
    """`boards` names the walls, the deadly tiles and the one-way tiles."""
    layout = make_layout(width, height)
    course = make_course_map(layout, physics)
    states = course.cells.size * (physics.jump_height + physics.hang) * (physics.jump_reach + 2)
    level = JumpSearch(
        layout=layout,
        is_in_board=np.array([tile_flags(tile_names, names) for names in boards]),
        boards=np.zeros((len(boards), layout.words), np.uint64),
        may_drop_in=True,
        course=course,
        search=make_search(len(physics.letters), states, is_exhaustive=True),
        touched=np.zeros((height, width), np.uint8),
    )
    return ReachFinder(find_touched_cells, level, is_approximate=True)


@kernel
def _packed(level: JumpSearch, state: PlayerState) -> int:
    """A state as the solver's one integer."""
    return (state.x + PADDING) << 24 | (state.y + level.course.sky_rows) << 16 | state.lift << 8 | state.drift


@kernel
def _unpacked(level: JumpSearch, packed: int) -> PlayerState:
    y = (packed >> 16 & 255) - level.course.sky_rows
    return PlayerState((packed >> 24) - PADDING, y, packed >> 8 & 255, packed & 255)


@kernel
def _touch(level: JumpSearch, state: PlayerState, mark: int) -> None:
    """Mark the cells that the player's body is in, and a one-way ledge under its feet."""
    x, below = state.x, state.y + 1
    if 0 <= x < level.layout.width and below >= 0:
        for y in range(max(0, below - level.course.physics.player_height), below):
            level.touched[y, x] = mark
        if below < level.layout.height and has(level.boards[_ONE_WAY], cell_at(level.layout, x, below)):
            level.touched[below, x] = mark


@kernel
def _step(level: JumpSearch, packed: int, move: int, _depth: int) -> tuple[int, int]:
    status, after = step_in_play(level.course, _unpacked(level, packed), move)
    _touch(level, after, int64(FATAL))
    return status, _packed(level, after)


@entry_point
def find_touched_cells(level: JumpSearch, grid: np.ndarray, reach: np.ndarray) -> None:
    layout, boards, search = level.layout, level.boards, level.search
    clear(boards)
    clear(level.touched)
    for board in range(len(boards)):
        for y in range(layout.height):
            for x in range(layout.width):
                if level.is_in_board[board, grid[y, x]]:
                    flip(boards[board], cell_at(layout, x, y))
    fill_course_map(level.course, layout, boards[_WALLS], boards[_DEADLY], boards[_ONE_WAY])
    start = PlayerState(START_X, start_y(layout, boards[_WALLS], level.course.physics, level.may_drop_in), 0, 0)
    solve(search, _step, level, _packed(level, start), int64(PLAYING))
    if not (search.results[IS_WON] and search.results[IS_COMPLETE]):
        mark_unplayable(reach)
        return
    for number in range(search.results[STATE_COUNT]):
        state = _unpacked(level, search.states[number])
        for successor in search.graph.successors[number]:
            if successor >= 0 and search.graph.flags[successor] & CAN_WIN:
                after = _unpacked(level, search.states[successor])
                _touch(level, after, int64(SAFE))
                # A step goes sideways before it rises or falls, and so passes through one more cell.
                _touch(level, PlayerState(after.x, state.y, 0, 0), int64(SAFE))
    for y in range(layout.height):
        for x in range(layout.width):
            reach[y, x] = level.touched[y, x]
