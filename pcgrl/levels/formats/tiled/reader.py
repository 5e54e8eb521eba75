"""From a Tiled map to a level: unpacking its layers, and finding what each tile stands for."""

import base64
import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from pcgrl.errors import unknown_name
from pcgrl.files import FileError
from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.objects import stacks_by_parts
from pcgrl.levels.formats.stored import (
    BadFile,
    StoredLevel,
    UnknownTiles,
    check_size,
    check_version,
    tidy_title,
    without_wall,
)
from pcgrl.levels.formats.tile_map import IGNORED
from pcgrl.levels.formats.tiled import models
from pcgrl.levels.formats.tiled.dual_grid import Corners, read_corners
from pcgrl.levels.formats.tiled.geometry import ORIENTATIONS, Geometry
from pcgrl.levels.formats.tiled.marks import Mark
from pcgrl.levels.formats.tiled.models import OUR_TILESET, Chunk, Layer, Tileset
from pcgrl.levels.formats.tiled.wang import Pattern, Terrain, find_wang_set
from pcgrl.levels.level import Cell, Legend
from pcgrl.levels.terminal import printable

MAX_CELLS = 1 << 20
"""In all the layers that are read: 4 MB unpacked."""

# The four bits above these flip and turn a tile.
_ID_BITS = (1 << 28) - 1


class TiledMap:
    def __init__(self, source: Source) -> None:
        self._path, self._tile_map, self._tilesets_beside = source.path, source.tile_map, source.tilesets_beside
        path, found = source.path, models.parse_map(source.path, source.text)
        self._map, self._geometry = found, Geometry(found)
        if (version := str(found.property(models.VERSION_PROPERTY))[:9]).isdecimal():
            check_version(path, None, int(version))
        if found.orientation not in ORIENTATIONS or self._geometry.cell_area < 0.5:
            raise BadFile(path, found.line, f"the map is {found.orientation:.20}, and levels need a square grid.")
        if not found.infinite:
            check_size(path, found.line, found.width, found.height, walled=True)
        game = found.property(models.GAME_PROPERTY)
        self.game = game if isinstance(game, str) else None
        self._unread: list[str] = []
        self._warned: set[str] = set()
        self._tilesets = sorted(map(self._loaded, found.tilesets), key=lambda tileset: tileset.firstgid)
        self._classes = {
            tileset.firstgid + tile.id: tile.kind for tileset in self._tilesets for tile in tileset.tiles if tile.kind
        }
        self._tile_properties = {
            tileset.firstgid + tile.id: tile.property_values() for tileset in self._tilesets for tile in tileset.tiles
        }
        self._wang = find_wang_set(self._tile_map, self._tilesets) if self._tile_map else None

    def read(self, legend: Legend, blank: str) -> list[StoredLevel]:
        tile_map, characters = self._tile_map, legend.characters_by_name
        if tile_map:
            tile_map.check(legend)
        by_label = {name.lower(): character for name, character in characters.items()} | characters
        stacks, corners = stacks_by_parts(legend), self._meant(legend, by_label)
        columns, lines = range(self._map.width + corners.growth), range(self._map.height + corners.growth)
        cells: dict[Cell, str] = {}
        unknown: Counter[int] = Counter()
        outside: list[Mark] = []
        for mark, character in corners.marks:
            x, y = mark.cell
            if not (self._map.infinite or (x in columns and y in lines)):
                # The outer corners of terrain that is moved by half a tile, which have no gid, belong to the outside.
                outside += [mark] * (character != IGNORED and bool(mark.gid or mark.labels))
            elif character is None:
                unknown[mark.gid] += 1
            elif character != IGNORED:
                cells[x, y] = stacks.get(character + cells.get((x, y), ""), character)
        if unknown:
            raise self._unknown_tiles(unknown, legend)
        self._report(outside, corners)

        if self._map.infinite:
            xs, ys = zip(*cells, strict=True) if cells else ((0,), (0,))
            columns, lines = range(min(xs), max(xs) + 1), range(min(ys), max(ys) + 1)
            check_size(self._path, self._map.line, len(columns), len(lines), walled=True)
        unpainted = blank or (characters[tile_map.unpainted] if tile_map and tile_map.unpainted else "")
        if not unpainted and (gap := next(((x, y) for y in lines for x in columns if (x, y) not in cells), None)):
            floor = legend.tile_names[legend.characters.index(legend.floor)]
            advice = (
                f'Paint it, or give --tile-map a file that says unpainted = "{floor}". '
                "If the map is a sketch, pcgrl generate --from completes it."
            )
            raise BadFile(self._path, None, f"the cell at x={gap[0]}, y={gap[1]} has no tile.", advice)
        rows = ["".join(cells.get((x, y), unpainted) for x in columns) for y in lines]
        return [without_wall(StoredLevel(rows, tidy_title(self._map.property("title")), 1), legend.wall)]

    def _meant(self, legend: Legend, by_label: dict[str, str]) -> Corners:
        """Each mark with what it stands for."""
        characters, terrain = legend.characters_by_name, self._terrain(legend, by_label)
        first_gid = self._wang[0].firstgid if self._wang else 0

        @cache
        def pattern(gid: int, flips: int) -> Pattern | None:
            is_of_set = gid and self._wang and self._place_of(gid)[0] is self._wang[0]
            return terrain.pattern(gid - first_gid, flips) if terrain and is_of_set else None

        @cache
        def of_tile(gid: int) -> str | None:
            meaning = self._meaning(gid, characters, by_label) if gid else IGNORED
            shown = pattern(gid, 0)
            return terrain.character_of(shown) if meaning is None and terrain and shown else meaning

        def of_object(mark: Mark) -> str | None:
            objects = self._tile_map and self._tile_map.objects
            class_name = mark.labels[0] or self._classes.get(mark.gid, "")
            if objects and (tile := objects.tile_of(class_name, mark.properties)):
                return characters[tile]
            meaning = next((by_label[label] for label in mark.labels if label in by_label), of_tile(mark.gid))
            if objects and meaning == IGNORED and not mark.gid and objects.of_class(class_name):
                self._warn(
                    f"leaving out objects of class {class_name!r:.60} whose properties fit nothing in [objects]."
                )
            return meaning

        marks = [(mark, of_object(mark) if mark.labels else of_tile(mark.gid)) for mark in self._marks]
        if not (terrain and terrain.is_dual):
            return Corners(marks)
        return read_corners(marks, lambda mark: pattern(mark.gid, mark.flips), terrain.background, legend.floor)

    def _terrain(self, legend: Legend, by_label: dict[str, str]) -> Terrain | None:
        if not (self._tile_map and self._wang):
            return None
        (tileset, wang_set), characters = self._wang, legend.characters_by_name
        return Terrain(
            self._tile_map,
            tileset,
            wang_set,
            legend,
            lambda tile_id: self._meaning(tileset.firstgid + tile_id, characters, by_label),
        )

    def _report(self, outside: list[Mark], corners: Corners) -> None:
        """People park spare objects beside a map, but painted tiles that lie there would be cut off."""
        for (x, y), _, layer, *_ in (mark for mark in outside if not mark.labels):
            cause = f"an offset moves a tile of layer {layer!r:.60} off the map, to x={x}, y={y}. Enlarge the map."
            raise BadFile(self._path, None, cause)
        for (x, y), _, layer, *_ in corners.crowded:
            cause = f"other things take each corner near the one in layer {layer!r:.60} at {x=}, {y=}. Move them apart."
            raise BadFile(self._path, None, cause)
        for (x, y), _, layer, *_ in outside[:1]:
            self._warn(
                f"leaving out {len(outside)} object(s) off the map. The first is in layer {layer!r:.60}, at {x=}, {y=}."
            )
        # Those that we wrote were reported then.
        known = str(self._map.property(models.SEAMS_PROPERTY))[:9]
        if len(corners.disputed) > (int(known) if known.isdecimal() else 0):
            x, y = corners.disputed[0]
            self._warn(
                f"the terrain's tiles do not join at {len(corners.disputed)} corner(s), such as {x=}, {y=}. "
                "Each is read as most of its tiles show it."
            )

    def _warn(self, note: str) -> None:
        """Once, though the map may be read as several games."""
        if note not in self._warned:
            self._warned.add(note)
            logging.getLogger("pcgrl").warning("%s", printable(f"{self._path}: {note}"))

    def _loaded(self, tileset: Tileset) -> Tileset:
        """A tileset whose file is missing goes by the file's name, since a tile map may still cover it."""
        if tileset.source is None:
            return tileset
        source = Path(tileset.source.replace("\\", "/"))
        try:
            loaded = models.load_tileset(self._path.parent / (source.name if self._tilesets_beside else source))
        except FileError as error:
            self._unread.append(error.worded(source))
            loaded = Tileset(name=source.stem)
        return loaded.model_copy(update={"firstgid": tileset.firstgid})

    def _place_of(self, gid: int) -> tuple[Tileset, int]:
        """A tile's tileset, and its id there."""
        for tileset in reversed(self._tilesets):
            if tileset.firstgid <= gid:
                return tileset, gid - tileset.firstgid
        raise BadFile(self._path, None, f"tile {gid} belongs to none of the map's tilesets.")

    def _meaning(self, gid: int, characters: dict[str, str], by_label: dict[str, str]) -> str | None:
        """A character, IGNORED, or None for a tile that is unknown."""
        tileset, tile_id = self._place_of(gid)
        if self._tile_map:
            theirs = [other for other in self._tilesets if other.name != OUR_TILESET]
            name = self._tile_map.tile(tileset.name, bool(theirs) and theirs[0] is tileset, tile_id)
            if name is not None:
                return characters.get(name, IGNORED)
        label = self._classes.get(gid, "")
        return by_label.get(label) or by_label.get(label.lower())

    def _unknown_tiles(self, uses: Counter[int], legend: Legend) -> UnknownTiles:
        by_tileset: dict[str, list[int]] = {}
        for gid, _ in uses.most_common():
            tileset, tile_id = self._place_of(gid)
            by_tileset.setdefault(tileset.name, []).append(tile_id)
        listed = "; ".join(
            f"{', '.join(map(str, ids[:48]))}{' and more' * (len(ids) > 48)} of tileset {name!r:.60}"
            for name, ids in by_tileset.items()
        )
        if self._tile_map:
            fix = f"Add them to {self._tile_map.path}, under [tiles] or to ignore."
        else:
            fix = (
                "Pass --game and --tile-map FILE, where FILE is TOML with a [tiles] table of lines such as "
                f'{legend.tile_names[1]} = [3, "8..12"]. Or, in Tiled, set each tile\'s Class to the name of ours.'
            )
        for tileset in self._tilesets:
            if tileset.wangsets and tileset.name in by_tileset:
                fix += (
                    f" For terrain, say in the tile map's [wang] which colors of {tileset.name!r:.60} are which tile."
                )
        unread = "".join(f" A tileset could not be read: {error}" for error in self._unread[:1])
        cause = f"these tile ids, the most used first, stand for no known tile: {listed}.{unread}"
        error = UnknownTiles(
            self._path, None, cause, f"{fix} The tiles of {legend.name}: {', '.join(legend.tile_names)}."
        )
        places = ((*self._place_of(gid), count) for gid, count in uses.most_common())
        error.uses = {f"{tileset.name}:{tile_id}".removeprefix(":"): count for tileset, tile_id, count in places}
        return error

    @cached_property
    def _marks(self) -> list[Mark]:
        """From the bottom layer up."""
        layers, wanted = self._map.layers, self._tile_map.layers if self._tile_map else None
        names = [layer.name for layer in layers]
        # The maps that we write with someone's tiles have layers of their own.
        wanted = None if self.game and not set(wanted or ()) <= set(names) else wanted
        if wanted and self.game and self._tile_map and (self._tile_map.wang or self._tile_map.objects):
            wanted = [name for name in names if name in (*wanted, *models.OUR_LAYERS)]
        for name in sorted(set(wanted or ()) - set(names)):
            raise BadFile(self._path, None, str(unknown_name("layer", name, names)))
        layers = [layer for layer in layers if (layer.name in wanted if wanted else layer.visible)]
        chunks = [self._chunks(layer) for layer in layers]
        if sum(chunk.width * chunk.height for each in chunks for chunk in each) > MAX_CELLS:
            raise BadFile(self._path, None, f"its layers unpack to more than the limit of {MAX_CELLS:,} cells.")
        tiles = [self._tiles(layer, each) for layer, each in zip(layers, chunks, strict=True)]
        origin = self._origin([shift for painted in tiles for _, _, shift in painted])
        steps = cache(lambda shift: (self._geometry.steps(shift - origin), self._geometry.beyond_steps(shift - origin)))
        marks: list[Mark] = []
        for depth, (layer, painted) in enumerate(zip(layers, tiles, strict=True)):
            for (x, y), gid, shift in painted:
                (right, down), beyond = steps(shift)
                marks.append(Mark((x + right, y + down), gid & _ID_BITS, layer.name, depth, beyond, gid & ~_ID_BITS))
            marks += self._objects(layer, depth, origin)
        return marks

    def _origin(self, shifts: list[complex]) -> complex:
        """Where the grid is drawn: if a whole map's worth of tiles are moved alike, the grid has moved with them."""
        shift, count = (Counter(shifts).most_common(1) or [(0j, 0)])[0]
        area = self._map.width * self._map.height
        return shift if self._map.infinite or count >= area > shifts.count(0j) else 0j

    def _tiles(self, layer: Layer, chunks: list[Chunk]) -> list[tuple[Cell, int, complex]]:
        """Each tile's cell as painted, its gid with its flips, and how far from there it is drawn."""
        moved = self._geometry.layer_shift(layer)
        shift = cache(lambda gid: moved + self._geometry.tile_shift(*self._place_of(gid & _ID_BITS)))
        tiles = []
        for chunk in chunks:
            gids = self._gids(layer, chunk)
            places = np.flatnonzero(gids & _ID_BITS)
            tiles += [
                ((chunk.x + place % chunk.width, chunk.y + place // chunk.width), gid, shift(gid))
                for place, gid in zip(places.tolist(), gids[places].tolist(), strict=True)
            ]
        return tiles

    def _chunks(self, layer: Layer) -> list[Chunk]:
        if layer.type != "tilelayer" or self._map.infinite:
            return layer.chunks
        size = {"width": layer.width or self._map.width, "height": layer.height or self._map.height}
        return [layer.model_copy(update={"x": 0, "y": 0} | size)]

    def _gids(self, layer: Layer, chunk: Chunk) -> np.ndarray:
        def bad(cause: str) -> BadFile:
            return BadFile(self._path, chunk.line, f"layer {layer.name!r:.60} {cause}")

        data, count = chunk.data, chunk.width * chunk.height
        if layer.encoding not in ("csv", "base64") or layer.compression not in ("", "zlib", "gzip"):
            raise bad(
                f"is stored as {layer.compression or layer.encoding!r:.20}. In the map's properties, "
                "set Tile Layer Format to CSV, or to Base64 (uncompressed, zlib or gzip)."
            )
        try:
            if isinstance(data, list):
                gids = np.array(data, np.uint32)
            elif layer.encoding == "csv":
                gids = np.array([int(cell) for cell in data.strip().removesuffix(",").split(",", count)], np.uint32)
            else:
                packed = base64.b64decode("".join(data.split()), validate=True)
                if layer.compression:
                    # These window bits take either header.
                    unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS)
                    packed = unpacker.decompress(packed, 4 * count + 4)
                    if not unpacker.eof and len(packed) <= 4 * count:
                        raise ValueError
                gids = np.frombuffer(packed, "<u4")
        except (ValueError, OverflowError, zlib.error):
            encoding = layer.compression or layer.encoding
            raise bad(f"is damaged: its data is not {count} tile numbers in {encoding}.") from None
        if len(gids) != count:
            raise bad(f"has {len(gids) if len(gids) < count else 'too many'} cells, but should have {count}.")
        return gids

    def _objects(self, layer: Layer, depth: int, origin: complex) -> Iterator[Mark]:
        """Each visible object, in the cell that holds its middle, in the order of drawing."""
        shift, shown = self._geometry.layer_shift(layer) - origin, [entry for entry in layer.objects if entry.visible]
        for entry in sorted(shown, key=lambda entry: entry.y if layer.draworder == "topdown" else 0):
            if entry.template:
                cause = f"an object in layer {layer.name!r:.60} comes from a template. In Tiled, choose Detach on it."
                raise BadFile(self._path, entry.line, cause)
            gid = entry.gid & _ID_BITS
            middle = self._geometry.middle(entry, *(self._place_of(gid) if gid else (None, 0))) + shift
            yield Mark(
                self._geometry.cell_at(middle),
                gid,
                layer.name,
                depth,
                self._geometry.off_centre(middle),
                labels=(entry.kind.lower(), entry.name.lower()),
                properties=self._tile_properties.get(gid, {}) | entry.property_values(),
            )
