"""The kernels of the metrics of a game's `[play]`. One search of a level answers all of them."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import cell_at, clear
from pcgrl.grid.flood import FAR
from pcgrl.grid.symmetry import Orienter, canonical_symmetry
from pcgrl.metrics.probe import EFFORT_LIMIT, EFFORT_SPENT, SOLVED, UNKNOWN, UNSOLVED, Probe, Reading
from pcgrl.play import solver
from pcgrl.play.rules.machine import LOOPED, NEVER
from pcgrl.play.rules.search import COUNTERS, NO_PLAYER, ON_ROUTE, PLAYER, RETURNS, SOFT_LOCKED, RulesMachine
from pcgrl.play.solver import IS_COMPLETE, IS_WON, STATE_COUNT
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.jit import int64, kernel

# The values of `Question.asks`, one for each kind.
FEWEST_MOVES, SOFT_LOCKS, IN_REACH, ROUND_TRIP, FURTHEST, PASSED, NEEDED, DETOUR = range(8)


class SolverLink(NamedTuple):
    """A `RulesSolver`, as kernels reach it. Its search is compiled once, and called by its address."""

    call: int
    machine: RulesMachine
    last_grid: np.ndarray
    """The level that it last searched."""
    is_finished: np.ndarray
    """(1,): false if that search was interrupted."""
    bits_by_tile: np.ndarray
    singles: np.ndarray
    """(tiles,): a bit for each tile that a level needs one of. The lowest is the player's."""
    all_singles: int
    letters: np.ndarray
    """(moves,): how a solution spells each, in ASCII."""
    first_counters: int
    first_cell: int
    stride: int
    is_canonical: np.ndarray
    """(1,): true if a metric depends on which shortest solution is found. See `grid.symmetry`."""
    canonical_orders: np.ndarray
    """(symmetries, moves): what the search's `move_order` is then set to."""
    orienter: Orienter
    looped: np.ndarray
    """(1,): the last rule that was found to loop. Python clears it."""


class Question(NamedTuple):
    """The arguments of one metric's kernels."""

    asks: int
    tiles: np.ndarray
    """(tiles,): whether each is one of the metric's `tiles`."""
    counts_effort: bool
    """True for just one of the metrics that share `level`, so that its search counts once in EFFORT_SPENT."""
    level: SolverLink
    altered: SolverLink
    """For NEEDED and DETOUR, the search of the level without some tiles or moves. Otherwise the same as `level`."""


@kernel
def search_level(grid: np.ndarray, link: SolverLink, limit: int) -> None:
    """Search up to `limit` states, unless the last search was of the same level and had the same limit."""
    machine, last, differences = link.machine, link.last_grid, 0
    limit = min(len(machine.search.states), limit)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            differences |= grid[y, x] ^ last[y, x]
    if not differences and link.is_finished[0] and limit == machine.search.limit[0]:
        return
    link.is_finished[0], machine.search.limit[0] = False, limit
    seen, twice, player = 0, 0, NO_PLAYER
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tile, cell = grid[y, x], link.first_cell + y * link.stride + x
            last[y, x], machine.board.start[cell] = tile, link.bits_by_tile[tile]
            twice, seen = twice | seen & link.singles[tile], seen | link.singles[tile]
            player = cell if link.singles[tile] & 1 else player
    machine.start[PLAYER] = player if seen == link.all_singles and not twice else NO_PLAYER
    machine.start[COUNTERS] = link.first_counters
    if link.is_canonical[0]:
        symmetry = canonical_symmetry(grid, link.orienter)
        for rank in range(len(machine.search.move_order)):
            machine.search.move_order[rank] = link.canonical_orders[symmetry, rank]
    call_bound(link.call)
    link.is_finished[0] = True
    link.looped[0] = machine.board.registers[LOOPED] or link.looped[0]


@kernel
def _of_tiles(grid: np.ndarray, question: Question) -> Reading:
    """The reading of a kind that asks where the player gets to, among the cells that start as its `tiles`."""
    link, asks, total, hits, furthest = question.level, question.asks, 0, 0, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if question.tiles[grid[y, x]]:
                cell, total = link.first_cell + y * link.stride + x, total + 1
                if link.machine.turn_ends[cell] != NEVER:
                    furthest = max(furthest, link.machine.turn_ends[cell])
                    hits += asks == IN_REACH or (asks == ROUND_TRIP and link.machine.marks[cell] & RETURNS != 0)
                hits += asks == PASSED and link.machine.marks[cell] & ON_ROUTE != 0
    if asks == PASSED:
        return Reading(hits, SOLVED)
    if asks == FURTHEST:
        return Reading(furthest, SOLVED)
    return Reading(100 * hits // total if total else 100, SOLVED if hits == total else UNSOLVED)


@kernel
def answer(level: Probe, question: Question, _before: Reading) -> Reading:
    asks, machine = question.asks, question.level.machine
    search_level(level.grid, question.level, level.effort[EFFORT_LIMIT])
    # A search that was remembered counts too. The effort then depends on the level alone, and not on those before it.
    if question.counts_effort:
        level.effort[EFFORT_SPENT] += machine.search.results[STATE_COUNT]
    if machine.start[PLAYER] == NO_PLAYER:
        return Reading(0, UNSOLVED)
    results, is_of_solution = machine.search.results, asks == FEWEST_MOVES or asks >= PASSED
    if not (results[IS_COMPLETE] or (is_of_solution and results[IS_WON])):
        return Reading(0, UNKNOWN)
    if is_of_solution and not results[IS_WON]:
        return Reading(0, UNSOLVED)
    if asks == FEWEST_MOVES:
        return Reading(results[solver.FEWEST_MOVES], SOLVED)
    if asks == SOFT_LOCKS:
        return Reading(results[solver.SOFT_LOCKS], SOLVED)
    if asks < NEEDED:
        return _of_tiles(level.grid, question)
    search_level(level.grid, question.altered, level.effort[EFFORT_LIMIT])
    altered = question.altered.machine.search.results
    level.effort[EFFORT_SPENT] += altered[STATE_COUNT]
    if not altered[IS_WON]:
        return Reading(int64(asks == NEEDED), SOLVED) if altered[IS_COMPLETE] else Reading(0, UNKNOWN)
    return Reading(0 if asks == NEEDED else abs(results[solver.FEWEST_MOVES] - altered[solver.FEWEST_MOVES]), SOLVED)


@kernel
def fill_hints(level: Probe, question: Question, _reading: Reading, fields: np.ndarray) -> None:
    """The fewest moves to each cell, the cells in reach, those as far as the win, the route, and where one is stuck."""
    link, grid, results = question.level, level.grid, question.level.machine.search.results
    search_level(grid, link, level.effort[EFFORT_LIMIT])
    clear(fields[:5])
    for cell in range(fields.shape[1]):
        fields[0, cell] = FAR
    can_win = results[IS_WON] != 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            ours, cell = link.first_cell + y * link.stride + x, cell_at(level.layout, x, y)
            moves, marks = link.machine.board.reached[ours], link.machine.marks[ours]
            if moves != NEVER:
                fields[0, cell], fields[1, cell] = min(moves, FAR - 1), 1
                fields[2, cell] = can_win and moves >= results[solver.FEWEST_MOVES]
                fields[4, cell] = marks & SOFT_LOCKED != 0 if can_win else marks & RETURNS == 0
            fields[3, cell] = marks & ON_ROUTE
