"""Surveying a level's rooms: how they are joined, and what kind of place each entity is in.

Here a *room* is an area of ROOMY cells, and a *passage* is the corridors, doors and gates between rooms.
What only stands in a room, such as a statue or a pool, counts as part of its floor.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.areas import DOOR, GATE, NARROW, ROOMY, SOLID, Areas, find_areas, new_areas, padded_cell
from pcgrl.grid.bitboard import lowest_bit, popcount
from pcgrl.grid.graphs import (
    LINKS,
    NO_LINK,
    NO_NODE,
    NODES,
    Graph,
    add_node,
    count_components,
    count_cycles,
    join,
    new_graph,
    prune,
)
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point, int64, kernel

# What is known of an entity's place. DEPTH counts the gates that must be opened first, also to fetch keys.
SPOT, DEPTH, ROLE, PART, FARNESS, FEATURES = range(6)
VALUES = 10
UNREACHED = VALUES - 1
NO_KEY = NOT_REACHED = -1
# The values of SPOT. A gate is CLEAR if it shuts something off, and else IN_DOORWAY.
CLEAR, NEAR_DOORWAY, IN_DOORWAY, IN_CORRIDOR = range(4)
# The values of ROLE. A SIDE_ROOM has no piece, and leads to none.
THROUGH_ROOM, DEAD_END, SIDE_ROOM = range(3)
# PART runs from a room's middle to its rim, and FARNESS from its entrance to the furthest corner, in so many steps.
STEPS = 3
NEAR = 2

ROOM = np.dtype(
    [
        # A bit mask of its kinds of terrain, and one of the pieces in it.
        ("kinds", np.int64),
        ("pieces", np.int64),
        # The areas that it touches, and those of them that lead to another room.
        ("neighbours", np.int64),
        ("exits", np.int64),
        ("leads_nowhere", np.int64),
        # A bit mask of the gates that must be opened to get there, or NOT_REACHED; and the last entity in it.
        ("needs", np.int64),
        ("tile", np.int64),
        # The cell at which a walk from the start enters it, and whether that walk goes on from it.
        ("entrance", np.int64),
        ("leads_on", np.int64),
    ]
)
ENTITY = np.dtype([*((name, np.int32) for name in ("x", "y", "tile", "area")), ("features", np.int32, FEATURES)])
# `twins` are the passages between rooms that another one joins already, and `stubs` those that lead nowhere.
# `gaps` join rooms with no door or gate. Those three leave out what is pinned. `locked_out` counts the gates whose keys
# lie behind them.
_TOTALS = ("entities", "components", "loops", "twins", "stubs", "gaps", "dead_ends", "side_rooms", "locked_out")
TOTALS = np.dtype([(name, np.int64) for name in _TOTALS])


class SurveyRules(NamedTuple):
    """Sets of tiles are bit masks."""

    kind_classes: np.ndarray
    """(kinds + 1,): SOLID, NARROW or DOOR."""
    entities: int
    pieces: int
    gates: int
    start: int
    keys: np.ndarray
    """(tiles,): the tile that opens each gate, or NO_KEY."""


class Survey(NamedTuple):
    rules: SurveyRules
    seen: np.ndarray
    pinned: np.ndarray
    """Both (height, width): the terrain for which `areas` holds, with 0 for a gate, and its pins."""
    areas: Areas
    find_areas: int
    rooms: np.ndarray
    """Of ROOM, for each area."""
    joined: Graph
    """The rooms, as passages join them."""
    entities: np.ndarray
    totals: np.ndarray
    places: np.ndarray
    """(tiles,): an area that has each entity, or NO_NODE."""
    gates: np.ndarray
    """Scratch memory."""


def new_survey(rules: SurveyRules, width: int, height: int) -> Survey:
    areas, area = new_areas(width, height), width * height
    return Survey(
        rules=rules,
        seen=np.full((height, width), -1, np.int64),
        pinned=np.zeros((height, width), bool),
        areas=areas,
        find_areas=CallAddress(find_areas, areas, True),
        rooms=np.zeros(area, ROOM),
        joined=new_graph(area, 2 * area),
        entities=np.zeros(area, ENTITY),
        totals=np.zeros(1, TOTALS),
        places=np.zeros(len(rules.keys), np.int64),
        gates=np.zeros(area, np.int32),
    )


@kernel
def _is_pinned(survey: Survey, cell: int) -> bool:
    return survey.pinned[cell // survey.areas.stride - 1, cell % survey.areas.stride - 1]


@kernel
def _join_rooms(survey: Survey, passage: int) -> None:
    """Join all the rooms at the ends of the passage that this area is part of."""
    areas, graph, first, waiting = survey.areas, survey.areas.graph, NO_NODE, 1
    graph.stack[0], graph.nodes[passage].is_seen = passage, 1
    has_door, is_way, is_drawn, twins = False, False, True, 0
    while waiting:
        waiting -= 1
        area = areas.records[graph.stack[waiting]]
        has_door, is_drawn = has_door or area.cell_class != NARROW, is_drawn and _is_pinned(survey, area.first_cell)
        link = graph.nodes[graph.stack[waiting]].first_link
        while link != NO_LINK:
            other, link = int64(graph.links[link].other), graph.links[link].next
            if areas.records[other].cell_class != ROOMY:
                if not graph.nodes[other].is_seen:
                    graph.stack[waiting], graph.nodes[other].is_seen = other, 1
                    waiting += 1
            elif first == NO_NODE:
                first = other
            else:
                is_way = True
                twins += other == first or not join(survey.joined, first, other, passage)
    if not is_drawn:
        survey.totals[0].twins += twins
        survey.totals[0].gaps += is_way and not has_door


@kernel
def _survey_terrain(survey: Survey) -> None:
    areas, graph, totals, (height, width) = survey.areas, survey.areas.graph, survey.totals[0], survey.seen.shape
    for y in range(height):
        for x in range(width):
            kind = survey.seen[y, x]
            own = survey.rules.kind_classes[lowest_bit(np.uint64(kind))] if kind else GATE
            areas.classes[padded_cell(areas, x, y)] = own
    call_bound(survey.find_areas)
    count, totals.components = graph.sizes[NODES], count_components(graph)
    survey.joined.sizes[NODES] = survey.joined.sizes[LINKS] = 0
    totals.twins = totals.stubs = totals.gaps = totals.dead_ends = 0
    for area in range(count):
        survey.rooms[area].kinds, survey.rooms[area].neighbours = 0, graph.nodes[area].degree
        graph.nodes[area].is_kept, graph.nodes[area].is_seen = areas.records[area].cell_class == ROOMY, 0
        add_node(survey.joined)
    for y in range(height):
        for x in range(width):
            cell, ways = padded_cell(areas, x, y), 0
            if areas.classes[cell] != SOLID:
                survey.rooms[areas.labels[cell]].kinds |= survey.seen[y, x]
            if areas.classes[cell] == NARROW and not survey.pinned[y, x]:
                for step in (-areas.stride, areas.stride, -1, 1):
                    ways += areas.classes[cell + step] != SOLID
                totals.stubs += ways <= 1
    prune(graph)
    for area in range(count):
        node, room = graph.nodes[area], survey.rooms[area]
        room.exits, room.leads_nowhere = node.degree, node.is_pruned
        totals.stubs += node.is_pruned and areas.records[area].cell_class == DOOR
        totals.dead_ends += node.is_kept and node.degree == 1
        if not (node.is_kept or node.is_seen):
            _join_rooms(survey, area)
    totals.loops = count_cycles(survey.joined)


@kernel
def _open_gate(survey: Survey, waiting: int) -> int:
    """Take one of the gates at which the walk waits, and return its area. Failing one whose key it has, any will do."""
    rooms, chosen, needs = survey.rooms, NO_NODE, 0
    for index in range(waiting):
        key = survey.rules.keys[rooms[survey.gates[index]].tile]
        area = survey.places[key] if key != NO_KEY else survey.gates[index]
        if chosen == NO_NODE and area != NO_NODE and rooms[area].needs != NOT_REACHED:
            chosen, needs = index, rooms[area].needs
    if chosen == NO_NODE:
        chosen, survey.totals[0].locked_out = 0, survey.totals[0].locked_out + 1
    gate, survey.gates[chosen] = int64(survey.gates[chosen]), survey.gates[waiting - 1]
    rooms[gate].needs |= needs | 1 << rooms[gate].tile
    return gate


@kernel
def _walk_from(survey: Survey, start: int) -> None:
    """Breadth first, and through a gate only when nothing else is left."""
    graph, rooms = survey.areas.graph, survey.rooms
    graph.stack[0], rooms[start].needs, done, found, gates = start, 0, 0, 1, 0
    while done < found:
        area, done = graph.stack[done], done + 1
        link = graph.nodes[area].first_link
        while link != NO_LINK:
            other = graph.links[link].other
            if rooms[other].needs == NOT_REACHED:
                rooms[other].needs, rooms[other].entrance = rooms[area].needs, graph.links[link].label
                if survey.areas.records[other].cell_class == GATE:
                    survey.gates[gates], gates = other, gates + 1
                else:
                    rooms[area].leads_on |= not graph.nodes[other].is_pruned or not rooms[other].leads_nowhere
                    graph.stack[found], found = other, found + 1
            link = graph.links[link].next
        if done == found and gates:
            graph.stack[found], found, gates = _open_gate(survey, gates), found + 1, gates - 1


@kernel
def _spot_of(survey: Survey, x: int, y: int) -> int:
    areas, (height, width), spot = survey.areas, survey.seen.shape, CLEAR
    for row in range(max(0, y - NEAR), min(height, y + NEAR + 1)):
        for column in range(max(0, x - NEAR), min(width, x + NEAR + 1)):
            cell = padded_cell(areas, column, row)
            if areas.classes[cell] not in (SOLID, ROOMY) and not survey.rooms[areas.labels[cell]].leads_nowhere:
                spot = max(spot, IN_DOORWAY if abs(column - x) + abs(row - y) <= 1 else NEAR_DOORWAY)
    return spot


@kernel
def _is_side_room(survey: Survey, area: int) -> bool:
    return survey.areas.graph.nodes[area].is_pruned != 0 and survey.rooms[area].needs != NOT_REACHED


@kernel
def _describe(survey: Survey, number: int) -> None:
    entity, areas = survey.entities[number], survey.areas
    area, room, x, y = areas.records[entity.area], survey.rooms[entity.area], int64(entity.x), int64(entity.y)
    features = entity.features
    features[DEPTH] = UNREACHED if room.needs == NOT_REACHED else min(UNREACHED - 1, popcount(np.uint64(room.needs)))
    features[ROLE], features[PART], features[FARNESS] = THROUGH_ROOM, 0, 0
    if area.cell_class == GATE:
        features[SPOT] = CLEAR if room.leads_on else IN_DOORWAY
        return
    features[SPOT] = IN_CORRIDOR if area.cell_class == NARROW else _spot_of(survey, x, y)
    if _is_side_room(survey, int64(entity.area)):
        features[ROLE] = SIDE_ROOM
    elif room.exits <= 1:
        features[ROLE] = DEAD_END
    across = STEPS * abs(2 * x - area.left - area.right) // (area.right - area.left + 1)
    features[PART] = max(across, STEPS * abs(2 * y - area.top - area.bottom) // (area.bottom - area.top + 1))
    if room.entrance:
        row, column = room.entrance // areas.stride - 1, room.entrance % areas.stride - 1
        most = max(column - area.left, area.right - column) + max(row - area.top, area.bottom - row)
        features[FARNESS] = min(STEPS - 1, STEPS * (abs(x - column) + abs(y - row)) // (most + 1))


@entry_point
def survey_level(survey: Survey, grid: np.ndarray, choices: np.ndarray, pinned: np.ndarray) -> None:
    """`choices` is the terrain, as `synthesis` holds it. The areas are found again only if that or a gate has moved."""
    rules, areas, graph, count, has_changed = survey.rules, survey.areas, survey.areas.graph, 0, False
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tile, kind = grid[y, x], choices[y + 1, x + 1]
            if rules.entities >> tile & 1:
                kind = 0 if rules.gates >> tile & 1 else kind
                if kind == 0 or rules.kind_classes[lowest_bit(np.uint64(kind))] != SOLID:
                    survey.entities[count].x, survey.entities[count].y, survey.entities[count].tile = x, y, tile
                    count += 1
            has_changed |= (survey.seen[y, x] != kind) | (survey.pinned[y, x] != pinned[y, x])
            survey.seen[y, x], survey.pinned[y, x] = kind, pinned[y, x]
    if has_changed:
        _survey_terrain(survey)
    for area in range(graph.sizes[NODES]):
        node, room = graph.nodes[area], survey.rooms[area]
        node.degree, node.is_kept, node.is_pruned = room.neighbours, 0, 0
        room.pieces, room.needs, room.entrance, room.leads_on = 0, NOT_REACHED, 0, 0
    for tile in range(len(survey.places)):
        survey.places[tile] = NO_NODE
    for number in range(count):
        entity = survey.entities[number]
        entity.area = areas.labels[padded_cell(areas, entity.x, entity.y)]
        survey.rooms[entity.area].pieces |= rules.pieces & 1 << int64(entity.tile)
        graph.nodes[entity.area].is_kept |= rules.pieces >> entity.tile & 1
        survey.places[entity.tile], survey.rooms[entity.area].tile = entity.area, entity.tile
    prune(graph)
    totals = survey.totals[0]
    totals.entities, totals.side_rooms, totals.locked_out = count, 0, 0
    if rules.start >= 0 and survey.places[rules.start] != NO_NODE:
        _walk_from(survey, survey.places[rules.start])
    for area in range(graph.sizes[NODES]):
        totals.side_rooms += _is_side_room(survey, area) and areas.records[area].cell_class == ROOMY
    for number in range(count):
        _describe(survey, number)


def classes_of(is_wall: np.ndarray, door_kinds: np.ndarray) -> np.ndarray:
    """For `SurveyRules.kind_classes`."""
    classes = np.append(np.where(is_wall, SOLID, NARROW), SOLID).astype(np.uint8)
    classes[door_kinds] = DOOR
    return classes
