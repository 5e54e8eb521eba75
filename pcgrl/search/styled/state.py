"""Keeping a `StyleTable` true to a level's tiles: its terrain, the classes of its windows, and its flaws."""

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, clear, has, lowest_bit, next_cell, place_of
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.compose import Stage, stage
from pcgrl.search.styled.tables import (
    FIRST_SHAPE,
    NO_LEVEL,
    NO_METRIC,
    UNSEEN,
    UNSEEN_AT_EDGE,
    UNSEEN_AT_PIN,
    StyleTable,
)
from pcgrl.search.tables import TILE, BatchTable, X, Y
from pcgrl.styles.islands import find_islands
from pcgrl.styles.style import SITE_SIDE
from pcgrl.styles.synthesis import Block, windows_over
from pcgrl.styles.terrain import infer_terrain
from pcgrl.styles.windows import MISSING, key_at, look_up

# An entity that no example has would rather stand in the open than in a doorway.
CRAMPED_ODDS = 0.15
# Having too little of a kind counts for at least this much of having none.
LEAST_LACK = 0.25


def measure_style_stage(batch: LaidOut, style: LaidOut) -> Stage:
    return stage(measure_style, batch, style, work=10 + batch.value.grids[0].size // 25)


@kernel
def is_entity(style: StyleTable, tile: int) -> bool:
    return style.entities >> tile & 1 != 0


@kernel
def ground_at(style: StyleTable, level: int, x: int, y: int) -> int:
    """The tile of a cell's terrain, which is what is left when an entity leaves it."""
    return style.kind_tiles[lowest_bit(np.uint64(style.choices[level, y + 1, x + 1]))]


@kernel
def site_odds(style: StyleTable, level: int, x: int, y: int, tile: int) -> float:
    """From 0, where the examples have no such entity, to 1 where they have it most."""
    sites, key = style.sites, key_at(style.choices[level], x, y, SITE_SIDE)
    if not sites.placed >> tile & 1:
        return 1.0 if int64(key) == sites.roomy_key else CRAMPED_ODDS
    site = look_up(sites.by_key, key)
    return 0.0 if site == MISSING else sites.odds[site, tile]


@kernel
def count_misplaced(batch: BatchTable, style: StyleTable, level: int) -> int:
    """An entity stands rightly wherever its designer put it."""
    misplaced = 0
    for tile in range(len(batch.tile_layers)):
        if style.sites.placed >> tile & 1:
            cell = NO_CELL
            for _ in range(batch.counts[level, tile]):
                cell = next_cell(batch.boards[level, tile], cell)
                x, y = place_of(batch.layout, cell)
                if not batch.pinned[level, y, x] and batch.drawing[y, x] != tile:
                    misplaced += site_odds(style, level, x, y, tile) == 0
    return misplaced


@kernel
def count_unseen(style: StyleTable, level: int) -> int:
    """The windows whose patterns no example has."""
    return style.tallies[level, UNSEEN] + style.tallies[level, UNSEEN_AT_EDGE] + style.tallies[level, UNSEEN_AT_PIN]


@kernel
def spare_islands(batch: BatchTable, style: StyleTable, level: int) -> int:
    """How many more separate open areas the level has than it may."""
    metric, allowed = style.regions_metric, 1 + style.pockets
    if metric != NO_METRIC:
        allowed = max(max(1, batch.targets[level, metric, 0]), min(allowed, batch.targets[level, metric, 1]))
    return max(0, style.flaws[level].islands - allowed)


@kernel
def lack_of(style: StyleTable, level: int) -> float:
    """The sum over the kinds of terrain of how far the level falls short of each, from 0 to 1."""
    lack = 0.0
    for kind in range(len(style.least_amounts)):
        if style.amounts[level, kind] < style.least_amounts[kind]:
            lack += 1 - (1 - LEAST_LACK) * style.amounts[level, kind] / style.least_amounts[kind]
    return lack


@kernel
def count_islands(style: StyleTable, level: int) -> None:
    found = find_islands(style.choices[level], style.open_kinds, style.runs)
    style.flaws[level].islands, style.flaws[level].stray_cells = found.number, found.stray_cells


@kernel
def _class_at(batch: BatchTable, style: StyleTable, level: int, x: int, y: int) -> int:
    windows, side, width, height = style.windows, style.windows.side, batch.layout.width, batch.layout.height
    number = look_up(windows.by_key, key_at(style.choices[level], x, y, side))
    if number != MISSING and has(windows.allowed[style.canvas.zones[y, x]], number):
        return FIRST_SHAPE + windows.shapes[number]
    for row in range(max(0, y - 1), min(height, y - 1 + side)):
        for column in range(max(0, x - 1), min(width, x - 1 + side)):
            if batch.pinned[level, row, column]:
                return UNSEEN_AT_PIN
    return UNSEEN_AT_EDGE if min(x, y) == 0 or x + side > width + 1 or y + side > height + 1 else UNSEEN


@kernel
def _tally(style: StyleTable, level: int, window_class: int, by: int) -> None:
    off = style.tallies[level, window_class] - style.expected[window_class]
    style.tallies[level, window_class] += by
    if window_class >= FIRST_SHAPE:
        style.flaws[level].mismatch += abs(off + by) - abs(off)


@kernel
def _reclassify(batch: BatchTable, style: StyleTable, level: int, cells: Block) -> None:
    """Bring the windows over these cells up to date."""
    over = windows_over(cells, style.windows.side, style.classes.shape[1], style.classes.shape[2])
    for y in range(over.top, over.bottom + 1):
        for x in range(over.left, over.right + 1):
            old, new = int64(style.classes[level, y, x]), _class_at(batch, style, level, x, y)
            if old != new:
                style.classes[level, y, x] = new
                _tally(style, level, old, -1)
                _tally(style, level, new, 1)


@kernel
def _count_terrain(batch: BatchTable, style: StyleTable, level: int, x: int, y: int, by: int) -> None:
    """Add a cell's kind to the level's amounts, unless the cell is outermost."""
    if 0 < x < batch.layout.width - 1 and 0 < y < batch.layout.height - 1:
        style.amounts[level, lowest_bit(np.uint64(style.choices[level, y + 1, x + 1]))] += by


@entry_point
def measure_style(level: int, batch: BatchTable, style: StyleTable) -> None:
    """Work out all that follows from a level's tiles and layers, and from the ground under its entities."""
    flaws, width, height = style.flaws[level], batch.layout.width, batch.layout.height
    flaws.barred, flaws.mismatch, style.labelled[0] = 0, 0.0, NO_LEVEL
    clear(style.amounts[level])
    for y in range(height):
        for x in range(width):
            tile = int64(batch.grids[level, y, x])
            if not style.ground.is_entity[tile]:
                style.choices[level, y + 1, x + 1] = style.kind_bits[tile]
            _count_terrain(batch, style, level, x, y, 1)
            flaws.barred += style.barred[y, x] >> tile & 1
    # Every window starts as unseen, and no shape has any.
    clear(style.classes[level])
    clear(style.tallies[level])
    style.tallies[level, UNSEEN] = style.classes[level].size
    for window_class in range(len(style.expected)):
        flaws.mismatch += style.expected[window_class]
    _reclassify(batch, style, level, Block(1, 1, width, height))
    count_islands(style, level)
    flaws.misplaced = count_misplaced(batch, style, level)


@entry_point
def take_up_terrain(level: int, batch: BatchTable, style: StyleTable) -> None:
    """`measure_style`, for a level of which only the tiles and layers are known. It lifts every bar."""
    clear(style.barred)
    infer_terrain(style.ground, batch.grids[level], style.choices[level])
    measure_style(level, batch, style)


@kernel
def follow_edit(batch: BatchTable, style: StyleTable, level: int, count: int) -> bool:
    """After an edit was applied or undone. Returns whether the terrain changed. It leaves the islands and sites."""
    left, top, right, bottom = batch.layout.width + 1, batch.layout.height + 1, -1, -1
    for index in range(count):
        x, y, old = batch.writes[index, X], batch.writes[index, Y], batch.writes[index, TILE]
        new = int64(batch.grids[level, y, x])
        style.flaws[level].barred += (style.barred[y, x] >> new & 1) - (style.barred[y, x] >> old & 1)
        if not style.ground.is_entity[new] and style.choices[level, y + 1, x + 1] != style.kind_bits[new]:
            _count_terrain(batch, style, level, x, y, -1)
            style.choices[level, y + 1, x + 1] = style.kind_bits[new]
            _count_terrain(batch, style, level, x, y, 1)
            left, top, right, bottom = min(left, x + 1), min(top, y + 1), max(right, x + 1), max(bottom, y + 1)
    if right >= 0:
        _reclassify(batch, style, level, Block(left, top, right, bottom))
    return right >= 0
