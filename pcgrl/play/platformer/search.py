"""An exact search through `physics.step`: the fewest steps to the flag, and among those the fewest take-offs.

If the player never moves left, a route's steps are its columns plus its *delay*: the steps that gain no column. States
are then taken by delay, and by column. All ways into one column with one delay are thus known before any is followed,
and a state keeps the one with the fewest take-offs. A level that needs little delay is done long before a
breadth-first search would be. A player who may go left needs that one.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout
from pcgrl.play.platformer.physics import (
    JUMP,
    LEFT,
    PADDING,
    RIGHT,
    START_X,
    CourseMap,
    Physics,
    PlayerState,
    can_go,
    can_use_jump,
    has_just_taken_off,
    make_course_map,
    side_of,
    step,
)
from pcgrl.play.status import LOST
from pcgrl.runtime.jit import int64, kernel

# The columns of a traced route, which has a row for the start and for each step.
X, Y, HOLDS_JUMP = range(3)

# A state that has been reached, and the best way to it.
NODE = np.dtype(
    [
        *((name, np.int32) for name in ("key", "parent", "steps", "take_offs")),
        *((name, np.int16) for name in ("x", "y")),
        *((name, np.int8) for name in ("lift", "drift", "holds_jump")),
    ],
    align=True,
)


class RouteSearch(NamedTuple):
    """A level's terrain, and the search's memory. The system supplies only the pages that are used."""

    terrain: CourseMap
    lifts: int
    """How many values a state's lift can have."""
    nodes: np.ndarray
    """(states,) of NODE, in the order in which they were reached."""
    node_of: np.ndarray
    """(states,): by a state's key. It is never cleared: an entry counts only if its node has that key."""


def make_route_search(layout: Layout, physics: Physics) -> RouteSearch:
    terrain, lifts = make_course_map(layout, physics), physics.jump_height + physics.hang
    states = terrain.cells.size * lifts * (physics.jump_reach + 2)
    return RouteSearch(terrain, lifts, np.zeros(states, NODE), np.zeros(states, np.int32))


@kernel
def _key_of(search: RouteSearch, state: PlayerState) -> int:
    columns, rows = search.terrain.cells.shape
    cell = (state.drift * columns + state.x + PADDING) * rows + state.y + search.terrain.sky_rows
    return cell * search.lifts + state.lift


@kernel
def _expand(search: RouteSearch, count: int, parent: int, direction: int) -> int:
    """Step from a node with and without jump, in a `direction` of RIGHT, LEFT or 0. Returns the new `count`."""
    terrain, nodes, before = search.terrain, search.nodes, search.nodes[parent]
    state = PlayerState(int64(before.x), int64(before.y), int64(before.lift), int64(before.drift))
    if direction and not can_go(terrain, state, side_of(direction)):
        return count
    for holds_jump in range(1 + can_use_jump(terrain, state)):
        status, after = step(terrain, state, direction + JUMP * holds_jump)
        if status == LOST:
            continue
        key, take_offs = _key_of(search, after), before.take_offs + has_just_taken_off(terrain.physics, after)
        known = search.node_of[key]
        if known >= count or nodes[known].key != key:
            known, count = count, count + 1
            search.node_of[key] = known
        elif nodes[known].steps <= before.steps or nodes[known].take_offs <= take_offs:
            continue
        node = nodes[known]
        node.key, node.parent, node.steps, node.take_offs = key, parent, before.steps + 1, take_offs
        node.x, node.y, node.lift, node.drift = after
        node.holds_jump = holds_jump
    return count


@kernel
def find_route(search: RouteSearch, start_y: int) -> int:
    """Returns the best node in the farthest column reached, which is the flag's if the level can be won."""
    first = search.nodes[0]
    first.x, first.y, first.lift, first.drift, first.holds_jump = START_X, start_y, 0, 0, 0
    first.key, first.steps, first.take_offs = _key_of(search, PlayerState(START_X, start_y, 0, 0)), 0, 0
    search.node_of[first.key] = 0
    return _by_steps(search) if search.terrain.physics.may_go_left else _by_delay(search)


@kernel
def _by_steps(search: RouteSearch) -> int:
    nodes, farthest, count, parent = search.nodes, 0, 1, 0
    while parent < count:
        node, best = nodes[parent], nodes[farthest]
        if best.x > search.terrain.width and node.steps > best.steps:
            break
        if node.x > best.x or (node.x == best.x and node.steps == best.steps and node.take_offs < best.take_offs):
            farthest = parent
        for direction in (RIGHT, 0, LEFT):
            count = _expand(search, count, parent, int64(direction))
        parent += 1
    return farthest


@kernel
def _by_delay(search: RouteSearch) -> int:
    nodes, farthest, count, x = search.nodes, 0, 1, START_X + 1
    # Nodes advance from the column before with this delay, or stay in this column from the delay before.
    advancing, staying, delay_start = 0, 0, 0
    while True:
        first_new = count
        for parent in range(advancing, first_new):
            count = _expand(search, count, parent, int64(RIGHT))
        while staying < delay_start and nodes[staying].x == x:
            count, staying = _expand(search, count, staying, int64(0)), staying + 1
        advancing = first_new
        if count > first_new:
            if x > nodes[farthest].x:
                farthest = first_new
                for other in range(first_new, count):
                    if nodes[other].take_offs < nodes[farthest].take_offs:
                        farthest = other
            if x > search.terrain.width:
                return farthest
            x += 1
            continue
        if staying == delay_start:
            if delay_start == count:
                return farthest
            delay_start = count
        x = int64(nodes[staying].x)


@kernel
def trace_route(search: RouteSearch, last: int, route: Any) -> int:
    """Follow a route back from a node, and return its most columns without a take-off. Fills `route` unless None."""
    longest, next_take_off = 0, search.terrain.width
    while True:
        node = search.nodes[last]
        if route is not None:
            route[node.steps, X], route[node.steps, Y], route[node.steps, HOLDS_JUMP] = node.x, node.y, node.holds_jump
        if last == 0:
            return max(longest, next_take_off)
        last = int64(node.parent)
        if search.nodes[last].take_offs < node.take_offs:
            # A take-off's place is counted from the first of the added columns.
            column = search.nodes[last].x + PADDING
            longest, next_take_off = max(longest, next_take_off - column), column
