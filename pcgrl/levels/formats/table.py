"""CSV: one level, a cell a tile. Tiles are written as numbers, which no spreadsheet takes for a formula."""

import csv
import io
import re
from pathlib import Path

from pcgrl.levels.formats.stored import BadFile, NoLevel, StoredLevel, check_size, tidy_title
from pcgrl.levels.level import MAX_SIDE, MAX_STRIP_WIDTH, SIZE_LIMIT, Legend, Level

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ ,;\t]*\n', re.IGNORECASE)
_NUMBER = re.compile(r"-?[0-9]{1,9}(?:[.,][0-9]{1,20})?(?:[eE][+-]?[0-9]{1,2})?")
# What Tiled's CSV export puts in a cell that has no tile.
_UNPAINTED = "-1"

Row = tuple[int, list[str]]


def parse(path: Path, text: str) -> list[Row]:
    """The lines that are not blank, with their numbers."""
    stated = _SEPARATOR_LINE.match(text)
    if stated:
        text = "\n" + text[stated.end() :]
    last_line = text.rstrip().rpartition("\n")[2]
    separator = stated[1] if stated else max(";\t,|", key=lambda mark: (last_line.count(mark), text.count(mark)))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        for cells in reader:
            if len(cells) > 2 * MAX_STRIP_WIDTH or len(rows) > 4 * MAX_SIDE:
                raise BadFile(path, reader.line_num, f"a level's width and height must be {SIZE_LIMIT}.")
            if cells:
                rows.append((reader.line_num, [_tidy(cell) for cell in cells]))
    except csv.Error as error:
        raise BadFile(path, reader.line_num, f"this is not valid CSV: {error}.") from None
    return rows


def _tidy(cell: str) -> str:
    # A spreadsheet needs an apostrophe before @, + or -, and some save it.
    cell = cell.strip()
    cell = cell[1:] if len(cell) > 1 and cell[0] == "'" else cell
    if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return cell


def holds_only_numbers(rows: list[Row]) -> bool:
    cells = [cells for _, cells in rows if any(cells)]
    return bool(cells) and all(_NUMBER.fullmatch(cell) for cell in cells[-1] if cell)


def read(path: Path, rows: list[Row], legend: Legend, blank: str) -> StoredLevel:
    tiles = {str(index): character for index, character in enumerate(legend.characters)}
    tiles |= {character: character for character in legend.characters + blank if not character.isdigit()}
    tiles |= {_UNPAINTED: blank} if blank else {}
    names = {name.lower(): character for name, character in legend.characters_by_name.items()}

    def tile(cell: str) -> str | None:
        return tiles.get(cell) or names.get(cell.lower())

    rows = [(line, cells) for line, cells in rows if any(cells)]
    title = ""
    while rows and all(len(cell) > 1 and not tile(cell) and not _NUMBER.fullmatch(cell) for cell in rows[0][1] if cell):
        title = " ".join(filter(None, rows.pop(0)[1]))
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
            if not tile(cell):
                raise BadFile(
                    path,
                    line,
                    f"{cell!r:.40} in column {column} is no tile of {legend.name}. Use the numbers 0 to "
                    f"{len(legend.characters) - 1}, the characters {' '.join(legend.characters)}, or the tiles' names.",
                )
        level.append("".join(tile(cell) or "" for cell in cells))
    return StoredLevel(level, tidy_title(title), rows[0][0])


def encode(level: Level, legend: Legend) -> str:
    numbers = {character: str(index) for index, character in enumerate(legend.characters)}
    return "".join(",".join(numbers[character] for character in row) + "\n" for row in level.rows)
