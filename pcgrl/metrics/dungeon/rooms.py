"""Kinds of metric on the graph of rooms. A *room* is a connected area that is left when walls and doors are shut."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from pcgrl.errors import InputError
from pcgrl.grid.areas import DOOR, NARROW, ROOMY, SOLID, Areas, find_areas, new_areas, padded_cell, sides_of
from pcgrl.grid.bitboard import NO_CELL, next_cell, place_of
from pcgrl.grid.graphs import LINKS, NO_LINK, NO_NODE, NODES, Graph, add_node, count_cycles, join, new_graph, prune
from pcgrl.metrics.dungeon.quest import quest_of
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import GameRules, Metric, TileRoles, Tiles
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import int64, kernel

Figure = Literal["count", "dead-ends", "smallest", "largest", "narrowest", "stretch"]
COUNT, DEAD_ENDS, SMALLEST, LARGEST, NARROWEST, STRETCH, LOOPS, OFF_ROUTE = range(8)
_FIGURES = ("count", "dead-ends", "smallest", "largest", "narrowest", "stretch")
# A long band of doors could join any number of pairs of rooms. Those past this many for each cell are left out.
EDGES_PER_CELL = 4


class _RoomGraph(NamedTuple):
    """The metrics with the same walls and doors share one."""

    tile_classes: np.ndarray
    seen: np.ndarray
    """(height, width): the classes for which `areas` holds."""
    areas: Areas
    find_areas: int
    rooms: Graph
    """Numbered as the areas are. A door is a node with no edges."""


class _Question(NamedTuple):
    figure: int
    plan: _RoomGraph
    stops: int
    counted: int
    """For OFF_ROUTE, these two are layers."""


@kernel
def _find_rooms(level: Probe, plan: _RoomGraph) -> None:
    areas, rooms, (height, width), has_changed = plan.areas, plan.rooms, level.grid.shape, False
    for y in range(height):
        for x in range(width):
            has_changed |= plan.seen[y, x] != plan.tile_classes[level.grid[y, x]]
    if has_changed:
        for y in range(height):
            for x in range(width):
                areas.classes[padded_cell(areas, x, y)] = plan.seen[y, x] = plan.tile_classes[level.grid[y, x]]
        call_bound(plan.find_areas)
    links, rooms.sizes[NODES], rooms.sizes[LINKS] = areas.graph.links, 0, 0
    for _ in range(areas.graph.sizes[NODES]):
        add_node(rooms)
    for door in range(areas.graph.sizes[NODES]):
        link = areas.graph.nodes[door].first_link if areas.records[door].cell_class == DOOR else NO_LINK
        while link != NO_LINK:
            later = links[link].next
            while later != NO_LINK and rooms.sizes[LINKS] < len(rooms.links):
                join(rooms, int64(links[link].other), int64(links[later].other), door)
                later = links[later].next
            link = links[link].next


@kernel
def _room_at(level: Probe, areas: Areas, cell: int) -> int:
    x, y = place_of(level.layout, cell)
    return int64(areas.labels[padded_cell(areas, x, y)])


@kernel
def _count_off_route(level: Probe, question: _Question) -> int:
    areas, rooms, count = question.plan.areas, question.plan.rooms, 0
    cell = NO_CELL
    for _ in range(level.counts[question.stops]):
        cell = next_cell(level.boards[question.stops], cell)
        x, y = place_of(level.layout, cell)
        own = padded_cell(areas, x, y)
        # A stop in a wall or a door belongs to the rooms beside it.
        for step in (0, -1, 1, -areas.stride, areas.stride):
            if areas.labels[own + step] != NO_NODE:
                rooms.nodes[areas.labels[own + step]].is_kept = 1
    prune(rooms)
    cell = NO_CELL
    for _ in range(level.counts[question.counted]):
        cell = next_cell(level.boards[question.counted], cell)
        count += rooms.nodes[_room_at(level, areas, cell)].is_pruned
    return count


@kernel
def _measure(level: Probe, question: _Question, _before: Reading) -> Reading:
    _find_rooms(level, question.plan)
    figure, areas, rooms, value = question.figure, question.plan.areas, question.plan.rooms, 0
    if figure == LOOPS:
        return Reading(count_cycles(rooms), SOLVED)
    if figure == OFF_ROUTE:
        return Reading(_count_off_route(level, question), SOLVED)
    for room in range(rooms.sizes[NODES]):
        area, (width, length) = areas.records[room], sides_of(areas, room)
        if figure == COUNT:
            value += area.cell_class != DOOR
        elif figure == DEAD_ENDS:
            value += rooms.nodes[room].degree == 1
        elif area.cell_class == ROOMY and (figure in (LARGEST, STRETCH)):
            value = max(value, area.cells if figure == LARGEST else 100 * length // width)
        elif area.cell_class == ROOMY:
            own = area.cells if figure == SMALLEST else width
            value = min(value, own) if value else int64(own)
    return Reading(value, SOLVED)


class _OfRooms(Metric):
    walls: Tiles
    doors: Tiles = Field(min_length=1)

    _gates: list[str] = PrivateAttr(default_factory=list)

    @property
    def _doors(self) -> list[str]:
        return [*self.doors, *self._gates]

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        gates = [lock.gate for metric in metrics if metric.kind == "lock" for lock in metric.tile_roles().locks]
        self._gates = [gate for gate in gates if gate not in self.walls]

    def tile_roles(self) -> TileRoles:
        return TileRoles(walls=self.walls, doors=self.doors)

    def _kernels(self, context: KernelContext, figure: int, stops: int = 0, counted: int = 0) -> MetricKernels:
        key = _RoomGraph, context.floor(self.walls), context.layer(self._doors)
        if key not in context.shared:
            width, height, names = context.layout.width, context.layout.height, context.tile_names
            classes = [SOLID if name in self.walls else DOOR if name in self._doors else NARROW for name in names]
            areas, rooms = new_areas(width, height), new_graph(width * height, EDGES_PER_CELL * width * height)
            seen, call = np.full((height, width), ROOMY, np.uint8), CallAddress(find_areas, areas, False)
            context.shared[key] = _RoomGraph(np.array(classes, np.uint8), seen, areas, call, rooms)
        return MetricKernels(_measure, _Question(figure, context.shared[key], stops, counted))

    @model_validator(mode="after")
    def _check_doors(self) -> Self:
        if both := [name for name in self.doors if name in self.walls]:
            raise InputError(f"doors: {both[0]!r} is in `walls` too, so it would join no rooms. Keep it in one list.")
        return self


class Loops(_OfRooms):
    """How many independent loops the rooms form. A room is an area that `walls` and `doors` enclose.

    Two rooms count as joined once, however many doors they share.
    """

    kind: Literal["loops"]

    def kernels(self, context: KernelContext) -> MetricKernels:
        return self._kernels(context, LOOPS)


class Rooms(_OfRooms):
    """A `figure` of the rooms that `walls` and `doors` enclose, such as their `count` or how many are `dead-ends`.

    `smallest` and `largest` are a room's cells, and `narrowest` is the shortest side of any room. `stretch` is the most
    oblong room's longer side, as a percentage of its shorter. Those four ignore corridors, and are 0 with no room.
    """

    kind: Literal["rooms"]
    figure: Figure = "count"

    def ceiling(self, area: int) -> int:
        return 25 * area if self.figure == "stretch" else area

    def kernels(self, context: KernelContext) -> MetricKernels:
        return self._kernels(context, _FIGURES.index(self.figure))


class OffRoute(_OfRooms):
    """How many of `tiles` lie in side rooms, which the player need not enter.

    A side room is a dead end that has none of the `stops`, or a room that leads only to side rooms.
    The `stops` are by default those of the game's route or `[play]` table, and its keys.
    """

    kind: Literal["off-route"]
    tiles: Tiles = Field(min_length=1)
    stops: Tiles = Field(default_factory=list)

    _usual_stops: list[str] = PrivateAttr(default_factory=list)

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        super().take_rules(rules, metrics)
        own_rules = rules if isinstance(rules, Mechanics) else None
        quest = quest_of(metrics, own_rules.play if own_rules else None)
        wins = [condition for each in own_rules.book.win for condition in each] if own_rules else []
        goals = sorted(name for condition in wins for name in getattr(condition, "names", ()))
        self._usual_stops = [*quest.stops, *goals, *(lock.key for lock in quest.locks)]
        if not (self.stops or quest.stops):
            raise InputError("stops: the game has no route and no [play] table, so name the tiles that play visits.")

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(needed=self.tiles)

    def kernels(self, context: KernelContext) -> MetricKernels:
        counted = set(self.tiles) - {*self.walls, *self._doors}
        return self._kernels(context, OFF_ROUTE, context.layer(self.stops or self._usual_stops), context.layer(counted))

    @model_validator(mode="after")
    def _check_tiles(self) -> Self:
        if both := [name for name in self.tiles if name in (*self.walls, *self.doors)]:
            raise InputError(f"tiles: {both[0]!r} is a wall or a door too, so it lies in no room. Keep it in one list.")
        return self
