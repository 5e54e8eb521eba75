"""The kernels that answer a metric's question from the search, which all the metrics of a level share."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.addresses import call_bound
from pcgrl.grid.bitboard import cell_at, clear
from pcgrl.grid.flood import FAR
from pcgrl.grid.jit import int64, kernel
from pcgrl.grid.symmetry import Orienter, canonical_symmetry
from pcgrl.metrics.moves import solver
from pcgrl.metrics.moves.machine import LOOPED, NEVER
from pcgrl.metrics.moves.solver import COUNTERS, FEWEST, IS_WHOLE, ON_ROUTE, OUTCOME, PLAYER, RETURNS, SOFT_LOCKED
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED, Probe, Reading

FEWEST_MOVES, SOFT_LOCKS, IN_REACH, ROUND_TRIP, FURTHEST, PASSED, NEEDED, DETOUR = range(8)


class Link(NamedTuple):
    """An `Explorer`, as kernels reach it. Its search is compiled once, and called by its address."""

    call: int
    last_grid: np.ndarray
    """The level that it last searched."""
    is_finished: np.ndarray
    """(1,): false if that search was interrupted."""
    cells_of_tiles: np.ndarray
    singles: np.ndarray
    """(tiles,): a bit for each tile that a level needs one of. The lowest is the player's."""
    all_singles: int
    first_counters: int
    first_cell: int
    stride: int
    start: np.ndarray
    reached: np.ndarray
    turn_ends: np.ndarray
    marks: np.ndarray
    move_order: np.ndarray
    is_canonical: np.ndarray
    """(1,): true if some metric can tell the shortest solutions apart."""
    canonical_orders: np.ndarray
    """(symmetries, moves): what `move_order` is then set to."""
    orienter: Orienter
    facts: np.ndarray
    registers: np.ndarray
    looped: np.ndarray
    """(1,): the last rule that was found to loop. Python clears it."""


class Question(NamedTuple):
    asks: int
    tiles: np.ndarray
    """(tiles,): whether it is about each."""
    level: Link
    altered: Link
    """The search of the level without a mechanic, or else the same."""


@kernel
def _search(grid: np.ndarray, link: Link) -> None:
    last, differences = link.last_grid, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            differences |= grid[y, x] ^ last[y, x]
    if not differences and link.is_finished[0]:
        return
    link.is_finished[0] = False
    seen, twice, player = 0, 0, -1
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tile, cell = grid[y, x], link.first_cell + y * link.stride + x
            last[y, x], link.start[cell] = tile, link.cells_of_tiles[tile]
            twice, seen = twice | seen & link.singles[tile], seen | link.singles[tile]
            player = cell if link.singles[tile] & 1 else player
    link.facts[PLAYER] = player if seen == link.all_singles and not twice else -1
    link.facts[COUNTERS] = link.first_counters
    if link.is_canonical[0]:
        symmetry = canonical_symmetry(grid, link.orienter)
        for rank in range(len(link.move_order)):
            link.move_order[rank] = link.canonical_orders[symmetry, rank]
    call_bound(link.call)
    link.is_finished[0] = True
    link.looped[0] = link.registers[LOOPED] or link.looped[0]


@kernel
def _of_tiles(grid: np.ndarray, question: Question) -> Reading:
    link, asks, total, hits, furthest = question.level, question.asks, 0, 0, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if question.tiles[grid[y, x]]:
                cell, total = link.first_cell + y * link.stride + x, total + 1
                if link.turn_ends[cell] != NEVER:
                    furthest = max(furthest, link.turn_ends[cell])
                    hits += asks == IN_REACH or (asks == ROUND_TRIP and link.marks[cell] & RETURNS != 0)
                hits += asks == PASSED and link.marks[cell] & ON_ROUTE != 0
    if asks == PASSED:
        return Reading(hits, SOLVED)
    if asks == FURTHEST:
        return Reading(furthest, SOLVED)
    return Reading(100 * hits // total if total else 100, SOLVED if hits == total else UNSOLVED)


@kernel
def answer(level: Probe, question: Question, _before: Reading) -> Reading:
    asks, facts = question.asks, question.level.facts
    _search(level.grid, question.level)
    if facts[PLAYER] < 0:
        return Reading(0, UNSOLVED)
    is_of_solution = asks == FEWEST_MOVES or asks >= PASSED
    if facts[OUTCOME] == UNKNOWN or not (is_of_solution or facts[IS_WHOLE]):
        return Reading(0, UNKNOWN)
    if asks == FEWEST_MOVES or (is_of_solution and facts[OUTCOME] != SOLVED):
        return Reading(facts[FEWEST], facts[OUTCOME])
    if asks == SOFT_LOCKS:
        return Reading(facts[solver.SOFT_LOCKS], SOLVED)
    if asks < NEEDED:
        return _of_tiles(level.grid, question)
    _search(level.grid, question.altered)
    other = question.altered.facts
    if other[OUTCOME] == UNKNOWN:
        return Reading(0, UNKNOWN)
    if asks == NEEDED:
        return Reading(int64(other[OUTCOME] != SOLVED), SOLVED)
    return Reading(abs(facts[FEWEST] - other[FEWEST]) if other[OUTCOME] == SOLVED else 0, SOLVED)


@kernel
def fill_hints(level: Probe, question: Question, _reading: Reading, fields: np.ndarray) -> None:
    """The fewest moves to each cell, the cells in reach, those as far as the win, the route, and where one is stuck."""
    link, grid = question.level, level.grid
    _search(grid, link)
    clear(fields[:5])
    for cell in range(fields.shape[1]):
        fields[0, cell] = FAR
    can_win = link.facts[OUTCOME] == SOLVED
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            ours, cell = link.first_cell + y * link.stride + x, cell_at(level.layout, x, y)
            moves, marks = link.reached[ours], link.marks[ours]
            if moves != NEVER:
                fields[0, cell], fields[1, cell] = min(moves, FAR - 1), 1
                fields[2, cell] = can_win and moves >= link.facts[FEWEST]
                fields[4, cell] = marks & SOFT_LOCKED != 0 if can_win else marks & RETURNS == 0
            fields[3, cell] = marks & ON_ROUTE
