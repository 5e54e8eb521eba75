"""Revising a file in which a level is some lines of text, among titles and notes."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pcgrl.levels.formats.puzzlescript.entries import PUZZLESCRIPT
from pcgrl.levels.formats.revising.boards import Boards
from pcgrl.levels.formats.revising.revision import Entry, Original, Revision
from pcgrl.levels.formats.stored import StoredLevel
from pcgrl.levels.formats.xsb import metrics_note

_OUR_NOTES = re.compile(r"^(?:; )?pcgrl game:", re.MULTILINE)
_METRICS = re.compile(r"^((?:; )?Metrics: ).*", re.MULTILINE)
_SOLUTION = re.compile(r"(\n; Solution: |\n\nSolution\n).*")


class _Block(NamedTuple):
    """A level's lines: its title, its rows, and its notes."""

    above: list[str]
    board: list[str]
    below: list[str]


class _Layout(NamedTuple):
    blocks: list[_Block]
    between: list[list[str]]
    """The lines before each block and after the last, which stay where they are. The first are the file's header."""


def revised(revision: Revision) -> Iterator[str]:
    boards, layout_of = Boards(revision), cache(_layout_of)
    header, *gaps, footer = layout_of(revision.original).between
    entries = revision.entries

    def lines_of(entry: Entry, by_cell: bool) -> list[str]:
        if not (entry.original and entry.stored and revision.has_own_text(entry)):
            return [*boards.title_lines(entry.title), *boards.whole(entry.rows, None)]
        above, board, below = layout_of(entry.original).blocks[entry.place]
        if entry.is_edited:
            changed = boards.with_changed_cells(board, entry.stored, entry.rows) if by_cell else None
            board, below = changed or boards.whole(entry.rows, board), _refreshed(below, entry, revision)
        return [*above, *board, *below]

    is_in_order = all(one.original is revision.original and one.place == at for at, one in enumerate(entries))
    for by_cell in (True, False):
        lines = list(header)
        for at, entry in enumerate(entries):
            gap = gaps[at - 1] if 0 < at <= len(gaps) else []
            # Levels that were parted only by their titles may now have none between them.
            lines += [*(gap or ([""] if at and not is_in_order else [])), *lines_of(entry, by_cell)]
        # The words between a PuzzleScript game's levels are the game's, and outlast them.
        spare = [line for gap in gaps[len(entries) - 1 :] if any(map(str.strip, gap)) for line in gap]
        yield "\n".join([*lines, *spare, *footer])


def _layout_of(original: Original) -> _Layout:
    lines = original.file.text.split("\n")
    boards = [range(level.line - 1, _end_of(level, lines)) for level in original.levels]
    if original.file.format is PUZZLESCRIPT:
        spans = boards
    else:
        ends = [0, *(board.stop for board in boards)]
        starts = [
            _start_of_title(lines, range(end, board.start), level.title)
            for end, board, level in zip(ends, boards, original.levels, strict=False)
        ]
        spans = []
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            while not lines[end - 1].strip():
                end -= 1
            spans.append(range(start, end))
    blocks = [
        _Block(lines[span.start : board.start], lines[board.start : board.stop], lines[board.stop : span.stop])
        for span, board in zip(spans, boards, strict=True)
    ]
    edges = [0, *(edge for span in spans for edge in (span.start, span.stop)), len(lines)]
    return _Layout(blocks, [lines[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)])


def _end_of(level: StoredLevel, lines: Sequence[str]) -> int:
    if level.last_line:
        return level.last_line
    end, rows = level.line - 1, len(level.rows) + 2 * level.border
    while rows and end < len(lines):
        rows, end = rows - bool(lines[end].strip()), end + 1
    return end


def _start_of_title(lines: Sequence[str], gap: range, title: str) -> int:
    """The first line of `gap` that belongs to the level below it, and not to the header or the level above."""

    def is_of_title(line: str) -> bool:
        words = " ".join(line.split()).lstrip(";#/ ").strip("'\"")
        return bool(title and words) and (words in title or title in words)

    end = gap.stop
    while end > gap.start and not lines[end - 1].strip():
        end -= 1
    start = end
    while start > gap.start and lines[start - 1].strip():
        start -= 1
    titled = [at for at in range(start, end) if is_of_title(lines[at])]
    if start > gap.start:
        return start if titled or end == gap.stop else gap.stop
    # The paragraph starts the file, or touches the level above.
    is_that_levels = gap.start > 0 and end < gap.stop
    if not titled or is_that_levels:
        return gap.stop
    first = titled[-1]
    while first - 1 in titled:
        first -= 1
    return first


def _refreshed(notes: list[str], entry: Entry, revision: Revision) -> list[str]:
    """The notes below an edited level, with its new metrics and solution in place of those that pcgrl wrote."""
    text = "\n".join(notes)
    if not _OUR_NOTES.search(text):
        return notes
    level = revision.measure(entry.rows)
    text = _METRICS.sub(lambda found: found[1] + metrics_note(level), text)
    return _SOLUTION.sub(lambda found: found[1] + level.moves if level.moves else "", text).split("\n")
