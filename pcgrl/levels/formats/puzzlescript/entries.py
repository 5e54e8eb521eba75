"""Reading a game's LEVELS section, and writing a copy of the game with more levels at its end."""

import re
from functools import partial
from pathlib import Path
from typing import IO

from pcgrl.errors import InputError, PcgrlError
from pcgrl.files import MAX_TABLE_BYTES, is_file, read_as_saved, with_plain_lines
from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.puzzlescript.source import Drawn, drawn_levels, fold, is_puzzlescript, split_sections
from pcgrl.levels.formats.stored import BadFile, StoredLevel
from pcgrl.levels.level import Legend, Level, SavedText

NAME = "puzzlescript"


def game_in(path: Path) -> str | None:
    """The file's text as it was saved, if it is a PuzzleScript game."""
    try:
        text = read_as_saved(path, MAX_TABLE_BYTES)[0] if is_file(path) else ""
    except InputError:
        return None
    return text if is_puzzlescript(with_plain_lines(text)) else None


def levels_in(text: str) -> list[Drawn]:
    return [entry for entry in drawn_levels(split_sections(text, []).get("levels", [])) if entry]


def stored_level(level: Drawn, number: int, path: Path, legend: Legend, blank: str = "") -> StoredLevel:
    ours = {fold(symbol): character for symbol, character in legend.symbols[NAME].items()} | {blank: blank}
    for line in level.lines:
        if unknown := [symbol for symbol in fold(line.text) if symbol not in ours]:
            raise BadFile(path, line.number, f"{unknown[0]!r} is no tile of {legend.name}.")
    rows = ["".join(ours[symbol] for symbol in fold(row)) for row in level.rows]
    return StoredLevel(rows, f"level {number}", level.lines[0].number, last_line=level.lines[-1].number)


def _read(source: Source, legend: Legend, blank: str) -> list[StoredLevel]:
    try:
        levels = levels_in(source.text)
    except InputError as error:
        raise BadFile(source.path, None, str(error)) from None
    return [stored_level(level, number, source.path, legend, blank) for number, level in enumerate(levels, 1)]


def _encoder(to: Destination) -> Encoder:
    assert to.legend.puzzlescript
    theirs = {ord(character): symbol for symbol, character in reversed([*to.legend.symbols[NAME].items()])}

    def encode(level: Level, _number: int) -> str:
        note = f"({len(level.moves)} moves: {level.moves})\n" if level.moves else ""
        return "\n" + note + "".join(f"{row.translate(theirs)}\n" for row in level.rows)

    return Encoder(encode, finish=partial(_write_copy, to.legend.puzzlescript))


def _write_copy(game: SavedText, pieces: Path, file: IO[bytes]) -> None:
    """The game's own bytes come first, so its levels keep their numbers."""
    levels = pieces.read_text("utf-8")
    added = levels if game.text.endswith(("\n", "\r")) else f"\n{levels}"
    without_notes = re.sub(r"\(.*\)", "", levels)
    meant = [piece.split() for piece in without_notes.split("\n\n") if piece.strip()]
    read_back = [level.rows for level in levels_in(game.text + added)[len(levels_in(game.text)) :]]
    if read_back != meant:
        raise PcgrlError(
            "PuzzleScript would misread the new levels: the game ends inside a comment, or a row has only the symbol =."
        )
    line_end = re.search(r"\r*\n|\r", game.text)
    file.write((game.text + added.replace("\n", line_end[0] if line_end else "\n")).encode(game.encoding))


PUZZLESCRIPT = Format(
    NAME,
    (".txt",),
    needs="a PuzzleScript file",
    suits=lambda legend: legend.puzzlescript is not None,
    parse=lambda source: Contents(partial(_read, source)),
    recognises=lambda source: is_puzzlescript(source.text),
    encoder=_encoder,
    holds_many=True,
    file_each=False,
    if_asked=(".ps", ".pzl", ".puzzlescript"),
)
