"""What a Tiled map shows in one place."""

from typing import NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.tiled.models import Object


class Mark(NamedTuple):
    """A painted tile, or an object, in one cell."""

    cell: Cell
    gid: int
    """The tile's gid, or 0 for a shape."""
    layer: str
    depth: int
    """The number of the mark's layer, from the bottom."""
    off_centre: complex = 0j
    """How far a painted tile is drawn from its cell, in cells."""
    flips: int = 0
    entry: Object | None = None
    """The object, or None for a painted tile."""
    shift: complex = 0j
    """How far an object's layer is moved, in pixels."""
    is_area: bool = False
    """Whether the object is terrain, or fills several cells."""

    def __str__(self) -> str:
        """The mark as messages name it."""
        label = self.entry and (self.entry.name or self.entry.kind)
        subject = f"object {label!r:.60}" if label else "an object" if self.entry else "a tile"
        return f"{subject} of layer {self.layer!r:.60}"


MarkedTile = tuple[Mark, str]
"""A mark, and the character that it stands for."""
