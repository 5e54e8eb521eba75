"""`--repair`: meeting a goal by changing as few of a sketch's drawn cells as the search can.

It anneals under a limit on the cells changed, and lowers the limit after each success.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.compose import FAIL, Stage, all_of, assign, equals, if_else, optional, stage, while_
from pcgrl.search.costs.changes import count_changes, is_changed
from pcgrl.search.edits import is_part
from pcgrl.search.stages.cells import ChangeLimit, anneal_cells, cooling_cycle
from pcgrl.search.tables import BLANK, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.stages.attempt import AttemptState

# It gives up after this many coolings in a row that find nothing better.
PATIENCE = 24
# Each is this share as long as the usual search's, since it has only a few cells to choose.
COOLING_SHARE = 0.75
# The share of draws that only restore a cell. It keeps idle changes from piling up, but long repairs need some.
RESTORING_SHARES = (0.4, 0.1)


class _Rounds(NamedTuple):
    patience: int
    fewest_changes: int
    limit: ChangeLimit
    idle: np.ndarray
    """(1,): the coolings since the last success."""
    start: np.ndarray
    last: np.ndarray
    """Where the last cooling that went on toward a first success ended."""
    best: np.ndarray
    has_best: np.ndarray


def new_limit() -> ChangeLimit:
    return ChangeLimit(np.zeros(1, np.int64), np.zeros(1))


def repair_cells(attempt: "AttemptState", tiles: np.ndarray, is_acceptable: Stage) -> Stage:
    """`tiles` is the sketch, with BLANK for its open cells."""
    batch, limit, cell = attempt.batch, new_limit(), np.zeros(1, np.int64)
    tries = round(COOLING_SHARE * cooling_cycle(batch.problem))
    cool = all_of(batch.measure, anneal_cells(batch, tries, reviews=[attempt.watch], limit=limit, needs_edit=True))
    legend = batch.problem.game.legend
    wall = legend.characters.index(legend.wall or legend.floor)
    simplify = stage(_try_floor, batch.table, wall, cell)
    return repair(attempt, tiles, cool, limit, PATIENCE, is_acceptable, simplify, cell)


def repair(
    attempt: "AttemptState",
    tiles: np.ndarray,
    cool: Stage,
    limit: ChangeLimit,
    patience: int,
    is_acceptable: Stage,
    simplify: Stage,
    simplified: np.ndarray,
) -> Stage:
    """From the level in hand. `cool` is one search within `limit`, whose result counts if it `is_acceptable`.

    After each success, `simplify` makes one plainer version after another, counting in `simplified`, until it fails.
    """
    batch, grid, idle = attempt.batch, attempt.grid, np.zeros(1, np.int64)
    start, last, is_drawn = np.zeros_like(grid), np.zeros_like(grid), tiles != BLANK
    rounds = _Rounds(patience, int(is_drawn.all()), limit, idle, start, last, attempt.best, attempt.has_best)
    restore_best = assign(grid, attempt.best)
    keep_if_good = optional(batch.measure, batch.on_target, is_acceptable, attempt.keep_as_best)
    tidy = all_of(assign(simplified, 0), while_(all_of(restore_best, simplify), keep_if_good))
    one_round = if_else(
        all_of(cool, is_acceptable),
        all_of(attempt.keep_as_best, tidy, assign(idle, 0)),
        stage(_count_idle, batch.table, rounds),
    )
    return all_of(
        assign(batch.drawing, tiles),
        assign(batch.pinned[0], False),
        assign(start, grid),
        assign(last, grid),
        assign(idle, 0),
        assign(limit.most, int(is_drawn.sum())),
        while_(stage(_begin_round, batch.table, rounds), one_round),
        if_else(equals(attempt.has_best, 1), restore_best, all_of(assign(grid, start), FAIL)),
    )


@kernel
def _copy_grid(source: np.ndarray, destination: np.ndarray) -> None:
    for y in range(source.shape[0]):
        for x in range(source.shape[1]):
            destination[y, x] = source[y, x]


@entry_point
def _begin_round(level: int, batch: BatchTable, rounds: _Rounds) -> bool:
    """Every other one starts afresh, to find other repairs. The rest trim the best, or go on toward a first."""
    idle, grid = rounds.idle[0], batch.grids[level]
    _copy_grid(rounds.best if rounds.has_best[0] else rounds.last, grid)
    if rounds.has_best[0]:
        rounds.limit.most[0] = count_changes(batch, level) - 1
    if idle % 2:
        _copy_grid(rounds.start, grid)
    rounds.limit.restoring_share[0] = RESTORING_SHARES[idle // 2 % 2]
    return idle < rounds.patience and rounds.limit.most[0] >= rounds.fewest_changes


@entry_point
def _count_idle(level: int, batch: BatchTable, rounds: _Rounds) -> None:
    if rounds.idle[0] % 2 == 0:
        _copy_grid(batch.grids[level], rounds.last)
    rounds.idle[0] += 1


@entry_point
def _try_floor(level: int, batch: BatchTable, wall: int, cell: np.ndarray) -> bool:
    """Put floor in the next changed cell. The search may open a wall by putting an enemy there, which is too much."""
    while cell[0] < batch.drawing.size:
        y, x = divmod(cell[0], batch.layout.width)
        cell[0] += 1
        tile = batch.grids[level, y, x]
        if is_changed(batch, level, x, y) and tile != wall and tile != batch.floor_tile and not is_part(batch, tile):
            batch.grids[level, y, x] = batch.floor_tile
            return True
    return False
