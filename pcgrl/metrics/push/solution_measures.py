"""The kernel that measures a Sokoban solution. It reads that from the solver's memory, from the win backward."""

from typing import NamedTuple

from pcgrl.grid.bitboard import clear, flip, has, popcount
from pcgrl.grid.flood import SPARE
from pcgrl.metrics.moves.tally import INTERACTIONS, UNUSED_FLOOR, WAITING, Tally, add_interaction, empty_tally
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.metrics.push.puzzle import Puzzle
from pcgrl.metrics.push.solver import ARRANGEMENT, PARENT, PLAYER
from pcgrl.runtime.jit import int64, kernel

_OUTCOME = Reading._fields.index("outcome")


class PushQuestion(NamedTuple):
    asks: int
    """One of the constants in `moves.tally`."""
    source: int
    """The number of the metric that solves the puzzle."""
    puzzle: Puzzle


@kernel
def _tally_pushes(puzzle: Puzzle) -> Tally:
    positions, at, tally = puzzle.space.positions, puzzle.winner[0], empty_tally()
    while positions[at, PARENT] >= 0:
        parent = int64(positions[at, PARENT])
        if positions[parent, ARRANGEMENT] != positions[at, ARRANGEMENT]:
            after, before = int64(positions[at, PLAYER]), int64(positions[parent, PLAYER])
            tally = add_interaction(tally, after - before, after, before)
        at = parent
    return tally


@kernel
def _unused_floor(level: Probe, puzzle: Puzzle) -> int:
    """A crate is only ever on a goal, or on a cell on which the player stands at some time."""
    floor, goals, walked = level.boards[puzzle.floor], level.boards[puzzle.goals], level.work[SPARE]
    positions, at, unused = puzzle.space.positions, puzzle.winner[0], 0
    clear(walked)
    while at >= 0:
        if not has(walked, positions[at, PLAYER]):
            flip(walked, positions[at, PLAYER])
        at = positions[at, PARENT]
    for index in range(len(floor)):
        unused += popcount(floor[index] & ~(walked[index] | goals[index]))
    return unused


@kernel
def measure_pushes(level: Probe, question: PushQuestion, _before: Reading) -> Reading:
    outcome = level.readings[question.source, _OUTCOME]
    if outcome != SOLVED or question.asks == WAITING:
        return Reading(0, outcome)
    if question.asks == UNUSED_FLOOR:
        return Reading(_unused_floor(level, question.puzzle), outcome)
    tally = _tally_pushes(question.puzzle)
    return Reading(tally.interactions if question.asks == INTERACTIONS else tally.runs, outcome)
