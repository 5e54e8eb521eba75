"""Sokoban's XSB boards, and the two kinds of collection made of them: .sok and Boxoban."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from pcgrl.levels.cells import beside, cells_of, reached
from pcgrl.levels.formats.stored import (
    MAX_WALLED_SIDE,
    BadFile,
    Line,
    StoredLevel,
    check_rows,
    check_size,
    target_texts,
    tidy_title,
    with_wall,
    without_wall,
)
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend, Level
from pcgrl.validation import check_format_version

WALL, FLOOR, PIECES, STACKS = "#", "-", "@$.", ("*$.", "+@.")
NEEDS = "the tiles - # @ $ . of Sokoban"
MAX_RUN_NESTING = 16

_MAX_BLANK_LINES = 8
_SYMBOLS = "#-@$.*+ _WpPbB"
_OTHER_SPELLINGS = str.maketrans(" _WpPbB", "--#@+$*")
_RUN_MARKS = "0123456789()|"
_RUN = re.compile(r"([0-9]*)(.?)")
_WORD = re.compile(r"[^\W\d_]{3,}")
_TITLE = re.compile(r"[;\s]*title\s*:(.*)", re.IGNORECASE)
_NOTE = re.compile(r"[;\s]*\w[\w -]{0,30}:")
_MOVES = re.compile(r"[lurdLURD][lurdLURD0-9()\[\]{}* ]*")
_OUR_NOTE = re.compile(r"^(?:; )?pcgrl (game|format): (\S{1,40})\s*?$", re.MULTILINE)


class _OpenWall(BadFile):
    pass


def suits(legend: Legend) -> bool:
    tiles = set(legend.characters) - {stack[0] for stack in legend.stacks}
    return tiles == {WALL, FLOOR, *PIECES} and legend.wall == WALL and set(legend.stacks) <= set(STACKS)


def named_game(path: Path, text: str) -> str | None:
    notes = dict(_OUR_NOTE.findall(text))
    if notes.get("format", "").isdecimal():
        check_format_version(int(notes["format"]), LEVEL_FORMAT_VERSION, path)
    return notes.get("game")


def recognises(lines: Sequence[Line], blank: str) -> bool:
    """Whether a text file has what our own text never does: Boxoban's numbers, spaces for floor, or run lengths."""
    boards = [line.text for line in lines if _is_board(line.text, blank)]
    indents = {len(board) - len(board.lstrip()) for board in boards}
    spelt_otherwise = any(board.lstrip().strip("#-@$.*+" + blank) for board in boards)
    return len(indents) > 1 or spelt_otherwise or (bool(boards) and lines[0].text == "; 0")


def walls_every_row(lines: Sequence[Line], blank: str) -> bool:
    """Whether reading a text as boards would leave none of its rows out."""
    return all(WALL in text for _, text in lines if text and not text.strip(_SYMBOLS + blank))


def read(path: Path, lines: Sequence[Line], legend: Legend, blank: str) -> Iterator[StoredLevel]:
    boards: list[list[Line]] = []
    gaps: list[list[str]] = [[]]
    for is_board, block in _blocks(path, lines, legend, blank):
        is_ruler = len(block) == 1 and not block[0].text.strip("# ")
        if not is_board:
            gaps[-1] += [line.text.strip() for line in block if not line.text.startswith("::")]
        elif not is_ruler:
            boards.append(block)
            gaps.append([])
    titles_follow = any(map(_TITLE.match, gaps[-1]))
    for index, board in enumerate(boards):
        title = _title(gaps[index], gaps[index + 1], index == 0, titles_follow)
        level = StoredLevel(_rows(path, board, legend, blank), tidy_title(title), board[0].number)
        yield without_wall(level, WALL)


def _blocks(path: Path, lines: Sequence[Line], legend: Legend, blank: str) -> list[tuple[bool, list[Line]]]:
    """Boards and the text between them. A blank line that cuts a board's wall open lies inside that board."""

    def is_open(board: list[Line]) -> bool:
        try:
            _rows(path, board, legend, blank, enclosed="@$.+*")
        except _OpenWall:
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
    if line.strip(_SYMBOLS + _RUN_MARKS + blank) or line[-1:].isdigit():
        return False
    return WALL in line or (line.count("W") > 1 and line.endswith("W"))


def _board_lines(lines: Sequence[Line], blank: str) -> list[bool]:
    """Which lines belong to boards. Mistyped rows do, so that they are refused rather than taken for notes."""
    sure = [False, *(_is_board(line.text, blank) for line in lines), False]
    flags = []
    for before, is_board, after, (_, text) in zip(sure, sure[1:], sure[2:], lines, strict=False):
        if not is_board and (before or after):
            mistyped = text.lstrip(" \t-_").startswith(WALL) and text.count(WALL) > 1 and not _WORD.search(text)
            without_walls = before and after and bool(text) and not text.strip(_SYMBOLS + blank)
            is_board = mistyped or without_walls
        flags.append(is_board)
    return flags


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


def _rows(path: Path, board: list[Line], legend: Legend, blank: str, enclosed: str = "@$.+") -> list[str]:
    """A rectangle, in which all that lies outside the walls is wall. A crate on a target may be part of a wall."""
    rows: list[Line] = []
    for number, text in board:
        rows += [Line(number, row.rstrip()) for row in _expand(path, number, text).removesuffix("|").split("|")]
        if len(rows) > MAX_WALLED_SIDE:
            raise BadFile(path, number, f"the board has more than {MAX_WALLED_SIDE} rows.")
    indent = min(len(row) - len(row.lstrip(" ")) for _, row in rows if row)
    width = max(len(row) for _, row in rows) - indent
    check_size(path, rows[0].number, width, len(rows), walled=True)
    rows = [Line(number, row[indent:].ljust(width).translate(_OTHER_SPELLINGS)) for number, row in rows]
    check_rows(path, rows, legend.characters + blank, legend.name)

    padded = with_wall([row.text for row in rows], FLOOR)
    cells = [list(row.text) for row in rows]
    outside = reached(np.array([list(row) for row in padded]) == FLOOR, [(0, 0)])
    for x, y in cells_of(outside | beside(outside)):
        if padded[y][x] in enclosed:
            cause = f"the wall is not closed: {padded[y][x]!r} in column {x + indent} can be reached from outside."
            raise _OpenWall(path, rows[y - 1].number, cause)
        if padded[y][x] == FLOOR and 0 < x <= width and 0 < y <= len(rows):
            cells[y - 1][x - 1] = WALL
    return ["".join(row) for row in cells]


def _expand(path: Path, number: int, text: str) -> str:
    """A line without its run lengths: 2(#-)3# is #-#-###."""
    if not any(mark in text for mark in _RUN_MARKS[:-1]):
        return text
    too_large = BadFile(path, number, f"the run lengths make a board larger than {MAX_WALLED_SIDE} a side.")
    limit = MAX_WALLED_SIDE * (MAX_WALLED_SIDE + 1)
    done = ""
    open_groups: list[tuple[str, int]] = []
    for digits, symbol in _RUN.findall(text):
        if len(digits) > 6:
            raise too_large
        times = int(digits or 1)
        if times == 0 or (digits and symbol in ("", ")")):
            raise BadFile(path, number, f"the run length {digits} repeats nothing.")
        if symbol == "(":
            open_groups.append((done, times))
            done = ""
            if len(open_groups) > MAX_RUN_NESTING:
                raise BadFile(path, number, f"brackets may nest {MAX_RUN_NESTING} deep.")
            continue
        if symbol == ")":
            if not open_groups:
                raise BadFile(path, number, "a ) has no ( before it.")
            symbol, (done, times) = done, open_groups.pop()
        if len(done) + len(symbol) * times > limit:
            raise too_large
        done += symbol * times
    if open_groups:
        raise BadFile(path, number, "a ( is not closed.")
    return done


def _board(level: Level) -> str:
    return "\n".join(with_wall(level.rows, WALL)).replace(FLOOR, " ") + "\n"


def _notes(level: Level) -> list[str]:
    metrics = {name: "unknown" if value is None else value for name, value in level.metrics.items()}
    notes = {
        "pcgrl format": LEVEL_FORMAT_VERSION,
        "pcgrl game": level.game,
        "Seed": level.seed,
        "Targets": " ".join(f"{name}={target}" for name, target in target_texts(level.targets).items()),
        "Metrics": " ".join(f"{name}={value}" for name, value in metrics.items()),
    }
    return [f"{key}: {value}" for key, value in notes.items() if value not in (None, "")]


def encode_xsb(level: Level, number: int) -> str:
    notes = _notes(level) + ([f"Solution: {level.moves}"] if level.moves else [])
    return f"; Level {number}\n\n{_board(level)}" + "".join(f"; {note}\n" for note in notes) + "\n"


def encode_sok(level: Level, number: int) -> str:
    solution = f"Solution\n{level.moves}\n\n" if level.moves else ""
    return f"Level {number}\n\n{_board(level)}" + "\n".join(_notes(level)) + f"\n\n{solution}"


def encode_boxoban(level: Level, number: int) -> str:
    return f"; {number - 1}\n{_board(level)}\n"
