"""A style's *habits*: the shapes of its examples' rooms, and the kinds of place in which they have each entity.

Each is learned as a price, in the units of the loss, for what no example does. A price of FIRM or more is a flaw that
a level may have only as a fallback. The others are preferences.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pcgrl.games.game import Game
from pcgrl.grid.areas import NARROW, ROOMY
from pcgrl.grid.graphs import NODES
from pcgrl.metrics.dungeon.quest import Quest, quest_of
from pcgrl.styles.orientations import Orientations
from pcgrl.styles.rooms import survey as found
from pcgrl.styles.rooms.interiors import cut_out, interiors_of, palettes_of
from pcgrl.styles.rooms.survey import DEPTH, FARNESS, PART, ROLE, SPOT, SurveyRules, new_survey, survey_level
from pcgrl.styles.rooms.walls import room_walls
from pcgrl.styles.terrain import Terrain, bit_mask

FIRM = 1.0
# For a depth that follows from the game's order of locks and from no example; for a piece's room; for its part of it.
GUESSED_DEPTH, ROOM_PRICE, PART_PRICE = 0.9, 0.15, 0.1
# Before this many examples agree, only the pieces behind the last gate must keep to dead ends.
FEWEST_TO_AGREE = 3
# A smaller share of an entity may be in side rooms by chance.
LEAST_SIDE_SHARE = 1 / 3
MOST_EXAMPLES, MOST_SHAPES = 32, 96
# Beside one room for each gate, a level needs so many: for the start, and for a loop or a side room.
SPARE_ROOMS = 4
# So many are enough to plan on, however many the examples have.
MOST_DEAD_ENDS = 3
# A room of this width is not too narrow, however wide the examples' are.
WIDE_ENOUGH = 5
# For examples that have no locks.
USUAL_KEY_DISTANCE = 8

# `ground` is a bit mask of the kinds in a room that entities stand on. `fill` is the share of its bounds that is open.
SHAPE = np.dtype([("ground", np.int64), *((name, np.float64) for name in ("width", "length", "fill"))])
QUOTA = np.dtype([(name, np.int64) for name in ("ground", "least", "most", "is_dead_end")])


class Placing(NamedTuple):
    """Sets of tiles are bit masks."""

    prices: np.ndarray
    """(tiles, FEATURES, VALUES)"""
    grounds: np.ndarray
    """(tiles,): the kinds that an entity's room always has, if it is a piece."""
    never_with: np.ndarray
    always_with: np.ndarray
    """Both (tiles,): the pieces in an entity's room."""
    side_shares: np.ndarray
    """(tiles,): the least share of each that is in side rooms."""
    most: np.ndarray
    """(tiles,): how many a level may have of a piece that no metric counts, or 0."""
    key_distances: np.ndarray
    """(tiles,): how far a gate had best be from its key, across and down together. It is 0 for other tiles."""


class Layout(NamedTuple):
    """For one size of map."""

    ground_kinds: int
    shapes: np.ndarray
    """Of SHAPE. It is empty if the examples are not made of rooms."""
    narrowest: int
    quotas: np.ndarray
    """Of QUOTA: how many rooms may have each ground. The last is for all rooms."""
    least_dead_ends: int
    least_loops: int
    most_loops: int
    most_components: int
    most_twins: int
    most_stubs: int
    needs_doors: bool
    """Whether every passage has one."""


class _Example(NamedTuple):
    area: int
    totals: np.void
    shapes: np.ndarray
    exits: np.ndarray
    bounds: list[tuple[int, ...]]
    """These three are of each room."""
    entities: np.ndarray
    rooms: np.ndarray
    """The ROOM of each entity."""
    has_corridors: bool


class Examples(Protocol):
    """What `Habits` reads of a `Style`."""

    terrain: Terrain
    grids: list[np.ndarray]
    kinds: list[np.ndarray]

    @property
    def orientations(self) -> Orientations: ...
    @property
    def grounds(self) -> np.ndarray: ...
    @property
    def has_rooms(self) -> bool: ...


class Habits:
    def __init__(self, game: Game, style: Examples) -> None:
        terrain = style.terrain
        self._game, self._terrain, quest = game, terrain, quest_of(game.metrics, game.play)
        self._has_rooms = style.has_rooms
        self._quest, named = quest, [*quest.stops, *(tile for lock in quest.locks for tile in lock)]
        is_piece = np.isin(np.arange(len(terrain.kinds)), [*game.pieces, *map(game.tile_names.index, named)])
        self._is_piece = is_piece & terrain.is_entity
        keys = np.full(len(terrain.kinds), found.NO_KEY)
        for key, gate in (map(game.tile_names.index, lock) for lock in quest.locks):
            keys[gate] = key if terrain.is_entity[key] else found.NO_KEY
        self.rules = SurveyRules(
            kind_classes=found.classes_of(room_walls(terrain, style.kinds), terrain.kinds[terrain.doors]),
            entities=bit_mask(terrain.is_entity),
            pieces=bit_mask(self._is_piece),
            gates=sum(1 << gate for gate in terrain.gates),
            start=game.tile_names.index(quest.stops[0]) if quest.stops else -1,
            keys=keys,
        )
        self._ground_kinds = int(np.bitwise_or.reduce(style.grounds[terrain.is_on_ground], initial=0))
        chosen = np.unique(np.linspace(0, len(style.grids) - 1, MOST_EXAMPLES).astype(int))
        self._examples = [self._survey(style.grids[at], style.kinds[at]) for at in chosen]
        self.placing = self._placing()
        covering = {int(ground) for each in self._examples for ground in each.shapes["ground"]}
        self.grounds = np.array([kind for kind in range(terrain.outside) if 1 << kind in covering], np.int64)
        """The kinds that cover whole rooms."""
        rooms = [
            cut_out(terrain, style.orientations.images[at], bounds)
            for at, example in zip(chosen, self._examples, strict=True)
            for bounds in example.bounds[:MOST_SHAPES]
        ]
        self.palettes = palettes_of(terrain, style.kinds, [images[0] for images in rooms if images])
        self.interiors = interiors_of(terrain, rooms, self.palettes.structure)
        corners = [images[0][[1, 1, -2, -2], [1, -2, 1, -2]] for images in rooms if images]
        self.has_rectangles = 4 * sum(terrain.is_open[each].all() for each in corners) > 3 * len(rooms)
        self.has_corridors = any(example.has_corridors for example in self._examples)

    def layout(self, width: int, height: int) -> Layout:
        examples = self._examples
        scales = np.array([width * height / example.area for example in examples])
        counts, totals = np.array([len(each.shapes) for each in examples]), np.array([each.totals for each in examples])
        shapes = np.unique(np.concatenate([each.shapes for each in examples]))
        shapes = shapes[np.unique(np.linspace(0, len(shapes) - 1, min(len(shapes), MOST_SHAPES)).astype(int))]
        quotas = []
        if not self._has_rooms or len(shapes) == 0:
            shapes = shapes[:0]
        else:
            # A map that is too small for its locks gets smaller rooms.
            needed = min(counts.min(), len(self._terrain.gates) + SPARE_ROOMS)
            crowding = max(1.0, needed / (counts * scales).min())
            for side in ("width", "length"):
                shapes[side] /= math.sqrt(crowding)
            for ground in np.unique(shapes["ground"]).tolist():
                own = np.array([np.count_nonzero(each.shapes["ground"] == ground) for each in examples])
                # Such as a throne room. Other rooms grow in number with the map.
                is_unique = (own == 1).all() and ground in self.placing.grounds
                is_dead_end = all((each.exits[each.shapes["ground"] == ground] <= 1).all() for each in examples)
                span = (1, 1) if is_unique else _span(own * scales * crowding, 0.45, 1.3)
                quotas.append((ground, *span, is_unique and is_dead_end))
            least, most = _span(counts * scales * crowding, 0.85, 1.2)
            quotas.append((-1, max(least, needed), most, False))
        limits = {name: math.ceil((totals[name] * scales).max()) for name in ("loops", "twins", "stubs")}
        if not self._has_rooms:
            limits["twins"] = limits["stubs"] = width * height
        return Layout(
            ground_kinds=self._ground_kinds,
            shapes=shapes,
            narrowest=min(WIDE_ENOUGH, int(shapes["width"].min())) if len(shapes) else 0,
            quotas=np.array(quotas, QUOTA),
            least_dead_ends=min(MOST_DEAD_ENDS, int((totals["dead_ends"] * np.minimum(scales, 1)).min())),
            least_loops=int((totals["loops"] * np.minimum(scales, 1)).min()),
            most_loops=limits["loops"],
            most_components=1 + math.ceil(((totals["components"] - 1) * scales).max()),
            most_twins=limits["twins"],
            most_stubs=limits["stubs"],
            needs_doors=bool(self._terrain.doors) and not totals["gaps"].any(),
        )

    def _survey(self, grid: np.ndarray, kinds: np.ndarray) -> _Example:
        survey = new_survey(self.rules, *grid.shape[::-1])
        choices, pinned = self._terrain.as_choices(kinds), np.zeros(grid.shape, bool)
        survey_level(survey, np.ascontiguousarray(grid, np.uint8), choices, pinned)
        rooms = np.flatnonzero(survey.areas.records[: survey.areas.graph.sizes[NODES]]["cell_class"] == ROOMY)
        areas, shapes = survey.areas.records[rooms], np.zeros(len(rooms), SHAPE)
        sides = np.sort([areas["right"] - areas["left"] + 1, areas["bottom"] - areas["top"] + 1], axis=0)
        shapes["ground"], (shapes["width"], shapes["length"]) = survey.rooms["kinds"][rooms] & self._ground_kinds, sides
        shapes["fill"] = areas["cells"] / sides.prod(axis=0)
        entities = survey.entities[: survey.totals["entities"][0]].copy()
        every, bounds = survey.areas.records, areas[["left", "top", "right", "bottom"]].tolist()
        is_corridor = (every["cell_class"] == NARROW) & (every["cells"] > 2) & (survey.rooms["leads_nowhere"] == 0)
        totals, exits, holding = survey.totals[0].copy(), survey.rooms["exits"][rooms], survey.rooms[entities["area"]]
        return _Example(grid.size, totals, shapes, exits, bounds, entities, holding, bool(is_corridor.any()))

    def _placing(self) -> Placing:
        tiles, rules = len(self._terrain.kinds), self.rules
        grounds, never_with, always_with, most = np.zeros((4, tiles), np.int64)
        prices, side_shares = np.zeros((tiles, found.FEATURES, found.VALUES)), np.zeros(tiles)
        placing = Placing(prices, grounds, never_with, always_with, side_shares, most, self._key_distances())
        # An example without its player or a gate has no true depths.
        needed = {rules.start, *self._terrain.gates}
        whole = [each for each in self._examples if needed <= set(each.entities["tile"].tolist())]
        guessed = _depths_in_order(self._quest)
        counted = {name for metric in self._game.metrics for name in metric.tile_roles().counted}
        for tile in np.flatnonzero(self._terrain.is_entity[: len(self._game.tiles)]).tolist():
            prices, name = placing.prices[tile], self._game.tile_names[tile]
            having = [each for each in self._examples if tile in each.entities["tile"]]
            depths = _values(whole, tile, DEPTH) - {found.UNREACHED}
            if depths and name in guessed and self._is_ordered:
                depths.add(guessed[name])
            if self._is_piece[tile] and rules.start >= 0 and (depths or name in guessed):
                steps = np.abs(np.subtract.outer(np.arange(found.VALUES), list(depths or [guessed[name]]))).min(axis=1)
                # Being cut off must cost more than any wrong depth.
                steps[found.UNREACHED] = len(self._terrain.gates) + 1
                prices[DEPTH] = steps * (FIRM if depths else GUESSED_DEPTH)
            if self._is_piece[tile] and name not in counted:
                most[tile] = max((each.entities["tile"].tolist().count(tile) for each in having), default=1)
            is_last = min(depths or [guessed.get(name, 0)]) >= max(1, len(self._terrain.gates))
            if tile in self._terrain.gates:
                # It may be seen long before it can be opened.
                prices[DEPTH, : found.UNREACHED] = 0
                prices[SPOT, found.IN_DOORWAY] = FIRM
            elif having:
                self._learn(placing, tile, having, is_last or len(having) >= FEWEST_TO_AGREE)
            else:
                prices[SPOT, [found.IN_DOORWAY, found.IN_CORRIDOR]] = ROOM_PRICE
                prices[ROLE, found.THROUGH_ROOM] = 2 * ROOM_PRICE * is_last
                never_with[tile] = (1 << rules.start if rules.start >= 0 else 0) & ~(1 << tile)
        return placing

    @property
    def _is_ordered(self) -> bool:
        """Whether the game's route says in which order the keys come. That holds even if no example keeps to it."""
        return all(lock.key in self._quest.stops for lock in self._quest.locks)

    def _key_distances(self) -> np.ndarray:
        """The lower quartile over all the examples' locks, since each lock alone has too few."""
        keys, seen = self.rules.keys, []
        for entities in (each.entities for each in self._examples):
            for gate in entities[keys[entities["tile"]] != found.NO_KEY]:
                own = entities[entities["tile"] == keys[gate["tile"]]]
                seen += (abs(own["x"] - gate["x"]) + abs(own["y"] - gate["y"])).tolist()
        return np.where(keys != found.NO_KEY, np.quantile(seen or [USUAL_KEY_DISTANCE], 0.25), 0)

    def _learn(self, placing: Placing, tile: int, having: list[_Example], is_certain: bool) -> None:
        """From the examples that have the tile. `is_certain` says that always being in a dead end is no chance."""
        prices, is_piece = placing.prices[tile], self._is_piece[tile]
        rooms = np.concatenate([each.rooms[each.entities["tile"] == tile] for each in having])
        by_feature = {SPOT: PART_PRICE, ROLE: ROOM_PRICE, PART: PART_PRICE, FARNESS: PART_PRICE * is_piece}
        for feature, price in by_feature.items():
            seen = _values(having, tile, feature)
            # Few cells are in the middle of a room, so a piece that is always there is so by design.
            prices[feature] = 6 * price if is_piece and feature == PART and seen == {0} else price
            prices[feature, list(seen)] = 0
        prices[SPOT, found.CLEAR] = min(prices[SPOT, found.CLEAR], PART_PRICE)
        for spot in {found.IN_DOORWAY, found.IN_CORRIDOR} - _values(having, tile, SPOT):
            prices[SPOT, spot] = FIRM
        if is_piece and is_certain and _values(having, tile, ROLE) == {found.DEAD_END}:
            prices[ROLE, found.THROUGH_ROOM] = FIRM
        others = self.rules.pieces & ~(1 << tile)
        placing.never_with[tile] = others & ~np.bitwise_or.reduce(rooms["pieces"])
        if is_piece:
            placing.always_with[tile] = others & np.bitwise_and.reduce(rooms["pieces"])
            placing.grounds[tile] = self._ground_kinds & np.bitwise_and.reduce(rooms["kinds"])
        elif all(each.rooms["pieces"].any() for each in having):
            roles = [each.entities["features"][each.entities["tile"] == tile, ROLE] for each in having]
            share = min(np.mean(own == found.SIDE_ROOM) for own in roles)
            placing.side_shares[tile] = share if share >= LEAST_SIDE_SHARE else 0


def _values(examples: Sequence[_Example], tile: int, feature: int) -> set[int]:
    return {
        int(value) for each in examples for value in each.entities["features"][each.entities["tile"] == tile, feature]
    }


def _span(counts: np.ndarray, lower: float, higher: float) -> tuple[int, int]:
    return round(lower * counts.min()), math.ceil(higher * counts.max())


def _depths_in_order(quest: Quest) -> dict[str, int]:
    """If each key lies behind the gate before it, and the route's later stops behind them all."""
    stops, depths = quest.stops, dict[str, int]()
    locks = sorted(quest.locks, key=lambda lock: stops.index(lock.key) if lock.key in stops else 0)
    for number, stop in enumerate(stops[1:] if locks else [], 1):
        depths[stop] = sum(lock.key not in stops[number:] for lock in locks)
    return depths | {tile: depth for depth, lock in enumerate(locks) for tile in lock}
