"""Our text: a character a tile and a line a row, with blank lines or titles between levels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel, check_rows, check_size, tidy_title
from pcgrl.levels.level import Level

_COMMENT = re.compile(r"(?:;+|//+|#+(?= +\w))\s*(.*)")
_WORD = re.compile(r"[^\W\d_]{3,}")


def read(path: Path, lines: Sequence[Line], characters: str, game: str) -> Iterator[StoredLevel]:
    previous: StoredLevel | None = None
    for title, rows in _blocks(lines, characters):
        check_size(path, rows[0].number, len(rows[0].text), len(rows), walled=True)
        check_rows(path, rows, characters, game)
        level = StoredLevel([row.text for row in rows], tidy_title(title or ""), rows[0].number)
        same_width = previous and len(previous.rows[0]) == len(level.rows[0])
        if previous and title is None and same_width and len(previous.rows) != len(rows):
            raise BadFile(
                path,
                level.line - 1,
                "this blank line may lie inside a level or between two. Remove it, or put a ; on it to part them.",
            )
        yield (previous := level)


def _blocks(lines: Sequence[Line], characters: str) -> Iterator[tuple[str | None, list[Line]]]:
    """Each run of rows, with the last text above it."""
    title = None
    for filled, group in groupby(lines, lambda line: bool(line.text)):
        paragraph = [
            Line(line.number, line.text.lstrip()) if line.text[0].isspace() else line for line in group if filled
        ]
        # A line as wide as a row is a row, and so are three or more words of one width.
        words = Counter(len(text) for _, text in paragraph if " " not in text)
        widths = {len(text) for _, text in paragraph if not text.strip(characters) or words[len(text)] >= 3}
        rows: list[Line] = []
        for line in paragraph:
            text = _as_text(line.text, characters, widths, follows_row=bool(rows))
            if text is None:
                rows.append(line)
                continue
            if rows:
                yield title, rows
                rows = []
            title = text
        if rows:
            yield title, rows
            title = None


def _as_text(line: str, characters: str, widths: set[int], follows_row: bool) -> str | None:
    """What a title or comment says. None for a row, and for what may be a mistyped one, which is then refused."""
    if not line.strip(characters):
        return None
    if line[0] in ";/" and line[0] not in characters and (comment := _COMMENT.fullmatch(line)):
        return comment[1]
    if " " in line and any(word.strip(characters) for word in _WORD.findall(line)):
        return comment[1] if (comment := _COMMENT.fullmatch(line)) else line
    marks = line.replace(" ", "")
    mostly_tiles = 2 * sum(mark in characters for mark in marks) >= len(marks)
    return None if mostly_tiles or follows_row or len(line) in widths else line


def encode(level: Level) -> str:
    return "\n".join(level.rows) + "\n"


def encode_in_collection(level: Level, number: int) -> str:
    return f"; Level {number}\n{encode(level)}\n"
