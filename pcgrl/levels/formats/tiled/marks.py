"""What a Tiled map shows in one place."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pcgrl.levels.cells import Cell


class Mark(NamedTuple):
    """A tile, or an object that has none, in one cell."""

    cell: Cell
    gid: int
    layer: str
    depth: int
    """Its layer's number, from the bottom."""
    off_centre: complex
    """How far its middle is drawn from the cell's, in cells."""
    flips: int = 0
    labels: tuple[str, ...] = ()
    """An object's class and name. Empty for a tile of a tile layer."""
    properties: Mapping[str, Any] = {}


Meant = tuple[Mark, str | None]
"""With its character, which is IGNORED for decoration and None for a tile that is unknown."""
