"""What the formats share: a level as found in a file, messages that point into the file, and the outer wall."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.files import FileError
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, MAX_SIDE, MAX_STRIP_WIDTH, SIZE_LIMIT, Legend, fits
from pcgrl.levels.terminal import printable
from pcgrl.validation import check_format_version

MAX_LEVELS = 100_000
MAX_WALLED_SIDE = MAX_SIDE + 2
MAX_TITLE_LENGTH = 200
MAX_LINE_LENGTH = 100_000


@dataclass(frozen=True)
class StoredLevel:
    rows: list[str]
    title: str
    """The level's title, or ""."""
    line: int
    """The line on which the level starts in its file, from 1."""
    border: int = 0
    """1 if an outer wall was taken off, so that the file's cells lie one further right and down."""
    targets: Mapping[str, Any] = field(default_factory=dict)
    """The targets that the level's record says it was made for. They have not been validated."""
    last_line: int = field(default=0, compare=False)
    """The line on which the level ends, in a format whose rows need not be one to a line. Otherwise 0."""


class Line(NamedTuple):
    number: int
    text: str


class _Lines(Sequence[Line]):
    """A sequence that makes each Line only on demand, since a huge file is often refused after its first few."""

    def __init__(self, numbers: Sequence[int], texts: Sequence[str]) -> None:
        self._numbers, self._texts = numbers, texts

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[Line]:
        return map(Line, self._numbers, self._texts)

    def __getitem__(self, index: Any) -> Any:
        return (_Lines if isinstance(index, slice) else Line)(self._numbers[index], self._texts[index])


class BadFile(FileError):
    """A file that cannot be read as levels. `advice` names command-line flags, so the studio gives its own."""

    def __init__(self, path: Path, line: int | None, cause: str, advice: str = "") -> None:
        self.line, self.cause, self.advice = line, cause, advice
        super().__init__(path)

    def worded(self, name: object, advice: str | None = None) -> str:
        place = f"{name}, line {self.line}" if self.line else name
        return printable(f"{place}: {self.cause} {self.advice if advice is None else advice}".rstrip())


class UnknownTiles(BadFile):
    """A file has tile ids, colours or objects that stand for no tile until a tile map says which."""

    uses: Mapping[str, int] = {}
    """How many cells have each, by its key in a tile map's [tiles]. Empty if they do not go there."""


def unknown_tiles(
    path: Path, line: int | None, cause: str, advice: str, legend: Legend, uses: Mapping[str, int]
) -> UnknownTiles:
    """The error, with the game's tiles listed after the advice."""
    error = UnknownTiles(path, line, cause, f"{advice} The tiles of {legend.name}: {', '.join(legend.tile_names)}.")
    error.uses = uses
    return error


class TooLarge(BadFile):
    """A file is past a size limit, whatever its game."""


class NoLevel(BadFile):
    def __init__(self, path: Path, game: str | None = None, cause: str = "") -> None:
        super().__init__(path, None, cause or (f"it holds no {game} level." if game else "it holds no level."))


def warn(note: str) -> None:
    """Log a warning that may quote text from a user's file."""
    logging.getLogger("pcgrl").warning("%s", printable(note))


def listed(items: Sequence[object], most: int = 48) -> str:
    """The first items, for a message: "a, b and 3 more"."""
    names = ", ".join(map(str, items[:most]))
    return f"{names} and {len(items) - most:,} more" if len(items) > most else names


def numbered_lines(path: Path, text: str) -> Sequence[Line]:
    """Number a text's lines. Trailing space is dropped, and so is every other line of a double-spaced file."""
    texts = [line.rstrip() for line in text.replace("\N{NO-BREAK SPACE}", " ").split("\n")]
    if len(longest := max(texts, key=len)) > MAX_LINE_LENGTH:
        raise TooLarge(path, texts.index(longest) + 1, f"a line may have {MAX_LINE_LENGTH:,} characters at most.")
    is_single_spaced = any(above and below for above, below in pairwise(texts))
    if is_single_spaced:
        return _Lines(range(1, len(texts) + 1), texts)
    numbers = [number for number, before in enumerate(["", *texts[:-1]], 1) if not before]
    return _Lines(numbers, [texts[number - 1] for number in numbers])


def tidy_title(text: object) -> str:
    return " ".join(text[: 4 * MAX_TITLE_LENGTH].split())[:MAX_TITLE_LENGTH] if isinstance(text, str) else ""


def check_version(path: Path, line: int | None, found: object) -> None:
    try:
        check_format_version(found, LEVEL_FORMAT_VERSION, f"{{}}, line {line}" if line else "{}")
    except InputError as error:
        raise FileError(path, str(error)) from None


def check_count(path: Path, levels: int) -> None:
    if levels > MAX_LEVELS:
        raise TooLarge(path, None, f"it holds more than the limit of {MAX_LEVELS:,} levels.")


def check_rows(path: Path, rows: Sequence[Line], characters: str, game: str, also: str = "") -> None:
    """Raises unless the rows are of one width and hold only `characters`, or the other spellings in `also`."""
    for index, (number, row) in enumerate(rows, 1):
        if rest := row.lstrip(characters + also):
            where = f"row {index}, column {len(row) - len(rest) + 1}"
            cause = f"{rest[0]!r} in {where} is no tile of {game}, which has {' '.join(characters)} only."
            marks = dict.fromkeys("".join(row[:MAX_STRIP_WIDTH] for _, row in rows[:MAX_WALLED_SIDE]))
            if others := [repr(mark) for mark in marks if mark not in characters + also + rest[0]]:
                cause += f" Also unknown: {' '.join(others[:20])}."
            advice = "That marks a sketch, which pcgrl generate --from completes." if rest[0] == "?" else ""
            raise BadFile(path, number, cause, advice)
        if len(row) != len(rows[0].text):
            raise BadFile(path, number, f"row {index} has {len(row)} tiles, but row 1 has {len(rows[0].text)}.")


def check_size(path: Path, line: int | None, width: int, height: int, *, walled: bool = False) -> None:
    """Raises TooLarge unless a level may have this size. With `walled`, the size may include an outer wall."""
    fits_without_wall = min(width, height) > 0 and fits(max(1, width - 2), max(1, height - 2))
    if not (fits(width, height) or (walled and fits_without_wall)):
        raise TooLarge(path, line, f"a level's width and height must be {SIZE_LIMIT}, not {width}x{height}.")


def with_wall(rows: Sequence[str], wall: str | None) -> list[str]:
    if wall is None:
        return list(rows)
    edge = wall * (len(rows[0]) + 2)
    return [edge, *(wall + row + wall for row in rows), edge]


def without_wall(level: StoredLevel, wall: str | None) -> StoredLevel:
    """Takes off one ring of wall, if the level has a whole one."""
    rows = level.rows
    edge = rows[0] + rows[-1] + "".join(row[:1] + row[-1:] for row in rows)
    if min(len(rows), len(rows[0])) < 3 or set(edge) != {wall}:
        return level
    return replace(level, rows=[row[1:-1] for row in rows[1:-1]], border=1)


def target_texts(targets: Mapping[str, tuple[int, int]]) -> dict[str, str]:
    """Each target as `--target` takes it, such as "5" or "40..50"."""
    return {name: str(low) if low == high else f"{low}..{high}" for name, (low, high) in targets.items()}
