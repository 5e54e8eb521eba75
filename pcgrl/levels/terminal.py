"""Levels as coloured text."""

import re
from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from pcgrl.levels.level import Cell
from pcgrl.levels.sprites import FLOOR, INK, SKY, VERMILION, WALL, WHITE, check_look

PATH_MARK = "\N{MIDDLE DOT}"


def _paint(text: str, ink: str, paper: str) -> str:
    ink_code, paper_code = (";".join(map(str, ImageColor.getrgb(colour))) for colour in (ink, paper))
    return f"\x1b[38;2;{ink_code};48;2;{paper_code}m{text}"


def ansi_level(
    grid: np.ndarray, characters: str, looks: Sequence[str], path: Sequence[Cell] = (), cursor: Cell | None = None
) -> str:
    """Two columns a tile: its character, then `<` at the cursor or a middle dot on the path."""
    on_path, lines = set(path), []
    for y, row in enumerate(grid.tolist()):
        line = ""
        for x, tile in enumerate(row):
            look = check_look(looks[tile])
            ink, paper = (WALL, look.colour) if look.is_ground else (WHITE, look.colour)
            mark = PATH_MARK if (x, y) in on_path else " "
            if (x, y) == cursor:
                ink, paper, mark = WHITE, VERMILION, "<"
            elif (x, y) in on_path and paper == FLOOR:
                ink, paper = INK, SKY
            line += _paint(characters[tile] + mark, ink, paper)
        lines.append(line + "\x1b[0m")
    return "\n".join(lines)


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def printable(text: object) -> str:
    """Someone's text with its control characters spelt out, so that a terminal shows them rather than obeys them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(text))
