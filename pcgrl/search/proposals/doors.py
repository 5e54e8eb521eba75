"""Opening, shutting and moving a dungeon's doors. Each redraws a small block, so a doorway is one of the examples'."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.areas import DOOR, GATE, NARROW, ROOMY, SOLID, padded_cell
from pcgrl.grid.bitboard import lowest_bit
from pcgrl.grid.graphs import NO_LINK
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import WASTED_TRY
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import plan_write
from pcgrl.search.styled.palettes import palette_redraw_call
from pcgrl.search.styled.redrawing import ANY_KIND
from pcgrl.search.styled.rooms import NO_AREA, RoomTable, draw_area, remeasure
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import TILE, BatchTable, X, Y

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "doors"
OPEN, SHUT, MOVE, MOVE_WITH_GATE = range(4)
_SHARES = {OPEN: 1.0, SHUT: 0.6, MOVE: 1.5, MOVE_WITH_GATE: 0.7}
# A new passage is straight, and up to this long. One that is longer than a thick wall is a corridor.
LONGEST_PASSAGE, THICKEST_WALL = 12, 2
LOOKS, RARE = 8, 0.001
_STEP_X, _STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])


class _Doors(NamedTuple):
    measure: int
    dig: int
    fill: int
    """The addresses of three calls."""
    door_kind: int
    """Or ANY_KIND, if the examples have only gaps."""
    has_corridors: bool
    """If so, the examples' patterns say where a long passage has its doors."""
    stashed: np.ndarray
    """The writes that shut one door, while another is planned."""


def proposals(context: "ProposalContext") -> list[Proposal]:
    batch, style, rooms = context.batch, context.style, context.rooms
    assert style and rooms and batch.problem.style and batch.problem.style.habits
    terrain, classes = batch.problem.style.terrain, rooms.value.survey.rules.kind_classes
    structure, companions = batch.problem.style.habits.palettes
    with_doors = structure | sum(1 << int(kind) for kind in terrain.kinds[terrain.doors])
    doors = _Doors(
        context.measure_rooms,
        dig=palette_redraw_call(batch.table, style, with_doors, companions, np.where(classes == SOLID, 0.2, 1)),
        fill=palette_redraw_call(batch.table, style, structure, companions, np.where(classes == SOLID, 1, RARE)),
        door_kind=int(terrain.kinds[terrain.doors[0]]) if terrain.doors else ANY_KIND,
        has_corridors=batch.problem.style.habits.has_corridors,
        stashed=np.zeros((batch.problem.area, 3), np.int64),
    )
    return [
        Proposal(_plan.bind(0, batch.table, style, rooms, doors, edit), share, work=60)
        for edit, share in _SHARES.items()
        if edit != MOVE_WITH_GATE or (terrain.doors and terrain.gates)
    ]


@kernel
def _plan_opening(level: int, batch: BatchTable, style: StyleTable, rooms: RoomTable, doors: _Doors, room: int) -> int:
    """From a random cell of this room, straight through its wall to another area."""
    areas, streams = rooms.survey.areas, batch.streams
    area = areas.records[room]
    for _ in range(LOOKS):
        x, y = between(streams, level, area.left, area.right), between(streams, level, area.top, area.bottom)
        side, length = between(streams, level, 0, 3), 0
        dx, dy, cell = _STEP_X[side], _STEP_Y[side], padded_cell(areas, x, y)
        if areas.labels[cell] != room:
            continue
        ground = lowest_bit(np.uint64(style.choices[level, y + 1, x + 1]))
        while 0 <= x < batch.layout.width and 0 <= y < batch.layout.height and length <= LONGEST_PASSAGE:
            if areas.labels[cell] != room and areas.classes[cell] != SOLID:
                break
            length = length + 1 if areas.classes[cell] == SOLID else 0
            x, y, cell = x + dx, y + dy, cell + dx + dy * areas.stride
        if not 0 < length <= LONGEST_PASSAGE or areas.classes[cell] not in (ROOMY, NARROW):
            continue
        is_short = length <= THICKEST_WALL
        is_door = doors.door_kind != ANY_KIND and (is_short or not doors.has_corridors)
        back = between(streams, level, 1, length) if is_short else (length + 1) // 2
        along, across = length | 1 if length > THICKEST_WALL else 2 * length - 1, 1 + 2 * between(streams, level, 0, 1)
        width, height = (along, across) if dx else (across, along)
        kind = doors.door_kind if is_door else ground
        count = call_for_int(doors.dig, (level, x - back * dx, y - back * dy, width, height, kind, 0))
        if count:
            return count
    return 0


@kernel
def _plan_shutting(level: int, batch: BatchTable, rooms: RoomTable, doors: _Doors, door: int) -> tuple[int, int]:
    """Of this area, with the corridors that it leads to. Returns the count of writes, and a room at one end."""
    areas, graph, room, rooms_seen = rooms.survey.areas, rooms.survey.areas.graph, NO_AREA, 0
    left, top, right, bottom = batch.layout.width, batch.layout.height, 0, 0
    graph.stack[0], done, found = door, 0, 1
    while done < found:
        area, link, done = areas.records[graph.stack[done]], graph.nodes[graph.stack[done]].first_link, done + 1
        left, top, right, bottom = (
            min(left, area.left),
            min(top, area.top),
            max(right, area.right),
            max(bottom, area.bottom),
        )
        while link != NO_LINK:
            other, link, is_new = int64(graph.links[link].other), graph.links[link].next, True
            for index in range(found):
                is_new &= graph.stack[index] != other
            if areas.records[other].cell_class == ROOMY:
                rooms_seen += 1
                room = other if uniform(batch.streams, level) * rooms_seen < 1 else room
            # At a fork, the other branches stay.
            elif is_new and rooms.survey.rooms[other].neighbours <= 2:
                graph.stack[found], found = other, found + 1
    margin, x, y = 2 * between(batch.streams, level, 0, 1), (left + right + 1) // 2, (top + bottom + 1) // 2
    return call_for_int(
        doors.fill, (level, x, y, right - left + 1 + margin, bottom - top + 1 + margin, ANY_KIND, 0)
    ), room


@entry_point
def _plan(level: int, batch: BatchTable, style: StyleTable, rooms: RoomTable, doors: _Doors, edit: int) -> int:
    remeasure(doors.measure, level)
    grid, areas, shut, gate, room = batch.grids[level], rooms.survey.areas, 0, 0, NO_AREA
    if edit != OPEN:
        is_gap = doors.door_kind == ANY_KIND or uniform(batch.streams, level) < 0.1
        door = draw_area(batch, rooms, level, GATE if edit == MOVE_WITH_GATE else NARROW if is_gap else DOOR, 0.0)
        if door == NO_AREA:
            return 0
        x, y = areas.records[door].left, areas.records[door].top
        gate = int64(grid[y, x])
        # A block leaves entities as they are.
        grid[y, x] = style.kind_tiles[doors.door_kind] if edit == MOVE_WITH_GATE else gate
        shut, room = _plan_shutting(level, batch, rooms, doors, door)
        grid[y, x] = gate
        if edit == SHUT or shut == 0:
            return shut if shut else WASTED_TRY
        for index in range(shut):
            for column in (X, Y, TILE):
                doors.stashed[index, column] = batch.writes[index, column]
    if room == NO_AREA:
        room = draw_area(batch, rooms, level, ROOMY, 10.0)
    opened = _plan_opening(level, batch, style, rooms, doors, room) if room != NO_AREA else 0
    for index in range(opened if edit == MOVE_WITH_GATE else 0):
        if batch.writes[index, TILE] == style.kind_tiles[doors.door_kind]:
            batch.writes[index, TILE] = gate
            break
    for index in range(shut):
        plan_write(batch, opened + index, doors.stashed[index, X], doors.stashed[index, Y], doors.stashed[index, TILE])
    return opened + shut if opened else WASTED_TRY
