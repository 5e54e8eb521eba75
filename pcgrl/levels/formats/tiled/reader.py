"""From a Tiled map to a level. Each tile and object is read, or refused by name, unless the tile map leaves it out."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import unknown_name
from pcgrl.files import FileError
from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.numbers import unpainted_character
from pcgrl.levels.formats.objects import entity_characters
from pcgrl.levels.formats.stored import BadFile, StoredLevel, check_size, check_version, tidy_title, warn, without_wall
from pcgrl.levels.formats.tile_map import IGNORED
from pcgrl.levels.formats.tiled import models
from pcgrl.levels.formats.tiled.corner_tiles import DrawnTile, read_corner_tiles
from pcgrl.levels.formats.tiled.dual_grid import moved_pattern, read_dual_grid
from pcgrl.levels.formats.tiled.geometry import ORIENTATIONS, Geometry
from pcgrl.levels.formats.tiled.marks import Mark, MarkedTile
from pcgrl.levels.formats.tiled.meanings import TiledMeanings
from pcgrl.levels.formats.tiled.models import TiledLayer, Tileset
from pcgrl.levels.formats.tiled.placing import ObjectPlacer, overlay
from pcgrl.levels.formats.tiled.tilesets import Tilesets
from pcgrl.levels.formats.tiled.unpacking import Unpacker
from pcgrl.levels.formats.tiled.wang import WangId, WangTerrain
from pcgrl.levels.level import Legend


class MapContents(NamedTuple):
    rows: list[str]
    """The level's rows, with the outer wall if the map has one."""
    notes: list[str]
    corner_tiles: dict[Cell, DrawnTile]
    """Each cell's tile, if the map was drawn with a corner set whose tiles lie on its cells. Otherwise empty."""
    origin: Cell
    """The map's cell at the rows' top left. It is (0, 0) unless the map is infinite."""


class TiledMap:
    def __init__(self, source: Source) -> None:
        self.path, self.tile_map, self._tilesets_beside = source.path, source.tile_map, source.tilesets_beside
        path, found = source.path, models.parse_map(source.path, source.text)
        self.map = found
        if (version := str(found.property(models.VERSION_PROPERTY))[:9]).isdecimal():
            check_version(path, None, int(version))
        if found.orientation not in ORIENTATIONS or Geometry(found).cell_area < 0.5:
            raise BadFile(path, found.line, f"the map is {found.orientation:.20}, and levels need a square grid.")
        if not found.infinite:
            check_size(path, found.line, found.width, found.height, walled=True)
        game = found.property(models.GAME_PROPERTY)
        self.game = game if isinstance(game, str) else None
        self._unread: list[str] = []
        self.tilesets = Tilesets(path, map(self._loaded, found.tilesets))

    def read(self, legend: Legend, blank: str) -> list[StoredLevel]:
        reading = self.reading(legend, blank)
        for note in reading.notes:
            warn(f"{self.path}: {note}")
        return [without_wall(StoredLevel(reading.rows, tidy_title(self.map.property("title")), 1), legend.wall)]

    def reading(self, legend: Legend, blank: str) -> MapContents:
        meanings, notes = TiledMeanings(self.tile_map, self.tilesets, legend), list[str]()
        marks, decorated = self.marked_tiles(meanings, legend, notes)
        terrain, drawn = meanings.terrain, dict[Cell, DrawnTile]()
        if terrain and terrain.is_dual and any(moved_pattern(mark, terrain) for mark, _ in marks):
            marks, disputed = read_dual_grid(marks, terrain)
            notes += self._seam_notes(disputed)
            # The outer corners of the moved tiles belong to the outside.
            marks = [(mark, tile) for mark, tile in marks if mark.gid or mark.entry or self._is_on_map(mark.cell)]
        marks = self._on_map(marks, legend)
        if terrain and terrain.is_dual and _has_transitions(marks, terrain):
            marks, drawn = _by_corner_tiles(marks, terrain, legend)
        cells = overlay(self.path, marks, legend)
        self._check_hidden_layers(meanings, cells)

        columns, lines = range(self.map.width), range(self.map.height)
        if self.map.infinite:
            xs, ys = zip(*cells, strict=True) if cells else ((0,), (0,))
            columns, lines = range(min(xs), max(xs) + 1), range(min(ys), max(ys) + 1)
            check_size(self.path, self.map.line, len(columns), len(lines), walled=True)
            drawn = {(x - columns.start, y - lines.start): tile for (x, y), tile in drawn.items()}
        unpainted = unpainted_character(self.tile_map, legend, blank)
        if not unpainted:
            cells = dict.fromkeys(decorated, legend.floor) | cells
            if gap := next(((x, y) for y in lines for x in columns if (x, y) not in cells), None):
                advice = (
                    f'Paint it, or give --tile-map a file that says unpainted = "{legend.name_of(legend.floor)}". '
                    "If the map is a sketch, pcgrl generate --from completes it."
                )
                raise BadFile(self.path, None, f"the cell at x={gap[0]}, y={gap[1]} has no tile.", advice)
        rows = ["".join(cells.get((x, y), unpainted) for x in columns) for y in lines]
        return MapContents(rows, notes, drawn, (columns.start, lines.start))

    def marked_tiles(
        self, meanings: TiledMeanings, legend: Legend, notes: list[str]
    ) -> tuple[list[MarkedTile], set[Cell]]:
        """A mark for each cell of each tile and object, with its character; and the cells of ignored tiles."""
        found = [(mark, meanings.of_mark(mark)) for mark in self.marks]
        # One of our own maps need not use all that the tile map offers.
        if not self.game:
            meanings.record_matches()
        if unknown := [mark for mark, character in found if character is None]:
            raise meanings.refusal(self.path, unknown, self._unread)
        placer, marks = ObjectPlacer(self.path, self.map, self.tilesets, legend), list[MarkedTile]()
        for mark, character in found:
            if character and mark.entry:
                marks += placer.place(mark, character)
            elif character:
                marks.append((mark, character))
        for mark in placer.shrunk:
            notes.append(f"{mark} is one piece, so it stands in its middle cell, x={mark.cell[0]}, y={mark.cell[1]}.")
        return marks, {mark.cell for mark, character in found if character == IGNORED and not mark.entry}

    def _is_on_map(self, cell: Cell) -> bool:
        return self.map.infinite or (0 <= cell[0] < self.map.width and 0 <= cell[1] < self.map.height)

    def _on_map(self, marks: Sequence[MarkedTile], legend: Legend) -> list[MarkedTile]:
        """Drop the wall objects that fence the map in from outside. Raises BadFile for anything else off the map."""
        kept = []
        for mark, character in marks:
            x, y = mark.cell
            if self._is_on_map(mark.cell):
                kept.append((mark, character))
            elif not mark.entry:
                cause = f"an offset moves {mark} off the map, to {x=}, {y=}. Enlarge the map."
                raise BadFile(self.path, None, cause)
            elif character not in (legend.wall, legend.solid):
                cause = f"{mark} lies off the map, at {x=}, {y=}. Move it, or put it in a layer that is ignored."
                raise BadFile(self.path, mark.entry.line, cause)
        return kept

    def _seam_notes(self, disputed: Sequence[Cell]) -> list[str]:
        # Those that we wrote were reported then.
        known = str(self.map.property(models.SEAMS_PROPERTY))[:9]
        if len(disputed) <= (int(known) if known.isdecimal() else 0):
            return []
        x, y = disputed[0]
        return [
            f"the terrain's tiles do not join at {len(disputed)} corner(s), such as {x=}, {y=}. "
            "Each is read as most of its tiles show it."
        ]

    def _check_hidden_layers(self, meanings: TiledMeanings, cells: Mapping[Cell, str]) -> None:
        """Refuse a hidden tile layer that would change the level. It may be a draft, or may be the game's collision."""
        if self.tile_map and self.tile_map.layers:
            return
        hidden = [layer for layer in self.map.layers if layer.type == "tilelayer" and not layer.visible]
        layers = [layer for layer in hidden if not self._is_ignored(layer)]
        for mark in Unpacker(self.path, self.map, self.tilesets).marks(layers):
            if meanings.of_mark(mark) not in (IGNORED, cells.get(mark.cell, IGNORED)):
                cause = f"the tile layer {mark.layer!r:.60} is hidden, and would change the level."
                advice = "To read it, show it or list it in a --tile-map's layers. To leave it out, list it in ignore."
                raise BadFile(self.path, None, cause, advice)

    def _loaded(self, tileset: Tileset) -> Tileset:
        """Load an external tileset. A missing one gets its file's name, since a tile map may still cover it."""
        if tileset.source is None:
            return tileset
        source = Path(tileset.source.replace("\\", "/"))
        path = self.path.parent / (source.name if self._tilesets_beside else source)
        try:
            return models.load_tileset(path, tileset.firstgid)
        except FileError as error:
            self._unread.append(error.worded(source))
            return Tileset(name=source.stem, firstgid=tileset.firstgid)

    @cached_property
    def marks(self) -> list[Mark]:
        return Unpacker(self.path, self.map, self.tilesets).marks(self.chosen_layers())

    def chosen_layers(self) -> list[TiledLayer]:
        layers, tile_map = self.map.layers, self.tile_map
        names, wanted = [layer.name for layer in layers], tile_map.layers if tile_map else None
        if wanted and self.game and tile_map:
            # The maps that we write with someone's tiles have layers of their own.
            if not set(wanted) <= set(names):
                wanted = None
            elif tile_map.wang or tile_map.objects:
                wanted = [name for name in names if name in (*wanted, *models.OUR_LAYERS)]
        if missing := set(wanted or ()) - set(names):
            raise BadFile(self.path, None, str(unknown_name("layer", min(missing), names)))
        layers = [layer for layer in layers if not self._is_ignored(layer)]
        if wanted:
            return [layer for layer in layers if layer.name in wanted]
        # People hide collision shapes to see their art, and a game loads them all the same.
        return [layer for layer in layers if layer.visible or layer.type == "objectgroup"]

    def _is_ignored(self, layer: TiledLayer) -> bool:
        is_ours = self.game and layer.name in models.OUR_LAYERS
        return bool(self.tile_map and not is_ours and self.tile_map.ignores(layer.name))


def _has_transitions(marks: Sequence[MarkedTile], terrain: WangTerrain) -> bool:
    """Whether any tile joins two terrains. If none does, they were laid as plain tiles."""
    gids = {mark.gid for mark, _ in marks if not mark.entry}
    return any(len(set(terrain.pattern(gid) or ())) > 1 for gid in gids)


def _by_corner_tiles(
    marks: Sequence[MarkedTile], terrain: WangTerrain, legend: Legend
) -> tuple[list[MarkedTile], dict[Cell, DrawnTile]]:
    """Replace the painted terrain with a mark for each cell's ground. Also returns the tile that shows each cell."""
    entities = entity_characters(legend) - terrain.characters
    patterns: dict[Cell, WangId] = {}
    tops: dict[Cell, Mark] = {}
    others: list[MarkedTile] = []
    for mark, character in marks:
        own = None if mark.entry else terrain.pattern(mark.gid, mark.flips)
        if mark.entry or (character in entities and not own):
            others.append((mark, character))
            continue
        below = patterns.get(mark.cell, (terrain.background,) * 4)
        pattern = tuple(top or bottom for top, bottom in zip(own or (character,) * 4, below, strict=True))
        is_whole = own and pattern == tuple(top or terrain.background for top in own)
        patterns[mark.cell], tops[mark.cell] = pattern, mark if is_whole else mark._replace(gid=0, flips=0)
    # As in any map, ground that is painted over a tile hides it.
    others = [(mark, tile) for mark, tile in others if mark.entry or mark.depth >= tops.get(mark.cell, mark).depth]
    occupied = {mark.cell for mark, character in others if character in entities and not mark.is_area}
    ground, moved = read_corner_tiles(patterns, occupied, terrain.walkable)
    found = [(tops[cell], character) for cell, character in ground.items()]
    for mark, character in others:
        found.append((mark if mark.is_area else mark._replace(cell=moved.get(mark.cell, mark.cell)), character))
    drawn = {
        cell: DrawnTile(patterns[cell], top.gid | top.flips, ground[cell], cell in occupied)
        for cell, top in tops.items()
    }
    return found, drawn
