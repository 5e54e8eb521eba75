"""PuzzleScript games that a designer opens in the page. A copy of each is kept with the work, and joins the menu."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pcgrl.errors import InputError
from pcgrl.files import MAX_TABLE_BYTES, read_text, with_plain_lines, write_atomically
from pcgrl.games.catalog import is_script, load_game, name_for
from pcgrl.games.game import Game
from pcgrl.levels.formats.puzzlescript.source import PRELUDE, split_sections
from pcgrl.studio.messages import File
from pcgrl.studio.unpacking import base_name

FOLDER, SUFFIX = "games", ".txt"


def kept_scripts(work: Path) -> list[Path]:
    return sorted((work / FOLDER).glob(f"*{SUFFIX}"))


def keep_script(files: Sequence[File], own: Game, work: Path) -> Path | None:
    """Returns the copy, if the files are one PuzzleScript game that has other rules than the open game."""
    if len(files) > 1:
        return None
    with TemporaryDirectory() as folder:
        (path := Path(folder, name_for(Path(base_name(files[0].name))) + SUFFIX)).write_bytes(files[0].data)
        try:
            text = read_text(path, MAX_TABLE_BYTES)
        except InputError:
            return None
        if not is_script(text):
            return None
        try:
            if own.puzzlescript and _rules_of(with_plain_lines(own.puzzlescript.text)) == _rules_of(text):
                return None
            load_game(path)
        except InputError as error:
            raise InputError(str(error).replace(folder + os.sep, "")) from None
    write_atomically(copy := _place_for(work / FOLDER / path.name, text), files[0].data)
    return copy


def _place_for(usual: Path, text: str) -> Path:
    """A game replaces its own earlier version, but not a game of another title that had the same file name."""
    copy, number = usual, 1
    while copy.exists() and _title_of(read_text(copy, MAX_TABLE_BYTES)) != _title_of(text):
        number += 1
        copy = usual.with_stem(f"{usual.stem[:28]}_{number}")
    return copy


def _title_of(text: str) -> list[str]:
    return [line.text for line in split_sections(text, [])[PRELUDE] if line.text.lower().startswith("title")]


def _rules_of(text: str) -> list[str]:
    """A game's lines, but for its levels."""
    sections = split_sections(text, [])
    return [line.text for name, lines in sections.items() if name != "levels" for line in lines if line.text]
