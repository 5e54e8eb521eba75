"""A level as the layers of a Tiled map: which tile or object goes where."""

import logging
import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pcgrl.levels.formats.objects import Value, split_things, stack_parts
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled.geometry import Geometry
from pcgrl.levels.formats.tiled.models import OUR_LAYERS, Map, Object, Tileset
from pcgrl.levels.formats.tiled.terrain_painter import Gids, Painting, TerrainPainter
from pcgrl.levels.formats.tiled.wang import Terrain, find_wang_set
from pcgrl.levels.level import Legend
from pcgrl.levels.sprites import check_look
from pcgrl.levels.terminal import printable

LEVEL, TERRAIN, PATCHES, THINGS, ON_TOP, OBJECTS = OUR_LAYERS


class PlacedObject(NamedTuple):
    attributes: dict[str, Any]
    properties: Mapping[str, Value]


class Layers(NamedTuple):
    tiles: dict[str, Gids]
    """By name, from the bottom up."""
    objects: list[PlacedObject]
    seams: int


class Layout:
    def __init__(self, legend: Legend, tile_map: TileMap | None, tileset: Tileset) -> None:
        """`tileset` is the tile map's, or else ours, whose tiles are the game's in order."""
        self._legend, self._tile_map, self._tileset = legend, tile_map, tileset
        self._names = dict(zip(legend.characters, legend.tile_names, strict=True))
        self._objects = tile_map.objects if tile_map else None
        self._things = self._objects.things(legend) if self._objects else ""
        self._painter: TerrainPainter | None = None
        self._has_warned = False
        if tile_map and tile_map.tileset:
            self._ids = self._their_ids(tile_map)
            self._piles = self._their_piles(tile_map)
        else:
            self._ids = {character: index for index, character in enumerate(legend.characters)}
            self._piles = {character: [index + 1] for character, index in self._ids.items()}
        # The floor fills a cell, while a door may be taller.
        self.cell_size = width, height = tileset.size_of(self._ids[legend.floor])
        self._geometry = Geometry(Map(width=1, height=1, tilewidth=width, tileheight=height, layers=[]))
        self.terrain_offset = (width / 2, height / 2) if self._painter and self._painter.terrain.is_dual else None

    def layers(self, rows: Sequence[str], seed: int | None, number: int) -> Layers:
        ground, things = split_things(rows, self._legend, self._things) if self._things else (rows, [])
        tiles = {}
        for depth, name in enumerate((LEVEL, THINGS, ON_TOP)):
            gids = {character: pile[depth] if depth < len(pile) else 0 for character, pile in self._piles.items()}
            tiles[name] = [list(map(gids.__getitem__, row)) for row in ground]
        seams = 0
        if self._painter:
            coloured = self._painter.terrain.characters
            under = {ord(character): self._legend.floor for character in self._piles if character not in coloured}
            rng = random.Random("".join(rows) if seed is None else int(seed))
            painting = self._painter.paint([row.translate(under) for row in ground], rng)
            tiles |= {LEVEL: painting.below, TERRAIN: painting.terrain, PATCHES: painting.patches}
            seams = len(painting.seams)
            self._report_seams(self._painter.terrain, painting, number)
        used = {name: tiles[name] for name in OUR_LAYERS if any(map(any, tiles.get(name, ())))}
        return Layers(used, [self._object(*thing) for thing in things], seams)

    def _object(self, x: int, y: int, character: str) -> PlacedObject:
        """A tile that stands on the bottom of its cell, or a rectangle if the tileset has none for it."""
        assert self._objects
        kind, (width, height) = self._objects.written(self._names[character]), self.cell_size
        corner = complex(x * width, y * height) + self._geometry.tile_shift(
            self._tileset, self._ids[self._legend.floor]
        )
        attributes: dict[str, Any] = {"name": "", "type": kind.class_name}
        size = self.cell_size
        if (tile_id := self._ids.get(character)) is not None:
            size = self._tileset.size_of(tile_id)
            # An object is read in the cell that holds its middle, so a very tall one is let down.
            middle = corner + complex(width / 2, max(0, height - size[1] / 2))
            corner = middle - self._geometry.middle(Object(), self._tileset, tile_id)
            attributes["gid"] = tile_id + 1
        place = {"x": _tidy(corner.real), "y": _tidy(corner.imag), "width": size[0], "height": size[1]}
        return PlacedObject(attributes | place, kind.values)

    def _their_ids(self, tile_map: TileMap) -> dict[str, int]:
        """The plain tile of each character that has one."""
        legend, tileset, characters = self._legend, self._tileset, self._legend.characters_by_name
        ids: dict[str, int] = {}
        for tile, name, span in tile_map.entries:
            if tile and name == tileset.name:
                ids.setdefault(characters[tile], span.start)
        # A tileset made of separate images may skip ids.
        if tileset.image and tileset.tilecount and max(ids.values(), default=0) >= tileset.tilecount:
            cause = f"the tileset's ids end at {tileset.tilecount - 1}, not {max(ids.values())}."
            raise BadFile(tile_map.path, None, cause)
        if not tile_map.wang:
            return ids
        if not (found := find_wang_set(tile_map, [tileset])):
            cause = f"[wang] needs a terrain set, and {tile_map.tileset_path} has none that Tiled 1.5 or later saved."
            raise BadFile(tile_map.path, None, cause)
        by_class = {name.lower(): character for name, character in characters.items()}
        classes = {tile.id: by_class.get(tile.kind.lower()) for tile in tileset.tiles}

        def meaning(tile_id: int) -> str | None:
            name = tile_map.tile(tileset.name, True, tile_id)
            return classes.get(tile_id) if name is None else characters.get(name, name)

        terrain = Terrain(tile_map, *found, legend, meaning)
        if len(terrain.characters) < 2 or legend.floor not in terrain.characters:
            names = ", ".join(colour.name for colour in found[1].colors)
            needed = legend.floor if terrain.background != legend.floor else legend.wall or legend.characters[1]
            cause = f"wang.colors needs a color for a tile such as {self._names[needed]}. The set has: {names:.300}."
            raise BadFile(tile_map.path, None, cause)
        self._painter = TerrainPainter(terrain, ids, legend.wall)
        self._things = "".join(thing for thing in self._things if thing not in terrain.characters)
        return self._painter.plain_ids

    def _their_piles(self, tile_map: TileMap) -> dict[str, list[int]]:
        """Each character's tiles, from the bottom layer up. Someone's sprites may be clear, so floor lies below."""
        legend, ids, parts = self._legend, self._ids, stack_parts(self._legend)
        if missing := [name for each, name in self._names.items() if each not in (*ids, *parts, *self._things)]:
            cause = f"to write maps, [tiles] needs a tile of the tileset for {', '.join(missing)}."
            raise BadFile(tile_map.path, None, cause)
        terrain = self._painter and self._painter.terrain
        piles = {}
        for character, look in zip(legend.characters, legend.looks, strict=True):
            is_ground = character in terrain.characters if terrain else check_look(look).is_ground
            pile = ("" if is_ground else legend.floor) + (character if character in ids else parts.get(character, ""))
            piles[character] = [ids[part] + 1 for part in pile if part in ids]
        return piles

    def _report_seams(self, terrain: Terrain, painting: Painting, number: int) -> None:
        if self._has_warned or not painting.seams:
            return
        self._has_warned, ((x, y), pattern) = True, next(iter(painting.seams.items()))
        if set(pattern) == {terrain.background}:
            lacking = "a lone cell, or one too thin to have a colored corner. Give one in [tiles]"
        else:
            colours = ", ".join(terrain.colour_names.get(character, "none") for character in pattern)
            lacking = f"{colours}, clockwise from the top{' right' * terrain.is_corner_set}"
        note = (
            f"The Wang set {terrain.name!r:.60} cannot draw {len(painting.seams)} cell(s) of level {number}, which get "
            f"the nearest tiles. At {x=}, {y=} it lacks a tile for {lacking}. Each map's pcgrl-seams counts such cells."
        )
        logging.getLogger("pcgrl").warning("%s", printable(note))


def _tidy(number: float) -> float:
    return int(number) if number.is_integer() else number
