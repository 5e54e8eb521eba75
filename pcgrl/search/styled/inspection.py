"""Holding a level to its style's checks, as stages."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, int64
from pcgrl.search.compose import Stage, all_of, assign, stage
from pcgrl.search.styled.state import is_entity, lack_of, spare_islands
from pcgrl.search.styled.tables import UNSEEN, UNSEEN_AT_EDGE, UNSEEN_AT_PIN, StyleTable
from pcgrl.search.tables import BatchTable
from pcgrl.styles.checks import Checks, StyleChecks, bar_tiles, breaks_art, is_novel, shortage, terrain_fault
from pcgrl.styles.terrain import infer_terrain

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# What an inspection finds. Each is 0 if there is nothing to find, and the first two are codes of `styles.checks`.
SHORTAGE, FAULT, BROKEN_ART, COPY = range(4)
PATTERNS_INSIDE, PATTERNS_AT_EDGE, PATTERNS_AT_PINS, MISPLACED, PINS = range(4, 9)
# Pins may leave islands that nothing can join, so these are only found on a level with none.
ISLANDS = 9
# These two are against the level as it was when it was last `remember`ed.
NEW_FAULT, NEW_COPY, FINDINGS = range(10, 13)

# The most flaws that a finished level may have. `unseen` leaves out the windows over pins.
TOLERANCE = np.dtype([("unseen", np.int64), ("islands", np.int64), ("misplaced", np.int64), ("lack", np.float64)])


class _Bars(NamedTuple):
    inferred: np.ndarray
    """Shaped as a level's `choices`: the terrain that its tiles alone suggest."""
    misread: np.ndarray
    """(height, width): the cells in which that has differed from the search's own. No entity may stand there."""


class Inspector:
    """For the one level of a batch, under any side of window."""

    def __init__(self, batch: "Batch") -> None:
        problem = batch.problem
        assert problem.style and batch.style
        self.checks = StyleChecks(problem.style, problem.game, problem.width, problem.height, problem.banned_tiles)
        self.findings, self._earlier = np.zeros(FINDINGS, np.int64), np.zeros(FINDINGS, np.int64)
        self._batch, self._tables = batch, LaidOut(self.checks.tables)
        self._bars = _Bars(batch.style.choices[0].copy(), np.zeros_like(batch.pinned[0]))

    def finds_no(self, style: LaidOut, *findings: int) -> Stage:
        """Fill in all the `findings`, and pass if these are 0."""
        terms = (self._batch.table, style, self._tables, self.findings, self._earlier)
        return stage(_inspect, *terms, sum(1 << each for each in findings), work=20 * self._batch.work_of_measuring)

    def remember(self, style: LaidOut) -> Stage:
        return all_of(self.finds_no(style), assign(self._earlier, self.findings))

    def bar(self, style: LaidOut) -> Stage:
        """Bar each tile from the cells in which it would be amiss, such as out of reach. It passes if none is.

        Finding what is in reach costs far too much to do for every edit.
        """
        return stage(_bar, self._batch.table, style, self._tables, self._bars, work=50 * self._batch.work_of_measuring)

    def unbar(self, style: LaidOut) -> Stage:
        return all_of(assign(self._bars.misread, False), stage(_unbar, style))


@entry_point
def _inspect(
    level: int, batch: BatchTable, style: StyleTable, checks: Checks, found: np.ndarray, earlier: np.ndarray, mask: int
) -> bool:
    grid, choices, pinned, targets = batch.grids[level], style.choices[level], batch.pinned[level], batch.targets[level]
    found[SHORTAGE] = shortage(checks, grid, choices, pinned, targets)
    found[FAULT] = terrain_fault(checks, grid, choices, pinned, targets)
    found[BROKEN_ART] = breaks_art(checks, choices, pinned)
    found[COPY] = not is_novel(checks, choices, pinned)
    found[PATTERNS_INSIDE] = style.tallies[level, UNSEEN]
    found[PATTERNS_AT_EDGE] = style.tallies[level, UNSEEN_AT_EDGE]
    found[PATTERNS_AT_PINS] = style.tallies[level, UNSEEN_AT_PIN]
    found[MISPLACED], found[PINS] = style.flaws[level].misplaced, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            found[PINS] += pinned[y, x]
    found[ISLANDS] = 0 if found[PINS] else spare_islands(batch, style, level)
    found[NEW_FAULT] = found[FAULT] != 0 and found[FAULT] != earlier[FAULT]
    found[NEW_COPY] = found[COPY] > earlier[COPY]
    total = 0
    for index in range(len(found)):
        total += found[index] * (mask >> index & 1)
    return total == 0


@entry_point
def _bar(level: int, batch: BatchTable, style: StyleTable, checks: Checks, bars: _Bars) -> bool:
    grid, pinned, flaws = batch.grids[level], batch.pinned[level], style.flaws[level]
    infer_terrain(style.ground, grid, bars.inferred)
    bar_tiles(checks, grid, bars.inferred, pinned, batch.targets[level], style.barred)
    flaws.barred = 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            # A level holds no ground under an entity, so that must be what pictures and maps will infer.
            if bars.inferred[y + 1, x + 1] != style.choices[level, y + 1, x + 1] and not pinned[y, x]:
                bars.misread[y, x] = True
            if bars.misread[y, x]:
                style.barred[y, x] |= style.entities
            flaws.barred += style.barred[y, x] >> grid[y, x] & 1
    return flaws.barred == 0


@entry_point
def _unbar(level: int, style: StyleTable) -> None:
    clear(style.barred)
    style.flaws[level].barred = 0


@entry_point
def bars_only_entities(level: int, batch: BatchTable, style: StyleTable) -> bool:
    """Whether some tiles are where they are barred, and all of those are entities."""
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            tile = int64(batch.grids[level, y, x])
            if style.barred[y, x] >> tile & 1 and not is_entity(style, tile):
                return False
    return style.flaws[level].barred > 0


@entry_point
def tolerate_no_worse(level: int, batch: BatchTable, style: StyleTable, tolerance: np.ndarray) -> None:
    """Allow the flaws that the level has now. If it has some of every kind of terrain, it must keep that."""
    most = tolerance[0]
    most.unseen = style.tallies[level, UNSEEN] + style.tallies[level, UNSEEN_AT_EDGE]
    most.islands, most.misplaced = spare_islands(batch, style, level), style.flaws[level].misplaced
    most.lack = np.inf if lack_of(style, level) else 0.0


@entry_point
def is_within_tolerance(level: int, batch: BatchTable, style: StyleTable, tolerance: np.ndarray) -> bool:
    most, flaws = tolerance[0], style.flaws[level]
    unseen = style.tallies[level, UNSEEN] + style.tallies[level, UNSEEN_AT_EDGE]
    is_whole = unseen <= most.unseen and spare_islands(batch, style, level) <= most.islands
    return is_whole and flaws.misplaced <= most.misplaced and flaws.barred == 0 and lack_of(style, level) <= most.lack
