"""pcgrl's text format: a character for each tile and a line for each row, with blank lines or titles between levels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, pairwise
from pathlib import Path

from pcgrl.levels.formats.format import SAMPLED_LINES, Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.prose import FENCE, are_two_rows, is_scrap, looks_like_row
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel, TooLarge, check_rows, check_size, tidy_title
from pcgrl.levels.level import SIZE_LIMIT, Legend

_COMMENT = re.compile(r"(?:;+|//+|#+(?= +\w))\s*(.*)")
# A note that anyone may write, and the heading of a level that `generate` prints.
_GAME_NOTE = re.compile(r"^[ \t]*;[ \t]*(?:pcgrl game:|[0-9]+: seed [0-9]+, game) *([\w-]{1,60})", re.MULTILINE)
MAX_JOINED_FILES = 200
_LETTERS = re.compile(r"[^\W\d_]{3,}")


def read(path: Path, lines: Sequence[Line], characters: str, game: str) -> Iterator[StoredLevel]:
    previous: StoredLevel | None = None
    for title, rows in _blocks(path, lines, characters):
        check_size(path, rows[0].number, len(rows[0].text), len(rows), walled=True)
        check_rows(path, rows, characters, game)
        level = StoredLevel([row.text for row in rows], tidy_title(title), rows[0].number)
        same_width = previous and len(previous.rows[0]) == len(level.rows[0])
        if previous and title is None and same_width and len(previous.rows) != len(rows):
            cause = "this blank line may lie inside a level or between two. Remove it, or put a ; on it to part them."
            raise BadFile(path, level.line - 1, cause)
        yield level
        previous = level


def read_own(source: Source, legend: Legend, blank: str) -> Iterator[StoredLevel]:
    """Read levels in the game's own characters, or in any symbols that its PuzzleScript legend has for its tiles."""
    characters = legend.characters + blank
    others = {
        spelling: ours
        for symbol, ours in legend.symbols.get("puzzlescript", {}).items()
        for spelling in (symbol, symbol.swapcase())
        if len(spelling) == 1 and spelling not in characters
    }
    levels, to_ours = read(source.path, source.lines, characters + "".join(others), legend.name), str.maketrans(others)
    return (replace(one, rows=[row.translate(to_ours) for row in one.rows]) for one in levels) if others else levels


def _blocks(path: Path, lines: Sequence[Line], characters: str) -> Iterator[tuple[str | None, list[Line]]]:
    """Each run of rows, with the last line of text above it as its title."""
    title, text_lines = None, 0
    for filled, group in groupby(lines, lambda line: bool(line.text)):
        if not filled:
            continue
        paragraph = (Line(line.number, line.text.lstrip()) if line.text[0].isspace() else line for line in group)
        start = list(islice(paragraph, SAMPLED_LINES))
        # A line as wide as a row is a row, and so are three or more words of one width, or two that are no title.
        lengths = Counter(len(text) for _, text in start)
        words = Counter(len(text) for _, text in start if " " not in text)
        widths = {len(text) for _, text in start if not text.strip(characters) or words[len(text)] >= 3}
        unknown = {line for pair in pairwise(start) if _are_rows_of_unknown_tiles(*pair, characters) for line in pair}
        rows: list[Line] = []
        for line in chain(start, paragraph):
            text = _as_text(line.text, characters, widths, bool(rows), lengths[len(line.text)] > 1)
            if text is None or line in unknown:
                rows.append(line)
                if len(rows) > SAMPLED_LINES:
                    limit = f"a level's width and height must be {SIZE_LIMIT}"
                    raise TooLarge(path, rows[0].number, f"{limit}, but this has over {SAMPLED_LINES:,} rows.")
                continue
            if rows:
                yield title, rows
                rows, text_lines = [], 0
            title, text_lines = text, text_lines + 1
            if text_lines > SAMPLED_LINES:
                raise BadFile(path, line.number, f"the {SAMPLED_LINES:,} lines above hold no level.")
        if rows:
            yield title, rows
            title, text_lines = None, 0


def _are_rows_of_unknown_tiles(above: Line, below: Line, characters: str) -> bool:
    texts = above.text, below.text
    return all(text.strip(characters) and not _COMMENT.match(text) for text in texts) and are_two_rows(*texts)


def _as_text(line: str, characters: str, widths: set[int], follows_row: bool, is_in_grid: bool) -> str | None:
    """The text of a title or comment. None for a row, or what may be a mistyped row, which is refused later."""
    if not line.strip(characters):
        return None
    if FENCE.fullmatch(line):
        return ""
    comment, as_wide, first = _COMMENT.fullmatch(line), len(line) in widths, line.split()[0]
    if comment and line[0] != "#" and (line[0] not in characters or " " in line[:3]):
        is_mistyped = as_wide and comment[1] and " " not in line and not comment[1].strip(characters)
        return None if is_mistyped else comment[1]
    marks = line.replace(" ", "")
    tiles = sum(mark in characters for mark in marks)
    if " " in line and any(word.strip(characters) for word in _LETTERS.findall(line)):
        # Words may also stand after a row, or inside one.
        starts_with_row = len(first) in widths if widths else len(set(first)) > 1 and not first.isalnum()
        is_framed = follows_row and line[0] in characters and line[-1] in characters
        if starts_with_row and len(first) > 1 and not first.strip(characters) and (follows_row or not comment):
            return None
        if as_wide and (is_framed or 2 * tiles > len(marks)):
            return None
        return comment[1] if comment else line
    is_row = 2 * tiles >= len(marks) or follows_row or as_wide or looks_like_row(line, is_in_grid) or is_scrap(line)
    return None if is_row else line


def _parse(source: Source) -> Contents:
    notes = list(_GAME_NOTE.finditer(source.text))
    whole = Contents(partial(read_own, source), [note[1] for note in notes])
    firsts = [next(group) for _, group in groupby(notes, lambda note: note[1].removesuffix("_ctrl"))]
    if not 1 < len(firsts) <= MAX_JOINED_FILES:
        return whole
    # If a level lies above the first note, each note may be of the level above it.
    if not all(_COMMENT.match(line) for line in map(str.strip, source.text[: notes[0].start()].split("\n")) if line):
        return whole
    # Files of several games were joined. Each part is read with blank lines for those above, to keep its numbers.
    starts, parts = [0, *(note.start() for note in firsts[1:]), len(source.text)], []
    for note, (start, end) in zip(firsts, pairwise(starts), strict=True):
        above = source.text.count("\n", 0, start)
        part = replace(source, text="\n" * above + source.text[start:end])
        parts.append(Contents(partial(read_own, part), [note[1]], above + 1))
    return whole._replace(parts=parts)


def as_lines(rows: Sequence[str]) -> str:
    return "\n".join(rows) + "\n"


def _encoder(to: Destination) -> Encoder:
    if to.is_collection:
        return Encoder(lambda level, number: f"; {to.title(number) or f'Level {number}'}\n{as_lines(level.rows)}\n")
    return Encoder(lambda level, _: as_lines(level.rows))


TXT = Format("txt", (".txt",), parse=_parse, encoder=_encoder, holds_many=True)
