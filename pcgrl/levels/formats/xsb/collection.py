"""A collection of XSB boards: telling the boards from the notes between them, and finding their titles."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from pcgrl.levels.formats.format import TELLING_LINES, Source
from pcgrl.levels.formats.prose import looks_like_row, words_in
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel
from pcgrl.levels.formats.text import read_own
from pcgrl.levels.formats.xsb.board import RUN_MARKS, SYMBOLS, WALL, OpenWall, closed_rows, read_board
from pcgrl.levels.level import Legend

_MAX_BLANK_LINES, _TELLING_BOARDS = 8, 1000
_TITLE = re.compile(r"[;\s]*title\s*:(.*)", re.IGNORECASE)
_NOTE = re.compile(r"[;\s]*\w[\w -]{0,30}:")
_MOVES = re.compile(r"[lurdLURD][lurdLURD0-9()\[\]{}* ]*")
_NEVER_A_ROW = re.compile(r"\s*(;|::|//|[0-9()\[\]{}* ]*[lurdLURD][lurdLURD0-9()\[\]{}* ]*$)")
_PLAYER = re.compile("[@+p]")
_PIECE = re.compile(r"\$|(?<!\w)@")


def is_dialect(source: Source, legend: Legend, blank: str) -> bool:
    """Whether a text has what our own never does: Boxoban's numbers, other symbols, run lengths or ragged rows."""
    start = source.lines[:TELLING_LINES]
    boards = [line.text for line in start if _is_board(line.text, blank)]
    if not boards:
        return False
    indents = {len(board) - len(board.lstrip()) for board in boards}
    spelt_otherwise = any(board.lstrip().strip(legend.characters + blank) for board in boards)
    if len(indents) > 1 or spelt_otherwise or start[0].text == "; 0":
        return True
    walls_every_row = all(WALL in text for _, text in source.lines if text and not text.strip(SYMBOLS + blank))
    ours, theirs = read_own(source, legend, blank), islice(read(source, legend, blank), _TELLING_BOARDS)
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
    """Boards and the text between them. A blank line that cuts a board's wall open lies inside that board."""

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


def _is_board(line: str, blank: str) -> bool:
    if line.strip(SYMBOLS + RUN_MARKS + blank) or line[-1:].isdigit():
        return False
    return WALL in line or (line.count("W") > 1 and line.endswith("W"))


def _board_lines(lines: Sequence[Line], blank: str) -> Iterator[bool]:
    """Which lines belong to boards. All that look like rows do, so that they are refused and not taken for notes."""
    texts = ["", *(line.text for line in lines), ""]
    sure = [_is_board(text, blank) for text in texts]
    # Rows without a player may be a scrap of another game's map, which only happens to read as a board.
    scrap_widths: list[set[int]] = []
    for _, group in groupby(zip(sure, texts, strict=True), lambda pair: bool(pair[1])):
        paragraph = list(group)
        rows = [text for is_board, text in paragraph if is_board]
        scrap_widths += [set() if _PLAYER.search("".join(rows)) else set(map(len, rows))] * len(paragraph)
    for at, text in enumerate(islice(texts, 1, len(texts) - 1), 1):
        if sure[at] or not text or _NEVER_A_ROW.match(text):
            yield sure[at]
            continue
        sides, marks = (at - 1, at + 1), text.lstrip(" \t-_")
        as_wide = [side for side in sides if len(texts[side]) == len(text) and not _NEVER_A_ROW.match(texts[side])]
        boards = sum(sure[side] for side in sides)
        is_banner = " " in marks and any(len(word) > 2 for word in words_in(text)) and not _PIECE.search(text)
        is_walled = marks.startswith(WALL) and text.count(WALL) > 1 and not is_banner
        only_symbols = not text.strip(SYMBOLS + blank)
        is_one_word = " " not in text and not _NOTE.match(text)
        yield bool(
            (is_walled and (boards or as_wide or not words_in(text)))
            or (only_symbols and (boards == 2 or _PIECE.search(text)))
            or (is_one_word and len(text) in scrap_widths[at])
            or (is_one_word and len(text) > 2 and not boards and sum(" " not in texts[side] for side in as_wide) == 2)
            or looks_like_row(text, bool(as_wide))
        )


def _title(before: list[str], after: list[str], is_first: bool, titles_follow: bool) -> str:
    """From a Title: note, or else the line or two above the board."""
    if titles_follow and (found := next(filter(None, map(_TITLE.match, after)), None)):
        return found[1]
    paragraphs = [list(group) for filled, group in groupby(before, bool) if filled]
    # Text that touches only the board above is that board's.
    if not is_first and len(paragraphs) == 1 and before[0] and not before[-1]:
        paragraphs = []
    above = paragraphs[-1] if paragraphs else []
    if not titles_follow and (found := next(filter(None, map(_TITLE.match, above)), None)):
        return found[1]
    if not above and after[:1] and after[0].startswith(";") and not any(after[1:2]):
        above = after[:1]
    names = [text.lstrip(";# ").strip("'\"") for text in above if not _NOTE.match(text) and not _MOVES.fullmatch(text)]
    return " ".join(names if len(names) <= 2 else names[-1:] if before[-1] else [])
