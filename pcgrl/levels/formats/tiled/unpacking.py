"""A Tiled map's layers, unpacked into a mark for each painted tile and each object."""

import base64
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tiled.geometry import Geometry
from pcgrl.levels.formats.tiled.marks import Mark
from pcgrl.levels.formats.tiled.models import ID_BITS, Chunk, Map, TiledLayer
from pcgrl.levels.formats.tiled.tilesets import Tilesets

MAX_UNPACKED_CELLS = 1 << 20
"""The limit for all the layers that are read, which is 4 MB unpacked."""


class Unpacker:
    def __init__(self, path: Path, found: Map, tilesets: Tilesets) -> None:
        self._path, self._map, self._tilesets, self._geometry = path, found, tilesets, Geometry(found)

    def marks(self, layers: Sequence[TiledLayer]) -> list[Mark]:
        """A mark for each tile and object of these layers, from the bottom layer up."""
        chunks = [self._chunks(layer) for layer in layers]
        if sum(chunk.width * chunk.height for each in chunks for chunk in each) > MAX_UNPACKED_CELLS:
            raise BadFile(
                self._path, None, f"its layers unpack to more than the limit of {MAX_UNPACKED_CELLS:,} cells."
            )
        tiles = [self._tiles(layer, each) for layer, each in zip(layers, chunks, strict=True)]
        origin = self._origin([shift for painted in tiles for _, _, shift in painted])
        steps = cache(lambda shift: (self._geometry.steps(shift - origin), self._geometry.beyond_steps(shift - origin)))
        marks: list[Mark] = []
        for depth, (layer, painted) in enumerate(zip(layers, tiles, strict=True)):
            for (x, y), gid, shift in painted:
                (right, down), beyond = steps(shift)
                marks.append(Mark((x + right, y + down), gid & ID_BITS, layer.name, depth, beyond, gid & ~ID_BITS))
            marks += self._objects(layer, depth, origin)
        return marks

    def gids_by_cell(self, layer: TiledLayer) -> dict[Cell, int]:
        """A tile layer as it was painted, before any offset."""
        return {cell: gid for cell, gid, _ in self._tiles(layer, self._chunks(layer))}

    def _origin(self, shifts: list[complex]) -> complex:
        """Where the grid is drawn: if a whole map's worth of tiles are moved alike, the grid has moved with them."""
        if not shifts:
            return 0j
        [(shift, count)] = Counter(shifts).most_common(1)
        area = self._map.width * self._map.height
        return shift if self._map.infinite or count >= area > shifts.count(0j) else 0j

    def _tiles(self, layer: TiledLayer, chunks: list[Chunk]) -> list[tuple[Cell, int, complex]]:
        """Each tile's cell as painted, its gid with its flips, and how far from there it is drawn."""
        moved = self._geometry.layer_shift(layer)
        shift = cache(lambda gid: moved + self._geometry.tile_shift(*self._tilesets.place_of(gid & ID_BITS)))
        tiles = []
        for chunk in chunks:
            gids = self._gids(layer, chunk)
            places = np.flatnonzero(gids & ID_BITS)
            tiles += [
                ((chunk.x + place % chunk.width, chunk.y + place // chunk.width), gid, shift(gid))
                for place, gid in zip(places.tolist(), gids[places].tolist(), strict=True)
            ]
        return tiles

    def _chunks(self, layer: TiledLayer) -> list[Chunk]:
        if layer.type != "tilelayer" or self._map.infinite:
            return layer.chunks
        size = {"width": layer.width or self._map.width, "height": layer.height or self._map.height}
        return [layer.model_copy(update={"x": 0, "y": 0} | size)]

    def _gids(self, layer: TiledLayer, chunk: Chunk) -> np.ndarray:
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

    def _objects(self, layer: TiledLayer, depth: int, origin: complex) -> Iterator[Mark]:
        """Each object, in the cell that holds its middle, in the order of drawing."""
        shift = self._geometry.layer_shift(layer) - origin
        for entry in sorted(layer.objects, key=lambda entry: entry.y if layer.draworder == "topdown" else 0):
            if entry.template:
                cause = f"an object in layer {layer.name!r:.60} comes from the template {entry.template!r:.100}."
                raise BadFile(self._path, entry.line, f"{cause} In Tiled, choose Detach on it.")
            gid = entry.gid & ID_BITS
            middle = self._geometry.middle(entry, *(self._tilesets.place_of(gid) if gid else (None, 0))) + shift
            yield Mark(self._geometry.cell_at(middle), gid, layer.name, depth, entry=entry, shift=shift)
