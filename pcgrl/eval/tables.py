"""Rows as CSV, Markdown, LaTeX, HTML and terminal text, with users' text escaped for each."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

Rows = Sequence[Mapping[str, Any]]
"""At least one, all with the same keys. None is an empty cell."""

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi "
_GREEK += "pi rho sigma tau upsilon phi chi psi omega"
_MATHS = dict(zip("αβγδεζηθικλμνξπρστυφχψω", _GREEK.split(), strict=True)) | {"≤": "leq", "≥": "geq", "≈": "approx"}
_MATHS |= {letter.upper(): _MATHS[letter].capitalize() for letter in "γδθλξπσφψω"}
_LATEX |= {character: rf"\ensuremath{{\{name}}}" for character, name in _MATHS.items()}
# Beyond ASCII, what pdfLaTeX's default fonts can set: these, and letters with these accents.
_SET_AS_THEY_ARE = "ßæÆœŒøØłŁ±×÷°µ–—…→←‘’“”§©€£"  # noqa: RUF001
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"


def csv_text(rows: Rows) -> str:
    def as_text(value: Any) -> Any:
        """A spreadsheet would run a cell that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    text = io.StringIO()
    lines = [list(rows[0]), *(row.values() for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(as_text, line) for line in lines)
    return text.getvalue()


def plain_table(rows: Rows) -> str:
    return aligned(_cells(rows))


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def markdown_table(rows: Rows) -> str:
    head, *body = ([markdown_text(cell) for cell in line] for line in _cells(rows))
    return "".join(f"| {' | '.join(line)} |\n" for line in (head, ["---"] * len(head), *body))


def markdown_text(text: str) -> str:
    # Brackets alone, and an underscore within a word, mean nothing.
    return re.sub(r"[\\`*|<>&$~]|(?<=\])[(\[]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def latex_table(rows: Rows) -> str:
    """A tabular that needs the booktabs package."""
    head, *body = (" & ".join(_latex_text(cell) for cell in line) + r" \\" for line in _cells(rows))
    start = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    return "\n".join([start, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _latex_text(text: str) -> str:
    """Escape text so that it needs no LaTeX package. A character that the fonts lack is shown as in U+95A2."""

    def escaped(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        is_accented = character < "\u0180" and len(marks) == 1 and marks[0] in _ACCENTS and base.isascii()
        is_plain = character.isascii() or is_accented or character in _SET_AS_THEY_ARE
        return _LATEX.get(character, character if is_plain else f"{{[}}U+{ord(character):04X}]")

    # Else two hyphens or commas would be set as one sign.
    return re.sub(r"([-,])(?=\1)", r"\1{}", "".join(map(escaped, unicodedata.normalize("NFC", text))))


def html_table(rows: Rows) -> str:
    head, *body = _cells(rows)
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in head)]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in line) for line in body]
    return '<div class="wide"><table>' + "\n".join(f"<tr>{line}</tr>" for line in lines) + "</table></div>"


def _cells(rows: Rows) -> list[list[str]]:
    return [[_shown(value) for value in line] for line in (rows[0], *(row.values() for row in rows))]


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if type(value) is int:
        return f"{value:,}"
    return "" if value is None else one_line(str(value))


def one_line(text: str) -> str:
    """The text with a space in place of each control character."""
    return "".join(character if character.isprintable() else " " for character in text)
