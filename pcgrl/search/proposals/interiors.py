"""Giving a dungeon's room the interior of an example's, such as a carpet with its statues, stretched to fit."""

from typing import TYPE_CHECKING

import numpy as np

from pcgrl.grid.areas import NARROW, ROOMY, SOLID, padded_cell
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import plan_write
from pcgrl.search.styled.rooms import NO_AREA, RoomTable, draw_area, remeasure
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BatchTable
from pcgrl.styles.rooms.interiors import FIXED, LONGEST_SIDE, SHRINKS, Interiors

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "interiors"
LOOKS, GROUND_SHARE = 40, 0.05
# A wall of its own, such as a hedge, takes the place of a thin one this often. Otherwise it lines that.
REPLACING_SHARE = 0.15
# A plain wall is made thicker in this share of the edits, since a ground may never lie at a thin one.
THICKENING_SHARE = 0.3


def proposals(context: "ProposalContext") -> list[Proposal]:
    style = context.batch.problem.style
    assert style and style.habits
    terms, found = (context.batch.table, context.style, context.rooms, context.measure_rooms), []
    if len(style.habits.interiors.sizes):
        lines = np.zeros((3, 2 * LONGEST_SIDE), np.int64)
        found.append(Proposal(_plan_interior.bind(0, *terms, style.habits.interiors, lines), work=60))
    if len(grounds := style.habits.grounds) > 1:
        found.append(Proposal(_plan_ground.bind(0, *terms, grounds), GROUND_SHARE, work=60))
    return found


@entry_point
def _plan_ground(
    level: int, batch: BatchTable, style: StyleTable, rooms: RoomTable, measure: int, grounds: np.ndarray
) -> int:
    """Cover a room with one of these kinds, and leave what stands in it. This fits a room of any shape."""
    remeasure(measure, level)
    areas, room = rooms.survey.areas, draw_area(batch, rooms, level, ROOMY, 1.0)
    if room == NO_AREA:
        return 0
    area, count = areas.records[room], 0
    tile = int64(style.kind_tiles[grounds[between(batch.streams, level, 0, len(grounds) - 1)]])
    for y in range(max(0, area.top - 1), min(batch.layout.height, area.bottom + 2)):
        for x in range(max(0, area.left - 1), min(batch.layout.width, area.right + 2)):
            cell, is_inside = padded_cell(areas, x, y), False
            # A nook is an area of its own.
            for step in (0, -1, 1, -areas.stride, areas.stride):
                is_inside |= areas.labels[cell + step] == room
            if is_inside and areas.classes[cell] in (NARROW, ROOMY) and batch.grids[level, y, x] != tile:
                if batch.pinned[level, y, x]:
                    return 0
                plan_write(batch, count, x, y, tile)
                count += 1
    return count


@kernel
def _stretch(
    batch: BatchTable, level: int, slack: np.ndarray, own: int, wanted: int, lines: np.ndarray, axis: int
) -> bool:
    """Fill `lines[axis]` with the interior's line for each of the room's. Changes go in mirrored pairs."""
    repeats, size, line = lines[2], own, 0
    if wanted > len(repeats):
        return False
    for index in range(own):
        repeats[index] = 1
    for look in range(2 * LOOKS + 2 * wanted):
        if size == wanted:
            break
        line = own - 1 - line if look % 2 else between(batch.streams, level, 1, own - 2)
        if size < wanted and slack[line] != FIXED:
            repeats[line], size = repeats[line] + 1, size + 1
        elif size > wanted and slack[line] == SHRINKS and repeats[line]:
            repeats[line], size = 0, size - 1
    filled = 0
    for index in range(own if size == wanted else 0):
        for _ in range(repeats[index]):
            lines[axis, filled], filled = index, filled + 1
    return size == wanted


@kernel
def _inset(batch: BatchTable, rooms: RoomTable, level: int, beyond_x: int, beyond_y: int, share: float) -> int:
    """1 if an interior's own wall goes inside the room's. The cell is the one beyond that."""
    is_solid = rooms.survey.areas.classes[padded_cell(rooms.survey.areas, beyond_x, beyond_y)] == SOLID
    return 0 if is_solid or uniform(batch.streams, level) < share else 1


@entry_point
def _plan_interior(
    level: int,
    batch: BatchTable,
    style: StyleTable,
    rooms: RoomTable,
    measure: int,
    interiors: Interiors,
    lines: np.ndarray,
) -> int:
    remeasure(measure, level)
    areas, room = rooms.survey.areas, draw_area(batch, rooms, level, ROOMY, 1.0)
    if room == NO_AREA:
        return 0
    area, chosen = areas.records[room], between(batch.streams, level, 0, len(interiors.sizes) - 1)
    left, top, right, bottom = area.left - 1, area.top - 1, area.right + 1, area.bottom + 1
    if left < 0 or top < 0 or right >= batch.layout.width or bottom >= batch.layout.height:
        return 0
    is_own = interiors.has_own_wall[chosen]
    skipped, share = (
        int64(not is_own and uniform(batch.streams, level) >= THICKENING_SHARE),
        REPLACING_SHARE if is_own else 0.6,
    )
    if not skipped:
        x, y = (left + right) // 2, (top + bottom) // 2
        left, right = (
            left + _inset(batch, rooms, level, left - 1, y, share),
            right - _inset(batch, rooms, level, right + 1, y, share),
        )
        top, bottom = (
            top + _inset(batch, rooms, level, x, top - 1, share),
            bottom - _inset(batch, rooms, level, x, bottom + 1, share),
        )
    for axis in range(2):
        wanted = bottom - top + 1 if axis else right - left + 1
        if not _stretch(
            batch, level, interiors.slack[chosen, axis], interiors.sizes[chosen, axis], wanted, lines, axis
        ):
            return 0
    count = 0
    for y in range(top + skipped, bottom + 1 - skipped):
        for x in range(left + skipped, right + 1 - skipped):
            cell, kind = padded_cell(areas, x, y), interiors.kinds[chosen, lines[1, y - top], lines[0, x - left]]
            outward = (x == right) - (x == left) + areas.stride * ((y == bottom) - (y == top))
            is_doorway = outward != 0 and areas.classes[cell] != SOLID and areas.classes[cell + outward] != SOLID
            tile = int64(style.kind_tiles[kind])
            if not is_doorway and tile != batch.grids[level, y, x]:
                if batch.pinned[level, y, x] or (areas.classes[cell] == ROOMY and areas.labels[cell] != room):
                    return 0
                plan_write(batch, count, x, y, tile)
                count += 1
    return count
