"""One level's IntGrid values and entities, placed in the cells of its grid."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.ldtk.meanings import GridValue, LdtkMeanings
from pcgrl.levels.formats.ldtk.models import EntityDef, LayerDef, LdtkLayer
from pcgrl.levels.formats.objects import cells_of_large_tile, stacks_by_parts
from pcgrl.levels.formats.stored import BadFile, TooLarge
from pcgrl.levels.level import LargeTile, Legend

MOST_COVERINGS = 64
"""How many times over a level's values and entities may cover it."""


class _Placed(NamedTuple):
    """A value or an entity, and the cells that it covers."""

    name: str
    character: str
    columns: range
    rows: range

    @property
    def area(self) -> int:
        return len(self.columns) * len(self.rows)


class Placement:
    def __init__(
        self,
        path: Path,
        title: str,
        legend: Legend,
        meanings: LdtkMeanings,
        grid: LdtkLayer,
        warn: Callable[[str], None],
    ) -> None:
        """`title` names the level in messages, and `grid` is its layer whose cells are the level's."""
        self._path, self._title, self._legend, self._meanings, self._warn = path, title, legend, meanings, warn
        self._grid, self._origin = grid, _offset(meanings.grid, grid)
        self._stacks = stacks_by_parts(legend)
        self._terrain = meanings.terrain
        self._room = MOST_COVERINGS * (grid.columns * grid.rows + 1024)

    def cells(self, layers: Sequence[tuple[LayerDef, LdtkLayer]], kinds: Mapping[int, EntityDef]) -> dict[Cell, str]:
        """The character of each cell that has one. `layers` run from the bottom up, and `kinds` are by uid."""
        cells: dict[Cell, str] = {}
        values = [value for definition, layer in layers for value in self._values(definition, layer)]
        if outside := sum(not value.area for value in values):
            self._warn(f"leaving out {outside} IntGrid values that their layer's offset puts outside {self._title}.")
        entities = [entity for definition, layer in layers for entity in self._entities(definition, layer, kinds)]
        for terrain in (*values, *(entity for entity in entities if entity.character in self._terrain)):
            for cell in self._cells_of(terrain):
                cells[cell] = self._stacks.get(terrain.character + cells.get(cell, ""), terrain.character)
        # The largest go first, so that a stretched hazard never covers the player.
        others = [entity for entity in entities if entity.character not in self._terrain]
        alone: dict[Cell, str] = {}
        for entity in sorted(others, key=lambda entity: -entity.area):
            for cell in self._cells_of(entity):
                stack = self._stacks.get(entity.character + cells.get(cell, ""))
                if cell in cells and not stack:
                    self._check_cover(entity, cell, cells[cell], alone.get(cell))
                cells[cell] = stack or entity.character
                if entity.area == 1:
                    alone[cell] = entity.name
        return cells

    def _check_cover(self, entity: _Placed, cell: Cell, below: str, other: str | None) -> None:
        """Refuse or report an entity that covers another. `other` names one with only this cell, which is lost."""
        if not other and (below in self._terrain or below in (entity.character, self._legend.blank)):
            return
        covered = other or self._legend.name_of(below)
        place = f"x={cell[0]}, y={cell[1]}"
        if other or below in self._legend.pieces:
            cause = f"in {self._title}, {entity.name:.60} and {covered:.60} share the cell at {place}."
            advice = "A cell holds one tile. Move one of them, or list it under ldtk.ignore in a tile map."
            raise BadFile(self._path, None, cause, advice)
        self._warn(f"in {self._title}, {entity.name:.60} takes the place of {covered} at {place}.")

    def _cells_of(self, placed: _Placed) -> Iterator[Cell]:
        self._room -= placed.area
        if self._room < 0:
            raise TooLarge(self._path, None, f"{self._title} is covered more than {MOST_COVERINGS} times over.")
        return product(placed.columns, placed.rows)

    def _values(self, definition: LayerDef, layer: LdtkLayer) -> Iterator[_Placed]:
        if definition.type != "IntGrid":
            return
        if not 0 < len(layer.int_grid_csv) == abs(layer.columns) * layer.rows:
            cause = f"layer {definition.identifier!r:.60} of {self._title} has {len(layer.int_grid_csv)} cells"
            raise BadFile(self._path, None, f"{cause}, but is {layer.columns}x{layer.rows}.")
        (left, top), size = _offset(definition, layer), definition.grid_size
        for index, number in enumerate(layer.int_grid_csv):
            if number and (character := self._meanings.values[GridValue(definition.uid, number)]):
                y, x = divmod(index, layer.columns)
                yield _Placed("", character, *self._spans(left + x * size, top + y * size, size, size))

    def _entities(self, definition: LayerDef, layer: LdtkLayer, kinds: Mapping[int, EntityDef]) -> Iterator[_Placed]:
        left, top = _offset(definition, layer)
        for entity in layer.entity_instances:
            kind, (x, y) = kinds[entity.def_uid], entity.px
            if not (character := self._meanings.of_entity(kind, entity.fields)):
                continue
            if large := self._legend.large_tile(character):
                yield from self._parts(kind, large, left + x, top + y)
                continue
            width, height = self._meanings.footprint(kind, character, entity.width, entity.height)
            spans = self._spans(left + x - kind.pivot_x * width, top + y - kind.pivot_y * height, width, height)
            placed = _Placed(kind.identifier, character, *spans)
            if not placed.area:
                cause = f"the entity {kind.identifier:.60} at {x}, {y} pixels lies outside {self._title}."
                raise BadFile(self._path, None, cause, "Move it inside, or list it under ldtk.ignore in a tile map.")
            was_stretched = entity.width > max(width, kind.width) or entity.height > max(height, kind.height)
            if was_stretched:
                place = f"x={placed.columns[0]}, y={placed.rows[0]}"
                self._warn(f"in {self._title}, the stretched {kind.identifier:.60} counts once, at {place}.")
            yield placed

    def _parts(self, kind: EntityDef, large: LargeTile, x: int, y: int) -> Iterator[_Placed]:
        """The cells of a large tile whose entity has its pivot at these pixels."""
        size = self._meanings.grid.grid_size
        middle_x = (x - self._origin[0]) / size + (0.5 - kind.pivot_x) * large.width
        middle_y = (y - self._origin[1]) / size + (0.5 - kind.pivot_y) * large.height
        for (column, row), part in cells_of_large_tile(large, middle_x, middle_y).items():
            if not (0 <= column < self._grid.columns and 0 <= row < self._grid.rows):
                cause = f"the entity {kind.identifier:.60} at {x}, {y} pixels reaches outside {self._title}."
                raise BadFile(self._path, None, cause, f"It takes {large.width}x{large.height} cells. Move it inside.")
            yield _Placed(kind.identifier, part, range(column, column + 1), range(row, row + 1))

    def _spans(self, left: float, top: float, width: float, height: float) -> tuple[range, range]:
        """The columns and rows of a box that is given in the level's pixels."""
        size = self._meanings.grid.grid_size
        return (
            _covered(left - self._origin[0], width, size, self._grid.columns),
            _covered(top - self._origin[1], height, size, self._grid.rows),
        )


def _offset(definition: LayerDef, layer: LdtkLayer) -> tuple[int, int]:
    return definition.px_offset_x + layer.px_offset_x, definition.px_offset_y + layer.px_offset_y


def _covered(start: float, length: float, size: int, count: int) -> range:
    """Along one axis: the cells whose middles lie in a span, or for a short span the cell that holds its middle."""
    if length <= size:
        first = math.floor((start + length / 2) / size)
        last = first + 1
    else:
        first, last = math.ceil(start / size - 0.5), math.ceil((start + length) / size - 0.5)
    return range(max(0, first), min(count, last))
