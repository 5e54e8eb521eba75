"""The tile layers of a Tiled map that is being revised. Decoration stays, and a Wang set is joined up again."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.objects import entity_characters, floor_characters, ground_rows, stacks_by_parts
from pcgrl.levels.formats.revising.tiled_document import Chunks, MapDocument
from pcgrl.levels.formats.tiled.layout import ENTITIES, ON_TOP, PATCHES, plain_gids
from pcgrl.levels.formats.tiled.meanings import TiledMeanings
from pcgrl.levels.formats.tiled.models import ID_BITS
from pcgrl.levels.formats.tiled.reader import MapContents, TiledMap
from pcgrl.levels.formats.tiled.terrain_painter import Painting, TerrainPainter
from pcgrl.levels.formats.tiled.unpacking import Unpacker
from pcgrl.levels.level import Legend

CHUNK_SIDE = 16


@dataclass(eq=False)
class _Layer:
    name: str
    part: Any
    """The layer in the document."""
    gids: dict[Cell, int]
    is_changed: bool = False

    def put(self, cell: Cell, gid: int) -> None:
        self.is_changed |= self.gids.get(cell, 0) != gid
        self.gids[cell] = gid


_Pile = tuple[tuple[_Layer, int], ...]


class MapTiles:
    """`old` has the level's tile in each cell, and `sky` is the number of rows by which it has grown at its top."""

    def __init__(
        self,
        document: MapDocument,
        tiled: TiledMap,
        meanings: TiledMeanings,
        legend: Legend,
        old: Mapping[Cell, str],
        sky: int,
    ) -> None:
        self._document, self._meanings, self._legend, self._old, self._sky = document, meanings, legend, old, sky
        self._is_infinite, self._entities = tiled.map.infinite, entity_characters(legend)
        unpacker, chosen = Unpacker(tiled.path, tiled.map, tiled.tilesets), list(map(id, tiled.chosen_layers()))
        self._all, self._read = list[_Layer](), list[_Layer]()
        for model, part in zip(tiled.map.layers, document.layers, strict=True):
            if model.type == "tilelayer":
                gids = {(x, y + sky): gid for (x, y), gid in unpacker.gids_by_cell(model).items()}
                self._all.append(_Layer(model.name, part, gids))
                self._read += self._all[-1:] if id(model) in chosen else []
        self.gids = plain_gids(tiled.tile_map, tiled.tilesets, meanings, legend)
        """A tile of the tilesets for each of the game's tiles that has one."""
        self._painter = meanings.terrain and TerrainPainter(meanings.terrain, self.gids, legend.wall)
        self._terrain = self._terrain_layer()
        self.gids = self._painter.plain_gids if self._painter else self.gids

        piles = defaultdict[str, Counter[_Pile]](Counter)
        for cell, tile in old.items():
            pile = self._pile(cell)
            for layer, gid in pile:
                if (shown := self._tile_of(gid)) in self._entities:
                    piles[shown][(layer, gid),] += 1
            if tile not in self._entities and (self._tile_of(pile[-1][1]) == tile if pile else tile == legend.floor):
                piles[tile][pile] += 1
        self._usual = {tile: counts.most_common(1)[0][0] for tile, counts in piles.items()}

    def has(self, tile: str) -> bool:
        """Whether the map paints this tile anywhere."""
        return tile in self._usual or self._is_of_terrain(tile)

    def repaint(
        self, wanted: Mapping[Cell, str], level: Mapping[Cell, str], rows: list[str], read: MapContents
    ) -> None:
        """Paint the `wanted` tiles, bottom first, on each edited cell, and write the layers that have changed."""
        stacks, floors = stacks_by_parts(self._legend), floor_characters(self._legend)
        for cell, tiles in wanted.items():
            stack = stacks.get(tiles)
            if stack and (stack in self._usual or stack in self.gids):
                tiles = stack
            below = next((tile for tile in (self._old.get(cell), self._ground_at(cell)) if tile in floors), None)
            ground = next((tile for tile in tiles if tile not in self._entities), below or self._legend.floor)
            for layer, gid in self._pile(cell):
                if self._tile_of(gid) in self._entities:
                    layer.put(cell, 0)
            self._paint_ground(cell, ground)
            self._paint_entities(cell, [tile for tile in tiles if tile in self._entities])
        if self._terrain:
            self._join_terrain(rows, read)
        for layer in self._all:
            for cell in self._old.keys() - level.keys():
                layer.put(cell, 0)
            if layer.is_changed or self._sky or level.keys() != self._old.keys():
                self._document.set_gids(layer.part, self._chunks(layer, len(rows[0]), len(rows)), self._is_infinite)

    def _tile_of(self, gid: int) -> str:
        return (self._meanings.of_tile(gid & ID_BITS) or "") if gid else ""

    def _pile(self, cell: Cell) -> _Pile:
        """What is painted on a cell, bottom first, without decoration and the Wang set's layer."""
        found = ((layer, layer.gids.get(cell, 0)) for layer in self._read if layer is not self._terrain)
        return tuple((layer, gid) for layer, gid in found if self._tile_of(gid))

    def _ground_at(self, cell: Cell) -> str | None:
        tiles = [self._tile_of(gid) for _, gid in self._pile(cell)]
        return next((tile for tile in reversed(tiles) if tile not in self._entities), None)

    def _is_of_terrain(self, tile: str) -> bool:
        return bool(self._terrain and self._painter and tile in self._painter.terrain.characters)

    def _paint_ground(self, cell: Cell, ground: str) -> None:
        if self._terrain and self._painter and self._is_of_terrain(ground):
            background, depth = self._painter.terrain.background, self._read.index(self._terrain)
            for layer, gid in self._pile(cell):
                if self._read.index(layer) > depth:
                    layer.put(cell, 0)
                elif self._tile_of(gid) not in (ground, background):
                    layer.put(cell, self._gid(background))
            if depth and cell not in self._old:
                self._read[0].put(cell, self._gid(background))
        elif self._ground_at(cell) != ground:
            for layer, _ in self._pile(cell):
                layer.put(cell, 0)
            pile = self._usual.get(ground)
            if pile is None:
                pile = (
                    (self._layer(PATCHES) if self._terrain or not self._read else self._read[0], self._gid(ground)),
                )
            for layer, gid in pile:
                layer.put(cell, gid)

    def _paint_entities(self, cell: Cell, tiles: list[str]) -> None:
        others = [pile[0][0] for tile, pile in self._usual.items() if tile in self._entities]
        below = None
        for tile in tiles:
            ((layer, gid),) = self._usual.get(tile) or [
                (others[0] if others else self._layer(ENTITIES), self._gid(tile))
            ]
            below = self._layer(ON_TOP) if layer is below else layer
            below.put(cell, gid)

    def _gid(self, tile: str) -> int:
        if tile not in self.gids:
            raise InputError(f"The map's tilesets have no tile for {self._legend.name_of(tile)}.")
        return self.gids[tile]

    def _layer(self, name: str) -> _Layer:
        """The layer of this name, which is added on top if the map lacks it."""
        if not (layer := next((layer for layer in self._read if layer.name == name), None)):
            layer = _Layer(name, self._document.add_layer(name, holds_objects=False), {}, is_changed=True)
            self._all.append(layer)
            self._read.append(layer)
        return layer

    def _terrain_layer(self) -> _Layer | None:
        """The layer that was drawn with the Wang set: that with most tiles in which two terrains meet."""
        if not (self._painter and self._read):
            return None
        pattern = self._painter.terrain.pattern
        counts = {
            layer: sum(len(set(pattern(gid & ID_BITS) or ())) > 1 for gid in layer.gids.values())
            for layer in self._read
        }
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    def _join_terrain(self, rows: list[str], read: MapContents) -> None:
        """Paint the old level and the new one, and change the terrain's tiles only where those two differ."""
        assert self._terrain and self._painter
        old, new, (left, top) = self._painting(read.rows, read, 0), self._painting(rows, read, self._sky), read.origin
        pattern = self._painter.terrain.pattern

        def look(gids: list[list[int]], x: int, y: int) -> object:
            if not (0 <= y < len(gids) and x < len(gids[0])):
                return None
            return pattern(gids[y][x] & ID_BITS, gids[y][x] & ~ID_BITS) or gids[y][x]

        for y, x in np.ndindex(len(rows), len(rows[0])):
            cell = x + left, y + top
            is_edited = self._old.get(cell) != rows[y][x]
            if (
                look(old.terrain, x, y - self._sky) != look(new.terrain, x, y)
                or self._old.get(cell) == self._legend.blank
            ):
                self._terrain.put(cell, new.terrain[y][x])
            was_patched = look(old.patches, x, y - self._sky)
            if (new.patches[y][x] and (is_edited or not was_patched)) or (was_patched and not new.patches[y][x]):
                self._layer(PATCHES).put(cell, new.patches[y][x])

    def _painting(self, rows: list[str], read: MapContents, sky: int) -> Painting:
        assert self._painter
        legend, rng = self._legend, random.Random(0)
        grounds = ground_rows([row.replace(legend.blank, legend.floor) for row in rows], legend)
        if not read.corner_tiles:
            return self._painter.paint(grounds, rng)
        drawn = {(x, y + sky): tile for (x, y), tile in read.corner_tiles.items()}
        occupied = {(x, y) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile in self._entities}
        return self._painter.paint_over(drawn, grounds, occupied, rng)

    def _chunks(self, layer: _Layer, width: int, height: int) -> Chunks:
        chunks = defaultdict[Cell, np.ndarray](lambda: np.zeros((CHUNK_SIDE, CHUNK_SIDE), np.uint32))
        if not self._is_infinite:
            chunks[0, 0] = np.zeros((height, width), np.uint32)
        for (x, y), gid in layer.gids.items():
            if self._is_infinite and gid:
                chunks[x - x % CHUNK_SIDE, y - y % CHUNK_SIDE][y % CHUNK_SIDE, x % CHUNK_SIDE] = gid
            elif gid and 0 <= x < width and 0 <= y < height:
                chunks[0, 0][y, x] = gid
        return chunks
