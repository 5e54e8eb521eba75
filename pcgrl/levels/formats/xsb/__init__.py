"""XSB, the notation of crate-pushing puzzles, and the two kinds of collection made of it: .sok and Boxoban."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.stored import check_version, target_texts, with_wall
from pcgrl.levels.formats.symbol_table import SymbolTable
from pcgrl.levels.formats.text import as_lines
from pcgrl.levels.formats.xsb import collection
from pcgrl.levels.formats.xsb.board import FLOOR, WALL, outlined, suits
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Level

_OUR_NOTE = re.compile(r"^(?:; )?pcgrl (game|format): (\S{1,40})\s*?$", re.MULTILINE)


def _parse(source: Source) -> Contents:
    notes = dict.fromkeys(_OUR_NOTE.findall(source.text))
    for version in (value for key, value in notes if key == "format" and value.isdecimal()):
        check_version(source.path, None, int(version))
    return Contents(partial(collection.read, source), [value for key, value in notes if key == "game"])


def _encoder(layout: Callable[[str, Level, int, str], str], to: Destination, is_shaped: bool = True) -> Encoder:
    """An encoder of boards. `layout` puts the text around a board, and `is_shaped` drops walls outside its outline."""
    table = SymbolTable(to.legend, "xsb")

    def encode(level: Level, number: int) -> str:
        rows = with_wall(table.encoded(level.rows), WALL)
        board = as_lines(outlined(rows) if is_shaped else rows).replace(FLOOR, " ")
        return layout(board, level, number, to.title(number))

    return Encoder(encode)


def metrics_note(level: Level) -> str:
    return " ".join(f"{name}={'unknown' if value is None else value}" for name, value in level.metrics.items())


def _notes(level: Level) -> list[str]:
    notes = {
        "pcgrl format": LEVEL_FORMAT_VERSION,
        "pcgrl game": level.game,
        "Seed": level.seed,
        "Targets": " ".join(f"{name}={target}" for name, target in target_texts(level.targets).items()),
        "Metrics": metrics_note(level),
    }
    return [f"{key}: {value}" for key, value in notes.items() if value not in (None, "")]


def _with_comments(board: str, level: Level, number: int, title: str) -> str:
    notes = _notes(level)
    if level.moves:
        notes.append(f"Solution: {level.moves}")
    return f"; {title or f'Level {number}'}\n\n{board}" + "".join(f"; {note}\n" for note in notes) + "\n"


def _with_notes(board: str, level: Level, number: int, title: str) -> str:
    solution = f"Solution\n{level.moves}\n\n" if level.moves else ""
    # A title on a line of its own could be taken for a row.
    notes = [*([f"Title: {title}"] if title else []), *_notes(level)]
    return f"Level {number}\n\n{board}{as_lines(notes)}\n{solution}"


XSB = Format(
    "xsb",
    (".xsb",),
    needs="the tiles of a crate-pushing puzzle, given in symbols.xsb",
    suits=suits,
    parse=_parse,
    is_dialect=collection.is_dialect,
    encoder=partial(_encoder, _with_comments),
    holds_many=True,
    carries_details=True,
)
_SHARING_ITS_READER = replace(XSB, is_dialect=lambda *_: False, file_each=False)
SOK = replace(_SHARING_ITS_READER, name="sok", suffixes=(".sok",), encoder=partial(_encoder, _with_notes))
BOXOBAN = replace(
    _SHARING_ITS_READER,
    name="boxoban",
    suffixes=(".txt",),
    encoder=partial(_encoder, lambda board, _, number, _title: f"; {number - 1}\n{board}\n", is_shaped=False),
    carries_details=False,
)
