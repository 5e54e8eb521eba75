"""A collection of XSB boards: telling the boards from the notes between them, and finding their titles."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, takewhile
from pathlib import Path

from pcgrl.levels.formats.format import SAMPLED_LINES, Source
from pcgrl.levels.formats.prose import are_two_rows, is_phrase, is_title, looks_like_row, words_in
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel
from pcgrl.levels.formats.text import read_own
from pcgrl.levels.formats.xsb.board import RUN_MARKS, SYMBOLS, WALL, OpenWall, closed_rows, read_board
from pcgrl.levels.level import Legend

_MAX_BLANK_LINES, _SAMPLED_BOARDS = 8, 1000
_TITLE = re.compile(r"[;\s]*title\s*:(.*)", re.IGNORECASE)
_NOTE = re.compile(r"[;\s]*\w[\w -]{0,30}:")
_MOVES = re.compile(r"[lurdLURD][lurdLURD0-9()\[\]{}* ]*")
_COMMENT = re.compile(r"\s*(;|::|//)")
_COMMENT_OR_MOVES = re.compile(_COMMENT.pattern + r"|[0-9()\[\]{}* ]*[lurdLURD][lurdLURD0-9()\[\]{}* ]*$")
_PLAYER = re.compile("[@+p]")
_PIECE = re.compile(r"\$|(?<!\w)@")


def is_dialect(source: Source, legend: Legend, blank: str) -> bool:
    """Whether a .txt file is XSB: it has Boxoban's numbers, other symbols, run lengths or ragged rows."""
    start = source.lines[:SAMPLED_LINES]
    boards = [line.text for line in start if is_board_row(line.text, blank)]
    if not boards:
        return False
    indents = {len(board) - len(board.lstrip()) for board in boards}
    spelt_otherwise = any(board.lstrip().strip(legend.characters + blank) for board in boards)
    preamble = takewhile(lambda text: text != boards[0], (line.text for line in start))
    if len(indents) > 1 or spelt_otherwise or "; 0" in preamble:
        return True
    walls_every_row = all(WALL in text for _, text in source.lines if text and not text.strip(SYMBOLS + blank))
    ours, theirs = read_own(source, legend, blank), islice(read(source, legend, blank), _SAMPLED_BOARDS)
    return walls_every_row and not _succeeds(ours) and _succeeds(theirs)


def _succeeds(levels: Iterator[StoredLevel]) -> bool:
    try:
        return sum(1 for _ in levels) > 0
    except BadFile:
        return False


def read(source: Source, legend: Legend, blank: str) -> Iterator[StoredLevel]:
    boards: list[list[Line]] = []
    gaps: list[list[str]] = [[]]
    for is_board, block in _blocks(source.path, source.lines, legend, blank):
        is_ruler = len(block) == 1 and not block[0].text.strip("# ")
        if not is_board:
            gaps[-1] += [line.text.strip() for line in block if not line.text.startswith("::")]
        elif not is_ruler:
            boards.append(block)
            gaps.append([])
    titles_follow = any(map(_TITLE.match, gaps[-1]))
    for index, board in enumerate(boards):
        title = _title(gaps[index], gaps[index + 1], index == 0, titles_follow)
        yield read_board(source.path, board, title, legend, blank)


def _blocks(path: Path, lines: Sequence[Line], legend: Legend, blank: str) -> list[tuple[bool, list[Line]]]:
    """Split lines into boards and the text between them. A blank line that cuts a wall open is inside its board."""

    def is_open(board: list[Line]) -> bool:
        try:
            closed_rows(path, board, legend, blank, enclosed="@$.+*")
        except OpenWall:
            return True
        return False

    def is_one_board(above: list[Line], below: list[Line]) -> bool:
        blank_lines = below[0].number - above[0].number - len(above)
        players = sum(text.count(symbol) for _, text in above + below for symbol in "@+pP")
        return blank_lines <= _MAX_BLANK_LINES and players <= 1 and (is_open(above) or is_open(below))

    blocks: list[tuple[bool, list[Line]]] = []
    for is_board, group in groupby(zip(_board_lines(lines, blank), lines, strict=True), lambda pair: pair[0]):
        block = [line for _, line in group]
        follows_board = len(blocks) > 1 and not any(text for _, text in blocks[-1][1])
        if is_board and follows_board and is_one_board(blocks[-2][1], block):
            blocks[-2:] = [(True, blocks[-2][1] + block)]
        else:
            blocks.append((is_board, block))
    return blocks


def is_board_row(line: str, blank: str) -> bool:
    if line.strip(SYMBOLS + RUN_MARKS + blank) or line[-1:].isdigit():
        return False
    return WALL in line or (line.count("W") > 1 and line.endswith("W"))


def _board_lines(lines: Sequence[Line], blank: str) -> Iterator[bool]:
    """Whether each line belongs to a board. All that look like rows do, so that bad rows are refused, not skipped."""
    texts = ["", *(line.text for line in lines), ""]
    sure = [is_board_row(text, blank) for text in texts]
    scrap_widths = _scrap_widths(texts, sure)
    for at, text in enumerate(islice(texts, 1, len(texts) - 1), 1):
        if sure[at] or not text or _COMMENT.match(text):
            yield sure[at]
        elif scrap_widths[at] and (not is_title(text) or (len(text) in scrap_widths[at] and not is_phrase(text))):
            yield True
        else:
            boards = sure[at - 1] + sure[at + 1]
            yield not _COMMENT_OR_MOVES.match(text) and _is_stray_row(texts[at - 1], text, texts[at + 1], boards, blank)


def _scrap_widths(texts: list[str], sure: list[bool]) -> list[set[int]]:
    """For each line, the widths of its paragraph's rows if they have no player.

    Such rows may be a scrap of another game's map, which only happens to read as a board.
    """
    widths: list[set[int]] = []
    for _, group in groupby(zip(sure, texts, strict=True), lambda pair: bool(pair[1])):
        paragraph = list(group)
        rows = [text for is_board, text in paragraph if is_board]
        widths += [set() if _PLAYER.search("".join(rows)) else set(map(len, rows))] * len(paragraph)
    return widths


def _is_stray_row(above: str, text: str, below: str, boards: int, blank: str) -> bool:
    """Whether a line that is no valid row was meant as one. `boards` counts the board rows just above and below."""
    as_wide = [other for other in (above, below) if len(other) == len(text) and not _COMMENT_OR_MOVES.match(other)]
    marks, words = text.lstrip(" \t-_"), words_in(text)
    is_banner = " " in marks and any(len(word) > 2 for word in words) and not _PIECE.search(text)
    if marks.startswith(WALL) and text.count(WALL) > 1 and not is_banner and (boards or as_wide or not words):
        return True
    if not text.strip(SYMBOLS + blank) and (boards == 2 or _PIECE.search(text)):
        return True
    if not boards and any(are_two_rows(text, other) for other in as_wide):
        return True
    # Three words of one width are a map, whatever they spell.
    is_block = len(as_wide) == 2 and len(text) > 2 and not boards and " " not in above + text + below
    return (is_block and not _NOTE.match(text)) or looks_like_row(text, bool(as_wide))


def _title(before: list[str], after: list[str], is_first: bool, titles_follow: bool) -> str:
    """A board's title: its Title: note, or else the line or two above it."""
    if titles_follow and (found := next(filter(None, map(_TITLE.match, after)), None)):
        return found[1]
    paragraphs = [list(group) for filled, group in groupby(before, bool) if filled]
    # Text that touches only the board above is that board's.
    if not is_first and len(paragraphs) == 1 and before[0] and not before[-1]:
        paragraphs = []
    above = paragraphs[-1] if paragraphs else []
    if not titles_follow and (found := next(filter(None, map(_TITLE.match, above)), None)):
        return found[1]
    # Some collections put the title in one comment right below the board.
    below = list(takewhile(bool, after))
    if not above and len(below) == 1 and below[0].startswith(";"):
        above = below
    names = [text.lstrip(";# ").strip("'\"") for text in above if not _NOTE.match(text) and not _MOVES.fullmatch(text)]
    if len(names) <= 2:
        return " ".join(names)
    # A longer paragraph is a note, unless its last line touches the board.
    return names[-1] if before[-1] else ""
