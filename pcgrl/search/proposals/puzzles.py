"""The edits of a push puzzle: reshape the room, move a part, and add or remove a crate with its goal.

They know stacks, so a crate can move onto a goal and off it again. Each write is applied as it is planned, so that the
next can see it. The helpers take the count of writes so far, and return the new count.
"""

from typing import TYPE_CHECKING

from pcgrl.grid.bitboard import NO_CELL, count_of, has, next_cell, place_of
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import exchange, nth_cell, plan_write, undo_edit
from pcgrl.search.puzzle_table import ADD, CRATE, GOAL, KEPT, NO_TILE, PLAYER, REMOVE, WALL, PuzzleTable
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "puzzles"
DIG, FILL, MOVE_WALL, WALL_OFF_UNUSED, ADD_PAIR, REMOVE_PAIR, MOVE_PLAYER, MOVE_CRATE, MOVE_GOAL = range(9)
SHARES = (0.25, 0.1, 0.15, 0.02, 0.08, 0.03, 0.07, 0.15, 0.15)


def proposals(context: "ProposalContext") -> list[Proposal]:
    table = context.batch.table
    return [Proposal(_plan.bind(0, table, context.puzzle, edit), share, work=20) for edit, share in enumerate(SHARES)]


@kernel
def _change(batch: BatchTable, puzzle: PuzzleTable, level: int, count: int, cell: int, part: int, how: int) -> int:
    """Add or remove a part, if the cell can take that."""
    x, y = place_of(batch.layout, cell)
    if not (0 <= x < batch.layout.width and 0 <= y < batch.layout.height) or batch.pinned[level, y, x]:
        return count
    tile = puzzle.changes[part, how, batch.grids[level, y, x]]
    if tile == NO_TILE:
        return count
    plan_write(batch, count, x, y, tile)
    exchange(batch, level, count)
    return count + 1


@kernel
def _any_cell(batch: BatchTable, level: int, layer: int) -> int:
    board = batch.boards[level, layer]
    return nth_cell(board, between(batch.streams, level, 0, count_of(board) - 1))


@kernel
def _any_step(batch: BatchTable, level: int) -> int:
    return (-1, 1, -batch.layout.stride, batch.layout.stride)[between(batch.streams, level, 0, 3)]


@kernel
def _dig(batch: BatchTable, puzzle: PuzzleTable, level: int, count: int) -> int:
    """Open a wall beside the room, and often a second beside that: one cell alone is a dead end."""
    cell = _any_cell(batch, level, puzzle.floor) + _any_step(batch, level)
    dug = _change(batch, puzzle, level, count, cell, WALL, REMOVE)
    if dug > count and uniform(batch.streams, level) < 0.5:
        return _change(batch, puzzle, level, dug, cell + _any_step(batch, level), WALL, REMOVE)
    return dug


@kernel
def _wall_off_unused(batch: BatchTable, puzzle: PuzzleTable, level: int) -> int:
    floor, walked, count = batch.boards[level, puzzle.floor], puzzle.walked[KEPT], 0
    cell = next_cell(floor, NO_CELL)
    while cell != NO_CELL:
        if not has(walked, cell):
            count = _change(batch, puzzle, level, count, cell, WALL, ADD)
        cell = next_cell(floor, cell)
    return count


@entry_point
def _plan(level: int, batch: BatchTable, puzzle: PuzzleTable, edit: int) -> int:
    """An edit that cannot be made whole is not made."""
    count, needed = 0, 1
    if edit == DIG:
        count = _dig(batch, puzzle, level, count)
    elif edit in (FILL, MOVE_WALL):
        count = _change(batch, puzzle, level, count, _any_cell(batch, level, puzzle.floor), WALL, ADD)
        if edit == MOVE_WALL and count:
            count, needed = _dig(batch, puzzle, level, count), 2
    elif edit == WALL_OFF_UNUSED:
        count = _wall_off_unused(batch, puzzle, level)
    elif edit == ADD_PAIR:
        # With its goal under it or one push away, a crate is likeliest to leave a solution.
        crate = _any_cell(batch, level, puzzle.floor)
        goal = crate + (_any_step(batch, level) if uniform(batch.streams, level) < 0.8 else 0)
        if uniform(batch.streams, level) < 0.5:
            count = _change(batch, puzzle, level, count, goal, WALL, REMOVE)
        needed = count + 2
        count = _change(batch, puzzle, level, count, crate, CRATE, ADD)
        count = _change(batch, puzzle, level, count, goal, GOAL, ADD)
    elif edit == REMOVE_PAIR:
        needed = 2
        for part in (CRATE, GOAL):
            count = _change(batch, puzzle, level, count, _any_cell(batch, level, puzzle.parts[part]), part, REMOVE)
    else:
        part, needed = PLAYER + edit - MOVE_PLAYER, 2
        cell = _any_cell(batch, level, puzzle.parts[part])
        to = cell + _any_step(batch, level)
        if uniform(batch.streams, level) < 0.6:
            to = _any_cell(batch, level, puzzle.floor)
        count = _change(batch, puzzle, level, count, to, part, ADD)
        count = _change(batch, puzzle, level, count, cell, part, REMOVE)
    undo_edit(batch, level, count)
    return count if count >= needed else 0
