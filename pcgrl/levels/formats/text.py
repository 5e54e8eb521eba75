"""Our text: a character a tile and a line a row, with blank lines or titles between levels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel, TooLarge, check_rows, check_size, tidy_title
from pcgrl.levels.level import SIZE_LIMIT, Level

# Bounds the work on a file that is no collection of levels.
_TELLING_LINES = 20_000
_COMMENT = re.compile(r"(?:;+|//+|#+(?= +\w))\s*(.*)")
_WORD = re.compile(r"[^\W\d_]{3,}")


def read(path: Path, lines: Sequence[Line], characters: str, game: str) -> Iterator[StoredLevel]:
    previous: StoredLevel | None = None
    for title, rows in _blocks(path, lines, characters):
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


def _blocks(path: Path, lines: Sequence[Line], characters: str) -> Iterator[tuple[str | None, list[Line]]]:
    """Each run of rows, with the last text above it."""
    title, text_lines = None, 0
    for filled, group in groupby(lines, lambda line: bool(line.text)):
        if not filled:
            continue
        paragraph = (Line(line.number, line.text.lstrip()) if line.text[0].isspace() else line for line in group)
        start = list(islice(paragraph, _TELLING_LINES))
        # A line as wide as a row is a row, and so are three or more words of one width.
        words = Counter(len(text) for _, text in start if " " not in text)
        widths = {len(text) for _, text in start if not text.strip(characters) or words[len(text)] >= 3}
        rows: list[Line] = []
        for line in chain(start, paragraph):
            text = _as_text(line.text, characters, widths, follows_row=bool(rows))
            if text is None:
                rows.append(line)
                if len(rows) > _TELLING_LINES:
                    cause = (
                        f"a level's width and height must be {SIZE_LIMIT}, but this has over {_TELLING_LINES:,} rows."
                    )
                    raise TooLarge(path, rows[0].number, cause)
                continue
            if rows:
                yield title, rows
                rows, text_lines = [], 0
            title, text_lines = text, text_lines + 1
            if text_lines > _TELLING_LINES:
                raise BadFile(path, line.number, f"the {_TELLING_LINES:,} lines above hold no level.")
        if rows:
            yield title, rows
            title, text_lines = None, 0


def _as_text(line: str, characters: str, widths: set[int], follows_row: bool) -> str | None:
    """What a title or comment says. None for a row, and for what may be a mistyped one, which is then refused."""
    if not line.strip(characters):
        return None
    if line[0] in ";/" and (line[0] not in characters or " " in line[:3]) and (comment := _COMMENT.fullmatch(line)):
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
