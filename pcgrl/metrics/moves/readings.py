"""The kernels of the metrics of play. One search of a level answers all of them, whichever machine plays it."""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import cell_at, clear
from pcgrl.grid.flood import FAR
from pcgrl.metrics.probe import EFFORT_LIMIT, EFFORT_SPENT, SOLVED, UNKNOWN, UNSOLVED, Probe, Reading
from pcgrl.play import solver
from pcgrl.play.solver import IS_COMPLETE, IS_WON, STATE_COUNT
from pcgrl.play.survey import CAN_BE_PLAYED, LOOPING_RULE, NEVER, ON_ROUTE, RETURNS, SOFT_LOCKED, Survey, cell_of
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.jit import inlined, int64, kernel

# The values of `Question.asks`, one for each kind.
FEWEST_MOVES, SOFT_LOCKS, IN_REACH, ROUND_TRIP, FURTHEST, PASSED, BYPASSED, NEEDED, DETOUR, WON_BY_WALKING = range(10)


class SolverLink(NamedTuple):
    """A machine's search, as kernels reach it. It is compiled once, and called by its address."""

    call: int
    """Searches the survey's grid."""
    survey: Survey
    is_finished: np.ndarray
    """(1,): false if the last search was interrupted."""
    is_canonical: np.ndarray
    """(1,): true if a metric depends on which shortest solution is found. See `grid.symmetry`."""
    letters: np.ndarray
    """(moves,): how a solution spells each, in ASCII."""
    looped: np.ndarray
    """(1,): the last rule that was found to loop. Python clears it."""
    machine: Any
    """For the machine's own `trace` kernels, and its replays."""


class Question(NamedTuple):
    """The arguments of one metric's kernels."""

    asks: int
    tiles: np.ndarray
    """(tiles,): whether each is one of the metric's `tiles`."""
    counts_effort: bool
    """True for just one of the metrics that share `level`, so that its search counts once in EFFORT_SPENT."""
    level: SolverLink
    altered: SolverLink
    """From NEEDED on, the search of the level without some tiles, moves or rules. Otherwise the same as `level`."""


@kernel
def search_level(grid: np.ndarray, link: SolverLink, limit: int) -> None:
    """Search up to `limit` states, unless the last search was of the same level and had the same limit."""
    search, last, differences = link.survey.search, link.survey.grid, 0
    limit = min(len(search.states), limit)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            differences, last[y, x] = differences | grid[y, x] ^ last[y, x], grid[y, x]
    if not differences and link.is_finished[0] and limit == search.limit[0]:
        return
    link.is_finished[0], search.limit[0] = False, limit
    call_bound(link.call)
    link.is_finished[0] = True
    link.looped[0] = link.survey.facts[LOOPING_RULE] or link.looped[0]


@kernel
def solve_shared(level: Probe, link: SolverLink, counts_effort: bool) -> int:
    """Search the level, unless another metric has. Returns SOLVED if it can be won, or else UNSOLVED or UNKNOWN."""
    results = link.survey.search.results
    search_level(level.grid, link, level.effort[EFFORT_LIMIT])
    # A search that was remembered counts too. The effort then depends on the level alone, and not on those before it.
    if counts_effort:
        level.effort[EFFORT_SPENT] += results[STATE_COUNT]
    return SOLVED if results[IS_WON] else UNSOLVED if results[IS_COMPLETE] else UNKNOWN


@kernel
def _of_tiles(grid: np.ndarray, question: Question) -> Reading:
    """The reading of a kind that asks where the player gets to, among the cells that start as its `tiles`."""
    survey, asks, total, hits, furthest = question.level.survey, question.asks, 0, 0, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if question.tiles[grid[y, x]]:
                cell, total = cell_of(survey, x, y), total + 1
                if survey.turn_ends[cell] != NEVER:
                    furthest = max(furthest, survey.turn_ends[cell])
                    hits += asks == IN_REACH or (asks == ROUND_TRIP and survey.marks[cell] & RETURNS != 0)
                hits += asks == PASSED and survey.marks[cell] & ON_ROUTE != 0
                hits += asks == BYPASSED and survey.marks[cell] & ON_ROUTE == 0
    if asks >= PASSED:
        return Reading(hits, SOLVED)
    if asks == FURTHEST:
        return Reading(furthest, SOLVED)
    return Reading(100 * hits // total if total else 100, SOLVED if hits == total else UNSOLVED)


@inlined
def _search_altered(level: Probe, question: Question) -> np.ndarray:
    """Returns the search's results."""
    search_level(level.grid, question.altered, level.effort[EFFORT_LIMIT])
    level.effort[EFFORT_SPENT] += question.altered.survey.search.results[STATE_COUNT]
    return question.altered.survey.search.results


@kernel
def answer(level: Probe, question: Question, _before: Reading) -> Reading:
    asks, survey = question.asks, question.level.survey
    if asks == WON_BY_WALKING:
        altered = _search_altered(level, question)
        return Reading(altered[IS_WON], SOLVED if altered[IS_WON] or altered[IS_COMPLETE] else UNKNOWN)
    solve_shared(level, question.level, question.counts_effort)
    if not survey.facts[CAN_BE_PLAYED]:
        return Reading(0, UNSOLVED)
    results, is_of_solution = survey.search.results, asks == FEWEST_MOVES or asks >= PASSED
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
    altered = _search_altered(level, question)
    if not altered[IS_WON]:
        return Reading(int64(asks == NEEDED), SOLVED) if altered[IS_COMPLETE] else Reading(0, UNKNOWN)
    return Reading(0 if asks == NEEDED else abs(results[solver.FEWEST_MOVES] - altered[solver.FEWEST_MOVES]), SOLVED)


@kernel
def fill_hints(level: Probe, question: Question, _reading: Reading, fields: np.ndarray) -> None:
    """The fewest moves to each cell, the cells in reach, those as far as the win, the route, and where one is stuck."""
    link, grid, results = question.level, level.grid, question.level.survey.search.results
    search_level(grid, link, level.effort[EFFORT_LIMIT])
    clear(fields[:5])
    for cell in range(fields.shape[1]):
        fields[0, cell] = FAR
    can_win = results[IS_WON] != 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            ours, cell = cell_of(link.survey, x, y), cell_at(level.layout, x, y)
            moves, marks = link.survey.reached[ours], link.survey.marks[ours]
            if moves != NEVER:
                fields[0, cell], fields[1, cell] = min(moves, FAR - 1), 1
                fields[2, cell] = can_win and moves >= results[solver.FEWEST_MOVES]
                fields[4, cell] = marks & SOFT_LOCKED != 0 if can_win else marks & RETURNS == 0
            fields[3, cell] = marks & ON_ROUTE
