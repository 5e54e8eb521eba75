"""Reading a corner set whose layer is moved by half a tile, as in the maps that we write.

The corners of its tiles then lie in the middles of the map's cells, so a wall or a corridor can be one cell wide.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.tiled.marks import Mark, MarkedTile
from pcgrl.levels.formats.tiled.wang import CLEAR, CORNERS, WangId, WangTerrain


def winner(votes: Iterable[str], background: str) -> str:
    """A corner's tile, by majority of the tiles that meet there. The background loses a tie."""
    counts = Counter(vote or background for vote in votes)
    return max(sorted(counts), key=lambda vote: (counts[vote], vote != background), default=background)


def moved_pattern(mark: Mark, terrain: WangTerrain) -> WangId | None:
    """The pattern of a terrain tile that is drawn between cells. None for any other mark."""
    is_between_cells = min(abs(mark.off_centre.real), abs(mark.off_centre.imag)) > 0.25
    return terrain.pattern(mark.gid, mark.flips) if is_between_cells else None


def read_dual_grid(marks: Sequence[MarkedTile], terrain: WangTerrain) -> tuple[list[MarkedTile], list[Cell]]:
    """Replace the moved tiles with a mark for each corner. Also returns the corners on which they disagree."""
    found: list[MarkedTile] = []
    disputed: list[Cell] = []
    painted: set[Cell] = set()
    for _, layer in groupby(marks, lambda marked: marked[0].depth):
        votes: dict[Cell, list[str]] = defaultdict(list)
        others: list[MarkedTile] = []
        for mark, character in layer:
            if not (pattern := moved_pattern(mark, terrain)):
                others.append((mark, character))
                continue
            x, y = mark.cell
            left, top = x - 1 if mark.off_centre.real < 0 else x, y - 1 if mark.off_centre.imag < 0 else y
            for (right, down), vote in zip(CORNERS, pattern, strict=True):
                votes[left + right, top + down].append(vote)
        for cell, cast in votes.items():
            shown = winner(cast, terrain.background)
            if any((vote or terrain.background) != shown for vote in cast):
                disputed.append(cell)
            if shown in cast or (CLEAR in cast and cell not in painted):
                painted.add(cell)
                found.append((mark._replace(cell=cell, gid=0), shown))
        found += others
        painted.update(other.cell for other, _ in others)
    return found, disputed
