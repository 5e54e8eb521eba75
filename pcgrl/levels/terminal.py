"""Levels as coloured text."""

import re
from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from pcgrl.levels.cells import Cell
from pcgrl.levels.palette import FLOOR, INK, SKY, VERMILION, WALL, WALL_FACE, WHITE
from pcgrl.levels.sprites import check_look

PATH_MARK, BOLD_PATH_MARK = "\N{MIDDLE DOT}", "\N{BULLET}"
# The route may cover only these. A game's own colour or sprite may be anything, such as lava.
_BARE_LOOKS = ("floor", "sky", "grass")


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
    """With no colour, a bullet takes the place of bare ground on the path, and stands beside any other ground."""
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
    """Someone's text with its control characters spelt out, so that a terminal shows them rather than obeys them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(text))
