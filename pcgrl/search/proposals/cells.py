"""The edits that a policy makes, at a random cell: place a tile, swap a piece there, or put down a stamp."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import entry_point
from pcgrl.search.anneal import Proposal
from pcgrl.search.edit_sets import edit_set
from pcgrl.search.edits import FIRST_ROW, LAST_ROW, EditSet, plan_edit
from pcgrl.search.start_maps import tile_shares
from pcgrl.search.tables import NO_CAP, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.problem import Problem
    from pcgrl.search.proposals import ProposalContext

SERVES = "cells"
SWAP_SHARE, STAMP_SHARE, LEAST_TILE_SHARE = 0.4, 0.3, 0.01


def proposals(context: "ProposalContext") -> list[Proposal]:
    batch, problem = context.batch, context.batch.problem
    pieces, stamps = problem.game.pieces, problem.game.stamps
    totals = np.cumsum(edit_shares(problem, pieces, stamps))
    plan = _plan.bind(0, batch.table, edit_set(problem, pieces, stamps), totals)
    return [Proposal(plan, work=batch.work_of_measuring)]


def edit_shares(problem: "Problem", pieces: Collection[object], stamps: Collection[object]) -> np.ndarray:
    """The chance of placing each tile, then of swapping each of these pieces, and then of each stamp."""
    # Tiles are tried as often as start maps hold them, which spends few tries on a second player.
    shares = tile_shares(problem).mean(axis=1)
    shares = np.maximum(LEAST_TILE_SHARE, np.where(shares < 0, 1 - shares[shares > 0].sum(), shares))
    shares[problem.banned_tiles] = 0
    others = [SWAP_SHARE / len(pieces) for _ in pieces] + [STAMP_SHARE / len(stamps) for _ in stamps]
    return np.array([*shares / shares.sum() * (1 - sum(others)), *others])


@entry_point
def _plan(level: int, batch: BatchTable, edits: EditSet, totals: np.ndarray) -> int:
    """`totals` is the running total of each edit's chance."""
    width, height = batch.layout.width, batch.layout.height
    x, y = between(batch.streams, level, 0, width - 1), between(batch.streams, level, 0, height - 1)
    draw, edit = uniform(batch.streams, level), 0
    for index in range(len(totals) - 1):
        edit += draw >= totals[index]
    brush = edit - len(batch.tile_layers) - len(edits.swapped_tiles)
    if brush >= 0 and edits.brushes[brush, FIRST_ROW] <= edits.brushes[brush, LAST_ROW]:
        y = between(batch.streams, level, edits.brushes[brush, FIRST_ROW], edits.brushes[brush, LAST_ROW])
    return plan_edit(batch, level, edits, edit, x, y, NO_CAP, width * height)
