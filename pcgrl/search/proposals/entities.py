"""Moving a random one of a style's entities, with the rest of its formation. Now and then one is added or removed."""

from typing import TYPE_CHECKING

from pcgrl.grid.bitboard import place_of
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import WASTED_TRY
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import plan_write
from pcgrl.search.styled.formations import EntityTable
from pcgrl.search.styled.placing import count_tiles, nth_entity, plan_adding, plan_placing
from pcgrl.search.styled.state import ground_at
from pcgrl.search.styled.tables import NO_METRIC, StyleTable
from pcgrl.search.tables import BatchTable, X, Y

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "entities"
# A nudge moves an entity up to this far, which changes a distance by little.
NUDGE, NUDGE_SHARE = 3, 0.4
# The share of draws that add one, which as many remove one. While their count is off target, more go toward that.
ADDING_SHARE, SHARE_TOWARD_TARGET = 0.04, 0.6


def proposals(context: "ProposalContext") -> list[Proposal]:
    assert context.entities
    if not len(context.entities.value.groups):
        return []
    plan = _plan.bind(0, context.batch.table, context.style, context.entities)
    return [Proposal(plan, work=5 * context.batch.work_of_measuring)]


@kernel
def _is_planned(batch: BatchTable, count: int, x: int, y: int) -> bool:
    is_planned = False
    for index in range(count):
        is_planned |= batch.writes[index, X] == x and batch.writes[index, Y] == y
    return is_planned


@kernel
def _plan_removing(batch: BatchTable, style: StyleTable, formed_tiles: int, level: int, x: int, y: int) -> int:
    """Of the entity at x, y, with the rest of its formation. Nothing, if any of that is pinned."""
    plan_write(batch, 0, x, y, ground_at(style, level, x, y))
    done, found = 0, 1
    while done < found:
        x, y = batch.writes[done, X], batch.writes[done, Y]
        if batch.pinned[level, y, x]:
            return 0
        done += 1
        if not formed_tiles >> batch.grids[level, y, x] & 1:
            break
        for row in range(max(0, y - 1), min(batch.layout.height, y + 2)):
            for column in range(max(0, x - 1), min(batch.layout.width, x + 2)):
                if formed_tiles >> batch.grids[level, row, column] & 1 and not _is_planned(batch, found, column, row):
                    plan_write(batch, found, column, row, ground_at(style, level, column, row))
                    found += 1
    return found


@entry_point
def _plan(level: int, batch: BatchTable, style: StyleTable, entities: EntityTable) -> int:
    group = entities.groups[between(batch.streams, level, 0, len(entities.groups) - 1)]
    count, draw, change = count_tiles(batch, level, group.tiles), uniform(batch.streams, level), 0
    if draw < 2 * ADDING_SHARE:
        change = 1 if draw < ADDING_SHARE else -1
    elif group.metric != NO_METRIC and draw < SHARE_TOWARD_TARGET:
        change = batch.gaps[level, group.metric]
    if change > 0:
        added = plan_adding(batch, style, entities, level, group.tiles)
        return added if added else WASTED_TRY
    if count == 0:
        return 0
    cell = nth_entity(batch, level, group.tiles, between(batch.streams, level, 0, count - 1))
    x, y = place_of(batch.layout, cell)
    removed = _plan_removing(batch, style, entities.formed_tiles, level, x, y)
    if change < 0 or removed == 0:
        return removed
    reach = NUDGE if uniform(batch.streams, level) < NUDGE_SHARE else batch.drawing.size
    placed = plan_placing(batch, style, entities, level, int64(batch.grids[level, y, x]), x, y, reach, removed)
    return removed + placed if placed else WASTED_TRY
