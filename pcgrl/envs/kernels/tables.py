"""The arrays that an env adds to a batch. N counts levels and M metrics. S counts the shapes that a map may take."""

from typing import NamedTuple

import numpy as np

from pcgrl.search.costs.loss import Loss
from pcgrl.search.edits import EditSet
from pcgrl.search.start_maps import StartMaps

# The casts are NARROW and TURTLE with brushes, and blocks are NARROW in a style.
NARROW, TURTLE, WIDE, NARROW_MULTI, CELLULAR, PROPOSALS = range(6)
# The columns of a shape. MAX_EDITS is 0 for no limit.
WIDTH, HEIGHT, MAX_STEPS, MAX_EDITS = range(4)
NOT_OBSERVED = -1
# What the present sweep has done with a cell.
DUE, PASSED, CHANGED = range(3)

DISTANCE_RANGE = 8
"""A view around a cursor shows distances from the cursor's own, up to this many steps either way."""


class EnvTable(NamedTuple):
    """How episodes are played, and where each level is in its own."""

    representation: int
    shapes: np.ndarray
    """(S, 4)"""
    edits: EditSet
    sweep_step: int
    """How many cells narrow's cursor moves on by, in reading order."""
    back_and_forth: bool
    revisits: bool
    costs: np.ndarray
    """What judges an edit: see `search.accept`."""
    guard: bool
    """Without it, every edit is kept whatever it costs."""
    guard_temperature: float
    weights: np.ndarray
    """(M,): of the rewards."""
    shown_loss: Loss
    """The one that lookahead shows."""
    observed_as: np.ndarray
    """(M,): each one's number among the metrics that observations show, or NOT_OBSERVED."""
    plan_in_style: int
    take_up_terrain: int
    """With a style, these two are the addresses of bound calls. Without one they are 0."""

    shape_numbers: np.ndarray
    """(N,): rows of `shapes`."""
    cursors: np.ndarray
    """(N, 2): x and y. For wide, the last cell chosen."""
    visits: np.ndarray
    """(N, height, width): DUE, PASSED or CHANGED. Without `revisits` it has no cells."""
    start_gaps: np.ndarray
    stale_layers: np.ndarray
    """(N,): bit masks of the layers that have changed since the hints were worked out."""


class Draws(NamedTuple):
    """How an episode's start map and targets are drawn."""

    maps: StartMaps
    pinned: np.ndarray
    pin_share: float
    pieces: int
    """A bit mask of tiles."""
    outside_tile: int
    """It fills the part of the grid that a smaller shape leaves."""
    fixed_targets: np.ndarray
    """(S, M, 2)"""
    from_start: np.ndarray
    control_ranges: np.ndarray
    """(S, M, 2)"""
    fixed_shares: np.ndarray
    """(M,): 1 for a metric that is no control."""
    range_share: float


class Hints(NamedTuple):
    """Fields over the map's cells, which are worked out again only when they are observed after a change."""

    planes: np.ndarray
    """(planes, 2): the field, and how it is shown."""
    fields: np.ndarray
    """(N, fields, cells)"""
    first_fields: np.ndarray
    """(M,)"""
    addresses: np.ndarray
    """(M,): of each one's `fill_hints` kernel, or 0."""
