"""A PuzzleScript file as numbered lines without comments, by section, and the levels that they draw."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pcgrl.errors import InputError
from pcgrl.files import with_plain_lines

MOST_CHARACTERS = 2_000_000
FEWEST_HEADINGS = 3
PRELUDE = "prelude"
SECTIONS = ("objects", "legend", "sounds", "collisionlayers", "rules", "winconditions", "levels")

_HEADING = re.compile(rf"({'|'.join(SECTIONS)})(?!\w)", re.IGNORECASE)
_MESSAGE = re.compile(r"message", re.IGNORECASE)
_ENDS_IN_MESSAGE = re.compile(r"->.*?(?<![^\s\]>|])message(?!\w)", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str
    """Empty for a blank line. A line with only a comment is left out altogether."""

    def mistake(self, cause: str) -> InputError:
        return InputError(f"line {self.number}: {cause}")

    def warning(self, cause: str) -> str:
        return f"line {self.number}: {cause}"


class Drawn(NamedTuple):
    """A level, as the lines that draw it."""

    lines: list[Line]

    @property
    def rows(self) -> list[str]:
        """A row that is too short goes on with its last symbol."""
        width = max(len(line.text) for line in self.lines)
        return [line.text.ljust(width, line.text[-1]) for line in self.lines]


def is_puzzlescript(text: str) -> bool:
    """Whether it has several of the headings. A game with a heading misspelt is then still told of its mistake."""
    pattern = rf"^[ \t]*({'|'.join(SECTIONS)})[ \t]*(?:\(.*)?$"
    headings = re.findall(pattern, text[:MOST_CHARACTERS], re.IGNORECASE | re.MULTILINE)
    return len({heading.lower() for heading in headings}) >= FEWEST_HEADINGS


def fold(text: str) -> str:
    """Names and symbols ignore case. Unlike `lower`, this keeps a row's length."""
    return text.lower() if text.isascii() else "".join(letter.lower()[0] for letter in text)


def split_sections(text: str, warnings: list[str]) -> dict[str, list[Line]]:
    """The lines of the prelude, and of each section that the file has. A row of = is an ornament."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"it has more than {MOST_CHARACTERS:,} characters, which is the limit for PuzzleScript.")
    sections: dict[str, list[Line]] = {PRELUDE: []}
    section, depth, opened = PRELUDE, 0, 0
    for number, written in enumerate(with_plain_lines(text).split("\n"), 1):
        is_blank, opened = not depth and not written.strip(), opened if depth else number
        kept, depth, oddities = _without_comments(written, depth, section)
        line = Line(number, kept.strip())
        warnings.extend(map(line.warning, dict.fromkeys(oddities)))
        if section != "levels" and (heading := _HEADING.match(line.text)):
            section = heading[1].lower()
            _check_heading(line, section, sections)
            sections[section] = []
        elif is_blank or line.text.strip("= \t"):
            sections[section].append(line)
    if depth:
        warnings.append(
            f"line {opened}: a comment starts here and is never closed, so the rest of the file is ignored."
        )
    return sections


def drawn_levels(lines: Sequence[Line]) -> Iterator[Drawn | None]:
    """Each entry of the LEVELS section, with None for a message."""
    rows: list[Line] = []
    for line in (*lines, Line(0, "")):
        is_message = _MESSAGE.match(line.text)
        if line.text and not is_message:
            rows.append(line)
            continue
        if rows:
            yield Drawn(rows)
            rows = []
        if is_message:
            yield None


def _check_heading(line: Line, section: str, earlier: Collection[str]) -> None:
    if section in earlier:
        raise line.mistake(f"there is a {section.upper()} section already.")
    if section != (expected := SECTIONS[len(earlier) - 1]):
        raise line.mistake(f"{expected.upper()} has to come before {section.upper()}, even if it is empty.")
    if line.text[len(section) :].strip("= \t"):
        raise line.mistake(f"the heading {section.upper()} has to be alone on its line, and cannot be a name.")


def _without_comments(written: str, depth: int, section: str) -> tuple[str, int, list[str]]:
    """Comments are in brackets, which nest and may span lines. `depth` is how many are open, before and after.

    It also returns what there is to warn of.
    """
    kept, has_ended, oddities = "", False, []
    for piece in re.split(r"([()])", written):
        if piece in ("(", ")") and not depth and _is_free_text(kept.lstrip(), section):
            break
        if piece == "(":
            depth, has_ended = depth + 1, has_ended or (section == "rules" and bool(kept.strip()))
        elif piece == ")" and depth:
            depth -= 1
        elif piece == ")":
            oddities.append("a `)` closes no comment, and is ignored.")
        elif not depth and not has_ended:
            kept += piece
        elif not depth and piece.strip():
            oddities.append("a rule ends at its first comment, so what follows that is ignored.")
    return kept, depth, oddities


def _is_free_text(start: str, section: str) -> bool:
    """Whether the rest of a line that starts so is shown to the player, brackets and all."""
    if section == "rules":
        return bool(_ENDS_IN_MESSAGE.search(start))
    return section == "levels" and bool(_MESSAGE.match(start))
