"""Which cells an object takes, and what a cell is when several tiles and objects lie on it."""

from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.objects import cells_of_large_tile, entity_characters, floor_characters, stacks_by_parts
from pcgrl.levels.formats.stored import BadFile, TooLarge
from pcgrl.levels.formats.tiled.footprint import covered_cells, extent
from pcgrl.levels.formats.tiled.geometry import Geometry
from pcgrl.levels.formats.tiled.marks import Mark, MarkedTile
from pcgrl.levels.formats.tiled.models import GAME_PROPERTY, Map
from pcgrl.levels.formats.tiled.tilesets import Tilesets
from pcgrl.levels.level import MAX_STRIP_WIDTH, Legend

MAX_COVERING_STEPS = 1 << 21
"""The limit on the work of placing all of a map's objects. Covering a cell takes about two steps."""

# In cells. An entity's shape that is shorter is the box round one sprite, and not a row of them.
_LONG = 1.75


class ObjectPlacer:
    def __init__(self, path: Path, found: Map, tilesets: Tilesets, legend: Legend) -> None:
        self._path, self._map, self._tilesets, self._geometry = path, found, tilesets, Geometry(found)
        self._entities, self._steps_left = entity_characters(legend), MAX_COVERING_STEPS
        self._single, self._is_ours = legend.single_cell_pieces, found.property(GAME_PROPERTY) is not None
        self._legend = legend
        self.shrunk: list[Mark] = []
        """The pieces whose shapes cover several cells, and which are taken to stand in the middle one."""

    def place(self, mark: Mark, character: str) -> list[MarkedTile]:
        """A mark for each cell of an object. `mark` is in the cell that holds its middle."""
        assert mark.entry
        tileset, tile_id = self._tilesets.place_of(mark.gid) if mark.gid else (None, 0)
        outline = self._geometry.outline(mark.entry, tileset, tile_id, mark.shift)
        if large := self._legend.large_tile(character):
            xs, ys = [point.real for point in outline], [point.imag for point in outline]
            cells = cells_of_large_tile(large, (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2)
            self._spend(len(cells))
            return [(mark._replace(cell=cell), part) for cell, part in cells.items()]
        return [(placed, character) for placed in self._place_small(mark, character, outline)]

    def _place_small(self, mark: Mark, character: str, outline: list[complex]) -> list[Mark]:
        entry, is_terrain = mark.entry, character not in self._entities
        assert entry
        tileset, tile_id = self._tilesets.place_of(mark.gid) if mark.gid else (None, 0)
        length = max(extent(outline))
        fills = length > 1 if is_terrain else length >= _LONG
        if tileset:
            own = tileset.size_of(tile_id)
            is_stretched = (entry.width or own[0], entry.height or own[1]) != own
            # We write an object for each cell, however large its tile.
            is_boulder = is_terrain and not self._is_ours
            # An isometric tile stands upright, so its picture is not the ground that it takes.
            fills = fills and self._map.orientation != "isometric" and (is_stretched or is_boulder)
        if entry.text or not fills:
            return [mark._replace(is_area=is_terrain)]
        if character in self._single:
            if not tileset:
                self.shrunk.append(mark)
            return [mark]
        cells = self._cells(mark, outline, not entry.polyline) or [mark.cell]
        return [mark._replace(cell=cell, is_area=True) for cell in cells]

    def _cells(self, mark: Mark, outline: list[complex], is_closed: bool) -> list[Cell]:
        columns, rows = range(self._map.width), range(self._map.height)
        if self._map.infinite:
            # What lies further off would make the level too large anyway.
            columns, rows = (range(middle - MAX_STRIP_WIDTH, middle + MAX_STRIP_WIDTH) for middle in mark.cell)
        cells = set()
        for cell in covered_cells(outline, is_closed, columns, rows):
            self._spend(1)
            if cell:
                cells.add(cell)
        return sorted(cells)

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            cause = f"its objects cover more than the limit of about {MAX_COVERING_STEPS // 2:,} cells in all."
            raise TooLarge(self._path, None, cause)


class _Rank(IntEnum):
    """The kinds of mark. Whatever the order of the layers, a mark never hides one of a higher rank."""

    PAINTED = 0
    AREA = 1
    ENTITY = 2


def _rank_of(mark: Mark) -> _Rank:
    if mark.is_area:
        return _Rank.AREA
    return _Rank.ENTITY if mark.entry else _Rank.PAINTED


def overlay(path: Path, marks: Iterable[MarkedTile], legend: Legend) -> dict[Cell, str]:
    """Each cell's character, from marks that are ordered bottom first. Raises BadFile if an entity would be lost."""
    stacks, entities = stacks_by_parts(legend), entity_characters(legend)
    floors = floor_characters(legend)
    cells: dict[Cell, str] = {}
    holders: dict[Cell, tuple[_Rank, Mark]] = {}
    for mark, character in marks:
        rank = _rank_of(mark)
        below = cells.get(mark.cell, "")
        held_rank, holder = holders.get(mark.cell, (_Rank.PAINTED, mark))
        if stack := stacks.get(character + below):
            cells[mark.cell] = stack
            holders[mark.cell] = (rank, mark) if rank > held_rank else (held_rank, holder)
            continue
        lower = below if rank > held_rank else character
        # An object may mark a piece that is painted too.
        hides_piece = _Rank.ENTITY in (rank, held_rank) and lower and lower in legend.pieces and character != below
        hides_entity = character != below and {character, below} <= entities
        if rank == held_rank == _Rank.ENTITY or hides_piece or hides_entity:
            x, y = mark.cell
            cause = f"{mark} and {holder} share the cell at {x=}, {y=}, which can hold only one. Move them apart."
            raise BadFile(path, mark.entry.line if mark.entry else None, cause)
        if rank >= held_rank:
            # Walls may be painted on a floor that is an object.
            cells[mark.cell], holders[mark.cell] = character, (_Rank.PAINTED if character in floors else rank, mark)
    return cells
