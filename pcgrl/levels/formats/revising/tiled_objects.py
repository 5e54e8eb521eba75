"""The objects of a Tiled map that is being revised. One that is moved keeps its id, its name and its properties."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.objects import entity_characters, floor_characters, stack_parts
from pcgrl.levels.formats.revising.tiled_document import MapDocument
from pcgrl.levels.formats.tiled.layout import OBJECTS
from pcgrl.levels.formats.tiled.meanings import TiledMeanings
from pcgrl.levels.formats.tiled.models import Object
from pcgrl.levels.formats.tiled.reader import TiledMap
from pcgrl.levels.level import Legend


class _Found(NamedTuple):
    model: Object
    layer: Any
    entry: Any
    cells: dict[Cell, str]
    """What it puts in each of its cells. The first is a large tile's top left one."""

    @property
    def corner(self) -> Cell:
        return next(iter(self.cells))


class MapObjects:
    """`sky` is the number of rows by which the map has grown at its top."""

    def __init__(
        self, document: MapDocument, tiled: TiledMap, meanings: TiledMeanings, legend: Legend, sky: int
    ) -> None:
        self._document, self._legend, self._table = document, legend, meanings.objects
        # An isometric map's objects count a cell's height along both axes.
        is_isometric = tiled.map.orientation == "isometric"
        self._step = tiled.map.tileheight if is_isometric else tiled.map.tilewidth, tiled.map.tileheight
        found = {}
        for model, layer in zip(tiled.map.layers, document.layers, strict=True):
            for each, entry in zip(model.objects, document.objects(layer), strict=True):
                found[id(each)] = _Found(each, layer, entry, {})
                if sky:
                    document.move(entry, 0, sky * self._step[1])
        for mark, character in tiled.marked_tiles(meanings, legend, [])[0]:
            if mark.entry:
                found[id(mark.entry)].cells[mark.cell[0], mark.cell[1] + sky] = character
        self._by_tile = defaultdict[str, list[_Found]](list)
        for one in (one for one in found.values() if one.cells):
            self._by_tile[one.cells[one.corner]].append(one)
        self._on_map = {(x, y + sky) for x in range(tiled.map.width) for y in range(tiled.map.height)}
        self._is_infinite = tiled.map.infinite
        self._spare, self._doomed = defaultdict[str, list[_Found]](list), list[_Found]()
        self._layer = next((one.layer for each in self._by_tile.values() for one in each), None)

    def take_away(self, level: Mapping[Cell, str]) -> Mapping[Cell, str]:
        """Take objects off the cells that no longer have their tiles. Returns the tiles that objects still supply."""
        held, parts = defaultdict[Cell, str](str), stack_parts(self._legend)
        floors = floor_characters(self._legend)

        def stays(cell: Cell, tile: str) -> bool:
            if cell not in level:
                # A fence round the outside was no part of the level.
                return not self._is_infinite and cell not in self._on_map
            return tile in parts.get(level[cell], level[cell]) or (tile in floors and level[cell] not in floors)

        for tile, each in self._by_tile.items():
            for one in each:
                kept = [cell for cell, part in one.cells.items() if stays(cell, part)]
                if len(kept) < len(one.cells) and self._is_one_thing(one):
                    self._spare[tile].append(one)
                    continue
                if len(kept) < len(one.cells):
                    self._doomed.append(one)
                    self._cover(kept, one)
                for cell in kept:
                    held[cell] += one.cells[cell]
        return held

    def stands_for(self, tile: str, is_painted: bool, can_be_painted: bool) -> bool:
        """Whether a new tile of this kind is to be an object. `is_painted` says that the map has a painted one."""
        if tile in self._legend.large_characters:
            return True
        if is_painted or tile in floor_characters(self._legend):
            return False
        is_usual = tile in entity_characters(self._legend) and self._layer is not None
        return tile in self._by_tile or is_usual or not can_be_painted

    def place(self, tile: str, cell: Cell, gid: int | None) -> None:
        """Move the nearest spare object here, or else copy one, or else make one."""
        (x, y), document, others = cell, self._document, self._by_tile.get(tile, [])
        if spare := self._spare[tile]:
            one = min(spare, key=lambda one: abs(one.corner[0] - x) + abs(one.corner[1] - y))
            spare.remove(one)
            others[others.index(one)] = one._replace(cells={cell: tile})
            self._move(one.entry, one.corner, cell)
        elif things := [one for one in others if self._is_one_thing(one)]:
            self._move(document.copy_object(things[0].layer, things[0].entry), things[0].corner, cell)
        elif others:
            self._cover([cell], others[0])
        else:
            self._layer = self._layer or document.add_layer(OBJECTS, holds_objects=True)
            kind, large = self._table.written(self._legend.name_of(tile)), self._legend.large_tile(tile)
            box = self._box(x, y, *((large.width, large.height) if large else (1, 1)), stands=bool(gid))
            document.add_object(
                self._layer, {"type": kind.class_name, **({"gid": gid} if gid else {}), **box}, kind.values
            )

    def remove_spare(self) -> None:
        for one in (*self._doomed, *(one for each in self._spare.values() for one in each)):
            self._document.remove_object(one.layer, one.entry)

    def _is_one_thing(self, one: _Found) -> bool:
        return len(one.cells) == 1 or one.cells[one.corner] in self._legend.large_characters

    def _move(self, entry: Any, start: Cell, end: Cell) -> None:
        self._document.move(entry, (end[0] - start[0]) * self._step[0], (end[1] - start[1]) * self._step[1])

    def _cover(self, cells: list[Cell], like: _Found) -> None:
        """Cover cells with rectangles of the kind of an object that fills an area, one for each run in a row."""
        model, in_order = like.model, sorted(cells, key=lambda cell: cell[::-1])
        for _, group in groupby(enumerate(in_order), lambda pair: (pair[1][1], pair[1][0] - pair[0])):
            (_, (x, y)), *rest = group
            box = self._box(x, y, 1 + len(rest), 1, stands=bool(model.gid))
            if model.shape in ("rectangle", "tile") and not model.rotation:
                self._document.set(self._document.copy_object(like.layer, like.entry), **box)
            else:
                named = {"name": model.name, "type": model.kind, **({"gid": model.gid} if model.gid else {})}
                self._document.add_object(like.layer, named | box, model.property_values())

    def _box(self, x: int, y: int, columns: int, rows: int, stands: bool) -> dict[str, int]:
        """The place of an object over these cells. One that shows a tile `stands` on its y."""
        width, height = self._step
        return {"x": x * width, "y": (y + rows * stands) * height, "width": columns * width, "height": rows * height}
