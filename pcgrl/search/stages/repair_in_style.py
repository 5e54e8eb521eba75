"""`--repair` with `--like`: a repair that leaves no more unseen patterns than the sketch has. Failing that, any."""

from typing import NamedTuple

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, int64
from pcgrl.search.compose import FAIL, Stage, all_of, assign, first_of, if_else, stage
from pcgrl.search.costs.changes import change_cost, has_few_changes, is_changed
from pcgrl.search.costs.style import prices_of
from pcgrl.search.stages.blocks import anneal_blocks, block_cycle
from pcgrl.search.stages.in_style import StyleStages
from pcgrl.search.stages.repair import new_limit, repair, repair_cells
from pcgrl.search.styled.inspection import BROKEN_ART
from pcgrl.search.styled.state import ground_at, is_entity
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BLANK, NO_CAP, BatchTable
from pcgrl.styles.terrain import infer_terrain

PRICES, CHANGE_PRICE = {"unseen": 0.3, "misplaced": 0.3}, 0.02
PATIENCE, LARGEST_BLOCK = 8, 7
# A cell's drawn kind of terrain is this many times likelier in a block that is drawn again.
ODDS_OF_DRAWN_KIND = 30
OUT_OF_STYLE = "changes that are out of style, as none in style met the targets"


class _Restoring(NamedTuple):
    drawn_kinds: np.ndarray
    """(height, width): the sketch's terrain, as bit masks."""
    next_tile: np.ndarray
    """(1,): 0 while all the entities are restored at once, and then 1 + each tile in turn."""


def repair_in_style(stages: StyleStages, tiles: np.ndarray, is_new: Stage) -> Stage:
    """`tiles` is the sketch, with BLANK for its open cells."""
    attempt, batch, style = stages.attempt, stages.batch, stages.batch.problem.style
    assert style
    kinds = style.terrain.of(np.where(tiles == BLANK, style.terrain.floor, tiles).astype(np.uint8))
    odds, (rows, columns) = stages.table.value.kind_odds.copy(), np.nonzero(tiles != BLANK)
    odds[rows + 1, columns + 1, kinds[rows, columns]] *= ODDS_OF_DRAWN_KIND
    table = LaidOut(stages.table.value._replace(kind_odds=odds, largest_block=LARGEST_BLOCK))

    # The cells that stay as they were drawn are excused from the checks, as pins are.
    unpin = assign(batch.pinned[0], False)
    is_unspoilt = all_of(stages.measure, stages.finds_no(BROKEN_ART), stages.has_no_barred_tile)
    is_acceptable = all_of(stage(_pin_unchanged, batch.table), if_else(is_unspoilt, unpin, all_of(unpin, FAIL)), is_new)

    limit = new_limit()

    def cooling(edits_terrain: bool) -> Stage:
        return anneal_blocks(
            stages.context._replace(style=table, prices=prices_of(**PRICES)),
            block_cycle(batch),
            edits_terrain=edits_terrain,
            keeps_habits=False,
            costs=[change_cost(batch, CHANGE_PRICE, np.full(1, NO_CAP))],
            until=[stages.is_tolerable, has_few_changes.bind(0, batch.table, limit.most)],
            reviews=[attempt.watch],
        )

    # Most faults of a dungeon are a key or a gate, and blocks would also redraw its furniture on the way.
    cool = first_of(cooling(False), cooling(True)) if stages.context.rooms else cooling(True)
    restoring = _Restoring(1 << kinds.astype(np.int64), np.zeros(1, np.int64))
    simplify = stage(_restore_entities, batch.table, stages.table, restoring)
    in_style = all_of(
        assign(batch.drawing, tiles),
        unpin,
        stages.measure,
        stages.tolerate_no_worse,
        assign(stages.tolerance["islands"], NO_CAP),
        assign(stages.tolerance["lack"], np.inf),
        repair(
            attempt, tiles, all_of(stages.measure, cool), limit, PATIENCE, is_acceptable, simplify, restoring.next_tile
        ),
    )
    return first_of(in_style, all_of(attempt.note(OUT_OF_STYLE), repair_cells(attempt, tiles, is_acceptable)))


@entry_point
def _pin_unchanged(level: int, batch: BatchTable) -> None:
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            batch.pinned[level, y, x] = batch.drawing[y, x] == batch.grids[level, y, x]


@entry_point
def _restore_entities(level: int, batch: BatchTable, style: StyleTable, restoring: _Restoring) -> bool:
    """The search moves entities idly, and seldom moves one back. This does, and leaves the terrain as it is."""
    infer_terrain(style.ground, batch.grids[level], style.choices[level])
    has_restored = False
    while not has_restored and restoring.next_tile[0] <= len(batch.tile_layers):
        tile = restoring.next_tile[0] - 1
        restoring.next_tile[0] += 1
        for y in range(batch.layout.height if tile < 0 or is_entity(style, tile) else 0):
            for x in range(batch.layout.width):
                now, drawn = int64(batch.grids[level, y, x]), batch.drawing[y, x]
                if is_changed(batch, level, x, y) and (tile < 0 or now == tile or drawn == tile):
                    has_same_ground = restoring.drawn_kinds[y, x] == style.choices[level, y + 1, x + 1]
                    batch.grids[level, y, x] = drawn if has_same_ground else ground_at(style, level, x, y)
                    has_restored |= batch.grids[level, y, x] != now
    return has_restored
