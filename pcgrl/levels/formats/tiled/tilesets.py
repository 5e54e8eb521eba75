"""The tilesets of a map: finding a gid's tile, and carrying them into the maps that we write."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.levels.formats.markup import validated
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tiled import models
from pcgrl.levels.formats.tiled.models import Tileset, TilesetTile
from pcgrl.levels.formats.tiled.xml_form import JsonObject, with_json_values
from pcgrl.shell import relative_path


class Tilesets:
    def __init__(self, path: Path, tilesets: Iterable[Tileset]) -> None:
        self._path, self.all = path, sorted(tilesets, key=lambda tileset: tileset.firstgid)
        self.described: dict[int, TilesetTile] = {
            tileset.firstgid + tile.id: tile for tileset in self.all for tile in tileset.tiles
        }
        """By gid: the tiles that have a class, properties or a picture of their own."""
        self.first = next((tileset for tileset in self.all if tileset.name != models.OUR_TILESET), None)
        """The tileset that a tile map's ids belong to where it names none."""

    def place_of(self, gid: int) -> tuple[Tileset, int]:
        """A tile's tileset, and its id there."""
        for tileset in reversed(self.all):
            if tileset.firstgid <= gid:
                return tileset, gid - tileset.firstgid
        raise BadFile(self._path, None, f"tile {gid} belongs to none of the map's tilesets.")

    def named(self, name: str | None) -> Tileset | None:
        """The tileset that a tile map's entry names."""
        return self.first if name is None else next((tileset for tileset in self.all if tileset.name == name), None)


class TilesetSource(NamedTuple):
    """A tileset's own file, or a map that has tilesets."""

    path: Path
    tables: list[JsonObject]
    """The tilesets, as a JSON map in the same folder would hold them."""
    own_first: Tileset | None
    """The first tileset, unless it is in another file."""

    def tilesets(self) -> Tilesets:
        def loaded(table: JsonObject) -> Tileset:
            tileset = validated(self.path, Tileset, table)
            if tileset.source is None:
                return tileset
            return models.load_tileset(self.path.parent / tileset.source.replace("\\", "/"), tileset.firstgid)

        return Tilesets(self.path, map(loaded, self.tables))

    def tables_in(self, folder: Path) -> list[JsonObject]:
        """The tilesets for a map in `folder`, with their paths changed to lead to the same files from there."""

        def moved(value: Any, is_path: bool = False) -> Any:
            if isinstance(value, dict):
                paths = ("value",) if value.get("type") == "file" else ("source", "image")
                return {key: moved(item, key in paths) for key, item in value.items()}
            if isinstance(value, list):
                return [moved(item) for item in value]
            if is_path and value and isinstance(value, str) and value.isprintable():
                return relative_path((self.path.parent / value.replace("\\", "/")).resolve(), folder.resolve())
            return value

        return [moved(table) for table in self.tables]


def load_tileset_source(path: Path) -> TilesetSource:
    text = models.read_tileset_file(path)
    table = models.parse_table(path, text, "tileset", "map")
    if "layers" not in table:
        return TilesetSource(path, [{"firstgid": 1, "source": path.name}], validated(path, Tileset, table))
    found = models.parse_map(path, text).tilesets
    if not found:
        raise BadFile(path, None, "this map has no tileset.")
    tables = with_json_values(table["tilesets"]) if models.is_xml(text) else table["tilesets"]
    return TilesetSource(path, tables, None if found[0].source else found[0])
