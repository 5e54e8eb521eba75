"""A dungeon's rooms, and their flaws against its examples' habits. It is for a batch of one."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.areas import ROOMY, sides_of
from pcgrl.grid.bitboard import clear, popcount
from pcgrl.grid.graphs import NODES
from pcgrl.grid.rng import uniform
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.bound_calls import call_for_status
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.problem import Problem
from pcgrl.search.styled.tables import NO_METRIC, StyleTable
from pcgrl.search.tables import BatchTable
from pcgrl.styles.rooms.habits import FIRM, ROOM_PRICE, Layout, Placing
from pcgrl.styles.rooms.survey import DEPTH, FEATURES, ROLE, SIDE_ROOM, UNREACHED, Survey, new_survey, survey_level

NO_AREA = -1
# The prices of what a level has that no example does: in its rooms' shapes and number, in what is `firm`, and in the
# `rest`. `misshapen` counts the rooms that are far from every example's, and those too many or too few. A sliver, or a
# ground that is missing, counts as GRAVE many.
ROOM_FLAWS = np.dtype([(name, np.float64) for name in ("shapes", "firm", "rest", "misshapen")])
NOW, BEFORE_EDIT = range(2)
GRAVE = 10
# A room of this width is no sliver, however wide the examples' are.
NO_SLIVER = 4
# A room's sides may differ from those of an example's by this factor for free. Past that they pay the excess.
LEEWAY, FILL_LEEWAY = 1.15, 0.12
# A room that pays more than this is misshapen.
MISSHAPEN, NARROW_PRICE, OTHER_GROUND_PRICE = 0.3, 0.4, 0.6
QUOTA_PRICE, THROUGH_PRICE, LOOP_PRICE, WANTED_LOOP_PRICE = 1.0, 1.0, 0.4, 2.0
# On a large map, the examples' shares of patterns would ask for several throne rooms.
GROUND_QUOTA_PRICE, CUT_OFF_PRICE = 5.0, 3 * FIRM
# For a key that lies at its own gate.
NEAR_KEY_PRICE = 1.0
ALL, IN_SIDE_ROOMS = range(2)


class RoomTable(NamedTuple):
    survey: Survey
    survey_level: int
    placing: Placing
    layout: Layout
    loops_metric: int
    """If this metric has a target, the examples' number of loops does not count. It may be NO_METRIC."""
    edits_terrain: bool
    flaws: np.ndarray
    """(2,) of ROOM_FLAWS: NOW, and BEFORE_EDIT."""
    area_prices: np.ndarray
    entity_prices: np.ndarray
    """What each area and each entity of the survey was last charged. Proposals go to the dear ones."""
    tallies: np.ndarray
    """(2, tiles): scratch memory."""


def room_table(problem: Problem, batch: LaidOut, style: StyleTable, edits_terrain: bool) -> LaidOut | None:
    """None unless the style is planned on its rooms."""
    if not (problem.style and (habits := problem.style.habits)):
        return None
    survey = new_survey(habits.rules, problem.width, problem.height)
    loops = [index for index, metric in enumerate(problem.game.metrics) if metric.kind == "loops"]
    table = RoomTable(
        survey=survey,
        survey_level=CallAddress(survey_level, survey, batch.value.grids[0], style.choices[0], batch.value.pinned[0]),
        placing=habits.placing,
        # Once it has entities, those say which dead ends a level needs.
        layout=habits.layout(problem.width, problem.height)._replace(least_dead_ends=0),
        loops_metric=loops[0] if loops else NO_METRIC,
        edits_terrain=edits_terrain,
        flaws=np.zeros(2, ROOM_FLAWS),
        area_prices=np.zeros(problem.area),
        entity_prices=np.zeros(problem.area),
        tallies=np.zeros((2, len(habits.placing.most)), np.int64),
    )
    return LaidOut(table)


@kernel
def _excess(own: float, usual: float) -> float:
    return max(0.0, max(own / usual, usual / own) - LEEWAY)


@kernel
def _is_drawn(batch: BatchTable, rooms: RoomTable, level: int, area: int) -> bool:
    bounds = rooms.survey.areas.records[area]
    return batch.pinned[level, bounds.top, bounds.left] and batch.pinned[level, bounds.bottom, bounds.right]


@kernel
def _price_shapes(batch: BatchTable, rooms: RoomTable, level: int) -> None:
    """A room that the designer drew may have any shape and any ground."""
    areas, layout, flaws = rooms.survey.areas, rooms.layout, rooms.flaws[NOW]
    for area in range(areas.graph.sizes[NODES]):
        rooms.area_prices[area] = 0.0
        if areas.records[area].cell_class != ROOMY or len(layout.shapes) == 0 or _is_drawn(batch, rooms, level, area):
            continue
        (width, length), ground = sides_of(areas, area), rooms.survey.rooms[area].kinds & layout.ground_kinds
        fill, least = areas.records[area].cells / (width * length), np.inf
        for number in range(len(layout.shapes)):
            shape = layout.shapes[number]
            price = (
                _excess(width, shape.width)
                + _excess(length, shape.length)
                + OTHER_GROUND_PRICE * (ground != shape.ground)
            )
            least = min(least, price + 2 * max(0.0, shape.fill - fill - FILL_LEEWAY))
        least += NARROW_PRICE * (width < layout.narrowest)
        rooms.area_prices[area], flaws.shapes = least, flaws.shapes + least
        flaws.misshapen += GRAVE if width < min(layout.narrowest, NO_SLIVER) else int64(least > MISSHAPEN)


@kernel
def _price_quotas(batch: BatchTable, rooms: RoomTable, level: int) -> None:
    areas, layout, flaws = rooms.survey.areas, rooms.layout, rooms.flaws[NOW]
    for number in range(len(layout.quotas)):
        quota, made, drawn, filled = layout.quotas[number], 0, 0, 0
        for area in range(areas.graph.sizes[NODES]):
            is_counted = quota.ground < 0 or rooms.survey.rooms[area].kinds & layout.ground_kinds == quota.ground
            if is_counted and areas.records[area].cell_class == ROOMY:
                is_drawn = _is_drawn(batch, rooms, level, area)
                made, drawn = made + (not is_drawn), drawn + is_drawn
                filled |= is_drawn and rooms.survey.rooms[area].pieces != 0
                flaws.shapes += THROUGH_PRICE * quota.is_dead_end * max(0, rooms.survey.rooms[area].exits - 1)
        off = max(0, max(quota.least - made - drawn, made - quota.most))
        if quota.least == quota.most == 1:
            # Nothing can be added to a room that the designer drew, so it is the throne room only if it has a piece.
            off = abs(made + filled - 1)
        flaws.shapes += (QUOTA_PRICE if quota.ground < 0 else GROUND_QUOTA_PRICE) * off
        flaws.misshapen += (GRAVE if quota.most == 1 else 1) * off
    lacking = max(0, layout.least_dead_ends - rooms.survey.totals[0].dead_ends)
    flaws.shapes, flaws.misshapen = flaws.shapes + QUOTA_PRICE * lacking, flaws.misshapen + lacking


@kernel
def _price_doors(batch: BatchTable, rooms: RoomTable, level: int) -> None:
    totals, layout, flaws, metric = rooms.survey.totals[0], rooms.layout, rooms.flaws[NOW], rooms.loops_metric
    flaws.firm += CUT_OFF_PRICE * max(0, totals.components - layout.most_components)
    flaws.firm += FIRM * (max(0, totals.twins - layout.most_twins) + max(0, totals.stubs - layout.most_stubs))
    flaws.firm += FIRM * totals.gaps * layout.needs_doors
    is_free = metric == NO_METRIC or (
        batch.targets[level, metric, 1] - batch.targets[level, metric, 0] >= batch.metrics[metric].ceiling
    )
    if is_free:
        flaws.rest += LOOP_PRICE * max(0, max(layout.least_loops - totals.loops, totals.loops - layout.most_loops))
    else:
        # A loop is hard to get back once the gates are placed. The survey may count more loops than the metric does.
        flaws.shapes += WANTED_LOOP_PRICE * max(0, batch.targets[level, metric, 0] - totals.loops)


@kernel
def _price_keys(rooms: RoomTable) -> None:
    survey, usual = rooms.survey, rooms.placing.key_distances
    for gate_number in range(survey.totals[0].entities):
        gate = survey.entities[gate_number]
        for number in range(survey.totals[0].entities if usual[gate.tile] else 0):
            key = survey.entities[number]
            if key.tile == survey.rules.keys[gate.tile]:
                price = NEAR_KEY_PRICE * max(0.0, 1 - (abs(key.x - gate.x) + abs(key.y - gate.y)) / usual[gate.tile])
                rooms.entity_prices[number] += price
                rooms.flaws[NOW].rest += price


@kernel
def _price_entities(batch: BatchTable, rooms: RoomTable, level: int) -> None:
    survey, placing, flaws, tallies = rooms.survey, rooms.placing, rooms.flaws[NOW], rooms.tallies
    clear(tallies)
    flaws.firm += FIRM * survey.totals[0].locked_out
    for number in range(survey.totals[0].entities):
        entity, firm, rest = survey.entities[number], 0.0, 0.0
        tile, room = int64(entity.tile), survey.rooms[entity.area]
        if batch.pinned[level, entity.y, entity.x]:
            # It stands rightly, but the gates have yet to go round it.
            rest = placing.prices[tile, DEPTH, entity.features[DEPTH]]
        else:
            for feature in range(FEATURES):
                price = placing.prices[tile, feature, entity.features[feature]]
                firm, rest = (firm + price, rest) if price >= FIRM else (firm, rest + price)
            strangers = room.pieces & placing.never_with[tile] | placing.always_with[tile] & ~room.pieces
            rest += 2 * ROOM_PRICE * popcount(np.uint64(strangers))
            rest += 4 * ROOM_PRICE * (placing.grounds[tile] & ~room.kinds != 0)
            tallies[IN_SIDE_ROOMS, tile] += entity.features[ROLE] == SIDE_ROOM
        tallies[ALL, tile] += 1
        rooms.entity_prices[number] = firm + rest
        flaws.firm, flaws.rest = flaws.firm + firm, flaws.rest + rest
    for number in range(survey.totals[0].entities):
        entity = survey.entities[number]
        if batch.pinned[level, entity.y, entity.x] and placing.most[entity.tile] == 0:
            tallies[ALL, entity.tile] -= 1
    for tile in range(len(placing.most)):
        lacking = int(placing.side_shares[tile] * tallies[ALL, tile] + 0.5) - tallies[IN_SIDE_ROOMS, tile]
        if lacking > 0:
            flaws.firm += FIRM * (lacking / tallies[ALL, tile] + (survey.totals[0].side_rooms == 0))
        # A piece that is missing has no place to pay for.
        if placing.prices[tile, DEPTH, UNREACHED] and tallies[ALL, tile] == 0 < survey.totals[0].entities:
            flaws.rest += placing.prices[tile, DEPTH, UNREACHED] * (survey.places[tile] == NO_AREA)
        if placing.most[tile]:
            flaws.firm += FIRM * max(0, tallies[ALL, tile] - placing.most[tile])


@entry_point
def measure_rooms(level: int, batch: BatchTable, rooms: RoomTable) -> None:
    """Survey the level, and work out its flaws."""
    call_bound(rooms.survey_level)
    flaws = rooms.flaws[NOW]
    flaws.shapes = flaws.firm = flaws.rest = flaws.misshapen = 0.0
    if rooms.edits_terrain:
        _price_shapes(batch, rooms, level)
        _price_quotas(batch, rooms, level)
        _price_doors(batch, rooms, level)
    _price_entities(batch, rooms, level)
    _price_keys(rooms)


@kernel
def remeasure(measure: int, level: int) -> None:
    """`measure_rooms`, by its address. After an edit that was taken back, the survey is still of that edit."""
    call_for_status(measure, (level,))


@kernel
def draw_area(batch: BatchTable, rooms: RoomTable, level: int, cell_class: int, spare: float) -> int:
    """One of this class, or NO_AREA. A room's odds are its price and `spare`."""
    areas, chosen, total = rooms.survey.areas, NO_AREA, 0.0
    for area in range(areas.graph.sizes[NODES]):
        if areas.records[area].cell_class == cell_class:
            odds = spare + rooms.area_prices[area] if cell_class == ROOMY else 1.0
            total += odds
            if uniform(batch.streams, level) * total < odds:
                chosen = area
    return chosen
