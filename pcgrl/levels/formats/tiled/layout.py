"""A level as the layers of a Tiled map: which tile or object goes where."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.objects import ObjectTable, PropertyValue, entity_characters, split_entities, stack_parts
from pcgrl.levels.formats.stored import BadFile, warn
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled.corner_tiles import DrawnTile
from pcgrl.levels.formats.tiled.geometry import Geometry
from pcgrl.levels.formats.tiled.meanings import TiledMeanings
from pcgrl.levels.formats.tiled.models import OUR_LAYERS, Map, Object
from pcgrl.levels.formats.tiled.terrain_painter import Gids, Painting, TerrainPainter
from pcgrl.levels.formats.tiled.tilesets import Tilesets
from pcgrl.levels.formats.tiled.wang import WangTerrain
from pcgrl.levels.formats.tiled.xml_form import tidy_number
from pcgrl.levels.ground import ground_under, walkable_grounds
from pcgrl.levels.level import Legend, rows_from_grid, tile_ids

GROUND, LEVEL, TERRAIN, PATCHES, ENTITIES, ON_TOP, OBJECTS = OUR_LAYERS


class PlacedObject(NamedTuple):
    attributes: dict[str, Any]
    properties: Mapping[str, PropertyValue]


class Layers(NamedTuple):
    tiles: dict[str, Gids]
    """The tile layers by name, from the bottom up."""
    objects: list[PlacedObject]
    seams: int


def has_several_grounds(legend: Legend) -> bool:
    """Whether the game has several floors. pcgrl's tileset then has transparent sprites, over a layer of ground."""
    return len(walkable_grounds(legend)) > 1


def plain_gids(tile_map: TileMap | None, tilesets: Tilesets, meanings: TiledMeanings, legend: Legend) -> dict[str, int]:
    """The plain tile of each character that has one: the first in [tiles], or else one whose class names it."""
    gids: dict[str, int] = {}
    for tile, name, ids in tile_map.entries if tile_map else ():
        tileset = tilesets.named(name)
        if not (tile_map and tile and tileset) or legend.characters_by_name[tile] in gids:
            continue
        if not tileset.has_tile(ids.start):
            cause = f"ids end at {tileset.tilecount - 1}" if tileset.image and tileset.tilecount else "ids skip it"
            raise BadFile(tile_map.path, None, f"{tile} is tile {ids.start}, but the tileset's {cause}.")
        gids[legend.characters_by_name[tile]] = tileset.firstgid + ids.start
    for gid in tilesets.described:
        is_terrain = meanings.terrain and meanings.terrain.pattern(gid)
        if not is_terrain and (character := meanings.of_plain_tile(gid)):
            gids.setdefault(character, gid)
    return gids


class MapLayers:
    def __init__(self, legend: Legend, tile_map: TileMap | None, tilesets: Tilesets, *, is_ours: bool) -> None:
        """With `is_ours`, the one tileset has the game's tiles in order."""
        self._legend, self._tile_map, self._tilesets, self._is_ours = legend, tile_map, tilesets, is_ours
        self._objects = tile_map.objects if tile_map else None
        self._as_objects = self._objects.object_characters(legend) if self._objects else legend.large_characters
        self._entities, self._parts = entity_characters(legend), stack_parts(legend)
        self._painter: TerrainPainter | None = None
        self._has_warned = False
        self.sketch: Mapping[Cell, DrawnTile] = {}
        """The corner tiles of the map that the levels complete. With them, the terrain is not moved."""
        self._gids = {character: gid for gid, character in enumerate(legend.characters, 1)}
        if tile_map and not is_ours:
            self._gids = self._their_gids(tile_map)
        self.unwritable = "".join(
            character
            for character in legend.characters
            if character not in (*self._gids, *legend.fillers)
            and not all(
                part in self._gids or part in self._as_objects for part in self._parts.get(character, character)
            )
        )
        if legend.floor in self.unwritable:
            raise self.refusal(self.unwritable)
        # The floor fills a cell, while a door may be taller.
        floor_tileset, floor_id = tilesets.place_of(self._gids[legend.floor])
        self.cell_size = width, height = floor_tileset.size_of(floor_id)
        self._geometry = Geometry(Map(width=1, height=1, tilewidth=width, tileheight=height, layers=[]))
        self._grid_shift = self._geometry.tile_shift(floor_tileset, floor_id)

    @property
    def terrain(self) -> WangTerrain | None:
        return self._painter.terrain if self._painter else None

    @property
    def terrain_offset(self) -> dict[str, float]:
        if self.sketch or not (self.terrain and self.terrain.is_dual):
            return {}
        return {"offsetx": tidy_number(self.cell_size[0] / 2), "offsety": tidy_number(self.cell_size[1] / 2)}

    def refusal(self, characters: str) -> BadFile:
        """The error for a level that has these unwritable tiles."""
        assert self._tile_map
        parts = dict.fromkeys(part for character in characters for part in self._parts.get(character, character))
        lacking = [part for part in parts if part in self.unwritable]
        names = ", ".join(map(self._legend.name_of, lacking))
        cause = f"to write maps, [tiles] needs a tile of the tileset for {names}."
        if not self._objects and all(part in self._entities for part in lacking):
            cause += " Or add objects = true, and they are written as objects."
        return BadFile(self._tile_map.path, None, cause)

    def layers(self, rows: Sequence[str], seed: int | None, number: int) -> Layers:
        if lacking := "".join(tile for tile in self.unwritable if any(tile in row for row in rows)):
            raise self.refusal(lacking)
        painted, objects = split_entities(rows, self._legend, self._as_objects) if self._as_objects else (rows, [])
        grounds = self._grounds(rows, painted)
        characters = self._legend.characters
        gids = self._gid_table[:, tile_ids(grounds, characters), tile_ids(painted, characters)]
        tiles = {name: layer.tolist() for name, layer in zip(OUR_LAYERS, gids, strict=True) if layer.any()}
        seams = 0
        if self._painter:
            rng = random.Random("".join(rows) if seed is None else int(seed))
            painting = self._paint(self._painter, rows, grounds, rng)
            tiles |= {LEVEL: painting.below, TERRAIN: painting.terrain, PATCHES: painting.patches}
            seams = len(painting.seams)
            self._report_seams(self._painter.terrain, painting, number)
        used = {name: tiles[name] for name in OUR_LAYERS if any(map(any, tiles.get(name, ())))}
        return Layers(used, [self._object(*entity) for entity in objects], seams)

    def _grounds(self, rows: Sequence[str], painted: Sequence[str]) -> list[str]:
        """Each cell's terrain: its painted tile, or the ground under it if that is an entity."""
        characters = self._legend.characters
        under = ground_under(tile_ids(rows, characters), self._legend, self._as_objects)
        tiles = tile_ids(painted, characters)
        is_entity = np.array([character in self._entities for character in characters])
        return rows_from_grid(np.where(is_entity[tiles], under, tiles), characters)

    @cached_property
    def _gid_table(self) -> np.ndarray:
        """(layers, ground tiles, painted tiles). A pair with a tile that has no gid is never painted, and has 0."""
        characters = self._legend.characters
        table = np.zeros((len(OUR_LAYERS), len(characters), len(characters)), np.int64)
        for (row, ground), (column, character) in product(enumerate(characters), repeat=2):
            with suppress(KeyError):
                for name, gid in self._pile(ground, character).items():
                    table[OUR_LAYERS.index(name), row, column] = gid
        return table

    def _pile(self, ground: str, character: str) -> dict[str, int]:
        """The gid that each layer has in one cell."""
        if self._is_ours:
            is_clear = character != ground and has_several_grounds(self._legend)
            return {GROUND: self._gids[ground] if is_clear else 0, LEVEL: self._gids[character]}
        tops = character if character in self._gids else self._parts[character]
        pile = list(dict.fromkeys(ground + tops))
        # Someone's sprites may be clear, so floor lies below whatever a Wang set does not draw.
        if self.terrain and ground not in self.terrain.characters:
            pile.insert(0, self._legend.floor)
        # There are three layers, so of four tiles the second is left out.
        if len(pile) > 3:
            del pile[1]
        gids = [self._gids[each] for each in pile]
        return dict(zip((LEVEL, ENTITIES, ON_TOP), gids, strict=False))

    def _paint(self, painter: TerrainPainter, rows: Sequence[str], grounds: list[str], rng: random.Random) -> Painting:
        if self.sketch:
            cells = product(range(len(rows[0])), range(len(rows)))
            occupied = {(x, y) for x, y in cells if rows[y][x] in self._entities}
            return painter.paint_over(self.sketch, grounds, occupied, rng)
        return painter.paint(grounds, rng)

    def _object(self, x: int, y: int, character: str) -> PlacedObject:
        """An entity's object: a tile that stands on the bottom of its cell, or a rectangle if it has no tile."""
        kind = (self._objects or ObjectTable()).written(self._legend.name_of(character))
        width, height = self.cell_size
        corner, large = complex(x * width, y * height) + self._grid_shift, self._legend.large_tile(character)
        size = (large.width * width, large.height * height) if large else self.cell_size
        attributes: dict[str, Any] = {"name": "", "type": kind.class_name}
        if gid := self._gids.get(character):
            tileset, tile_id = self._tilesets.place_of(gid)
            middle = corner + complex(*size) / 2
            if not large:
                size = tileset.size_of(tile_id)
                # An object is read in the cell that holds its middle, so a very tall one is let down.
                middle = corner + complex(width / 2, max(0, height - size[1] / 2))
            corner = middle - self._geometry.middle(Object(width=size[0], height=size[1]), tileset, tile_id)
            attributes["gid"] = gid
        place = {"x": tidy_number(corner.real), "y": tidy_number(corner.imag), "width": size[0], "height": size[1]}
        return PlacedObject(attributes | place, kind.values)

    def _their_gids(self, tile_map: TileMap) -> dict[str, int]:
        legend, meanings = self._legend, TiledMeanings(tile_map, self._tilesets, self._legend)
        gids = plain_gids(tile_map, self._tilesets, meanings, legend)
        if not tile_map.wang:
            return gids
        if not (terrain := meanings.terrain):
            source = tile_map.tileset_path or tile_map.sketch
            cause = f"[wang] needs a terrain set, and {source} has none that Tiled 1.5 or later saved."
            raise BadFile(tile_map.path, None, cause)
        if len(terrain.characters) < 2 or legend.floor not in terrain.characters:
            needed = legend.floor if terrain.background != legend.floor else legend.wall or legend.characters[1]
            names = ", ".join(terrain.all_colours)
            cause = f"wang.colors needs a color for a tile such as {legend.name_of(needed)}. The set has: {names:.300}."
            raise BadFile(tile_map.path, None, cause)
        self._painter = TerrainPainter(terrain, gids, legend.wall)
        self._as_objects = "".join(entity for entity in self._as_objects if entity not in terrain.characters)
        self._entities -= terrain.characters
        if terrain.background not in self._painter.plain_gids:
            self.unwritable = terrain.background
            raise self.refusal(terrain.background)
        return self._painter.plain_gids

    def _report_seams(self, terrain: WangTerrain, painting: Painting, number: int) -> None:
        if self._has_warned or not painting.seams:
            return
        self._has_warned = True
        (x, y), pattern = next(iter(painting.seams.items()))
        if set(pattern) == {terrain.background}:
            lacking = "a lone cell, or one too thin to have a colored corner. Give one in [tiles]"
        else:
            colours = ", ".join(terrain.colour_names.get(character, "none") for character in pattern)
            lacking = f"{colours}, clockwise from the top{' right' if terrain.is_corner_set else ''}"
        warn(
            f"The Wang set {terrain.name!r:.60} cannot draw {len(painting.seams)} cell(s) of level {number}, which get "
            f"the nearest tiles. At {x=}, {y=} it lacks a tile for {lacking}. Each map's pcgrl-seams counts such cells."
        )
