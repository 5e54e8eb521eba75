"""Levels as coloured text."""

import re
from collections.abc import Sequence

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.levels.palette import FLOOR, INK, SKY, VERMILION, WALL, WALL_FACE, WHITE
from pcgrl.levels.sprites import check_look

PATH_MARK, BOLD_PATH_MARK = "\N{MIDDLE DOT}", "\N{BULLET}"
# The route may cover only these. A game's own colour or sprite may be anything, such as lava.
_BARE_LOOKS = ("floor", "sky", "grass")


def _rgb(colour: str) -> bytes:
    return bytes.fromhex(colour.removeprefix("#"))


def _paint(text: str, ink: str, paper: str) -> str:
    ink_code, paper_code = (";".join(map(str, _rgb(colour))) for colour in (ink, paper))
    return f"\x1b[38;2;{ink_code};48;2;{paper_code}m{text}"


def _ink(paper: str) -> str:
    """The text colour for a background: dark on light, and white on dark. Walls get a faint one."""
    red, green, blue = _rgb(paper)
    return WALL if paper == WALL_FACE or 0.3 * red + 0.59 * green + 0.11 * blue > 150 else WHITE


def ansi_level(
    grid: np.ndarray, characters: str, looks: Sequence[str], path: Sequence[Cell] = (), cursor: Cell | None = None
) -> str:
    """Draw a level in ANSI colour. A tile takes two columns: its character, then `<` for the cursor or a path dot."""
    papers, on_path, bare = [check_look(look).colour for look in looks], set(path), _bare_tile(looks)
    inks = list(map(_ink, papers))
    # Not orange, which would pass for lava.
    trail, lines = SKY if bare is not None and papers[bare] == FLOOR else WHITE, []
    for y, row in enumerate(grid.tolist()):
        line = ""
        for x, tile in enumerate(row):
            ink, paper = inks[tile], papers[tile]
            mark = PATH_MARK if (x, y) in on_path else " "
            if (x, y) == cursor:
                ink, paper, mark = WHITE, VERMILION, "<"
            elif (x, y) in on_path and tile == bare:
                ink, paper = INK, trail
            line += _paint(characters[tile] + mark, ink, paper)
        lines.append(line + "\x1b[0m")
    return "\n".join(lines)


def plain_level(grid: np.ndarray, characters: str, looks: Sequence[str], path: Sequence[Cell] = ()) -> str:
    """Draw a level without colour. On the path, a bullet replaces bare ground, and stands beside other ground."""
    on_path, bare = set(path), _bare_tile(looks)
    marked = [
        character + (BOLD_PATH_MARK if check_look(look).is_ground else " ")
        for character, look in zip(characters, looks, strict=True)
    ]
    if bare is not None:
        marked[bare] = BOLD_PATH_MARK + " "
    return "\n".join(
        "".join(marked[tile] if (x, y) in on_path else characters[tile] + " " for x, tile in enumerate(row))
        for y, row in enumerate(grid.tolist())
    )


def _bare_tile(looks: Sequence[str]) -> int | None:
    return next((tile for tile, look in enumerate(looks) if look in _BARE_LOOKS), None)


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def printable(text: object) -> str:
    """Escape the control characters in a user's text, so that a terminal shows them and does not obey them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(text))
