"""A tile map: the file that says what stands for each of a game's tiles in someone's editor."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from pcgrl.errors import unknown_name
from pcgrl.files import PathLike, as_path, read_table
from pcgrl.levels.formats.objects import ObjectTable, parse_objects
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tiled.models import Tileset, load_tileset
from pcgrl.levels.level import Legend
from pcgrl.validation import StrictModel, check_format_version

TILE_MAP_FORMAT_VERSION = 1
MAX_ENTRIES = 1024
IGNORED = ""

_IDS = re.compile(r"(?:(.+):)?\s*([0-9]{1,9})\s*(?:\.\.\s*([0-9]{1,9})\s*)?")


class WangChoice(StrictModel):
    set: str | None = None
    colors: dict[str, str | list[str]] = Field(default_factory=dict)
    background: str | None = None
    dual_grid: bool = True


class LdtkChoice(StrictModel):
    project: str | None = None
    world: str | None = None
    levels: list[str] | None = None
    values: dict[str, int | str | list[int | str]] = Field(default_factory=dict)
    ignore: list[int | str] = Field(default_factory=list, max_length=MAX_ENTRIES)


class _Table(StrictModel):
    format_version: int = TILE_MAP_FORMAT_VERSION
    tileset: str | None = None
    tiles: dict[str, Any] = Field(default_factory=dict)
    ignore: Any = ()
    unpainted: str | None = None
    layers: list[str] | None = None
    objects: dict[str, Any] | bool = False
    wang: WangChoice | None = None
    ldtk: LdtkChoice = LdtkChoice()


class Entry(NamedTuple):
    tile: str
    """The name of a game's tile, or IGNORED."""
    tileset: str | None
    """None for a map's first."""
    ids: range


@dataclass(frozen=True)
class TileMap:
    path: Path
    entries: tuple[Entry, ...]
    unpainted: str | None
    """The tile that a cell with nothing in it stands for."""
    layers: list[str] | None
    """The layers to read, in place of the visible ones."""
    tileset_path: Path | None
    tileset: Tileset | None
    objects: ObjectTable | None
    """None if things are to be painted as tiles."""
    wang: WangChoice | None
    ldtk: LdtkChoice

    def check(self, legend: Legend) -> None:
        names = [*(entry.tile for entry in self.entries), self.unpainted, *self.ldtk.values]
        if self.objects:
            names += [*(kind.tile for kind in self.objects.kinds), *self.objects.painted]
        if self.wang:
            names += [*self.wang.colors, self.wang.background]
        for name in names:
            if name and name not in legend.tile_names:
                raise BadFile(self.path, None, str(unknown_name(f"{legend.name} tile", name, legend.tile_names)))
        if self.objects:
            self.objects.check_apart(self.path, map(self.objects.written, legend.tile_names))

    def tile(self, tileset: str, is_first: bool, tile_id: int) -> str | None:
        """The entry that names the tileset counts before one that does not."""
        matches = [entry for entry in self.entries if tile_id in entry.ids]
        named = (entry.tile for entry in matches if entry.tileset == tileset)
        return next(named, next((entry.tile for entry in matches if entry.tileset is None and is_first), None))


def load_tile_map(path: PathLike) -> TileMap:
    path = as_path(path, "tile_map")
    values = read_table(path)
    check_format_version(values.get("format_version", 1), TILE_MAP_FORMAT_VERSION, path)
    table = _Table.parse(values, path)
    tileset_path = path.parent / table.tileset if table.tileset else None
    tileset = load_tileset(tileset_path) if tileset_path else None
    entries: list[Entry] = []
    for tile, given in [*table.tiles.items(), (IGNORED, table.ignore)]:
        for ids in given if isinstance(given, list | tuple) else [given]:
            match = _IDS.fullmatch(str(ids)[:300])
            if not match or int(match[3] or match[2]) < int(match[2]):
                cause = f'{tile or "ignore"}: write tile ids as 7, "7..12" or "Tileset name:7", not {ids!r:.40}.'
                raise BadFile(path, None, cause)
            span = range(int(match[2]), int(match[3] or match[2]) + 1)
            entry = Entry(tile, match[1] or (tileset.name if tileset else None), span)
            for other in entries:
                shared = max(span.start, other.ids.start)
                if other.tileset == entry.tileset and other.tile != tile and shared in span and shared in other.ids:
                    raise BadFile(path, None, f"tile {shared} is given to both {other.tile} and {tile or 'ignore'}.")
            entries.append(entry)
            if len(entries) > MAX_ENTRIES:
                raise BadFile(path, None, f'a tile map may have {MAX_ENTRIES} entries. Use ranges such as "7..12".')
    objects = None if table.objects is False else parse_objects(path, {} if table.objects is True else table.objects)
    return TileMap(
        path, tuple(entries), table.unpainted, table.layers, tileset_path, tileset, objects, table.wang, table.ldtk
    )
