"""A game's `symbols`: which of its tiles each symbol of another tool's format stands for.

A game that gives no table for a format borrows that of a built-in game with the same tiles. So stored copies of games
need none, and a game keeps only the tables that it could not borrow.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, ValidationInfo

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import DATA, read_shipped_table
from pcgrl.levels.level import SYMBOL_FORMATS

MAX_SYMBOLS, MAX_BLOCK_WIDTH = 128, 8

SymbolMap = dict[str, str]


class _Tiles(NamedTuple):
    characters: dict[str, str]
    """By name, stacks included."""
    keys: dict[str, str]
    """By name: a tile's character, or a stack's followed by its top's and its bottom's."""
    blank: str


def symbols_in_characters(game: Any) -> dict[str, SymbolMap]:
    """For a `Legend`: each format's table, its own or a borrowed one, from symbols to the game's characters."""
    tiles = _tiles_of(vars(game))
    tables = _borrowed(tiles) | game.symbols
    return {name: {symbol: tiles.characters[tile] for symbol, tile in table.items()} for name, table in tables.items()}


def _own_tables(tables: dict[str, SymbolMap], info: ValidationInfo) -> dict[str, SymbolMap]:
    """Check the tables, and drop those that the game would borrow anyway."""
    if not {"tiles", "stacks", "blank"} <= info.data.keys():
        return tables
    tiles = _tiles_of(info.data)
    for name, table in tables.items():
        if name not in SYMBOL_FORMATS:
            raise unknown_name("format with symbols", name, SYMBOL_FORMATS)
        _check_table(name, table, tiles)
    borrowed = _borrowed(tiles)
    return {
        name: table
        for name, table in tables.items()
        if name not in borrowed or list(table.items()) != list(borrowed[name].items())
    }


Symbols = Annotated[
    dict[str, Annotated[SymbolMap, Field(min_length=1, max_length=MAX_SYMBOLS)]],
    AfterValidator(_own_tables),
]
"""The type of the key, which must be declared after `tiles`, `stacks` and `blank`."""


def _check_table(name: str, table: SymbolMap, tiles: _Tiles) -> None:
    meanings: dict[str, str] = {}
    for symbols, tile in table.items():
        if tile not in tiles.characters:
            raise InputError(f"{name}: {unknown_name('tile', tile, tiles.characters)}")
        if not 1 <= len(symbols) <= MAX_BLOCK_WIDTH or not all("!" <= symbol <= "~" for symbol in symbols):
            raise InputError(
                f"{name}: write 1 to {MAX_BLOCK_WIDTH} ASCII characters and no space, not {symbols!r:.40}."
            )
        for symbol in symbols:
            if meanings.setdefault(symbol, tile) != tile:
                raise InputError(f"{name}: {symbol!r} stands for both {meanings[symbol]} and {tile}.")


def _borrowed(tiles: _Tiles) -> dict[str, SymbolMap]:
    """For each format, the first built-in table that fits, with these tiles' names."""
    found: dict[str, SymbolMap] = {}
    names = {key: name for name, key in tiles.keys.items()}
    for lender, tables in _lenders():
        for name, table in tables.items():
            if SYMBOL_FORMATS[name] == "name":
                if tiles.keys.keys() == lender.keys.keys():
                    found.setdefault(name, table)
            elif all(key in names for key in lender.keys.values() if len(key) == 1):
                shared = {symbols: names[key] for symbols, tile in table.items() if (key := lender.keys[tile]) in names}
                others = set("".join(table)) - {tiles.characters[tile] for tile in shared.values()}
                if others.isdisjoint([*tiles.characters.values(), tiles.blank]):
                    found.setdefault(name, shared)
    return found


@cache
def _lenders() -> list[tuple[_Tiles, dict[str, SymbolMap]]]:
    """The built-in games that have symbols, as their files give them."""
    games = [read_shipped_table(path) for path in sorted((DATA / "envs").glob("*.toml"))]
    return [(_tiles_of(game), game["symbols"]) for game in games if "symbols" in game]


def _tiles_of(game: Mapping[str, Any]) -> _Tiles:
    """From a game's keys, whose tiles and stacks are models or plain tables."""
    keys = {tile["name"]: tile["char"] for tile in _plain(game["tiles"])}
    for stack in _plain(game.get("stacks", [])):
        parts = "".join(keys.get(stack[part], "") for part in ("top", "bottom"))
        keys[f"{stack['top']}-on-{stack['bottom']}"] = stack["char"] + parts
    return _Tiles({name: key[0] for name, key in keys.items()}, keys, game.get("blank", ""))


def _plain(entries: Sequence[Any]) -> list[Mapping[str, str]]:
    return [entry if isinstance(entry, dict) else vars(entry) for entry in entries]
