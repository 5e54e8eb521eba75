"""A batch as kernels see it. In the shapes here, N counts levels, M metrics, T tiles and L layers.

A layer is a set of tiles that some metric cares about, such as "everything but walls". Each level keeps a bitboard
and a count for every layer, and an edit measures again only the metrics whose layers it changed. The first T layers
are the tiles themselves.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout
from pcgrl.levels.large_tiles import LargeTiles

METRIC = np.dtype(
    [
        # The addresses of its kind's kernel and of that kernel's arguments: see `metrics.probe`.
        ("measure", np.int64),
        ("arguments", np.int64),
        # A bit mask of layers.
        ("depends_on", np.int64),
        # The least value that a playable level has, ANYTHING or IF_SOLVED; and with the first, the greatest.
        ("playable_if", np.int64),
        ("playable_up_to", np.int64),
        # As in `metrics.targets.GapRule`.
        ("ceiling", np.int64),
        ("largest_excess", np.int64),
        ("is_linear", np.int64),
        # Its value is the count of the one layer that it depends on.
        ("is_count", np.int64),
    ]
)
ANYTHING, IF_SOLVED = -1, -2

# The first columns of every reading. Each kind names the others.
VALUE, OUTCOME = range(2)
# The columns of a write, which is one cell of an edit.
X, Y, TILE = range(3)
BLANK = -1
"""In a drawing: a cell that is not drawn."""
NO_CAP = 1 << 60
"""A limit that is never reached."""


class BatchTable(NamedTuple):
    layout: Layout
    tile_layers: np.ndarray
    """(T,): a bit mask of the layers that each tile is in."""
    metrics: np.ndarray
    """(M,) of METRIC."""
    floor_tile: int
    banned_tiles: int
    """A bit mask of the tiles that no edit places."""
    large: LargeTiles
    longest_side: int
    """Of any tile. It is 1 in a game with no large tiles."""

    grids: np.ndarray
    """(N, height, width): tile ids."""
    pinned: np.ndarray
    """(N, height, width): the cells that no edit changes."""
    boards: np.ndarray
    """(N, L, words)"""
    counts: np.ndarray
    """(N, L)"""
    readings: np.ndarray
    """(N, M, READING_COLUMNS)"""
    targets: np.ndarray
    """(N, M, 2): low and high."""
    gaps: np.ndarray
    """(N, M): how far each metric must rise to meet its target; negative if it must fall."""
    playable: np.ndarray
    streams: np.ndarray
    """(N,): the state of each level's random stream."""

    steps: np.ndarray
    """(N,): an agent's actions, and the edits that the search has tried."""
    edits: np.ndarray
    """(N,): the cells that kept edits have changed."""
    measurements: np.ndarray
    """(N,): the edits whose metrics were worked out: kept, taken back, or only looked at."""
    most_measurements: np.ndarray
    """(1,): work on a level ends before it has had more."""

    # The rest is for the one level that is being worked on.
    drawing: np.ndarray
    """(height, width): the tiles from which changes are counted, or BLANK."""
    effort: np.ndarray
    """The limit on the solvers' work, and the work that they have done: see `metrics.probe`."""
    writes: np.ndarray
    """(any number, 3): the edit in hand. While it is applied, it holds the tiles that it replaced."""
    changed: np.ndarray
    """(1,): a bit mask of the layers that it changes."""
    trials: np.ndarray
    """(T + 1, M, READING_COLUMNS): readings of edits that are not yet kept. The edit in hand has the first."""
    work: np.ndarray
    """Scratch boards for floods."""
    replaced: np.ndarray
    owners: np.ndarray
    """Both (height, width): scratch memory for large tiles. `replaced` is BLANK between edits."""
