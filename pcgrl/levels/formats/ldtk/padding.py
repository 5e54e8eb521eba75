"""Padding a level to the sizes that a GridVania world allows, and taking that padding off again."""

from collections.abc import Sequence

from pcgrl.levels.level import Legend
from pcgrl.levels.sprites import check_look


def padded(rows: Sequence[str], legend: Legend, width: int, height: int) -> list[str]:
    """Pad a level to this size, with tiles that play as its outside does.

    That is wall on the right and below. A side-scroller gets sky above, and its last column's terrain goes on.
    """
    more_columns, more_rows = width - len(rows[0]), height - len(rows)
    if wall := _outside(legend):
        return [row + wall * more_columns for row in rows] + [wall * width] * more_rows
    looks = zip(legend.characters, legend.looks, strict=True)
    terrain = {character for character, look in looks if check_look(look).is_ground and character not in legend.pieces}
    longer = [row + (row[-1] if row[-1] in terrain else legend.floor) * more_columns for row in rows]
    return [legend.floor * width] * more_rows + longer


def unpadded(rows: list[str], legend: Legend, width: int, height: int) -> list[str]:
    """Take the padding off a level of this size. If someone has drawn in the padding since, it stays."""
    kept = rows[:height] if _outside(legend) else rows[-height:]
    level = [row[:width] for row in kept]
    return level if padded(level, legend, len(rows[0]), len(rows)) == rows else rows


def _outside(legend: Legend) -> str | None:
    """The character of the outside. A game with rules is shut in by its wall, even when it is seen from the side."""
    return legend.solid if legend.has_own_rules and not legend.wall else legend.wall
