"""Reading a corner set whose tiles lie on the map's cells, as Tiled's terrain brush leaves them.

Each tile is a cell, and is wall if it shows any. But the brush paints corners, so a passage one corner wide has wall
on every tile. There the tile to the lower right of each corner is floor. The level is then connected as the picture is.
"""

from collections import Counter, deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.tiled.wang import CORNERS, SPOTS, WangId

_TOP_LEFT = CORNERS.index((0, 0))


class DrawnTile(NamedTuple):
    """One cell of someone's map."""

    pattern: WangId
    gid: int
    """The tile's gid with its flip bits, or 0 if no single tile shows the pattern."""
    ground: str
    """The character of the ground that the cell was read as."""
    has_entity: bool


class CornerReading(NamedTuple):
    ground: dict[Cell, str]
    moved: dict[Cell, Cell]
    """The new cell of each entity whose own cell does not join the floor that it stands on."""


def read_corner_tiles(
    patterns: Mapping[Cell, WangId], entities: Collection[Cell], walkable: Collection[str]
) -> CornerReading:
    """Decide each cell's ground. `entities` are the cells that hold one, and `walkable` the characters of floors."""
    opened = _open_cells(patterns, set(entities), walkable)
    moved: dict[Cell, Cell] = {}
    for x, y in sorted(set(entities) & patterns.keys() - opened):
        # An entity on a wall's edge stays if it touches the floor that its tile shows, and none beyond the wall.
        if opened & {(x + 1, y), (x, y + 1)} and not opened & {(x - 1, y), (x, y - 1)}:
            continue
        corners = zip(CORNERS, patterns[x, y], strict=True)
        for cell in ((x + right, y + down) for (right, down), shown in corners if shown in walkable):
            if cell in patterns and cell not in entities and cell not in moved.values():
                moved[x, y] = cell
                break
    if moved:
        opened = _open_cells(patterns, {*entities, *moved.values()}, walkable)
    ground = {}
    for cell, pattern in patterns.items():
        shown = Counter(character for character in pattern if (character in walkable) == (cell in opened))
        ground[cell] = max(sorted(shown), key=shown.__getitem__)
    return CornerReading(ground, moved)


def _open_cells(patterns: Mapping[Cell, WangId], entities: set[Cell], walkable: Collection[str]) -> set[Cell]:
    """The floor cells: those whose top left corner is floor, less each that shows wall and that no passage needs."""
    opened = {cell for cell, pattern in patterns.items() if pattern[_TOP_LEFT] in walkable}
    whole = {cell for cell in opened if all(character in walkable for character in patterns[cell])}

    def is_narrow(x: int, y: int) -> bool:
        others = ((x - 1, y), (x, y - 1), (x - 1, y - 1))
        return all(cell in patterns and cell not in whole for cell in others)

    closable = {cell for cell in opened - whole - entities if not is_narrow(*cell)}
    queue = deque(sorted(closable))
    while queue:
        x, y = cell = queue.popleft()
        around = [(x + right, y + down) for right, down in SPOTS]
        if cell in opened and _count_ways([other in opened for other in around]) <= 1:
            opened.remove(cell)
            queue.extend(other for other in around if other in closable)
    return opened


def _count_ways(is_open: list[bool]) -> int:
    """How many groups a cell's open sides would form without it. `is_open` is for its neighbours at SPOTS."""
    return sum(is_open[side] and not (is_open[side - 1] and is_open[side - 2]) for side in (0, 2, 4, 6))
