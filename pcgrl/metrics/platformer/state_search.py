"""An exact search under any physics, one state at a time. `search` is far faster, but knows only the usual physics.

It takes states in the same order: by delay, which is the steps that gain no column, and then by column. All ways into
one column with one delay are thus known before any is followed, and a state keeps the one with the fewest take-offs.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout, cell_at, has
from pcgrl.grid.jit import int64, kernel
from pcgrl.metrics.platformer.physics import GROUND_ROWS, PADDING, START_COLUMN, Physics
from pcgrl.metrics.platformer.search import HOLDS_JUMP, X, Y

# What holds for a player whose feet are in a cell.
_BLOCKED, _DIES, _STANDS = 1, 2, 4

NODE = np.dtype(
    [
        *((name, np.int32) for name in ("state", "parent", "steps", "take_offs")),
        *((name, np.int16) for name in ("column", "row")),
        *((name, np.int8) for name in ("lift", "drift", "holds_jump")),
    ],
    align=True,
)


class Space(NamedTuple):
    """Scratch memory. Only the parts that are used take any."""

    physics: Physics
    sky_rows: int
    lifts: int
    cells: np.ndarray
    """(columns, rows), with the padding and the sky."""
    nodes: np.ndarray
    """(states,) of NODE: those that have been reached, in order."""
    node_of: np.ndarray
    """(states,). It is never cleared: an entry counts only if its node names that state."""


def make_space(layout: Layout, physics: Physics) -> Space:
    sky_rows, lifts = physics.jump_height + 1, physics.jump_height + physics.hang
    cells = np.empty((layout.width + 2 * PADDING, layout.height + sky_rows), np.uint8)
    states = cells.size * lifts * (physics.jump_reach + 2)
    return Space(physics, sky_rows, lifts, cells, np.empty(states, NODE), np.zeros(states, np.int32))


@kernel
def added_rows(layout: Layout, walls: np.ndarray, physics: Physics, x: int) -> int:
    """Of the ground beside this column. One that is all wall, or has none at its foot, gets the usual."""
    rows = 0
    while physics.flush_ends and rows < layout.height and has(walls, cell_at(layout, x, layout.height - 1 - rows)):
        rows += 1
    return rows if 0 < rows < layout.height else GROUND_ROWS


@kernel
def lay_out(layout: Layout, walls: np.ndarray, deadly: np.ndarray, one_way: np.ndarray, space: Space) -> None:
    cells, sky_rows = space.cells, space.sky_rows
    before = added_rows(layout, walls, space.physics, int64(0))
    after = added_rows(layout, walls, space.physics, layout.width - 1)
    for column in range(cells.shape[0]):
        x, blocked_to, deadly_to = column - PADDING, 0, 0
        added = (before if x < 0 else after) + (x == layout.width + 1 and not space.physics.flush_ends)
        for row in range(sky_rows):
            cells[column, row] = 0
        for y in range(layout.height):
            row = y + sky_rows
            if 0 <= x < layout.width:
                cell = cell_at(layout, x, y)
                is_wall, is_platform = has(walls, cell), has(one_way, cell)
                if has(deadly, cell):
                    deadly_to = row + space.physics.player_height
            else:
                is_wall, is_platform = y >= layout.height - added, False
            if is_wall:
                blocked_to = row + space.physics.player_height
            if is_wall or is_platform:
                cells[column, row - 1] |= _STANDS
            cells[column, row] = _BLOCKED * (row < blocked_to) + _DIES * (row < deadly_to)


@kernel
def _reach(space: Space, tail: int, parent: int, column: int, holds_jump: bool) -> int:
    """Take one step from a node into a column, and note the state that it ends in. Returns the number of nodes."""
    physics, cells, before = space.physics, space.cells, space.nodes[parent]
    row, lift, take_offs = int64(before.row), int64(before.lift), int64(before.take_offs)
    has_headroom = row > 0 and not cells[column, row - 1] & _BLOCKED
    if holds_jump and has_headroom and cells[before.column, row] & _STANDS:
        lift, take_offs = space.lifts, take_offs + 1
    elif not holds_jump:
        lift = min(lift, 1)
    elif lift <= 1:
        # It is the same step as without.
        return tail
    if lift > physics.hang:
        row, lift = (row - 1, lift - 1) if has_headroom else (row, physics.hang)
    elif lift:
        lift -= 1
    elif row + 1 < cells.shape[1] and not cells[column, row] & _STANDS:
        row += 1
    if cells[column, row] & _DIES:
        return tail
    drift = before.drift + column - before.column if physics.jump_reach and not cells[column, row] & _STANDS else 0
    state = ((drift * cells.shape[0] + column) * cells.shape[1] + row) * space.lifts + lift
    known = space.node_of[state]
    if known >= tail or space.nodes[known].state != state:
        known, tail = tail, tail + 1
        space.node_of[state] = known
    elif space.nodes[known].steps <= before.steps or space.nodes[known].take_offs <= take_offs:
        return tail
    node = space.nodes[known]
    node.state, node.parent, node.steps, node.take_offs = state, parent, before.steps + 1, take_offs
    node.column, node.row, node.lift, node.drift, node.holds_jump = column, row, lift, drift, holds_jump
    return tail


@kernel
def _expand(space: Space, tail: int, parent: int, column: int) -> int:
    node = space.nodes[parent]
    is_spent = column > node.column and node.drift > space.physics.jump_reach
    if is_spent or space.cells[column, node.row] & (_BLOCKED | _DIES):
        return tail
    return _reach(space, _reach(space, tail, parent, column, False), parent, column, True)


@kernel
def search_states(space: Space, start_y: int) -> int:
    """Returns the best node in the farthest column reached, which is the flag's if the level can be won."""
    nodes, flag = space.nodes, space.cells.shape[0] - PADDING + 1
    first = nodes[0]
    first.column, first.row, first.lift, first.drift, first.holds_jump = START_COLUMN, start_y + space.sky_rows, 0, 0, 0
    first.state = (START_COLUMN * space.cells.shape[1] + first.row) * space.lifts
    first.steps, first.take_offs, space.node_of[first.state] = 0, 0, 0
    farthest, tail, column = 0, 1, START_COLUMN + 1
    # Nodes come from the column before with this delay, and from this column with one less.
    advancing, staying, delay_start = 0, 0, 0
    while True:
        end = tail
        for parent in range(advancing, end):
            tail = _expand(space, tail, parent, column)
        while staying < delay_start and nodes[staying].column == column:
            tail, staying = _expand(space, tail, staying, column), staying + 1
        advancing = end
        if tail > end:
            if column > nodes[farthest].column:
                farthest = end
                for other in range(end, tail):
                    if nodes[other].take_offs < nodes[farthest].take_offs:
                        farthest = other
            if column == flag:
                return farthest
            column += 1
            continue
        if staying == delay_start:
            if delay_start == tail:
                return farthest
            delay_start = tail
        column = int64(nodes[staying].column)


@kernel
def trace_states(space: Space, last: int, steps: Any) -> int:
    """As `search.trace`, from a node."""
    longest, next_take_off = 0, space.cells.shape[0] - 2 * PADDING
    while True:
        node = space.nodes[last]
        if steps is not None:
            steps[node.steps, X], steps[node.steps, Y] = node.column - PADDING, node.row - space.sky_rows
            steps[node.steps, HOLDS_JUMP] = node.holds_jump
        if last == 0:
            return max(longest, next_take_off)
        last = int64(node.parent)
        if space.nodes[last].take_offs < node.take_offs:
            at = int64(space.nodes[last].column)
            longest, next_take_off = max(longest, next_take_off - at), at
