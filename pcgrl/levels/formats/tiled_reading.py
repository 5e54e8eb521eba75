"""From a Tiled map to a level: unpacking its layers, and finding what each tile stands for."""

import base64
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.formats import tiled_files
from pcgrl.levels.formats.stored import (
    BadFile,
    StoredLevel,
    check_size,
    tidy_title,
    without_wall,
)
from pcgrl.levels.formats.tile_map import IGNORED, TileMap
from pcgrl.levels.formats.tiled_files import Chunk, Layer, Object, Tileset
from pcgrl.levels.formats.tiled_writing import OUR_TILESET
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Cell, Legend
from pcgrl.validation import check_format_version

MAX_CELLS = 1 << 20
"""In all the layers that are read: 4 MB unpacked."""

# The four bits above these flip and turn a tile.
_ID_BITS = (1 << 28) - 1


class Mark(NamedTuple):
    """A tile, or an object that has none, in one cell."""

    cell: Cell
    gid: int
    labels: tuple[str, ...] = ()
    """An object's class and name."""


class UnknownTiles(BadFile):
    pass


class TiledMap:
    def __init__(self, path: Path, text: str, tile_map: TileMap | None, tilesets_beside: bool = False) -> None:
        self._path, self._tile_map, self._tilesets_beside = path, tile_map, tilesets_beside
        self._map = found = tiled_files.parse_map(path, text)
        if (version := str(found.property(tiled_files.VERSION_PROPERTY))[:9]).isdecimal():
            check_format_version(int(version), LEVEL_FORMAT_VERSION, path)
        if found.orientation not in ("orthogonal", "isometric", "oblique"):
            raise BadFile(path, found.line, f"the map is {found.orientation:.20}, and levels need a square grid.")
        if not found.infinite:
            check_size(path, found.line, found.width, found.height, walled=True)
        game = found.property(tiled_files.GAME_PROPERTY)
        self.game = game if isinstance(game, str) else None
        self._unread: list[InputError] = []
        self._tilesets = sorted(map(self._loaded, found.tilesets), key=lambda tileset: tileset.firstgid)
        self._classes = {
            tileset.firstgid + tile.id: tile.kind for tileset in self._tilesets for tile in tileset.tiles if tile.kind
        }

    def read(self, legend: Legend, blank: str) -> StoredLevel:
        tile_map, characters = self._tile_map, legend.characters_by_name
        if tile_map:
            tile_map.check(legend)
        by_label = {name.lower(): character for name, character in characters.items()} | characters
        stacks = {stack[1:][::order]: stack[0] for stack in legend.stacks for order in (1, -1)}
        meanings = {gid: self._meaning(gid, characters, by_label) for gid in {mark.gid for mark in self._marks} if gid}
        cells: dict[Cell, str] = {}
        unknown: Counter[int] = Counter()
        for cell, gid, labels in self._marks:
            character = next((by_label[label] for label in labels if label in by_label), meanings.get(gid, IGNORED))
            if character is None:
                unknown[gid] += 1
            elif character != IGNORED:
                cells[cell] = stacks.get(character + cells.get(cell, ""), character)
        if unknown:
            raise self._unknown_tiles(unknown, legend)

        columns, lines = range(self._map.width), range(self._map.height)
        if self._map.infinite:
            xs, ys = zip(*cells, strict=True) if cells else ((0,), (0,))
            columns, lines = range(min(xs), max(xs) + 1), range(min(ys), max(ys) + 1)
            check_size(self._path, self._map.line, len(columns), len(lines), walled=True)
        unpainted = blank or (characters[tile_map.unpainted] if tile_map and tile_map.unpainted else "")
        if not unpainted and (gap := next(((x, y) for y in lines for x in columns if (x, y) not in cells), None)):
            floor = legend.tile_names[legend.characters.index(legend.floor)]
            raise BadFile(
                self._path,
                None,
                f"the cell at x={gap[0]}, y={gap[1]} has no tile. Paint it, or give --tile-map a file that says "
                f'unpainted = "{floor}". If the map is a sketch, pcgrl generate --from completes it.',
            )
        rows = ["".join(cells.get((x, y), unpainted) for x in columns) for y in lines]
        title = self._map.property("title")
        return without_wall(StoredLevel(rows, tidy_title(title) if isinstance(title, str) else "", 1), legend.wall)

    def _loaded(self, tileset: Tileset) -> Tileset:
        """A tileset whose file is missing goes by the file's name, since a tile map may still cover it."""
        if tileset.source is None:
            return tileset
        source = Path(tileset.source.replace("\\", "/"))
        try:
            loaded = tiled_files.load_tileset(self._path.parent / (source.name if self._tilesets_beside else source))
        except InputError as error:
            self._unread.append(error)
            loaded = Tileset(name=source.stem)
        return loaded.model_copy(update={"firstgid": tileset.firstgid})

    def _tileset_of(self, gid: int) -> Tileset:
        for tileset in reversed(self._tilesets):
            if tileset.firstgid <= gid:
                return tileset
        raise BadFile(self._path, None, f"tile {gid} belongs to none of the map's tilesets.")

    def _meaning(self, gid: int, characters: dict[str, str], by_label: dict[str, str]) -> str | None:
        """A character, IGNORED, or None for a tile that is unknown."""
        tileset = self._tileset_of(gid)
        if self._tile_map:
            theirs = [other for other in self._tilesets if other.name != OUR_TILESET]
            name = self._tile_map.tile(tileset.name, bool(theirs) and theirs[0] is tileset, gid - tileset.firstgid)
            if name is not None:
                return characters.get(name, IGNORED)
        label = self._classes.get(gid, "")
        return by_label.get(label) or by_label.get(label.lower())

    def _unknown_tiles(self, uses: Counter[int], legend: Legend) -> UnknownTiles:
        by_tileset: dict[str, list[int]] = {}
        for gid, _ in uses.most_common():
            tileset = self._tileset_of(gid)
            by_tileset.setdefault(tileset.name, []).append(gid - tileset.firstgid)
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
        return UnknownTiles(
            self._path,
            None,
            f"these tile ids, the most used first, stand for no known tile: {listed}. {fix} "
            + "".join(f"A tileset could not be read: {error} " for error in self._unread[:1])
            + f"The tiles of {legend.name}: {', '.join(legend.tile_names)}.",
        )

    @cached_property
    def _marks(self) -> list[Mark]:
        """From the bottom layer up."""
        layers, wanted = self._map.layers, self._tile_map.layers if self._tile_map else None
        names = [layer.name for layer in layers]
        # The maps that we write with someone's tiles have layers of their own.
        wanted = None if self.game and not set(wanted or ()) <= set(names) else wanted
        for name in sorted(set(wanted or ()) - set(names)):
            raise BadFile(self._path, None, str(unknown_name("layer", name, names)))
        layers = [layer for layer in layers if (layer.name in wanted if wanted else layer.visible)]
        chunks = [self._chunks(layer) for layer in layers]
        if sum(chunk.width * chunk.height for each in chunks for chunk in each) > MAX_CELLS:
            raise BadFile(self._path, None, f"its layers unpack to more than the limit of {MAX_CELLS:,} cells.")
        marks: list[Mark] = []
        for layer, each in zip(layers, chunks, strict=True):
            for chunk in each:
                gids = self._gids(layer, chunk) & _ID_BITS
                places = np.flatnonzero(gids)
                marks += [
                    Mark((chunk.x + place % chunk.width, chunk.y + place // chunk.width), gid)
                    for place, gid in zip(places.tolist(), gids[places].tolist(), strict=True)
                ]
            marks += self._objects(layer)
        return marks

    def _chunks(self, layer: Layer) -> list[Chunk]:
        if layer.type != "tilelayer" or self._map.infinite:
            return layer.chunks
        return [layer.model_copy(update={"x": 0, "y": 0, "width": self._map.width, "height": self._map.height})]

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

    def _objects(self, layer: Layer) -> Iterator[Mark]:
        """Each visible object, in the cell that holds its middle."""
        found = self._map
        cell_width = found.tileheight if found.orientation == "isometric" else found.tilewidth
        for entry in layer.objects:
            if entry.template and entry.visible:
                cause = f"an object in layer {layer.name!r:.60} comes from a template. In Tiled, choose Detach on it."
                raise BadFile(self._path, entry.line, cause)
            x, y = self._middle(entry)
            cell = math.floor(x / cell_width), math.floor(y / found.tileheight)
            if entry.visible and (found.infinite or (0 <= cell[0] < found.width and 0 <= cell[1] < found.height)):
                yield Mark(cell, entry.gid & _ID_BITS, (entry.kind.lower(), entry.name.lower()))

    def _middle(self, entry: Object) -> tuple[float, float]:
        anchor, width, height = "topleft", entry.width, entry.height
        if gid := entry.gid & _ID_BITS:
            tileset = self._tileset_of(gid)
            anchor, width, height = tileset.objectalignment, width or tileset.tilewidth, height or tileset.tileheight
            if anchor == "unspecified":
                anchor = "bottomright" if self._map.orientation == "isometric" else "bottomleft"
        across = width / 2 * (anchor.endswith("left") - anchor.endswith("right"))
        down = height / 2 * (anchor.startswith("top") - anchor.startswith("bottom"))
        cos, sin = math.cos(math.radians(entry.rotation)), math.sin(math.radians(entry.rotation))
        return entry.x + across * cos - down * sin, entry.y + across * sin + down * cos
