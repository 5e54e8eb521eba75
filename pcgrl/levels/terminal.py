"""Levels as coloured text."""

import re
from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from pcgrl.levels.cells import Cell
from pcgrl.levels.palette import FLOOR, INK, ORANGE, SKY, VERMILION, WALL, WALL_FACE, WHITE
from pcgrl.levels.sprites import backdrop, check_look

PATH_MARK = "\N{MIDDLE DOT}"


def _paint(text: str, ink: str, paper: str) -> str:
    ink_code, paper_code = (";".join(map(str, ImageColor.getrgb(colour))) for colour in (ink, paper))
    return f"\x1b[38;2;{ink_code};48;2;{paper_code}m{text}"


def _ink(paper: str) -> str:
    """Dark on a light colour and white on a dark one. Walls stay quiet, so that the rest stands out."""
    red, green, blue = ImageColor.getrgb(paper)[:3]
    return WALL if paper == WALL_FACE or 0.3 * red + 0.59 * green + 0.11 * blue > 150 else WHITE


def ansi_level(
    grid: np.ndarray, characters: str, looks: Sequence[str], path: Sequence[Cell] = (), cursor: Cell | None = None
) -> str:
    """Two columns a tile: its character, then `<` at the cursor or a middle dot on the path."""
    papers, base = [check_look(look).colour for look in looks], backdrop(looks)
    inks = list(map(_ink, papers))
    trail = SKY if check_look(base).colour == FLOOR else ORANGE
    on_path, lines = set(path), []
    for y, row in enumerate(grid.tolist()):
        line = ""
        for x, tile in enumerate(row):
            ink, paper = inks[tile], papers[tile]
            mark = PATH_MARK if (x, y) in on_path else " "
            if (x, y) == cursor:
                ink, paper, mark = WHITE, VERMILION, "<"
            elif (x, y) in on_path and looks[tile] == base:
                ink, paper = INK, trail
            line += _paint(characters[tile] + mark, ink, paper)
        lines.append(line + "\x1b[0m")
    return "\n".join(lines)


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def printable(text: object) -> str:
    """Someone's text with its control characters spelt out, so that a terminal shows them rather than obeys them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(text))
