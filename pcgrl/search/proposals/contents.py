"""Moving what is in a dungeon: a gate to another doorway, an entity to another room, or two pieces past each other."""

from typing import TYPE_CHECKING

from pcgrl.grid.areas import DOOR, NARROW, ROOMY, padded_cell
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import plan_write
from pcgrl.search.styled.formations import EntityTable
from pcgrl.search.styled.rooms import NO_AREA, RoomTable, draw_area, remeasure
from pcgrl.search.styled.state import ground_at, is_entity, site_odds
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "contents"
# The odds of a piece and of another entity, against the prices of those that are out of place.
PIECE_ODDS, SPARE_ODDS = 0.5, 0.1
SWAPPING_SHARE, OWN_ROOM_SHARE, LOOKS = 0.15, 0.25, 200


def proposals(context: "ProposalContext") -> list[Proposal]:
    terms = (context.batch.table, context.style, context.entities, context.rooms, context.measure_rooms)
    return [Proposal(_plan.bind(0, *terms), work=30)]


@kernel
def _draw_entity(batch: BatchTable, rooms: RoomTable, level: int, tiles: int) -> int:
    """The number in the survey of one of these tiles that is not pinned, or -1."""
    survey, chosen, total = rooms.survey, -1, 0.0
    for number in range(survey.totals[0].entities):
        entity = survey.entities[number]
        if tiles >> entity.tile & 1 and not batch.pinned[level, entity.y, entity.x]:
            odds = rooms.entity_prices[number] + (PIECE_ODDS if survey.rules.pieces >> entity.tile & 1 else SPARE_ODDS)
            total += odds
            if uniform(batch.streams, level) * total < odds:
                chosen = number
    return chosen


@kernel
def _fits(batch: BatchTable, style: StyleTable, level: int, tile: int, x: int, y: int) -> bool:
    has_ground = style.grounds[tile] & style.choices[level, y + 1, x + 1] != 0
    return has_ground and not batch.pinned[level, y, x] and not style.barred[y, x] >> tile & 1


@entry_point
def _plan(
    level: int, batch: BatchTable, style: StyleTable, entities: EntityTable, rooms: RoomTable, measure: int
) -> int:
    remeasure(measure, level)
    survey, streams, areas, rules = rooms.survey, batch.streams, rooms.survey.areas, rooms.survey.rules
    number = _draw_entity(batch, rooms, level, ~entities.formed_tiles)
    if number < 0:
        return 0
    entity = survey.entities[number]
    tile, x, y = int64(entity.tile), int64(entity.x), int64(entity.y)
    is_gate = rules.gates >> tile & 1
    if rules.pieces >> tile & 1 and uniform(streams, level) < SWAPPING_SHARE:
        alike = rules.gates if is_gate else rules.pieces & ~rules.gates
        number = _draw_entity(batch, rooms, level, alike & ~(1 << tile))
        if number < 0:
            return 0
        other = survey.entities[number]
        plan_write(batch, 0, x, y, other.tile)
        plan_write(batch, 1, other.x, other.y, tile)
        is_fit = _fits(batch, style, level, tile, other.x, other.y) and _fits(batch, style, level, other.tile, x, y)
        return 2 if is_fit else 0
    room = int64(entity.area)
    if is_gate:
        room = draw_area(batch, rooms, level, NARROW if style.ground.is_entity[tile] else DOOR, 0.0)
    elif uniform(streams, level) >= OWN_ROOM_SHARE:
        room = draw_area(batch, rooms, level, ROOMY, 100.0)
    if room == NO_AREA:
        return 0
    area = areas.records[room]
    for _ in range(LOOKS):
        column, row = between(streams, level, area.left, area.right), between(streams, level, area.top, area.bottom)
        is_free = areas.labels[padded_cell(areas, column, row)] == room and _fits(
            batch, style, level, tile, column, row
        )
        if is_free and not is_entity(style, int64(batch.grids[level, row, column])):
            odds = 1.0 if is_gate else site_odds(style, level, column, row, tile)
            for step in range(9 if odds and not is_gate else 0):
                near_x, near_y = column + step % 3 - 1, row + step // 3 - 1
                is_inside = 0 <= near_x < batch.layout.width and 0 <= near_y < batch.layout.height
                if is_inside and (near_x != x or near_y != y) and is_entity(style, batch.grids[level, near_y, near_x]):
                    odds *= style.sites.crowding
            if uniform(streams, level) < odds:
                plan_write(batch, 0, x, y, ground_at(style, level, x, y))
                plan_write(batch, 1, column, row, tile)
                return 2
    return 0
