"""Telling a title or note from a row of a map whose tiles are unknown, so that no row is skipped as a title."""

import re
from itertools import pairwise

FENCE = re.compile(r"```\w*")
"""A Markdown code fence, which surrounds levels that were pasted from a chat."""
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_THRICE = re.compile(r"(.)\1\1")
_JOINED_NAMES = re.compile(r"([A-Z][a-z]{2,}){2,}")
_RULER = "-=_*+|:"
# Short titles with no word in them: a number such as 12, #1-10 or L3, a Roman numeral, initials, or a quotation.
_LABEL = re.compile(r"""(\D{0,3}\d{1,4}){1,3}\D{0,2}|C?L?X{0,3}(IX|IV|V?I{0,3})\.?|([A-Z]\.){2,3}|['"].*['"]""")


def words_in(text: str) -> list[str]:
    """The runs of letters that a person might say, unlike SSS or WWFOFWW."""
    return [
        word
        for word in _LETTERS.findall(text)
        if word.istitle()
        or not word.isascii()
        or (re.search("[aeiouy]", word.lower()) and not _THRICE.search(word) and 2 * len(set(word)) > len(word))
    ]


def is_title(text: str) -> bool:
    """Whether a line has a word, or is a label or a ruler."""
    marks = "".join(text.split())
    return bool(words_in(text) or not marks.strip(_RULER) or _LABEL.fullmatch(marks) or FENCE.fullmatch(marks))


def looks_like_row(text: str, is_in_grid: bool) -> bool:
    """Whether a line looks like a row of a map. `is_in_grid` says whether a line that touches it is as wide."""
    parts = text.split()
    marks = "".join(parts)
    if len(parts) > 1 and "  " in text.strip():
        return not is_title(text) and not re.search("[0-9]", text)
    is_spaced_out = len(marks) == len(parts) > 2
    if (len(parts) > 1 and not is_spaced_out) or len(marks) < 2:
        return False
    if words := words_in(marks):
        return is_in_grid and 2 * sum(map(len, words)) < len(marks)
    if is_title(marks):
        return is_in_grid and marks.isdigit() and len(text) > 4
    return is_in_grid or (len(marks) > 4 and bool(_THRICE.search(marks) and re.search("[A-Za-z@$]", marks)))


def are_two_rows(above: str, below: str) -> bool:
    """Whether two lines that touch are a map, however small, and not a title with a second line or an underline."""
    if len(above) != len(below) or len(above) < 2:
        return False
    is_ruled = any(len(set(line)) == 1 and not line.isalnum() for line in (above, below))
    return not (_is_prose(above) or _is_prose(below) or (is_ruled and is_title(above) and is_title(below)))


def is_phrase(text: str) -> bool:
    """Whether a line has a normally spelt word, and something more after a space or a colon."""
    return bool(re.search("[ :]", text)) and any(not re.search("[a-z][A-Z]$", word) for word in words_in(text))


def _is_prose(text: str) -> bool:
    return any(map(_is_name, words_in(text))) or is_phrase(text) or bool(FENCE.fullmatch(text))


def _is_name(word: str) -> bool:
    """Whether a word is a name, such as Cellar or BasicGame, or a word in another script."""
    return word.istitle() or bool(_JOINED_NAMES.fullmatch(word)) or not (word.isascii() or _THRICE.search(word))


def is_scrap(text: str) -> bool:
    """Whether a line is a few meaningless letters or pieces, such as bsx or @KD. Initials such as WFC are not."""
    return bool(re.search("[a-z@$]", text)) and not re.search("[0-9 ]", text) and not is_title(text)


def holds_rows(text: str) -> bool:
    """Whether a text of no known format may be a map: it has a line of marks, or three lines of one width."""
    lines = [line.rstrip() for line in text.split("\n")]
    are_marks = (len(line.strip()) > 1 and re.search(r"[^\w\s]", line) and not words_in(line) for line in lines)
    lengths = list(map(len, lines))
    widths = zip(lengths, lengths[1:], lengths[2:], strict=False)
    in_pairs = (looks_like_row(line, len(line) == len(below)) for line, below in pairwise([*lines, ""]))
    return any(are_marks) or any(in_pairs) or any(first == second == third > 1 for first, second, third in widths)
