"""Reshaping a dungeon's rooms: pushing a wall by one cell, and drawing one room or two again."""

from typing import TYPE_CHECKING

import numpy as np

from pcgrl.grid.areas import ROOMY, padded_cell
from pcgrl.grid.bitboard import lowest_bit
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import WASTED_TRY
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import plan_write
from pcgrl.search.styled.redrawing import ANY_KIND
from pcgrl.search.styled.rooms import NO_AREA, RoomTable, draw_area, remeasure
from pcgrl.search.styled.state import is_entity
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "rooms"
PUSHING_SHARE, REDRAWING_SHARE = 3.0, 1.0
# A room that is shaped as an example's is chosen with these odds, against the prices of the others.
SPARE_ODDS = 0.05
# A push moves at most this many columns.
WIDEST_PUSH = 16


def proposals(context: "ProposalContext") -> list[Proposal]:
    """Whole rooms are drawn again only by a `redraw` that is given, since that takes long with every kind."""
    terms = (context.batch.table, context.style, context.rooms, context.measure_rooms)
    # Once rooms have interiors, idle pushes would only skew those.
    has_targets = any(metric.kind == "rooms" for metric in context.batch.problem.game.metrics)
    spare = SPARE_ODDS if context.redraw or has_targets else 0.0
    push = Proposal(_plan_push.bind(0, *terms, spare), PUSHING_SHARE, work=30)
    if not context.redraw:
        return [push]
    return [push, Proposal(_plan_redraw.bind(0, *terms, context.redraw), REDRAWING_SHARE, work=300)]


@kernel
def _kind(choices: np.ndarray, is_turned: bool, along: int, across: int) -> int:
    return choices[along + 1, across + 1] if is_turned else choices[across + 1, along + 1]


@kernel
def _is_same_as_next(choices: np.ndarray, is_turned: bool, column: int, top: int, bottom: int) -> bool:
    for row in range(top, bottom + 1):
        if _kind(choices, is_turned, column, row) != _kind(choices, is_turned, column + 1, row):
            return False
    return True


@kernel
def _is_even(choices: np.ndarray, is_turned: bool, row: int, left: int, right: int) -> bool:
    for column in range(left, right):
        if _kind(choices, is_turned, column, row) != _kind(choices, is_turned, column + 1, row):
            return False
    return True


@entry_point
def _plan_push(level: int, batch: BatchTable, style: StyleTable, rooms: RoomTable, measure: int, spare: float) -> int:
    """Shift a block around one wall of a room. The block grows until the shift tears nothing, as in seam carving.

    The words here are for an upright wall. For another, the map `is_turned`.
    """
    remeasure(measure, level)
    room = draw_area(batch, rooms, level, ROOMY, spare)
    if room == NO_AREA:
        return 0
    area, choices, draw = rooms.survey.areas.records[room], style.choices[level], between(batch.streams, level, 0, 7)
    is_turned, step = draw & 1 != 0, 1 if draw & 2 else -1
    columns, rows = (
        (batch.layout.height, batch.layout.width) if is_turned else (batch.layout.width, batch.layout.height)
    )
    first, last = (area.top, area.bottom) if is_turned else (area.left, area.right)
    left = right = int64(last + 1 if draw & 4 else first - 1)
    top, bottom = int64(area.left if is_turned else area.top), int64(area.right if is_turned else area.bottom)
    left, right = left - between(batch.streams, level, 1, 3), right + between(batch.streams, level, 1, 3)
    while True:
        if left < 0 or right >= columns or right - left > WIDEST_PUSH:
            return 0
        if top > 0 and not _is_even(choices, is_turned, top, left, right):
            top -= 1
        elif bottom < rows - 1 and not _is_even(choices, is_turned, bottom, left, right):
            bottom += 1
        elif not _is_same_as_next(choices, is_turned, left, top, bottom):
            left -= 1
        elif not _is_same_as_next(choices, is_turned, right - 1, top, bottom):
            right += 1
        else:
            break
    count = 0
    for row in range(top, bottom + 1):
        for column in range(left + 1, right):
            kind = _kind(choices, is_turned, column - step, row)
            if kind != _kind(choices, is_turned, column, row):
                x, y = (row, column) if is_turned else (column, row)
                if batch.pinned[level, y, x] or is_entity(style, int64(batch.grids[level, y, x])):
                    return 0
                plan_write(batch, count, x, y, style.kind_tiles[lowest_bit(np.uint64(kind))])
                count += 1
    return count


@entry_point
def _plan_redraw(level: int, batch: BatchTable, style: StyleTable, rooms: RoomTable, measure: int, redraw: int) -> int:
    """Half of the blocks take in a neighbouring room too. Some get a given kind in the middle, which may part them."""
    remeasure(measure, level)
    room = draw_area(batch, rooms, level, ROOMY, SPARE_ODDS)
    if room == NO_AREA:
        return 0
    areas, streams, width, height = rooms.survey.areas, batch.streams, batch.layout.width, batch.layout.height
    area = areas.records[room]
    left, top, right, bottom = int64(area.left), int64(area.top), int64(area.right), int64(area.bottom)
    if uniform(streams, level) < 0.5:
        x = min(width - 1, max(0, between(streams, level, left - 5, right + 5)))
        y = min(height - 1, max(0, between(streams, level, top - 5, bottom + 5)))
        other = areas.labels[padded_cell(areas, x, y)]
        if other >= 0:
            area = areas.records[other]
            left, top = min(left, area.left), min(top, area.top)
            right, bottom = max(right, area.right), max(bottom, area.bottom)
    margin, kind = between(streams, level, 1, 3), ANY_KIND
    if uniform(streams, level) < 0.5:
        # As often as the level has each, this is mostly its usual wall.
        for _ in range(20):
            kind = style.choices[level, between(streams, level, 1, height), between(streams, level, 1, width)]
            kind = lowest_bit(np.uint64(kind))
            if rooms.survey.rules.kind_classes[kind] == 0:
                break
    x, y, width, height = (left + right + 1) // 2, (top + bottom + 1) // 2, right - left + 1, bottom - top + 1
    count = call_for_int(redraw, (level, x, y, width + 2 * margin, height + 2 * margin, kind, 0))
    return count if count else WASTED_TRY
