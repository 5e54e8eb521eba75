"""The edits of a puzzle's setter: reshape the room, move a part, add or remove a crate with its goal.

They know stacks, so a crate can move onto a goal and off it again. Each write is made at once, and logged in `writes`
with the tile that it replaced.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.edits import exchange
from pcgrl.envs.kernels.tables import Meter, State
from pcgrl.grid.bitboard import NO_CELL, ONE, count_of, first_cell, has, lowest_bit, next_cell, place_of, popcount
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import kernel

# Rows of `PuzzleEditState.changes`. The first three are also indices of `PuzzleEditState.parts`.
PLAYER, CRATE, GOAL, WALL = range(4)
ADD, REMOVE = range(2)
NO_TILE = -1


class PuzzleEditState(NamedTuple):
    """What the edits know of the game and of the level."""

    floor: int
    """A layer."""
    parts: np.ndarray
    """The layers of the player, the crates and the goals."""
    changes: np.ndarray
    """(4, 2, tiles): the tile that a cell becomes when a part or a wall is added or removed, or NO_TILE."""
    walked: np.ndarray
    """A board: the cells on which the player stands in the level's solution."""
    writes: np.ndarray
    """(any number, 3)"""
    written: np.ndarray
    """(1,): how many of those the edit in hand has made."""


@kernel
def _change(
    meter: Meter, state: State, level: int, edit_state: PuzzleEditState, cell: int, what: int, how: int
) -> bool:
    """Whether the cell could take the change."""
    x, y = place_of(meter.layout, cell)
    if not (0 <= x < meter.layout.width and 0 <= y < meter.layout.height) or state.pinned[level, y, x]:
        return False
    tile, at = edit_state.changes[what, how, state.grids[level, y, x]], edit_state.written[0]
    if tile == NO_TILE:
        return False
    edit_state.writes[at, 0], edit_state.writes[at, 1], edit_state.writes[at, 2] = x, y, tile
    exchange(meter, edit_state.writes[at : at + 1], state.grids[level], state.boards[level], state.counts[level])
    edit_state.written[0] += 1
    return True


@kernel
def take_back(meter: Meter, state: State, level: int, edit_state: PuzzleEditState) -> None:
    for at in range(edit_state.written[0] - 1, -1, -1):
        exchange(meter, edit_state.writes[at : at + 1], state.grids[level], state.boards[level], state.counts[level])
    edit_state.written[0] = 0


@kernel
def _any_cell(board: np.ndarray, streams: np.ndarray, level: int) -> int:
    skipped = between(streams, level, 0, count_of(board) - 1)
    for index in range(len(board)):
        word = board[index]
        if skipped < popcount(word):
            for _ in range(skipped):
                word &= word - ONE
            return index * 64 + lowest_bit(word)
        skipped -= popcount(word)
    return NO_CELL


@kernel
def _any_step(meter: Meter, streams: np.ndarray, level: int) -> int:
    return (-1, 1, -meter.layout.stride, meter.layout.stride)[between(streams, level, 0, 3)]


@kernel
def _dig(meter: Meter, state: State, level: int, edit_state: PuzzleEditState, streams: np.ndarray) -> bool:
    """Open a wall beside the room, and often a second beside that: one cell alone is a dead end."""
    cell = _any_cell(state.boards[level, edit_state.floor], streams, level) + _any_step(meter, streams, level)
    is_dug = _change(meter, state, level, edit_state, cell, WALL, REMOVE)
    if is_dug and uniform(streams, level) < 0.5:
        _change(meter, state, level, edit_state, cell + _any_step(meter, streams, level), WALL, REMOVE)
    return is_dug


@kernel
def _fill(meter: Meter, state: State, level: int, edit_state: PuzzleEditState, streams: np.ndarray) -> bool:
    return _change(
        meter, state, level, edit_state, _any_cell(state.boards[level, edit_state.floor], streams, level), WALL, ADD
    )


@kernel
def _wall_off_unused(meter: Meter, state: State, level: int, edit_state: PuzzleEditState) -> bool:
    floor = state.boards[level, edit_state.floor]
    cell = first_cell(floor)
    while cell != NO_CELL:
        if not has(edit_state.walked, cell):
            _change(meter, state, level, edit_state, cell, WALL, ADD)
        cell = next_cell(floor, cell)
    return edit_state.written[0] > 0


@kernel
def _move(meter: Meter, state: State, level: int, edit_state: PuzzleEditState, streams: np.ndarray, part: int) -> bool:
    cell = _any_cell(state.boards[level, edit_state.parts[part]], streams, level)
    to = cell + _any_step(meter, streams, level)
    if uniform(streams, level) < 0.6:
        to = _any_cell(state.boards[level, edit_state.floor], streams, level)
    return _change(meter, state, level, edit_state, to, part, ADD) and _change(
        meter, state, level, edit_state, cell, part, REMOVE
    )


@kernel
def _add_pair(meter: Meter, state: State, level: int, edit_state: PuzzleEditState, streams: np.ndarray) -> bool:
    """A crate, with its goal under it or one push away, which is likeliest to leave a solution."""
    crate = _any_cell(state.boards[level, edit_state.floor], streams, level)
    step = _any_step(meter, streams, level) if uniform(streams, level) < 0.8 else 0
    if uniform(streams, level) < 0.5:
        _change(meter, state, level, edit_state, crate + step, WALL, REMOVE)
    return _change(meter, state, level, edit_state, crate, CRATE, ADD) and _change(
        meter, state, level, edit_state, crate + step, GOAL, ADD
    )


@kernel
def _remove_pair(meter: Meter, state: State, level: int, edit_state: PuzzleEditState, streams: np.ndarray) -> bool:
    is_removed = True
    for part in (CRATE, GOAL):
        cell = _any_cell(state.boards[level, edit_state.parts[part]], streams, level)
        is_removed &= _change(meter, state, level, edit_state, cell, part, REMOVE)
    return is_removed


@kernel
def edit_puzzle(meter: Meter, state: State, level: int, edit_state: PuzzleEditState, streams: np.ndarray) -> bool:
    """Make a random edit of a solvable level. False if it could not be made whole, and has to be taken back."""
    draw = uniform(streams, level)
    if draw < 0.25:
        return _dig(meter, state, level, edit_state, streams)
    if draw < 0.35:
        return _fill(meter, state, level, edit_state, streams)
    if draw < 0.5:
        return _fill(meter, state, level, edit_state, streams) and _dig(meter, state, level, edit_state, streams)
    if draw < 0.52:
        return _wall_off_unused(meter, state, level, edit_state)
    if draw < 0.6:
        return _add_pair(meter, state, level, edit_state, streams)
    if draw < 0.63:
        return _remove_pair(meter, state, level, edit_state, streams)
    return _move(meter, state, level, edit_state, streams, PLAYER if draw < 0.7 else CRATE if draw < 0.85 else GOAL)
