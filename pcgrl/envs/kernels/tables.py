"""The arrays that kernels work on. N counts levels, M metrics, T tiles and L layers.

A layer is a set of tiles that some metric cares about, such as "everything but walls". Each level keeps a bitboard
and a count for every layer, and an edit recomputes only the metrics whose layers it changed. The first T layers are
the tiles themselves. S counts the shapes that a map may take, which is 1 unless they vary.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import Layout

# The casts are NARROW and TURTLE with brushes.
NARROW, TURTLE, WIDE, NARROW_MULTI, CELLULAR = range(5)

METRIC = np.dtype(
    [
        # The addresses of its kind's kernels and of their arguments: see `metrics.probe`. `fill_hints` may be 0.
        ("measure", np.int64),
        ("fill_hints", np.int64),
        ("arguments", np.int64),
        # A bit mask of layers.
        ("depends_on", np.int64),
        # The least value that a playable level has, ANYTHING or IF_SOLVED; and with the first, the greatest.
        ("playable_if", np.int64),
        ("playable_up_to", np.int64),
        # As in `metrics.targets.GapRule`.
        ("ceiling", np.int64),
        ("largest_excess", np.int64),
        ("first_field", np.int64),
        ("is_linear", np.int64),
        ("is_count", np.int64),
        # Its number among the metrics that observations show, or NOT_OBSERVED.
        ("observed_as", np.int64),
        ("penalises_open_area", np.int64),
    ]
)
ANYTHING, IF_SOLVED = -1, -2
NO_LAYER = NOT_OBSERVED = -1

# The first columns of every reading. Each kind names the others.
VALUE, OUTCOME = range(2)

# Columns of a brush. From BRUSH_CELLS on, each cell has three: x and y from the cursor, and its tile.
BRUSH_SIZE, FIRST_ROW, LAST_ROW, ALL_OR_NOTHING, BRUSH_CELLS = range(5)

# Columns of a shape. MAX_EDITS is 0 for no limit.
WIDTH, HEIGHT, MAX_STEPS, MAX_EDITS = range(4)

DISTANCE_RANGE = 8
"""A view around a cursor shows distances from the cursor's own, up to this many steps either way."""


class Meter(NamedTuple):
    """How a game is measured."""

    layout: Layout
    tile_layers: np.ndarray
    """(T,): a bit mask of the layers that each tile is in."""
    metrics: np.ndarray
    """(M,) of METRIC."""
    charged_floor: int
    """The layer whose cells `loss.open_cell_charge` charges for, or NO_LAYER."""


class Scratch(NamedTuple):
    work: np.ndarray
    trials: np.ndarray
    """(T + 1, M, READING_COLUMNS): the readings that each tile would give, then those of any other edit."""
    writes: np.ndarray
    """(any number, 3): the x, y and tile of each cell that an edit changes."""
    measurements: np.ndarray
    """(N,): the edits measured in each level's episode. It is no part of `State`, since nothing depends on it."""
    effort: np.ndarray
    """See `Probe.effort`."""


class Setup(NamedTuple):
    """How episodes are played: their edits, budgets and weights."""

    representation: int
    shapes: np.ndarray
    """(S, 4)"""
    swapped_tiles: np.ndarray
    """The tile of each swap action."""
    brushes: np.ndarray
    """A row for each edit of several cells: the game's stamps, then the casts' blocks."""
    banned_tiles: int
    """A bit mask of the tiles that no edit places."""
    sweep_step: int
    """How many cells narrow's cursor moves on by, in reading order."""
    back_and_forth: int
    guard: int
    """1 if an edit that raises the log loss is taken back."""
    guard_temperature: float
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
    """(N,): rows of `Setup.shapes`."""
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
