"""Grids of bare numbers or colours, as other generators write them, and the tiles that a tile map gives them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.levels.formats.format import SAMPLED_LINES, Contents, Format, Source
from pcgrl.levels.formats.prose import FENCE, words_in
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel, UnknownTiles, check_size, listed, unknown_tiles
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.level import Legend

NO_TILE = -1
"""What Tiled's CSV export puts in a cell that has no tile. A transparent pixel is read as this too."""

CellValue = int | str
"""A number, or a colour as "#rrggbb"."""

_NUMBER = re.compile(r"-?[0-9]{1,9}(?:\.[0-9]{1,20})?(?:[eE][+-]?[0-9]{1,2})?")
_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_COMMENT = re.compile(r";|//|# ")


class Grid(NamedTuple):
    rows: Sequence[Sequence[CellValue]] | np.ndarray
    line: int = 1


def gives_numbers(tile_map: TileMap | None) -> bool:
    """Whether the tile map gives any of the game's tiles a number. Its numbers then replace the game's own."""
    if tile_map is None:
        return False
    return any(entry.tile and entry.tileset in (None, _tileset_name(tile_map)) for entry in tile_map.entries)


def _tileset_name(tile_map: TileMap) -> str:
    return tile_map.tileset.name if tile_map.tileset else ""


def tile_name(tile_map: TileMap, value: CellValue) -> str | None:
    """The name of a value's tile: "" if it is no tile or is ignored, and None if the tile map lacks it."""
    if isinstance(value, str):
        return tile_map.colours.get(value)
    if value == NO_TILE:
        return ""
    return tile_map.tile(_tileset_name(tile_map), True, value)


def record_matches(tile_map: TileMap, values: Collection[CellValue]) -> None:
    """Tell the tile map which of its entries a file's numbers, or its colours, have."""
    numbers = [value for value in values if isinstance(value, int) and value != NO_TILE]
    if numbers:
        for entry in tile_map.entries:
            tile_map.record(str(entry), any(number in entry.ids for number in numbers))
    if any(isinstance(value, str) for value in values):
        for colour, tile in tile_map.colours.items():
            tile_map.record(f"tiles.{tile} ({colour})" if tile else f"ignore ({colour})", colour in values)


def unpainted_character(tile_map: TileMap | None, legend: Legend, blank: str) -> str:
    """What a cell with no tile is read as, or "" if there may be none."""
    if blank or not (tile_map and tile_map.unpainted):
        return blank
    return legend.characters_by_name[tile_map.unpainted]


def grid_contents(source: Source, grids: Sequence[Grid]) -> Contents:
    """The contents of a file of numbers or colours, to which only a tile map gives a meaning."""

    def levels(legend: Legend, blank: str) -> Iterator[StoredLevel]:
        return (_level(source.path, grid, source.tile_map, legend, blank) for grid in grids)

    return Contents(levels, uses_tile_map=True)


def _level(path: Path, grid: Grid, tile_map: TileMap | None, legend: Legend, blank: str) -> StoredLevel:
    rows = grid.rows.tolist() if isinstance(grid.rows, np.ndarray) else grid.rows
    width = len(rows[0])
    check_size(path, grid.line, width, len(rows))
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise BadFile(path, grid.line, f"row {number} has {len(row)} tiles, but row 1 has {width}.")
    if tile_map:
        tile_map.check(legend)
    uses = Counter(value for row in rows for value in row)
    names = {value: tile_name(tile_map, value) if tile_map else None for value, _ in uses.most_common()}
    if unknown := [value for value, name in names.items() if name is None]:
        raise _unknown_values(path, grid.line, {value: uses[value] for value in unknown}, tile_map, legend)
    if tile_map:
        record_matches(tile_map, uses)
    unpainted = unpainted_character(tile_map, legend, blank)
    characters = {value: legend.characters_by_name[name] if name else unpainted for value, name in names.items()}
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            if not characters[value]:
                raise no_tile(path, grid.line, f"the cell at {x=}, {y=}", value, legend)
    return StoredLevel(["".join(map(characters.__getitem__, row)) for row in rows], "", grid.line)


def no_tile(path: Path, line: int, place: str, value: CellValue, legend: Legend) -> BadFile:
    floor = legend.name_of(legend.floor)
    cause = "has no tile" if value == NO_TILE else f"has only {value}, which the tile map ignores"
    return BadFile(path, line, f"{place} {cause}.", f'To fill such cells, say unpainted = "{floor}" in a --tile-map.')


def _unknown_values(
    path: Path, line: int, uses: dict[CellValue, int], tile_map: TileMap | None, legend: Legend
) -> UnknownTiles:
    values = list(uses)
    is_colour = isinstance(values[0], str)
    example = f'"{values[0]}"' if is_colour else max(0, int(values[0]))
    where = f"Add them to {tile_map.path}" if tile_map else "Pass --game, and --tile-map with a TOML file that has them"
    kind = "colours" if is_colour else "numbers"
    cause = f"these {kind}, the most used first, stand for no known tile: {listed(values)}."
    advice = f"{where} under [tiles], as in {legend.tile_names[0]} = {example}."
    counts = {str(value): count for value, count in uses.items() if value != NO_TILE}
    return unknown_tiles(path, line, cause, advice, legend, counts)


def whole_numbers(path: Path, line: int, rows: list[Any]) -> Grid:
    """Make a grid from rows of numbers, which may be written as 7, 7.0 or "7"."""

    def whole(value: Any, x: int, y: int) -> int:
        number = float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value
        if type(number) is not int and not (type(number) is float and number.is_integer()):
            raise BadFile(path, line, f"{value!r:.40} in row {y}, column {x} is not a whole number.")
        return int(number)

    for y, row in enumerate(rows, 1):
        if not isinstance(row, list):
            raise BadFile(path, line, f"row {y} should be an array of numbers, not {row!r:.40}.")
    return Grid([[whole(value, x, y) for x, value in enumerate(row, 1)] for y, row in enumerate(rows, 1)], line)


def _is_number_text(source: Source) -> bool:
    """Whether a text is rows of numbers. Digits may be a game's characters, so the tile map must give numbers."""
    if not (source.tile_map and gives_numbers(source.tile_map)):
        return False
    rows = [line.text.strip() for line in source.lines[:SAMPLED_LINES] if _is_row(line)]
    if rows and all(row.isascii() and row.isdigit() for row in rows):
        # A tile map with a tileset may be meant only for the maps that are written.
        return source.tile_map.tileset is None
    return 2 * sum(len(cells := _cells(row)) > 1 and all(map(_NUMBER.fullmatch, cells)) for row in rows) > len(rows)


def _is_row(line: Line) -> bool:
    """Whether a line is a row, and not a blank line, a comment or a title."""
    text = line.text.strip()
    is_title = bool(words_in(text)) and not _NUMBER.match(text) and len(_NUMBER.findall(text)) < 2
    return bool(text) and not (_COMMENT.match(text) or FENCE.fullmatch(text) or is_title)


def _cells(row: str) -> list[str]:
    return _SEPARATOR.split(row.strip().removesuffix(","))


def _text_grids(source: Source) -> list[Grid]:
    """The grids in a text. Numbers are separated by spaces or commas, or else each digit is one number."""
    for pair in pairwise(source.lines):
        for title, row in (pair, pair[::-1]):
            is_title = not (_is_row(title) or _COMMENT.match(title.text.strip()))
            if is_title and _is_row(row) and len(_cells(title.text)) == len(_cells(row.text)) > 1:
                cause = "this line is as wide as the row beside it, but has words. If it is a title, start it with ;."
                raise BadFile(source.path, title.number, cause)
    grids: list[Grid] = []
    for is_grid, group in groupby(source.lines, _is_row):
        if is_grid:
            lines = list(group)
            split = list if all(text.strip().isdigit() for _, text in lines) else _cells
            grids.append(whole_numbers(source.path, lines[0].number, [split(text.strip()) for _, text in lines]))
    return grids


NUMBER_TEXT = Format(
    "text of numbers", parse=lambda source: grid_contents(source, _text_grids(source)), recognises=_is_number_text
)
