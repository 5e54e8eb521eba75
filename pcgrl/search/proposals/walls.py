"""Moving a straight piece of wall sideways by one cell. It changes a route's length, and seldom cuts the route."""

from typing import TYPE_CHECKING

from pcgrl.grid.rng import between
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.anneal import Proposal
from pcgrl.search.edits import is_banned, plan_write
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "cells"
SHARE, LONGEST_PIECE = 1.0, 4


def proposals(context: "ProposalContext") -> list[Proposal]:
    batch, game = context.batch, context.batch.problem.game
    if game.legend.solid is None:
        return []
    plan = _plan.bind(0, batch.table, game.characters.index(game.legend.solid))
    return [Proposal(plan, SHARE, batch.work_of_measuring)]


@kernel
def _is_free(batch: BatchTable, level: int, x: int, y: int, tile: int) -> bool:
    """Whether the map has this tile there, and no pin."""
    is_inside = 0 <= x < batch.layout.width and 0 <= y < batch.layout.height
    return is_inside and batch.grids[level, y, x] == tile and not batch.pinned[level, y, x]


@entry_point
def _plan(level: int, batch: BatchTable, wall: int) -> int:
    # Until a level is playable, it more likely needs a tile added or taken away.
    if not batch.playable[level] or is_banned(batch, wall):
        return 0
    streams, floor, count = batch.streams, batch.floor_tile, 0
    x, y = between(streams, level, 0, batch.layout.width - 1), between(streams, level, 0, batch.layout.height - 1)
    step, is_upright = 2 * between(streams, level, 0, 1) - 1, between(streams, level, 0, 1)
    across, down = step * is_upright, step * (1 - is_upright)
    for _ in range(between(streams, level, 1, LONGEST_PIECE)):
        if not (_is_free(batch, level, x, y, wall) and _is_free(batch, level, x + across, y + down, floor)):
            break
        plan_write(batch, count, x, y, floor)
        plan_write(batch, count + 1, x + across, y + down, wall)
        x, y, count = x + 1 - is_upright, y + is_upright, count + 2
    return count
