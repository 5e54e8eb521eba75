"""CSV: one level, a cell a tile. Tiles are written as numbers, which no spreadsheet takes for a formula."""

import csv
import io
import logging
import math
import re
from functools import cache, partial
from pathlib import Path

from pcgrl.files import MEGABYTE
from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.numbers import NO_TILE, gives_numbers, no_tile, record_matches, tile_name, unpainted_character
from pcgrl.levels.formats.objects import character_named
from pcgrl.levels.formats.prose import looks_like_row
from pcgrl.levels.formats.stored import BadFile, NoLevel, StoredLevel, check_size, tidy_title
from pcgrl.levels.formats.text import as_lines
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.level import MAX_SIDE, MAX_STRIP_WIDTH, SIZE_LIMIT, Legend

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ ,;\t]*\n', re.IGNORECASE)
_NUMBER = re.compile(r"-?[0-9]{1,9}(?:[.,][0-9]{1,20})?(?:[eE][+-]?[0-9]{1,2})?")
_NAME = re.compile(r"[\w -]+")
_COLUMN_NUMBER = re.compile(r"[0-9]+$| [A-Z]{1,2}$")
_WHOLE_NUMBER = re.compile(r"-?[0-9]+")

Row = tuple[int, list[str]]


def _parse(source: Source) -> Contents:
    path, text = source.path, source.text
    stated = _SEPARATOR_LINE.match(text)
    if stated:
        text = "\n" + text[stated.end() :]
    separator = stated[1] if stated else _separator(text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        for cells in reader:
            if len(cells) > 2 * MAX_STRIP_WIDTH or len(rows) > 4 * MAX_SIDE:
                raise BadFile(path, reader.line_num, f"a level's width and height must be {SIZE_LIMIT}.")
            if any(cells := [_tidy(cell) for cell in cells]):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise BadFile(path, reader.line_num, f"this is not valid CSV: {error}.") from None
    only_numbers = bool(rows) and all(_NUMBER.fullmatch(cell) for cell in rows[-1][1] if cell)
    numbers = {int(cell) for _, cells in rows for cell in cells if _WHOLE_NUMBER.fullmatch(cell) and len(cell) < 10}
    tile_map = source.tile_map if _applies(source.tile_map, numbers) else None
    if tile_map:
        record_matches(tile_map, numbers)
    return Contents(
        partial(_read, path, rows, tile_map),
        shows_game=not only_numbers or gives_numbers(tile_map),
        uses_tile_map=tile_map is not None,
    )


def _applies(tile_map: TileMap | None, numbers: set[int]) -> bool:
    if tile_map is None or not numbers:
        return False
    if tile_map.tileset and all(tile_name(tile_map, number) is None for number in numbers - {NO_TILE}):
        # It is for the Tiled maps that are read or written, and these numbers are none of its ids.
        return False
    return bool(tile_map.entries or (tile_map.unpainted and NO_TILE in numbers))


def _separator(text: str) -> str:
    """Guess the separator. One may also be a tile, so pick that which best splits the last row, then the last 30."""
    lines = [line[:20_000] for line in text.rstrip().rsplit("\n", 30)[-30:]]

    def score(separator: str) -> tuple[float, int]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        counts = [
            sum(1 if len(cell) == 1 or _NUMBER.fullmatch(cell) or _NAME.fullmatch(cell) else -1 for cell in cells)
            for row in rows
            if (cells := list(filter(None, map(_tidy, row))))
        ]
        return counts[-1] if counts else -math.inf, sum(counts)

    return max(_SEPARATORS, key=score)


def _tidy(cell: str) -> str:
    # A spreadsheet needs an apostrophe before @, + or -, and some save it.
    cell = cell.strip()
    cell = cell[1:] if len(cell) > 1 and cell[0] == "'" else cell
    if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return cell


def _read(path: Path, rows: list[Row], tile_map: TileMap | None, legend: Legend, blank: str) -> list[StoredLevel]:
    if tile_map:
        tile_map.check(legend)
    marks = {character: character for character in legend.characters + blank}

    @cache
    def tile(cell: str) -> str | None:
        """A cell's character: "" if the cell has no tile, and None if its tile is unknown."""
        if _WHOLE_NUMBER.fullmatch(cell) and _NUMBER.fullmatch(cell):
            return _numbered_tile(int(cell), tile_map, legend, blank)
        return marks.get(cell) or character_named(cell, legend)

    def is_of_tiles(cell: str) -> bool:
        return bool(tile(cell)) or not cell.strip(legend.characters)

    title, width = "", sum(map(bool, rows[-1][1])) if rows else 0
    while rows and _is_title(cells := list(filter(None, rows[0][1])), width) and not any(map(is_of_tiles, cells)):
        title, rows = " ".join(cells), rows[1:]
    if not rows:
        raise NoLevel(path, legend.name)
    filled = [index for _, cells in rows for index, cell in enumerate(cells) if cell]
    left, right = min(filled), max(filled) + 1
    check_size(path, rows[0][0], right - left, len(rows))
    level = []
    for line, cells in rows:
        cells = (cells + [""] * right)[left:right]
        for column, cell in enumerate(cells, left + 1):
            if not cell:
                hint = f" Mark the open cells of a sketch with {blank}." if blank else ""
                raise BadFile(path, line, f"column {column} is empty, but other rows have a tile there.{hint}")
            if tile(cell) == "":
                raise no_tile(path, line, f"column {column}", int(cell), legend)
            if tile(cell) is None:
                numbers = f"the numbers 0 to {len(legend.characters) - 1}"
                if tile_map and gives_numbers(tile_map):
                    numbers = f"the numbers under [tiles] in {tile_map.path}"
                raise BadFile(
                    path,
                    line,
                    f"{cell!r:.40} in column {column} is no tile of {legend.name}. Use {numbers}, "
                    f"the characters {' '.join(legend.characters)}, or the tiles' names.",
                )
        level.append("".join(tile(cell) or "" for cell in cells))
    return [StoredLevel(level, tidy_title(title), rows[0][0])]


def _numbered_tile(number: int, tile_map: TileMap | None, legend: Legend, blank: str) -> str | None:
    name = tile_name(tile_map, number) if tile_map else None
    if name:
        return legend.characters_by_name[name]
    if name == "" or number == NO_TILE:
        return unpainted_character(tile_map, legend, blank)
    is_our_number = not gives_numbers(tile_map) and 0 <= number < len(legend.characters)
    return legend.characters[number] if is_our_number else None


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row is a title, or numbered column names. A row of unknown tiles is neither."""
    if any(len(cell) == 1 or _NUMBER.fullmatch(cell) or looks_like_row(cell, False) for cell in cells):
        return False
    is_numbered = len({_COLUMN_NUMBER.sub("", cell) for cell in cells}) == 1
    is_as_wide = len(cells) == width > 1 and all(_NAME.fullmatch(cell) for cell in cells)
    return len(set(cells)) == len(cells) and (is_numbered or not is_as_wide)


def written_numbers(tile_map: TileMap | None, legend: Legend) -> dict[str, int] | None:
    """The tile map's number for each character, or None if the game's own numbers are to be written."""
    if not (tile_map and gives_numbers(tile_map)):
        return None
    tile_map.check(legend)
    by_name = {tile_map.unpainted: NO_TILE}
    for entry in reversed(tile_map.entries):
        if tile_name(tile_map, entry.ids.start) == entry.tile:
            by_name[entry.tile] = entry.ids.start
    stacks = [stack[0] for stack in legend.stacks]
    tiles = legend.characters_by_name.items()
    lacking = [name for name, character in tiles if name not in by_name and character not in stacks]
    if not lacking:
        return {character: by_name[name] for name, character in tiles if name in by_name}
    if tile_map.tileset:
        # This one is for Tiled maps, whose other tiles are terrain or objects.
        return None
    raise BadFile(tile_map.path, None, f"to write CSV, [tiles] needs a number for {', '.join(lacking)} too.")


def _encoder(to: Destination) -> Encoder:
    legend, numbers = to.legend, written_numbers(to.tile_map, to.legend)
    if numbers is None:
        numbers = {character: number for number, character in enumerate(legend.characters)}
        if to.tile_map:
            note = "The CSV has the numbers of %s, since %s does not give one to every tile."
            logging.getLogger("pcgrl").info(note, legend.name, to.tile_map.path)
    # A stack that has no number is written by its name.
    cells = {character: str(numbers.get(character, name)) for name, character in legend.characters_by_name.items()}
    return Encoder(lambda level, _: as_lines([",".join([cells[tile] for tile in row]) for row in level.rows]))


CSV = Format("csv", (".csv", ".tsv"), parse=_parse, max_bytes=16 * MEGABYTE, encoder=_encoder)
