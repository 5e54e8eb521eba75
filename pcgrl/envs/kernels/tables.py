"""The arrays that kernels work on. N counts levels, M metrics, T tiles and L layers.

A layer is a set of tiles that some metric cares about, such as "everything but walls". Each level keeps a bitboard
and a count for every layer, and an edit recomputes only the metrics whose layers it changed. The first T layers are
the tiles themselves. S counts the shapes that a map may take, which is 1 unless they vary.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.push import SolverSpace
from pcgrl.grid.bitboard import Layout
from pcgrl.grid.jit import int64

COUNT, DIFFERENCE, REGIONS, LARGEST, DIAMETER, NEAREST_TILE, ROUTE, REACH, PUSH_MOVES, PLATFORMER = range(10)
DEAD_ENDS, SYMMETRY, NOISE, DROP, BROKEN_RUNS, PATTERNS, FUNCTION, NOTE_OF, REPORTED = range(10, 19)
# The casts are NARROW and TURTLE with brushes.
NARROW, TURTLE, WIDE, NARROW_MULTI, CELLULAR = range(5)

# Columns of a metric's row in `Meter.metrics`. Its arguments, mostly layers, start at ARGUMENTS.
KIND, DEPENDS_ON, PLAYABLE_IF, IS_LINEAR, FIRST_FIELD, ARGUMENT_COUNT, ARGUMENTS = range(7)
# PLAYABLE_IF holds the value needed, or one of these.
ANYTHING, IF_SOLVED = -1, -2

ALL_LAYERS = int64(-1)

# Columns of a reading. The notes keep what the next update needs, such as the ends of the longest path.
VALUE, OUTCOME, NOTE, SECOND_NOTE, THIRD_NOTE = range(5)
READING_COLUMNS = 5

# Columns of a brush. From BRUSH_CELLS on, each cell has three: x and y from the cursor, and its tile.
BRUSH_SIZE, FIRST_ROW, LAST_ROW, ALL_OR_NOTHING, BRUSH_CELLS = range(5)

# Columns of a shape. MAX_EDITS is 0 for no limit.
WIDTH, HEIGHT, MAX_STEPS, MAX_EDITS = range(4)

# How a hint plane shows its field.
MARKED, IN_LARGEST, WITH_CURSOR, DISTANCE = range(4)
DISTANCE_RANGE = 8


class Meter(NamedTuple):
    """How a game is measured."""

    layout: Layout
    exact: bool
    tile_layers: np.ndarray
    """(T,) bit masks."""
    metrics: np.ndarray
    patterns: np.ndarray
    """See `patterns.count_matches`."""


class Scratch(NamedTuple):
    work: np.ndarray
    solver: SolverSpace
    distances: np.ndarray
    trials: np.ndarray
    """(T + 1, M, READING_COLUMNS): the readings that each tile would give, then those of any other edit."""
    writes: np.ndarray
    """(any number, 3): the x, y and tile of each cell that an edit changes."""
    strip: np.ndarray
    """See `platformer.make_strip`."""
    measurements: np.ndarray
    """(N,): the edits measured in each level's episode. It is no part of `State`, since nothing depends on it."""


class Rules(NamedTuple):
    """How a level is edited."""

    representation: int
    shapes: np.ndarray
    """(S, 4)"""
    swapped_tiles: np.ndarray
    """The tile of each swap action."""
    brushes: np.ndarray
    """A row for each edit of several cells: the game's stamps, then the casts' blocks."""
    sweep_step: int
    """How many cells narrow's cursor moves on by, in reading order."""
    weights: np.ndarray
    log_weights: np.ndarray


class Draws(NamedTuple):
    """How an episode's start map and targets are drawn."""

    tile_shares: np.ndarray
    """(T, 2): low and high, or -1 for a tile that takes what is left."""
    start_maps: np.ndarray
    """(any number, height, width). If there are any, they replace random maps."""
    pinned: np.ndarray
    pin_share: float
    pieces: int
    """A bit mask of tiles."""
    outside_tile: int
    """Fills the part of the grid that a smaller shape leaves."""
    fixed_targets: np.ndarray
    """(S, M, 2)"""
    from_start: np.ndarray
    control_ranges: np.ndarray
    """(S, M, 2)"""
    fixed_shares: np.ndarray
    """(M,): 1 for a metric that is no control."""
    range_share: float


class State(NamedTuple):
    """All that a batch of levels remembers."""

    grids: np.ndarray
    """(N, height, width) tile ids."""
    pinned: np.ndarray
    shapes: np.ndarray
    """(N,): rows of `Rules.shapes`."""
    boards: np.ndarray
    """(N, L, words)"""
    counts: np.ndarray
    """(N, L)"""
    readings: np.ndarray
    """(N, M, READING_COLUMNS)"""
    targets: np.ndarray
    """(N, M, 2)"""
    gaps: np.ndarray
    """(N, M): how far each metric must rise to meet its target; negative if it must fall."""
    start_gaps: np.ndarray
    playable: np.ndarray
    cursors: np.ndarray
    """(N, 2): x and y. For wide, the last cell chosen."""
    steps: np.ndarray
    edits: np.ndarray
    streams: np.ndarray


class Hints(NamedTuple):
    """Fields over the map's cells, recomputed only when they are observed after a change."""

    planes: np.ndarray
    """(planes, 2): the field, and how it is shown."""
    fields: np.ndarray
    """(N, fields, cells)"""
    stale_layers: np.ndarray
    """(N,) bit masks of the layers changed since the fields were computed."""
