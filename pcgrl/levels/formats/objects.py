"""Which of a game's tiles are entities, which stand on the ground, and which objects of an editor stand for them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.ground import ground_under, walkable_grounds
from pcgrl.levels.large_tiles import STRAY, find_owners, large_tiles_of
from pcgrl.levels.level import LargeTile, Legend, rows_from_grid, tile_ids
from pcgrl.levels.sprites import check_look

MAX_KINDS = 256

PropertyValue = bool | int | float | str

_KEYS = ("class", "properties", "defaults")
_SEPARATORS = re.compile(r"[\s_-]+")


class ObjectKind(NamedTuple):
    """An entry of a tile map's [objects]: the Tiled object or LDtk entity that stands for one tile."""

    tile: str
    class_name: str
    properties: Mapping[str, PropertyValue] = {}
    """The properties that an object must have to be of this kind."""
    defaults: Mapping[str, PropertyValue] = {}
    """Further properties that a written object gets, and that people are free to change."""

    @property
    def values(self) -> dict[str, PropertyValue]:
        return {**self.defaults, **self.properties}

    def __str__(self) -> str:
        """The entry as messages name it."""
        wanted = "".join(f", {name} = {value!r}" for name, value in self.properties.items())
        return f"objects.{self.tile} ({self.class_name!r}{wanted})"


@dataclass(frozen=True)
class ObjectTable:
    """A tile map's [objects]."""

    kinds: tuple[ObjectKind, ...] = ()
    painted: tuple[str, ...] = ()
    """The tiles that are never written as objects."""
    matched: set[str] = field(default_factory=set, compare=False)
    """The kinds that `tile_of` has found so far, as text."""

    def tile_of(self, label: str, properties: Mapping[str, Any]) -> str | None:
        """The tile of an object with this class or name."""
        kind = self._best_fit(label, properties)
        if kind is None:
            return None
        self.matched.add(str(kind))
        return kind.tile

    def _best_fit(self, class_name: str, properties: Mapping[str, Any]) -> ObjectKind | None:
        """Of the kinds that fit an object, the one that requires the most properties."""
        found = {plain_name(name): value for name, value in properties.items()}
        fitting = [
            kind
            for kind in self.of_class(class_name)
            if all(_is_same(value, found.get(plain_name(name))) for name, value in kind.properties.items())
        ]
        return max(fitting, key=lambda kind: len(kind.properties), default=None)

    def of_class(self, class_name: str) -> list[ObjectKind]:
        return [kind for kind in self.kinds if plain_name(kind.class_name) == plain_name(class_name)]

    def written(self, tile: str) -> ObjectKind:
        return next((kind for kind in self.kinds if kind.tile == tile), ObjectKind(tile, tile))

    def check_apart(self, path: Path, kinds: Iterable[ObjectKind]) -> None:
        """Raises BadFile if an object of one of these kinds would be read back as another tile."""
        for kind in kinds:
            other = self._best_fit(kind.class_name, kind.values)
            if other and other.tile != kind.tile:
                cause = f"objects.{other.tile} cannot be told from {kind.tile}. Give it another class, or properties."
                raise BadFile(path, None, cause)

    def object_characters(self, legend: Legend) -> str:
        """The characters that are written as objects. A stack is written as its parts, and filler with its tile."""
        listed, stacks = {kind.tile for kind in self.kinds}, stack_parts(legend)
        never = (*stacks, legend.floor, *legend.fillers)
        return "".join(
            character
            for name, character, look in zip(legend.tile_names, legend.characters, legend.looks, strict=True)
            if character not in never and (name not in self.painted or character in legend.large_characters)
            if name in listed
            or character in legend.pieces + legend.large_characters
            or not (check_look(look).is_ground or character == legend.wall)
        )


def as_list(given: Any) -> list[Any]:
    """A tile map's value as a list. It may give one item without the brackets."""
    return given if isinstance(given, list) else [given]


def parse_objects(path: Path, table: Mapping[str, Any]) -> ObjectTable:
    kinds = [
        _kind(path, tile, entry) for tile, given in table.items() if given is not False for entry in as_list(given)
    ]
    if len(kinds) > MAX_KINDS:
        raise BadFile(path, None, f"[objects] may have {MAX_KINDS} entries.")
    objects = ObjectTable(tuple(kinds), tuple(tile for tile, given in table.items() if given is False))
    objects.check_apart(path, kinds)
    return objects


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A name in the form in which names are compared: `Silver_Key` and `silver key` both become `silverkey`."""
    return _SEPARATORS.sub("", name).lower()


def characters_by_plain_name(legend: Legend) -> dict[str, str]:
    """The character for each tile's plain name and its plural. "wall" and "floor" work in every game."""
    names = {"floor": legend.floor}
    if wall := legend.wall or legend.solid:
        names["wall"] = wall
    names |= {plain_name(name): character for name, character in legend.characters_by_name.items()}
    return {_plural(name): character for name, character in names.items()} | names


@lru_cache(maxsize=4096)
def character_named(name: str, legend: Legend) -> str | None:
    """The tile that an editor's label names. The exact name counts first, since two may differ only in spelling."""
    return legend.characters_by_name.get(name) or characters_by_plain_name(legend).get(plain_name(name))


def _plural(name: str) -> str:
    if re.search("[^aeiou]y$", name):
        return name[:-1] + "ies"
    return name + "es" if name.endswith(("s", "x", "ch", "sh")) else name + "s"


def terrain_characters(legend: Legend) -> set[str]:
    """The tiles that fill their cells: grounds and walls. All other tiles are entities, which stand on them."""
    return {
        character
        for character, look in zip(legend.characters, legend.looks, strict=True)
        if character not in legend.pieces + legend.large_characters + legend.fillers
        and (check_look(look).is_ground or character in (legend.wall, legend.solid))
    }


def entity_characters(legend: Legend) -> set[str]:
    return set(legend.characters) - terrain_characters(legend)


def floor_characters(legend: Legend) -> set[str]:
    """The grounds that an entity may stand on."""
    return {legend.floor, *(legend.characters[tile] for tile in walkable_grounds(legend))}


def stack_parts(legend: Legend) -> dict[str, str]:
    """For each stack's character, the characters of its bottom and its top."""
    return {stack: bottom + top for stack, top, bottom in map(tuple, legend.stacks)}


def stacks_by_parts(legend: Legend) -> dict[str, str]:
    """The stack that each pair of characters makes, in either order."""
    return {pair: stack for stack, top, bottom in map(tuple, legend.stacks) for pair in (top + bottom, bottom + top)}


def ground_rows(rows: Sequence[str], legend: Legend, entities: str = "") -> list[str]:
    """`ground_under`, for rows that may be larger than a level by their outer wall."""
    return rows_from_grid(ground_under(tile_ids(rows, legend.characters), legend, entities), legend.characters)


def split_entities(rows: Iterable[str], legend: Legend, entities: str) -> tuple[list[str], list[tuple[int, int, str]]]:
    """Lift the entities off their ground. Returns the rows left, and each entity's x, y and character, bottom first."""
    rows, parts = list(rows), stack_parts(legend)
    left = [list(row) for row in ground_rows(rows, legend, entities)]
    placed: list[tuple[int, int, str]] = []
    _refuse_strays(rows, legend)
    for y, row in enumerate(rows):
        for x, character in enumerate(row):
            if character in legend.fillers:
                continue
            pile = parts.get(character, character)
            placed += [(x, y, part) for part in pile if part in entities]
            if kept := [part for part in pile if part not in entities]:
                left[y][x] = character if len(kept) == len(pile) else kept[0]
    return ["".join(row) for row in left], placed


def cells_of_large_tile(tile: LargeTile, middle_x: float, middle_y: float) -> dict[Cell, str]:
    """The characters of a large tile whose object has its middle here, in cells. Its drawn size plays no part."""
    left, top = math.floor(middle_x - tile.width / 2 + 0.5), math.floor(middle_y - tile.height / 2 + 0.5)
    cells = {(left + x, top + y): tile.filler for y in range(tile.height) for x in range(tile.width)}
    return cells | {(left, top): tile.character}


def _refuse_strays(rows: Sequence[str], legend: Legend) -> None:
    if not legend.large:
        return
    owners = np.zeros((len(rows), len(rows[0])), np.int32)
    if find_owners(large_tiles_of(legend), tile_ids(rows, legend.characters), owners):
        y, x = np.argwhere(owners == STRAY)[0].tolist()
        name = legend.name_of(rows[y][x])
        raise InputError(f"A level has a {name} that is no part of a whole large tile, so no object can stand for it.")


def _kind(path: Path, tile: str, given: Any) -> ObjectKind:
    def bad(cause: str) -> BadFile:
        return BadFile(path, None, f"objects.{tile:.60}: {cause}")

    if given is True:
        given = tile
    entry = {"class": given} if isinstance(given, str) else given
    if not isinstance(entry, dict):
        raise bad(f"give a class, a table of {', '.join(_KEYS)}, or false, not {given!r:.40}.")
    if unknown := [key for key in entry if key not in _KEYS]:
        raise bad(str(unknown_name("setting", unknown[0], _KEYS)))
    class_name, tables = entry.get("class", tile), [entry.get("properties", {}), entry.get("defaults", {})]
    if not (isinstance(class_name, str) and class_name.strip() and class_name.isprintable()):
        raise bad(f"class should be a name, not {class_name!r:.40}.")
    if not all(isinstance(table, dict) for table in tables):
        raise bad("properties and defaults are tables, such as { health = 3 }.")
    for name, value in (pair for table in tables for pair in table.items()):
        if not (name and name.isprintable() and _is_storable(value)):
            raise bad(f"{name!r:.40} should be one line of text, a 32-bit number, true or false, not {value!r:.40}.")
    return ObjectKind(tile, class_name, *tables)


def _is_storable(value: Any) -> bool:
    if isinstance(value, str):
        return value.isprintable()
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and abs(value) < 1 << 31


def _is_same(wanted: PropertyValue, found: Any) -> bool:
    """Whether a property has the wanted value. XML holds every value as text, and LDtk may hold a list."""
    if isinstance(found, list):
        return any(_is_same(wanted, item) for item in found if not isinstance(item, list))
    if isinstance(wanted, bool | str):
        return found is not None and str(found).lower() == str(wanted).lower()
    try:
        return float(found) == wanted
    except (TypeError, ValueError, OverflowError):
        return False
