"""The arrays that edits in a style work on. C counts classes of windows, and K kinds of terrain."""

from typing import NamedTuple

import numpy as np

from pcgrl.styles.style import Sites
from pcgrl.styles.synthesis import Canvas
from pcgrl.styles.windows import Windows

# The classes of windows that no example has: inside the map, over its edge, and over a pinned cell.
FOREIGN, FOREIGN_AT_EDGE, FOREIGN_AT_PIN, FIRST_SHAPE = range(4)

# Things that are counted together, such as a game's enemies.
GROUP = np.dtype([("tiles", np.int64), ("metric", np.int64), ("usual", np.float64), ("is_piece", np.int64)])
NO_METRIC, UNSEEN = -1, -1.0

# Columns of `StyleState.flaws`.
FLAW_COLUMNS = 5
ISLANDS, STRAY_CELLS, MISPLACED, CHANGES, BARRED = range(FLAW_COLUMNS)


class Formations(NamedTuple):
    """The F ways in which things are placed. A thing that stands alone has a formation of one."""

    cells: np.ndarray
    """(F, the most cells, 3): x, y and tile, from the formation's top left."""
    sizes: np.ndarray
    """(F,)"""
    odds: np.ndarray
    """(tiles, F): of placing a tile as part of each."""
    tiles: int
    """A bit mask of those that do not stand alone."""


class Styling(NamedTuple):
    """A style, worked out for one size of map."""

    windows: Windows
    sites: Sites
    expected: np.ndarray
    """(C,): how many of each class a level would have if it had the examples' shares."""
    least: np.ndarray
    """(K + 1,): the fewest cells of each kind that a level should have, leaving out its outermost cells."""
    kind_bits: np.ndarray
    """(tiles,): each one's kind, as a bit mask. It says nothing of a thing, whose ground is in `StyleState.choices`."""
    grounds: np.ndarray
    """(tiles,): a bit mask of the kinds that each thing may stand on."""
    formations: Formations
    kind_tiles: np.ndarray
    """(K,)"""
    drawable_kinds: int
    """A bit mask of those that the examples have."""
    open_kinds: int
    """A bit mask, or 0 if the open cells need not be joined."""
    pockets: int
    """The islands that a level may have beside its largest, if its targets allow."""
    regions_metric: int
    """The metric whose target may ask for several islands, or NO_METRIC."""
    floor: int
    things: int
    """A bit mask of tiles."""
    groups: np.ndarray
    """Of GROUP. `usual` is the number that the examples would put on this map, or UNSEEN."""
    thing_odds: np.ndarray
    """(tiles,): within its group."""


class StyleState(NamedTuple):
    """The style, what follows from each level's tiles, and scratch memory."""

    styling: Styling
    choices: np.ndarray
    """(N, height + 2, width + 2): the terrain, as `synthesis` holds it. A thing's cell has the ground under it."""
    classes: np.ndarray
    """(N, rows, columns): of each window."""
    tallies: np.ndarray
    """(N, C)"""
    amounts: np.ndarray
    """(N, K + 1): the cells of each kind, as `Styling.least` counts them."""
    flaws: np.ndarray
    """(N, FLAW_COLUMNS)"""
    drawing: np.ndarray
    """(height, width): the tiles from which changes are counted, or -1."""
    barred: np.ndarray
    """(height, width): a bit mask of the tiles that may not be in each cell. See `bar_tiles`."""
    leanings: np.ndarray
    """(height + 2, width + 2, K + 1): multiplies the odds of each kind."""
    canvas: Canvas
    runs: np.ndarray
    labels: np.ndarray
    """Of the islands of the level that was last labelled."""


class Prices(NamedTuple):
    """What an edit is charged for."""

    mismatch: float = 0.0
    """Each window by which a class's tally differs from the expected."""
    foreign: float = 0.0
    island: float = 0.0
    stray_cell: float = 0.0
    misplaced: float = 0.0
    """A thing where the examples have none."""
    lack: float = 0.0
    """A kind of terrain of which the level has none, where it should have some. Too little costs part of this."""
    change: float = 0.0
    """A cell that differs from the drawing."""
    gaps: float = 0.0
    """The log loss. At 0 no metric is measured, and the readings go stale."""
    most_changes: float = np.inf
    """An edit that leaves more cells differing from the drawing is refused."""
