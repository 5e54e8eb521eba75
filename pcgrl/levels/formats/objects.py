"""Which of a game's tiles are things that stand on the ground, and the editors' objects that stand for them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import unknown_name
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.ground import ground_under
from pcgrl.levels.level import Legend, rows_from_grid
from pcgrl.levels.sprites import check_look

MAX_KINDS = 256

Value = bool | int | float | str

_KEYS = ("class", "properties", "defaults")
_SEPARATORS = re.compile(r"[\s_-]+")


class ObjectKind(NamedTuple):
    """An object in Tiled, or an entity in LDtk."""

    tile: str
    class_name: str
    properties: Mapping[str, Value] = {}
    """What an object must have to be of this kind."""
    defaults: Mapping[str, Value] = {}
    """What a written one has too, and people are free to change."""

    @property
    def values(self) -> dict[str, Value]:
        return {**self.defaults, **self.properties}

    def __str__(self) -> str:
        """As messages name its entry."""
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
        """Of the kinds that fit, the one that asks for the most."""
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
        """Raises if one of these would be read back as another tile."""
        for kind in kinds:
            other = self._best_fit(kind.class_name, kind.values)
            if other and other.tile != kind.tile:
                cause = f"objects.{other.tile} cannot be told from {kind.tile}. Give it another class, or properties."
                raise BadFile(path, None, cause)

    def things(self, legend: Legend) -> str:
        """The characters that are written as objects. A stack is written as its parts."""
        listed, stacks = {kind.tile for kind in self.kinds}, stack_parts(legend)
        return "".join(
            character
            for name, character, look in zip(legend.tile_names, legend.characters, legend.looks, strict=True)
            if character not in stacks and character != legend.floor and name not in self.painted
            if name in listed
            or character in legend.pieces
            or not (check_look(look).is_ground or character == legend.wall)
        )


def parse_objects(path: Path, table: Mapping[str, Any]) -> ObjectTable:
    kinds = [
        _kind(path, tile, entry)
        for tile, given in table.items()
        if given is not False
        for entry in (given if isinstance(given, list) else [given])
    ]
    if len(kinds) > MAX_KINDS:
        raise BadFile(path, None, f"[objects] may have {MAX_KINDS} entries.")
    objects = ObjectTable(tuple(kinds), tuple(tile for tile, given in table.items() if given is False))
    objects.check_apart(path, kinds)
    return objects


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """As names are compared: `Silver_Key`, `silver key` and `SilverKey` are all `silver-key`."""
    return _SEPARATORS.sub("", name).lower()


def characters_by_plain_name(legend: Legend) -> dict[str, str]:
    """With their plurals, and the usual words for the game's wall and floor, whatever it calls them."""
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


def stack_parts(legend: Legend) -> dict[str, str]:
    """For each stack, its bottom and its top."""
    return {stack[0]: stack[:0:-1] for stack in legend.stacks}


def stacks_by_parts(legend: Legend) -> dict[str, str]:
    """In either order."""
    return {stack[1:][::order]: stack[0] for stack in legend.stacks for order in (1, -1)}


def ground_rows(rows: Sequence[str], legend: Legend, things: str = "") -> list[str]:
    """`ground_under`, for rows that may be larger than a level by their outer wall."""
    ids = {character: index for index, character in enumerate(legend.characters)}
    grid = np.array([[ids[character] for character in row] for row in rows], np.uint8)
    return rows_from_grid(ground_under(grid, legend, things), legend.characters)


def split_things(rows: Iterable[str], legend: Legend, things: str) -> tuple[list[str], list[tuple[int, int, str]]]:
    """The rows with the things lifted off their ground, and each thing's x, y and character, from the bottom up."""
    rows, parts = list(rows), stack_parts(legend)
    left = [list(row) for row in ground_rows(rows, legend, things)]
    placed: list[tuple[int, int, str]] = []
    for y, row in enumerate(rows):
        for x, character in enumerate(row):
            pile = parts.get(character, character)
            placed += [(x, y, part) for part in pile if part in things]
            if kept := [part for part in pile if part not in things]:
                left[y][x] = character if len(kept) == len(pile) else kept[0]
    return ["".join(row) for row in left], placed


def _kind(path: Path, tile: str, given: Any) -> ObjectKind:
    def bad(cause: str) -> BadFile:
        return BadFile(path, None, f"objects.{tile:.60}: {cause}")

    entry = {"class": given} if isinstance(given, str) else {} if given is True else given
    if not isinstance(entry, dict):
        raise bad(f"give a class, a table of {', '.join(_KEYS)}, or false, not {given!r:.40}.")
    for key in entry.keys() - set(_KEYS):
        raise bad(str(unknown_name("setting", key, _KEYS)))
    class_name, tables = entry.get("class", tile), [entry.get(key, {}) for key in _KEYS[1:]]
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


def _is_same(wanted: Value, found: Any) -> bool:
    """XML holds every value as text, and LDtk may hold a list."""
    if isinstance(found, list):
        return any(_is_same(wanted, item) for item in found if not isinstance(item, list))
    if isinstance(wanted, bool | str):
        return found is not None and str(found).lower() == str(wanted).lower()
    try:
        return float(found) == wanted
    except (TypeError, ValueError, OverflowError):
        return False
