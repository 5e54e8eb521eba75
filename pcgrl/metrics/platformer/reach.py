"""The cells that a platformer's player can touch, and those from which the flag can still be reached."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout, cell_at, clear, flip, has, make_layout
from pcgrl.metrics.reach import FATAL, SAFE, ReachPlan, mark_unplayable, tile_flags
from pcgrl.play.platformer.physics import (
    LETTERS,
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


class Run(NamedTuple):
    """A level and the search of every run through it."""

    layout: Layout
    is_in_board: np.ndarray
    """(3, tiles): whether each tile is a wall, is deadly, and is one-way."""
    boards: np.ndarray
    """(3, words): the bitboards of those."""
    may_drop_in: bool
    terrain: CourseMap
    search: StateSearch
    touched: np.ndarray
    """(height, width): the reach so far."""


def plan_runs(
    tile_names: Sequence[str], boards: Sequence[Collection[str]], physics: Physics, width: int, height: int
) -> ReachPlan:
    """`boards` names the walls, the deadly tiles and the one-way tiles."""
    layout = make_layout(width, height)
    terrain = make_course_map(layout, physics)
    states = terrain.cells.size * (physics.jump_height + physics.hang) * (physics.jump_reach + 2)
    run = Run(
        layout=layout,
        is_in_board=np.array([tile_flags(tile_names, names) for names in boards]),
        boards=np.zeros((len(boards), layout.words), np.uint64),
        may_drop_in=True,
        terrain=terrain,
        search=make_search(len(LETTERS), states, is_exhaustive=True),
        touched=np.zeros((height, width), np.uint8),
    )
    return ReachPlan(find_touched_cells, run, is_approximate=True)


@kernel
def _packed(run: Run, state: PlayerState) -> int:
    """A state as the solver's one integer."""
    return (state.x + PADDING) << 24 | (state.y + run.terrain.sky_rows) << 16 | state.lift << 8 | state.drift


@kernel
def _unpacked(run: Run, packed: int) -> PlayerState:
    y = (packed >> 16 & 255) - run.terrain.sky_rows
    return PlayerState((packed >> 24) - PADDING, y, packed >> 8 & 255, packed & 255)


@kernel
def _touch(run: Run, state: PlayerState, mark: int) -> None:
    """Mark the cells that the player's body is in, and a one-way ledge under its feet."""
    x, below = state.x, state.y + 1
    if 0 <= x < run.layout.width and below >= 0:
        for y in range(max(0, below - run.terrain.physics.player_height), below):
            run.touched[y, x] = mark
        if below < run.layout.height and has(run.boards[_ONE_WAY], cell_at(run.layout, x, below)):
            run.touched[below, x] = mark


@kernel
def _step(run: Run, packed: int, move: int, _depth: int) -> tuple[int, int]:
    status, after = step_in_play(run.terrain, _unpacked(run, packed), move)
    _touch(run, after, int64(FATAL))
    return status, _packed(run, after)


@entry_point
def find_touched_cells(run: Run, grid: np.ndarray, reach: np.ndarray) -> None:
    layout, boards, search = run.layout, run.boards, run.search
    clear(boards)
    clear(run.touched)
    for board in range(len(boards)):
        for y in range(layout.height):
            for x in range(layout.width):
                if run.is_in_board[board, grid[y, x]]:
                    flip(boards[board], cell_at(layout, x, y))
    fill_course_map(run.terrain, layout, boards[_WALLS], boards[_DEADLY], boards[_ONE_WAY])
    start = PlayerState(START_X, start_y(layout, boards[_WALLS], run.terrain.physics, run.may_drop_in), 0, 0)
    solve(search, _step, run, _packed(run, start), int64(PLAYING))
    if not (search.results[IS_WON] and search.results[IS_COMPLETE]):
        mark_unplayable(reach)
        return
    for number in range(search.results[STATE_COUNT]):
        if search.graph.flags[number] & CAN_WIN:
            _touch(run, _unpacked(run, search.states[number]), int64(SAFE))
    for y in range(layout.height):
        for x in range(layout.width):
            reach[y, x] = run.touched[y, x]
