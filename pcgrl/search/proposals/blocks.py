"""Drawing a random block of a style's terrain again. It is more often a block that has a flaw."""

from typing import TYPE_CHECKING

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import WASTED_TRY
from pcgrl.search.anneal import Proposal
from pcgrl.search.styled.redrawing import ANY_KIND, block_around, redraw_call, unseen_over
from pcgrl.search.styled.state import count_unseen, spare_islands
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BatchTable
from pcgrl.styles.islands import MAINLAND, find_islands, label_islands
from pcgrl.styles.synthesis import Block

if TYPE_CHECKING:
    from pcgrl.search.proposals import ProposalContext

SERVES = "terrain"
SMALLEST_BLOCK = 3
# While a level has flaws: the share of blocks that go to them, and the looks that are taken for one.
FLAWED_SHARE, LOOKS = 0.7, 40
# The chance that a look stops at a block in which an island might be cut back, though none can be joined.
CUTTING_CHANCE = 0.15


def proposals(context: "ProposalContext") -> list[Proposal]:
    table = context.batch.table
    redraw = context.redraw or redraw_call(table, context.style)
    return [Proposal(_plan.bind(0, table, context.style, context.prices, redraw), work=50)]


@kernel
def _barred_terrain(batch: BatchTable, style: StyleTable, level: int) -> tuple[int, int]:
    """A random one of the cells whose terrain is barred, or -1, -1."""
    found_x, found_y, count = -1, -1, 0
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            if (style.barred[y, x] & ~style.entities) >> batch.grids[level, y, x] & 1:
                count += 1
                if uniform(batch.streams, level) * count < 1:
                    found_x, found_y = x, y
    return found_x, found_y


@kernel
def _island_chance(labels: np.ndarray, block: Block) -> float:
    """1 where two islands might be joined, less where one might be cut back, and else 0."""
    seen = 0
    for y in range(block.top - 1, block.bottom + 2):
        for x in range(block.left - 1, block.right + 2):
            if labels[y, x] and seen and labels[y, x] != seen:
                return 1.0
            seen = max(seen, int64(labels[y, x]))
    return CUTTING_CHANCE if seen > MAINLAND else 0.0


@entry_point
def _plan(level: int, batch: BatchTable, style: StyleTable, prices: np.ndarray, redraw: int) -> int:
    streams, has_unseen = batch.streams, count_unseen(style, level) > 0
    has_islands = prices[0].island > 0 and spare_islands(batch, style, level) > 0
    if has_islands and style.labelled[0] != level:
        label_islands(find_islands(style.choices[level], style.open_kinds, style.runs), style.runs, style.island_labels)
        style.labelled[0] = level
    width = between(streams, level, SMALLEST_BLOCK, style.largest_block)
    height = between(streams, level, SMALLEST_BLOCK, style.largest_block)
    x, y, kind = -1, -1, ANY_KIND
    if style.flaws[level].barred and uniform(streams, level) < FLAWED_SHARE:
        x, y = _barred_terrain(batch, style, level)
    if x < 0:
        for _ in range(LOOKS if (has_unseen or has_islands) and uniform(streams, level) < FLAWED_SHARE else 1):
            x = between(streams, level, 0, batch.layout.width - 1)
            y = between(streams, level, 0, batch.layout.height - 1)
            if has_unseen and unseen_over(style, level, block_around(batch, x, y, width // 2, height // 2)):
                break
            block = block_around(batch, x, y, width, height)
            if has_islands and uniform(streams, level) < _island_chance(style.island_labels, block):
                break
        # Left to the odds, a block would seldom come back with a rare shape, or with anything in a blank area.
        kind = between(streams, level, 0, len(style.kind_tiles) - 1)
        if not style.drawable_kinds & ~style.choices[level, y + 1, x + 1] & 1 << kind:
            kind = ANY_KIND
    count = call_for_int(redraw, (level, x, y, width, height, kind, 0))
    return count if count else WASTED_TRY
