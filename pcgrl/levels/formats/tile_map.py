"""A tile map: the file that says what stands for each of a game's tiles in someone's editor."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from pcgrl.errors import unknown_name
from pcgrl.files import PathLike, as_path, read_table
from pcgrl.levels.formats.objects import ObjectTable, as_list, parse_objects, plain_name
from pcgrl.levels.formats.stored import BadFile, warn
from pcgrl.levels.formats.tiled.models import Tileset
from pcgrl.levels.formats.tiled.tilesets import load_tileset_source
from pcgrl.levels.level import Legend
from pcgrl.validation import StrictModel, check_format_version

TILE_MAP_FORMAT_VERSION = 1
MAX_ENTRIES = 1024
IGNORED = ""

_IDS = re.compile(r"(?:(.+):)?\s*([0-9]{1,9})\s*(?:\.\.\s*([0-9]{1,9})\s*)?")
_COLOUR = re.compile(r"#(?:[0-9a-f]{3}){1,2}")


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
    ignore: Any = Field(default_factory=list)
    unpainted: str | None = None
    layers: list[str] | None = None
    objects: dict[str, Any] | bool = False
    wang: WangChoice | None = None
    ldtk: LdtkChoice = LdtkChoice()


class IdEntry(NamedTuple):
    tile: str
    """The name of a game's tile, or IGNORED."""
    tileset: str | None
    """The tileset's name, or None for a map's first tileset."""
    ids: range

    def __str__(self) -> str:
        """The entry as messages name it."""
        ids = f"{self.ids[0]}..{self.ids[-1]}" if len(self.ids) > 1 else str(self.ids[0])
        key = f"tiles.{self.tile}" if self.tile else "ignore"
        return f"{key} ({self.tileset}:{ids})" if self.tileset else f"{key} ({ids})"


@dataclass(frozen=True)
class TileMap:
    path: Path
    entries: tuple[IdEntry, ...]
    unpainted: str | None
    """The tile that a cell with nothing in it stands for."""
    layers: list[str] | None
    """The layers to read, in place of the visible ones."""
    tileset_path: Path | None
    """A tileset, or a map whose tilesets are to be used."""
    tileset: Tileset | None
    """The tileset that ids belong to, or None for each map's first."""
    objects: ObjectTable | None
    """The [objects] table, or None if entities are to be painted as tiles."""
    wang: WangChoice | None
    ldtk: LdtkChoice
    colours: Mapping[str, str]
    """For pictures: the tile's name, or IGNORED, for each "#rrggbb" in lower case."""
    ignored_names: tuple[str, ...]
    """The objects and layers that stand for nothing."""
    sketch: Path | None = None
    """The file that the levels to be written complete. A Tiled map lends them its tilesets and its terrain."""
    matches: dict[str, bool] = field(default_factory=dict, compare=False)
    """For each entry that a reader has looked for, as text: whether any file so far had it."""

    def check(self, legend: Legend) -> None:
        names = [*(entry.tile for entry in self.entries), *self.colours.values(), self.unpainted, *self.ldtk.values]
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
        """The name of the game's tile for a tile id. An entry that names the tileset wins over one that does not."""
        matches = [entry for entry in self.entries if tile_id in entry.ids]
        named = (entry.tile for entry in matches if entry.tileset == tileset)
        return next(named, next((entry.tile for entry in matches if entry.tileset is None and is_first), None))

    def ignores(self, label: str) -> bool:
        """Whether `ignore` has this class or name of an object, or name of a layer."""
        found = [name for name in self.ignored_names if plain_name(name) == plain_name(label)]
        for name in found:
            self.record(f"ignore ({name!r})", True)
        return bool(found)

    def record(self, entry: str, is_matched: bool) -> None:
        self.matches[entry] = is_matched or self.matches.get(entry, False)

    def record_objects(self) -> None:
        """Record which [objects] and ignored names have matched. A reader calls this after it has looked them up."""
        for name in self.ignored_names:
            self.record(f"ignore ({name!r})", False)
        if self.objects:
            for kind in self.objects.kinds:
                self.record(str(kind), str(kind) in self.objects.matched)

    def unmatched(self) -> list[str]:
        """The entries that matched nothing in any of the files read so far."""
        return [entry for entry, is_matched in self.matches.items() if not is_matched]

    def report_unmatched(self) -> None:
        """Warn of entries that matched nothing. Call it after the last file, as a level need not have every tile."""
        if entries := self.unmatched():
            warn(f"{self.path}: these entries match nothing in what was read: {', '.join(entries):.600}.")


def load_tile_map(path: PathLike) -> TileMap:
    path = as_path(path, "tile_map")
    values = read_table(path)
    check_format_version(values.get("format_version", 1), TILE_MAP_FORMAT_VERSION, path)
    table = _Table.parse(values, path)
    tileset_path = path.parent / table.tileset if table.tileset else None
    tileset = load_tileset_source(tileset_path).own_first if tileset_path else None
    listed = [
        (tile, item) for tile, given in [*table.tiles.items(), (IGNORED, table.ignore)] for item in as_list(given)
    ]
    if len(listed) > MAX_ENTRIES:
        raise BadFile(path, None, f'a tile map may have {MAX_ENTRIES} entries. Use ranges such as "7..12".')
    entries: list[IdEntry] = []
    colours: dict[str, str] = {}
    ignored_names: list[str] = []
    for tile, item in listed:
        if colour := _as_colour(item):
            if colours.setdefault(colour, tile) != tile:
                raise BadFile(path, None, f"{colour} is given to both {colours[colour]} and {tile or 'ignore'}.")
        elif tile == IGNORED and _is_name(item):
            ignored_names.append(item)
        else:
            entries.append(_entry(path, tile, item, tileset.name if tileset else None, entries))
    objects = None if table.objects is False else parse_objects(path, {} if table.objects is True else table.objects)
    return TileMap(
        path=path,
        entries=tuple(entries),
        unpainted=table.unpainted,
        layers=table.layers,
        tileset_path=tileset_path,
        tileset=tileset,
        objects=objects,
        wang=table.wang,
        ldtk=table.ldtk,
        colours=colours,
        ignored_names=tuple(ignored_names),
    )


def _as_colour(item: Any) -> str | None:
    text = str(item).strip().lower()
    if not _COLOUR.fullmatch(text):
        return None
    return text if len(text) == len("#rrggbb") else "#" + "".join(digit * 2 for digit in text[1:])


def _is_name(item: Any) -> bool:
    """Whether an item of `ignore` is a name. Mistyped ids and colours, such as "4-7" and "#12345g", are not."""
    return isinstance(item, str) and any(map(str.isalpha, item)) and item[0] != "#" and not _IDS.fullmatch(item[:300])


def _entry(path: Path, tile: str, item: Any, default_tileset: str | None, earlier: list[IdEntry]) -> IdEntry:
    match = _IDS.fullmatch(str(item)[:300])
    if not match or int(match[3] or match[2]) < int(match[2]):
        forms = 'tile ids as 7, "7..12" or "Tileset name:7", and colours as "#rrggbb"'
        raise BadFile(path, None, f"{tile or 'ignore'}: write {forms}, not {item!r:.40}.")
    ids = range(int(match[2]), int(match[3] or match[2]) + 1)
    entry = IdEntry(tile, match[1] or default_tileset, ids)
    for other in earlier:
        shared = max(ids.start, other.ids.start)
        if other.tileset == entry.tileset and other.tile != tile and shared in ids and shared in other.ids:
            raise BadFile(path, None, f"tile {shared} is given to both {other.tile} and {tile or 'ignore'}.")
    return entry
