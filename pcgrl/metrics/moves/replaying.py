"""The kernel that measures the solution of a game with its own rules, by replaying it."""

from typing import NamedTuple

import numpy as np

from pcgrl.metrics.moves.readings import SolverLink, solve_shared
from pcgrl.metrics.moves.tally import INTERACTIONS, RUNS, USES, WAITING, add_interaction, add_step, empty_tally
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.play.replay import INTERACTION, IS_NOTED, PLACE, Replay
from pcgrl.play.solver import FEWEST_MOVES
from pcgrl.play.survey import Survey, cell_of
from pcgrl.runtime.bound_calls import call_for_status
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work


class ReplayQuestion(NamedTuple):
    asks: int
    """One of the constants in `tally`."""
    counts_effort: bool
    level: SolverLink
    replay: Replay
    is_used_move: np.ndarray
    """(moves,): for USES."""
    is_floor: np.ndarray
    """(tiles,): for UNUSED_FLOOR."""
    walk: np.ndarray
    """For WAITING: the player's places since the last interaction, with every loop cut out."""


@kernel
def _unused_floor(survey: Survey, is_floor: np.ndarray, touched: np.ndarray) -> int:
    unused = 0
    for y in range(survey.grid.shape[0]):
        for x in range(survey.grid.shape[1]):
            unused += is_floor[survey.grid[y, x]] and not touched[cell_of(survey, x, y)]
    return unused


@kernel
def measure_solution(level: Probe, question: ReplayQuestion, _before: Reading) -> Reading:
    outcome = solve_shared(level, question.level, question.counts_effort)
    if outcome != SOLVED:
        return Reading(0, outcome)
    asks, search, turn = question.asks, question.level.survey.search, question.replay.turn
    call_for_status(question.replay.restart, ())
    tally, uses, waiting, walked = empty_tally(), 0, 0, add_step(question.walk, int64(0), turn[PLACE])
    for index in range(search.results[FEWEST_MOVES]):
        move, before = int64(search.solution[index]), turn[PLACE]
        call_for_status(question.replay.play, (move,))
        uses += question.is_used_move[move] or turn[IS_NOTED] != 0
        if turn[INTERACTION]:
            tally, walked = add_interaction(tally, move, before, turn[PLACE]), 0
        if asks == WAITING:
            count_work(search.poll, walked)
            kept = add_step(question.walk, walked, turn[PLACE])
            waiting, walked = waiting + walked + 1 - kept, kept
    if asks == INTERACTIONS:
        return Reading(tally.interactions, SOLVED)
    if asks == RUNS:
        return Reading(tally.runs, SOLVED)
    if asks == WAITING:
        return Reading(waiting, SOLVED)
    if asks == USES:
        return Reading(uses, SOLVED)
    return Reading(_unused_floor(question.level.survey, question.is_floor, question.replay.touched), SOLVED)
