"""Reading a map that is drawn with a corner set, in which each corner of a tile is a cell of the level.

That is what Tiled's terrain brush paints, and it is how a wall or a corridor can be one cell wide. Where the terrain's
layer is moved by half a tile, as in the maps that we write, the corners lie in the middles of the map's cells.
Otherwise they lie on its grid lines, and the level is one cell wider and higher than the map.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.tiled.marks import Mark, Meant
from pcgrl.levels.formats.tiled.wang import CLEAR, SPOTS, Pattern

CORNERS = tuple((int(x > 0), int(y > 0)) for x, y in SPOTS[1::2])
"""From a tile's top left corner to each of those in its pattern."""

# In cells, along each axis: a thing this near to a corner may belong to it.
_REACH = 0.75


class Corners(NamedTuple):
    marks: Sequence[Meant]
    """From the bottom up, in the level's cells."""
    growth: int = 0
    """How much wider and higher than the map the level is."""
    disputed: Sequence[Cell] = ()
    """The corners on which their tiles disagree."""
    crowded: Sequence[Mark] = ()
    """The things that found each corner near them taken by another."""


def winner(votes: Iterable[str], background: str) -> str:
    """What a corner is, given what each tile at it shows there: what most do. The background loses a tie."""
    counts = Counter(vote or background for vote in votes)
    return max(sorted(counts), key=lambda vote: (counts[vote], vote != background), default=background)


def read_corners(
    marks: Sequence[Meant], pattern_of: Callable[[Mark], Pattern | None], background: str, floor: str
) -> Corners:
    patterns = [None if mark.labels else pattern_of(mark) for mark, _ in marks]
    moved = [
        pattern if pattern and _is_between_cells(mark) else None
        for (mark, _), pattern in zip(marks, patterns, strict=True)
    ]
    growth = int(not any(moved))
    if not growth:
        patterns = moved
    elif not any(pattern and len(set(pattern)) > 1 for pattern in patterns):
        # No tile joins two terrains, so they were laid as plain tiles.
        return Corners(marks)
    else:
        patterns = [
            pattern
            or ((character,) * 4 if character and character in (background, floor) and not mark.labels else None)
            for (mark, character), pattern in zip(marks, patterns, strict=True)
        ]

    found: list[Meant] = []
    things: list[Meant] = []
    disputed: list[Cell] = []
    ground: dict[Cell, str] = {}
    for _, layer in groupby(zip(marks, patterns, strict=True), lambda each: each[0][0].depth):
        votes: dict[Cell, list[str]] = defaultdict(list)
        others: list[Meant] = []
        for (mark, character), pattern in layer:
            if not pattern:
                others.append((mark, character))
                continue
            left = mark.cell[0] - (not growth and mark.off_centre.real < 0)
            top = mark.cell[1] - (not growth and mark.off_centre.imag < 0)
            for (right, down), vote in zip(CORNERS, pattern, strict=True):
                votes[left + right, top + down].append(vote)
        for cell, cast in votes.items():
            shown = winner(cast, background)
            disputed += [cell] * any((vote or background) != shown for vote in cast)
            if shown in cast or (CLEAR in cast and cell not in ground):
                ground[cell] = shown
                found.append((mark._replace(cell=cell, gid=0), shown))
        if growth:
            things += others
        else:
            found += others
            ground |= {other.cell: character for other, character in others if character}
    placed, crowded = _on_nearest_corners(things, ground, floor)
    return Corners(found + placed, growth, disputed, crowded)


def _is_between_cells(mark: Mark) -> bool:
    return min(abs(mark.off_centre.real), abs(mark.off_centre.imag)) > 0.25


def _on_nearest_corners(things: Sequence[Meant], ground: dict[Cell, str], floor: str) -> tuple[list[Meant], list[Mark]]:
    """People put a thing on a tile, between four corners. It goes to one that is free floor, if there is any."""
    placed: list[Meant] = []
    crowded: list[Mark] = []
    owners: dict[Cell, Cell] = {}
    for mark, character in things:
        if not character:
            placed.append((mark, character))
            continue
        (x, y), middle = mark.cell, mark.off_centre + 0.5 + 0.5j
        gaps = {(x + right, y + down): middle - complex(right, down) for down in (0, 1) for right in (0, 1)}
        # Things on one tile share a corner, as a crate and its target must.
        near = [
            cell
            for cell, gap in gaps.items()
            if max(abs(gap.real), abs(gap.imag)) <= _REACH and owners.get(cell, mark.cell) == mark.cell
        ]
        if not near:
            crowded.append(mark)
            continue
        cell = min(near, key=lambda cell: (ground.get(cell, floor) not in (floor, character), abs(gaps[cell])))
        owners[cell] = mark.cell
        placed.append((mark._replace(cell=cell), character))
    return placed, crowded
