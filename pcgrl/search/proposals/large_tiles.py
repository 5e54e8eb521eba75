"""Edits of large tiles, which would seldom fit at a random cell: add one that has room, slide one, or change one."""

import math
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import is_large, is_part, plan_write
from pcgrl.search.proposals.cells import edit_shares
from pcgrl.search.tables import BatchTable
from pcgrl.search.whole_edits import extent_at

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "cells"
# Its share follows the part of a start map that large tiles would cover, to leave tries for the other tiles.
SHARE_IF_COVERED, LEAST_COVER = 4.0, 0.1
SLIDING_SHARE = 0.6


def proposals(context: "ProposalContext") -> list[Proposal]:
    batch, problem = context.batch, context.batch.problem
    shares = edit_shares(problem, (), ()) * [tile.is_large for tile in problem.game.tiles]
    if not shares.any():
        return []
    cells = [math.prod(tile.sides) * tile.is_large for tile in problem.game.tiles]
    share = SHARE_IF_COVERED * float(np.clip(np.dot(problem.game.start_shares, cells), LEAST_COVER, 1))
    return [Proposal(_plan.bind(0, batch.table, np.cumsum(shares)), share, batch.work_of_measuring)]


@kernel
def _cells_in_the_way(batch: BatchTable, level: int, tile: int, left: int, top: int, own: tuple[int, ...]) -> int:
    """Those in the tile's rectangle that are off the map or belong to a large tile, but for those in the box `own`."""
    grid, count = batch.grids[level], 0
    for y in range(top, top + batch.large.heights[tile]):
        for x in range(left, left + batch.large.widths[tile]):
            if not (0 <= x < grid.shape[1] and 0 <= y < grid.shape[0]):
                count += 1
            elif not (0 <= x - own[0] < own[2] and 0 <= y - own[1] < own[3]):
                count += is_part(batch, grid[y, x])
    return count


@entry_point
def _plan(level: int, batch: BatchTable, totals: np.ndarray) -> int:
    """`totals` is the running total of each tile's chance."""
    streams, grid = batch.streams, batch.grids[level]
    x, y = between(streams, level, 0, grid.shape[1] - 1), between(streams, level, 0, grid.shape[0] - 1)
    draw, tile = uniform(streams, level) * totals[-1], 0
    while draw >= totals[tile]:
        tile += 1
    own = left, top, _, _ = extent_at(batch, grid, x, y)
    is_there = is_large(batch, grid[top, left])
    if not is_there:
        # The new one covers the drawn cell.
        left -= between(streams, level, 0, batch.large.widths[tile] - 1)
        top -= between(streams, level, 0, batch.large.heights[tile] - 1)
    elif uniform(streams, level) < SLIDING_SHARE:
        tile = int64(grid[top, left])
        left, top = left + between(streams, level, -1, 1), top + between(streams, level, -1, 1)
    if _cells_in_the_way(batch, level, tile, left, top, own):
        return 0
    plan_write(batch, 0, left, top, tile)
    plan_write(batch, 1, own[0], own[1], batch.floor_tile)
    return 2
